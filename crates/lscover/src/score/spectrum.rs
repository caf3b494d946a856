//! From a fit and its rows to each row's cost, leverage and inflated cost.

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

impl Fit {
    /// Measures rows that went into this fit: all of them, or a batch.
    pub fn spectra(&self, rows: &Rows<'_>) -> Result<Spectra> {
        self.check_shape(rows)?;
        let [mut costs, mut leverages, mut padded] = [(); 3].map(|()| vec![0.0; rows.len()]);
        let rounding = self.rounding;
        let outputs = [&mut costs[..], &mut leverages, &mut padded];
        let overflow = std::sync::atomic::AtomicBool::new(false);
        self.for_each_tile(rows, outputs, |work, [costs, leverages, padded]| {
            work.subtract_fit(self);
            work.costs(self, costs);
            work.leverages(self, leverages);
            let in_range = vectorised(
                #[inline(always)]
                || {
                    match work.tile.root_weights() {
                        [] => padded.fill(1.0),
                        roots => padded.copy_from_slice(roots),
                    }
                    let mut in_range = true;
                    for ((padded, &cost), &leverage) in
                        padded.iter_mut().zip(&*costs).zip(&*leverages)
                    {
                        *padded = rounding.pad(cost, rounding.slack(leverage, *padded));
                        in_range &= *padded < MAX_COST;
                    }
                    in_range
                },
            );
            if !in_range {
                overflow.store(true, std::sync::atomic::Ordering::Relaxed);
            }
        });
        if overflow.into_inner() {
            return Err(rows.explain_non_finite());
        }
        Ok(Spectra { costs, leverages, padded, rounding })
    }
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

fn inflate(costs: &mut [f64], leverages: &[f64], bound: Bound, rounding: Rounding) {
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
