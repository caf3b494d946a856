//! A table's rows as the model sees them.

pub(crate) mod census;
pub(crate) mod draws;
pub(crate) mod levels;
pub(crate) mod records;
pub(crate) mod schema;
