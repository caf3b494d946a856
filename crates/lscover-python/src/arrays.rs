//! NumPy's arrays as the core's rows. They are borrowed, never copied.

use std::ops::Range;

use lscover::Rows;
use lscover::data::{Batch, OwnedRows, Source};
use lscover::ndarray::{ArrayView, Dimension, Ix1, Ix2};
use numpy::{PyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

pub type Vector<'py> = Bound<'py, PyArray1<f64>>;
pub type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// An array, with a reference that keeps its memory alive on any thread.
pub struct Held<D: Dimension> {
    view: ArrayView<'static, f64, D>,
    _owner: Py<PyAny>,
}

impl<D: Dimension> Held<D> {
    pub fn view(&self) -> ArrayView<'_, f64, D> {
        self.view.view()
    }
}

impl<'py, D: Dimension> FromPyObject<'_, 'py> for Held<D> {
    type Error = PyErr;

    #[allow(unsafe_code, reason = "a borrow that is tied to the GIL cannot be kept by a predictor")]
    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = object.cast::<PyArray<f64, D>>()?;
        if !array.is_aligned() {
            return Err(PyValueError::new_err("expected an aligned array"));
        }
        // SAFETY: NumPy neither frees nor moves the memory of an array that is referred to, and the
        // view is lent for no longer than the reference is held. The package tells its users to
        // leave the array unchanged.
        let view = unsafe { array.as_raw_array().deref_into_view() };
        Ok(Self { view, _owner: object.to_owned().unbind() })
    }
}

/// A code for each row: the groups are numbered from 0 in order of first appearance.
pub struct Groups {
    pub codes: Vec<u32>,
    pub count: usize,
}

impl<'py> FromPyObject<'_, 'py> for Groups {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (labels, mut numbers) =
            (object.extract::<PyReadonlyArray1<'_, i64>>()?, FxHashMap::default());
        let mut number = |label: i64| {
            let next = numbers.len() as u32;
            *numbers.entry(label).or_insert(next)
        };
        // The rows of a group mostly lie together, and then need one look-up.
        let mut last = None;
        let mut code = |label: i64| match last {
            Some((earlier, code)) if earlier == label => code,
            _ => last.insert((label, number(label))).1,
        };
        let codes = labels.as_array().iter().map(|&label| code(label)).collect();
        Ok(Self { codes, count: numbers.len() })
    }
}

/// The regressors, and any responses, weights and groups.
#[derive(FromPyObject)]
pub struct Arrays(pub Held<Ix2>, pub Option<Held<Ix2>>, pub Option<Held<Ix1>>, pub Option<Groups>);

impl Arrays {
    pub fn rows(&self) -> lscover::Result<Rows<'_>> {
        let rows = match &self.1 {
            Some(y) => Rows::new(self.0.view(), y.view())?,
            None => Rows::unlabelled(self.0.view()),
        };
        let groups = self.3.as_ref().map(|groups| &groups.codes[..]);
        rows.weighted(self.2.as_ref().map(Held::view))?.in_groups(groups)
    }

    pub fn is_brief(&self) -> bool {
        let (rows, columns) = self.0.view.dim();
        crate::threads::is_brief(rows, columns + self.1.as_ref().map_or(0, |y| y.view.ncols()))
    }
}

impl Source for Arrays {
    fn len(&self) -> usize {
        self.0.view.nrows()
    }

    fn read(&self, span: Range<usize>) -> lscover::Result<Batch<'_>> {
        let rows = self.rows()?;
        Ok(Batch::Borrowed(if span.len() == rows.len() { rows } else { rows.slice(span) }))
    }

    fn fetch(&self, indices: &[usize]) -> lscover::Result<OwnedRows> {
        Ok(self.rows()?.select(indices))
    }

    fn groups(&self) -> Option<usize> {
        self.3.as_ref().map(|groups| groups.count)
    }

    fn batch_rows(&self) -> usize {
        usize::MAX
    }

    fn is_in_memory(&self) -> bool {
        true
    }
}
