//! The kernel `(1 + smoothness·r) e^(−r)` at distance `r`. It is a mixture of Matérn's kernels of
//! order 1/2, at smoothness 0, and 3/2, at smoothness 1.

use faer::{Mat, MatRef};
use lscover::kernels::vectorised;

use crate::matrix::row_squares;

/// The kernel between each row of `left` and each of `right`.
pub(crate) fn matern(left: MatRef<'_, f64>, right: MatRef<'_, f64>, smoothness: f64) -> Mat<f64> {
    let mut kernel = left * right.transpose();
    let left_squares = row_squares(left);
    for (j, right_square) in row_squares(right).into_iter().enumerate() {
        let products = kernel.col_as_slice_mut(j);
        vectorised(
            #[inline(always)]
            || {
                for (value, left_square) in products.iter_mut().zip(&left_squares) {
                    let r = distance(*left_square, right_square, *value);
                    *value = (1.0 + smoothness * r) * decay(r);
                }
            },
        );
    }
    kernel
}

/// The distance between two points, from their squared lengths and their product.
#[inline(always)]
pub(crate) fn distance(left_square: f64, right_square: f64, product: f64) -> f64 {
    // The constant keeps the rough kernel from magnifying rounding where two points coincide.
    ((left_square + right_square - 2.0 * product).max(0.0) + 1e-6).sqrt().min(80.0)
}

/// `e^(−r)` for `r` from 0 to 700, to 13 digits, in a form that the compiler can vectorise.
#[inline(always)]
pub(crate) fn decay(r: f64) -> f64 {
    use std::f64::consts::{LN_2, LOG2_E};
    // Adding this rounds to a whole number, and leaves it in the last bits.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    const FACTORIALS: [f64; 12] =
        [1., 1., 2., 6., 24., 120., 720., 5040., 40320., 362_880., 3_628_800., 39_916_800.];
    let rounded = ROUNDER - r * LOG2_E;
    let rest = -r - (rounded - ROUNDER) * LN_2;
    let mut series = 0.0;
    for factorial in FACTORIALS.iter().rev() {
        series = series * rest + 1.0 / factorial;
    }
    series * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

#[cfg(test)]
mod tests {
    #[test]
    fn decay_is_the_exponential() {
        for r in (0..7000).map(|step| f64::from(step) * 0.0999) {
            assert!((super::decay(r) / (-r).exp() - 1.0).abs() < 2e-13, "at {r}");
        }
    }
}
