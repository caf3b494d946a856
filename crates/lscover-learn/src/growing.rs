//! Growing oblivious trees one after another, each on what those before it left unexplained.

use lscover::kernels::vectorised;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::matrix::sorted;
use crate::trees::{Split, Tree};

const MAX_DEPTH: usize = 7;
/// A split is sought among half of the columns, but no more than this many, or an eighth if greater,
const MAX_TRIED: usize = 12;
/// and on two thirds of the rows, but no more than this many.
const SEARCH_ROWS: usize = 3000;
/// A column is cut into 256 bins, and each search merges them into about this many, at a random offset.
const COARSE_BINS: usize = 16;
/// Room for each merged bin of each leaf. A power of two spares the inner loop its bounds check.
const SLOTS: usize = COARSE_BINS << MAX_DEPTH;

/// How boldly the trees follow the data.
pub(crate) struct Pace {
    /// The share of its fit that a tree adds.
    rate: f32,
    /// The depth leaves at least this many rows to the average leaf.
    leaf_rows: usize,
    /// Pulls each leaf towards 0, as that many rows would.
    leaf_penalty: f32,
    /// Boosting stops after a round that lowers the held-out loss by less.
    pub least_gain: f64,
}

/// What the trees estimate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loss {
    /// The mean of the targets, by least squares.
    Squared,
    /// The logarithm of the mean of positive targets, by gamma regression.
    Gamma,
}

impl Loss {
    /// The size of an error is noisier than a response, so its trees go more slowly.
    pub fn pace(self) -> Pace {
        match self {
            Self::Squared => Pace { rate: 0.1, leaf_rows: 6, leaf_penalty: 1.5, least_gain: 0.002 },
            Self::Gamma => {
                Pace { rate: 0.05, leaf_rows: 12, leaf_penalty: 10.0, least_gain: 0.0005 }
            }
        }
    }

    /// The loss, on a scale on which a difference is a relative change of width.
    pub fn of(self, targets: &[f32], fits: &[f32], weights: &[f32]) -> f64 {
        let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
        let losses = targets.iter().zip(fits).zip(weights).map(|((&target, &fit), &weight)| {
            let step = self.step(target, fit);
            f64::from(weight * if self == Self::Squared { step * step } else { fit + step })
        });
        let mean = losses.sum::<f64>() / total;
        if self == Self::Squared { mean.max(1e-30).ln() / 2.0 } else { mean }
    }

    /// The working residual of Fisher scoring.
    #[inline(always)]
    pub fn step(self, target: f32, fit: f32) -> f32 {
        match self {
            Self::Squared => target - fit,
            Self::Gamma => (target * (-fit).exp() - 1.0).min(10.0),
        }
    }
}

/// A column, cut at its quantiles.
pub(crate) struct Binned {
    column: usize,
    thresholds: Vec<f64>,
    /// How many thresholds each row is above.
    bins: Vec<u8>,
}

impl Binned {
    /// `None` if the column cannot be split.
    pub fn new(column: usize, values: &[f64]) -> Option<Self> {
        let all = sorted(values.iter().copied());
        let mut distinct = all.clone();
        distinct.dedup();
        let mut thresholds = Vec::from_iter(values.iter().any(|v| v.is_nan()).then_some(f64::MIN));
        let midpoint = |above: usize| distinct[above - 1] / 2.0 + distinct[above] / 2.0;
        if distinct.len() < 255 {
            thresholds.extend((1..distinct.len()).map(midpoint));
        } else {
            let above =
                |k: usize| distinct.partition_point(|&v| v < all[k * all.len() / 255]).max(1);
            thresholds.extend((1..255).map(above).map(midpoint));
            thresholds.dedup();
        }
        let bins = values.iter().map(|&v| thresholds.partition_point(|&t| v > t) as u8).collect();
        (!thresholds.is_empty()).then_some(Self { column, thresholds, bins })
    }
}

/// One fold's ensemble. Its vectors list the `taught` rows first, then the held-out ones.
pub(crate) struct Grower<'a> {
    loss: Loss,
    columns: &'a [Binned],
    rows: Vec<usize>,
    taught: usize,
    bins: Vec<Vec<u8>>,
    targets: Vec<f32>,
    weights: Vec<f32>,
    fits: Vec<f32>,
    pub trees: Vec<Tree>,
    random: Xoshiro256PlusPlus,
}

/// A weighted sum of working residuals, and the sum of the weights.
type Totals = [f32; 2];

impl<'a> Grower<'a> {
    pub fn new(
        loss: Loss,
        columns: &'a [Binned],
        (mut rows, held_out): (Vec<usize>, Vec<usize>),
        targets_and_weights: [&[f32]; 2],
        seed: u64,
    ) -> Self {
        let taught = rows.len();
        rows.extend(held_out);
        let [targets, weights] =
            targets_and_weights.map(|values| rows.iter().map(|&row| values[row]).collect());
        let bins = columns.iter().map(|c| rows.iter().map(|&row| c.bins[row]).collect()).collect();
        let (fits, random) = (vec![0.0; rows.len()], Xoshiro256PlusPlus::seed_from_u64(seed));
        Self {
            loss,
            columns,
            rows,
            taught,
            bins,
            targets,
            weights,
            fits,
            trees: Vec::new(),
            random,
        }
    }

    /// Each held-out row, and the sum of its leaves so far.
    pub fn held_out_fits(&self) -> impl Iterator<Item = (usize, f32)> {
        self.rows.iter().copied().zip(self.fits.iter().copied()).skip(self.taught)
    }

    /// Adds a tree. There must be a column.
    pub fn grow(&mut self) {
        let Pace { rate, leaf_rows, leaf_penalty: penalty, .. } = self.loss.pace();
        let cells = self.targets.iter().zip(&self.fits).zip(&self.weights).take(self.taught);
        let steps: Vec<Totals> =
            cells.map(|((&y, &fit), &w)| [w * self.loss.step(y, fit), w]).collect();
        let depth = ((self.taught / leaf_rows).max(4).ilog2() as usize).min(MAX_DEPTH);
        let tried = self.columns.len().div_ceil(2).min(MAX_TRIED.max(self.columns.len() / 8));
        let mut candidates: Vec<usize> = (0..self.columns.len()).collect();
        let (mut leaves, mut splits) = (vec![0_u8; self.rows.len()], Vec::new());
        let mut histogram = [[0.0; 2]; SLOTS];

        // The rows are in random order, so a run of them is a random sample.
        let length = (self.taught * 2).div_ceil(3).min(SEARCH_ROWS);
        let first = self.random.random_range(0..=self.taught - length);
        let mut slots = vec![0_u16; length];
        for level in 0..depth {
            let mut best = (f32::NEG_INFINITY, 0, 0);
            for &mut j in candidates.partial_shuffle(&mut self.random, tried).0 {
                let cuts = self.columns[j].thresholds.len();
                let shift = (cuts / COARSE_BINS + 1).next_power_of_two().ilog2();
                let offset = self.random.random_range(0..1_usize << shift);
                let rows = self.bins[j][first..].iter().zip(&leaves[first..]);
                vectorised(
                    #[inline(always)]
                    || {
                        for (slot, (&bin, &leaf)) in slots.iter_mut().zip(rows) {
                            let coarse = (u16::from(bin) + offset as u16) >> shift;
                            *slot = coarse << level | u16::from(leaf);
                        }
                    },
                );
                let used = (((cuts + offset) >> shift) + 1) << level;
                histogram[..used].fill([0.0; 2]);
                for (&slot, step) in slots.iter().zip(&steps[first..]) {
                    add(&mut histogram[usize::from(slot) % SLOTS], step);
                }
                let (gain, coarse) = best_cut(&mut histogram[..used], 1 << level, penalty);
                if gain > best.0 {
                    best = (gain, j, ((coarse + 1) << shift) - offset - 1);
                }
            }
            let (_, j, cut) = best;
            descend(&mut leaves, &self.bins[j], cut as u8, 1 << level);
            let Binned { column, thresholds, .. } = &self.columns[j];
            splits.push(Split { column: *column, threshold: thresholds[cut] });
        }

        let mut totals = [[0.0; 2]; 256];
        leaves
            .iter()
            .zip(&steps)
            .for_each(|(&leaf, step)| add(&mut totals[usize::from(leaf)], step));
        let values = totals.map(|[sum, weight]| rate * sum / (weight + penalty));
        self.fits.iter_mut().zip(leaves).for_each(|(fit, leaf)| *fit += values[usize::from(leaf)]);
        self.trees.push(Tree { splits, leaves: values[..1 << depth].to_vec() });
    }
}

/// Sets `bit` in the leaf of each row whose bin is above the cut.
fn descend(leaves: &mut [u8], bins: &[u8], cut: u8, bit: u8) {
    vectorised(
        #[inline(always)]
        move || {
            for (leaf, &bin) in leaves.iter_mut().zip(bins) {
                *leaf |= bit & u8::from(bin > cut).wrapping_neg();
            }
        },
    );
}

#[inline(always)]
fn add(totals: &mut Totals, more: &Totals) {
    *totals = [totals[0] + more[0], totals[1] + more[1]];
}

/// The sum of squares that the best cut explains, and the last bin below that cut. The histogram has
/// the leaves of each bin side by side, and is left cumulative.
fn best_cut(histogram: &mut [Totals], leaves: usize, penalty: f32) -> (f32, usize) {
    vectorised(
        #[inline(always)]
        || {
            for start in (leaves..histogram.len()).step_by(leaves) {
                let (before, bin) = histogram[start - leaves..start + leaves].split_at_mut(leaves);
                bin.iter_mut().zip(before).for_each(|(bin, before)| add(bin, before));
            }
            let (cuts, whole) = histogram.split_at(histogram.len() - leaves);
            let explained = |&[sum, weight]: &Totals, &[all, all_weight]: &Totals| {
                let rest = all - sum;
                sum * sum / (weight + penalty)
                    + rest * rest / ((all_weight - weight).max(0.0) + penalty)
            };
            let mut best = (f32::NEG_INFINITY, 0);
            for (bin, below) in cuts.chunks_exact(leaves).enumerate() {
                let ((body, tail), mut lanes) = (below.as_chunks::<8>(), [0.0; 8]);
                for (below, whole) in body.iter().zip(whole.as_chunks::<8>().0) {
                    for lane in 0..8 {
                        lanes[lane] += explained(&below[lane], &whole[lane]);
                    }
                }
                let few = tail.iter().zip(whole).map(|(below, whole)| explained(below, whole));
                let gain = lanes.into_iter().chain(few).sum();
                if gain > best.0 {
                    best = (gain, bin);
                }
            }
            best
        },
    )
}
