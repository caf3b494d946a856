//! Telling the header from a title above it and from the data below.

use super::dialect::Record;
use crate::cell::{is_missing, looks_numeric};
use crate::names::fold;

/// A header is looked for among this many records.
const SEARCHED: usize = 100;

/// Positions among the records.
pub(crate) struct Start {
    pub header: Option<usize>,
    pub data: usize,
}

/// The header is the record, above or at the first that holds data, that has the most of the
/// `expected` names, and then the most cells. All that follows it is data, so a mistyped first row
/// is an error and is not skipped.
pub(crate) fn find(
    records: &[Record],
    width: usize,
    is_ragged: bool,
    expected: &[String],
) -> Start {
    let records = &records[..records.len().min(2 * SEARCHED)];
    let filled = |record: &Record| record.cells.iter().filter(|cell| !cell.is_empty()).count();
    let fullest = records.iter().filter(|r| r.cells.len() <= width).map(filled).max().unwrap_or(0);
    // R writes no name above the row labels.
    let fits =
        |record: &Record| is_ragged || (record.cells.len() + 1 >= width && filled(record) <= width);
    let numeric: Vec<usize> = (0..width)
        .filter(|&column| {
            let later = records[records.len() / 2..].iter().filter_map(|r| r.cells.get(column));
            let (numbers, cells) = tally(later);
            numbers > 0 && 2 * numbers >= cells
        })
        .collect();
    let holds_data = |record: &Record| {
        let (numbers, cells) = tally(numeric.iter().filter_map(|&column| record.cells.get(column)));
        let is_full = 2 * filled(record) > fullest || numbers == filled(record);
        (is_ragged || record.cells.len() == width) && numbers > 0 && 2 * numbers >= cells && is_full
    };
    let first_data = records.iter().position(holds_data);

    // A small whole number names a position, and is no sign of a header.
    let is_name = |name: &&String| !name.parse::<usize>().is_ok_and(|position| position <= width);
    let expected: Vec<String> = expected.iter().filter(is_name).map(|name| fold(name)).collect();
    let matches =
        |record: &Record| record.cells.iter().filter(|cell| expected.contains(&fold(cell))).count();
    let last = first_data.unwrap_or(SEARCHED).min(records.len().saturating_sub(1));
    let is_candidate = |&index: &usize| {
        let record = &records[index];
        let is_wordy = Some(index) != first_data && 2 * filled(record) > fullest;
        let next = records.get(index + 1);
        // One with too many names is still the header, and the parser will say what is wrong.
        (matches(record) > 0 && record.cells.len() + 1 >= width)
            || (fits(record) && (is_wordy || is_numbered(record, next) || is_years(record, next)))
    };
    let candidates = (0..records.len().min(last + 1)).rev().filter(is_candidate);
    let header = candidates.max_by_key(|&index| {
        (matches(&records[index]), fits(&records[index]), filled(&records[index]))
    });
    Start { header, data: header.map_or(first_data.unwrap_or(0), |header| header + 1) }
}

/// How many of the cells are numbers, and how many are not missing.
fn tally<'a>(cells: impl Iterator<Item = &'a String>) -> (usize, usize) {
    let present = cells.filter(|cell| !is_missing(cell.as_bytes()));
    present
        .fold((0, 0), |(numbers, all), cell| (numbers + usize::from(looks_numeric(cell)), all + 1))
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
