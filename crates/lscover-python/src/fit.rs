//! A fit: its coefficients, predictions and costs.

use lscover::Bound;
use numpy::{IntoPyArray, PyArray1, PyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::convert::{Data, Failure, Groups, blocks, restore, save};
use crate::threads::run;

pub type Vector<'py> = pyo3::Bound<'py, PyArray1<f64>>;
pub type Matrix<'py> = pyo3::Bound<'py, PyArray2<f64>>;

#[pyclass(frozen, module = "lscover._native")]
pub struct Fit(pub lscover::fit::Fit);

#[pymethods]
impl Fit {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        save(&self.0)
    }

    fn coefficients<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        self.0.coefficients().t().to_pyarray(py)
    }

    fn intercepts<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.intercepts().to_pyarray(py)
    }

    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn aliased(&self) -> Vec<usize> {
        self.0.aliased()
    }

    fn predict<'py>(&self, py: Python<'py>, new: Data<'py>) -> PyResult<Matrix<'py>> {
        let rows = new.rows()?;
        Ok(run(py, rows.len(), || Ok(self.0.predict(rows.x())?))?.into_pyarray(py))
    }

    fn radii<'py>(&self, py: Python<'py>, new: Data<'py>, threshold: f64) -> PyResult<Vector<'py>> {
        let rows = new.rows()?;
        Ok(run(py, rows.len(), || Ok(self.0.radii(&rows, threshold)?))?.into_pyarray(py))
    }

    fn costs<'py>(
        &self,
        py: Python<'py>,
        new: Data<'py>,
        groups: Groups<'py>,
    ) -> PyResult<Vector<'py>> {
        let (rows, groups) = (new.rows()?, groups.as_ref().map(|labels| labels.as_array()));
        let costs = run(py, rows.len(), || match blocks(rows, groups)? {
            Some(blocks) => Ok(self.0.block_costs(&blocks)?),
            None => Ok(self.0.costs(&rows)?),
        });
        Ok(costs?.into_pyarray(py))
    }

    fn spans(&self, py: Python<'_>, new: Data<'_>, groups: Groups<'_>) -> PyResult<Vec<bool>> {
        let (rows, groups) = (new.rows()?, groups.as_ref().map(|labels| labels.as_array()));
        run(py, rows.len(), || {
            Ok(self.0.spans_blocks(&blocks(rows, groups)?.unwrap_or_else(|| rows.into()))?)
        })
    }

    /// Of a batch of the fitted rows.
    fn inflated_costs<'py>(
        &self,
        py: Python<'py>,
        batch: Data<'py>,
        bound: &str,
    ) -> PyResult<Vector<'py>> {
        let (rows, bound) = (batch.rows()?, bound.parse::<Bound>().map_err(Failure::from)?);
        let scores = run(py, rows.len(), || Ok(self.0.spectra(&rows)?.into_scores(bound)))?;
        Ok(scores.inflated_costs.into_pyarray(py))
    }
}
