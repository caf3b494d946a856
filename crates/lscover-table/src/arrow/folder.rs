//! The parts of a table that Spark, Dask or pyarrow wrote as a folder.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::error::Problem;

/// Partitions nest a few deep, and links may nest for ever.
const MAX_DEPTH: usize = 16;

/// The files below `folder`, with `part.2` before `part.10`. Names that start with `_` or `.` hold
/// metadata.
pub(crate) fn parts(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    if folder.join("_delta_log").exists() {
        return Err(Problem::Format("a Delta table, whose folder also holds deleted rows"));
    }
    let mut parts = Vec::new();
    collect(folder, 0, &mut parts)?;
    parts.sort_by_cached_key(|path| (natural_order(&path.to_string_lossy()), path.clone()));
    if parts.is_empty() {
        Err(Problem::Format("a folder with no Parquet files"))
    } else {
        Ok(parts)
    }
}

fn collect(folder: &Path, depth: usize, parts: &mut Vec<PathBuf>) -> Result<(), Problem> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('.') || name.starts_with('_') && !name.contains('=') {
            continue;
        }
        let mut magic = Vec::new();
        if path.is_dir() && depth < MAX_DEPTH {
            collect(&path, depth + 1, parts)?;
        } else if path.is_file()
            && File::open(&path)?.take(4).read_to_end(&mut magic).is_ok()
            && (magic == b"PAR1" || name.ends_with(".parquet"))
        {
            parts.push(path);
        }
    }
    Ok(())
}

/// Runs of digits, each after its length so that they sort by value, and the text between them.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}

/// The columns that a path such as `year=2024/part.parquet` stands for, and their cells.
pub(crate) fn partition(relative: &Path) -> (Vec<String>, Vec<String>) {
    let decoded = |text: &str| match text {
        "__HIVE_DEFAULT_PARTITION__" => String::new(),
        text => percent_decode_str(text).decode_utf8_lossy().into_owned(),
    };
    let folders = relative.parent().into_iter().flatten();
    let pairs = folders.filter_map(|folder| folder.to_str()?.split_once('='));
    pairs.map(|(name, cell)| (decoded(name), decoded(cell))).unzip()
}
