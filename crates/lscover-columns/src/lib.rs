//! Typed columns: what a file or a data frame is to lscover.
//!
//! A reader lists its [`Names`], the model answers with the [`Need`]s that it has, and the reader
//! gives a [`Table`] of just those columns. Every cell is an `f64`, and NaN where it is missing.

mod column;
mod error;
mod frame;
#[cfg(feature = "polars")]
mod from_polars;
pub mod label;
mod names;
mod table;
pub mod text;

pub use column::{Column, Decimal, Kind, Notation};
pub use error::{Error, Result};
pub use frame::Frame;
pub use names::Names;
pub use table::{Need, Table, Want};
