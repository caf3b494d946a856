//! Arrays, errors and saved state, between Python and the core.

use lscover::{Blocks, Error, Rows, Threshold};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The first byte of saved state. A change to a saved type needs a new one, and a migration.
const FORMAT_VERSION: u8 = 1;

/// Regressors, responses if known, and weights if any. They are borrowed, never copied.
#[derive(FromPyObject)]
pub struct Data<'py>(
    PyReadonlyArray2<'py, f64>,
    Option<PyReadonlyArray2<'py, f64>>,
    Option<PyReadonlyArray1<'py, f64>>,
);

/// A whole number for each row, the same within a group.
pub type Groups<'py> = Option<PyReadonlyArray1<'py, i64>>;

impl Data<'_> {
    pub fn rows(&self) -> Result<Rows<'_>, Failure> {
        let rows = match &self.1 {
            Some(y) => Rows::new(self.0.as_array(), y.as_array())?,
            None => Rows::unlabelled(self.0.as_array()),
        };
        Ok(rows.weighted(self.2.as_ref().map(|weights| weights.as_array()))?)
    }
}

pub fn blocks<'a>(
    rows: Rows<'a>,
    groups: Option<lscover::ndarray::ArrayView1<'_, i64>>,
) -> lscover::Result<Option<Blocks<'a>>> {
    groups.map(|labels| Blocks::from_labels(rows, labels.iter().copied())).transpose()
}

/// A threshold's value, and why it is unbounded if it is.
pub fn unpack(threshold: &Threshold) -> (f64, Option<String>) {
    (threshold.value(), threshold.unbounded().map(ToString::to_string))
}

/// Bad input, which Python sees as a `ValueError`.
pub struct Failure(lscover_baselines::Error);

impl<E: Into<lscover_baselines::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        let raised = PyValueError::new_err(error.to_string());
        let lscover_baselines::Error::Fit(Error::NonFinite { input, row, column, .. }) = error
        else {
            return raised;
        };
        // The package knows the names of columns and the sizes of blocks, and adds them.
        let place = (input.to_string(), row, column);
        Python::attach(|py| raised.value(py).setattr("place", place)).err().unwrap_or(raised)
    }
}

pub fn save(value: &impl Serialize) -> PyResult<(Vec<u8>,)> {
    let bytes = postcard::to_extend(value, vec![FORMAT_VERSION]);
    Ok((bytes.map_err(|error| PyValueError::new_err(error.to_string()))?,))
}

pub fn restore<T: DeserializeOwned>(state: &[u8]) -> PyResult<T> {
    let value =
        state.strip_prefix(&[FORMAT_VERSION]).and_then(|body| postcard::from_bytes(body).ok());
    value.ok_or_else(|| {
        PyValueError::new_err("the saved state is damaged, or from a later release of lscover")
    })
}
