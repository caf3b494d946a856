//! What is kept of many replicates. It is all whole numbers and maxima, so the order of adding
//! them changes nothing.

use lscover::ranking::Histogram;
use serde::{Deserialize, Serialize};

use super::mean::Mean;
use super::shares::{PartShares, Shares};
use crate::study::Cell;
use crate::trial::{Outcome, Share};

/// The outcomes of one row of results.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub overall: Overall,
    pub at_points: AtPoints,
}

/// This is the whole tally of a checkpoint of format 1, so its fields must stay as they are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Overall {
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

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AtPoints {
    pub lengths: Mean,
    pub scores: Mean,
    pub bins: Vec<PartShares>,
    pub parts: Vec<PartShares>,
}

/// The tallies of a cell's rows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tallies(pub Vec<Tally>);

impl Tallies {
    pub fn new(cell: &Cell<'_>) -> Self {
        Self(vec![Tally::default(); cell.rows().count()])
    }

    pub fn add(&mut self, cell: &Cell<'_>, outcomes: &[Outcome]) {
        let levels = cell.levels.len();
        for (row, (Tally { overall, at_points }, outcome)) in
            self.0.iter_mut().zip(outcomes).enumerate()
        {
            overall.covered.add(outcome.covered, cell.test_points);
            overall.unbounded += u64::from(outcome.is_unbounded);
            if let Some(found) = &outcome.at_points {
                at_points.lengths.add(found.mean_length);
                at_points.scores.add(found.interval_score);
                let add = |own: &mut PartShares, &share: &Share| own.add(share, 1);
                pair_up(&mut at_points.bins, &found.bins, add);
                pair_up(&mut at_points.parts, &found.parts, add);
            }
            if let Some(set) = outcome.set {
                overall.areas.add(set.areas.whole);
                overall.strip_areas.add(set.areas.strip);
            }
            let Some(threshold) = outcome.threshold else { continue };
            overall.thresholds.add(threshold);
            if let Some(set) = outcome.set {
                overall.within_threshold.add(set.within_threshold, cell.test_points);
            }
            let base = cell.reference.and_then(|at| outcomes[at * levels + row % levels].threshold);
            if let Some(base) = base.filter(|base| base.is_finite() && *base > 0.0) {
                overall.margins.add(threshold / base - 1.0);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            own.overall.merge(&other.overall);
            let (own, other) = (&mut own.at_points, &other.at_points);
            own.lengths.merge(&other.lengths);
            own.scores.merge(&other.scores);
            pair_up(&mut own.bins, &other.bins, PartShares::merge);
            pair_up(&mut own.parts, &other.parts, PartShares::merge);
        }
    }
}

impl Overall {
    fn merge(&mut self, other: &Self) {
        self.covered.merge(&other.covered);
        self.within_threshold.merge(&other.within_threshold);
        self.unbounded += other.unbounded;
        self.thresholds.merge(&other.thresholds);
        self.margins.merge(&other.margins);
        self.areas.merge(&other.areas);
        self.strip_areas.merge(&other.strip_areas);
    }
}

/// Adds each of `others` to the part in its position, of which there may be none yet.
fn pair_up<T>(parts: &mut Vec<PartShares>, others: &[T], add: impl Fn(&mut PartShares, &T)) {
    parts.resize_with(parts.len().max(others.len()), PartShares::default);
    parts.iter_mut().zip(others).for_each(|(own, other)| add(own, other));
}
