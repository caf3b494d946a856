//! A cache-sized copy of a few rows, shifted and weighted, on which all arithmetic is done.

use faer::{MatMut, MatRef};
use serde::{Deserialize, Serialize};

use crate::Rows;
use crate::kernels::load::copy_shifted;
use crate::kernels::prefetch::Upcoming;
use crate::kernels::vector::vectorised;

/// Rows in a tile. Not a power of two, so that its columns fall in different cache sets.
pub(crate) const TILE_ROWS: usize = 264;

/// Numbers in a cache line.
pub(crate) const LINE: usize = 8;

/// Below this many design columns, plain loops beat the set-up of a matrix product.
pub(crate) const NARROW: usize = 4;

/// Rows in one thread's share of work. It depends on the width alone, so that the order of every
/// sum, and with it the result, is the same for any number of threads.
pub(crate) fn task_rows(columns: usize) -> usize {
    TILE_ROWS * (1024 / columns.max(1)).clamp(8, 64).max(columns / 32)
}

/// The coordinates in which the arithmetic is done: `[1, x − origin, y − origin]`.
///
/// With an intercept the origin lies among the data, so that a large mean costs no digits. Without
/// one the model is not invariant to shifts, and the origin is zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Centering {
    pub intercept: bool,
    pub features: usize,
    /// For the regressors, then the responses.
    pub origin: Vec<f64>,
}

impl Centering {
    pub fn around(rows: &Rows<'_>, intercept: bool) -> Self {
        let features = rows.x.ncols();
        let mut origin = vec![0.0; features + rows.y.ncols()];
        if intercept {
            let (x_origin, y_origin) = origin.split_at_mut(features);
            let sample = Self::sample(rows);
            for (origin, values) in [(x_origin, rows.x), (y_origin, rows.y)] {
                let Some(&(first, _)) = sample.first() else { break };
                for (origin, column) in origin.iter_mut().zip(values.columns()) {
                    // Measured from a member, so that a constant column becomes exactly zero.
                    let gap = |&(row, share): &(usize, f64)| share * (column[row] - column[first]);
                    *origin = column[first] + sample.iter().map(gap).sum::<f64>();
                }
            }
        }
        Self { intercept, features, origin }
    }

    /// The heaviest row of each of a few stretches, with its share of their weight.
    fn sample(rows: &Rows<'_>) -> Vec<(usize, f64)> {
        let stretch = rows.len().div_ceil(16).max(1);
        let heaviest = |start: usize| match rows.weights {
            None => start,
            Some(weights) => (start..rows.len().min(start + stretch))
                .fold(start, |best, row| if weights[row] > weights[best] { row } else { best }),
        };
        let mut sample: Vec<_> = (0..rows.len())
            .step_by(stretch)
            .map(heaviest)
            .map(|row| (row, rows.weight(row)))
            .filter(|&(_, weight)| weight > 0.0)
            .collect();
        let total: f64 = sample.iter().map(|(_, weight)| weight).sum();
        sample.iter_mut().for_each(|(_, weight)| *weight /= total);
        sample
    }

    /// Columns of the design, the intercept's among them.
    pub fn design(&self) -> usize {
        self.features + usize::from(self.intercept)
    }

    pub fn responses(&self) -> usize {
        self.origin.len() - self.features
    }

    pub fn columns(&self) -> usize {
        self.design() + self.responses()
    }

    /// The origin of each column of a tile.
    pub fn column_origin(&self, column: usize) -> f64 {
        column.checked_sub(usize::from(self.intercept)).map_or(0.0, |index| self.origin[index])
    }
}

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
        let count = rows.len();
        self.reshape(count, centering.design() + rows.y.ncols());
        self.root_weights.clear();
        self.upcoming = Upcoming::after(rows.x);
        let (ones, rest) = self.split_mut(usize::from(centering.intercept));
        let (x, y) = rest.split_at_mut(count * centering.features);
        ones.fill(1.0);
        copy_shifted(x, rows.x, &centering.origin[..centering.features]);
        copy_shifted(y, rows.y, &centering.origin[centering.features..]);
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
