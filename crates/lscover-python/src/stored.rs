//! Models from files and pickles.

use std::path::PathBuf;
use std::sync::Arc;

use lscover::predictor::Census;
use lscover::ranking::Unbounded;
use lscover::{Level, Predictor, Threshold};
use lscover_model::Fitted;
use lscover_output::{OutputFile, Problem};
use pyo3::prelude::*;

use crate::arrays::Arrays;
use crate::bytes::{decode, decode_format_1};
use crate::failure::Result;
use crate::frame::Columns;
use crate::model::{Engine, Model};
use crate::options::{Keywords, settings};
use crate::threads::run;

/// Replaces the file whole, or not at all.
#[pyfunction]
pub fn write_file(py: Python<'_>, path: PathBuf, bytes: &[u8]) -> PyResult<()> {
    py.detach(|| OutputFile::save(&path, bytes)).map_err(|error| {
        let kind = match &error.problem {
            Problem::Io(cause) => cause.kind(),
            _ => std::io::ErrorKind::InvalidInput,
        };
        std::io::Error::new(kind, error.to_string()).into()
    })
}

#[pyfunction]
pub fn load(py: Python<'_>, bytes: &[u8]) -> Result<Model> {
    let bytes = bytes.to_vec();
    run(py, false, move || Ok(Engine::Table(Box::new(Fitted::load(&bytes)?), None).into()))
}

fn with_rows(py: Python<'_>, predictor: Predictor<'static>, rows: Option<Arrays>) -> Result<Model> {
    run(py, rows.is_none(), move || {
        let rows = rows.map(Arc::new);
        let predictor = match &rows {
            Some(rows) => predictor.attach(rows.clone())?,
            None => predictor,
        };
        Ok(Engine::Arrays(Box::new(predictor), rows).into())
    })
}

#[pyfunction]
pub fn restore_arrays(py: Python<'_>, state: &[u8], rows: Option<Arrays>) -> Result<Model> {
    with_rows(py, Predictor::load(decode(state)?)?, rows)
}

#[pyfunction]
pub fn restore_table(
    py: Python<'_>,
    state: &[u8],
    keywords: Keywords,
    columns: Columns,
) -> Result<Model> {
    let state = state.to_vec();
    run(py, false, move || {
        let (plan, table) = keywords.plan(&columns.0)?;
        let fitted = plan.attach(Fitted::load(&state)?, table)?;
        Ok(Engine::Table(Box::new(fitted), Some(columns.0)).into())
    })
}

/// A certificate in a pickle of format 1.
#[pyclass(frozen, module = "lscover._native")]
pub struct Certificate(lscover::Certificate, Vec<u8>);

#[pymethods]
impl Certificate {
    #[new]
    fn new(state: &[u8]) -> Result<Self> {
        Ok(Self(decode_format_1(state)?, state.to_vec()))
    }

    fn state(&self) -> &[u8] {
        &self.1
    }

    fn model(
        &self,
        py: Python<'_>,
        weighted: bool,
        grouped: bool,
        rows: Option<Arrays>,
    ) -> Result<Model> {
        with_rows(py, Predictor::from_certificate(self.0.clone(), weighted, grouped)?, rows)
    }
}

/// A cluster's fit in a pickle of format 1.
#[pyclass(frozen, module = "lscover._native")]
pub struct Fit(lscover::fit::Fit);

#[pymethods]
impl Fit {
    #[new]
    fn new(state: &[u8]) -> Result<Self> {
        decode_format_1(state).map(Self)
    }

    fn model(
        &self,
        py: Python<'_>,
        weighted: bool,
        bound: &str,
        rows: usize,
        level: &str,
        threshold: f64,
    ) -> Result<Model> {
        let level: Level = level.parse()?;
        let census =
            Census { rows, observations: rows, ranked: vec![rows], weighted, ..Census::default() };
        // The pickle has the reason for an unbounded threshold only in words, which the package keeps.
        let threshold = match (threshold.is_finite(), rows.checked_sub(level.order(rows))) {
            (true, _) => Threshold::Finite(threshold),
            (false, None) => Threshold::Unbounded(Unbounded::TooFewObservations {
                found: rows,
                needed: level.least_observations(),
            }),
            (false, Some(allowed)) => {
                Threshold::Unbounded(Unbounded::HighLeverage { observations: Vec::new(), allowed })
            }
        };
        let (fit, settings) = (self.0.clone(), settings(true, 0.0, bound)?);
        with_rows(
            py,
            Predictor::from_thresholds(fit, settings, census, level, vec![threshold])?,
            None,
        )
    }
}
