//! What can be wrong with a call to a baseline.

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Input that a baseline cannot take. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// The least-squares fit failed.
    #[error(transparent)]
    Fit(#[from] lscover::Error),
    /// There are too few points or observations to start.
    #[error("expected at least {needed} observations, found {found}")]
    TooFew { needed: usize, found: usize },
    /// The input passes a stated limit.
    #[error("expected at most {most} {what}, found {found}")]
    TooMany { what: &'static str, most: usize, found: usize },
    /// The points have no coordinates.
    #[error("expected points with at least one coordinate, found none")]
    NoCoordinates,
    /// A dimension differs from that of the set.
    #[error("expected {what} of dimension {expected}, found {found}")]
    Dimension { what: &'static str, expected: usize, found: usize },
    /// A coordinate is NaN or infinite.
    #[error("expected a finite number at row {row}, column {column}, found {value}")]
    NonFinite { row: usize, column: usize, value: f64 },
    /// The bandwidth gives no kernel.
    #[error("expected a positive bandwidth, or a symmetric positive definite matrix")]
    Bandwidth,
    /// The points lie too many bandwidths apart for floating point.
    #[error("the points span more than 1e150 bandwidths; rescale them, or widen the bandwidth")]
    Overflow,
    /// There is no bandwidth to choose from.
    #[error("expected at least one candidate bandwidth, found none")]
    NoCandidates,
}
