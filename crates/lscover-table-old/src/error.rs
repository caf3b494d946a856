//! What can be wrong with a file, in words that say how to put it right.

use std::path::{Path, PathBuf};

use crate::{MAX_FILE_COLUMNS, MAX_GROUPED_CELLS, MAX_LEVELS, MAX_ROW_BYTES, MAX_TERMS};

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
    Fit(#[from] lscover::Error),
    #[error("expected CSV, TSV, aligned text, Parquet or xlsx, found {0}")]
    Format(&'static str),
    #[error("cannot be read as {format}; it may be damaged or cut short ({reason})")]
    Damaged { format: &'static str, reason: String },
    #[error("changed while it was being read; run again once it is complete")]
    Changed,
    #[error("has no sheet {name:?}; its sheets are {sheets:?}")]
    NoSheet { name: String, sheets: Vec<String> },
    #[error("sheet {sheet:?} {problem}; --sheet can choose among {others:?}")]
    InSheet { sheet: String, others: Vec<String>, problem: Box<Problem> },
    #[error("has no data rows")]
    Empty,
    #[error("has no row on line {0}, which --header names")]
    NoHeader(usize),
    #[error(
        "has no complete row: column {column:?} is missing in {count} rows; leave it out with --ignore"
    )]
    NoCompleteRows { column: String, count: usize },
    #[error("{unit} {number}: {problem}")]
    At { unit: &'static str, number: usize, problem: Box<Problem> },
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
    #[error("this last row, {0:?}, looks like totals and not an observation; remove it")]
    Totals(String),
    #[error("data row {0} is the sum of the others, and not an observation; remove it")]
    Sums(usize),
    #[error("expected a number in column {column:?}, found {value:?}{advice}")]
    NotNumber { column: String, value: String, advice: &'static str },
    #[error("expected a finite number in column {column:?}, found {value:?}")]
    NotFinite { column: String, value: String },
    #[error("expected a weight of 0 or more in column {column:?}, found {value}")]
    NegativeWeight { column: String, value: f64 },
    #[error(
        "the mark in {value:?}, column {column:?}, may be for decimals or thousands; give --decimal comma or --decimal point"
    )]
    AmbiguousNumber { column: String, value: String },
    #[error("has no column {name:?}; {advice}")]
    NoColumn { name: String, advice: String },
    #[error("has several columns named {name:?}; give the position of one, such as {position}")]
    AmbiguousColumn { name: String, position: usize },
    #[error("column {column:?} cannot be both {first} and {second}")]
    TwoRoles { column: String, first: &'static str, second: &'static str },
    #[error(
        "column {column:?} holds both {first:?} and {second:?}; give --letter-case ignore if they are the same, or --letter-case keep if not"
    )]
    LetterCase { column: String, first: String, second: String },
    #[error("has {0} columns, and the limit is {MAX_FILE_COLUMNS}")]
    TooManyColumns(usize),
    #[error(
        "the model has {0} columns, and the limit is {MAX_TERMS}; choose fewer with --features or --ignore"
    )]
    TooManyTerms(usize),
    #[error(
        "column {0:?} has more than {MAX_LEVELS} categories, which is the limit; leave it out with --ignore"
    )]
    TooManyLevels(String),
    #[error("has more than {} million numbers (rows × columns), the limit for a grouped file", MAX_GROUPED_CELLS / 1_000_000)]
    TooLargeToGroup,
}

impl Problem {
    /// This problem as that of the file at `path`.
    pub fn in_file(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }

    /// Suggests another sheet, if this may be the wrong one.
    pub(crate) fn in_sheet(self, sheets: Option<(String, Vec<String>)>) -> Self {
        match (sheets, &self) {
            (Some((sheet, others)), Self::Empty | Self::NoColumn { .. }) => {
                Self::InSheet { sheet, others, problem: Box::new(self) }
            }
            _ => self,
        }
    }

    pub(crate) fn at(self, unit: &'static str, number: usize) -> Self {
        Self::At { unit, number, problem: Box::new(self) }
    }

    /// Moves a position within a part of a file to that in the whole.
    pub(crate) fn after(mut self, earlier: usize) -> Self {
        if let Self::At { number, .. } = &mut self {
            *number += earlier;
        }
        self
    }
}

/// Runs a reader of a binary format. Those libraries panic on some damaged files.
pub(crate) fn guard<T>(
    format: &'static str,
    read: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(Problem::Damaged { format, reason: "invalid contents".into() }))
}
