//! What to fit, and the fit of rows that are in memory.

use serde::{Deserialize, Serialize};

use crate::data::absorbed::LevelSums;
use crate::data::centering::Centering;
use crate::data::rows::code_limit;
use crate::fit::factor::{QrFactor, check_ridge, check_width};
use crate::fit::solution::Fit;
use crate::{Result, Rows};

/// What to fit. Fix it before you see the data: a penalty tuned on them voids the guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// Whether to fit an intercept. The default is to.
    pub intercept: bool,
    /// Adds `ridge × ‖β‖²`, the intercept excepted, to the sum of squares. The default is 0.
    pub ridge: f64,
}

impl Default for Model {
    fn default() -> Self {
        Self { intercept: true, ridge: 0.0 }
    }
}

impl Model {
    /// Fits the rows. Fails on empty or non-finite input, or on an invalid penalty.
    pub fn fit(&self, rows: &Rows<'_>) -> Result<Fit> {
        self.penalised_factor(rows)?.solve(0.0)
    }

    /// The factor of all the rows, with the penalty in it.
    pub(crate) fn penalised_factor(&self, rows: &Rows<'_>) -> Result<QrFactor> {
        check_width(rows)?;
        check_ridge(self.ridge)?;
        if rows.levels.is_none() {
            return QrFactor::about(Centering::around(rows, self.intercept), rows, self.ridge);
        }
        let mut sums = LevelSums::new(rows, code_limit(rows.len()));
        sums.add(rows)?;
        let centering = Centering::within_levels(sums, self.intercept, self.ridge);
        Ok(QrFactor::about(centering, rows, self.ridge)?.with_level_penalty())
    }
}
