//! A column that is to be read, and the ways to read it.

use lscover_columns::{Decimal, Want};

use crate::cell::Lexicon;

pub(crate) struct Field {
    pub name: String,
    /// Its position in the file.
    pub column: usize,
    pub want: Want,
    pub declared: Declared,
    pub lexicon: Lexicon,
}

/// The type that a file gives a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    /// It gives none, and the cells have to show it.
    Nothing,
    Number,
    Time,
    Category,
    /// Text, which is no number whatever its digits. It may spell dates.
    String,
    /// Lists and the like.
    Unusable,
}

/// What is stored for each cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Numbers(Decimal),
    Times {
        is_month_first: bool,
    },
    Labels,
    /// This assumes nothing and keeps no list, so it also serves to survey a column.
    Hashes,
}

/// What holds for all the columns of a file.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    /// The separator, if the file is text.
    pub delimiter: Option<u8>,
    /// Whether it has a separator between columns, and the fitted file had not that one.
    pub has_own_delimiter: bool,
    /// The decimal mark, if the user gave it.
    pub decimal: Option<Decimal>,
    pub encoding: &'static encoding_rs::Encoding,
    pub is_new: bool,
    /// What a row's number counts: `line` or `row`.
    pub place: &'static str,
}
