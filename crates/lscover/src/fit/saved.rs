//! A fit as plain numbers, for a file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::data::Absorbed;
use crate::data::centering::Centering;
use crate::error::ensure;
use crate::fit::factor::MAX_COLUMNS;
use crate::fit::rank::Alias;
use crate::fit::rounding::Rounding;
use crate::fit::solution::Fit;
use crate::kernels::vector::all_finite;
use crate::{Error, Result};

/// A least-squares fit. A *design row* is `[1, x − regressor_origin]`, without the 1 if there is
/// no intercept, and `S = RᵀR` is the weighted sum of their outer products plus the penalty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedFit {
    /// The number of rows that were fitted.
    pub rows: usize,
    /// Whether a design row starts with 1.
    pub has_intercept: bool,
    /// The point among the data from which the regressors are measured.
    pub regressor_origin: Vec<f64>,
    /// The same for the responses.
    pub response_origin: Vec<f64>,
    /// For each response, the coefficients of a design row.
    pub coefficients: Vec<Vec<f64>>,
    /// For each response, its fitted value at `x = 0`.
    pub intercepts: Vec<f64>,
    /// The columns of `R⁻¹`, each down to the diagonal.
    pub inverse_factor: Vec<Vec<f64>>,
    /// The design columns that are combinations of earlier ones.
    pub aliases: Vec<SavedAlias>,
    /// The category that is absorbed, if one is.
    pub absorbed: Option<Absorbed>,
    /// The relative rounding error of a leverage or a cost.
    pub relative_error: f64,
    /// The norm of the rounding error of all the fitted values.
    pub fitted_error: f64,
    /// The rounding error of evaluating one residual.
    pub evaluation_error: f64,
}

/// A design column that adds nothing to the earlier ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedAlias {
    /// The coefficients of all the earlier columns, so that their number is this column's index.
    pub combination: Vec<f64>,
    /// A row that departs from the combination by more than this is outside the span.
    pub tolerance: f64,
}

impl From<&Fit> for SavedFit {
    fn from(fit: &Fit) -> Self {
        let (centering, design) = (&fit.centering, fit.centering.design());
        let (regressors, responses) = centering.origin.split_at(centering.features);
        let alias = |alias: &Alias| SavedAlias {
            combination: alias.combination.clone(),
            tolerance: alias.noise,
        };
        Self {
            rows: fit.rows,
            has_intercept: centering.intercept,
            regressor_origin: regressors.to_vec(),
            response_origin: responses.to_vec(),
            coefficients: (0..responses.len())
                .map(|response| fit.solution[response * design..][..design].to_vec())
                .collect(),
            intercepts: fit.intercepts.to_vec(),
            inverse_factor: (0..design)
                .map(|j| fit.whitener[j * design..][..=j].to_vec())
                .collect(),
            aliases: fit.aliases.iter().map(alias).collect(),
            absorbed: centering.absorbed.as_deref().cloned(),
            relative_error: fit.rounding.relative,
            fitted_error: fit.rounding.fitted,
            evaluation_error: fit.rounding.evaluation,
        }
    }
}

impl TryFrom<SavedFit> for Fit {
    type Error = Error;

    fn try_from(saved: SavedFit) -> Result<Self> {
        let centering = Centering {
            intercept: saved.has_intercept,
            features: saved.regressor_origin.len(),
            origin: [saved.regressor_origin, saved.response_origin].concat(),
            absorbed: saved.absorbed.map(Arc::new),
        };
        centering
            .absorbed
            .iter()
            .try_for_each(|absorbed| absorbed.check(centering.origin.len()))?;
        let (design, responses) = (centering.design(), centering.responses());
        ensure(saved.rows > 0 && responses > 0, "a fit of some rows and responses")?;
        ensure(centering.features <= MAX_COLUMNS, "no more columns than can be fitted")?;
        ensure(
            [saved.coefficients.len(), saved.intercepts.len()] == [responses; 2]
                && saved.coefficients.iter().all(|column| column.len() == design),
            "a coefficient for each column and response",
        )?;
        ensure(saved.inverse_factor.iter().map(Vec::len).eq(1..=design), "a triangular factor")?;
        let mut whitener = vec![0.0; design * design];
        for (j, column) in saved.inverse_factor.iter().enumerate() {
            whitener[j * design..][..=j].copy_from_slice(column);
        }
        let alias = |SavedAlias { combination, tolerance }| Alias {
            column: combination.len(),
            combination,
            noise: tolerance,
        };
        let aliases: Vec<Alias> = saved.aliases.into_iter().map(alias).collect();
        let columns = aliases.iter().map(|alias| alias.column).chain([design]);
        ensure(columns.is_sorted_by(|a, b| a < b), "aliases among the columns")?;
        let errors = [saved.relative_error, saved.fitted_error, saved.evaluation_error];
        let solution = saved.coefficients.concat();
        let numbers = [&whitener, &solution, &centering.origin, &saved.intercepts];
        ensure(
            numbers.into_iter().all(all_finite)
                && errors.iter().all(|error| (0.0..f64::INFINITY).contains(error)),
            "finite numbers in the fit",
        )?;
        let [relative, fitted, evaluation] = errors;
        let least_share = (saved.rows as f64).sqrt().recip();
        Ok(Self {
            centering,
            whitener,
            solution,
            intercepts: saved.intercepts.into(),
            aliases,
            rounding: Rounding { relative, fitted, least_share, evaluation },
            rows: saved.rows,
        })
    }
}
