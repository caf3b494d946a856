//! A scratch folder in which to run the command.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_lscover");
pub const DELIVERIES: &str = include_str!("../../../../examples/deliveries.csv");
pub const PARQUET: &[u8] = include_bytes!("../fixtures/deliveries.parquet");
pub const WORKBOOK: &[u8] = include_bytes!("../fixtures/deliveries.xlsx");

pub type Table = Vec<HashMap<String, String>>;

pub struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder that holds the file `t.csv`.
    pub fn with(table: impl AsRef<[u8]>) -> Self {
        Self(tempfile::tempdir().unwrap()).and("t.csv", table)
    }

    pub fn and(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Temporary files go in the folder too, where a test can see any that are left.
    pub fn start(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("TMPDIR", self.0.path());
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.start(BINARY);
        command.args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, options: &str) -> Value {
        serde_json::from_str(&self.run(&format!("fit t.csv --json {options}"))).unwrap()
    }

    /// The command must fail with this message, and leave the folder as it was.
    pub fn refuses(&self, line: &str, message: &str) {
        let before = self.names();
        assert_refused(&self.command(line).output().unwrap(), message);
        assert_eq!(self.names(), before);
    }
}

pub fn assert_refused(output: &Output, message: &str) {
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(error.contains(message), "expected {message:?} in {error:?}");
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}", output.status);
}

pub fn table(text: &str) -> Table {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub fn numbers(table: &Table, column: &str) -> Vec<f64> {
    table.iter().map(|row| row[column].parse().unwrap()).collect()
}

pub fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (f, e) in found.iter().zip(expected) {
        assert!(
            f == e || (f - e).abs() <= 1e-9 * (1.0 + e.abs().min(1e300)),
            "{found:?}, not {expected:?}"
        );
    }
}

pub fn threshold(result: &Value) -> f64 {
    result["threshold"].as_f64().unwrap_or(f64::INFINITY)
}

pub fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// One of the reader's test files.
pub fn fixture_path(name: &str) -> PathBuf {
    repository().join("crates/lscover-table/tests/fixtures").join(name)
}

/// A header, and a line for each of `0..rows`.
pub fn generated(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..rows).map(line)).map(|line| line + "\n").collect()
}
