//! A study: what to draw, how often, which methods to try on it, and which figures to show.

mod design;
mod entry;
mod file;
mod mistake;
mod plan;

pub use design::{BinBy, Cell, Published, Study, Variant};
pub use plan::{Against, Measure, Plan};
