//! Splitting text into records, and choosing the separator.
//!
//! General sniffers go by the number of cells alone, and take `1,5;2,5` for three. A table for
//! regression holds numbers, so the separator that yields the most of them is the better test.

use std::collections::HashMap;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::cell;

/// Stands for runs of spaces and tabs.
pub(crate) const ALIGNED: u8 = b' ';
/// The separator of a file of one column, which no text holds.
pub(crate) const ONE_COLUMN: u8 = 0x1f;

/// Reads one record at a time from a slice.
pub(crate) struct Splitter {
    reader: Reader,
    aligned: bool,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    cells: usize,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            reader,
            aligned: delimiter == ALIGNED,
            bytes: vec![0; 256],
            ends: vec![0; 32],
            cells: 0,
        }
    }

    /// Reads the first record of `text`, and returns its length; `None` if it does not end there.
    pub fn split(&mut self, text: &[u8]) -> Option<usize> {
        let (mut read, mut written) = (0, 0);
        self.cells = 0;
        while read < text.len() {
            let (result, more_read, more_written, more_cells) = self.reader.read_record(
                &text[read..],
                &mut self.bytes[written..],
                &mut self.ends[self.cells..],
            );
            (read, written, self.cells) =
                (read + more_read, written + more_written, self.cells + more_cells);
            match result {
                ReadRecordResult::Record => return Some(read),
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => break,
            }
        }
        self.reader.reset();
        None
    }

    /// The cells of the last record, without the spaces around them.
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let ends = &self.ends[..self.cells];
        let cells =
            [0].iter().chain(ends).zip(ends).map(|(&from, &to)| self.bytes[from..to].trim_ascii());
        cells.filter(|cell| !(self.aligned && cell.is_empty()))
    }
}

/// A record that has something in it.
pub(crate) struct Record {
    /// Where it starts and ends in the text.
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
}

/// How many line ends `text` starts with.
pub(crate) fn blank_prefix(text: &[u8]) -> usize {
    text.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
}

/// The first records of `text`, up to `limit`.
pub(crate) fn records(text: &[u8], delimiter: u8, limit: usize) -> Vec<Record> {
    let (mut splitter, mut records, mut end) = (Splitter::new(delimiter), Vec::new(), 0);
    while records.len() < limit {
        let start = end + blank_prefix(&text[end..]);
        let Some(length) = splitter.split(&text[start..]) else { break };
        end = start + length;
        if splitter.cells().any(|cell| !cell.is_empty()) {
            let cells =
                splitter.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned());
            records.push(Record {
                start,
                end,
                cells: cells.take(crate::MAX_FILE_COLUMNS + 1).collect(),
            });
        }
    }
    records
}

/// The commonest number of cells in a record; of equally common ones, the greatest.
pub(crate) fn usual_width(records: &[Record]) -> usize {
    let mut counts: HashMap<usize, usize> = HashMap::new();
    records.iter().for_each(|record| *counts.entry(record.cells.len()).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(0, |(width, _)| width)
}

pub(crate) fn tabs_to_spaces(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte == b'\t').for_each(|byte| *byte = b' ');
}

pub(crate) fn choose_delimiter(text: &[u8]) -> u8 {
    const RECORDS: usize = 100;
    let text = &text[..memchr::memchr2_iter(b'\n', b'\r', text)
        .nth(4 * RECORDS)
        .map_or(text.len(), |at| at + 1)];
    // The share of records that have the usual width, and of their cells that are numbers.
    let shares = |text: &[u8], delimiter: u8| {
        let records = records(text, delimiter, RECORDS);
        let width = usual_width(&records);
        let usual: Vec<_> = records.iter().filter(|record| record.cells.len() == width).collect();
        let filled =
            || usual.iter().flat_map(|r| &r.cells).filter(|c| !cell::is_missing(c.as_bytes()));
        let numbers = filled().filter(|cell| cell::looks_numeric(cell)).count();
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        (width > 1).then(|| (share(usual.len(), records.len()), share(numbers, filled().count())))
    };
    let (mut best, mut best_score, mut best_shares) = (ONE_COLUMN, 0.0, (0.0, 0.0));
    for delimiter in [b'\t', b';', b'|', b','] {
        let Some((even, numeric)) = shares(text, delimiter) else { continue };
        let score = even * (numeric + 0.01);
        // The comma comes last and needs a clear lead, since it also marks decimals.
        if score > 1.1 * best_score && !(delimiter == b',' && is_one_column_of_decimal_commas(text))
        {
            (best, best_score, best_shares) = (delimiter, score, (even, numeric));
        }
    }
    let mut spaced = text.to_vec();
    tabs_to_spaces(&mut spaced);
    match shares(&spaced, ALIGNED) {
        // Text has spaces in it too, so they separate only where nothing else yields a number.
        Some((even, numeric))
            if best_shares.1 == 0.0 && numeric > 0.0 && even >= 0.9 * best_shares.0 =>
        {
            ALIGNED
        }
        _ => best,
    }
}

fn is_one_column_of_decimal_commas(text: &[u8]) -> bool {
    let lines = records(text, ONE_COLUMN, 100);
    let mut words = lines
        .iter()
        .map(|line| &line.cells[0])
        .filter(|line| !cell::looks_numeric(line))
        .peekable();
    words.peek().is_some() && words.all(|line| !line.contains(','))
}
