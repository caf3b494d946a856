//! What can be wrong with a model, in words that say how to put it right.

use crate::formula::Mistake;
use crate::roles::screening::LeftOut;

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer. A message names the command's options; Python's keywords match them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("{0}")]
    Options(String),
    #[error(transparent)]
    Formula(#[from] Mistake),
    #[error("{}{reason}", if reason.to_string().starts_with("has ") { "the table " } else { "" })]
    Columns { reason: lscover_columns::Error },
    #[error(transparent)]
    Fit(#[from] lscover::Error),
    #[error(transparent)]
    Learning(#[from] lscover_learn::Error),
    #[error("column {column:?} cannot be both {first} and {second}")]
    TwoRoles { column: String, first: &'static str, second: &'static str },
    #[error(
        "column {column:?} is one row away from being left out ({reason}), and a model that one row \
         can change has no guarantee; settle it with --ignore, --categorical or --features"
    )]
    Undecided { column: String, reason: LeftOut },
    #[error("there are no rows")]
    NoRows,
    #[error("no complete row: column {column:?} is missing in {count} rows{advice}")]
    NoCompleteRows { column: String, count: usize, advice: &'static str },
    #[error("{place}: {problem}")]
    Cell { place: String, problem: String },
    #[error(
        "the model has {found} columns, and the limit is {limit}; {widest} has {width} of them, \
         so leave it out with --ignore, or use --learn"
    )]
    TooWide { found: usize, limit: usize, widest: String, width: usize },
    #[error(
        "the design has more than {} million numbers, the limit for groups whose rows lie apart; \
         sort the table by its groups", limit / 1_000_000
    )]
    TooLargeToGroup { limit: usize },
    #[error("{0} needs more different values than the rows have, and any knots within its bounds")]
    TooFewValues(String),
    #[error(
        "{0} takes its scale from the rows, which voids the guarantee under ridge, or without the \
         intercept and lower terms; give poly raw=True, or give bs its lower_bound and upper_bound"
    )]
    ScaleFromRows(String),
    #[error("a saved model holds no rows, which this needs; fit the table again")]
    NoFittedRows,
    #[error("expected a saved model of lscover, found {0}")]
    NotAModel(String),
}

impl From<lscover_columns::Error> for Error {
    fn from(reason: lscover_columns::Error) -> Self {
        Self::Columns { reason }
    }
}
