//! Rows of totals, which would be fitted as one wild observation.

use lscover_columns::label::fold;
use lscover_columns::{Kind, Table};

use crate::error::Problem;

/// Shorter tables add up by chance, and longer ones do not come from spreadsheets.
const CHECKED_ROWS: std::ops::Range<usize> = 10..100_000;

/// Whether a row's first cell names a summary. Some words could be values of a column of labels.
pub(crate) fn is_label(cell: &str, is_among_labels: bool) -> bool {
    match fold(cell).trim_end_matches(':') {
        "total" | "totals" | "grandtotal" | "sum" => true,
        "all" | "average" | "mean" => !is_among_labels,
        _ => false,
    }
}

/// Refuses a first or last row that is the sum of the others in two or more columns, and in most.
pub(crate) fn check_sums(table: &impl Table) -> Result<(), Problem> {
    let (rows, columns) = (table.rows(), table.columns());
    let is_numeric = |&c: &usize| columns[c].kind == Kind::Number && columns[c].missing < rows;
    let numeric: Vec<usize> = (0..columns.len()).filter(is_numeric).collect();
    if !CHECKED_ROWS.contains(&rows) || numeric.len() < 2 {
        return Ok(());
    }
    // For each column: its sum, that of its sizes, and how many of its cells add anything.
    let (mut totals, mut cells) = (vec![(0.0, 0.0, 0); numeric.len()], Vec::new());
    for start in (0..rows).step_by(64) {
        cells.clear();
        table.read(start..rows.min(start + 64), &numeric, &mut cells)?;
        for row in cells.chunks_exact(numeric.len()) {
            for (total, value) in totals.iter_mut().zip(row).filter(|(_, value)| value.abs() > 0.0)
            {
                *total = (total.0 + value, total.1 + value.abs(), total.2 + 1);
            }
        }
    }
    for row in [0, rows - 1] {
        cells.clear();
        table.read(row..row + 1, &numeric, &mut cells)?;
        // Balanced or sparse columns add up to one of their values with no total among them.
        let adds_up = |&(&own, &(sum, size, filled)): &(&f64, &(f64, f64, usize))| {
            filled >= CHECKED_ROWS.start
                && own.abs() > 0.4 * size
                && (sum - 2.0 * own).abs() <= 1e-9 * size
        };
        let agreeing = cells.iter().zip(&totals).filter(adds_up).count();
        if agreeing >= 2 && 2 * agreeing > cells.iter().filter(|cell| !cell.is_nan()).count() {
            return Err(Problem::Sums(row + 1));
        }
    }
    Ok(())
}
