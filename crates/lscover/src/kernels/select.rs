//! Order statistics.

use pulp::{Arch, Simd, WithSimd};

/// High levels on small samples, the bulk of a simulation, need only this many of the largest.
const FEW: usize = 8;

/// The `order`-th smallest of `values`, counting from 1; infinite if there are fewer, and minus
/// infinity for order 0. May reorder them.
pub fn order_statistic(values: &mut [f64], order: usize) -> f64 {
    match values.len().checked_sub(order) {
        None => f64::INFINITY,
        Some(_) if order == 0 => f64::NEG_INFINITY,
        Some(above @ ..FEW) => Arch::new().dispatch(NearTop { values, above }),
        Some(_) => *values.select_nth_unstable_by(order - 1, f64::total_cmp).1,
    }
}

/// The value that has `above` others over it, found with no branch on the values.
struct NearTop<'a> {
    values: &'a [f64],
    above: usize,
}

impl WithSimd for NearTop<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        match self.above {
            0..2 => self.keeping::<S, 2>(simd),
            2..5 => self.keeping::<S, 5>(simd),
            _ => self.keeping::<S, FEW>(simd),
        }
    }
}

impl NearTop<'_> {
    #[inline(always)]
    fn keeping<S: Simd, const DEPTH: usize>(self, simd: S) -> f64 {
        let lowest = simd.splat_f64s(f64::NEG_INFINITY);
        let (body, tail) = S::as_simd_f64s(self.values);
        let padded = [f64::NEG_INFINITY; crate::kernels::sizes::LINE];
        let filled = simd.equal_f64s(simd.partial_load_f64s(&padded[..tail.len()]), lowest);
        // Each lane keeps its own largest values, in order.
        let mut largest = [lowest; DEPTH];
        largest[0] = simd.select_f64s(filled, simd.partial_load_f64s(tail), lowest);
        for mut value in body.iter().copied() {
            for kept in &mut largest {
                (*kept, value) = (simd.max_f64s(*kept, value), simd.min_f64s(*kept, value));
            }
        }
        let mut passed = 0.0;
        for _ in 0..self.above {
            let top = simd.reduce_max_f64s(largest[0]);
            let is_top = simd.equal_f64s(largest[0], simd.splat_f64s(top));
            passed += simd.reduce_sum_f64s(simd.select_f64s(
                is_top,
                simd.splat_f64s(1.0),
                simd.splat_f64s(0.0),
            ));
            if passed > self.above as f64 {
                break;
            }
            for depth in 1..DEPTH {
                largest[depth - 1] = simd.select_f64s(is_top, largest[depth], largest[depth - 1]);
            }
        }
        simd.reduce_max_f64s(largest[0])
    }
}
