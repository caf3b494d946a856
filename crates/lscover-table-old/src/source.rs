//! Opening a file of any format, and a first look at it.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use crate::decoder::{Part, Plan};
use crate::names::Names;
use crate::parquet::ParquetSource;
use crate::profile::Profile;
use crate::text::TextSource;
use crate::{Decimal, MAX_FILE_COLUMNS, Problem, cell, workbook};

/// The rows from which the kind of each column is judged.
pub(crate) const SAMPLE_ROWS: usize = 2000;

/// What to do where a file's own content leaves doubt. `None` works it out.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The separator; a space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The line of the header, from 1; 0 for no header.
    pub header: Option<usize>,
    /// The sheet of a workbook; the first that is not hidden by default.
    pub sheet: Option<String>,
}

/// Told the amount of a file that is read, and the whole if it is known.
pub type Progress<'a> = &'a (dyn Fn(u64, Option<u64>) + Sync);

/// A file's columns and first rows.
pub(crate) struct Sample {
    pub names: Names,
    pub rows: Vec<Vec<String>>,
    /// Whether those are all its rows.
    pub is_whole: bool,
    /// The separator of a text file. Cells of a binary file share no convention for numbers.
    pub delimiter: Option<u8>,
    /// How the file was read, for the user to check.
    pub description: String,
}

impl Sample {
    pub fn profile(&self, column: usize) -> Profile<'_> {
        Profile::new(&self.rows, column)
    }

    /// A column's decimal mark: what its own cells show, or else what the rest of the file does.
    pub fn decimal(
        &self,
        column: usize,
        elsewhere: impl FnOnce() -> Option<Decimal>,
    ) -> Result<Decimal, Problem> {
        let profile = self.profile(column);
        if let Some(decimal) =
            profile.decimal().or_else(|| self.delimiter.and_then(|_| elsewhere()))
        {
            return Ok(decimal);
        }
        // Where spreadsheets write decimal commas, they write 1.200 for twelve hundred.
        let may_group_by_points = match self.delimiter {
            Some(b';') => true,
            Some(b'\t') => profile.has_whole_numbers(),
            _ => false,
        };
        let with_point = profile.number_with('.').filter(|cell| {
            may_group_by_points && cell::number(cell.as_bytes(), Decimal::Comma).is_some()
        });
        match (profile.number_with(','), with_point) {
            (None, None) => Ok(Decimal::Point),
            (Some(_), _) if self.delimiter == Some(b';') => Ok(Decimal::Comma),
            (Some(value), _) | (_, Some(value)) => Err(Problem::AmbiguousNumber {
                column: self.names.shown[column].clone(),
                value: value.into(),
            }),
        }
    }
}

enum Body {
    Text(TextSource),
    Parquet(ParquetSource),
}

pub(crate) struct Source {
    pub sample: Sample,
    /// The sheet that is read and the others, if the workbook leaves a choice.
    pub sheets: Option<(String, Vec<String>)>,
    body: Body,
    /// A regular file, with its size and time when it was opened.
    watched: Option<(File, Stamp)>,
}

type Stamp = (u64, Option<SystemTime>);

fn stamp(file: &File) -> std::io::Result<Stamp> {
    file.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

impl Source {
    /// `expected` holds names that help to tell the header from a title. `-` is standard input.
    pub fn open(path: &Path, options: &ReadOptions, expected: &[String]) -> Result<Self, Problem> {
        let mut watched = None;
        let mut input: Box<dyn Read + Send> = if path == Path::new("-") {
            Box::new(std::io::stdin())
        } else {
            let file = File::open(path)?;
            if file.metadata()?.is_file() {
                watched = Some((file.try_clone()?, stamp(&file)?));
            }
            Box::new(file)
        };
        let mut magic = Vec::new();
        input.by_ref().take(4).read_to_end(&mut magic)?;
        let mut input = Cursor::new(magic.clone()).chain(input);
        let mut seekable = || -> Result<File, Problem> {
            let mut file = match &watched {
                Some((file, _)) => file.try_clone()?,
                None => {
                    let mut copy = tempfile::tempfile().map_err(Problem::Temporary)?;
                    std::io::copy(&mut input, &mut copy).map_err(Problem::Temporary)?;
                    copy
                }
            };
            file.rewind()?;
            Ok(file)
        };
        let mut sheets = None;
        let (body, sample) = match magic.as_slice() {
            b"PAR1" => ParquetSource::open(seekable()?)
                .map(|(body, sample)| (Body::Parquet(body), sample))?,
            b"PK\x03\x04" => {
                let (text, sheet, others) =
                    workbook::to_text(seekable()?, options.sheet.as_deref())?;
                sheets = (!others.is_empty()).then(|| (sheet.clone(), others));
                let (body, sample) = TextSource::from_sheet(text, &sheet, options, expected)?;
                (Body::Text(body), sample)
            }
            b"\xd0\xcf\x11\xe0" => {
                return Err(Problem::Format("an old or encrypted workbook; save it as xlsx"));
            }
            [0x1f, 0x8b, ..] => {
                return Err(Problem::Format(
                    "gzip; pipe it through `gzip -dc`, and name the file `-`",
                ));
            }
            _ => {
                let size = watched.as_ref().map(|(_, (size, _))| *size);
                let (body, sample) = TextSource::open(Box::new(input), size, options, expected)?;
                (Body::Text(body), sample)
            }
        };
        match sample.names.shown.len() {
            _ if sample.rows.is_empty() => Err(Problem::Empty.in_sheet(sheets)),
            width if width > MAX_FILE_COLUMNS => Err(Problem::TooManyColumns(width)),
            _ => Ok(Self { sample, sheets, body, watched }),
        }
    }

    /// Parses the whole file on all threads. The parts come in the file's order.
    pub fn read(self, plan: &Plan<'_>, progress: Progress<'_>) -> Result<Vec<Part>, Problem> {
        let parts = match self.body {
            Body::Text(text) => text.read(plan, progress),
            Body::Parquet(parquet) => parquet.read(plan, progress),
        };
        match self.watched {
            Some((file, before)) if stamp(&file)? != before => Err(Problem::Changed),
            _ => parts,
        }
    }
}
