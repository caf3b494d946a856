//! Fitting arrays, or a table.

use std::sync::Arc;

use lscover::Predictor;
use pyo3::prelude::*;

use crate::arrays::Arrays;
use crate::failure::{Failure, Result};
use crate::frame::Columns;
use crate::model::{Engine, Model};
use crate::options::{Keywords, first_level, settings};
use crate::threads::{progress, run};

/// The model, and its threshold at the first level.
#[pyfunction]
pub fn fit_arrays(
    arrays: Arrays,
    place: &Bound<'_, PyAny>,
    levels: Vec<String>,
    side: &str,
    intercept: bool,
    ridge: f64,
    bound: &str,
) -> PyResult<(Model, f64)> {
    let fit = || {
        let (level, settings) = (first_level(&levels)?, settings(intercept, ridge, bound)?);
        settings.check(arrays.3.is_some(), side.parse()?)?;
        run(place.py(), arrays.is_brief(), move || {
            // Shapes and weights are checked even if there are no rows to read.
            arrays.rows()?;
            let rows = Arc::new(arrays);
            let predictor = Box::new(Predictor::fit(rows.clone(), settings)?);
            let threshold = predictor.threshold(level)?.value();
            Ok((Engine::Arrays(predictor, Some(rows)).into(), threshold))
        })
    };
    fit().map_err(|failure| failure.at(place))
}

/// For arrays that are to be fitted as a table, where NaN would be a missing cell.
#[pyfunction]
pub fn check_finite(arrays: Arrays, place: &Bound<'_, PyAny>) -> PyResult<()> {
    let check = || Ok(arrays.rows()?.check_finite()?);
    check().map_err(|failure: Failure| failure.at(place))
}

#[pyfunction]
pub fn fit_table(py: Python<'_>, keywords: Keywords, columns: Columns) -> Result<Model> {
    run(py, false, move || {
        let (plan, table) = keywords.plan(&columns.0)?;
        Ok(Engine::Table(Box::new(plan.fit(table, "", progress())?), Some(columns.0)).into())
    })
}

/// The rows that may choose the features.
#[pyfunction]
pub fn pilot_rows(py: Python<'_>, keywords: Keywords, columns: Columns) -> Result<Vec<usize>> {
    run(py, false, move || {
        let (plan, table) = keywords.plan(&columns.0)?;
        Ok(plan.pilot_rows(table)?)
    })
}
