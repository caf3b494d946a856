//! What a sample of a column says about its kind.

use std::collections::HashSet;

use crate::cell::{self, Decimal};
use crate::layout::LeftOut;

/// The filled cells of one column of the sample.
pub(crate) struct Profile<'a> {
    cells: Vec<&'a str>,
    rows: usize,
}

impl<'a> Profile<'a> {
    pub fn new(rows: &'a [Vec<String>], column: usize) -> Self {
        let cells = rows.iter().filter_map(|row| row.get(column)).map(String::as_str);
        Self {
            cells: cells.filter(|cell| !cell::is_missing(cell.as_bytes())).collect(),
            rows: rows.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    fn is_mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        2 * self.cells.iter().filter(|cell| test(cell)).count() >= self.cells.len()
    }

    /// By majority, so that one mistyped cell is an error and never makes categories of numbers.
    pub fn is_numeric(&self) -> bool {
        self.is_mostly(cell::looks_numeric) || self.is_measurements() || self.has_varied_numbers()
    }

    /// Whether it holds many different numbers among a few words, such as `unknown`.
    fn has_varied_numbers(&self) -> bool {
        let distinct: HashSet<_> = self.cells.iter().collect();
        let numbers = distinct.iter().filter(|cell| cell::looks_numeric(cell)).count();
        numbers > 4 && 2 * numbers > distinct.len()
    }

    /// Whether most rows lack it.
    pub fn is_sparse(&self) -> bool {
        2 * self.cells.len() < self.rows
    }

    /// Whether it holds cells such as `6.5 km`, too varied to be meant as a few categories.
    fn is_measurements(&self) -> bool {
        let unit = self.cells.iter().find_map(|cell| cell::unit(cell));
        unit.is_some()
            && self.is_mostly(|cell| cell::unit(cell) == unit)
            && self.cells.iter().collect::<HashSet<_>>().len() > 4
    }

    /// Why a text column is no category, if it is not.
    pub fn unfit_for_category(&self) -> Option<LeftOut> {
        let (filled, distinct) =
            (self.cells.len(), self.cells.iter().collect::<HashSet<_>>().len());
        if self.is_mostly(cell::looks_like_date) {
            Some(LeftOut::Dates)
        } else if 2 * distinct > filled && (distinct > 10 || (distinct == filled && filled > 2)) {
            Some(LeftOut::Identifiers)
        } else {
            self.is_sparse().then_some(LeftOut::Sparse)
        }
    }

    /// The decimal mark of most of the cells that can be read in only one way.
    pub fn decimal(&self) -> Option<Decimal> {
        let only = |mark, other| {
            let reads = |cell: &str, mark| cell::number(cell.as_bytes(), mark).is_some();
            // A few cells settle it, and the failed reading of each is slow.
            let marked = self
                .cells
                .iter()
                .filter(|cell| cell.contains(if mark == Decimal::Point { '.' } else { ',' }));
            marked.filter(|cell| reads(cell, mark) && !reads(cell, other)).take(50).count()
        };
        match (only(Decimal::Point, Decimal::Comma), only(Decimal::Comma, Decimal::Point)) {
            (0, 0) => None,
            (points, commas) => Some(if commas > points { Decimal::Comma } else { Decimal::Point }),
        }
    }

    /// A cell such as `1,234`, if `mark` is the comma.
    pub fn number_with(&self, mark: char) -> Option<&'a str> {
        self.cells.iter().copied().find(|cell| cell.contains(mark) && cell::looks_numeric(cell))
    }

    pub fn has_whole_numbers(&self) -> bool {
        self.cells.iter().any(|cell| cell.parse::<i64>().is_ok())
    }
}
