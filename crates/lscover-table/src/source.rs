//! Opening a file of any format, and reading the columns that are needed.

use std::path::{Path, PathBuf};

use lscover_columns::label::fold;
use lscover_columns::{Names, Need, Table, Want};

use crate::arrow::{ArrowSource, Container};
use crate::cell::{self, Lexicon};
use crate::column::decoder::Pass;
use crate::column::field::{Context, Declared, Field};
use crate::column::judge;
use crate::error::{Error, Problem, Result};
use crate::input::Input;
use crate::limits::MAX_FILE_COLUMNS;
use crate::options::{Precedent, Progress, Purpose, ReadOptions};
use crate::table::FileTable;
use crate::text::TextSource;
use crate::{totals, workbook};

/// A guess, a survey, the verdict, and one more for a decimal mark that another column shows.
const MAX_PASSES: usize = 5;

/// A file whose format and column names are known.
pub struct Source {
    path: PathBuf,
    options: ReadOptions,
    purpose: Purpose,
    /// `None` for a folder.
    input: Option<Input>,
    body: Body,
    description: String,
    /// The sheet that is read, and the others if the workbook leaves a choice.
    sheets: Option<(String, Vec<String>)>,
}

enum Body {
    Text(Box<TextSource>),
    Arrow(Box<ArrowSource>),
}

impl Source {
    /// Opens a file or a folder of Parquet parts to be fitted; `-` is standard input.
    /// `expected_names` help to tell the header from a title.
    pub fn open(path: &Path, options: &ReadOptions, expected_names: &[String]) -> Result<Self> {
        Self::open_for(Purpose::Fitting, path, options, expected_names)
            .map_err(|problem| Error::in_file(path, problem))
    }

    /// Opens rows to be predicted. Each is kept, even one that is empty or looks like totals, and a
    /// number may have no unit but that of the fitted rows.
    pub fn open_new_rows(
        path: &Path,
        options: &ReadOptions,
        expected_names: &[String],
        fitted_has_header: bool,
    ) -> Result<Self> {
        Self::open_for(Purpose::NewRows { fitted_has_header }, path, options, expected_names)
            .map_err(|problem| Error::in_file(path, problem))
    }

    fn open_for(
        purpose: Purpose,
        path: &Path,
        options: &ReadOptions,
        expected: &[String],
    ) -> Result<Self, Problem> {
        let input = (!path.is_dir()).then(|| Input::open(path)).transpose()?;
        let (body, sheets) = match &input {
            None => (Body::Arrow(ArrowSource::from_folder(path)?.into()), None),
            Some(input) => Body::open(input, purpose, options, expected)?,
        };
        let (names, mut description) = match &body {
            Body::Text(text) => (&text.names, text.description.clone()),
            Body::Arrow(arrow) => (&arrow.names, arrow.description.clone()),
        };
        if names.shown.len() > MAX_FILE_COLUMNS {
            return Err(Problem::TooManyColumns(names.shown.len()));
        }
        if let Some(compression) = input.as_ref().and_then(|input| input.compression) {
            description += &format!(", compressed by {compression}");
        }
        let (path, options) = (path.into(), options.clone());
        Ok(Self { path, options, purpose, input, body, description, sheets })
    }

    /// The names of all its columns.
    pub fn names(&self) -> &Names {
        match &self.body {
            Body::Text(text) => &text.names,
            Body::Arrow(arrow) => &arrow.names,
        }
    }

    /// How the file is read: its format, separator or sheet, and where its header is.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// A problem as this file's. For a column that is not found, it suggests any other sheets.
    pub fn error(&self, problem: impl Into<Problem>) -> Error {
        Error::in_file(&self.path, in_sheet(problem.into(), &self.sheets))
    }

    /// Reads one column for each need, on all threads.
    pub fn read(&self, needs: &[Need], progress: Progress<'_>) -> Result<FileTable> {
        let fields: Vec<Field> = needs.iter().map(|need| self.field(need)).collect();
        let table = self.read_fields(&fields, progress);
        let is_unchanged = self.input.as_ref().map_or(Ok(()), Input::check_unchanged);
        is_unchanged.and(table).map_err(|problem| self.error(problem))
    }

    fn field(&self, Need { column, want }: &Need) -> Field {
        let declared = match &self.body {
            Body::Text(_) => Declared::Nothing,
            Body::Arrow(arrow) => arrow.declared[*column],
        };
        let is_numeric = matches!(want, Want::Number(_));
        // A file with types has nulls, so its "NA" is text unless the user says otherwise.
        let has_marks = declared == Declared::Nothing || is_numeric;
        let marks = self.options.missing_marks.as_deref().or((!has_marks).then_some(&[]));
        let mut lexicon = Lexicon::with_marks(marks);
        lexicon.has_durations = is_numeric;
        lexicon.has_flags = is_numeric && self.purpose != Purpose::Fitting;
        lexicon.has_padded_codes = self.sheets.is_some() && !is_numeric;
        let name = self.names().shown[*column].clone();
        let labels = self.options.precedent.marks_as_labels.iter();
        let labels = labels.filter(|(column, _)| *column == fold(&name));
        lexicon.labels = labels.map(|(_, label)| label.clone()).collect();
        Field { name, column: *column, want: want.clone(), declared, lexicon }
    }

    fn text(&self) -> Option<&TextSource> {
        if let Body::Text(text) = &self.body { Some(text) } else { None }
    }

    fn delimiter(&self) -> Option<u8> {
        self.text().filter(|_| self.sheets.is_none()).map(TextSource::delimiter)
    }

    fn read_fields(&self, fields: &[Field], progress: Progress<'_>) -> Result<FileTable, Problem> {
        let (text, precedent) = (self.text(), &self.options.precedent);
        let context = Context {
            delimiter: self.delimiter(),
            has_own_delimiter: self.delimiter().is_some()
                && self.delimiter() != precedent.delimiter
                && self.names().shown.len() > 1,
            decimal: self.options.decimal,
            encoding: text.map_or(encoding_rs::UTF_8, |text| text.encoding),
            is_new: self.purpose != Purpose::Fitting,
            place: if text.is_some() { "line" } else { "row" },
        };
        let sample = text.map(|text| text.sample()).unwrap_or_default();
        let mut readings = judge::guess(fields, &sample, context);
        for _ in 0..MAX_PASSES {
            let pass = Pass::new(fields, &readings, context);
            let skipped = match &self.body {
                Body::Text(text) => text.read(&pass, &precedent.units, progress)?,
                Body::Arrow(arrow) => arrow.read(&pass, progress).map(|()| String::new())?,
            };
            let read = pass.finish();
            let tallies = read.0.iter().map(|column| &column.tally);
            let verdicts = judge::review(fields, &readings, tallies, context)?;
            if verdicts.iter().map(|(reading, _)| reading).eq(&readings) {
                return self
                    .complete(FileTable::new(fields, verdicts, read, context.place), &skipped);
            }
            readings = verdicts.into_iter().map(|(reading, _)| reading).collect();
        }
        Err(Problem::Changed)
    }

    fn complete(&self, mut table: FileTable, skipped: &str) -> Result<FileTable, Problem> {
        if table.rows() == 0 {
            return Err(Problem::Empty);
        }
        if self.purpose == Purpose::Fitting {
            totals::check_sums(&table)?;
        }
        let labels = table.columns().iter().flat_map(|column| &column.labels);
        let is_ascii = labels.chain(&self.names().written).all(|text| text.is_ascii());
        let encoding = match &self.body {
            // A byte-order mark speaks for its own file, and plain letters show no encoding.
            Body::Text(text) if self.sheets.is_none() && !is_ascii => {
                Some(text.encoding).filter(|encoding| encoding.is_ascii_compatible())
            }
            _ => None,
        };
        let mut marks_as_labels = Vec::new();
        for column in table.columns() {
            let marks = column.labels.iter().filter(|label| cell::is_usual_mark(label));
            marks_as_labels.extend(marks.map(|label| (fold(&column.name), label.clone())));
        }
        let units = self.text().map(TextSource::units).unwrap_or_default();
        table.description = format!("{}{skipped}", self.description);
        table.for_new_rows = ReadOptions {
            decimal: self.options.decimal,
            missing_marks: self.options.missing_marks.clone(),
            encoding: self.options.encoding.clone().or(encoding.map(|found| found.name().into())),
            precedent: Precedent { delimiter: self.delimiter(), units, marks_as_labels },
            ..ReadOptions::default()
        };
        Ok(table)
    }
}

type Sheets = Option<(String, Vec<String>)>;

impl Body {
    fn open(
        input: &Input,
        purpose: Purpose,
        options: &ReadOptions,
        expected: &[String],
    ) -> Result<(Self, Sheets), Problem> {
        let arrow = |container| ArrowSource::from_file(input.file()?, container).map(Box::new);
        let body = match &input.start(8)?[..] {
            [b'P', b'A', b'R', b'1', ..] => Self::Arrow(arrow(Container::Parquet)?),
            b"ARROW1\0\0" => Self::Arrow(arrow(Container::IpcFile)?),
            [0xff, 0xff, 0xff, 0xff, ..] => Self::Arrow(arrow(Container::IpcStream)?),
            magic @ ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..]) => {
                let sheet =
                    workbook::read(input.file()?, magic[0] == b'P', options.sheet.as_deref())?;
                let (text, name) = (Input::in_memory(sheet.text), sheet.name);
                let text = TextSource::open(text, Some(&name), purpose, options, expected);
                let sheets = Some((name, sheet.others));
                let text = text.map_err(|problem| in_sheet(problem, &sheets))?;
                return Ok((Self::Text(text.into()), sheets));
            }
            [b'B', b'Z', b'h', _, b'1', b'A', ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                let found = "bzip2 or xz; pipe it through its program, and name the file `-`";
                return Err(Problem::Format(found));
            }
            _ => Self::Text(
                TextSource::open(input.clone(), None, purpose, options, expected)?.into(),
            ),
        };
        Ok((body, None))
    }
}

/// Suggests another sheet, if this may be the wrong one.
fn in_sheet(problem: Problem, sheets: &Sheets) -> Problem {
    let is_absence = matches!(
        problem,
        Problem::Empty | Problem::Columns(lscover_columns::Error::NoColumn { .. })
    );
    match sheets.clone() {
        Some((sheet, others)) if is_absence && !others.is_empty() => {
            Problem::InSheet { sheet, others, problem: Box::new(problem) }
        }
        _ => problem,
    }
}
