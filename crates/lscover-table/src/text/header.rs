//! Telling the header from a title above it and from the data below.

use std::collections::HashSet;

use lscover_columns::label::{fold, tidy};

use crate::cell::{Cell, looks_numeric};
use crate::error::Problem;
use crate::text::cursor::ALIGNED;
use crate::text::record::{Dialect, Record, count_numbers, is_numeric, usual_width};

/// A header is looked for among this many records.
const SEARCHED: usize = 100;
/// So many columns are enough to tell names from data.
const COLUMNS: usize = 200;

/// Positions among the records.
pub(crate) struct Start {
    pub header: Option<usize>,
    pub data: usize,
}

/// The header is the record, above or at the first that holds data, that has the most of the
/// `expected` names, and then the most cells. With `needs_name`, one that has none is data.
pub(crate) fn find(
    records: &[Record],
    dialect: Dialect,
    expected: &[String],
    needs_name: bool,
) -> Start {
    let width = width(records, dialect);
    let fitting = records.iter().filter(|record| record.cells.len() <= width);
    let fullest = fitting.map(Record::filled).max().unwrap_or(0);
    let is_full = |record: &Record| dialect.is_ragged || record.cells.len() == width;
    // R writes no name above the row labels.
    let fits = |record: &Record| {
        dialect.is_ragged || (record.cells.len() + 1 >= width && record.filled() <= width)
    };
    let later = &records[records.len() / 2..];
    let numeric: Vec<usize> = (0..width).filter(|&c| is_numeric(later, c)).take(COLUMNS).collect();
    let holds_data = |record: &Record| {
        let (numbers, cells) = count_numbers(numeric.iter().filter_map(|&c| record.cells.get(c)));
        let is_filled = 2 * record.filled() > fullest || numbers == record.filled();
        is_full(record) && numbers > 0 && 2 * numbers >= cells && is_filled
    };
    let first_data = records.iter().position(holds_data);

    // A small whole number names a position, and is no sign of a header.
    let is_name = |name: &&String| !name.parse::<usize>().is_ok_and(|position| position <= width);
    let expected: HashSet<&String> = expected.iter().filter(is_name).collect();
    let matches = |record: &Record| {
        let names = record.cells.iter().map(|cell| fold(cell.trim_start_matches('#')));
        let names = names.chain(record.cells.first().map(|first| fold(first)));
        names.filter(|name| expected.contains(name)).collect::<HashSet<_>>().len()
    };
    let named = |record: &Record| record.meanings().filter(|cell| *cell != Cell::Missing).count();
    let last = first_data.unwrap_or(SEARCHED).min(records.len().saturating_sub(1));
    let is_candidate = |&index: &usize| {
        let (record, next) = (&records[index], records.get(index + 1));
        let is_wordy = || Some(index) != first_data && 2 * named(record) > fullest;
        let is_like_names = || is_wordy() || is_numbered(record, next) || is_years(record, next);
        // One with too many names is still the header, and the rows will say what is wrong.
        (matches(record) > 0 && record.cells.len() + 1 >= width)
            || (!needs_name && fits(record) && is_like_names())
    };
    let candidates = (0..records.len().min(last + 1)).rev().filter(is_candidate);
    let header = candidates.max_by_key(|&index| {
        let record = &records[index];
        // The unnamed first column of pandas does not count against a header.
        let unnamed = usize::from(record.cells[0].is_empty() && named(record) + 1 == width);
        (matches(record), fits(record), named(record) + unnamed)
    });
    // With no header, rows that lack their numbers are data too. So are new rows with words there.
    let is_row = |record: &&Record| {
        let (numbers, cells) = count_numbers(numeric.iter().filter_map(|&c| record.cells.get(c)));
        is_full(record) && (needs_name || numbers == cells) && 2 * record.filled() > fullest
    };
    let above = &records[..first_data.unwrap_or(0)];
    let data = above.len() - above.iter().rev().take_while(is_row).count();
    Start { header, data: header.map_or(data, |header| header + 1) }
}

pub(crate) fn width(records: &[Record], dialect: Dialect) -> usize {
    match dialect.is_ragged {
        true => records.iter().map(|record| record.cells.len()).max().unwrap_or(0),
        false => usual_width(records),
    }
}

/// The header's names, one for each column of the `data`.
pub(crate) fn names(
    header: &Record,
    data: &[Record],
    text: &[u8],
    dialect: Dialect,
    expected: &[String],
) -> Result<Vec<String>, Problem> {
    let mut names: Vec<String> = header.cells.iter().map(|name| tidy(name)).collect();
    // NumPy's `savetxt` marks its header as a comment.
    match names[0].strip_prefix('#').filter(|_| !expected.contains(&fold(&names[0]))) {
        Some("") if dialect.delimiter == ALIGNED => drop(names.remove(0)),
        Some(name) if name.starts_with(' ') || expected.contains(&fold(name)) => {
            names[0] = tidy(name)
        }
        _ => {}
    }
    let mut width = width(data, dialect);
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let usual = data.iter().filter(|record| record.cells.len() == width);
    let has_extra = |record: &Record| record.cells.iter().skip(names.len()).any(|c| !c.is_empty());
    if dialect.is_ragged || data.is_empty() {
        width = width.max(names.len());
    } else if named > width || data.iter().any(|record| record.cells.len() == names.len()) {
        // The header is right, and the first row that differs from it will be named.
        width = names.len().min(named.max(width));
    } else if usual.clone().any(has_extra) {
        // R writes no name above the row labels. They differ, and are words, quoted, or 1, 2, 3…
        let mut labels = HashSet::new();
        let is_label = |(row, record): (usize, &Record)| {
            let label = record.cells[0].clone();
            let is_quoted = text[record.start] == b'"';
            (is_quoted || !looks_numeric(&label) || label == (row + 1).to_string())
                && labels.insert(label)
        };
        if names.len() + 1 < width || !usual.enumerate().all(is_label) {
            return Err(Problem::CellCount { expected: width, found: names.len() });
        }
        names.insert(0, String::new());
    }
    names.resize(width, String::new());
    Ok(names)
}

/// Whether a record is `0,1,2…`, as pandas heads an array, above its index or a row of fractions.
fn is_numbered(record: &Record, next: Option<&Record>) -> bool {
    let names = record.cells.iter().skip_while(|cell| cell.is_empty());
    let counts_up = names.clone().enumerate().all(|(index, name)| *name == index.to_string());
    let has_fractions =
        |next: &Record| next.cells.iter().skip(1).all(|cell| cell.contains(['.', ',']));
    let is_indexed = record.cells[0].is_empty() && next.is_some_and(|next| next.cells[0] == "0");
    counts_up && (is_indexed || (names.count() > 2 && next.is_some_and(has_fractions)))
}

/// Whether a record's numbers are `2019,2020,2021…`, and those of the next are not.
fn is_years(record: &Record, next: Option<&Record>) -> bool {
    let runs = |record: &Record| {
        let numbers = record.cells.iter().filter(|cell| looks_numeric(cell));
        let years: Vec<u16> = numbers.map(|cell| cell.parse().unwrap_or(0)).collect();
        years.len() > 2
            && (1800..2200).contains(&years[0])
            && years.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1))
    };
    runs(record) && !next.is_some_and(runs)
}
