//! The usable rows of a table as records: one number for each variable, with levels as codes.

use std::ops::Range;
use std::sync::Arc;

use lscover_columns::{Result, Table};
use ndarray::Array2;

/// Cells in one read of a table: few enough to stay in the cache.
const CELLS_A_READ: usize = 1 << 17;

/// `0..rows` in spans of a convenient size for rows of `width` cells.
pub(crate) fn spans(rows: usize, width: usize) -> Vec<Range<usize>> {
    let size = (CELLS_A_READ / width.max(1)).max(64);
    (0..rows).step_by(size).map(|start| start..rows.min(start + size)).collect()
}

#[derive(Clone)]
pub(crate) struct Records {
    pub table: Arc<dyn Table>,
    /// The table's column for each variable.
    columns: Vec<usize>,
    /// For each variable that is a category, the level of each of the table's codes.
    recodings: Vec<(usize, Vec<f64>)>,
    /// For each row that is left out, in order, the number of usable rows before it.
    gaps: Arc<[usize]>,
}

impl Records {
    /// All the rows, with the table's own codes.
    pub fn new(table: Arc<dyn Table>, columns: Vec<usize>) -> Self {
        Self { table, columns, recodings: Vec::new(), gaps: Arc::from([]) }
    }

    /// `dropped` holds rows of the table, in increasing order.
    pub fn without(self, dropped: &[usize]) -> Self {
        Self {
            gaps: dropped.iter().enumerate().map(|(earlier, row)| row - earlier).collect(),
            ..self
        }
    }

    /// The same rows in other columns of the table, with its own codes.
    pub fn in_columns(&self, columns: Vec<usize>) -> Self {
        Self { gaps: self.gaps.clone(), ..Self::new(self.table.clone(), columns) }
    }

    pub fn recode(&mut self, variable: usize, codes: Vec<f64>) {
        self.recodings.push((variable, codes));
    }

    pub fn len(&self) -> usize {
        self.table.rows() - self.gaps.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, variable: usize) -> &lscover_columns::Column {
        &self.table.columns()[self.columns[variable]]
    }

    pub fn table_column(&self, variable: usize) -> usize {
        self.columns[variable]
    }

    pub fn reads(&self, column: usize) -> bool {
        self.columns.contains(&column)
    }

    pub fn table_row(&self, record: usize) -> usize {
        record + self.gaps.partition_point(|&before| before <= record)
    }

    /// Where the user finds a record.
    pub fn place(&self, record: usize) -> String {
        self.table.place(self.table_row(record))
    }

    pub fn load(&self, span: Range<usize>) -> Result<Array2<f64>> {
        self.load_all([span])
    }

    pub fn fetch(&self, records: &[usize]) -> Result<Array2<f64>> {
        self.load_all(records.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()))
    }

    pub fn load_all(&self, spans: impl IntoIterator<Item = Range<usize>>) -> Result<Array2<f64>> {
        let spans: Vec<_> = spans.into_iter().filter(|span| !span.is_empty()).collect();
        let (width, rows) = (self.width(), spans.iter().map(Range::len).sum::<usize>());
        let mut cells = Vec::with_capacity(rows * width);
        spans.into_iter().try_for_each(|span| self.append(span, &mut cells))?;
        for (variable, codes) in &self.recodings {
            let column = cells.iter_mut().skip(*variable).step_by(width);
            column.filter(|cell| !cell.is_nan()).for_each(|cell| *cell = codes[*cell as usize]);
        }
        Ok(Array2::from_shape_vec((rows, width), cells).expect("a table gives whole rows"))
    }

    /// Reads through the gaps and then closes them, since a read from disk costs more than a copy.
    fn append(&self, span: Range<usize>, cells: &mut Vec<f64>) -> Result<()> {
        let (first, end) = (self.table_row(span.start), self.table_row(span.end - 1) + 1);
        if end - first == span.len() {
            return self.table.read(first..end, &self.columns, cells);
        }
        let (width, mut read, mut gap) = (self.width(), Vec::new(), first - span.start);
        for part in spans(end - first, width) {
            read.clear();
            self.table.read(first + part.start..first + part.end, &self.columns, &mut read)?;
            for (offset, row) in (first + part.start..first + part.end).enumerate() {
                match self.gaps.get(gap) {
                    Some(before) if before + gap == row => gap += 1,
                    _ => cells.extend_from_slice(&read[offset * width..][..width]),
                }
            }
        }
        Ok(())
    }
}
