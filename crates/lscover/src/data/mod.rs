//! Observations: single rows, and blocks of them.

pub(crate) mod blocks;
pub(crate) mod rows;

pub use rows::OwnedRows;
