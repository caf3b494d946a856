//! The Matérn kernel of smoothness 3/2: `(1 + r) e^(−r)` at distance `r`.

use faer::{Mat, MatRef};
use lscover::kernels::vectorised;

pub(crate) const RHO: f64 = 1.0;

/// The kernel between each row of `left` and each of `right`.
pub(crate) fn matern(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut kernel = left * right.transpose();
    let left_squares = row_squares(left);
    for (j, right_square) in row_squares(right).into_iter().enumerate() {
        let (products, rho) = (kernel.col_as_slice_mut(j), RHO);
        vectorised(
            #[inline(always)]
            || {
                for (value, left_square) in products.iter_mut().zip(&left_squares) {
                    let r = distance(*left_square, right_square, *value);
                    *value = (1.0 + rho * r) * decay(r);
                }
            },
        );
    }
    kernel
}

pub(crate) fn row_squares(x: MatRef<'_, f64>) -> Vec<f64> {
    let mut squares = vec![0.0; x.nrows()];
    for column in x.col_iter() {
        squares.iter_mut().zip(column.iter()).for_each(|(sum, value)| *sum += value * value);
    }
    squares
}

/// The distance between two points, from their squared lengths and their product.
#[inline(always)]
pub(crate) fn distance(left_square: f64, right_square: f64, product: f64) -> f64 {
    (left_square + right_square - 2.0 * product + 1e-6).max(0.0).sqrt().min(80.0)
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
