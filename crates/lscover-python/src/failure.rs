//! The crates' errors as Python's exceptions, with their messages as they are.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pyo3::create_exception!(lscover._native, MissingCell, PyValueError, "An array holds NaN.");

pub type Result<T> = std::result::Result<T, Failure>;

/// Bad input, which Python sees as a `ValueError`.
pub enum Failure {
    Arrays(lscover::Error),
    Other(String),
    Raised(PyErr),
}

impl Failure {
    /// `place` is a Python function that words the place of a bad cell.
    pub fn at(self, place: &Bound<'_, PyAny>) -> PyErr {
        let Self::Arrays(error @ lscover::Error::NonFinite { value, .. }) = self else {
            return self.into();
        };
        let message = error.at(|input, row, column| {
            let words = place.call1((input.to_string(), row, column));
            words.map_or_else(|error| error.to_string(), |words| words.to_string())
        });
        if value.is_nan() { MissingCell::new_err(message) } else { PyValueError::new_err(message) }
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Arrays(error) => PyValueError::new_err(error.to_string()),
            Failure::Other(message) => PyValueError::new_err(message),
            Failure::Raised(error) => error,
        }
    }
}

impl From<lscover::Error> for Failure {
    fn from(error: lscover::Error) -> Self {
        Self::Arrays(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Raised(error)
    }
}

impl From<lscover_model::Error> for Failure {
    fn from(error: lscover_model::Error) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<lscover_columns::Error> for Failure {
    fn from(error: lscover_columns::Error) -> Self {
        lscover_model::Error::from(error).into()
    }
}

impl From<lscover_baselines::Error> for Failure {
    fn from(error: lscover_baselines::Error) -> Self {
        Self::Other(error.to_string())
    }
}
