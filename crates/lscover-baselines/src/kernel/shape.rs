//! Kernels and bandwidths.

use faer::{Mat, Side};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::{Error, Result};

/// A kernel, as a function of the distance `u` in bandwidths, with value 1 at its centre.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kernel {
    /// `exp(−u²/2)`.
    #[default]
    Gaussian,
    /// `max(0, 1 − u²)`.
    Epanechnikov,
}

impl Kernel {
    #[inline(always)]
    pub(crate) fn at(self, squared_distance: f64) -> f64 {
        match self {
            Self::Gaussian => exp_of_negative(0.5 * squared_distance),
            Self::Epanechnikov => (1.0 - squared_distance).max(0.0),
        }
    }

    /// A squared distance past which the kernel is at most `value`.
    pub(crate) fn fades_at(self, value: f64) -> f64 {
        match self {
            Self::Gaussian => -2.0 * value.min(1.0).ln(),
            Self::Epanechnikov => 1.0,
        }
    }
}

/// `exp(−x)` for `x ≥ 0`, to two units in the last place, and about `10⁻³⁰⁴` past `x = 700`.
///
/// Unlike the system's `exp` it vectorises, and gives the same bits on every processor.
///
/// ```
/// for x in (0..7000).map(|i| f64::from(i) * 0.1) {
///     let ratio = lscover_baselines::exp_of_negative(x) / (-x).exp();
///     assert!((ratio - 1.0).abs() <= 2.0 * f64::EPSILON);
/// }
/// ```
#[inline(always)]
pub fn exp_of_negative(x: f64) -> f64 {
    // Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() >> 32 << 32);
    const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;
    const TAYLOR: [f64; 12] = {
        let (mut terms, mut power) = ([0.5; 12], 1);
        while power < 12 {
            terms[power] = terms[power - 1] / (power + 2) as f64;
            power += 1;
        }
        terms
    };
    let x = if x < 700.0 { x } else { 700.0 };
    let rounded = ROUNDER - x * std::f64::consts::LOG2_E;
    let exponent = rounded - ROUNDER;
    let rest = (-x - exponent * LN_2_HIGH) - exponent * LN_2_LOW;
    // In pairs and fours, so that the multiplications overlap.
    let (square, pair) = (rest * rest, |i: usize| TAYLOR[i] + rest * TAYLOR[i + 1]);
    let (fourth, four) = (square * square, |i: usize| pair(i) + square * pair(i + 2));
    let series = 1.0 + (rest + square * (four(0) + fourth * (four(4) + fourth * four(8))));
    series * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

/// The width of a kernel. Fix it before you see the points, or tune it with
/// [`KernelSet::tuned_by_split`](crate::KernelSet::tuned_by_split) or
/// [`KernelSet::tuned_by_bonferroni`](crate::KernelSet::tuned_by_bonferroni).
#[derive(Clone, Debug, PartialEq)]
pub enum Bandwidth {
    /// The same on every axis: the Gaussian's standard deviation, or the Epanechnikov's radius.
    Scalar(f64),
    /// One for each axis.
    PerAxis(Vec<f64>),
    /// `H` in `u² = zᵀH⁻¹z`: the Gaussian's covariance. A scalar `h` is the matrix `h² I`.
    Matrix(Array2<f64>),
}

/// The change of coordinates `w = L⁻¹ (z − centre)`, after which the kernel is round.
#[derive(Clone, Debug)]
pub(crate) struct Whitening {
    pub centre: Vec<f64>,
    /// The lower triangular `L`, with `L Lᵀ = H`.
    pub root: Mat<f64>,
}

impl Whitening {
    /// `points` must be finite and not empty.
    pub fn new(points: ArrayView2<'_, f64>, bandwidth: &Bandwidth) -> Result<Self> {
        let expected = points.ncols();
        let check = |found: usize| match found == expected {
            true => Ok(()),
            false => Err(Error::Dimension { what: "a bandwidth", expected, found }),
        };
        let diagonal = |widths: &[f64]| {
            Mat::from_fn(expected, expected, |i, j| if i == j { widths[i] } else { 0.0 })
        };
        let root = match bandwidth {
            Bandwidth::Scalar(width) => diagonal(&vec![*width; expected]),
            Bandwidth::PerAxis(widths) => check(widths.len()).map(|()| diagonal(widths))?,
            Bandwidth::Matrix(matrix) => {
                check(matrix.nrows()).and(check(matrix.ncols()))?;
                let symmetric = matrix.indexed_iter().all(|((i, j), value)| {
                    (value - matrix[(j, i)]).abs()
                        <= 1e-12 * (matrix[(i, i)] * matrix[(j, j)]).sqrt()
                });
                let cholesky =
                    Mat::from_fn(expected, expected, |i, j| matrix[(i, j)]).llt(Side::Lower);
                cholesky.ok().filter(|_| symmetric).ok_or(Error::Bandwidth)?.L().to_owned()
            }
        };
        if !(root.is_all_finite() && (0..expected).all(|i| root[(i, i)] > 0.0)) {
            return Err(Error::Bandwidth);
        }
        // The median, so that one outlier costs the others no digits.
        let median = |column: ArrayView1<'_, f64>| {
            lscover::ranking::order_statistic(&mut column.to_vec(), column.len().div_ceil(2))
        };
        Ok(Self { centre: points.columns().into_iter().map(median).collect(), root })
    }

    pub fn apply(&self, point: ArrayView1<'_, f64>) -> Vec<f64> {
        let mut whitened: Vec<f64> = Vec::with_capacity(point.len());
        for (i, (value, centre)) in point.iter().zip(&self.centre).enumerate() {
            let earlier: f64 =
                whitened.iter().enumerate().map(|(j, w)| self.root[(i, j)] * w).sum();
            whitened.push((value - centre - earlier) / self.root[(i, i)]);
        }
        whitened
    }

    /// The volume of a whitened unit cube.
    pub fn unit_volume(&self) -> f64 {
        (0..self.centre.len()).map(|i| self.root[(i, i)]).product()
    }
}
