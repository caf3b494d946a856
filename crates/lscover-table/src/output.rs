//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::{Problem, Result};

/// The temporary files that an interrupt must remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is written beside its destination, and takes its place in [`Self::commit`].
/// Dropped before that, it leaves nothing.
pub struct OutputFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// The temporary file and its destination; `None` for a device or a pipe, written directly.
    pending: Option<(TempPath, PathBuf)>,
}

impl OutputFile {
    /// Fails if the folder of `path` cannot be written.
    pub fn create(path: &Path) -> Result<Self> {
        let create = || -> io::Result<Self> {
            let existing = fs::metadata(path).ok();
            if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
                return Ok(Self {
                    path: path.into(),
                    writer: BufWriter::new(File::create(path)?),
                    pending: None,
                });
            }
            let destination = resolve(path)?;
            let mut unfinished = unfinished();
            let folder = destination.parent().unwrap_or(Path::new("."));
            let temporary = tempfile::Builder::new()
                .prefix(".lscover-")
                .make_in(folder, |at| File::create_new(at))?;
            let (file, temporary) = temporary.into_parts();
            if let Some(existing) = existing {
                file.set_permissions(existing.permissions())?;
            }
            unfinished.push(temporary.to_path_buf());
            Ok(Self {
                path: path.into(),
                writer: BufWriter::new(file),
                pending: Some((temporary, destination)),
            })
        };
        create().map_err(|error| Problem::Io(error).in_file(path))
    }

    /// A file of these bytes, still to be committed.
    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut file = Self::create(path)?;
        file.append(bytes)?;
        Ok(file)
    }

    /// Writes a whole file.
    pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
        Self::holding(path, bytes)?.commit()
    }

    /// Adds to the file.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).map_err(|error| Problem::Io(error).in_file(&self.path))
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        Self::commit_all(vec![self])
    }

    /// Puts the files in place once all are written, so that a full disk replaces none of them.
    pub fn commit_all(mut files: Vec<Self>) -> Result<()> {
        for Self { path, writer, .. } in &mut files {
            writer.flush().map_err(|error| Problem::Io(error).in_file(path))?;
        }
        let mut unfinished = unfinished();
        for Self { path, pending, .. } in files {
            if let Some((temporary, destination)) = pending {
                unfinished.retain(|other| **other != *temporary);
                temporary
                    .persist(destination)
                    .map_err(|failure| Problem::Io(failure.error).in_file(&path))?;
            }
        }
        Ok(())
    }
}

/// The file that writing to `path` would replace, through any links.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| {
        let absolute = std::path::absolute(path)?;
        let parts = absolute.parent().zip(absolute.file_name());
        let (folder, name) = parts.ok_or(io::ErrorKind::InvalidFilename)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

/// Refuses an output that is an input under any name, standard input included, or another output.
pub fn check_outputs(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    let open = |path: &Path| match path == Path::new("-") {
        true => same_file::Handle::stdin().ok(),
        false => path.is_file().then(|| same_file::Handle::from_path(path).ok()).flatten(),
    };
    for (index, output) in outputs.iter().enumerate() {
        if *output == Path::new("-") {
            return Err(Problem::OutputIsDash.in_file(output));
        }
        if output.is_file()
            && inputs.iter().any(|input| open(input).is_some() && open(input) == open(output))
        {
            return Err(Problem::OutputIsInput.in_file(output));
        }
        let destination = resolve(output).ok();
        if destination.is_some()
            && outputs[..index].iter().any(|other| resolve(other).ok() == destination)
        {
            return Err(Problem::OutputTwice.in_file(output));
        }
    }
    Ok(())
}
