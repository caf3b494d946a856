//! How far to round outward, so that the guarantee survives ties and perfect fits.
//!
//! These are first-order estimates with a safety factor, not interval arithmetic. The counting
//! tests check them with no tolerance.

use serde::{Deserialize, Serialize};

use crate::fit::factor::QrFactor;
use crate::fit::rank::Inverse;
use crate::kernels::vector::{SAFE_SQUARES, norm};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Rounding {
    /// The relative error of a leverage or a cost.
    pub relative: f64,
    /// The norm of the error of all the fitted values. A row has at most `√λ` of it.
    pub fitted: f64,
    /// The share of that error that even a row of no leverage is given.
    pub least_share: f64,
    /// The error of evaluating `y − x β` in the caller's coordinates, at unit weight.
    pub evaluation: f64,
}

impl Rounding {
    /// `solution` holds the coefficients in the factor's coordinates, response after response.
    pub fn estimate(factor: &QrFactor, inverse: &Inverse, solution: &[f64]) -> Self {
        let (centering, rows) = (&factor.centering, factor.rows as f64);
        let design = centering.design();
        let root_design = (design as f64).sqrt();
        let unit = f64::EPSILON * (16.0 + 2.0 * root_design + rows.sqrt().sqrt());
        let gram_condition = factor.gram_condition.unwrap_or(1.0);

        // Sums of absolute terms measure how much cancels in a prediction.
        let (mut shifted_terms, mut original_terms) = (0.0, 0.0);
        let (mut explained, mut explained_squares) = (0.0, 0.0);
        for response in 0..centering.responses() {
            let (mut shifted, mut original) = (0.0, centering.largest_shift(design + response));
            for (j, coefficient) in solution[response * design..][..design].iter().enumerate() {
                shifted += inverse.norms[j] * coefficient.abs();
                original += centering.largest_shift(j) * coefficient.abs();
                let part = factor.triangle[j * centering.columns() + design + response];
                (explained, explained_squares) =
                    (explained + part.abs(), explained_squares + part * part);
            }
            shifted_terms = norm(&[shifted_terms, shifted]);
            original_terms = norm(&[original_terms, original]);
        }
        // The second estimate serves where the squares underflow.
        let response_norm = factor.response_squares.sqrt().max(explained / (1.0 + rows));
        let relative = unit * (inverse.condition + gram_condition.powi(2));
        // The condition number multiplies only what the fit leaves unexplained (Wedin, 1973).
        let unexplained = match SAFE_SQUARES.contains(&factor.response_squares) {
            true => (1.0 - explained_squares / factor.response_squares).max(0.0) + unit,
            false => 1.0,
        };
        let terms = gram_condition * (response_norm + shifted_terms);
        Self {
            relative,
            fitted: unit * ((inverse.condition - 1.0) * unexplained.sqrt() * response_norm + terms),
            least_share: rows.sqrt().recip(),
            evaluation: f64::EPSILON * (2.0 + root_design) * original_terms,
        }
    }

    /// How far a row's residual may lie from the computed one.
    #[inline(always)]
    pub fn slack(&self, leverage: f64, root_weight: f64) -> f64 {
        self.fitted * (leverage.sqrt() + self.least_share) + self.evaluation * root_weight
    }

    #[inline(always)]
    pub fn up(&self, value: f64) -> f64 {
        value * (1.0 + self.relative)
    }

    #[inline(always)]
    pub fn down(&self, value: f64) -> f64 {
        value / (1.0 + self.relative)
    }

    /// An upper bound on a cost whose residual is known to within `slack`.
    #[inline(always)]
    pub fn pad(&self, cost: f64, slack: f64) -> f64 {
        let size = cost.sqrt() + slack;
        // Squares lose their relative accuracy below the least normal number. The floor also keeps
        // a cost above zero, so that an infinite factor gives infinity and not NaN.
        self.up(size * size) + f64::MIN_POSITIVE
    }
}
