//! Which columns are no features: ids, dates, and those that most rows lack.
//!
//! A choice that is read off the data keeps the guarantee only if two tables that differ in one
//! row never get different models. So each rule here counts something that one row changes by at
//! most 1, and a table that one row could tip over a rule's line is refused.

use std::fmt;
use std::hash::BuildHasher;

use lscover_columns::{Column, Kind, Result};
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::hints::{IdHint, id_hint};
use crate::data::records::{Records, spans};

/// The lines lie off one half, where paired and half-filled columns would sit on them by design.
const DISTINCT_IN_IDS: f64 = 0.53;
const DISTINCT_IN_POSSIBLE_IDS: f64 = 0.93;
const FILLED_IN_SPARSE: f64 = 0.47;

/// Text of more levels than this is no feature. A reader lists somewhat more, so that this line,
/// and not the reader's own limit, decides.
const MOST_LEVELS: usize = 200_000;

/// About the most different numbers that are held to count them.
const COUNTED_NUMBERS: usize = 1 << 18;

/// Why a column is not in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftOut {
    /// The user left it out.
    OnRequest,
    /// It is the index that pandas or R wrote.
    RowLabels,
    /// It has no values.
    Empty,
    /// It holds dates or times.
    Dates,
    /// Most of its text occurs once.
    Identifiers,
    /// It is named as an id is, and numbers the rows.
    RowNumbers,
    /// Most rows lack it, and it is text, has no name, or would help to leave no row complete.
    Sparse,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OnRequest => "as asked",
            Self::RowLabels => "row labels",
            Self::Empty => "empty",
            Self::Dates => "dates or times",
            Self::Identifiers => "ids or free text",
            Self::RowNumbers => "row numbers or ids",
            Self::Sparse => "most rows lack it",
        })
    }
}

/// The counts by which one column is judged.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    kind: Kind,
    rows: usize,
    filled: usize,
    /// If the column could hold ids: the share of different values from which it does, how many
    /// cells were counted, and how many of those differ.
    variety: Option<(f64, usize, usize)>,
    pub may_be_sparse: bool,
}

impl Tally {
    /// Counts the one column of `records`, in the rows of `pilot` or else in all.
    pub fn of(records: &Records, pilot: Option<&[usize]>, may_be_sparse: bool) -> Result<Self> {
        let column = records.column(0);
        let rows = pilot.map_or(records.len(), <[usize]>::len);
        let share = id_share(column);
        let (mut filled, mut counted, mut seen) = (0, 0, FxHashSet::default());
        // Values are sampled by their hash, so that one row still changes each count by at most 1.
        let sampled = if column.kind == Kind::Number { rows.div_ceil(COUNTED_NUMBERS) } else { 1 };
        let mut count = |cell: &f64| {
            filled += usize::from(!cell.is_nan());
            let hash = FxBuildHasher.hash_one(*cell as i64);
            if !cell.is_nan() && hash.is_multiple_of(sampled as u64) {
                counted += 1;
                seen.extend((cell.fract() == 0.0).then_some(*cell as i64));
            }
        };
        match (pilot, column.kind) {
            (Some(pilot), _) => records.fetch(pilot)?.for_each(count),
            (None, Kind::Number) if share.is_some() => {
                for span in spans(rows, 1) {
                    records.load(span)?.for_each(&mut count);
                }
            }
            (None, _) => {
                (filled, counted) = (rows - column.missing, rows - column.missing);
                seen.extend(0..column.labels.len() as i64);
            }
        }
        let variety = share.map(|share| (share, counted, seen.len()));
        let is_crowded = column.labels.len() > MOST_LEVELS && !column.is_declared_category;
        let kind = if is_crowded { Kind::Text } else { column.kind };
        Ok(Self { kind, rows, filled, variety, may_be_sparse })
    }

    /// The counts of two partitions together. A value that is in both is counted twice.
    pub fn merge(self, other: Self) -> Self {
        // A partition in which a column is empty takes it for numbers.
        let typed = if self.filled == 0 { other } else { self };
        let counts = |own: Self| own.variety.map_or((0, 0), |(_, all, distinct)| (all, distinct));
        let (first, second) = (counts(self), counts(other));
        Self {
            kind: if other.kind == Kind::Text { Kind::Text } else { typed.kind },
            rows: self.rows + other.rows,
            filled: self.filled + other.filled,
            variety: typed
                .variety
                .map(|(share, ..)| (share, first.0 + second.0, first.1 + second.1)),
            ..typed
        }
    }

    /// For text, with the true number of different labels.
    pub fn with_labels(self, count: usize) -> Self {
        let is_text = self.kind == Kind::Category;
        let own =
            |(share, counted, distinct)| (share, counted, if is_text { count } else { distinct });
        Self { variety: self.variety.map(own), ..self }
    }

    pub fn verdict(self) -> Option<LeftOut> {
        let is_varied = self.variety.is_some_and(|(share, counted, distinct)| {
            distinct as f64 > share * counted as f64
                && (distinct > 10 || (distinct >= counted && counted > 2))
        });
        match self.kind {
            _ if self.filled == 0 && self.rows > 0 => Some(LeftOut::Empty),
            Kind::Time => Some(LeftOut::Dates),
            Kind::Text => Some(LeftOut::Identifiers),
            Kind::Category if is_varied => Some(LeftOut::Identifiers),
            Kind::Number if is_varied => Some(LeftOut::RowNumbers),
            _ if self.may_be_sparse
                && (self.filled as f64) < FILLED_IN_SPARSE * self.rows as f64 =>
            {
                Some(LeftOut::Sparse)
            }
            _ => None,
        }
    }

    /// Why the column would be left out of a table that differs from this one in a single row.
    pub fn nearby_verdict(self) -> Option<LeftOut> {
        let changes = [(0, 1), (-1, 0), (1, 1), (-1, -1)];
        changes.into_iter().find_map(|(filled, distinct)| {
            let changed = |(share, counted, own): (f64, usize, usize)| {
                (share, counted.saturating_add_signed(filled), own.saturating_add_signed(distinct))
            };
            let filled = self.filled.checked_add_signed(filled).filter(|&f| f <= self.rows)?;
            Self { filled, variety: self.variety.map(changed), ..self }.verdict()
        })
    }
}

/// The share of different values from which a column holds ids, if it can.
fn id_share(column: &Column) -> Option<f64> {
    match (column.kind, id_hint(&column.name)) {
        _ if column.is_declared_category => None,
        (Kind::Category, _) | (Kind::Number, Some(IdHint::Sure)) => Some(DISTINCT_IN_IDS),
        (Kind::Number, Some(IdHint::Possible)) => Some(DISTINCT_IN_POSSIBLE_IDS),
        _ => None,
    }
}

/// This rule reads all the rows even where there is a pilot, so it always has its dead band.
pub(crate) fn is_on_the_limit_of_levels(column: &Column) -> bool {
    column.labels.len() == MOST_LEVELS && !column.is_declared_category
}
