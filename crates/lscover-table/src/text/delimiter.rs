//! Choosing the separator.
//!
//! General sniffers go by the number of cells alone, and take `1,5;2,5` for three. A table for
//! regression holds numbers, so the separator that yields the most of them is the better test.

use lscover_columns::label::fold;

use crate::cell::{self, Cell};
use crate::text::cursor::{ALIGNED, ONE_COLUMN};
use crate::text::record::{Dialect, Record, usual_width};

const RECORDS: usize = 100;
/// Of a wide table, so many cells of a record and so many bytes are enough.
const CELLS: usize = 100;
const BYTES: usize = 1 << 16;

/// What a separator makes of the text.
#[derive(Clone, Copy, Default)]
struct Trial {
    /// The share of records that have the usual width.
    even: f64,
    /// The share of their cells that are numbers or dates.
    values: f64,
    has_expected_name: bool,
}

/// `expected` holds folded names that the header should have.
pub(crate) fn choose(text: &[u8], expected: &[String]) -> u8 {
    let records = |delimiter| -> Vec<Record> {
        Dialect { delimiter, line_end: b'\n', is_ragged: false }.sample(text, RECORDS, BYTES)
    };
    let lines = records(ONE_COLUMN);
    let lines: Vec<&str> = lines.iter().map(|line| line.cells[0].as_str()).collect();
    if is_one_column(&lines, expected) {
        return ONE_COLUMN;
    }
    let (mut best, mut best_score, mut best_trial) = (ONE_COLUMN, 0.0, Trial::default());
    for delimiter in [b'\t', b';', b'|', b','] {
        let Some(trial) = try_out(&records(delimiter), expected) else { continue };
        let score = trial.even * (trial.values + 0.01);
        // The comma comes last and needs a clear lead, since it also marks decimals.
        if score > 1.1 * best_score && !(delimiter == b',' && has_commas_in_numbers_only(&lines)) {
            (best, best_score, best_trial) = (delimiter, score, trial);
        }
    }
    // Text has spaces in it too, so they separate only where nothing else yields a name or a value.
    let is_better = |spaced: Trial| {
        (spaced.values > 0.0 || spaced.has_expected_name) && spaced.even >= 0.9 * best_trial.even
    };
    let is_open = best_trial.values == 0.0 && !best_trial.has_expected_name;
    if is_open && try_out(&records(ALIGNED), expected).is_some_and(is_better) {
        ALIGNED
    } else {
        best
    }
}

fn try_out(records: &[Record], expected: &[String]) -> Option<Trial> {
    let width = usual_width(records);
    let usual: Vec<_> = records.iter().filter(|record| record.cells.len() == width).collect();
    let (mut values, mut filled) = (0, 0);
    for meaning in usual.iter().flat_map(|record| record.meanings().take(CELLS)) {
        values += usize::from(matches!(meaning, Cell::Number(_) | Cell::Time(_)));
        filled += usize::from(!matches!(meaning, Cell::Missing | Cell::Gap));
    }
    let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
    let mut names = usual.first()?.cells.iter().take(CELLS);
    (width > 1).then(|| Trial {
        even: share(usual.len(), records.len()),
        values: share(values, filled),
        has_expected_name: names.any(|name| expected.contains(&fold(name))),
    })
}

/// Whether the first line is an expected name and no title, or the rest are each one amount or time.
fn is_one_column(lines: &[&str], expected: &[String]) -> bool {
    let Some((first, rest)) = lines.split_first() else { return true };
    if first.contains([',', ';', '\t', '|']) {
        return false;
    }
    let name = fold(first);
    let has_name = |line: &&str| line.split([',', ';', '\t', '|']).any(|cell| fold(cell) == name);
    let is_whole = |line: &&str| match cell::classify(line) {
        Cell::Number(amount) => !amount.unit.name.is_empty() && !amount.unit.is_word(),
        meaning => matches!(meaning, Cell::Time(_)),
    };
    let is_title =
        || rest.iter().any(|line| has_name(line) || line.split(' ').any(|c| c == *first));
    expected.contains(&name) && !is_title()
        || !first.contains(' ') && !rest.is_empty() && rest.iter().all(is_whole)
}

fn has_commas_in_numbers_only(lines: &[&str]) -> bool {
    let mut words = lines.iter().filter(|line| !cell::looks_numeric(line)).peekable();
    words.peek().is_some() && words.all(|line| !line.contains(','))
}
