//! From the files that are named to a model and its new rows.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use lscover_model::answers::NewRows;
use lscover_model::{Error, Fitted, Options, Plan, SIGNATURE};
use lscover_table::{ReadOptions, Source};

use crate::terminal::Progress;

const SMALL_FILE_BYTES: u64 = 2 << 20;

pub fn fit(
    path: &Path,
    options: &Options,
    reading: &ReadOptions,
    progress: &Progress,
) -> Result<Fitted> {
    ensure!(
        !is_model(path),
        "{}: is a saved model, and this needs the table itself",
        path.display()
    );
    options.check()?;
    // On a small file, letting the checks read every column costs nothing that shows.
    let is_small =
        path.metadata().is_ok_and(|file| file.is_file() && file.len() < SMALL_FILE_BYTES);
    let options = &Options { inspects_all: options.inspects_all || is_small, ..options.clone() };
    let source = Source::open(path, reading, &options.expected_names())?;
    let plan = Plan::new(options, source.names()).map_err(|error| in_source(&source, error))?;
    let table =
        Arc::new(source.read(plan.needs(), &|done, total| progress.show("reading", done, total))?);
    let fitted = plan.fit(table.clone(), table.description(), progress.for_model());
    let mut fitted = fitted.map_err(|error| in_file(path, error))?;
    fitted.remember_reading(&table.options_for_new_rows());
    Ok(fitted)
}

/// Only a regular file is looked at, since looking would use up the start of a pipe.
pub fn is_model(path: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *SIGNATURE
}

pub fn load(path: &Path) -> Result<Fitted> {
    let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
    Fitted::load(&bytes).map_err(|error| in_file(path, error))
}

/// The new rows, read as the fitted ones were but for what `given` overrules, and how that was.
pub fn new_rows<'a>(
    fitted: &'a Fitted,
    path: &Path,
    given: ReadOptions,
    keep: &[String],
    progress: &Progress,
) -> Result<(NewRows<'a>, String)> {
    let earlier: ReadOptions = fitted.reading()?.unwrap_or_default();
    let reading = ReadOptions {
        decimal: given.decimal.or(earlier.decimal),
        missing_marks: given.missing_marks.or(earlier.missing_marks),
        encoding: given.encoding.or(earlier.encoding),
        precedent: earlier.precedent,
        ..given
    };
    let source =
        Source::open_new_rows(path, &reading, &fitted.expected_names(), fitted.had_header())?;
    let request =
        fitted.request(source.names(), keep).map_err(|error| in_source(&source, error))?;
    let table = source
        .read(request.needs(), &|done, total| progress.show("reading new rows", done, total))?;
    let description = table.description().to_owned();
    Ok((request.new_rows(Arc::new(table)), description))
}

/// Of the options for FILE, those that are meant for NEW too: its title and sheets are its own.
pub fn shared_with_new(file: &Path, new: &Path, reading: ReadOptions) -> Result<ReadOptions> {
    ensure!([file, new] != [Path::new("-"); 2], "only one of FILE and NEW can be standard input");
    Ok(ReadOptions { header: reading.header.filter(|&line| line == 0), sheet: None, ..reading })
}

/// Names the file of new rows, if the error is about one of its cells.
pub fn in_new(path: &Path, error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Error::Cell { .. }) => in_file(path, error),
        _ => error,
    }
}

fn in_file(path: &Path, error: impl Into<anyhow::Error>) -> anyhow::Error {
    let name = if path == Path::new("-") { Path::new("standard input") } else { path };
    error.into().context(name.display().to_string())
}

fn in_source(source: &Source, error: Error) -> anyhow::Error {
    match error {
        Error::Columns { reason } => source.error(reason).into(),
        other => other.into(),
    }
}
