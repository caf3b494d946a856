//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::destination::{open_stream, resolve};
use crate::error::{Error, Result};

/// How the name of a temporary file starts.
const PREFIX: &str = ".lscover-";

/// The temporary files that an interrupt must remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is written beside its destination, and takes its place in [`Self::commit`].
/// Dropped before that, it leaves nothing. A device, a pipe or `/dev/stdout` is written through.
pub struct OutputFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// The temporary file and its destination; `None` for what is written through.
    pending: Option<(TempPath, PathBuf)>,
}

impl OutputFile {
    /// Fails if `path` or its folder cannot be written.
    pub fn create(path: &Path) -> Result<Self> {
        let create = || -> io::Result<_> {
            if let Some(stream) = open_stream(path)? {
                return Ok((stream, None));
            }
            let destination = resolve(path)?;
            // A rename would replace even a read-only file, so ask for it as the shell does.
            let permissions = match File::options().write(true).open(&destination) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                existing => Some(existing?.metadata()?.permissions()),
            };
            let mut unfinished = unfinished();
            let (file, temporary) = tempfile::Builder::new()
                .prefix(PREFIX)
                .make_in(destination.with_file_name(""), |at| File::create_new(at))?
                .into_parts();
            permissions.map(|permissions| file.set_permissions(permissions)).transpose()?;
            unfinished.push(temporary.to_path_buf());
            Ok((file, Some((temporary, destination))))
        };
        let (file, pending) = create().map_err(|error| Error::new(path, error))?;
        Ok(Self { path: path.into(), writer: BufWriter::new(file), pending })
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
        self.writer.write_all(bytes).map_err(|error| Error::new(&self.path, error))
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        Self::commit_all(vec![self])
    }

    /// Puts the files in place once all are on the disk, so that neither a full disk nor a machine
    /// that is lost leaves a short file under an output's name.
    pub fn commit_all(mut files: Vec<Self>) -> Result<()> {
        for file in &mut files {
            file.sync().map_err(|error| Error::new(&file.path, error))?;
        }
        let mut unfinished = unfinished();
        for Self { path, pending, .. } in files {
            if let Some((temporary, destination)) = pending {
                unfinished.retain(|other| **other != *temporary);
                temporary.persist(destination).map_err(|failed| Error::new(&path, failed.error))?;
            }
        }
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        if self.pending.is_some() { self.writer.get_ref().sync_data() } else { Ok(()) }
    }
}

/// Removes the temporary files that a killed process left in `folder`. Nothing else may be writing
/// there.
pub fn remove_unfinished(folder: &Path) -> Result<()> {
    let remove = |entry: io::Result<fs::DirEntry>| match entry? {
        entry if entry.file_name().to_string_lossy().starts_with(PREFIX) => {
            fs::remove_file(entry.path())
        }
        _ => Ok(()),
    };
    let removed = fs::read_dir(folder).and_then(|mut entries| entries.try_for_each(remove));
    removed.map_err(|error| Error::new(folder, error))
}
