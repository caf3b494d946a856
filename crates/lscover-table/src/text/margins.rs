//! What is written around a table: units under its header, and notes and totals at its foot.
//! Whatever is skipped here is reported, and a row that may be data never is.

use std::collections::HashSet;

use crate::cell::{self, Cell};
use crate::text::record::{Dialect, Record, count_numbers, is_numeric};
use crate::totals;

/// Whether a record is a comment or a rule.
pub(crate) fn is_comment(record: &Record, width: usize) -> bool {
    let is_rule = |cell: &String| {
        cell.len() >= 3 && cell.bytes().all(|byte| matches!(byte, b'-' | b'=' | b'+' | b'_' | b':'))
    };
    let first = &record.cells[0];
    (first == "#" || first.starts_with("# ")) && (width == 1 || record.cells.len() != width)
        || record.cells.iter().all(is_rule)
}

/// How many records under the header are comments, rules or units.
pub(crate) fn under_header(records: &[Record], dialect: Dialect, width: usize) -> usize {
    let comments =
        |records: &[Record]| records.iter().take_while(|record| is_comment(record, width)).count();
    let above = comments(records);
    let Some((first, rest)) = records[above..].split_first() else { return above };
    let below = comments(rest);
    above + if is_units(first, &rest[below..], dialect, width) { 1 + below } else { 0 }
}

/// Whether a record has words above columns that hold only numbers, and no value of its own.
fn is_units(record: &Record, data: &[Record], dialect: Dialect, width: usize) -> bool {
    let has_values = record.meanings().any(|cell| match cell {
        Cell::Number(amount) => !amount.unit.is_word(),
        cell => matches!(cell, Cell::Time(_)),
    });
    if has_values || !data.first().is_some_and(Record::has_numbers) {
        return false;
    }
    if record.cells.len() < width && !dialect.is_ragged {
        // Aligned text has no cell where a column has no unit.
        return dialect.delimiter == b' ';
    }
    let is_over_numbers = |column: usize| {
        let (numbers, all) = count_numbers(data.iter().filter_map(|row| row.cells.get(column)));
        // A note at the foot may be among them.
        numbers > 0 && 10 * (all - numbers) <= numbers
    };
    let is_unit = |cell: &str| match cell::classify(cell) {
        Cell::Gap => !cell.chars().all(|c| "-–—.:*".contains(c)),
        meaning => meaning != Cell::Missing,
    };
    let words: Vec<_> = record.cells.iter().enumerate().filter(|(_, cell)| is_unit(cell)).collect();
    match words.iter().filter(|(column, _)| is_over_numbers(*column)).collect::<Vec<_>>()[..] {
        [] => false,
        // One word alone may be a slip, unless it is written as units are.
        [(_, unit)] => {
            let is_short = unit.len() <= 4 && !unit.contains(|c: char| c.is_ascii_digit());
            unit.starts_with(['(', '[']) || is_short && words.len() == 1 && width > 1
        }
        _ => true,
    }
}

/// The rows above the last ones that each name a different summary, and those.
fn split_summaries(rows: &[Record]) -> (&[Record], &[Record]) {
    let mut seen = HashSet::new();
    let labels = rows.iter().rev().map(|record| &record.cells[0]);
    let summaries = labels.take_while(|&label| totals::is_summary(label) && seen.insert(label));
    rows.split_at(rows.len() - summaries.count())
}

/// What the top of a table says about its foot.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub dialect: Dialect,
    pub width: usize,
    pub starts_with_numbers: bool,
    /// Whether the first column has labels that recur.
    starts_with_labels: bool,
    has_total_label: bool,
}

/// Where the foot starts in the text.
pub(crate) enum Foot {
    Notes(usize),
    Totals(usize, String),
}

impl Shape {
    pub fn new(data: &[Record], dialect: Dialect, width: usize) -> Self {
        let mut firsts: Vec<&String> = data.iter().map(|record| &record.cells[0]).collect();
        let above = &firsts[..split_summaries(data).0.len()];
        let totals = above.iter().filter(|cell| totals::is_label(cell, false)).count();
        firsts.sort_unstable();
        firsts.dedup();
        let starts_with_numbers = is_numeric(data, 0);
        let starts_with_labels = !starts_with_numbers && 2 * firsts.len() <= data.len();
        Self {
            dialect,
            width,
            starts_with_numbers,
            starts_with_labels,
            has_total_label: totals > 1,
        }
    }

    /// Looks at the last records of a file, which are those of `text`.
    pub fn foot(self, text: &[u8], may_have_totals: bool) -> Option<Foot> {
        let records: Vec<Record> = self.dialect.records(text).collect();
        if !text[records.last()?.end..].iter().all(|&byte| self.is_filler(byte)) {
            return None;
        }
        let follows_gap = |index: usize| {
            let between = |above: usize| &text[records[above].end..records[index].start];
            index.checked_sub(1).is_some_and(|above| self.dialect.lines(between(above)) > 1)
        };
        // Below one note, the rest are set apart from the table by it.
        let is_in_doubt = |record: &&Record| self.is_note(record, true);
        let earliest = records.len() - records.iter().rev().take_while(is_in_doubt).count();
        let notes = (earliest..records.len()).find(|&i| self.is_note(&records[i], follows_gap(i)));

        let rows = &records[..notes.unwrap_or(records.len())];
        let is_total =
            |record: &Record| totals::is_label(&record.cells[0], self.starts_with_labels);
        let (above, summaries) = split_summaries(rows);
        let total = summaries.iter().position(is_total).map(|index| above.len() + index);
        match total.filter(|_| may_have_totals && !self.has_total_label) {
            Some(index) if !above.iter().any(is_total) => {
                // Totals of a few columns cannot be an observation, as a whole row might be.
                let (total, whole) = (&rows[index], rows[..index].last().map_or(0, Record::filled));
                Some(match rows[index..].iter().any(|row| row.filled() >= whole) {
                    true => Foot::Totals(total.start, total.cells[0].clone()),
                    false => Foot::Notes(total.start),
                })
            }
            _ => notes.map(|index| Foot::Notes(records[index].start)),
        }
    }

    pub fn fits(self, record: &Record) -> bool {
        self.dialect.is_ragged || record.cells.len() == self.width
    }

    fn is_filler(self, byte: u8) -> bool {
        byte.is_ascii_whitespace() || byte == self.dialect.delimiter || byte == b'"'
    }

    /// A note has to show itself twice, since a row may be mistyped, incomplete or cut short.
    fn is_note(self, record: &Record, is_set_apart: bool) -> bool {
        let Some(first) = record.cells.iter().find(|cell| !cell.is_empty()) else { return false };
        let is_misshapen = !self.fits(record);
        let is_prose = match cell::classify(first) {
            Cell::Word => true,
            Cell::Number(amount) => amount.unit.is_word() && record.filled() == 1,
            Cell::Gap => is_misshapen,
            _ => false,
        };
        if !is_prose {
            return false;
        }
        let heading = first.split_once(':').map(|(heading, _)| heading.trim().to_lowercase());
        let is_headed = matches!(heading.as_deref(), Some("source" | "sources" | "note" | "notes"));
        let is_marked = is_headed
            || first.starts_with(['#', '*', '(', '©', '=', '`', '\u{1a}'])
            || first.starts_with("--");
        let is_alone = record.filled() == 1 && self.width > 1;
        let words = record.cells.iter().flat_map(|cell| cell.split_whitespace()).count();
        let is_sentence =
            words >= record.filled() + 2 || self.dialect.delimiter == b' ' && words > 2;
        let is_sentence = is_sentence && !record.has_numbers();
        let is_no_row = is_misshapen
            || self.starts_with_numbers && (is_headed || is_alone || !record.has_numbers());
        let signs = [is_marked, is_set_apart, is_no_row, is_sentence || is_headed && is_alone];
        (is_no_row || is_alone) && signs.into_iter().filter(|&sign| sign).count() >= 2
    }
}
