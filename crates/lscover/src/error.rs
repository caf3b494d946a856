//! Everything that can be wrong with a call.

use std::fmt;

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Which array a message is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The regressors.
    X,
    /// The responses.
    Y,
    /// The weights.
    Weights,
    /// The group labels or block sizes.
    Groups,
    /// The segments' codes.
    Segments,
    /// The codes of an absorbed category's levels.
    Levels,
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::X => "X",
            Self::Y => "y",
            Self::Weights => "the weights",
            Self::Groups => "the groups",
            Self::Segments => "the segments",
            Self::Levels => "the levels",
        })
    }
}

/// Input that cannot be certified. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// There is nothing to fit.
    #[error("expected at least one observation, found none")]
    NoObservations,
    /// The responses are not a vector, nor a matrix with columns.
    #[error("expected y to be a vector, or a matrix with at least one column")]
    NoResponse,
    /// An array's length differs from that of the regressors.
    #[error("expected {expected} rows in {input}, as in X, found {found}")]
    RowCount { input: Input, expected: usize, found: usize },
    /// An array's width differs from that of the fitted data.
    #[error("expected {expected} columns in {input}, found {found}")]
    ColumnCount { input: Input, expected: usize, found: usize },
    /// The design is wider than [`MAX_COLUMNS`](crate::fit::MAX_COLUMNS).
    #[error("expected at most {limit} columns in X, found {found}")]
    TooManyColumns { limit: usize, found: usize },
    /// A value is NaN or infinite.
    #[error("{}", non_finite(*input, &format!("row {row}, column {column}"), *value))]
    NonFinite { input: Input, row: usize, column: usize, value: f64 },
    /// A weight is negative, NaN or infinite.
    #[error("expected a finite weight of 0 or more at row {row}, found {value}")]
    Weight { row: usize, value: f64 },
    /// No observation has any weight.
    #[error("expected at least one positive weight, found only zeros")]
    ZeroWeights,
    /// A block has no rows.
    #[error("expected at least one row in block {block}, found none")]
    EmptyBlock { block: usize },
    /// The level is not a probability.
    #[error("expected a level strictly between 0 and 1, such as 0.95, found {found}")]
    Level { found: String },
    /// The ridge penalty is negative, NaN or infinite.
    #[error("expected a finite ridge penalty of 0 or more, found {found}")]
    Ridge { found: f64 },
    /// A cost passed in for a p-value is not one.
    #[error("expected a cost of 0 or more, found {found}")]
    Cost { found: f64 },
    /// No bound has this name.
    #[error("expected the bound mirror, refined or theorem1, found {found:?}")]
    UnknownBound { found: String },
    /// `mirror` was named for blocks.
    #[error("the mirror bound holds for single rows only; for groups use refined or theorem1")]
    MirrorOnBlocks,
    /// The one regressor of a set in the plane is constant.
    #[error("expected values of x that determine a slope, found only one value")]
    NoSlope,
    /// Two factors differ in their intercept.
    #[error("expected batches that all have an intercept, or all lack one")]
    InterceptMismatch,
    /// The rows read back are not the ones that were fitted.
    #[error("the data have changed since they were fitted; certify them again")]
    RowsChanged,
    /// A setting has no value of this name.
    #[error("expected {expected}, found {found:?}")]
    UnknownName { expected: &'static str, found: String },
    /// Settings that no proof covers together.
    #[error("{reason}")]
    Unproved { reason: &'static str },
    /// New rows lack something that the fitted ones had.
    #[error("expected {input} of the new rows, since the fitted rows had them")]
    Lacking { input: Input },
    /// New rows have something that the fitted ones lacked.
    #[error("found {input} of the new rows, but the fitted rows had none")]
    Unexpected { input: Input },
    /// A segment's, a group's or a level's code is too large.
    #[error("expected codes below {limit} in {input}, found {found}")]
    Code { input: Input, limit: usize, found: usize },
    /// The rows of one group lie in several segments.
    #[error("expected all the rows of a group in one segment, found another at row {row}")]
    GroupAcrossSegments { row: usize },
    /// One threshold was asked of a predictor that has one for each segment.
    #[error("each segment has a threshold of its own; ask for the thresholds")]
    Segmented,
    /// The pilot was drawn from another number of observations.
    #[error("expected a pilot drawn from {expected} observations, found one from {found}")]
    PilotSize { expected: usize, found: usize },
    /// Nothing is left to fit once observations are held out.
    #[error("expected an observation of positive weight to fit beside those held out, found none")]
    EmptyPilot,
    /// See [`Rows::with_unseen`](crate::Rows::with_unseen).
    #[error("expected a finite sum of squares in the unseen columns, found {found}")]
    UnseenSquares { found: f64 },
    /// A predictor without its rows was asked for something that it was not saved with.
    #[error("this model was saved for {saved}, and not for {asked}; fit it again for that")]
    NotSaved { asked: String, saved: String },
    /// A predictor without its rows was asked for something that needs them.
    #[error("{what} need the fitted rows, which this model does not hold")]
    NoRows { what: &'static str },
    /// The parts of a saved predictor do not agree.
    #[error("the saved model is damaged: expected {expected}")]
    Damaged { expected: &'static str },
    /// A [`Source`](crate::data::Source) asked to stop.
    #[error("interrupted")]
    Cancelled,
    /// A [`Source`](crate::data::Source) failed.
    #[error("cannot read the fitted rows back: {reason}")]
    Source { reason: String },
    /// A result does not fit in an `f64`.
    #[error("the computation overflows 64-bit floating point; rescale the data")]
    Overflow,
}

impl Error {
    /// The same error for a batch whose first row is row `first` of the whole.
    #[must_use]
    pub fn offset_rows(mut self, first: usize) -> Self {
        if let Self::NonFinite { row, .. } | Self::Weight { row, .. } = &mut self {
            *row += first;
        }
        self
    }

    /// The message, with the caller's own words for the place of a bad cell: it is given the array,
    /// the row and the column, and may know the column's name.
    pub fn at(&self, place: impl FnOnce(Input, usize, usize) -> String) -> String {
        match *self {
            Self::NonFinite { input, row, column, value } => {
                non_finite(input, &place(input, row, column), value)
            }
            _ => self.to_string(),
        }
    }
}

fn non_finite(input: Input, place: &str, value: f64) -> String {
    format!("expected a finite number in {input} at {place}, found {value}")
}

/// Checks one thing that a saved model must have.
pub(crate) fn ensure(holds: bool, expected: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Damaged { expected }) }
}
