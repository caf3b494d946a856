//! One pass over a file. Each thread feeds a [`Decoder`] the cells of one part after another.

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lscover_columns::{Decimal, Want};

use crate::cell::{self, Cell, number};
use crate::column::field::{Context, Field, Reading};
use crate::column::labels::{Labels, hashed};
use crate::column::tally::{Seen, Tally};
use crate::error::Problem;
use crate::limits::{MAX_LABEL_BYTES, MAX_LABELS};
use crate::spool::{Spool, Stored};

pub(crate) struct Pass<'a> {
    pub fields: &'a [Field],
    pub readings: &'a [Reading],
    context: Context,
    spool: Spool,
    gathered: Vec<Mutex<Gathered>>,
    parts: Mutex<Vec<Part>>,
}

/// What a pass has learnt of one column.
#[derive(Default)]
pub(crate) struct Gathered {
    pub tally: Tally,
    pub labels: Labels,
    /// Whether the labels passed their limit, after which cells got hashes in place of codes.
    pub has_overflowed: bool,
    pub missing: usize,
}

/// A stretch of rows.
pub(crate) struct Part {
    /// Greater for a part that is later in the file.
    order: u64,
    pub stored: Stored,
    pub rows: usize,
    /// The row and line of the first row, and of each that is not on the line after the last.
    pub lines: Vec<(usize, usize)>,
    /// How many of its last rows have nothing but separators.
    pub empty_tail: usize,
}

pub(crate) fn line_of(lines: &[(usize, usize)], row: usize) -> usize {
    let (first, line) = lines[lines.partition_point(|&(first, _)| first <= row) - 1];
    line + row - first
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Pass<'a> {
    pub fn new(fields: &'a [Field], readings: &'a [Reading], context: Context) -> Self {
        let gathered = fields.iter().map(|_| Mutex::default()).collect();
        Self {
            fields,
            readings,
            context,
            spool: Spool::default(),
            gathered,
            parts: Mutex::default(),
        }
    }

    /// The columns, and the parts in the file's order.
    pub fn finish(self) -> (Vec<Gathered>, Vec<Part>, Spool) {
        let mut parts = std::mem::take(&mut *lock(&self.parts));
        parts.sort_by_key(|part| part.order);
        let gathered = self.gathered.iter().map(|column| std::mem::take(&mut *lock(column)));
        (gathered.collect(), parts, self.spool)
    }
}

pub(crate) struct Decoder<'a> {
    pass: &'a Pass<'a>,
    /// The part's rows, one after another.
    cells: Vec<f64>,
    rows: usize,
    lines: Vec<(usize, usize)>,
    next_line: usize,
    pub empty_tail: usize,
    columns: Vec<Pending>,
}

/// One column of the part. Plain numbers are stored at once. Any other text waits for the part's
/// end, where each distinct piece is looked at once.
#[derive(Default)]
struct Pending {
    /// The mark of its plain numbers, if it is read as numbers.
    decimal: Option<Decimal>,
    /// Whether those can show nothing new: two have shown the mark, and no number means missing.
    is_settled: bool,
    /// How many have shown the mark, in all this thread's parts and in this one.
    showing: (usize, usize),
    has_doubtful: bool,
    has_whole: bool,
    /// Whether its cells came as numbers, and how many of them as NaN.
    stored_missing: Option<usize>,
    texts: Labels,
    /// The row and code of each cell that waits.
    waiting: Vec<(u32, u32)>,
}

impl<'a> Decoder<'a> {
    pub fn new(pass: &'a Pass<'a>) -> Self {
        let pending = |reading: &Reading| Pending {
            decimal: if let Reading::Numbers(decimal) = reading { Some(*decimal) } else { None },
            ..Pending::default()
        };
        let (cells, lines, columns) = (vec![], vec![], pass.readings.iter().map(pending).collect());
        Self { pass, cells, rows: 0, lines, next_line: 0, empty_tail: 0, columns }
    }

    /// Adds rows on the lines from `line` on, and returns the first. Every cell must then be given.
    #[inline]
    pub fn add_rows(&mut self, line: usize, count: usize) -> usize {
        let first = self.rows;
        if line != self.next_line || first == 0 {
            self.lines.push((first, line));
        }
        (self.rows, self.next_line) = (first + count, line + count);
        if self.cells.len() < self.rows * self.columns.len() {
            self.cells.resize(self.rows * self.columns.len(), 0.0);
        }
        first
    }

    #[inline]
    pub fn text(&mut self, row: usize, field: usize, text: &[u8]) {
        let value = self.columns[field].decimal.and_then(|decimal| number::plain(text, decimal));
        if !value.is_some_and(|value| self.plain(row, field, text, value)) {
            let column = &mut self.columns[field];
            column.waiting.push((row as u32, column.texts.code(text)));
            self.cells[row * self.columns.len() + field] = f64::NAN;
        }
    }

    /// Takes the `value` of a [`number::plain`] `text`, unless it has to be given as text.
    #[inline(always)]
    pub fn plain(&mut self, row: usize, field: usize, text: &[u8], value: f64) -> bool {
        self.cells[row * self.columns.len() + field] = value;
        let column = &mut self.columns[field];
        if column.is_settled || !value.is_finite() {
            return value.is_finite();
        }
        let marks = &self.pass.fields[field].lexicon.numeric_marks;
        let has_padded_codes = self.pass.fields[field].lexicon.has_padded_codes;
        if marks.contains(&value) || has_padded_codes {
            return false;
        }
        match text.iter().position(|&byte| byte == b'.' || byte == b',') {
            None => column.has_whole = true,
            Some(at) if number::could_be_thousands(text, at) => column.has_doubtful = true,
            Some(_) => column.showing = (column.showing.0 + 1, column.showing.1 + 1),
        }
        column.is_settled = column.showing.0 >= 2 && marks.is_empty();
        true
    }

    /// Takes a whole column of the part, which the file stores as numbers or times.
    pub fn stored(&mut self, field: usize, values: impl Iterator<Item = f64>) {
        let (marks, mut missing) = (&self.pass.fields[field].lexicon.numeric_marks, 0);
        let cells = self.cells[field..].iter_mut().step_by(self.columns.len());
        for (row, (cell, value)) in cells.zip(values).enumerate() {
            *cell = if marks.contains(&value) { f64::NAN } else { value };
            missing += usize::from(cell.is_nan());
            if cell.is_infinite() {
                let text = if value > 0.0 { "inf" } else { "-inf" };
                let seen = Seen { text, count: 1, first_line: line_of(&self.lines, row) };
                lock(&self.pass.gathered[field]).tally.infinite.add(seen);
            }
        }
        self.columns[field].stored_missing = Some(missing);
    }

    /// Stores the part, whose `order` is above those before it in the file, and starts the next.
    pub fn finish_part(&mut self, order: u64) -> Result<(), Problem> {
        if self.rows == 0 {
            return Ok(());
        }
        for field in 0..self.columns.len() {
            self.tally_plain(field);
            self.resolve_texts(field);
        }
        let stored = self.pass.spool.store(&self.cells[..self.rows * self.columns.len()])?;
        let (rows, lines) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.lines));
        let empty_tail = std::mem::take(&mut self.empty_tail);
        lock(&self.pass.parts).push(Part { order, stored, rows, lines, empty_tail });
        Ok(())
    }

    fn tally_plain(&mut self, field: usize) {
        let cells = self.cells[field..].iter().step_by(self.columns.len()).take(self.rows);
        let (column, mut gathered) = (&mut self.columns[field], lock(&self.pass.gathered[field]));
        if let Some(missing) = column.stored_missing.take() {
            gathered.missing += missing;
        } else if let Some(decimal) = column.decimal {
            let tally = &mut gathered.tally;
            tally.bare.count += self.rows - column.waiting.len();
            tally.decimals.only[decimal as usize].count += std::mem::take(&mut column.showing.1);
            tally.decimals.either[decimal as usize].count += usize::from(column.has_doubtful);
            tally.has_whole_numbers |= column.has_whole;
            // A verdict of numbers asks only whether they are all the same.
            for &value in cells.filter(|value| !value.is_nan()) {
                if tally.bare.distinct() >= 2 {
                    break;
                }
                tally.bare.add_value(value);
            }
        }
    }

    fn resolve_texts(&mut self, position: usize) {
        let (field, width) = (&self.pass.fields[position], self.columns.len());
        let Pending { texts, waiting, .. } = &mut self.columns[position];
        let mut uses = vec![(0, 0); texts.len()];
        for &(row, code) in waiting.iter().rev() {
            uses[code as usize] = (uses[code as usize].0 + 1, row as usize);
        }
        let decoded: Vec<_> = texts.iter().map(String::from_utf8_lossy).collect();
        let meanings: Vec<_> =
            decoded.iter().map(|text| field.lexicon.classify(cell::trim(text))).collect();

        let mut gathered = lock(&self.pass.gathered[position]);
        let is_transcoded = self.pass.context.encoding != encoding_rs::UTF_8;
        let mut values = Vec::with_capacity(uses.len());
        for ((text, meaning), (count, row)) in decoded.iter().zip(meanings).zip(uses) {
            let first_line = line_of(&self.lines, row);
            let seen = Seen { text: cell::shown(cell::trim(text)), count, first_line };
            if matches!(text, Cow::Owned(_)) || is_transcoded && text.contains('\u{fffd}') {
                gathered.tally.undecodable.add(seen);
            }
            gathered.tally.add(meaning, seen);
            let value = gathered.value(field, self.pass.readings[position], meaning, seen.text);
            gathered.missing += if value.is_none() { count } else { 0 };
            values.push(value.unwrap_or(f64::NAN));
        }
        drop(gathered);
        for (row, code) in waiting.drain(..) {
            self.cells[row as usize * width + position] = values[code as usize];
        }
        texts.clear();
    }
}

impl Gathered {
    /// What is stored for a cell. One that does not fit the reading will overturn it.
    fn value(
        &mut self,
        field: &Field,
        reading: Reading,
        cell: Cell<'_>,
        text: &str,
    ) -> Option<f64> {
        let is_kept = field.want == Want::Verbatim && !text.is_empty();
        match (reading, cell) {
            (_, Cell::Missing) if !is_kept => None,
            (Reading::Numbers(decimal), Cell::Number(amount)) => amount.values[decimal as usize],
            (Reading::Times { is_month_first }, Cell::Time(at)) => at[usize::from(is_month_first)],
            (Reading::Numbers(_) | Reading::Times { .. }, _) => None,
            (Reading::Labels, _) if !self.has_overflowed => {
                let code = self.labels.code(text.as_bytes());
                self.has_overflowed = matches!(field.want, Want::Any | Want::IfReadable)
                    && (self.labels.len() > MAX_LABELS
                        || self.labels.total_bytes() > MAX_LABEL_BYTES);
                Some(code.into())
            }
            (Reading::Labels | Reading::Hashes, _) => Some(hashed(text.as_bytes())),
        }
    }
}
