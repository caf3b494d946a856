//! A table's row as a struct, so that what is written and what is read cannot differ.

use std::path::Path;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use lscover_columns::text::significant;
use lscover_table::CsvText;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::run::KEY_COLUMNS;

pub trait Table: DeserializeOwned {
    const FILE: &str;
    const COLUMNS: &[&str];

    fn add_cells(&self, text: &mut CsvText);
}

/// Declares a struct whose fields are the columns of a file. One that a file lacks reads as empty.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident in $file:literal { $($(#[$note:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, serde::Deserialize)]
        #[serde(default)]
        pub struct $name { $($(#[$note])* pub $field: $kind,)* }

        impl super::row::Table for $name {
            const FILE: &str = $file;
            const COLUMNS: &[&str] = &[$(stringify!($field)),*];

            fn add_cells(&self, text: &mut lscover_table::CsvText) {
                $(super::row::Cell::add_to(&self.$field, text);)*
            }
        }
    };
}
pub(super) use table;

/// A Monte Carlo estimate, if there is one. It is written without the digits that are noise.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Estimate(pub Option<f64>);

impl Estimate {
    /// NaN, which figures leave out, if there is none.
    pub fn get(self) -> f64 {
        self.0.unwrap_or(f64::NAN)
    }
}

pub(super) trait Cell {
    fn add_to(&self, text: &mut CsvText);
}

impl Cell for String {
    fn add_to(&self, text: &mut CsvText) {
        text.text(self);
    }
}

impl Cell for usize {
    fn add_to(&self, text: &mut CsvText) {
        text.count(*self);
    }
}

impl Cell for f64 {
    fn add_to(&self, text: &mut CsvText) {
        text.number(*self);
    }
}

impl Cell for Option<f64> {
    fn add_to(&self, text: &mut CsvText) {
        text.number(*self);
    }
}

impl Cell for Estimate {
    fn add_to(&self, text: &mut CsvText) {
        text.number(self.0.and_then(|value| significant(value, 7).parse().ok()));
    }
}

/// Which row of a study's results this is.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Key {
    pub scenario: String,
    pub n: usize,
    pub method: String,
    pub bandwidth: Option<f64>,
    pub level: f64,
}

/// A row of one of a study's tables.
pub struct Row<T> {
    pub key: Key,
    pub values: T,
    /// The columns after the table's own: the scenario's parameters.
    pub parameters: IndexMap<String, String>,
}

pub(super) fn to_csv<T: Table>(rows: &[T]) -> CsvText {
    let mut text = CsvText::with_header(T::COLUMNS);
    for row in rows {
        row.add_cells(&mut text);
        text.end_row();
    }
    text
}

pub(super) fn keyed_header<'a, T: Table>(parameters: impl IntoIterator<Item = &'a str>) -> CsvText {
    CsvText::with_header(
        KEY_COLUMNS.into_iter().chain(T::COLUMNS.iter().copied()).chain(parameters),
    )
}

pub fn read<T: Table>(folder: &Path) -> Result<Vec<T>> {
    let path = folder.join(T::FILE);
    let rows = || csv::Reader::from_path(&path)?.deserialize().collect::<csv::Result<_>>();
    rows().with_context(|| path.display().to_string())
}

/// No rows if the study had none for this table.
pub fn read_keyed<T: Table>(folder: &Path) -> Result<Vec<Row<T>>> {
    let path = folder.join(T::FILE);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let rows = || {
        let mut reader = csv::Reader::from_path(&path)?;
        let header = reader.headers()?.clone();
        let row = |record: csv::Result<csv::StringRecord>| {
            let record = record?;
            let further = header.iter().zip(&record).skip(KEY_COLUMNS.len() + T::COLUMNS.len());
            Ok(Row {
                key: record.deserialize(Some(&header))?,
                values: record.deserialize(Some(&header))?,
                parameters: further.map(|(name, value)| (name.into(), value.into())).collect(),
            })
        };
        reader.records().map(row).collect::<csv::Result<_>>()
    };
    rows().with_context(|| path.display().to_string())
}
