//! A file's bytes, decompressed, and readable from the start as often as is needed.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use positioned_io::{Cursor, ReadAt};
use tempfile::SpooledTempFile;

use crate::error::Problem;

/// So much of a pipe's bytes are kept in memory, and more on disk.
const PIPE_MEMORY_BYTES: usize = 8 << 20;

pub(crate) type Stream = Box<dyn Read + Send>;

#[derive(Clone)]
pub(crate) struct Input {
    bytes: Bytes,
    pub compression: Option<&'static str>,
}

#[derive(Clone)]
enum Bytes {
    /// With its size and time when it was opened.
    File(Arc<File>, Stamp),
    Pipe(Arc<Mutex<Recording>>),
    Memory(Arc<Vec<u8>>),
}

type Stamp = (u64, Option<SystemTime>);

/// A pipe, and a copy of what has come through it.
struct Recording {
    pipe: Stream,
    copy: SpooledTempFile,
    length: u64,
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let recorded = |pipe: Stream| {
            let copy = SpooledTempFile::new(PIPE_MEMORY_BYTES);
            Bytes::Pipe(Arc::new(Mutex::new(Recording { pipe, copy, length: 0 })))
        };
        let bytes = match (path != Path::new("-")).then(|| File::open(path)).transpose()? {
            None => recorded(Box::new(io::stdin())),
            Some(file) if !file.metadata()?.is_file() => recorded(Box::new(file)),
            Some(file) => stamp(&file).map(|stamp| Bytes::File(Arc::new(file), stamp))?,
        };
        let mut input = Self { bytes, compression: None };
        input.compression = match input.start(4)?[..] {
            [0x1f, 0x8b, ..] => Some("gzip"),
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Some("zstd"),
            _ => None,
        };
        Ok(input)
    }

    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { bytes: Bytes::Memory(Arc::new(bytes)), compression: None }
    }

    pub fn stream(&self) -> io::Result<Stream> {
        let bytes = Cursor::new(self.bytes.clone());
        Ok(match self.compression {
            None => Box::new(bytes),
            Some("gzip") => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            Some(_) => Box::new(zstd::Decoder::new(bytes)?),
        })
    }

    /// The first `length` bytes, or all if there are fewer.
    pub fn start(&self, length: usize) -> Result<Vec<u8>, Problem> {
        let mut start = Vec::new();
        let read = self.stream()?.take(length as u64).read_to_end(&mut start);
        read.map_err(|error| self.problem(error))?;
        Ok(start)
    }

    /// The bytes as a file, for formats that are not read from start to end.
    pub fn file(&self) -> Result<File, Problem> {
        let mut file = match (&self.bytes, self.compression) {
            (Bytes::File(file, _), None) => file.try_clone()?,
            _ => {
                let mut copy = tempfile::tempfile().map_err(Problem::Temporary)?;
                io::copy(&mut self.stream()?, &mut copy).map_err(|error| self.problem(error))?;
                copy
            }
        };
        file.rewind()?;
        Ok(file)
    }

    /// The length of [`Self::stream`], if it is known.
    pub fn size(&self) -> Option<u64> {
        match (&self.bytes, self.compression) {
            (Bytes::File(_, (size, _)), None) => Some(*size),
            (Bytes::Memory(bytes), _) => Some(bytes.len() as u64),
            _ => None,
        }
    }

    /// What a failure to read [`Self::stream`] means.
    pub fn problem(&self, error: io::Error) -> Problem {
        match (error.downcast::<Problem>(), self.compression) {
            (Ok(problem), _) => problem,
            (Err(error), Some(format)) if error.raw_os_error().is_none() => {
                Problem::damaged(format, error)
            }
            (Err(error), _) => error.into(),
        }
    }

    pub fn check_unchanged(&self) -> Result<(), Problem> {
        match &self.bytes {
            Bytes::File(file, before) if stamp(file)? != *before => Err(Problem::Changed),
            _ => Ok(()),
        }
    }
}

fn stamp(file: &File) -> io::Result<Stamp> {
    file.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

impl ReadAt for Bytes {
    fn read_at(&self, position: u64, bytes: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file, _) => file.read_at(position, bytes),
            Self::Memory(all) => all.read_at(position, bytes),
            Self::Pipe(recording) => {
                recording.lock().unwrap_or_else(PoisonError::into_inner).read_at(position, bytes)
            }
        }
    }
}

impl Recording {
    /// Readers go from start to end, so `position` is never past what is recorded.
    fn read_at(&mut self, position: u64, bytes: &mut [u8]) -> io::Result<usize> {
        self.copy.seek(SeekFrom::Start(position))?;
        if position < self.length {
            return self.copy.read(bytes);
        }
        let count = self.pipe.read(bytes)?;
        if count == 0 && !bytes.is_empty() {
            // A terminal would wait for more.
            self.pipe = Box::new(io::empty());
        }
        let copied = self.copy.write_all(&bytes[..count]);
        copied.map_err(|error| io::Error::other(Problem::Temporary(error)))?;
        self.length += count as u64;
        Ok(count)
    }
}
