//! The sum of a kernel at each of some points: a density estimate, but for its constant.

use std::sync::OnceLock;

use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use super::lattice::Lattice;
use super::shape::{Bandwidth, Kernel, Whitening};
use super::tree::{Probe, Sum, Tree};
use crate::error::{Error, Result};

/// The most coordinates that a point may have. A bandwidth takes their square in memory.
pub const MAX_DIMENSION: usize = 1000;
/// A sum below this counts as 0. For the Gaussian that is about 36 bandwidths from every point.
pub(super) const FAINTEST: f64 = 1e-280;
/// Farther than this many bandwidths, a squared distance could overflow.
const FARTHEST: f64 = 1e150;
/// The fewest kernel terms that are worth handing to another thread.
const TERMS_PER_TASK: usize = 1 << 17;

#[derive(Debug)]
pub(super) struct Density {
    pub kernel: Kernel,
    pub bandwidth: Bandwidth,
    pub whitening: Whitening,
    pub tree: Tree,
    lattice: OnceLock<Option<Lattice>>,
}

/// The sum of the other points' kernels at a point of the tree, rounded down.
#[derive(Clone, Copy, Debug)]
pub(super) struct Support {
    pub value: f64,
    pub index: usize,
}

impl Density {
    pub fn new(points: ArrayView2<'_, f64>, kernel: Kernel, bandwidth: Bandwidth) -> Result<Self> {
        check_points(points, 1)?;
        let whitening = Whitening::new(points, &bandwidth)?;
        let whitened: Vec<_> = points.rows().into_iter().map(|p| whitening.apply(p)).collect();
        if !whitened.iter().all(|point| is_in_range(point)) {
            return Err(Error::Overflow);
        }
        let (tree, lattice) = (Tree::new(whitened), OnceLock::new());
        Ok(Self { kernel, bandwidth, whitening, tree, lattice })
    }

    /// The whitened coordinates of a candidate, or of its first few.
    pub fn whiten(&self, candidate: ArrayView1<'_, f64>) -> Vec<f64> {
        let mut point = self.whitening.apply(candidate);
        if !is_in_range(&point) {
            point.fill(2.0 * FARTHEST);
        }
        point
    }

    /// Of these points of the tree, the supports below `limit`, least first.
    pub fn supports(&self, indexes: &[usize], limit: f64) -> Vec<Support> {
        // Direct sums stop at the limit, and so compete for longer if there is one.
        let lattice_cost = Lattice::terms_per_point(self.tree.dimension())
            .saturating_mul(if limit.is_finite() { 12 } else { 2 });
        let lattice = (self.kernel == Kernel::Gaussian && indexes.len() >= lattice_cost)
            .then(|| self.lattice.get_or_init(|| Lattice::new(&self.tree)).as_ref());
        let support = |position: usize| {
            let (index, point) = (indexes[position], self.tree.point(indexes[position]));
            let others = Probe { except: Some(index), ..Probe::point(&point) };
            // Taking away the point's own term would leave a faint sum too few digits.
            let quick = lattice.flatten().and_then(|all| all.sum(&point)).filter(|&sum| sum > 1.1);
            let (value, error) = match quick {
                Some(sum) => {
                    (sum - 1.0, Lattice::ERROR * sum + self.rounding(others, sum, self.tree.len()))
                }
                None => self.sum(others, limit),
            };
            (value < limit).then_some(Support { value: (value - error).max(0.0), index })
        };
        let mut supports: Vec<_> = self.map(indexes.len(), support).into_iter().flatten().collect();
        supports.sort_by(|a, b| a.value.total_cmp(&b.value));
        supports
    }

    /// `job` of each index, where a job is about one kernel sum.
    pub fn map<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
        let share = (TERMS_PER_TASK / self.tree.len()).max(16);
        let job = |index| {
            lscover::interrupt::checkpoint();
            job(index)
        };
        if count <= share {
            return (0..count).map(job).collect();
        }
        (0..count).into_par_iter().with_min_len(share).with_max_len(2 * share).map(job).collect()
    }

    /// The kernel sum, and its error. Where it is faint it keeps its digits, since those decide how
    /// far a set reaches around isolated points.
    pub fn sum(&self, probe: Probe<'_>, enough: f64) -> (f64, f64) {
        match self.sum_within(probe, f64::EPSILON, enough) {
            (value, _) if value < 1e-3 => {
                self.sum_within(probe, (f64::EPSILON * value).max(FAINTEST), enough)
            }
            found => found,
        }
    }

    /// Leaves out terms that add up to at most `left_out`, and stops at `enough`.
    pub fn sum_within(&self, probe: Probe<'_>, left_out: f64, enough: f64) -> (f64, f64) {
        let cutoff = self.kernel.fades_at(left_out / self.tree.len() as f64);
        let Sum { value, terms } = self.tree.sum(probe, self.kernel, 1.0, cutoff, enough);
        (value, self.rounding(probe, value, terms) + left_out)
    }

    fn rounding(&self, probe: Probe<'_>, value: f64, terms: usize) -> f64 {
        // Whitening loses digits in proportion to the coordinates.
        let size: f64 = probe.centre.iter().map(|coordinate| coordinate.abs()).sum();
        let units = match self.kernel {
            // The exponent's error, which grows with the distance, is a relative error of the term.
            Kernel::Gaussian => value * (3000.0 + terms as f64 + 400.0 * size),
            Kernel::Epanechnikov => terms as f64 * (16.0 + 8.0 * size),
        };
        f64::EPSILON * units
    }
}

fn is_in_range(point: &[f64]) -> bool {
    point.iter().all(|coordinate| coordinate.abs() < FARTHEST)
}

pub(super) fn check_points(points: ArrayView2<'_, f64>, needed: usize) -> Result<()> {
    match points.dim() {
        (found, _) if found < needed => Err(Error::TooFew { needed, found }),
        (_, 0) => Err(Error::NoCoordinates),
        (_, found) if found > MAX_DIMENSION => {
            Err(Error::TooMany { what: "coordinates a point", most: MAX_DIMENSION, found })
        }
        _ => check_finite(points),
    }
}

pub(super) fn check_finite(points: ArrayView2<'_, f64>) -> Result<()> {
    match points.indexed_iter().find(|(_, value)| !value.is_finite()) {
        Some(((row, column), &value)) => Err(Error::NonFinite { row, column, value }),
        None => Ok(()),
    }
}
