//! Loops over slices, written so that the compiler vectorises them.

use faer::ColRef;

/// Runs `body` compiled for the widest vector instructions of this processor. Only code that is
/// inlined into it gains, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(body: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(body)
}

#[inline(always)]
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    const LANES: usize = 8;
    let (left_body, left_tail) = left.as_chunks::<LANES>();
    let (right_body, right_tail) = right[..left.len()].as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (left, right) in left_body.iter().zip(right_body) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let halves: [f64; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    let tail: f64 = left_tail.iter().zip(right_tail).map(|(a, b)| a * b).sum();
    (halves[0] + halves[2]) + (halves[1] + halves[3]) + tail
}

/// `target += factor × source`.
#[inline(always)]
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// `target += source²`, element by element.
#[inline(always)]
pub(crate) fn add_squares(target: &mut [f64], source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += source * source;
    }
}

/// Sums of squares in this range have lost nothing to underflow, and leave room to be added.
pub(crate) const SAFE_SQUARES: std::ops::Range<f64> = 1e-280..1e280;

/// The Euclidean norm, also where the squares would overflow or underflow.
#[inline(always)]
pub(crate) fn norm(values: &[f64]) -> f64 {
    let squares = dot(values, values);
    if SAFE_SQUARES.contains(&squares) || squares.is_nan() {
        squares.sqrt()
    } else {
        ColRef::from_slice(values).norm_l2()
    }
}

pub(crate) fn all_finite<'a>(values: impl IntoIterator<Item = &'a f64>) -> bool {
    values.into_iter().fold(true, |finite, value| finite & value.is_finite())
}
