//! Whether a partition gives the same rows each time that it is read.

use lscover::ndarray::{ArrayView1, Ix2};
use pyo3::prelude::*;

use crate::arrays::Held;

/// The odd number nearest 2⁶⁴ over the golden ratio, whose multiples spread well.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Of matrices that lie side by side. It knows which cells share a row, and only if `is_ordered`
/// where that row lies.
#[pyfunction]
pub fn checksum(py: Python<'_>, matrices: Vec<Held<Ix2>>, is_ordered: bool) -> u64 {
    py.detach(|| {
        let mut rows = vec![0_u64; matrices.first().map_or(0, |first| first.view().nrows())];
        for matrix in matrices.iter().map(Held::view) {
            // Either way each row gets the same sum, and memory is read in its own order.
            if matrix.strides()[0].abs() < matrix.strides()[1].abs() || matrix.ncols() == 1 {
                for (j, column) in matrix.columns().into_iter().enumerate() {
                    let each = rows.iter_mut().zip(column);
                    each.for_each(|(row, &cell)| *row = row.wrapping_add(term(cell, j)));
                }
            } else {
                let each = rows.iter_mut().zip(matrix.rows());
                each.for_each(|(row, cells)| *row = row.wrapping_add(sum(cells)));
            }
            rows.iter_mut().for_each(|row| *row = (*row ^ *row >> 32).wrapping_mul(SPREAD));
        }
        let place = |(i, row): (usize, u64)| {
            (row ^ row >> 32).wrapping_mul(if is_ordered { 2 * i as u64 + 1 } else { 1 })
        };
        rows.into_iter().enumerate().map(place).fold(0, u64::wrapping_add)
    })
}

fn term(cell: f64, column: usize) -> u64 {
    cell.to_bits().rotate_left(column as u32)
}

fn sum(cells: ArrayView1<'_, f64>) -> u64 {
    cells.iter().enumerate().fold(0, |sum, (j, &cell)| sum.wrapping_add(term(cell, j)))
}
