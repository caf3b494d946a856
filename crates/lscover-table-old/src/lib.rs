//! A user's file to observations, and results to files.
//!
//! ```text
//! file → Source (dialect, header, a sample) → Layout (which column is what)
//!      → Records (parsed once; in memory, then on disk) → Dataset (design rows, batch by batch)
//! ```
//!
//! CSV, TSV, space-aligned text, Parquet and xlsx are told apart by their content.

mod cell;
mod dataset;
mod decoder;
mod design;
mod error;
mod format;
mod layout;
mod names;
mod new_data;
mod parquet;
mod profile;
mod records;
mod source;
mod spool;
mod text;
mod totals;
mod workbook;

pub use cell::Decimal;
pub use dataset::Dataset;
pub use design::{Batch, Term};
pub use error::{Error, Problem, Result};
pub use format::CsvText;
pub use layout::{LeftOut, LetterCase, Request};
pub use new_data::{NewBatch, NewData, Obstacle};
pub use source::{Progress, ReadOptions};

/// The most columns that a file may have.
pub const MAX_FILE_COLUMNS: usize = 20_000;
/// The most columns that a design may have, once each level of a category has its own.
pub const MAX_TERMS: usize = 2000;
/// The most levels that one category may have.
pub const MAX_LEVELS: usize = 1000;
/// The most numbers (rows × columns) that a grouped file may have, since it is held in memory.
pub const MAX_GROUPED_CELLS: usize = 50_000_000;
/// The most bytes that one row of text may have.
pub const MAX_ROW_BYTES: usize = 16 << 20;
