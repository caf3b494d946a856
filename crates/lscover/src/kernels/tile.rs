//! A cache-sized copy of a few rows, shifted and weighted, on which all arithmetic is done.

use faer::{MatMut, MatRef};

use crate::Rows;
use crate::data::absorbed::Absorbed;
use crate::data::centering::Centering;
use crate::kernels::load::copy_shifted;
use crate::kernels::prefetch::Upcoming;
use crate::kernels::sizes::{LINE, TILE_ROWS, task_rows};
use crate::kernels::vector::vectorised;

/// A column-major matrix of a few rows, whose memory is used again and again.
#[derive(Default)]
pub(crate) struct RowTile {
    /// The values begin at `start`, on a cache line, so that no vector load spans two.
    memory: Vec<f64>,
    start: usize,
    rows: usize,
    columns: usize,
    /// The square root of each row's weight; empty without weights.
    root_weights: Vec<f64>,
    /// Each row's leverage along its absorbed level alone, `w / (Σw + ridge)`; empty if there are none.
    level_leverages: Vec<f64>,
    pub upcoming: Upcoming,
}

impl RowTile {
    /// Sets the shape, and leaves the values unspecified.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        (self.rows, self.columns) = (rows, columns);
        self.memory.resize(rows * columns + LINE, 0.0);
        self.start = self.memory.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
    }

    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        &self.memory[self.start..][..self.rows * self.columns]
    }

    #[inline(always)]
    fn values_mut(&mut self) -> &mut [f64] {
        &mut self.memory[self.start..][..self.rows * self.columns]
    }

    /// Holds `rows`, which must not be empty, in the coordinates of `centering`.
    pub fn load(&mut self, rows: &Rows<'_>, centering: &Centering) {
        crate::interrupt::checkpoint();
        let count = rows.len();
        self.reshape(count, centering.design() + rows.y.ncols());
        self.root_weights.clear();
        self.upcoming = Upcoming::after(rows.x);
        match &centering.absorbed {
            None => self.shift(rows, centering),
            Some(absorbed) => self.shift_within_levels(rows, centering, absorbed),
        }
        if let Some(weights) = rows.weights {
            self.root_weights.extend(weights.iter().map(|weight| weight.sqrt()));
            vectorised(
                #[inline(always)]
                || {
                    for column in self.memory[self.start..].chunks_exact_mut(count) {
                        column.iter_mut().zip(&self.root_weights).for_each(|(v, root)| *v *= root);
                    }
                },
            );
        }
    }

    fn shift(&mut self, rows: &Rows<'_>, centering: &Centering) {
        let count = rows.len();
        let (ones, rest) = self.split_mut(usize::from(centering.intercept));
        let (x, y) = rest.split_at_mut(count * centering.features);
        ones.fill(1.0);
        copy_shifted(x, rows.x, &centering.origin[..centering.features]);
        copy_shifted(y, rows.y, &centering.origin[centering.features..]);
    }

    fn shift_within_levels(&mut self, rows: &Rows<'_>, centering: &Centering, absorbed: &Absorbed) {
        let (count, levels) = (rows.len(), rows.levels.unwrap_or_default());
        let leverage = |(row, &level)| absorbed.leverage(level, rows.weight(row));
        self.level_leverages = levels.iter().enumerate().map(leverage).collect();
        let (ones, rest) = self.split_mut(usize::from(centering.intercept));
        ones.iter_mut().zip(levels).for_each(|(one, &level)| *one = absorbed.shrinkage(level));
        let origins: Vec<&[f64]> = (0..count).map(|row| centering.origin_of(rows, row)).collect();
        let columns = rows.x.columns().into_iter().chain(rows.y.columns());
        for (j, (target, column)) in rest.chunks_exact_mut(count).zip(columns).enumerate() {
            for (row, (target, origin)) in target.iter_mut().zip(&origins).enumerate() {
                *target = column[row] - origin[j];
            }
        }
    }

    /// Empty unless a category is absorbed.
    pub fn level_leverages(&self) -> &[f64] {
        &self.level_leverages
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Empty without weights.
    pub fn root_weights(&self) -> &[f64] {
        &self.root_weights
    }

    #[inline(always)]
    pub fn root_weight(&self, row: usize) -> f64 {
        self.root_weights.get(row).copied().unwrap_or(1.0)
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> &[f64] {
        &self.memory[self.start + column * self.rows..][..self.rows]
    }

    /// The columns before `column`, and those from it on.
    #[inline(always)]
    pub fn split_mut(&mut self, column: usize) -> (&mut [f64], &mut [f64]) {
        let middle = column * self.rows;
        self.values_mut().split_at_mut(middle)
    }

    pub fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(self.values(), self.rows, self.columns)
    }

    pub fn matrix_mut(&mut self) -> MatMut<'_, f64> {
        let Self { rows, columns, .. } = *self;
        MatMut::from_column_major_slice_mut(self.values_mut(), rows, columns)
    }
}

/// The two halves of `rows`, if they are more than one thread's share.
pub(crate) fn halves<'a>(rows: &Rows<'a>, columns: usize) -> Option<(Rows<'a>, Rows<'a>)> {
    let middle = (rows.len() / 2).next_multiple_of(TILE_ROWS);
    (rows.len() > task_rows(columns))
        .then(|| (rows.slice(0..middle), rows.slice(middle..rows.len())))
}

/// The rows in tile-sized parts, each with the index of its first row.
pub(crate) fn tiles<'a>(rows: &Rows<'a>) -> impl Iterator<Item = (usize, Rows<'a>)> {
    let (rows, count) = (*rows, rows.len());
    (0..count).step_by(TILE_ROWS).map(move |start| match count <= TILE_ROWS {
        true => (start, rows),
        false => (start, rows.slice(start..count.min(start + TILE_ROWS))),
    })
}
