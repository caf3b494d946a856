//! What can go wrong with an output.

use std::path::{Path, PathBuf};

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A problem, and the output that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    /// The output, as the user named it.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: Problem,
}

/// Why an output is not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Problem {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("is an input, and will not be overwritten; choose another name")]
    IsInput,
    #[error("cannot be an output; name a file")]
    IsDash,
    #[error("is named for two outputs")]
    NamedTwice,
}

impl Error {
    pub(crate) fn new(path: &Path, problem: impl Into<Problem>) -> Self {
        Self { path: path.to_owned(), problem: problem.into() }
    }
}
