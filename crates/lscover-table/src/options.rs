//! What a caller may say about a file.

use lscover_columns::Decimal;
use serde::{Deserialize, Serialize};

/// What to do where a file's own content leaves doubt. `None` works it out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadOptions {
    /// The separator; a space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The line of the header, from 1; 0 for no header.
    pub header: Option<usize>,
    /// The sheet of a workbook; the first that is not hidden by default.
    pub sheet: Option<String>,
    /// What stands for a missing cell, in place of the usual marks. An empty cell always does.
    pub missing_marks: Option<Vec<String>>,
    /// The encoding of text, by any name that browsers know, such as `cp1251`.
    pub encoding: Option<String>,
    /// For new rows: what the fitted file was like.
    #[serde(default)]
    pub precedent: Precedent,
}

/// What a fitted file showed that settles doubts about new rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Precedent {
    /// Its separator, if it was text.
    pub(crate) delimiter: Option<u8>,
    /// The cells of its row of units.
    pub(crate) units: Vec<String>,
    /// Its labels that are spelt as missing marks, each after its column's folded name.
    pub(crate) marks_as_labels: Vec<(String, String)>,
}

/// Told the amount of a file that is read, and the whole if it is known.
pub type Progress<'a> = &'a (dyn Fn(u64, Option<u64>) + Sync);

/// What a file's rows are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Fitting,
    /// Each row gets an answer, so none may vanish.
    NewRows {
        fitted_has_header: bool,
    },
}
