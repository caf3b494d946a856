//! Least squares: batches of rows to a factor, and the factor to a fit.

mod evaluation;
pub(crate) mod factor;
pub(crate) mod gram;
pub(crate) mod model;
pub(crate) mod rank;
pub(crate) mod rounding;
mod saved;
pub(crate) mod solution;
pub(crate) mod workspace;

pub use factor::{MAX_COLUMNS, QrFactor};
pub use saved::{SavedAlias, SavedFit};
pub use solution::Fit;
