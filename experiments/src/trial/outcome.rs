//! What one method did with one data set, at one level.

use lscover::set::PlaneSet;
use lscover_baselines::{KernelSet, Region};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// How many of the fresh observations it covered.
    pub covered: usize,
    /// Its bound on the cost. For an interval, the square of half its median length.
    pub threshold: Option<f64>,
    pub is_unbounded: bool,
    pub set: Option<SetOutcome>,
    pub at_points: Option<Box<AtPoints>>,
}

#[derive(Clone, Copy, Debug)]
pub struct SetOutcome {
    /// How many fresh costs were within the threshold, which is the supremum over the set.
    pub within_threshold: usize,
    pub areas: Areas,
}

/// The measures of its answers at the test points, by which any two methods can be compared.
#[derive(Clone, Debug, Default)]
pub struct AtPoints {
    pub mean_length: f64,
    pub interval_score: f64,
    pub bins: Vec<Share>,
    /// What its promise speaks of, besides the bins: the rows inside the span, or each tail.
    pub parts: Vec<Share>,
}

/// Some of the test points, and how many of those were covered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Share {
    pub covered: u32,
    pub of: u32,
}

/// The least-squares set is an endless band, so sets are also compared where the data lie.
#[derive(Clone, Copy, Debug)]
pub struct Areas {
    pub whole: f64,
    /// Between the least and the greatest fitted `x`.
    pub strip: f64,
}

impl Outcome {
    pub(super) fn with_parts(mut self, parts: impl IntoIterator<Item = Share>) -> Self {
        self.at_points.get_or_insert_default().parts = parts.into_iter().collect();
        self
    }
}

impl Share {
    pub(super) fn add(&mut self, is_covered: bool) {
        *self = Self { covered: self.covered + u32::from(is_covered), of: self.of + 1 };
    }
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(points: I) -> Self {
        let mut share = Self::default();
        points.into_iter().for_each(|is_covered| share.add(is_covered));
        share
    }
}

impl Areas {
    pub fn of_band(set: &PlaneSet, (left, right): (f64, f64)) -> lscover::Result<Self> {
        Ok(Self { whole: f64::INFINITY, strip: set.area_between(left, right)? })
    }

    pub fn of_kernel(set: &KernelSet, region: Region, strip: (f64, f64), samples: usize) -> Self {
        let [whole, strip] = set.volumes_within(region, samples, [(f64::MIN, f64::MAX), strip]);
        Self { whole: whole.value, strip: strip.value }
    }
}
