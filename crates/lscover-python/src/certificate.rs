//! Certifying arrays that are in memory.

use lscover::score::BlockBound;
use lscover::{Bound, Level, Model};
use numpy::{IntoPyArray, PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;

use crate::convert::{Data, Failure, Groups, blocks, restore, save, unpack};
use crate::fit::{Fit, Vector};
use crate::intervals::Studentised;
use crate::threads::{ANY_SIZE, run};

#[pyclass(frozen, module = "lscover._native")]
pub struct Certificate(lscover::Certificate);

/// The certificate, with its threshold at `level`. `bound` is `None` for the default.
#[pyfunction]
pub fn certify(
    py: Python<'_>,
    data: Data<'_>,
    groups: Groups<'_>,
    level: &str,
    intercept: bool,
    ridge: f64,
    bound: Option<&str>,
) -> PyResult<(Certificate, (f64, Option<String>))> {
    let (rows, groups) = (data.rows()?, groups.as_ref().map(|labels| labels.as_array()));
    run(py, rows.len(), || {
        let (model, level) = (Model { intercept, ridge }, level.parse::<Level>()?);
        let bound = bound.map(str::parse::<Bound>).transpose()?;
        let certificate = match blocks(rows, groups)? {
            None => model.certify(&rows, bound.unwrap_or_default())?,
            Some(blocks) => {
                let bound = bound.map(BlockBound::try_from).transpose()?;
                model.certify_blocks(&blocks, bound.unwrap_or_default())?
            }
        };
        let threshold = unpack(&certificate.threshold(level));
        Ok((Certificate(certificate), threshold))
    })
}

/// The level as a number, its order `k` and `k / (N + 1)`.
#[pyfunction]
pub fn rank_of(level: &str, observations: usize) -> Result<(f64, usize, f64), Failure> {
    let level: Level = level.parse()?;
    Ok((level.value(), level.order(observations), level.coverage(observations)))
}

#[pymethods]
impl Certificate {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        restore(state).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        save(&self.0)
    }

    fn fit(&self) -> Fit {
        Fit(self.0.fit().clone())
    }

    fn bound(&self) -> &'static str {
        self.0.bound().name()
    }

    fn observations(&self) -> usize {
        self.0.observations()
    }

    fn costs<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.scores().costs.to_pyarray(py)
    }

    fn leverages<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.scores().leverages.to_pyarray(py)
    }

    fn inflated_costs<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.scores().inflated_costs.to_pyarray(py)
    }

    fn threshold(&self, py: Python<'_>, level: &str) -> PyResult<f64> {
        run(py, self.0.observations(), || Ok(self.0.threshold(level.parse()?).value()))
    }

    fn p_values<'py>(
        &self,
        py: Python<'py>,
        costs: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Vector<'py>> {
        let costs = costs.as_array();
        let p_values = run(py, costs.len(), || {
            Ok(costs.iter().map(|&cost| self.0.p_value(cost)).collect::<Result<Vec<_>, _>>()?)
        });
        Ok(p_values?.into_pyarray(py))
    }

    fn studentise(&self, py: Python<'_>, fitted: Data<'_>) -> PyResult<Studentised> {
        let rows = fitted.rows()?;
        run(py, ANY_SIZE, || Ok(Studentised(self.0.studentise(&rows)?)))
    }
}
