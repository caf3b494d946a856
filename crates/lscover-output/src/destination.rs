//! Where the bytes for a path go.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::error::{Error, Problem, Result};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The file that writing to `path` would make or replace. Links are followed even to a file that is
/// not there yet, and no further than an open descriptor.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let parts = path.parent().zip(path.file_name());
        let (folder, name) = parts.ok_or(io::ErrorKind::InvalidFilename)?;
        let folder = fs::canonicalize(folder)?;
        let file = folder.join(name);
        match fs::read_link(&file) {
            Ok(target) if !is_descriptor(&file) => path = folder.join(target),
            _ => return Ok(file),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn is_descriptor(resolved: &Path) -> bool {
    let is_in_fd = resolved.parent().is_some_and(|folder| folder.ends_with("fd"));
    is_in_fd && (resolved.starts_with("/proc") || resolved.starts_with("/dev"))
}

/// Opens a device, a pipe or a file that the shell has opened for us. None of these may be replaced.
pub(crate) fn open_stream(path: &Path) -> io::Result<Option<File>> {
    match fs::metadata(path) {
        Err(_) => Ok(None),
        Ok(found) => match standard_stream(&found) {
            None if found.is_file() && !is_descriptor(&resolve(path)?) => Ok(None),
            None => File::options().append(true).open(path).map(Some),
            stream => Ok(stream),
        },
    }
}

/// Standard output or error, if it is this file. Opened anew it would have a position of its own,
/// and the two writers would overwrite each other.
#[cfg(unix)]
fn standard_stream(file: &fs::Metadata) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let streams = [io::stdout().as_fd(), io::stderr().as_fd()].map(|fd| fd.try_clone_to_owned());
    let is_same = |other: fs::Metadata| (other.dev(), other.ino()) == (file.dev(), file.ino());
    streams
        .into_iter()
        .flatten()
        .map(File::from)
        .find(|stream| stream.metadata().is_ok_and(is_same))
}

#[cfg(not(unix))]
fn standard_stream(_: &fs::Metadata) -> Option<File> {
    None
}

/// Whether `input` is this file under any name, or a folder that has it at any depth.
fn holds(input: &Path, file: &Handle, visited: &mut HashSet<PathBuf>) -> bool {
    if input.is_file() {
        return Handle::from_path(input).is_ok_and(|found| found == *file);
    }
    // Links may lead in a circle.
    let is_new = fs::canonicalize(input).is_ok_and(|folder| visited.insert(folder));
    let mut entries = fs::read_dir(input).into_iter().flatten().flatten();
    is_new && entries.any(|entry| holds(&entry.path(), file, visited))
}

/// Refuses an output that is an input under any name, standard input and the files of a folder
/// included, or another output.
pub fn check_outputs(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    let is_in = |input: &Path, file: &Handle| match input == Path::new("-") {
        true => Handle::stdin().is_ok_and(|found| found == *file),
        false => holds(input, file, &mut HashSet::new()),
    };
    for (index, output) in outputs.iter().enumerate() {
        if *output == Path::new("-") {
            return Err(Error::new(output, Problem::IsDash));
        }
        if output.is_file()
            && let Ok(file) = Handle::from_path(output)
            && inputs.iter().any(|input| is_in(input, &file))
        {
            return Err(Error::new(output, Problem::IsInput));
        }
        let destination = resolve(output).ok();
        if destination.is_some()
            && outputs[..index].iter().any(|other| resolve(other).ok() == destination)
        {
            return Err(Error::new(output, Problem::NamedTwice));
        }
    }
    Ok(())
}
