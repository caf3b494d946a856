//! Choosing the bandwidth of least volume without losing the guarantee.

use lscover::Level;
use ndarray::{ArrayView2, Axis};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::density::{Density, check_points};
use super::pilot::scott;
use super::set::{KernelSet, Region};
use super::shape::{Bandwidth, Kernel};
use crate::{Error, Result};

/// Enough to rank volumes to about 1% in the plane.
const SAMPLES: usize = 1000;

impl KernelSet {
    /// Picks the bandwidth on a random half of the points, and builds the set from the other half.
    ///
    /// With no `candidates`, it tries nine multiples of the first half's spread on each axis. The
    /// `seed` draws the half. Fails as [`Self::new`] does, and on fewer than two points.
    pub fn tuned_by_split(
        points: ArrayView2<'_, f64>,
        kernel: Kernel,
        candidates: Option<&[Bandwidth]>,
        level: Level,
        seed: u64,
    ) -> Result<Self> {
        check_points(points, 2)?;
        let mut order: Vec<usize> = (0..points.nrows()).collect();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let (tuning, building) = order.split_at(points.nrows() / 2);
        let (tuning, building) = (points.select(Axis(0), tuning), points.select(Axis(0), building));
        let candidates = candidates.map_or_else(|| spreads(tuning.view(), kernel), <[_]>::to_vec);
        let chosen = smallest(1, tuning.view(), kernel, &candidates, level)?;
        Self::new(building.view(), kernel, chosen.bandwidth().clone(), level)
    }

    /// Builds a set from all the points for each of `J` candidates, each with miscoverage
    /// `(1 − level) / J`, and keeps the smallest. The candidates must not depend on the points.
    ///
    /// It is the whole space unless `(1 − level)(N + 1) ≥ J`. Fails as [`Self::new`] does.
    pub fn tuned_by_bonferroni(
        points: ArrayView2<'_, f64>,
        kernel: Kernel,
        candidates: &[Bandwidth],
        level: Level,
    ) -> Result<Self> {
        smallest(candidates.len(), points, kernel, candidates, level)
    }
}

/// Of sets of equal volume, as when all are the whole space, the last candidate's.
fn smallest(
    alternatives: usize,
    points: ArrayView2<'_, f64>,
    kernel: Kernel,
    candidates: &[Bandwidth],
    level: Level,
) -> Result<KernelSet> {
    let mut best: Option<(f64, KernelSet)> = None;
    for bandwidth in candidates {
        let density = Density::new(points, kernel, bandwidth.clone())?;
        let set = KernelSet::ranking(density.into(), level, alternatives, |_| true);
        let volume = set.volume(Region::Exact, SAMPLES).value;
        if best.as_ref().is_none_or(|(least, _)| volume <= *least) {
            best = Some((volume, set));
        }
    }
    best.map(|(_, set)| set).ok_or(Error::NoCandidates)
}

/// Multiples of Scott's rule, from a quarter to four times.
fn spreads(points: ArrayView2<'_, f64>, kernel: Kernel) -> Vec<Bandwidth> {
    let rule = scott(points, points.nrows(), kernel);
    let multiple = |step| (&rule * 2_f64.powf(f64::from(step) / 2.0)).to_vec();
    (-4..=4).map(multiple).map(Bandwidth::PerAxis).collect()
}
