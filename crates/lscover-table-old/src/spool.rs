//! Parsed numbers, kept so that the text is read only once: in memory at first, then on disk.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use positioned_io::{RandomAccessFile, ReadAt, WriteAt};

use crate::Problem;

const MEMORY_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Spool {
    bytes: AtomicUsize,
    /// It has no name, so nothing is left behind however the process ends.
    file: OnceLock<io::Result<RandomAccessFile>>,
}

pub(crate) enum Stored {
    Memory(Vec<f64>),
    Disk { offset: usize },
}

impl Spool {
    pub fn store(&self, values: &[f64]) -> Result<Stored, Problem> {
        let offset = self.bytes.fetch_add(size_of_val(values), Ordering::Relaxed);
        let Some(offset) = offset.checked_sub(MEMORY_BYTES) else {
            return Ok(Stored::Memory(values.to_vec()));
        };
        let write = |mut file: &RandomAccessFile| {
            file.write_all_at(offset as u64, bytemuck::cast_slice(values))
        };
        self.file().and_then(write).map_err(Problem::Temporary)?;
        Ok(Stored::Disk { offset })
    }

    /// Fills `target` with the stored values from index `start` on.
    pub fn load(&self, stored: &Stored, start: usize, target: &mut [f64]) -> Result<(), Problem> {
        match stored {
            Stored::Memory(values) => target.copy_from_slice(&values[start..start + target.len()]),
            Stored::Disk { offset } => {
                let position = (offset + start * size_of::<f64>()) as u64;
                let read = |file: &RandomAccessFile| {
                    file.read_exact_at(position, bytemuck::cast_slice_mut(target))
                };
                self.file().and_then(read).map_err(Problem::Temporary)?;
            }
        }
        Ok(())
    }

    /// How many numbers are stored.
    pub fn len(&self) -> usize {
        self.bytes.load(Ordering::Relaxed) / size_of::<f64>()
    }

    fn file(&self) -> io::Result<&RandomAccessFile> {
        let create = || RandomAccessFile::try_new(tempfile::tempfile()?);
        self.file.get_or_init(create).as_ref().map_err(|error| error.kind().into())
    }
}
