//! One block as a bound sees it: its leverages, and the parts of its residual that lie along them.

use crate::kernels::tridiagonal::Matrices;
use crate::score::excess::{Excess, Fraction};

/// With `Z` a block's whitened rows and `r` its residuals, `ZZᵀ` and `ZᵀZ` share their non-zero
/// eigenvalues, the leverages. The smaller of the two has been reduced to a tridiagonal `T`.
pub(crate) struct BlockSpectrum<'a> {
    pub cost: f64,
    /// How far the residual may lie from the computed one.
    pub slack: f64,
    pub largest_leverage: f64,
    /// Whether `T` comes from `ZZᵀ`, with `r` for its vectors, and not from `ZᵀZ`, with `Zᵀr`.
    pub by_rows: bool,
    pub reduced: &'a Matrices,
    pub lane: usize,
}

impl BlockSpectrum<'_> {
    /// `Σ c² (1 + λ excess(λ))`, where `c` is the residual's component along leverage `λ`; and the
    /// slack of its square root.
    #[inline]
    pub fn weighted_cost(&self, excess: Excess) -> (f64, f64) {
        let largest_factor = 1.0 + self.largest_leverage * excess.at(self.largest_leverage);
        let mut cost = self.cost;
        for vector in 0..self.reduced.vectors.len().checked_div(self.reduced.order).unwrap_or(0) {
            cost += self.moments(vector, excess.0);
        }
        match (largest_factor + cost).is_finite() {
            true => (cost, self.slack * largest_factor.sqrt()),
            false => (f64::INFINITY, 0.0),
        }
    }

    /// `Σ λ c² excess(λ)` for one response: `vᵀ excess(T) u`, with `u` its vector, and `v` either `Tu`
    /// or `u`. Each fraction is one elimination of `pole − T`; its square is the derivative of that.
    #[inline]
    fn moments(&self, vector: usize, fractions: [Fraction; 2]) -> f64 {
        let Matrices { order, diagonal, beside, vectors, .. } = self.reduced;
        let (lane, vector) = (self.lane, &vectors[vector * order..][..*order]);
        let mut eliminations = [Elimination::default(); 2];
        for i in 0..*order {
            let (diagonal, beside_i, u) =
                (diagonal[i].0[lane], beside[i].0[lane], vector[i].0[lane]);
            let v = if self.by_rows {
                let after =
                    beside.get(i + 1).map_or(0.0, |next| next.0[lane] * vector[i + 1].0[lane]);
                beside_i * vector[i.saturating_sub(1)].0[lane] + diagonal * u + after
            } else {
                u
            };
            for (elimination, fraction) in eliminations.iter_mut().zip(&fractions) {
                elimination.step(fraction, diagonal, beside_i, [u, v]);
            }
        }
        eliminations.iter().zip(fractions).map(|(done, fraction)| fraction.weight * done.sum).sum()
    }
}

/// Gaussian elimination of `pole − T`, a row at a time, with the derivatives in the pole.
#[derive(Clone, Copy, Default)]
struct Elimination {
    pivot_recip: f64,
    /// The last entries of the two vectors.
    entries: [f64; 2],
    /// The pivot's derivative over the pivot.
    pivot_slope: f64,
    entry_slopes: [f64; 2],
    sum: f64,
}

impl Elimination {
    #[inline(always)]
    fn step(&mut self, fraction: &Fraction, diagonal: f64, beside: f64, next: [f64; 2]) {
        let (carry, before) = (beside * self.pivot_recip, self.entries);
        let pivot = fraction.pole - diagonal - carry * beside;
        // A pivot of the wrong sign means that a leverage has reached the pole.
        self.pivot_recip = if pivot * fraction.pole > 0.0 { pivot.recip() } else { f64::NAN };
        self.entries = [next[0] + carry * before[0], next[1] + carry * before[1]];
        let [u, v] = self.entries;
        if !fraction.is_squared {
            self.sum += u * v * self.pivot_recip;
            return;
        }
        self.entry_slopes =
            [0, 1].map(|k| carry * (self.entry_slopes[k] - before[k] * self.pivot_slope));
        self.pivot_slope = (1.0 + carry * beside * self.pivot_slope) * self.pivot_recip;
        let [du, dv] = self.entry_slopes;
        self.sum += (u * v * self.pivot_slope - du * v - u * dv) * self.pivot_recip;
    }
}
