//! The batches of a Parquet or Arrow IPC file.

use std::fs::File;
use std::io::{self, BufReader};
use std::sync::Arc;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use positioned_io::{Cursor, ReadAt, Size, SizeCursor};

use crate::error::Problem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Container {
    Parquet,
    IpcFile,
    IpcStream,
}

impl Container {
    pub fn name(self) -> &'static str {
        if self == Self::Parquet { "Parquet" } else { "Arrow" }
    }
}

pub(crate) struct Opened {
    file: SharedFile,
    container: Container,
    parquet: Option<ArrowReaderMetadata>,
}

impl Opened {
    pub fn new(file: Arc<File>, container: Container) -> Result<Self, Problem> {
        let file = SharedFile { size: file.metadata()?.len(), file };
        let load = || ArrowReaderMetadata::load(&file, Default::default());
        let parquet = (container == Container::Parquet).then(load).transpose();
        let parquet = parquet.map_err(|error| Problem::damaged("Parquet", error))?;
        Ok(Self { file, container, parquet })
    }

    pub fn schema(&self) -> Result<SchemaRef, Problem> {
        match &self.parquet {
            Some(metadata) => Ok(metadata.schema().clone()),
            None => Ok(self.ipc(None)?.schema()),
        }
    }

    /// The rows of each group that can be read by itself. An IPC file is one, of unknown length.
    pub fn groups(&self) -> Vec<Option<usize>> {
        let Some(parquet) = &self.parquet else { return vec![None] };
        let groups = parquet.metadata().row_groups().iter();
        groups.map(|group| Some(u32::try_from(group.num_rows()).unwrap_or(0) as usize)).collect()
    }

    /// `columns` are in increasing order.
    pub fn batches(
        &self,
        group: usize,
        columns: &[usize],
        rows: usize,
    ) -> Result<Box<dyn RecordBatchReader>, Problem> {
        let Some(metadata) = &self.parquet else { return self.ipc(Some(columns.to_vec())) };
        let mask = ProjectionMask::roots(metadata.parquet_schema(), columns.iter().copied());
        let reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), metadata.clone());
        let reader =
            reader.with_row_groups(vec![group]).with_projection(mask).with_batch_size(rows);
        Ok(Box::new(reader.build().map_err(|error| Problem::damaged("Parquet", error))?))
    }

    fn ipc(&self, columns: Option<Vec<usize>>) -> Result<Box<dyn RecordBatchReader>, Problem> {
        let bytes = BufReader::new(SizeCursor::new(self.file.clone()));
        let damaged = |error| Problem::damaged("Arrow", error);
        Ok(match self.container {
            Container::IpcFile => Box::new(FileReader::try_new(bytes, columns).map_err(damaged)?),
            _ => Box::new(StreamReader::try_new(bytes, columns).map_err(damaged)?),
        })
    }
}

/// A file that threads can read at once. Clones of a plain `File` share one position.
#[derive(Clone)]
struct SharedFile {
    file: Arc<File>,
    size: u64,
}

impl ReadAt for SharedFile {
    fn read_at(&self, position: u64, bytes: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(position, bytes)
    }
}

impl Size for SharedFile {
    fn size(&self) -> io::Result<Option<u64>> {
        Ok(Some(self.size))
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Cursor<Self>>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::new(Cursor::new_pos(self.clone(), start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<bytes::Bytes> {
        if length as u64 > self.size {
            return Err(ParquetError::EOF("a page is longer than the file".into()));
        }
        let mut bytes = vec![0; length];
        self.read_exact_at(start, &mut bytes)?;
        Ok(bytes.into())
    }
}
