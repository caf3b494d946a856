//! Fitted rows of leverage 1, such as the only row of a category.

use serde::{Deserialize, Serialize};

use crate::fit::Fit;
use crate::interval::directions::Directions;
use crate::interval::new_rows::NewRows;
use crate::score::residual::Score;

/// The rows that the fit passes through whatever their responses.
///
/// Such a row says nothing of the noise, and is ranked only with a new row that is coupled to it,
/// as one of its own category is. The two then have residuals of one size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoneRows {
    /// A bound on the size of each one's residual, which is 0 but for rounding.
    pub residuals: Vec<f64>,
    /// The rows times `R⁻¹`.
    pub directions: Directions,
    /// Further rows, in order of level, that no product need look for.
    pub only_rows: Vec<OnlyRow>,
}

/// The only row of a level of an absorbed category. It is coupled to that level alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OnlyRow {
    /// The level's code.
    pub level: u32,
    /// A bound on the size of the row's residual.
    pub residual: f64,
}

impl LoneRows {
    pub(crate) fn none(fit: &Fit) -> Self {
        Self {
            residuals: Vec::new(),
            directions: Directions::with_room(fit, 0),
            only_rows: Vec::new(),
        }
    }

    pub(crate) fn push(&mut self, residual: f64, source: &Directions, row: usize) {
        match source.level(row) {
            Some((level, 1.0)) if source.row(row).iter().all(|&value| value == 0.0) => {
                self.only_rows.push(OnlyRow { level, residual });
            }
            _ => {
                self.residuals.push(residual);
                self.directions.push(source, row, 1.0);
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.residuals.len() + self.only_rows.len()
    }

    /// The most that any one new row is coupled to.
    pub(crate) fn most_coupled(&self) -> usize {
        self.residuals.len() + self.only_rows.len().min(1)
    }

    /// For each of the chosen new rows, the limits of the lone rows that are coupled to it.
    pub(crate) fn limits(&self, score: Score, new: &NewRows, chosen: &[usize]) -> Vec<Vec<f64>> {
        let mut limits = vec![Vec::new(); chosen.len()];
        let mut add = |position: usize, product: f64, residual: f64| {
            if new.rows[chosen[position]].is_coupling(product) {
                // With a positive product the two residuals are opposite, and the limit is 0.
                let is_opposite = score != Score::Size && product > 0.0;
                limits[position].push(if is_opposite { residual / product } else { f64::INFINITY });
            }
        };
        if !self.residuals.is_empty() {
            let count = self.residuals.len();
            new.directions.for_each_product(
                chosen,
                &self.directions,
                count,
                |position, products| {
                    products.iter().zip(&self.residuals).for_each(|(&p, &r)| add(position, p, r));
                },
            );
        }
        for (position, &row) in chosen.iter().enumerate() {
            if let Some((level, along)) = new.directions.level(row)
                && let Ok(found) = self.only_rows.binary_search_by_key(&level, |only| only.level)
            {
                add(position, along, self.only_rows[found].residual);
            }
        }
        limits
    }
}
