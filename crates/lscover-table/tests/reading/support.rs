//! Reading a file, and seeing its cells as text.

use std::path::{Path, PathBuf};

use lscover_columns::{Column, Kind, Need, Table, Want};
use lscover_table::{FileTable, ReadOptions, Result, Source};
use tempfile::NamedTempFile;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn saved(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

/// Every column of a file whose header has a `y`, if it has one.
pub fn read_with(path: impl AsRef<Path>, options: &ReadOptions, want: Want) -> Result<FileTable> {
    let source = Source::open(path.as_ref(), options, &["y".into()])?;
    let need = |column| Need { column, want: want.clone() };
    source.read(&(0..source.names().shown.len()).map(need).collect::<Vec<_>>(), &|_, _| {})
}

pub fn try_read(text: impl AsRef<[u8]>) -> Result<FileTable> {
    read_with(saved(text), &ReadOptions::default(), Want::Any)
}

pub fn read(text: impl AsRef<[u8]>) -> FileTable {
    try_read(text).unwrap()
}

pub fn read_fixture(name: &str) -> FileTable {
    read_with(fixture(name), &ReadOptions::default(), Want::Any).unwrap()
}

/// Reads the columns of `fitted` that are named, as a model would.
pub fn read_new(fitted: &FileTable, names: &[&str], text: impl AsRef<[u8]>) -> Result<FileTable> {
    let expected: Vec<String> = names.iter().map(|&name| name.into()).collect();
    let file = saved(text);
    let source =
        Source::open_new_rows(file.path(), &fitted.options_for_new_rows(), &expected, true)?;
    let need = |name: &&str| {
        let Column { kind, notation, .. } = column(fitted, name).clone();
        let want = if kind == Kind::Number { Want::Number(notation) } else { Want::Category };
        Need { column: source.names().find(name).unwrap(), want }
    };
    source.read(&names.iter().map(need).collect::<Vec<_>>(), &|_, _| {})
}

pub fn column<'a>(table: &'a FileTable, name: &str) -> &'a Column {
    table.columns().iter().find(|column| column.name == name).expect(name)
}

pub fn cells(table: &FileTable, name: &str) -> Vec<f64> {
    let position = table.columns().iter().position(|column| column.name == name).expect(name);
    let mut cells = Vec::new();
    table.read(0..table.rows(), &[position], &mut cells).unwrap();
    assert_eq!(column(table, name).missing, cells.iter().filter(|cell| cell.is_nan()).count());
    cells
}

pub fn shown(table: &FileTable, name: &str) -> Vec<String> {
    cells(table, name).into_iter().map(|cell| column(table, name).show(cell)).collect()
}

/// The name, kind and cells of each column.
pub fn contents(table: &FileTable) -> Vec<(String, Kind, Vec<String>)> {
    table.columns().iter().map(|c| (c.name.clone(), c.kind, shown(table, &c.name))).collect()
}

#[track_caller]
pub fn assert_refused(result: Result<FileTable>, message: &str) {
    let error = result.map(|table| table.description().to_owned()).unwrap_err().to_string();
    assert!(error.contains(message), "expected {message:?} in {error:?}");
}

/// A table of `cells` in column `x`, beside whole numbers in `y`.
pub fn table_of(delimiter: char, cells: &[impl AsRef<str>]) -> String {
    let row = |(row, cell): (usize, &str)| match cell.contains(delimiter) {
        true => format!("\"{cell}\"{delimiter}{}\n", row % 7),
        false => format!("{cell}{delimiter}{}\n", row % 7),
    };
    let rows = cells.iter().map(AsRef::as_ref).enumerate().map(row);
    format!("x{delimiter}y\n") + &rows.collect::<String>()
}

pub fn made(rows: usize, cell: impl Fn(usize) -> String) -> Vec<String> {
    (0..rows).map(cell).collect()
}

/// `cells` are between bars.
pub fn cycled(rows: usize, cells: &str) -> Vec<String> {
    cells.split('|').cycle().take(rows).map(str::to_owned).collect()
}
