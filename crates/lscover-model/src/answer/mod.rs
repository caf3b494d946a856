//! Answering for new rows.

pub(crate) mod new_rows;
mod notes;
mod numbers;
pub(crate) mod outcome;
mod responses;
mod rows;
pub(crate) mod sheet;

pub use rows::Question;
