//! One replicate: draw a data set, apply every method, and count the fresh observations covered.

mod density;
mod intervals;
mod sets;

use anyhow::{Context, Result};
use density::Oracle;
use lscover::fit::Fit;
use lscover::ranking::order_statistic;
use lscover::score::{BlockBound, Spectra};
use lscover::{Blocks, Rows};
use lscover_baselines::SplitConformal;
pub use sets::{Areas, extent};

use crate::method::Method;
use crate::scenario::Sample;
use crate::study::Cell;

/// What one method did at one level.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// How many of the fresh observations it covered.
    pub covered: usize,
    /// Its bound on the cost. For an interval, the square of its median half-width.
    pub threshold: Option<f64>,
    pub set: Option<SetOutcome>,
}

#[derive(Clone, Copy, Debug)]
pub struct SetOutcome {
    /// How many fresh costs were within the threshold, which is the supremum over the set.
    pub within_threshold: usize,
    pub areas: Areas,
}

/// A cell, with what its replicates share.
pub struct Trials<'a> {
    pub cell: &'a Cell<'a>,
    oracle: Option<Oracle<'a>>,
}

/// Memory that one thread uses for each of its replicates.
#[derive(Default)]
pub struct Scratch {
    pub sample: Sample,
    /// One for each of the cell's rows.
    pub outcomes: Vec<Outcome>,
}

/// Observations, as rows and, if the scenario has them, as blocks.
struct Part<'a> {
    rows: Rows<'a>,
    blocks: Option<Blocks<'a>>,
}

/// A data set and its fit.
struct Trial<'a> {
    cell: &'a Cell<'a>,
    fitted: &'a Part<'a>,
    fresh: &'a Part<'a>,
    fit: &'a Fit,
    fresh_costs: &'a [f64],
}

impl<'a> Trials<'a> {
    pub fn new(cell: &'a Cell<'a>) -> Self {
        let is_wanted = cell.entry.variants.iter().any(|v| v.method == Method::HighestDensity);
        let density = cell.entry.scenario.density().filter(|_| is_wanted);
        Self { cell, oracle: density.map(|density| Oracle::new(density, &cell.levels)) }
    }

    /// A replicate that fails ends the study, since drawing it again would bias the rest.
    pub fn run(&self, replicate: u64, scratch: &mut Scratch) -> Result<()> {
        let cell = self.cell;
        scratch.sample.clear();
        scratch.outcomes.clear();
        let random = &mut cell.stream(replicate);
        cell.entry.scenario.draw(random, cell.n, cell.test_points, &mut scratch.sample);
        self.apply_methods(&scratch.sample, &mut scratch.outcomes)
            .with_context(|| format!("{}, n = {}, replicate {replicate}", cell.entry.label, cell.n))
    }

    fn apply_methods(&self, sample: &Sample, outcomes: &mut Vec<Outcome>) -> Result<()> {
        let cell = self.cell;
        let all = sample.rows(&cell.form)?;
        let sizes = cell.form.blocks.then(|| sample.sizes.split_at(cell.n));
        let middle = sizes.map_or(cell.n, |(fitted, _)| fitted.iter().sum());
        let fitted = &Part::new(all.slice(0..middle), sizes.map(|sizes| sizes.0))?;
        let fresh = &Part::new(all.slice(middle..all.len()), sizes.map(|sizes| sizes.1))?;
        let fit = &cell.form.model.fit(&fitted.rows)?;
        let trial = Trial { cell, fitted, fresh, fit, fresh_costs: &fresh.spanned_costs(fit)? };

        let mut spectra = None;
        for &variant in &cell.entry.variants {
            match variant.method {
                Method::Split => trial.split(outcomes)?,
                method if method.is_interval() => trial.intervals(method, outcomes)?,
                method if method.is_set() => trial.sets(variant, self.oracle.as_ref(), outcomes)?,
                method => {
                    let mut scores = trial.scores(method, &mut spectra)?;
                    outcomes.extend(cell.levels.iter().map(|level| {
                        let threshold = order_statistic(&mut scores, level.order(cell.n));
                        Outcome::of_threshold(threshold, trial.fresh_costs)
                    }));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Part<'a> {
    fn new(rows: Rows<'a>, sizes: Option<&[usize]>) -> lscover::Result<Self> {
        Ok(Self { rows, blocks: sizes.map(|sizes| Blocks::from_sizes(rows, sizes)).transpose()? })
    }

    fn costs(&self, fit: &Fit) -> lscover::Result<Vec<f64>> {
        self.blocks.as_ref().map_or_else(|| fit.costs(&self.rows), |blocks| fit.block_costs(blocks))
    }

    /// An observation outside the span of the fitted ones has no prediction, and counts as missed.
    fn spanned_costs(&self, fit: &Fit) -> lscover::Result<Vec<f64>> {
        let mut costs = self.costs(fit)?;
        if !fit.aliased().is_empty() {
            let spanned = self
                .blocks
                .as_ref()
                .map_or_else(|| fit.spans(self.rows.x()), |blocks| fit.spans_blocks(blocks))?;
            let outside = costs.iter_mut().zip(spanned).filter(|(_, is_spanned)| !is_spanned);
            outside.for_each(|(cost, _)| *cost = f64::INFINITY);
        }
        Ok(costs)
    }
}

impl Trial<'_> {
    /// The values whose order statistic is the method's threshold.
    fn scores(&self, method: Method, spectra: &mut Option<Spectra>) -> lscover::Result<Vec<f64>> {
        let fit = self.fit;
        if let Some(blocks) = &self.fitted.blocks {
            return match method.bound() {
                Some(bound) => {
                    Ok(fit.score_blocks(blocks, BlockBound::try_from(bound)?)?.inflated_costs)
                }
                None if method == Method::Empirical => fit.block_costs(blocks),
                None => fit.leave_one_block_out_costs(blocks),
            };
        }
        let spectra = match spectra {
            Some(spectra) => spectra,
            None => spectra.insert(fit.spectra(&self.fitted.rows)?),
        };
        Ok(match method.bound() {
            Some(bound) => spectra.inflated_costs(bound),
            None if method == Method::Empirical => spectra.costs().to_vec(),
            None => spectra.leave_one_out_costs(),
        })
    }

    fn split(&self, outcomes: &mut Vec<Outcome>) -> Result<()> {
        let blocks = self.fitted.blocks.clone().unwrap_or_else(|| self.fitted.rows.into());
        let split = SplitConformal::new(self.cell.form.model, &blocks)?;
        let costs = self.fresh.costs(&split.fit)?;
        let outcome = |&level| Outcome::of_threshold(split.threshold(level), &costs);
        outcomes.extend(self.cell.levels.iter().map(outcome));
        Ok(())
    }
}

impl Outcome {
    fn of_threshold(threshold: f64, costs: &[f64]) -> Self {
        Self { covered: count_within(threshold, costs), threshold: Some(threshold), set: None }
    }

    pub fn is_unbounded(&self) -> bool {
        self.threshold.or(self.set.map(|set| set.areas.whole)) == Some(f64::INFINITY)
    }
}

fn count_within(threshold: f64, costs: &[f64]) -> usize {
    lscover::kernels::vectorised(
        #[inline(always)]
        || costs.iter().map(|&cost| usize::from(cost <= threshold)).sum(),
    )
}
