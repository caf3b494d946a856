//! Parquet files, row group by row group.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::DataType;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::{ChunkReader, Length};
use positioned_io::{Cursor, RandomAccessFile, ReadAt};
use rayon::prelude::*;

use crate::decoder::{Decoder, Part, Plan, Slot};
use crate::error::guard;
use crate::names::Names;
use crate::source::{SAMPLE_ROWS, Sample};
use crate::{Problem, Progress, cell};

const BATCH_CELLS: usize = 1 << 17;

pub(crate) struct ParquetSource {
    file: SharedFile,
    metadata: ArrowReaderMetadata,
}

fn damaged(error: impl ToString) -> Problem {
    Problem::Damaged { format: "Parquet", reason: error.to_string() }
}

impl ParquetSource {
    pub fn open(file: File) -> Result<(Self, Sample), Problem> {
        let file = SharedFile {
            size: file.metadata()?.len(),
            file: Arc::new(RandomAccessFile::try_new(file)?),
        };
        guard("Parquet", || {
            let metadata = ArrowReaderMetadata::load(&file, Default::default()).map_err(damaged)?;
            let source = Self { file, metadata };
            let fields = source.metadata.schema().fields();
            let header: Vec<String> =
                fields.iter().map(|f| cell::tidy(f.name().as_bytes())).collect();
            let reader = source.reader().with_batch_size(SAMPLE_ROWS).with_limit(SAMPLE_ROWS);
            let mut rows = Vec::new();
            for batch in reader.build().map_err(damaged)? {
                let batch = batch.map_err(damaged)?;
                let columns: Result<Vec<_>, _> = batch.columns().iter().map(as_text).collect();
                let columns = columns?;
                for row in 0..batch.num_rows() {
                    let cells = columns.iter().map(|column| column.value(row).try_to_string());
                    rows.push(cells.collect::<Result<_, _>>().map_err(damaged)?);
                }
            }
            let (is_whole, description) = (rows.len() < SAMPLE_ROWS, "Parquet".into());
            let names = Names::new(Some(header), fields.len());
            Ok((source, Sample { names, rows, is_whole, delimiter: None, description }))
        })
    }

    fn reader(&self) -> ParquetRecordBatchReaderBuilder<SharedFile> {
        ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), self.metadata.clone())
    }

    pub fn read(self, plan: &Plan<'_>, progress: Progress<'_>) -> Result<Vec<Part>, Problem> {
        let used: Vec<usize> =
            (0..plan.slots.len()).filter(|&c| plan.slots[c] != Slot::Unused).collect();
        let slots: Vec<Slot> = used.iter().map(|&column| plan.slots[column]).collect();
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), used);
        let groups = self.metadata.metadata().row_groups();
        let total = u64::try_from(self.metadata.metadata().file_metadata().num_rows()).ok();
        let (done, failed) = (AtomicU64::new(0), AtomicBool::new(false));
        let read_group = |group: usize| {
            let reader = self.reader().with_row_groups(vec![group]).with_projection(mask.clone());
            let batches = reader.with_batch_size(BATCH_CELLS / slots.len().max(1) + 1).build();
            let (mut decoder, mut parts, mut rows) = (Decoder::new(plan), Vec::new(), 0);
            for batch in batches.map_err(damaged)?.take_while(|_| !failed.load(Ordering::Relaxed)) {
                let batch = batch.map_err(damaged)?;
                decode(&batch, &slots, &mut decoder).map_err(|problem| problem.after(rows))?;
                parts.push(decoder.finish()?);
                rows += batch.num_rows();
                let count = batch.num_rows() as u64;
                progress(done.fetch_add(count, Ordering::Relaxed) + count, total);
            }
            Ok(parts)
        };
        let located = |group: usize| {
            guard("Parquet", || read_group(group)).map_err(|problem| {
                failed.store(true, Ordering::Relaxed);
                problem
                    .after(groups[..group].iter().map(|earlier| earlier.num_rows() as usize).sum())
            })
        };
        let parts: Result<Vec<Vec<Part>>, Problem> =
            (0..groups.len()).into_par_iter().map(located).collect();
        Ok(parts?.into_iter().flatten().collect())
    }
}

/// A null is written as nothing, which is a missing cell.
fn as_text(column: &ArrayRef) -> Result<ArrayFormatter<'_>, Problem> {
    const OPTIONS: FormatOptions<'_> = FormatOptions::new();
    ArrayFormatter::try_new(column, &OPTIONS).map_err(damaged)
}

fn decode(batch: &RecordBatch, slots: &[Slot], decoder: &mut Decoder<'_>) -> Result<(), Problem> {
    enum Column<'a> {
        Numbers(usize, arrow_array::Float64Array),
        Text(Slot, ArrayFormatter<'a>),
    }
    let mut columns = Vec::new();
    for (&slot, column) in slots.iter().zip(batch.columns()) {
        columns.push(match slot {
            Slot::Number { position, .. } if column.data_type().is_numeric() => {
                let numbers = arrow_cast::cast(column, &DataType::Float64).map_err(damaged)?;
                Column::Numbers(position, numbers.as_primitive::<Float64Type>().clone())
            }
            _ => Column::Text(slot, as_text(column)?),
        });
    }
    let mut text = String::new();
    let mut decode_row = |row: usize| {
        for column in &columns {
            match column {
                Column::Numbers(position, numbers) => {
                    decoder.number(
                        *position,
                        if numbers.is_null(row) { f64::NAN } else { numbers.value(row) },
                    )?;
                }
                Column::Text(slot, cells) => {
                    text.clear();
                    cells.value(row).write(&mut text).map_err(damaged)?;
                    decoder.text(*slot, text.as_bytes())?;
                }
            }
        }
        decoder.end_row().map(drop)
    };
    (0..batch.num_rows())
        .try_for_each(|row| decode_row(row).map_err(|problem| problem.at("row", row + 1)))
}

/// A file that threads can read at once. Clones of a plain `File` share one position.
#[derive(Clone)]
struct SharedFile {
    file: Arc<RandomAccessFile>,
    size: u64,
}

impl ReadAt for SharedFile {
    fn read_at(&self, position: u64, bytes: &mut [u8]) -> std::io::Result<usize> {
        self.file.read_at(position, bytes)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for SharedFile {
    type T = std::io::BufReader<Cursor<Self>>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(std::io::BufReader::new(Cursor::new_pos(self.clone(), start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<bytes::Bytes> {
        if length as u64 > self.size {
            return Err(parquet::errors::ParquetError::EOF(
                "a page is longer than the file".into(),
            ));
        }
        let mut bytes = vec![0; length];
        self.read_exact_at(start, &mut bytes)?;
        Ok(bytes.into())
    }
}
