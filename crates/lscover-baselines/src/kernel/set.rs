//! The conformal set of a density estimate.

use std::sync::{Arc, OnceLock};

use lscover::Level;
use lscover::ranking::order_statistic;
use ndarray::ArrayView2;

use super::density::{Density, Support, check_finite, check_points};
use super::pilot::Pilot;
use super::shape::{Bandwidth, Kernel};
use super::tree::Probe;
use crate::error::{Error, Result};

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
    pub(super) density: Arc<Density>,
    /// The points of the tree that a candidate is ranked among.
    ranked: Vec<usize>,
    /// `m`, and the number of sets that this one was chosen from.
    pub(super) needed: usize,
    alternatives: usize,
    /// The `m`-th least support; not positive if the set is the whole space.
    pub(super) floor: f64,
    /// The ranked points whose support is within `κ(0)` of the floor or below, least first.
    sparsest: Vec<Support>,
    /// All the ranked points, which only p-values need.
    everyone: OnceLock<Vec<Support>>,
}

impl KernelSet {
    /// The set of `points`, one a row. Memory is linear in their number.
    ///
    /// Fails on empty or non-finite input, on more than [`MAX_DIMENSION`](crate::MAX_DIMENSION)
    /// coordinates, and on a bandwidth that is not positive.
    pub fn new(
        points: ArrayView2<'_, f64>,
        kernel: Kernel,
        bandwidth: Bandwidth,
        level: Level,
    ) -> Result<Self> {
        Ok(Self::ranking(Density::new(points, kernel, bandwidth)?.into(), level, 1, |_| true))
    }

    /// The set with a bandwidth that follows the units of each axis: Scott's rule, from the spread
    /// of a pilot. Every point is in the density estimate, and the pilot's are not ranked, so the
    /// guarantee holds. The `seed` draws the pilot: a fifth of the points, from 2 to 200.
    ///
    /// Fails as [`Self::new`] does.
    pub fn scaled_by_pilot(
        points: ArrayView2<'_, f64>,
        kernel: Kernel,
        level: Level,
        seed: u64,
    ) -> Result<Self> {
        check_points(points, 1)?;
        let pilot = Pilot::draw(points, level, seed);
        let density = Density::new(points, kernel, pilot.bandwidth(kernel))?;
        Ok(Self::ranking(density.into(), level, 1, |row| !pilot.is_member[row]))
    }

    /// Ranks among some rows, as one of several sets that share the level's miscoverage equally.
    pub(super) fn ranking(
        density: Arc<Density>,
        level: Level,
        alternatives: usize,
        is_ranked: impl Fn(usize) -> bool,
    ) -> Self {
        let tree = &density.tree;
        let ranked: Vec<usize> = (0..tree.len()).filter(|&i| is_ranked(tree.row(i))).collect();
        let needed = (ranked.len() + 1 - level.order(ranked.len())) / alternatives;
        let (sparsest, everyone) = (Vec::new(), OnceLock::new());
        let mut set =
            Self { density, ranked, needed, alternatives, floor: 0.0, sparsest, everyone };
        if needed > 0 {
            set.find_sparsest();
        }
        set
    }

    /// Most points lie where the density is high, and a few terms show that they do not matter.
    fn find_sparsest(&mut self) {
        let count = self.ranked.len();
        let sample: Vec<usize> = self.ranked.iter().step_by(count.div_ceil(256)).copied().collect();
        let sample = self.density.supports(&sample, f64::INFINITY);
        let expected = (self.needed * sample.len()) as f64 / count as f64;
        let generous = (expected + 2.0 * expected.sqrt()).ceil() as usize;
        let mut limit = sample.get(generous).map_or(f64::INFINITY, |support| support.value + 2.0);
        let mut known = (sample.len() == count).then_some(sample);
        loop {
            let mut supports =
                known.take().unwrap_or_else(|| self.density.supports(&self.ranked, limit));
            let mut values: Vec<f64> = supports.iter().map(|support| support.value).collect();
            let floor = order_statistic(&mut values, self.needed);
            if floor + 1.0 < limit || supports.len() == count {
                supports.retain(|support| support.value <= floor + 1.0);
                (self.floor, self.sparsest) = (floor, supports);
                return;
            }
            limit *= 2.0;
        }
    }

    /// How many of `supports` score no higher than a candidate of this density.
    fn outscored(&self, probe: Probe<'_>, density: f64, supports: &[Support]) -> usize {
        let Density { kernel, tree, .. } = &*self.density;
        let surely = supports.partition_point(|support| support.value + 1.0 <= density);
        let maybe = supports[surely..].iter().take_while(|support| support.value <= density);
        let raised = |s: &Support| s.value + kernel.at(tree.squared_distance(probe, s.index));
        // A support of 0 is outscored by anything, whatever the rounding of the two kernel terms.
        surely + maybe.filter(|support| support.value == 0.0 || raised(support) <= density).count()
    }

    /// Whether a point is in the region. For a box, `false` means that none of it is.
    pub(super) fn holds(&self, probe: Probe<'_>, region: Region) -> bool {
        let (outer, inner) = (self.floor, self.floor + 1.0);
        if self.is_everything(region) {
            return true;
        }
        let enough = if region == Region::Outer { outer } else { inner };
        let at_least = if region == Region::Inner { inner } else { outer };
        // A first pass that leaves out at most `left_out` settles all but a thin band.
        let left_out = (0.05 * at_least).min(0.5);
        let (rough, error) = self.density.sum_within(probe, left_out, enough);
        if rough >= enough || rough + error < at_least {
            return rough >= enough;
        }
        let (value, error) = self.density.sum(probe, enough);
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
        check_finite(candidates)?;
        let at = |row: usize| job(Probe::point(&self.density.whiten(candidates.row(row))));
        Ok(self.density.map(candidates.nrows(), at))
    }

    /// Whether each row of `candidates` is in the region.
    pub fn contains(&self, candidates: ArrayView2<'_, f64>, region: Region) -> Result<Vec<bool>> {
        self.map_candidates(candidates, |probe| self.holds(probe, region))
    }

    /// A valid p-value for each candidate. For a set tuned by Bonferroni it is multiplied by the
    /// number of bandwidths.
    ///
    /// The first call sums the kernels at every point. That takes time linear in their number for
    /// the Gaussian in up to three dimensions, and otherwise up to quadratic.
    pub fn p_values(&self, candidates: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        // Computed outside the cell: a thread that waits inside it could be handed this very call.
        let everyone = self.everyone.get().unwrap_or_else(|| {
            let supports = self.density.supports(&self.ranked, f64::INFINITY);
            self.everyone.get_or_init(|| supports)
        });
        self.map_candidates(candidates, |probe| {
            let (value, error) = self.density.sum(probe, f64::INFINITY);
            let density = value + error;
            let rank = (1 + self.outscored(probe, density, everyone)) * self.alternatives;
            (rank as f64 / (self.ranked.len() + 1) as f64).min(1.0)
        })
    }

    /// The coverage that the exact and outer sets guarantee, which is at least the level.
    pub fn coverage(&self) -> f64 {
        let all = self.ranked.len() + 1;
        (all - self.needed * self.alternatives) as f64 / all as f64
    }

    /// Whether the exact set is the whole space: there are too few points for the level, or too
    /// many of them have no neighbour within the kernel's reach. A Gaussian's is about 36 bandwidths.
    pub fn is_whole_space(&self) -> bool {
        self.floor <= 0.0
    }

    pub(super) fn is_everything(&self, region: Region) -> bool {
        self.needed == 0 || (self.is_whole_space() && region != Region::Inner)
    }

    /// The bandwidth, as given or as tuned.
    pub fn bandwidth(&self) -> &Bandwidth {
        &self.density.bandwidth
    }

    /// The number of coordinates of a point.
    pub fn dimension(&self) -> usize {
        self.density.tree.dimension()
    }
}
