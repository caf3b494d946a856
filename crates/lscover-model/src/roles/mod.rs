//! Which of a table's columns the model uses, and for what.

pub(crate) mod hints;
pub(crate) mod plan;
pub(crate) mod screening;
pub(crate) mod selection;
