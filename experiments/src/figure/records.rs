//! A CSV of results, read back for drawing.

use std::path::Path;

use anyhow::{Context, Result};
use csv::StringRecord;

#[derive(Default)]
pub struct Records {
    header: StringRecord,
    rows: Vec<StringRecord>,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    header: &'a StringRecord,
    row: &'a StringRecord,
}

impl Records {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> csv::Result<Self> {
            let mut reader = csv::Reader::from_path(path)?;
            let header = reader.headers()?.clone();
            Ok(Self { header, rows: reader.records().collect::<Result<_, _>>()? })
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> + Clone {
        self.rows.iter().map(|row| Record { header: &self.header, row })
    }
}

impl<'a> Record<'a> {
    /// Empty if there is no such column.
    pub fn text(self, column: &str) -> &'a str {
        let position = self.header.iter().position(|name| name == column);
        position.and_then(|position| self.row.get(position)).unwrap_or_default()
    }

    /// NaN, which figures leave out, for an empty cell.
    pub fn number(self, column: &str) -> f64 {
        self.text(column).parse().unwrap_or(f64::NAN)
    }
}
