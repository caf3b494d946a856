//! From a fit and its rows to each row's cost, leverage and inflated cost.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::fit::Fit;
use crate::fit::rounding::Rounding;
use crate::kernels::vector::vectorised;
use crate::{Bound, Result, Rows};

/// No bound's finite factor comes near this, so a cost below it cannot overflow when inflated.
pub(crate) const MAX_COST: f64 = 1e270;

/// Values in one thread's share of an element-wise job.
const CHUNK: usize = 1 << 15;

/// The cost and leverage of each of the fitted rows, from which any bound follows.
#[derive(Clone, Debug)]
pub struct Spectra {
    costs: Vec<f64>,
    leverages: Vec<f64>,
    /// The costs, rounded outward.
    padded: Vec<f64>,
    rounding: Rounding,
}

/// What a certificate knows of each observation, in input order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scores {
    /// The weighted squared residual, summed over responses and over a block's rows.
    pub costs: Vec<f64>,
    /// The leverage; for a block, the largest.
    pub leverages: Vec<f64>,
    /// The cost as the bound inflates it, rounded outward. Infinite at high leverage.
    pub inflated_costs: Vec<f64>,
}

impl Scores {
    /// Marks the observations that are not ranked.
    pub(crate) fn leave_out(&mut self, is_left_out: impl Fn(usize) -> bool) {
        for (_, cost) in self.inflated_costs.iter_mut().enumerate().filter(|(i, _)| is_left_out(*i))
        {
            *cost = f64::NAN;
        }
    }
}

impl Fit {
    /// Measures rows that went into this fit: all of them, or a batch.
    pub fn spectra(&self, rows: &Rows<'_>) -> Result<Spectra> {
        let [costs, leverages, padded] = self.measure(rows, Misfit::Costs)?;
        Ok(Spectra { costs, leverages, padded, rounding: self.rounding })
    }

    /// The rows' misfit, their leverages, and their costs rounded outward.
    pub(crate) fn measure(&self, rows: &Rows<'_>, misfit: Misfit) -> Result<[Vec<f64>; 3]> {
        self.check_shape(rows)?;
        let width = if misfit == Misfit::Costs { 1 } else { self.centering.responses() };
        let mut measured = [width, 1, 1].map(|width| vec![0.0; width * rows.len()]);
        let (rounding, overflow) = (self.rounding, AtomicBool::new(false));
        let outputs = measured.each_mut().map(Vec::as_mut_slice);
        self.for_each_tile(rows, outputs, |work, _, [misfits, leverages, padded]| {
            work.subtract_fit(self);
            work.costs(self, padded);
            work.leverages(self, leverages);
            match misfit {
                Misfit::Costs => misfits.copy_from_slice(padded),
                Misfit::Residuals => work.residuals(self, misfits),
            }
            let in_range = vectorised(
                #[inline(always)]
                || {
                    let pairs = padded.iter_mut().zip(&*leverages);
                    let pad = |cost: &mut f64, leverage, root_weight| {
                        *cost = rounding.pad(*cost, rounding.slack(leverage, root_weight));
                    };
                    match work.tile.root_weights() {
                        [] => pairs.for_each(|(cost, &l)| pad(cost, l, 1.0)),
                        roots => pairs.zip(roots).for_each(|((cost, &l), &w)| pad(cost, l, w)),
                    }
                    padded.iter().fold(true, |in_range, &cost| in_range & (cost < MAX_COST))
                },
            );
            if !in_range {
                overflow.store(true, Ordering::Relaxed);
            }
        });
        if overflow.into_inner() { Err(rows.explain_non_finite()) } else { Ok(measured) }
    }
}

/// How to give a row's distance from the fit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Misfit {
    Costs,
    /// Weighted and signed, one for each response.
    Residuals,
}

impl Spectra {
    /// The cost of each row.
    pub fn costs(&self) -> &[f64] {
        &self.costs
    }

    /// The leverage of each row.
    pub fn leverages(&self) -> &[f64] {
        &self.leverages
    }

    /// Each row's cost at the fit without it; infinite at leverage 1. This carries no guarantee.
    pub fn leave_one_out_costs(&self) -> Vec<f64> {
        let cost = |(cost, &leverage): (&f64, &f64)| match self.rounding.up(leverage) < 1.0 {
            true => cost / (1.0 - leverage).powi(2),
            false => f64::INFINITY,
        };
        self.costs.iter().zip(&self.leverages).map(cost).collect()
    }

    /// Each row's inflated cost.
    pub fn inflated_costs(&self, bound: Bound) -> Vec<f64> {
        let mut inflated = self.padded.clone();
        inflate(&mut inflated, &self.leverages, bound, self.rounding);
        inflated
    }

    /// The scores under one bound, in the memory of the spectra.
    pub fn into_scores(mut self, bound: Bound) -> Scores {
        inflate(&mut self.padded, &self.leverages, bound, self.rounding);
        Scores { costs: self.costs, leverages: self.leverages, inflated_costs: self.padded }
    }
}

pub(crate) fn inflate(costs: &mut [f64], leverages: &[f64], bound: Bound, rounding: Rounding) {
    if costs.len() > CHUNK {
        let chunks = costs.par_chunks_mut(CHUNK).zip(leverages.par_chunks(CHUNK));
        return chunks.for_each(|(costs, leverages)| inflate(costs, leverages, bound, rounding));
    }
    vectorised(
        #[inline(always)]
        || {
            let pairs = costs.iter_mut().zip(leverages).map(|(cost, &l)| (cost, rounding.up(l)));
            // A loop for each bound, so that each is vectorised.
            match bound {
                Bound::Mirror => pairs.for_each(|(cost, l)| *cost *= Bound::Mirror.factor(l)),
                Bound::Refined => pairs.for_each(|(cost, l)| *cost *= Bound::Refined.factor(l)),
                Bound::Theorem1 => pairs.for_each(|(cost, l)| *cost *= Bound::Theorem1.factor(l)),
            }
        },
    );
}
