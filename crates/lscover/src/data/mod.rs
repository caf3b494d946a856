//! Observations: single rows, and blocks of them.

pub(crate) mod absorbed;
pub(crate) mod blocks;
pub(crate) mod centering;
pub(crate) mod rows;
pub(crate) mod source;

pub use absorbed::Absorbed;
pub use rows::OwnedRows;
pub use source::{Batch, Source, Step};
