//! Delimited and aligned text.

mod chunks;
mod dialect;
mod header;
mod parse;
mod preamble;

use std::io::{Cursor, Read};
use std::sync::Mutex;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use chunks::{Chunker, read_more};
use dialect::{ALIGNED, ONE_COLUMN};
use encoding_rs_io::DecodeReaderBytesBuilder;
use header::Start;
use parse::Format;

use crate::decoder::{Decoder, Part, Plan, Slot};
use crate::names::Names;
use crate::source::{SAMPLE_ROWS, Sample};
use crate::{MAX_ROW_BYTES, Problem, Progress, ReadOptions, cell, totals};

const HEAD_BYTES: usize = 1 << 18;

pub(crate) struct TextSource {
    chunker: Chunker,
    format: Format,
    lines_above: usize,
    size: Option<u64>,
    /// Whether the first column has a word for totals among its ordinary values.
    has_total_label: bool,
}

/// A parsed chunk, with positions counted from its own start.
struct Parsed {
    part: Part,
    lines: usize,
    /// The line and first cell of its last row.
    last_row: Option<(usize, String)>,
}

impl TextSource {
    pub fn open(
        mut input: Box<dyn Read + Send>,
        size: Option<u64>,
        options: &ReadOptions,
        expected: &[String],
    ) -> Result<(Self, Sample), Problem> {
        let mut start = Vec::new();
        input.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut start)?;
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&start, false);
        let encoding =
            Some(detector.guess(None, Utf8Detection::Allow)).filter(|&e| e != encoding_rs::UTF_8);
        let mut decoding = DecodeReaderBytesBuilder::new();
        decoding.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        Self::new(
            Box::new(decoding.build(Cursor::new(start).chain(input))),
            size,
            None,
            options,
            expected,
        )
    }

    /// `text` has a line for each row of the sheet, and tabs between the cells.
    pub fn from_sheet(
        text: Vec<u8>,
        sheet: &str,
        options: &ReadOptions,
        expected: &[String],
    ) -> Result<(Self, Sample), Problem> {
        let size = Some(text.len() as u64);
        Self::new(Box::new(Cursor::new(text)), size, Some(sheet), options, expected)
    }

    fn new(
        mut input: Box<dyn Read + Send>,
        size: Option<u64>,
        sheet: Option<&str>,
        options: &ReadOptions,
        expected: &[String],
    ) -> Result<(Self, Sample), Problem> {
        let (mut head, mut at_end) = (Vec::new(), false);
        let lines = |text: &[u8]| memchr::memchr2_iter(b'\n', b'\r', text).count();
        while !at_end && head.len() <= MAX_ROW_BYTES && lines(&head) < 2 * SAMPLE_ROWS {
            let wanted = HEAD_BYTES.max(head.len());
            at_end = read_more(&mut input, &mut head, wanted)?;
        }
        if 10 * memchr::memchr_iter(0, &head).count() > head.len() {
            return Err(Problem::Format("binary data, or UTF-16 with no byte-order mark"));
        }
        // Reading adds a line feed to the last line, whatever the others end in.
        let line_end = if head.split_last().is_some_and(|(_, body)| body.contains(&b'\n')) {
            b'\n'
        } else {
            b'\r'
        };
        preamble::blank(&mut head, line_end, options.header);
        let delimiter = sheet
            .map(|_| b'\t')
            .or(options.delimiter)
            .unwrap_or_else(|| dialect::choose_delimiter(&head));
        let format = Format { delimiter, line_end, is_ragged: sheet.is_some() };
        let mut chunker = Chunker::new(head, input, at_end, delimiter);

        let records = dialect::records(chunker.head(), delimiter, SAMPLE_ROWS);
        if records.is_empty() && !at_end {
            return Err(Problem::LongRow);
        }
        let is_whole = at_end && records.len() < SAMPLE_ROWS;
        let line_of = |record: &dialect::Record| format.line_after(&chunker.head()[..record.start]);
        let mut width = match format.is_ragged {
            true => records.iter().map(|record| record.cells.len()).max().unwrap_or(0),
            false => dialect::usual_width(&records),
        };
        let Start { header, data } = match options.header {
            None => header::find(&records, width, format.is_ragged, expected),
            Some(0) => Start { header: None, data: 0 },
            Some(line) => {
                let index = records
                    .iter()
                    .position(|record| line_of(record) == line)
                    .ok_or(Problem::NoHeader(line))?;
                Start { header: Some(index), data: index + 1 }
            }
        };
        if !format.is_ragged && data < records.len() {
            width = dialect::usual_width(&records[data..]);
        }
        let place = match sheet {
            Some(sheet) => format!("sheet {sheet:?}"),
            None => describe(delimiter),
        };
        let description = match header {
            Some(index) => format!("{place}, header on line {}", line_of(&records[index])),
            None => format!(
                "{place}, no header, data from line {}",
                records.get(data).map_or(1, line_of)
            ),
        };
        let names = match header {
            Some(index) => Some(
                header_names(
                    chunker.head(),
                    &records[index].cells,
                    &records[data..],
                    &mut width,
                    format,
                )
                .map_err(|problem| problem.at("line", line_of(&records[index])))?,
            ),
            None => None,
        };
        // Text that the sample could not split, such as an open quote, is left for the parser to name.
        let skipped = data.checked_sub(1).map_or(0, |above| records[above].end);
        let lines_above = format.line_after(&chunker.head()[..skipped]) - 1;
        chunker.skip(skipped);
        if data >= records.len() && chunker.head().contains(&b'"') {
            return Err(Problem::OpenQuote.at("line", lines_above + 1));
        }

        let rows: Vec<Vec<String>> =
            records.into_iter().skip(data).map(|record| record.cells).collect();
        let has_total_label =
            rows.iter().filter(|row| totals::is_label(&row[0], false)).nth(1).is_some();
        let delimiter = sheet.is_none().then_some(delimiter);
        let sample =
            Sample { names: Names::new(names, width), rows, is_whole, delimiter, description };
        Ok((Self { chunker, format, lines_above, size, has_total_label }, sample))
    }

    pub fn read(self, plan: &Plan<'_>, progress: Progress<'_>) -> Result<Vec<Part>, Problem> {
        let Self { chunker, format, mut lines_above, size, has_total_label } = self;
        // The chunker, until the text ends or fails, and the chunks and bytes handed out.
        let shared = Mutex::new((Some(chunker), 0_usize, 0_u64));
        let lock = || shared.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let worker = |_: rayon::BroadcastContext<'_>| {
            let (mut text, mut decoder, mut results) = (Vec::new(), Decoder::new(plan), Vec::new());
            loop {
                let mut state = lock();
                let Some(outcome) = state.0.as_mut().map(|chunker| chunker.next(&mut text)) else {
                    break results;
                };
                if outcome.is_ok() && text.is_empty() {
                    break results;
                }
                let index = state.1;
                (state.1, state.2) = (index + 1, state.2 + text.len() as u64);
                progress(state.2, size);
                drop(state);
                let parsed = outcome.and_then(|()| parse_chunk(&text, format, plan, &mut decoder));
                if parsed.is_err() {
                    lock().0 = None;
                }
                results.push((index, parsed));
            }
        };
        let mut results: Vec<_> = rayon::broadcast(worker).into_iter().flatten().collect();
        results.sort_by_key(|(index, _)| *index);

        let (mut parts, mut last_row) = (Vec::new(), None);
        for (_, parsed) in results {
            let parsed = parsed.map_err(|problem| problem.after(lines_above))?;
            last_row = parsed.last_row.map(|(line, cell)| (lines_above + line, cell)).or(last_row);
            lines_above += parsed.lines;
            parts.push(parsed.part);
        }
        match last_row {
            Some((line, cell))
                if totals::is_label(&cell, plan.slots[0] != Slot::Unused) && !has_total_label =>
            {
                Err(Problem::Totals(cell).at("line", line))
            }
            _ => Ok(parts),
        }
    }
}

fn parse_chunk(
    text: &[u8],
    format: Format,
    plan: &Plan<'_>,
    decoder: &mut Decoder<'_>,
) -> Result<Parsed, Problem> {
    let last = format.parse(text, &plan.slots, decoder)?;
    let lines = format.line_after(text) - 1;
    let last_row = last.and_then(|start| {
        let record = dialect::records(&text[start..], format.delimiter, 1).pop()?;
        Some((lines + 2 - format.line_after(&text[start..]), record.cells.into_iter().next()?))
    });
    Ok(Parsed { part: decoder.finish()?, lines, last_row })
}

/// The header's names, one for each column of the data.
fn header_names(
    text: &[u8],
    cells: &[String],
    data: &[dialect::Record],
    width: &mut usize,
    format: Format,
) -> Result<Vec<String>, Problem> {
    let mut names: Vec<String> = cells.iter().map(|name| cell::tidy(name.as_bytes())).collect();
    if let Some(first) = names.first_mut().filter(|first| first.starts_with("# ")) {
        // NumPy's `savetxt` marks its header as a comment.
        first.drain(..2);
    }
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let usual = data.iter().filter(|record| record.cells.len() == *width);
    let has_extra =
        usual.clone().any(|record| record.cells.iter().skip(names.len()).any(|c| !c.is_empty()));
    if format.is_ragged || data.is_empty() {
        return Ok(names);
    }
    if named > *width || data.iter().any(|record| record.cells.len() == names.len()) {
        // The header is right, and the parser will name the first row that differs from it.
        *width = names.len().min(named.max(*width));
    } else if has_extra {
        // R writes no name above the row labels. They differ, and are words, quoted, or 1, 2, 3…
        let mut labels = std::collections::HashSet::new();
        if names.len() + 1 < *width
            || !usual.enumerate().all(|(row, record)| {
                let label = &record.cells[0];
                let is_label = text[record.start] == b'"'
                    || !cell::looks_numeric(label)
                    || *label == (row + 1).to_string();
                is_label && labels.insert(label)
            })
        {
            return Err(Problem::CellCount { expected: *width, found: names.len() });
        }
        names.insert(0, String::new());
    }
    Ok(names)
}

fn describe(delimiter: u8) -> String {
    match delimiter {
        ALIGNED => "aligned by spaces".into(),
        ONE_COLUMN => "one column".into(),
        b'\t' => "separated by tabs".into(),
        other => format!("separated by \"{}\"", other.escape_ascii()),
    }
}
