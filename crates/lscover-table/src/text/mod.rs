//! Delimited and aligned text, and a workbook's sheet once it is written as such.

mod chunks;
mod cursor;
mod delimiter;
mod head;
mod header;
mod margins;
mod record;
mod rows;

use std::io::{self, Read};
use std::sync::Mutex;

use chunks::{Chunker, FOOT_BYTES};
use cursor::{ALIGNED, ONE_COLUMN, whole_records};
use encoding_rs::{Encoding, UTF_8};
use head::Head;
use header::Start;
use lscover_columns::label::fold;
use lscover_columns::text::counted;
use lscover_columns::{Names, Want};
use margins::{Foot, Shape};
use record::{Dialect, Record};
use rows::RowParser;

use crate::cell::{self, Cell};
use crate::column::decoder::{Decoder, Pass, lock};
use crate::error::Problem;
use crate::input::Input;
use crate::options::{Progress, Purpose, ReadOptions};

/// The layout of a file is seen in this many records, or about this many bytes.
const SAMPLE_RECORDS: usize = 200;
const SAMPLE_BYTES: usize = 1 << 18;

pub(crate) struct TextSource {
    input: Input,
    pub encoding: &'static Encoding,
    pub names: Names,
    pub description: String,
    shape: Shape,
    is_new: bool,
    /// The records under the header that look like units or comments.
    under_header: Vec<Record>,
    /// Where those start, and where the data do: the bytes of text above, and the line.
    starts: [(usize, usize); 2],
    sample: Vec<Record>,
}

/// What was skipped in some chunks.
#[derive(Default)]
struct Skipped {
    comments: usize,
    foot_line: Option<usize>,
}

impl TextSource {
    /// A `sheet` has a line for each of its rows, and tabs between the cells.
    pub fn open(
        input: Input,
        sheet: Option<&str>,
        purpose: Purpose,
        options: &ReadOptions,
        expected: &[String],
    ) -> Result<Self, Problem> {
        let is_new = purpose != Purpose::Fitting;
        let encoding = match sheet {
            Some(_) => UTF_8,
            None => head::encoding(&input, options.encoding.as_deref())?,
        };
        let Head { text, is_whole, line_end } = Head::read(&input, encoding, options.header)?;
        let expected: Vec<String> = expected.iter().map(|name| fold(name)).collect();
        let delimiter = sheet.map(|_| b'\t').or(options.delimiter);
        let delimiter = delimiter.unwrap_or_else(|| {
            let is_name = |name: &&String| !name.is_empty() && name.parse::<usize>().is_err();
            delimiter::choose(&text, &expected.iter().filter(is_name).cloned().collect::<Vec<_>>())
        });
        let dialect = Dialect { delimiter, line_end, is_ragged: sheet.is_some() };
        let line_at = |offset: usize| 1 + dialect.lines(&text[..offset]);

        let mut records = dialect.sample(&text, SAMPLE_RECORDS, SAMPLE_BYTES);
        let Start { header, data: below_header } = match options.header {
            Some(0) => Start { header: None, data: 0 },
            Some(line) => {
                let index = records.iter().position(|record| line_at(record.start) == line);
                Start { header: index, data: index.ok_or(Problem::NoHeader(line))? + 1 }
            }
            None => find_header(&records, dialect, &expected, purpose),
        };
        let mut data = below_header;
        let mut description =
            sheet.map_or_else(|| describe(delimiter), |name| format!("sheet {name:?}"));
        let names = if let Some(header) = header.map(|index| &records[index]) {
            let line = line_at(header.start);
            description += &format!(", header on line {line}");
            let width = header::width(&records[data..], dialect).max(header.filled());
            data += margins::under_header(&records[data..], dialect, width);
            let names = check_decoded(header, &text, encoding)
                .and_then(|()| header::names(header, &records[data..], &text, dialect, &expected))
                .map_err(|problem| problem.at("line", line))?;
            let width = names.len();
            Names::new(Some(names), width)
        } else {
            let line = records.get(data).map_or(1, |record| line_at(record.start));
            description += &format!(", no header, data from line {line}");
            Names::new(None, header::width(&records[data..], dialect))
        };
        if encoding != UTF_8 {
            description += &format!(", encoded in {}", encoding.name());
        }

        // With a header, whatever is wrong below it is found when the rows are read.
        if records.is_empty() {
            let first = text.len() - text.trim_ascii_start().len();
            return Err(match is_whole {
                true if memchr::memchr_iter(b'"', &text).count().is_multiple_of(2) => {
                    Problem::Empty
                }
                true => Problem::OpenQuote.at("line", line_at(first)),
                false => Problem::LongRow,
            });
        }
        let offset = |index: usize| index.checked_sub(1).map_or(0, |above| records[above].end);
        let starts = [below_header, data].map(|index| (offset(index), line_at(offset(index))));
        let (sample, under_header) = (records.split_off(data), records.split_off(below_header));
        let shape = Shape::new(&sample, dialect, names.shown.len());
        Ok(Self {
            input,
            encoding,
            names,
            description,
            shape,
            is_new,
            under_header,
            starts,
            sample,
        })
    }

    pub fn delimiter(&self) -> u8 {
        self.shape.dialect.delimiter
    }

    /// The cells of the first rows.
    pub fn sample(&self) -> Vec<&[String]> {
        // The last may be a note.
        let rows = &self.sample[..self.sample.len() - self.sample.len() / 10];
        rows.iter().map(|record| record.cells.as_slice()).collect()
    }

    /// The cells of the row of units, if there is one.
    pub fn units(&self) -> Vec<String> {
        let is_units = |record: &&Record| !margins::is_comment(record, self.shape.width);
        self.under_header.iter().find(is_units).map(|row| row.cells.clone()).unwrap_or_default()
    }

    /// Parses the whole text on all threads, and says what it skipped. Under their header, new rows
    /// may have no units but the `fitted_units`.
    pub fn read(
        &self,
        pass: &Pass<'_>,
        fitted_units: &[String],
        progress: Progress<'_>,
    ) -> Result<String, Problem> {
        let (mut shape, mut lines_of_units) = (self.shape, self.under_header.len());
        if self.is_new {
            // Here the fitted model says which columns hold numbers, and the cells need not.
            let numeric =
                || pass.fields.iter().filter(|field| matches!(field.want, Want::Number(_)));
            let words = |record: &Record| -> Vec<String> {
                let cells = numeric().filter_map(|field| record.cells.get(field.column));
                cells.filter(|text| cell::classify(text) == Cell::Word).cloned().collect()
            };
            let is_row = |record: &Record| shape.fits(record) && words(record).is_empty();
            let may_go = |record: &Record| {
                let units = if shape.fits(record) { words(record) } else { record.cells.clone() };
                margins::is_comment(record, shape.width)
                    || !units.is_empty() && units.iter().all(|unit| fitted_units.contains(unit))
            };
            let above = &self.under_header;
            lines_of_units *= usize::from(!above.iter().all(is_row) && above.iter().all(may_go));
            shape.starts_with_numbers &= numeric().any(|field| field.column == 0);
        }
        let Shape { dialect, width, .. } = shape;
        let (offset, line) = self.starts[usize::from(lines_of_units > 0)];
        let mut stream = head::decoded(&self.input, self.encoding)?;
        let passed = io::copy(&mut stream.by_ref().take(offset as u64), &mut io::sink());
        passed.map_err(|error| self.input.problem(error))?;
        let chunker = Mutex::new(Chunker::new(&self.input, stream, dialect, line));
        let parser = RowParser::new(pass, dialect, width, self.is_new);
        let work = |_: rayon::BroadcastContext<'_>| {
            let (mut text, mut decoder, mut skipped) =
                (Vec::new(), Decoder::new(pass), Skipped::default());
            loop {
                let mut shared = lock(&chunker);
                let next = shared.next(&mut text).map_err(|problem| (usize::MAX, problem))?;
                let Some((line, is_last)) = next else { return Ok(skipped) };
                let done = shared.handed_out;
                progress(done, self.input.size());
                drop(shared);
                let mut parse = || {
                    let totals = if is_last {
                        self.cut_foot(shape, &mut text, line, &mut skipped)
                    } else {
                        Ok(())
                    };
                    skipped.comments += parser.parse(&text, line, &mut decoder)?;
                    totals.and_then(|()| decoder.finish_part(done))
                };
                if let Err(problem) = parse() {
                    lock(&chunker).stream = None;
                    return Err((line, problem));
                }
            }
        };
        let mut results = rayon::broadcast(work);
        // Every chunk before one that fails is parsed, so the earliest failure is the file's first.
        results.sort_by_key(|result| result.as_ref().err().map(|(line, _)| *line));
        let all: Vec<Skipped> =
            results.into_iter().collect::<Result<_, _>>().map_err(|(_, problem)| problem)?;
        let comments = all.iter().map(|skipped| skipped.comments).sum();
        let lines = [(lines_of_units, "units or notes under the header"), (comments, "comment")];
        let lines = lines.into_iter().filter(|(count, _)| *count > 0);
        let lines =
            lines.map(|(count, what)| format!(", {} of {what} skipped", counted(count, "line")));
        let foot = all.iter().find_map(|skipped| skipped.foot_line);
        let foot = foot.map(|line| format!(", footer from line {line} skipped"));
        Ok(lines.chain(foot).collect())
    }

    /// Takes notes off the end of the last chunk, which starts on `line`, and refuses totals there.
    fn cut_foot(
        &self,
        shape: Shape,
        text: &mut Vec<u8>,
        line: usize,
        skipped: &mut Skipped,
    ) -> Result<(), Problem> {
        let dialect = shape.dialect;
        let start =
            whole_records(&text[..text.len().saturating_sub(FOOT_BYTES)], dialect.delimiter);
        let Some(foot) = shape.foot(&text[start..], !self.is_new) else { return Ok(()) };
        let (Foot::Notes(offset) | Foot::Totals(offset, _)) = foot;
        text.truncate(start + offset);
        let line = *skipped.foot_line.insert(line + dialect.lines(text));
        match foot {
            Foot::Notes(_) => Ok(()),
            Foot::Totals(_, label) => Err(Problem::Totals(label).at("line", line)),
        }
    }
}

fn find_header(
    records: &[Record],
    dialect: Dialect,
    expected: &[String],
    purpose: Purpose,
) -> Start {
    let are_numbers =
        || !expected.is_empty() && expected.iter().all(|name| name.parse::<u8>().is_ok());
    match purpose {
        // Names that are numbers cannot be told from data, so the first record must hold them.
        Purpose::NewRows { fitted_has_header: true } if are_numbers() && !records.is_empty() => {
            Start { header: Some(0), data: 1 }
        }
        _ => {
            let needs_name = purpose == Purpose::NewRows { fitted_has_header: false };
            header::find(records, dialect, expected, needs_name)
        }
    }
}

fn check_decoded(header: &Record, text: &[u8], encoding: &'static Encoding) -> Result<(), Problem> {
    let is_suspect = encoding != UTF_8 || str::from_utf8(&text[header.start..header.end]).is_err();
    match header.cells.iter().find(|name| is_suspect && name.contains('\u{fffd}')) {
        Some(name) => Err(Problem::Undecodable { value: name.clone(), encoding: encoding.name() }),
        None => Ok(()),
    }
}

fn describe(delimiter: u8) -> String {
    match delimiter {
        ALIGNED => "aligned by spaces".into(),
        ONE_COLUMN => "one column".into(),
        b'\t' => "separated by tabs".into(),
        other => format!("separated by \"{}\"", other.escape_ascii()),
    }
}
