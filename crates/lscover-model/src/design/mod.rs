//! From records to the rows that least squares sees, and from its answers back to the response.

pub(crate) mod curve;
pub(crate) mod expression;
pub(crate) mod factor;
pub(crate) mod linear;
mod recipe;

pub(crate) use recipe::{Basis, Design};
