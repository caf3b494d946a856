//! What can be wrong with columns, whatever they came from.

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A column that cannot be found or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("has no column {name:?}; {advice}")]
    NoColumn { name: String, advice: String },
    #[error("has several columns named {name:?}; give the position of one, such as {position}")]
    AmbiguousColumn { name: String, position: usize },
    #[error("expected {expected} rows in column {column:?}, found {found}")]
    Length { column: String, expected: usize, found: usize },
    #[error("{place}: expected {expected} in column {column:?}, found {found}")]
    Cell { place: String, column: String, expected: &'static str, found: String },
    #[error("cannot read the rows back: {0}")]
    Storage(String),
}
