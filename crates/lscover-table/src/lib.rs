//! A user's file to typed columns, and result tables to CSV.
//!
//! ```text
//! file → Source (its format, header and names) → the model's Needs → FileTable (typed columns)
//! ```
//!
//! Formats are told apart by their content. What a file declares is used, and only text is guessed
//! at. The guess is made from a whole column, so it never depends on the order of the rows.
//!
//! ```
//! use lscover_columns::{Kind, Need, Table, Want};
//! use lscover_table::{ReadOptions, Source};
//!
//! let file = tempfile::NamedTempFile::new()?;
//! std::fs::write(&file, "city;price\nLyon;1,5 €\nNice;2,5 €\n")?;
//! let source = Source::open(file.path(), &ReadOptions::default(), &[])?;
//! let price = Need { column: source.names().find("price")?, want: Want::Any };
//! let table = source.read(&[price], &|_, _| {})?;
//! let mut cells = Vec::new();
//! table.read(0..table.rows(), &[0], &mut cells)?;
//! assert_eq!((table.columns()[0].kind, cells), (Kind::Number, vec![1.5, 2.5]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrow;
mod cell;
mod column;
mod csv_text;
mod error;
mod input;
mod limits;
mod options;
mod source;
mod spool;
mod table;
mod text;
mod totals;
mod workbook;

pub use csv_text::CsvText;
pub use error::{Error, Problem, Result};
pub use limits::{MAX_FILE_COLUMNS, MAX_LABELS, MAX_ROW_BYTES};
pub use options::{Precedent, Progress, ReadOptions};
pub use source::Source;
pub use table::FileTable;
