//! What is kept of many replicates. It is all counts, so the order of adding them changes nothing.

use lscover::ranking::Histogram;
use serde::{Deserialize, Serialize};

use crate::study::Cell;
use crate::trial::Outcome;

/// The outcomes of one row of results.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub covered: Shares,
    /// For a set, the coverage of its threshold.
    pub within_threshold: Shares,
    pub unbounded: u64,
    pub thresholds: Histogram,
    /// The threshold over the reference's, less 1.
    pub margins: Histogram,
    pub areas: Histogram,
    pub strip_areas: Histogram,
}

/// How many replicates covered 0, 1, 2… of their fresh observations; empty if there were none.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Shares(Vec<u64>);

/// The tallies of a cell's rows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tallies(pub Vec<Tally>);

impl Tallies {
    pub fn new(cell: &Cell<'_>) -> Self {
        Self(vec![Tally::default(); cell.rows().count()])
    }

    pub fn add(&mut self, cell: &Cell<'_>, outcomes: &[Outcome]) {
        let levels = cell.levels.len();
        let reference = cell.study.reference.and_then(|reference| {
            cell.entry.variants.iter().position(|variant| variant.method == reference)
        });
        for (row, (tally, outcome)) in self.0.iter_mut().zip(outcomes).enumerate() {
            tally.covered.add(outcome.covered, cell.test_points);
            tally.unbounded += u64::from(outcome.is_unbounded());
            if let Some(set) = outcome.set {
                tally.areas.add(set.areas.whole);
                tally.strip_areas.add(set.areas.strip);
            }
            let Some(threshold) = outcome.threshold else { continue };
            tally.thresholds.add(threshold);
            if let Some(set) = outcome.set {
                tally.within_threshold.add(set.within_threshold, cell.test_points);
            }
            let base = reference.and_then(|at| outcomes[at * levels + row % levels].threshold);
            if let Some(base) = base.filter(|base| base.is_finite() && *base > 0.0) {
                tally.margins.add(threshold / base - 1.0);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            own.covered.merge(&other.covered);
            own.within_threshold.merge(&other.within_threshold);
            own.unbounded += other.unbounded;
            own.thresholds.merge(&other.thresholds);
            own.margins.merge(&other.margins);
            own.areas.merge(&other.areas);
            own.strip_areas.merge(&other.strip_areas);
        }
    }
}

impl Shares {
    #[inline]
    pub fn add(&mut self, covered: usize, test_points: usize) {
        self.0.resize(test_points + 1, 0);
        self.0[covered] += 1;
    }

    fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own += other);
    }

    /// Each share that occurred, in increasing order, and how often.
    pub fn counted(&self) -> impl Iterator<Item = (f64, f64)> {
        let share = |(covered, &count)| (covered as f64 / self.test_points(), count as f64);
        self.0.iter().enumerate().filter(|(_, count)| **count > 0).map(share)
    }

    fn test_points(&self) -> f64 {
        self.0.len() as f64 - 1.0
    }

    fn replicates(&self) -> f64 {
        self.0.iter().sum::<u64>() as f64
    }

    pub fn mean(&self) -> Option<f64> {
        let covered =
            self.0.iter().zip(0_u128..).map(|(&count, covered)| covered * u128::from(count));
        (!self.0.is_empty())
            .then(|| covered.sum::<u128>() as f64 / (self.replicates() * self.test_points()))
    }

    fn variance(&self) -> Option<f64> {
        let mean = self.mean().filter(|_| self.replicates() > 1.0)?;
        let squares: f64 =
            self.counted().map(|(share, count)| count * (share - mean).powi(2)).sum();
        Some(squares / (self.replicates() - 1.0))
    }

    /// From the replicates, since the fresh observations of one share its data set.
    pub fn standard_error(&self) -> Option<f64> {
        Some((self.variance()? / self.replicates()).sqrt())
    }

    /// The standard deviation of a data set's own coverage, less the noise of testing it on few
    /// points. Those are drawn from `remaining` observations, if they can run out.
    pub fn spread(&self, remaining: Option<usize>) -> Option<f64> {
        let points = Some(self.test_points()).filter(|&points| points > 1.0)?;
        let binomial: f64 =
            self.counted().map(|(share, count)| count * share * (1.0 - share)).sum();
        let untested = remaining.map_or(1.0, |remaining| 1.0 - points / remaining as f64);
        let noise = untested * binomial / self.replicates() / (points - 1.0);
        Some((self.variance()? - noise).max(0.0).sqrt())
    }

    pub fn quantile(&self, probability: f64) -> Option<f64> {
        let (wanted, mut passed) = (probability * self.replicates(), 0.0);
        let found = self.counted().find(|(_, count)| {
            passed += count;
            passed >= wanted
        });
        found.map(|(share, _)| share)
    }
}
