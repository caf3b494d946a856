//! The least-squares prediction set.

use std::sync::Arc;

use lscover::set::PredictionSet;
use lscover::{Level, Model};
use pyo3::prelude::*;

use crate::arrays::Arrays;
use crate::failure::Result;
use crate::kernel::Slices;
use crate::threads::run;

/// Whether each candidate is in the set of the fitted rows, in any dimension.
#[pyfunction]
pub fn in_least_squares_set(
    py: Python<'_>,
    fitted: Arrays,
    intercept: bool,
    level: &str,
    candidates: Arrays,
) -> Result<Vec<bool>> {
    let (model, level) = (Model { intercept, ridge: 0.0 }, level.parse::<Level>()?);
    run(py, false, move || {
        let (set, new) =
            (PredictionSet::new(model, fitted.rows()?.into(), level)?, candidates.rows()?);
        let contains =
            |row| set.contains(&new.slice(row..row + 1)).map_err(|error| error.offset_rows(row));
        Ok((0..new.len()).map(contains).collect::<lscover::Result<_>>()?)
    })
}

/// The set of one feature.
#[pyclass(frozen, module = "lscover._native")]
pub struct PlaneSet(Arc<lscover::set::PlaneSet>);

#[pymethods]
impl PlaneSet {
    #[new]
    fn new(py: Python<'_>, x: Vec<f64>, y: Vec<f64>, intercept: bool, level: &str) -> Result<Self> {
        let level = level.parse()?;
        run(py, false, move || {
            Ok(Self(Arc::new(lscover::set::PlaneSet::new(&x, &y, intercept, level)?)))
        })
    }

    fn slices(&self, py: Python<'_>, x: Vec<f64>) -> Result<Slices> {
        let set = self.0.clone();
        let slice = move |x| {
            lscover::interrupt::checkpoint();
            Ok(set.slice(x)?)
        };
        run(py, false, move || x.into_iter().map(slice).collect())
    }

    fn supremum(&self, py: Python<'_>) -> Result<f64> {
        let set = self.0.clone();
        run(py, false, move || Ok(set.supremum()))
    }

    fn area_between(&self, py: Python<'_>, left: f64, right: f64) -> Result<f64> {
        let set = self.0.clone();
        run(py, false, move || Ok(set.area_between(left, right)?))
    }
}
