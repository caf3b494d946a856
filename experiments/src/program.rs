//! An outside program: it reads one CSV on standard input, and writes one on standard output.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::values::Count;

/// The most that a program may print for each number asked of it, beyond a first megabyte.
const BYTES_PER_NUMBER: u64 = 1000;
/// How much of its standard error is shown when it fails.
const SHOWN_BYTES: u64 = 1500;

/// A table of `[programs]` in a study file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// The program and its arguments. No shell reads them.
    pub command: Vec<String>,
    pub label: Option<String>,
    /// For a method: whether the verdict holds it to the level.
    #[serde(default)]
    pub guaranteed: bool,
    /// A program that has these is a scenario.
    pub features: Option<Count<0, 2000>>,
    pub exchangeable: Option<bool>,
    /// The most replicates in one call, and the most seconds that a call may take.
    batch: Option<Count<1, 1_000_000>>,
    timeout: Option<Count<1, 10_000_000>>,
    #[serde(skip)]
    pub name: String,
    /// Where it runs.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// What a program wrote.
pub struct Answer {
    header: csv::StringRecord,
    rows: Vec<csv::StringRecord>,
}

impl Program {
    pub fn batch(&self) -> u64 {
        self.batch.map_or(100, |batch| batch.0 as u64)
    }

    /// The words of its command that name files by a relative path, such as its script.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let is_script =
            |(position, word): &(usize, &String)| *position > 0 || Path::new(word).is_relative();
        let words = self.command.iter().enumerate().filter(is_script);
        words.map(|(_, word)| self.folder.join(word)).filter(|path| path.is_file())
    }

    /// Runs it on `request`, and has `read` take an answer of `rows` rows and about `columns` columns.
    pub fn ask<T>(
        &self,
        arguments: &[String],
        request: &[u8],
        (rows, columns): (usize, usize),
        read: impl FnOnce(Answer) -> Result<T>,
    ) -> Result<T> {
        let most_bytes = (1 << 20) + BYTES_PER_NUMBER * (rows * columns) as u64;
        let answer = || {
            let mut reader = csv::ReaderBuilder::new()
                .trim(csv::Trim::All)
                .from_reader(self.run(arguments, request, most_bytes)?);
            let header = reader.headers().context("its output is not CSV")?.clone();
            let start = || {
                let first = header.iter().collect::<Vec<_>>().join(",");
                format!("its first line is \"{first:.80}\", and any logs must go to standard error")
            };
            let found: Result<Vec<_>, _> = reader.records().collect();
            let found = found.with_context(|| format!("its output is not CSV; {}", start()))?;
            ensure!(
                found.len() == rows,
                "expected a header and {rows} rows, found {}; {}",
                found.len(),
                start()
            );
            read(Answer { header, rows: found })
        };
        answer().with_context(|| format!("the program `{}`", self.name))
    }

    /// Files stand in for pipes, so that a program that reads or writes nothing blocks no one.
    fn run(&self, arguments: &[String], request: &[u8], most_bytes: u64) -> Result<File> {
        let [mut input, mut output, mut errors] =
            [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        input.write_all(request)?;
        input.rewind()?;
        let folder = std::path::absolute(Path::new(".").join(&self.folder))?;
        let first = Path::new(&self.command[0]);
        let mut command = Command::new(if first.components().count() > 1 {
            folder.join(first)
        } else {
            first.into()
        });
        command
            .args(self.command[1..].iter().chain(arguments))
            .current_dir(folder)
            .stdin(input)
            .stdout(output.try_clone()?)
            .stderr(errors.try_clone()?);
        #[cfg(unix)]
        let _group = Group::around(&mut command)?;
        let mut child =
            command.spawn().with_context(|| format!("cannot start {}", first.display()))?;
        let problem = match self.wait(&mut child, [&output, &errors], most_bytes) {
            Ok(status) if status.success() => return Ok(output.rewind().map(|()| output)?),
            Ok(status) => format!("it ended with {status}"),
            Err(error) => {
                child.kill().and(child.wait())?;
                error.to_string()
            }
        };
        let mut last = Vec::new();
        errors
            .seek(std::io::SeekFrom::Start(errors.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
        errors.take(SHOWN_BYTES).read_to_end(&mut last)?;
        match String::from_utf8_lossy(&last).trim() {
            "" => bail!(problem),
            words => bail!("{problem}. Its last words:\n{words}"),
        }
    }

    fn wait(&self, child: &mut Child, written: [&File; 2], most_bytes: u64) -> Result<ExitStatus> {
        let (start, seconds) = (Instant::now(), self.timeout.map_or(600, |limit| limit.0 as u64));
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            ensure!(
                start.elapsed().as_secs() < seconds,
                "it gave no answer in {seconds} s, and was stopped; if it is only slow, raise `timeout` or lower `batch`"
            );
            let sizes = [written[0].metadata()?.len(), written[1].metadata()?.len() >> 6];
            ensure!(
                sizes.iter().all(|&size| size <= most_bytes),
                "it printed far more than an answer needs, and was stopped"
            );
            std::thread::sleep(
                (start.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            );
        }
    }
}

/// The process group of one call, with everything that the program starts. Its leader kills it when
/// a pipe from this process closes: on a drop, or when this process ends in any way.
#[cfg(unix)]
struct Group(Child);

#[cfg(unix)]
impl Group {
    fn around(command: &mut Command) -> Result<Self> {
        use std::os::unix::process::CommandExt;
        let leader = Command::new("/bin/sh")
            .args(["-c", "read -r line; kill -s KILL 0"])
            .stdin(std::process::Stdio::piped())
            .process_group(0)
            .spawn()
            .context("cannot start /bin/sh")?;
        command.process_group(leader.id().cast_signed());
        Ok(Self(leader))
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

impl Answer {
    pub fn has(&self, column: &str) -> bool {
        self.header.iter().any(|name| name == column)
    }

    /// A column's numbers, which must all be as `expected` says and `is_valid` tests.
    pub fn numbers(
        &self,
        column: &str,
        expected: &str,
        is_valid: fn(f64) -> bool,
    ) -> Result<Vec<f64>> {
        let Some(position) = self.header.iter().position(|name| name == column) else {
            bail!(
                "expected a column `{column}`, found {}",
                lscover_columns::text::list(&self.header, 8)
            );
        };
        let number = |(row, record): (usize, &csv::StringRecord)| {
            let cell = &record[position];
            cell.parse().ok().filter(|&value| is_valid(value)).with_context(|| {
                format!(
                    "expected {expected} in row {} of `{column}`, found \"{cell:.40}\"",
                    row + 1
                )
            })
        };
        self.rows.iter().enumerate().map(number).collect()
    }
}
