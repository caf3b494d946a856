//! Rows of totals, which would be fitted as one wild observation.

use lscover_columns::label::fold;
use lscover_columns::{Kind, Table};

use crate::error::Problem;

/// Shorter tables add up by chance, and longer ones do not come from spreadsheets.
const CHECKED_ROWS: std::ops::Range<usize> = 10..100_000;
/// A row of totals shows in the first numeric columns as well as in thousands.
const CHECKED_COLUMNS: usize = 200;
/// So many last rows may be statistics.
const FOOT_ROWS: usize = 6;
/// The share by which a printed total may miss the sum of its printed terms.
const ROUNDING: f64 = 0.005;

/// Whether a row's first cell names a summary. Some words could be values of a column of labels.
pub(crate) fn is_label(cell: &str, is_among_labels: bool) -> bool {
    match fold(cell).trim_end_matches(':') {
        "total" | "totals" | "grandtotal" | "sum" => true,
        "all" | "average" | "mean" => !is_among_labels,
        _ => false,
    }
}

/// Whether a row's first cell names a total, or a statistic that may be printed beside one.
pub(crate) fn is_summary(cell: &str) -> bool {
    let others = ["min", "minimum", "max", "maximum", "median", "avg", "count", "sd", "std"];
    is_label(cell, false) || others.contains(&fold(cell).trim_end_matches(':'))
}

/// Some cells of a column, added up.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: f64,
    size: f64,
    largest: f64,
    /// How many add anything.
    filled: usize,
}

impl Sum {
    fn with(self, cell: f64) -> Self {
        if cell == 0.0 || cell.is_nan() {
            return self;
        }
        Self {
            value: self.value + cell,
            size: self.size + cell.abs(),
            largest: self.largest.max(cell.abs()),
            filled: self.filled + 1,
        }
    }

    fn is_printed_as(self, cell: f64, is_at_an_end: bool) -> bool {
        // Balanced or sparse columns add up to one of their values with no total among them.
        if 1.5 * cell.abs() <= self.size || self.filled + 1 < CHECKED_ROWS.start {
            return false;
        }
        let gap = (self.value - cell).abs();
        let is_near =
            gap <= ROUNDING * self.size || cell.abs() >= 10.0 && cell == self.value.round();
        // Each term of a series that doubles is near the sum of those before it.
        is_near && cell.abs() > 3.0 * self.largest || is_at_an_end && gap <= 2e-9 * self.size
    }
}

/// Whether a row has these sums in two or more columns, and in most.
fn adds_up(row: &[f64], sums: impl Iterator<Item = Sum>, is_at_an_end: bool) -> bool {
    let agrees = |&(&cell, sum): &(&f64, Sum)| sum.is_printed_as(cell, is_at_an_end);
    let agreeing = row.iter().zip(sums).filter(agrees).count();
    agreeing >= 2 && 2 * agreeing > row.iter().filter(|cell| !cell.is_nan()).count()
}

/// Refuses a row that is the sum of those above it, as the first of several subtotals is too, and a
/// first row that is the sum of those below. Other statistics at the foot need not be in the sum.
pub(crate) fn check_sums(table: &impl Table) -> Result<(), Problem> {
    let (rows, columns) = (table.rows(), table.columns());
    let is_numeric = |&c: &usize| columns[c].kind == Kind::Number && columns[c].missing < rows;
    let numeric: Vec<usize> = (0..columns.len()).filter(is_numeric).take(CHECKED_COLUMNS).collect();
    if !CHECKED_ROWS.contains(&rows) || numeric.len() < 2 {
        return Ok(());
    }
    let (mut first, mut cells) = (Vec::new(), Vec::new());
    table.read(0..1, &numeric, &mut first)?;
    // The sums from the second row on, and what they were above each row of the foot.
    let (mut sums, mut at_foot) = (vec![Sum::default(); numeric.len()], Vec::new());
    for start in (1..rows).step_by(64) {
        cells.clear();
        table.read(start..rows.min(start + 64), &numeric, &mut cells)?;
        for (index, row) in (start..).zip(cells.chunks_exact(numeric.len())) {
            let is_at_foot = index + FOOT_ROWS >= rows;
            let is_total = |sums: &Vec<Sum>| {
                adds_up(row, sums.iter().zip(&first).map(|(sum, &top)| sum.with(top)), is_at_foot)
            };
            if is_total(&sums) || at_foot.iter().any(is_total) {
                return Err(Problem::Sums(index + 1));
            }
            at_foot.extend(is_at_foot.then(|| sums.clone()));
            sums.iter_mut().zip(row).for_each(|(sum, &cell)| *sum = sum.with(cell));
        }
    }
    match at_foot.into_iter().chain([sums]).any(|sums| adds_up(&first, sums.into_iter(), true)) {
        true => Err(Problem::Sums(1)),
        false => Ok(()),
    }
}
