//! A few rows as strings, to see how a file is laid out.

use std::collections::HashMap;

use crate::cell::{self, Cell};
use crate::limits::MAX_FILE_COLUMNS;
use crate::text::cursor::{Cursor, is_line_end};

/// How a file's text is divided.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub delimiter: u8,
    /// The byte that line numbers count.
    pub line_end: u8,
    /// Whether rows may be short or long, as a workbook's are.
    pub is_ragged: bool,
}

/// A row that has something in it.
pub(crate) struct Record {
    /// Where it starts and ends in the text.
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
}

impl Dialect {
    pub fn lines(self, text: &[u8]) -> usize {
        memchr::memchr_iter(self.line_end, text).count()
    }

    /// The first `most` records. Where they are wide, so many `bytes` and three more records do.
    pub fn sample(self, text: &[u8], most: usize, bytes: usize) -> Vec<Record> {
        let (mut sample, mut length, mut beyond) = (Vec::new(), 0, 0);
        for record in self.records(text).take(most) {
            length += record.end - record.start;
            beyond += usize::from(length > bytes);
            sample.push(record);
            if beyond == 3 {
                break;
            }
        }
        sample
    }

    /// The records of `text`, up to any that does not end there.
    pub fn records(self, text: &[u8]) -> impl Iterator<Item = Record> {
        let mut end = 0;
        let records = std::iter::from_fn(move || {
            let start = end + text[end..].iter().take_while(|&&byte| is_line_end(byte)).count();
            let (mut cursor, mut cells) = (Cursor::new(&text[start..], self.delimiter), Vec::new());
            while !cursor.is_done && cells.len() <= MAX_FILE_COLUMNS {
                let cell = cursor.cell().ok()?;
                cells.push(cell::shown(cell::trim(&String::from_utf8_lossy(&cell))).to_owned());
            }
            cursor.pass_to(usize::MAX).ok()?;
            end = text.len() - cursor.rest.len();
            (end < text.len()).then_some(Record { start, end, cells })
        });
        records.filter(|record| record.filled() > 0)
    }
}

impl Record {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn meanings(&self) -> impl Iterator<Item = Cell<'_>> {
        self.cells.iter().map(|cell| cell::classify(cell))
    }

    pub fn has_numbers(&self) -> bool {
        self.cells.iter().any(|cell| cell::looks_numeric(cell))
    }
}

/// The commonest number of cells in a record; of equally common ones, the greatest.
pub(crate) fn usual_width(records: &[Record]) -> usize {
    let mut counts: HashMap<usize, usize> = HashMap::new();
    records.iter().for_each(|record| *counts.entry(record.cells.len()).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(0, |(width, _)| width)
}

/// How many of the cells are numbers, and how many have a letter or a digit.
pub(crate) fn count_numbers<'a>(cells: impl Iterator<Item = &'a String>) -> (usize, usize) {
    cells.fold((0, 0), |(numbers, all), cell| match cell::classify(cell) {
        Cell::Missing | Cell::Gap => (numbers, all),
        Cell::Number(amount) if !amount.unit.is_word() => (numbers + 1, all + 1),
        _ => (numbers, all + 1),
    })
}

/// Whether most of a column's cells are numbers.
pub(crate) fn is_numeric(records: &[Record], column: usize) -> bool {
    let (numbers, all) = count_numbers(records.iter().filter_map(|r| r.cells.get(column)));
    numbers > 0 && 2 * numbers >= all
}
