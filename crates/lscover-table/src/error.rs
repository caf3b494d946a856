//! What can be wrong with a file, in words that say how to put it right.

use std::path::{Path, PathBuf};

use crate::limits::{MAX_FILE_COLUMNS, MAX_ROW_BYTES};

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A problem, and the file that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", if path == Path::new("-") { Path::new("standard input") } else { path }.display())]
pub struct Error {
    /// The file; `-` for standard input.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: Problem,
}

impl Error {
    /// A problem, such as a column that is not found, as that of the file at `path`.
    pub fn in_file(path: &Path, problem: impl Into<Problem>) -> Self {
        Self { path: path.to_owned(), problem: problem.into() }
    }
}

/// What is wrong with a file, or with what was asked of it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Problem {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("cannot use the temporary folder (set TMPDIR to one with room): {0}")]
    Temporary(std::io::Error),
    #[error("{0}")]
    Columns(#[from] lscover_columns::Error),
    #[error("expected text, Parquet, Arrow or a workbook, found {0}")]
    Format(&'static str),
    #[error("cannot be read as {format}; it may be damaged or cut short ({reason})")]
    Damaged { format: &'static str, reason: String },
    #[error("changed while it was being read; run again once it is complete")]
    Changed,
    #[error("part {0:?}: {1}")]
    InPart(PathBuf, Box<Problem>),
    #[error("its columns, or their types, are not those of the other parts")]
    UnlikePart,
    #[error("has no sheet {name:?}; its sheets are {sheets:?}")]
    NoSheet { name: String, sheets: Vec<String> },
    #[error("sheet {sheet:?} {problem}; --sheet can choose among {others:?}")]
    InSheet { sheet: String, others: Vec<String>, problem: Box<Problem> },
    #[error("has no data rows")]
    Empty,
    #[error("has no row on line {0}, which --header names")]
    NoHeader(usize),
    #[error("has {0} columns, and the limit is {MAX_FILE_COLUMNS}")]
    TooManyColumns(usize),
    #[error("expected an encoding such as utf-8 or cp1251 for --encoding, found {0:?}")]
    UnknownEncoding(String),
    #[error("{unit} {number}: {problem}")]
    At { unit: &'static str, number: usize, problem: Box<Problem> },
    #[error("{value:?} is not valid {encoding}; name the file's encoding with --encoding")]
    Undecodable { value: String, encoding: &'static str },
    #[error(
        "expected {expected} cells, found {found}; is this a note to remove, the file cut short, or a separator not quoted?"
    )]
    CellCount { expected: usize, found: usize },
    #[error("a quote opens here and does not close")]
    OpenQuote,
    #[error(
        "a quote opens here and swallows the rows after it; remove it, or double it inside quotes"
    )]
    StrayQuote,
    #[error("a row is longer than {} MB; is a quote left open?", MAX_ROW_BYTES >> 20)]
    LongRow,
    #[error("this row, {0:?}, looks like totals and not an observation; remove it")]
    Totals(String),
    #[error(
        "data row {0} is the sum of others, and not an observation; remove it, and any like it"
    )]
    Sums(usize),
    #[error("expected {expected} in column {column:?}, found {value:?}{advice}")]
    Cell { expected: String, column: String, value: String, advice: &'static str },
    #[error(
        "the mark in {value:?}, column {column:?}, may be for decimals or thousands; give --decimal comma or --decimal point"
    )]
    AmbiguousNumber { column: String, value: String },
    #[error(
        "column {column:?}, with cells such as {value:?}, may hold {either}; give it to --categorical or --ignore{advice}"
    )]
    AmbiguousKind { column: String, value: String, either: &'static str, advice: &'static str },
}

impl Problem {
    pub(crate) fn at(self, unit: &'static str, number: usize) -> Self {
        Self::At { unit, number, problem: Box::new(self) }
    }

    pub(crate) fn damaged(format: &'static str, reason: impl ToString) -> Self {
        Self::Damaged { format, reason: reason.to_string() }
    }
}

/// Runs a reader of a binary format. Those libraries panic on some damaged files.
pub(crate) fn guard<T>(
    format: &'static str,
    read: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(Problem::damaged(format, "invalid contents")))
}
