//! Everything that can be wrong with a pilot, or with a model that was read from a file.

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why nothing was learnt, or why a saved model cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// The pilot's arrays disagree in shape, or hold a response or weight that cannot be fitted.
    #[error(transparent)]
    Rows(#[from] lscover::Error),
    /// There are more inputs than can be learnt from.
    #[error("expected at most {limit} columns to learn from, found {found}")]
    TooManyInputs { limit: usize, found: usize },
    /// The caller asked to stop.
    #[error("learning was cancelled")]
    Cancelled,
    /// A saved model does not hold together.
    #[error("expected a learnt model as it was saved, found damage to its {part}")]
    Damaged { part: &'static str },
}

pub(crate) fn intact(part: &'static str, sound: bool) -> Result<()> {
    if sound { Ok(()) } else { Err(Error::Damaged { part }) }
}

/// Whether the numbers are so far from overflow that their sums and products are finite too.
pub(crate) fn moderate<'a>(values: impl IntoIterator<Item = &'a f64>) -> bool {
    values.into_iter().all(|value| value.abs() < 1e30)
}
