//! Fitted rows of leverage 1, such as the only row of a category.

use serde::{Deserialize, Serialize};

use crate::interval::new_rows::NewRows;
use crate::interval::side::Score;

/// The rows that the fit passes through whatever their responses.
///
/// Such a row says nothing of the noise, and is ranked only with a new row that is coupled to it,
/// as one of its own category is. The two then have residuals of one size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoneRows {
    /// A bound on the size of each one's residual, which is 0 but for rounding.
    pub residuals: Vec<f64>,
    /// The rows times `R⁻¹`, one after another.
    pub whitened: Vec<f64>,
}

impl LoneRows {
    pub(crate) fn len(&self) -> usize {
        self.residuals.len()
    }

    /// For each of the chosen new rows, the limits of the lone rows that are coupled to it.
    pub(crate) fn limits(&self, score: Score, new: &NewRows, chosen: &[usize]) -> Vec<Vec<f64>> {
        let mut limits = vec![Vec::new(); chosen.len()];
        if self.residuals.is_empty() {
            return limits;
        }
        new.for_each_product(chosen, &self.whitened, self.len(), |position, products| {
            let row = &new.rows[chosen[position]];
            let coupled =
                products.iter().zip(&self.residuals).filter(|(p, _)| row.is_coupling(**p));
            // With a positive product the two residuals are opposite, and the limit is 0.
            limits[position].extend(coupled.map(|(&product, residual)| {
                if score != Score::Size && product > 0.0 {
                    residual / product
                } else {
                    f64::INFINITY
                }
            }));
        });
        limits
    }
}
