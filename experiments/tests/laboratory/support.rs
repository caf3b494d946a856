//! A scratch folder in which to run studies.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const DELIVERIES: &str = include_str!("../../../examples/deliveries.csv");

const STUDY: &str = r#"seed = 1
replicates = 200
test_points = 20
scenario = "regression"
n = [39]
levels = [0.9]
methods = ["empirical", "mirror"]
"#;

pub type Row = HashMap<String, String>;

pub struct Lab(tempfile::TempDir);

impl Lab {
    /// See [`Self::study`].
    pub fn new(changes: &str) -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        lab.study(changes);
        lab
    }

    /// Writes `s.toml`: a small study, in which each line of `changes` replaces its key's line.
    pub fn study(&self, changes: &str) {
        let key = |line: &str| line.split(' ').next().map(str::to_owned);
        let kept = STUDY
            .lines()
            .map(|line| changes.lines().find(|new| key(new) == key(line)).unwrap_or(line));
        let added = changes.lines().filter(|new| STUDY.lines().all(|line| key(line) != key(new)));
        self.write("s.toml", &kept.chain(added).collect::<Vec<_>>().join("\n"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Copies in the files of a folder beside these tests.
    pub fn copy_fixtures(&self, folder: &str) {
        let folder = format!("{}/tests/laboratory/{folder}", env!("CARGO_MANIFEST_DIR"));
        for (name, bytes) in self.files(&folder) {
            let path = self.0.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lscover-experiments"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.success(),
            "{line}: {printed}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        printed
    }

    /// The command must fail with this message, and change no file.
    pub fn refuses(&self, line: &str, message: &str) {
        let (before, output) = (self.files(""), self.command(line).output().unwrap());
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(error.contains(message), "expected {message:?} in {error:?}");
        assert!(matches!(output.status.code(), Some(1 | 2)) && self.files("") == before);
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// Runs the study afresh.
    pub fn summary(&self) -> Vec<Row> {
        self.run("run s.toml --out out --overwrite");
        self.table("out/summary.csv")
    }

    /// Every file under a folder, by its path from there.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        fn walk(folder: &Path) -> Vec<PathBuf> {
            let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
            paths.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
        }
        let root = self.path(folder);
        let read = |path: PathBuf| {
            (path.strip_prefix(&root).unwrap().into(), std::fs::read(&path).unwrap())
        };
        walk(&root).into_iter().map(read).collect()
    }
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// Coverage must be within four standard errors of `expected`, which was given to `precision`.
pub fn assert_coverage(row: &Row, expected: f64, precision: f64) {
    let gap = (number(row, "coverage") - expected).abs();
    assert!(gap <= 4.0 * number(row, "coverage_se") + precision, "expected {expected} in {row:?}");
}
