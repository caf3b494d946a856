//! Fitting a table: from a plan and its columns to a model that answers for new rows.

pub(crate) mod choices;
pub(crate) mod extent;
pub(crate) mod fitted;
pub(crate) mod observations;
mod path;
pub(crate) mod pilot;
