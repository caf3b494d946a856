//! The steps that a cluster's workers take, whose small results travel and merge.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::convert::{Data, restore, save, unpack};
use crate::fit::Fit;
use crate::threads::run;

#[pyclass(frozen, module = "lscover._native")]
pub struct Factor(lscover::fit::QrFactor);

#[pyclass(frozen, module = "lscover._native")]
pub struct Tail(lscover::ranking::Tail);

#[pymethods]
impl Factor {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        save(&self.0)
    }

    #[staticmethod]
    fn of(py: Python<'_>, batch: Data<'_>, intercept: bool) -> PyResult<Self> {
        let rows = batch.rows()?;
        run(py, rows.len(), || Ok(Self(lscover::fit::QrFactor::new(&rows, intercept)?)))
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        run(py, 0, || Ok(Self(self.0.clone().merge(other.0.clone())?)))
    }

    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn solve(&self, py: Python<'_>, ridge: f64) -> PyResult<Fit> {
        run(py, 0, || Ok(Fit(self.0.clone().solve(ridge)?)))
    }
}

#[pymethods]
impl Tail {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        save(&self.0)
    }

    #[staticmethod]
    fn estimate(
        costs: PyReadonlyArray1<'_, f64>,
        level: &str,
        observations: usize,
    ) -> PyResult<Option<f64>> {
        let (py, costs) = (costs.py(), costs.as_slice()?);
        run(py, 0, || {
            Ok(lscover::ranking::Tail::batch_estimate(level.parse()?, observations, costs))
        })
    }

    /// Of the batch whose first row is `first`. The threshold must lie within `bounds`.
    #[staticmethod]
    fn of(
        costs: PyReadonlyArray1<'_, f64>,
        level: &str,
        observations: usize,
        first: usize,
        bounds: (f64, f64),
    ) -> PyResult<Self> {
        let (py, costs) = (costs.py(), costs.as_slice()?);
        run(py, 0, || {
            let mut tail = lscover::ranking::Tail::new(level.parse()?, observations)
                .between(bounds.0, bounds.1);
            tail.push(first, costs);
            Ok(Self(tail))
        })
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        run(py, 0, || Ok(Self(self.0.clone().merge(other.0.clone()))))
    }

    fn threshold(&self, py: Python<'_>) -> PyResult<(f64, Option<String>)> {
        run(py, 0, || Ok(unpack(&self.0.clone().threshold()?)))
    }
}
