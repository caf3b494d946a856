//! The contract between a reader and the model.

use std::ops::Range;

use crate::{Column, Notation, Result};

/// A column that the model asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    /// Its position among the source's [`Names`](crate::Names). It may be asked for twice.
    pub column: usize,
    /// How to read it.
    pub want: Want,
}

/// How a column is to be read.
#[derive(Clone, Debug, PartialEq)]
pub enum Want {
    /// As whatever it holds. A mistyped number among numbers is an error.
    Any,
    /// As [`Self::Any`], for a column that is only looked at: what would be an error makes it text.
    IfReadable,
    /// As numbers if it holds numbers, and else as a category. Dates are then labels.
    NumberOrCategory,
    /// As numbers; any other cell is an error. New rows get the notation of the fitted ones.
    Number(Notation),
    /// As a category, whatever it holds.
    Category,
    /// As a category whose labels are the cells as they were typed, missing marks included.
    Verbatim,
}

/// Typed columns whose rows can be read any number of times, from any thread.
pub trait Table: Send + Sync {
    /// One column for each [`Need`], in their order.
    fn columns(&self) -> &[Column];

    /// The number of rows, those with missing cells among them.
    fn rows(&self) -> usize;

    /// Appends the cells of `rows` in `columns` to `cells`, one row after another.
    fn read(&self, rows: Range<usize>, columns: &[usize], cells: &mut Vec<f64>) -> Result<()>;

    /// Where the user finds a row, such as `line 12`. It may be slow, and serves messages only.
    fn place(&self, row: usize) -> String;
}
