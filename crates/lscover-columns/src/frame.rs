//! A table in memory.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::{Column, Error, Kind, Names, Need, Result, Table, Want, label};

/// Columns in memory, with the types that their owner gave them.
///
/// ```
/// use lscover_columns::{Frame, Table};
///
/// let frame = Frame::default()
///     .with_numbers("price", [3.5, f64::NAN])?
///     .with_labels("city", [Some("Lyon"), None])?;
/// assert_eq!((frame.rows(), frame.columns()[1].missing), (2, 1));
/// # Ok::<(), lscover_columns::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Frame {
    columns: Vec<Column>,
    /// Shared, so that to select columns copies none.
    cells: Vec<Arc<Vec<f64>>>,
    rows: Option<usize>,
}

impl Frame {
    /// Rows with no columns yet.
    pub fn with_rows(rows: usize) -> Self {
        Self { rows: Some(rows), ..Self::default() }
    }

    /// Adds a column, and counts its missing cells. Fails on another length than the earlier
    /// columns have, or on a code with no label.
    pub fn with(self, column: Column, cells: Vec<f64>) -> Result<Self> {
        self.with_shared(column, Arc::new(cells))
    }

    /// As [`Self::with`], for cells that other columns may have too.
    pub fn with_shared(mut self, mut column: Column, mut cells: Arc<Vec<f64>>) -> Result<Self> {
        let expected = *self.rows.get_or_insert(cells.len());
        if cells.len() != expected {
            return Err(Error::Length { column: column.name, expected, found: cells.len() });
        }
        let codes = 0.0..column.labels.len() as f64;
        let is_stray = |cell: &f64| !(cell.is_nan() || codes.contains(cell));
        if column.kind == Kind::Category
            && let Some(row) = cells.iter().position(is_stray)
        {
            return Err(self.bad_cell(&column, row, "a label's code", cells[row].to_string()));
        }
        // As in a file, a label of nothing but spaces is a missing cell.
        let is_blank: Vec<bool> =
            column.labels.iter().map(|text| label::tidy(text).is_empty()).collect();
        let is_labelled_blank = |cell: &f64| !cell.is_nan() && is_blank[*cell as usize];
        if column.kind == Kind::Category && is_blank.contains(&true) {
            let blanks =
                Arc::make_mut(&mut cells).iter_mut().filter(|cell| is_labelled_blank(cell));
            blanks.for_each(|cell| *cell = f64::NAN);
        }
        column.missing = cells.iter().filter(|cell| cell.is_nan()).count();
        self.columns.push(column);
        self.cells.push(cells);
        Ok(self)
    }

    /// Adds a column of numbers, in which NaN is missing.
    pub fn with_numbers(self, name: &str, numbers: impl IntoIterator<Item = f64>) -> Result<Self> {
        self.with(Column::new(name, Kind::Number), numbers.into_iter().collect())
    }

    /// Adds a column of text, in which `None` is missing.
    pub fn with_labels<'a>(
        self,
        name: &str,
        cells: impl IntoIterator<Item = Option<&'a str>>,
    ) -> Result<Self> {
        let (column, codes) = coded(name, cells, str::to_owned);
        self.with(column, codes)
    }

    /// The cells of the column at this position.
    pub fn cells(&self, column: usize) -> &[f64] {
        &self.cells[column]
    }

    /// The names of the columns.
    pub fn names(&self) -> Names {
        let header = self.columns.iter().map(|column| column.name.clone()).collect();
        Names::new(Some(header), self.columns.len())
    }

    /// The columns that a model needs, as it wants them. Fails on text where it wants numbers,
    /// and on an infinite number.
    pub fn select(&self, needs: &[Need]) -> Result<Self> {
        let names = self.names();
        needs.iter().try_fold(Self::with_rows(self.rows()), |selected, need| {
            let (mut column, cells) = self.convert(need)?;
            column.name.clone_from(&names.shown[need.column]);
            selected.with_shared(column, cells)
        })
    }

    fn convert(&self, need: &Need) -> Result<(Column, Arc<Vec<f64>>)> {
        let (column, cells) = (&self.columns[need.column], &self.cells[need.column]);
        let is_category = match (&need.want, column.kind) {
            (Want::IfReadable, _) => false,
            (Want::Category | Want::Verbatim, kind) => kind != Kind::Category,
            (_, Kind::Number) => match cells.iter().position(|cell| cell.is_infinite()) {
                Some(row) => {
                    let found = cells[row].to_string();
                    return Err(self.bad_cell(column, row, "a finite number", found));
                }
                None => false,
            },
            (Want::Number(_), _) => match cells.iter().position(|cell| !cell.is_nan()) {
                Some(row) => {
                    let found = format!("{:?}", column.show(cells[row]));
                    return Err(self.bad_cell(column, row, "a number", found));
                }
                None => return Ok((Column::new(&column.name, Kind::Number), cells.clone())),
            },
            (Want::NumberOrCategory, kind) => kind != Kind::Category,
            (Want::Any, _) => false,
        };
        if !is_category {
            return Ok((column.clone(), cells.clone()));
        }
        // Adding 0 makes one value of 0 and −0.
        let bits = cells.iter().map(|cell| (!cell.is_nan()).then(|| (cell + 0.0).to_bits()));
        let (column, codes) = coded(&column.name, bits, |bits| column.show(f64::from_bits(bits)));
        Ok((column, Arc::new(codes)))
    }

    fn bad_cell(&self, of: &Column, row: usize, expected: &'static str, found: String) -> Error {
        Error::Cell { place: self.place(row), column: of.name.clone(), expected, found }
    }
}

pub(crate) fn coded<T: std::hash::Hash + Eq>(
    name: &str,
    cells: impl IntoIterator<Item = Option<T>>,
    label: impl Fn(T) -> String,
) -> (Column, Vec<f64>) {
    let mut distinct = IndexSet::new();
    let code = |cell: Option<T>| cell.map_or(f64::NAN, |cell| distinct.insert_full(cell).0 as f64);
    let codes = cells.into_iter().map(code).collect();
    let labels = distinct.into_iter().map(label).collect();
    (Column { labels, ..Column::new(name, Kind::Category) }, codes)
}

impl Table for Frame {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn rows(&self) -> usize {
        self.rows.unwrap_or(0)
    }

    fn read(&self, rows: Range<usize>, columns: &[usize], cells: &mut Vec<f64>) -> Result<()> {
        let start = cells.len();
        cells.resize(start + rows.len() * columns.len(), 0.0);
        for (position, &column) in columns.iter().enumerate() {
            let targets = cells[start..].iter_mut().skip(position).step_by(columns.len());
            targets.zip(&self.cells[column][rows.clone()]).for_each(|(cell, &value)| *cell = value);
        }
        Ok(())
    }

    fn place(&self, row: usize) -> String {
        format!("row {row}")
    }
}
