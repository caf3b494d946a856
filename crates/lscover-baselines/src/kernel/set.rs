//! Kernel-density conformal sets (Lei, Robins and Wasserman, 2013).

mod cell;
mod proposal;
mod shape;
mod supremum;
mod tree;
mod tuning;
mod volume;

use std::sync::OnceLock;

use lscover::Level;
use lscover::ranking::order_statistic;
use ndarray::ArrayView2;
use rayon::prelude::*;
use shape::Whitening;
pub use shape::{Bandwidth, Kernel, exp_of_negative};
use tree::{Probe, Sum, Tree};
pub use volume::Volume;

use crate::{Error, Result};

/// Farther than this many bandwidths, a squared distance could overflow.
const FARTHEST: f64 = 1e150;
/// A sum below this counts as 0. For the Gaussian that is about 36 bandwidths from every point.
const FAINTEST: f64 = 1e-280;
/// The fewest kernel terms that are worth handing to another thread.
const TERMS_PER_TASK: usize = 1 << 17;

/// One of the three nested sets: inner ⊆ exact ⊆ outer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Region {
    /// A level set of the density estimate, with no guarantee.
    Inner,
    /// The conformal set.
    #[default]
    Exact,
    /// A level set of the density estimate that holds the conformal set, and has its guarantee.
    Outer,
}

/// A set that holds the next point with at least the probability asked for.
///
/// With `f` the sum of the kernels at the points and `m = N + 1 − k`, a candidate `z` is in it if
/// `#{i : f(Zᵢ) + κ(z − Zᵢ) ≤ f(z) + κ(0)} ≥ m`. Ties within rounding count in its favour.
///
/// ```
/// use lscover::Level;
/// use lscover_baselines::{Bandwidth, Kernel, KernelSet, Region};
/// use ndarray::{Array2, array};
///
/// let points = Array2::from_shape_fn((100, 2), |(i, j)| [i / 10, i % 10][j] as f64);
/// let bandwidth = Bandwidth::Scalar(1.0);
/// let set = KernelSet::new(points.view(), Kernel::Gaussian, bandwidth, Level::new(0.9)?)?;
/// let candidates = array![[4.5, 4.5], [12.0, 4.5]];
/// assert_eq!(set.contains(candidates.view(), Region::Exact)?, [true, false]);
/// # Ok::<(), lscover_baselines::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KernelSet {
    kernel: Kernel,
    bandwidth: Bandwidth,
    whitening: Whitening,
    tree: Tree,
    /// `m`, and the number of sets that this one was chosen from.
    needed: usize,
    alternatives: usize,
    /// The `m`-th least support; not positive if the set is the whole space.
    floor: f64,
    /// The points whose support is within `κ(0)` of the floor or below, least first.
    sparsest: Vec<Support>,
    /// All the points, which only p-values need.
    everyone: OnceLock<Vec<Support>>,
}

/// The sum of the other points' kernels at a point, rounded down.
#[derive(Clone, Copy, Debug)]
struct Support {
    value: f64,
    index: usize,
}

impl KernelSet {
    /// The set of `points`, one a row. Memory is linear in their number.
    ///
    /// Fails on empty or non-finite input, and on a bandwidth that is not positive.
    pub fn new(
        points: ArrayView2<'_, f64>,
        kernel: Kernel,
        bandwidth: Bandwidth,
        level: Level,
    ) -> Result<Self> {
        Self::one_of(1, points, kernel, bandwidth, level)
    }

    /// One of several sets that share the level's miscoverage equally.
    fn one_of(
        alternatives: usize,
        points: ArrayView2<'_, f64>,
        kernel: Kernel,
        bandwidth: Bandwidth,
        level: Level,
    ) -> Result<Self> {
        check_points(points, 1)?;
        let whitening = Whitening::new(points, &bandwidth)?;
        let whitened: Vec<_> = points.rows().into_iter().map(|p| whitening.apply(p)).collect();
        if !whitened.iter().all(|point| is_in_range(point)) {
            return Err(Error::Overflow);
        }
        let mut set = Self {
            kernel,
            bandwidth,
            whitening,
            tree: Tree::new(whitened),
            needed: (points.nrows() + 1 - level.order(points.nrows())) / alternatives,
            alternatives,
            floor: 0.0,
            sparsest: Vec::new(),
            everyone: OnceLock::new(),
        };
        if set.needed > 0 {
            (set.floor, set.sparsest) = set.find_sparsest();
        }
        Ok(set)
    }

    /// Most points lie where the density is high, and a few terms show that they do not matter.
    fn find_sparsest(&self) -> (f64, Vec<Support>) {
        let count = self.tree.len();
        let sample = self.supports(count.div_ceil(256), f64::INFINITY);
        let expected = (self.needed * sample.len()) as f64 / count as f64;
        let generous = (expected + 2.0 * expected.sqrt()).ceil() as usize;
        let mut limit = sample.get(generous).map_or(f64::INFINITY, |support| support.value + 2.0);
        let mut known = (sample.len() == count).then_some(sample);
        loop {
            let mut supports = known.take().unwrap_or_else(|| self.supports(1, limit));
            let mut values: Vec<f64> = supports.iter().map(|support| support.value).collect();
            let floor = order_statistic(&mut values, self.needed);
            if floor + 1.0 < limit || supports.len() == count {
                supports.retain(|support| support.value <= floor + 1.0);
                return (floor, supports);
            }
            limit *= 2.0;
        }
    }

    /// Of every `step`-th point, the supports below `limit`, least first.
    fn supports(&self, step: usize, limit: f64) -> Vec<Support> {
        let support = |position: usize| {
            let (index, point) = (position * step, self.tree.point(position * step));
            let others = Probe { except: Some(index), ..Probe::point(&point) };
            let (value, error) = self.sum(others, limit);
            (value < limit).then_some(Support { value: (value - error).max(0.0), index })
        };
        let found = self.map(self.tree.len().div_ceil(step), support);
        let mut supports: Vec<Support> = found.into_iter().flatten().collect();
        supports.sort_by(|a, b| a.value.total_cmp(&b.value));
        supports
    }

    /// `job` of each index, where a job is about one kernel sum.
    fn map<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
        let share = (TERMS_PER_TASK / self.tree.len()).max(16);
        if count <= share {
            return (0..count).map(job).collect();
        }
        (0..count).into_par_iter().with_min_len(share).with_max_len(2 * share).map(job).collect()
    }

    /// The kernel sum, and its error. Where it is faint it keeps its digits, since those decide how
    /// far the set reaches around isolated points.
    fn sum(&self, probe: Probe<'_>, enough: f64) -> (f64, f64) {
        match self.sum_within(probe, f64::EPSILON, enough) {
            (value, _) if value < 1e-3 => {
                self.sum_within(probe, (f64::EPSILON * value).max(FAINTEST), enough)
            }
            found => found,
        }
    }

    /// Leaves out terms that add up to at most `left_out`, and stops at `enough`.
    fn sum_within(&self, probe: Probe<'_>, left_out: f64, enough: f64) -> (f64, f64) {
        let cutoff = self.kernel.fades_at(left_out / self.tree.len() as f64);
        let Sum { value, terms } = self.tree.sum(probe, self.kernel, 1.0, cutoff, enough);
        // Whitening loses digits in proportion to the coordinates.
        let size: f64 = probe.centre.iter().map(|coordinate| coordinate.abs()).sum();
        let units = match self.kernel {
            // The exponent's error, which grows with the distance, is a relative error of the term.
            Kernel::Gaussian => value * (3000.0 + terms as f64 + 400.0 * size),
            Kernel::Epanechnikov => terms as f64 * (16.0 + 8.0 * size),
        };
        (value, f64::EPSILON * units + left_out)
    }

    /// How many of `supports` score no higher than a candidate of this density.
    fn outscored(&self, probe: Probe<'_>, density: f64, supports: &[Support]) -> usize {
        let surely = supports.partition_point(|support| support.value + 1.0 <= density);
        let maybe = supports[surely..].iter().take_while(|support| support.value <= density);
        let raised =
            |s: &Support| s.value + self.kernel.at(self.tree.squared_distance(probe, s.index));
        // A support of 0 is outscored by anything, whatever the rounding of the two kernel terms.
        surely + maybe.filter(|support| support.value == 0.0 || raised(support) <= density).count()
    }

    /// Whether a point is in the region. For a box, `false` means that none of it is.
    fn holds(&self, probe: Probe<'_>, region: Region) -> bool {
        let (outer, inner) = (self.floor, self.floor + 1.0);
        if self.needed == 0 || (outer <= 0.0 && region != Region::Inner) {
            return true;
        }
        let enough = if region == Region::Outer { outer } else { inner };
        let at_least = if region == Region::Inner { inner } else { outer };
        // A first pass that leaves out at most `left_out` settles all but a thin band.
        let left_out = (0.05 * at_least).min(0.5);
        let (rough, error) = self.sum_within(probe, left_out, enough);
        if rough >= enough || rough + error < at_least {
            return rough >= enough;
        }
        let (value, error) = self.sum(probe, enough);
        let density = value + error;
        density >= enough
            || (region == Region::Exact
                && self.outscored(probe, density, &self.sparsest) >= self.needed)
    }

    /// `job` of each candidate in whitened coordinates.
    fn map_candidates<T: Send>(
        &self,
        candidates: ArrayView2<'_, f64>,
        job: impl Fn(Probe<'_>) -> T + Sync + Send,
    ) -> Result<Vec<T>> {
        let (expected, found) = (self.dimension(), candidates.ncols());
        if found != expected {
            return Err(Error::Dimension { what: "candidates", expected, found });
        }
        check_points(candidates, 0)?;
        Ok(self.map(candidates.nrows(), |row| {
            let mut point = self.whitening.apply(candidates.row(row));
            if !is_in_range(&point) {
                point.fill(2.0 * FARTHEST);
            }
            job(Probe::point(&point))
        }))
    }

    /// Whether each row of `candidates` is in the region.
    pub fn contains(&self, candidates: ArrayView2<'_, f64>, region: Region) -> Result<Vec<bool>> {
        self.map_candidates(candidates, |probe| self.holds(probe, region))
    }

    /// A valid p-value for each candidate. The first call sums the kernels at every point. For a
    /// set tuned by Bonferroni it is multiplied by the number of bandwidths.
    pub fn p_values(&self, candidates: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        // Computed outside the cell: a thread that waits inside it could be handed this very call.
        let everyone = self.everyone.get().unwrap_or_else(|| {
            let supports = self.supports(1, f64::INFINITY);
            self.everyone.get_or_init(|| supports)
        });
        self.map_candidates(candidates, |probe| {
            let (value, error) = self.sum(probe, f64::INFINITY);
            let density = value + error;
            let rank = (1 + self.outscored(probe, density, everyone)) * self.alternatives;
            (rank as f64 / (self.tree.len() + 1) as f64).min(1.0)
        })
    }

    /// The coverage that the exact and outer sets guarantee, which is at least the level.
    pub fn coverage(&self) -> f64 {
        let all = self.tree.len() + 1;
        (all - self.needed * self.alternatives) as f64 / all as f64
    }

    /// Whether the exact set is the whole space: there are too few points for the level, or too
    /// many of them have no neighbour within the kernel's reach. A Gaussian's is about 36 bandwidths.
    pub fn is_whole_space(&self) -> bool {
        self.floor <= 0.0
    }

    /// The bandwidth, as given or as tuned.
    pub fn bandwidth(&self) -> &Bandwidth {
        &self.bandwidth
    }

    /// The number of coordinates of a point.
    pub fn dimension(&self) -> usize {
        self.tree.dimension()
    }
}

fn is_in_range(point: &[f64]) -> bool {
    point.iter().all(|coordinate| coordinate.abs() < FARTHEST)
}

fn check_points(points: ArrayView2<'_, f64>, needed: usize) -> Result<()> {
    if points.nrows() < needed {
        return Err(Error::TooFew { needed, found: points.nrows() });
    }
    if points.ncols() == 0 {
        return Err(Error::NoCoordinates);
    }
    match points.indexed_iter().find(|(_, value)| !value.is_finite()) {
        Some(((row, column), &value)) => Err(Error::NonFinite { row, column, value }),
        None => Ok(()),
    }
}
