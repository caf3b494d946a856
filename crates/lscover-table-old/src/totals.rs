//! Rows of totals, which would be fitted as one wild observation.

use crate::Problem;
use crate::names::fold;
use crate::records::Records;

/// Shorter tables add up by chance, and longer ones do not come from spreadsheets.
const CHECKED_ROWS: std::ops::Range<usize> = 10..100_000;

/// Whether a row's first cell names a summary. Some words could be values of a column in use.
pub(crate) fn is_label(cell: &str, is_used: bool) -> bool {
    match fold(cell).trim_end_matches(':') {
        "total" | "totals" | "grandtotal" | "sum" => true,
        "all" | "average" | "mean" => !is_used,
        _ => false,
    }
}

/// Refuses a first or last row that is the sum of the others in two or more columns, and in most.
pub(crate) fn check_sums(records: &Records) -> Result<(), Problem> {
    if !CHECKED_ROWS.contains(&records.kept) {
        return Ok(());
    }
    let (fields, width) = (&records.layout.fields, records.layout.width());
    let numeric: Vec<usize> =
        (0..fields.len()).filter(|&position| !fields[position].is_label).collect();
    let (mut sums, mut sizes, mut values) = (vec![0.0; width], vec![0.0; width], Vec::new());
    let mut filled = vec![0; width];
    for start in (0..records.kept).step_by(256) {
        values.clear();
        records.load(start..records.kept.min(start + 256), &mut values)?;
        for record in values.chunks_exact(width) {
            for (position, &value) in record.iter().enumerate() {
                sums[position] += value;
                sizes[position] += value.abs();
                filled[position] += usize::from(value != 0.0);
            }
        }
    }
    for row in [0, records.kept - 1] {
        values.clear();
        records.load(row..row + 1, &mut values)?;
        // Balanced or sparse columns add up to one of their values with no total among them.
        let adds_up = |&&position: &&usize| {
            let (own, size) = (values[position], sizes[position]);
            filled[position] >= CHECKED_ROWS.start
                && own.abs() > 0.4 * size
                && (sums[position] - 2.0 * own).abs() <= 1e-9 * size
        };
        let agreeing = numeric.iter().filter(adds_up).count();
        if agreeing >= 2 && 2 * agreeing > numeric.len() {
            return Err(Problem::Sums(values[width - 1] as usize));
        }
    }
    Ok(())
}
