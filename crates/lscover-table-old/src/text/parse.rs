//! One chunk of text to records.

use super::dialect::{Splitter, blank_prefix};
use crate::decoder::{Decoder, Slot};
use crate::{Decimal, MAX_ROW_BYTES, Problem, cell};

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub delimiter: u8,
    /// The byte that line numbers count.
    pub line_end: u8,
    /// Whether rows may be short or long, as a workbook's are.
    pub is_ragged: bool,
}

impl Format {
    /// The line, from 1, on which the text after `before` starts.
    pub fn line_after(self, before: &[u8]) -> usize {
        1 + memchr::memchr_iter(self.line_end, before).count()
    }

    /// Feeds the rows of `text` to `decoder`, and returns where the last that it keeps starts.
    pub fn parse(
        self,
        text: &[u8],
        slots: &[Slot],
        decoder: &mut Decoder<'_>,
    ) -> Result<Option<usize>, Problem> {
        let mut splitter = Splitter::new(self.delimiter);
        let any_used = slots.iter().any(|slot| *slot != Slot::Unused);
        let (mut start, mut last) = (blank_prefix(text), None);
        while start < text.len() {
            let rest = &text[start..];
            let located = |problem: Problem| problem.at("line", self.line_after(&text[..start]));
            let (length, is_row) = match any_used
                .then(|| self.plain_row(rest, slots, decoder))
                .flatten()
            {
                Some(length) => (length, true),
                None => {
                    let length = splitter.split(rest).ok_or_else(|| located(Problem::OpenQuote))?;
                    if length > MAX_ROW_BYTES {
                        return Err(located(Problem::LongRow));
                    }
                    if self.swallows_rows(&rest[..length], slots) {
                        return Err(located(Problem::StrayQuote));
                    }
                    // This is how a table of one column writes a missing cell.
                    let is_lone_gap = slots.len() == 1 && rest.starts_with(b"\"\"");
                    (length, self.any_row(&splitter, slots, is_lone_gap, decoder).map_err(located)?)
                }
            };
            if is_row && decoder.end_row().map_err(located)? {
                last = Some(start);
            }
            start += length + blank_prefix(&rest[length..]);
        }
        Ok(last)
    }

    /// Reads a row with no quotes and nothing missing or wrong, in one sweep, and returns its
    /// length. That is nearly every row of a large file, at twice the speed of splitting it first.
    #[inline]
    fn plain_row(self, text: &[u8], slots: &[Slot], decoder: &mut Decoder<'_>) -> Option<usize> {
        let mut rest = text;
        for (column, &slot) in slots.iter().enumerate() {
            if column > 0 {
                rest = rest.strip_prefix(&[self.delimiter])?;
            }
            while let [b' ', after @ ..] = rest {
                rest = after;
            }
            let length = if let Slot::Number { position, decimal: Decimal::Point } = slot {
                let (value, length): (f64, _) = fast_float2::parse_partial(rest).ok()?;
                decoder.record[position] = value.is_finite().then_some(value)?;
                length
            } else {
                let is_end = |&byte: &u8| byte == self.delimiter || byte == b'\n' || byte == b'\r';
                let cell = &rest[..rest.iter().position(is_end)?];
                let may_be_empty = slot == Slot::Unused && self.delimiter != b' ';
                if cell.first() == Some(&b'"') || (cell.trim_ascii().is_empty() && !may_be_empty) {
                    return None;
                }
                decoder.text(slot, cell).ok()?;
                cell.len()
            };
            rest = &rest[length..];
        }
        matches!(rest, [b'\r' | b'\n', ..]).then_some(text.len() - rest.len())
    }

    /// Whether a record spans lines that would each be a row but for its quotes.
    fn swallows_rows(self, record: &[u8], slots: &[Slot]) -> bool {
        let record = record.trim_ascii_end();
        let is_row = |line: &[u8]| {
            let cells = || line.split(|&byte| byte == self.delimiter);
            let (numbers, wanted) = numbers_among(slots, cells());
            cells().count() == slots.len() && numbers > 0 && numbers == wanted
        };
        record.contains(&self.line_end) && record.split(|&byte| byte == self.line_end).all(is_row)
    }

    /// Takes the splitter's record, and says whether it is a row and not an empty one.
    fn any_row(
        self,
        splitter: &Splitter,
        slots: &[Slot],
        keeps_empty: bool,
        decoder: &mut Decoder<'_>,
    ) -> Result<bool, Problem> {
        let (mut found, mut filled) = (0, 0);
        for cell in splitter.cells() {
            found += 1;
            filled = if cell.is_empty() { filled } else { found };
        }
        if filled == 0 && !keeps_empty {
            return Ok(false);
        }
        if !self.is_ragged && (found < slots.len() || filled > slots.len()) {
            return Err(Problem::CellCount { expected: slots.len(), found });
        }
        let cells = splitter.cells().chain(std::iter::repeat(&[][..]));
        let mut outcome =
            slots.iter().zip(cells).try_for_each(|(&slot, cell)| decoder.text(slot, cell));
        if let Err(Problem::NotNumber { advice, .. }) = &mut outcome
            && let (0, 2..) = numbers_among(slots, splitter.cells())
        {
            *advice =
                "; this row has no numbers, so remove it if it is a note, units or a second header";
        }
        outcome?;
        Ok(true)
    }
}

/// How many cells that should be numbers are, and how many should be.
fn numbers_among<'a>(slots: &[Slot], cells: impl Iterator<Item = &'a [u8]>) -> (usize, usize) {
    let is_numeric = |slot: &Slot| matches!(slot, Slot::Number { .. });
    let found = slots
        .iter()
        .zip(cells)
        .filter(|(slot, text)| is_numeric(slot) && cell::looks_numeric(&cell::tidy(text)));
    (found.count(), slots.iter().filter(|slot| is_numeric(slot)).count())
}
