//! A data frame's columns, as the package lays them out, to and from a [`Frame`].

use std::collections::HashMap;
use std::sync::Arc;

use lscover_columns::{Column, Frame, Kind, Names, Need, Table, Want};
use numpy::{PyReadonlyArray1, ToPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Vector;
use crate::failure::Failure;

/// A name, a kind, the cells and any labels. A column that nothing needs comes without its cells.
type LaidOut<Cells> = (String, String, Option<Cells>, Vec<String>);

const KINDS: [(&str, Kind, bool); 4] = [
    ("number", Kind::Number, false),
    ("time", Kind::Time, false),
    ("text", Kind::Category, false),
    ("category", Kind::Category, true),
];

/// It is read from the number of rows and a list of columns, and holds a copy of their cells.
pub struct Columns(pub Frame);

impl<'py> FromPyObject<'_, 'py> for Columns {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (rows, columns): (usize, Vec<LaidOut<PyReadonlyArray1<'_, f64>>>) = object.extract()?;
        let (mut frame, mut unread) = (Frame::with_rows(rows), None);
        for (name, kind, cells, labels) in columns {
            object.py().check_signals()?;
            let known = KINDS.into_iter().find(|(known, ..)| *known == kind);
            let (_, kind, is_declared_category) =
                known.ok_or_else(|| PyValueError::new_err(format!("unknown kind {kind:?}")))?;
            let cells = match cells {
                Some(cells) => Arc::new(cells.as_array().to_vec()),
                None => unread.get_or_insert_with(|| Arc::new(vec![f64::NAN; rows])).clone(),
            };
            let column = Column { labels, is_declared_category, ..Column::new(name, kind) };
            frame = frame.with_shared(column, cells).map_err(Failure::from)?;
        }
        Ok(Self(frame))
    }
}

pub type LaidOutFrame<'py> = (usize, Vec<LaidOut<Vector<'py>>>);

/// What [`Columns`] is read from.
pub fn lay_out<'py>(py: Python<'py>, frame: &Frame) -> LaidOutFrame<'py> {
    let column = |(position, column): (usize, &Column)| {
        let is_own =
            |known: &(_, _, _)| (known.1, known.2) == (column.kind, column.is_declared_category);
        let kind = KINDS.into_iter().find(is_own).expect("it was read from one").0;
        let cells = (column.missing < frame.rows()).then(|| frame.cells(position).to_pyarray(py));
        (column.name.clone(), kind.to_owned(), cells, column.labels.clone())
    };
    (frame.rows(), frame.columns().iter().enumerate().map(column).collect())
}

pub fn names(header: Vec<String>) -> Names {
    let width = header.len();
    Names::new(Some(header), width)
}

/// For the position of each needed column: `number`, `category`, `any` or `if readable`.
pub type Wanted = HashMap<usize, &'static str>;

pub fn wanted(needs: &[Need]) -> Wanted {
    let mut wanted = Wanted::new();
    for need in needs {
        let want = match (&need.want, wanted.get(&need.column).copied()) {
            (Want::Number(_), _) | (_, Some("number")) => "number",
            (Want::IfReadable, earlier) => earlier.unwrap_or("if readable"),
            (Want::Category, None | Some("category")) => "category",
            _ => "any",
        };
        wanted.insert(need.column, want);
    }
    wanted
}

/// Whether a column of numbers under one of these names might be no feature.
#[pyfunction]
pub fn may_hold_ids(header: Vec<String>) -> bool {
    let names = names(header);
    (0..names.shown.len()).any(|column| lscover_model::may_be_no_feature(&names, column))
}
