//! One chunk of text to rows.

use lscover_columns::Decimal;

use crate::cell;
use crate::column::decoder::{Decoder, Pass};
use crate::column::field::Reading;
use crate::error::Problem;
use crate::limits::MAX_ROW_BYTES;
use crate::text::cursor::{ALIGNED, Cursor, is_line_end};
use crate::text::record::Dialect;

pub(crate) struct RowParser {
    dialect: Dialect,
    width: usize,
    keeps_empty_rows: bool,
    /// The columns that are read, from left to right.
    steps: Vec<Step>,
}

struct Step {
    column: usize,
    /// A column may be read in several ways at once.
    fields: Vec<usize>,
    is_numeric: bool,
    /// Its one field, if that is read as numbers with a decimal point.
    plain: Option<usize>,
}

impl RowParser {
    pub fn new(pass: &Pass<'_>, dialect: Dialect, width: usize, keeps_empty_rows: bool) -> Self {
        let column = |&field: &usize| pass.fields[field].column;
        let mut fields: Vec<usize> = (0..pass.fields.len()).collect();
        fields.sort_by_key(column);
        let splits_numbers = b".+-eE0123456789".contains(&dialect.delimiter);
        let is_plain = |&field: &usize| pass.readings[field] == Reading::Numbers(Decimal::Point);
        let step = |fields: &[usize]| Step {
            column: column(&fields[0]),
            fields: fields.to_vec(),
            is_numeric: matches!(pass.readings[fields[0]], Reading::Numbers(_)),
            plain: Some(fields[0]).filter(|f| fields.len() == 1 && !splits_numbers && is_plain(f)),
        };
        let steps = fields.chunk_by(|a, b| column(a) == column(b)).map(step).collect();
        Self { dialect, width, keeps_empty_rows, steps }
    }

    /// Feeds `decoder` the rows of `text`, which starts on `line`. Returns how many lines of
    /// comment it skipped.
    pub fn parse(
        &self,
        mut text: &[u8],
        mut line: usize,
        decoder: &mut Decoder<'_>,
    ) -> Result<usize, Problem> {
        let mut comments = 0;
        while let [first, rest @ ..] = text {
            if is_line_end(*first) {
                (text, line) = (rest, line + usize::from(*first == self.dialect.line_end));
                continue;
            }
            if let Some(length) = self.comment(text) {
                (text, comments) = (&text[length..], comments + 1);
            } else if let Some(length) = self.empty_row(text) {
                self.take_empty(&text[..length], line, decoder);
                text = &text[length..];
            } else {
                let (length, breaks) =
                    self.row(text, line, decoder).map_err(|p| p.at("line", line))?;
                (text, line, decoder.empty_tail) = (&text[length..], line + breaks, 0);
            }
        }
        Ok(comments)
    }

    /// The length of a line that starts `# `, and has not the cells of a row.
    #[inline]
    fn comment(&self, text: &[u8]) -> Option<usize> {
        let [b'#', b' ' | b'#' | b'\r' | b'\n', ..] = text else { return None };
        let line = &text[..=memchr::memchr2(b'\n', b'\r', text)?];
        let record = self.dialect.records(line).next()?;
        let is_row =
            record.cells.len() == self.width || self.dialect.is_ragged && record.filled() > 1;
        (!is_row).then_some(record.end)
    }

    /// The length of a record whose cells are all empty.
    #[inline]
    fn empty_row(&self, text: &[u8]) -> Option<usize> {
        if !(matches!(text[0], b' ' | b'\t' | b'"') || text[0] == self.dialect.delimiter) {
            return None;
        }
        let mut cursor = Cursor::new(text, self.dialect.delimiter);
        while !cursor.is_done {
            cursor.cell().ok().filter(|cell| cell.is_empty())?;
        }
        let length = text.len() - cursor.rest.len();
        (!text[..length].iter().copied().any(is_line_end)).then_some(length)
    }

    fn take_empty(&self, record: &[u8], line: usize, decoder: &mut Decoder<'_>) {
        // `""` is how a table of one column writes a missing cell, even its last.
        let is_lone_gap = self.width == 1 && record.contains(&b'"');
        let delimiter = self.dialect.delimiter;
        let has_cells = delimiter != ALIGNED && record.contains(&delimiter);
        if is_lone_gap || has_cells && self.keeps_empty_rows {
            let row = decoder.add_rows(line, 1);
            let fields = self.steps.iter().flat_map(|step| &step.fields);
            fields.for_each(|&field| decoder.text(row, field, b""));
            decoder.empty_tail = if is_lone_gap { 0 } else { decoder.empty_tail + 1 };
        }
    }

    /// Returns the record's length, and how many line ends are inside its quotes.
    #[inline]
    fn row(
        &self,
        text: &[u8],
        line: usize,
        decoder: &mut Decoder<'_>,
    ) -> Result<(usize, usize), Problem> {
        let mut cursor = Cursor::new(text, self.dialect.delimiter);
        let row = decoder.add_rows(line, 1);
        for step in &self.steps {
            cursor.pass_to(step.column)?;
            if let Some(field) = step.plain
                && let Some((cell, value)) = cursor.peek_number()
                && decoder.plain(row, field, cell, value)
            {
                cursor.pass(cell.len());
                continue;
            }
            let cell = cursor.cell()?;
            step.fields.iter().for_each(|&field| decoder.text(row, field, &cell));
        }
        cursor.pass_to(self.width)?;
        let mut has_extra = false;
        while !cursor.is_done {
            has_extra |= !cursor.cell()?.is_empty();
        }
        let record = &text[..text.len() - cursor.rest.len()];
        let breaks = if cursor.has_quotes { self.dialect.lines(record) } else { 0 };
        if record.len() > MAX_ROW_BYTES {
            Err(Problem::LongRow)
        } else if breaks > 0 && self.swallows_rows(record) {
            Err(Problem::StrayQuote)
        } else if !self.dialect.is_ragged && (has_extra || cursor.count < self.width) {
            Err(Problem::CellCount { expected: self.width, found: cursor.count })
        } else {
            Ok((record.len(), breaks))
        }
    }

    /// Whether a record spans lines that would each be a row but for its quotes.
    fn swallows_rows(&self, record: &[u8]) -> bool {
        let numeric = || self.steps.iter().filter(|step| step.is_numeric);
        let is_row = |line: &str| {
            let cells: Vec<&str> = line.split(char::from(self.dialect.delimiter)).collect();
            let is_number = |step: &Step| cell::looks_numeric(cell::trim(cells[step.column]));
            cells.len() == self.width && numeric().all(is_number)
        };
        let text = String::from_utf8_lossy(record);
        numeric().next().is_some() && text.split(char::from(self.dialect.line_end)).all(is_row)
    }
}
