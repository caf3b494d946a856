//! Exact conformal intervals, and the p-values of the same score.

use lscover::ndarray::Array2;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::convert::Data;
use crate::fit::{Matrix, Vector};
use crate::threads::{ANY_SIZE, run};

#[pyclass(frozen, module = "lscover._native")]
pub struct Studentised(pub lscover::interval::Studentised);

#[pyclass(frozen, module = "lscover._native")]
pub struct Intervals(lscover::interval::Intervals);

#[pyclass(frozen, module = "lscover._native")]
pub struct IntervalTest(lscover::interval::IntervalTest);

#[pymethods]
impl Studentised {
    fn intervals(&self, py: Python<'_>, fitted: Data<'_>, level: &str) -> PyResult<Intervals> {
        let rows = fitted.rows()?;
        run(py, rows.len(), || Ok(Intervals(self.0.intervals(&rows, level.parse()?)?)))
    }

    fn test(&self, py: Python<'_>, fitted: Data<'_>) -> PyResult<IntervalTest> {
        let rows = fitted.rows()?;
        run(py, ANY_SIZE, || Ok(IntervalTest(self.0.clone().test(&rows)?)))
    }
}

#[pymethods]
impl Intervals {
    fn predict<'py>(&self, py: Python<'py>, new: Data<'py>) -> PyResult<Matrix<'py>> {
        let rows = new.rows()?;
        let intervals = run(py, rows.len(), || Ok(self.0.predict(&rows)?))?;
        let ends: Vec<_> =
            intervals.iter().map(|interval| [interval.lower, interval.upper]).collect();
        Ok(Array2::from(ends).into_pyarray(py))
    }
}

#[pymethods]
impl IntervalTest {
    fn p_values<'py>(
        &self,
        py: Python<'py>,
        fitted: Data<'py>,
        new: Data<'py>,
    ) -> PyResult<Vector<'py>> {
        let (fitted, new) = (fitted.rows()?, new.rows()?);
        Ok(run(py, new.len(), || Ok(self.0.p_values(&fitted, &new)?))?.into_pyarray(py))
    }
}
