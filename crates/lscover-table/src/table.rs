//! The typed columns of a file.

use std::ops::Range;

use lscover_columns::{Column, Error, Kind, Result, Table};

use crate::column::decoder::{Gathered, Part, line_of};
use crate::column::field::{Declared, Field, Reading};
use crate::column::judge::Verdict;
use crate::column::labels::hashed;
use crate::options::ReadOptions;
use crate::spool::Spool;

/// So many cells are loaded at a time when only some columns are wanted.
const BLOCK_CELLS: usize = 1 << 15;

/// The columns that were asked of a [`Source`](crate::Source), with all their rows. Past 64 MB the
/// cells wait on disk.
pub struct FileTable {
    columns: Vec<Column>,
    /// Threads numbered the labels as they met them. For each such column, what the codes become.
    recodings: Vec<(usize, Vec<f64>)>,
    spool: Spool,
    /// Each with the number of rows before it.
    parts: Vec<(usize, Part)>,
    rows: usize,
    place: &'static str,
    pub(crate) description: String,
    pub(crate) for_new_rows: ReadOptions,
}

impl FileTable {
    pub(crate) fn new(
        fields: &[Field],
        verdicts: Vec<Verdict>,
        (gathered, parts, spool): (Vec<Gathered>, Vec<Part>, Spool),
        place: &'static str,
    ) -> Self {
        let (mut all_rows, mut rows, mut numbered) = (0, 0, Vec::new());
        for part in parts {
            let before = all_rows;
            all_rows += part.rows;
            // Rows of separators alone are no rows where they trail the table.
            rows = if part.empty_tail < part.rows { all_rows - part.empty_tail } else { rows };
            numbered.push((before, part));
        }
        let (mut columns, mut recodings) = (Vec::new(), Vec::new());
        for ((field, (reading, notation)), gathered) in fields.iter().zip(verdicts).zip(gathered) {
            let kind = match reading {
                Reading::Numbers(_) => Kind::Number,
                Reading::Times { .. } => Kind::Time,
                Reading::Labels if !gathered.has_overflowed => Kind::Category,
                Reading::Labels | Reading::Hashes => Kind::Text,
            };
            let (labels, codes) = recoded(&gathered);
            recodings.extend((!codes.is_empty()).then_some((columns.len(), codes)));
            columns.push(Column {
                labels,
                is_declared_category: kind == Kind::Category
                    && field.declared == Declared::Category,
                missing: gathered.missing - (all_rows - rows),
                notation,
                ..Column::new(&field.name, kind)
            });
        }
        let (description, for_new_rows) = Default::default();
        Self { columns, recodings, spool, parts: numbered, rows, place, description, for_new_rows }
    }

    /// How the file was read, with what was decoded and what was skipped, for the user to check.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The encoding, missing marks and given decimal mark with which new rows must be read. What
    /// the cells showed about their numbers is in each column's `notation`.
    pub fn options_for_new_rows(&self) -> ReadOptions {
        self.for_new_rows.clone()
    }

    /// The parts from the one that holds `row`.
    fn parts_from(&self, row: usize) -> &[(usize, Part)] {
        &self.parts[self.parts.partition_point(|(before, part)| before + part.rows <= row)..]
    }

    /// Appends all the columns of `rows`.
    fn load(&self, rows: Range<usize>, cells: &mut Vec<f64>) -> Result<()> {
        let (width, start) = (self.columns.len(), cells.len());
        cells.resize(start + rows.len() * width, 0.0);
        for (before, part) in self.parts_from(rows.start).iter().take_while(|(b, _)| *b < rows.end)
        {
            let (from, to) = (rows.start.max(*before), rows.end.min(before + part.rows));
            let target = &mut cells[start + (from - rows.start) * width..][..(to - from) * width];
            let loaded = self.spool.load(&part.stored, (from - before) * width, target);
            loaded.map_err(|problem| Error::Storage(problem.to_string()))?;
        }
        for (column, codes) in &self.recodings {
            for cell in cells[start..].iter_mut().skip(*column).step_by(width) {
                if *cell < codes.len() as f64 {
                    *cell = codes[*cell as usize];
                }
            }
        }
        Ok(())
    }
}

/// The sorted labels, and what each code becomes. Where there were too many, it becomes the hash
/// that the later cells got.
fn recoded(gathered: &Gathered) -> (Vec<String>, Vec<f64>) {
    if gathered.has_overflowed {
        return (Vec::new(), gathered.labels.iter().map(hashed).collect());
    }
    let mut sorted: Vec<_> = gathered.labels.iter().zip(0..).collect();
    sorted.sort_unstable();
    let mut codes = vec![0.0; sorted.len()];
    sorted.iter().enumerate().for_each(|(rank, &(_, code))| codes[code] = rank as f64);
    (sorted.into_iter().map(|(label, _)| String::from_utf8_lossy(label).into()).collect(), codes)
}

impl Table for FileTable {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn read(&self, rows: Range<usize>, columns: &[usize], cells: &mut Vec<f64>) -> Result<()> {
        let width = self.columns.len();
        if columns.iter().copied().eq(0..width) {
            return self.load(rows, cells);
        }
        let (block_rows, mut block) = (BLOCK_CELLS.div_ceil(width), Vec::new());
        cells.reserve(rows.len() * columns.len());
        for start in rows.clone().step_by(block_rows).filter(|_| !columns.is_empty()) {
            block.clear();
            self.load(start..rows.end.min(start + block_rows), &mut block)?;
            for row in block.chunks_exact(width) {
                cells.extend(columns.iter().map(|&column| row[column]));
            }
        }
        Ok(())
    }

    fn place(&self, row: usize) -> String {
        let part = self.parts_from(row).first();
        let line = part.map_or(row + 1, |(before, part)| line_of(&part.lines, row - before));
        format!("{} {line}", self.place)
    }
}
