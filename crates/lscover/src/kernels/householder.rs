//! The safe way to a triangular factor: Householder reflections that fold rows into a triangle.
//!
//! A general QR would work through the triangle's zeros, and faer's also drops a column's
//! remainder below `16 · rows · ε`, which would let the batch size decide the rank.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};

use crate::kernels::tile::RowTile;
use crate::kernels::vector::{add_scaled, dot, norm, vectorised};

/// The most reflections that are applied together, by matrix products.
const MAX_GROUP: usize = 32;

/// Replaces the row-major `[R | QᵀY]` by that of its own rows and the tile's. Destroys the tile.
pub(crate) fn absorb(triangle: &mut [f64], tile: &mut RowTile) {
    let columns = tile.columns();
    let design = triangle.len() / columns;
    let group = (design / 16).clamp(8, MAX_GROUP);
    for start in (0..design).step_by(group) {
        let end = design.min(start + group);
        let one_by_one = if columns - end < group { columns } else { end };
        let mut strengths = [0.0; MAX_GROUP];
        for j in start..end {
            strengths[j - start] = reflect(&mut triangle[j * columns..][j..one_by_one], tile, j);
        }
        // The rows of a triangle start with zeros, which need no reflection.
        if one_by_one < columns && strengths != [0.0; MAX_GROUP] {
            let rows = &mut triangle[start * columns..end * columns];
            reflect_rest(rows, tile, start, &strengths[..end - start]);
        }
    }
}

/// Zeroes the tile's `column` against `row[0]`, and applies that reflection to as many further
/// columns as `row` spans. Leaves the reflection's vector in the column, and returns its `τ`.
fn reflect(row: &mut [f64], tile: &mut RowTile, column: usize) -> f64 {
    let rows = tile.rows();
    let (done, rest) = tile.split_mut(column + 1);
    let vector = &mut done[column * rows..];
    vectorised(
        #[inline(always)]
        || {
            let length = norm(vector);
            if length < f64::MIN_POSITIVE {
                return 0.0;
            }
            let diagonal = -row[0].hypot(length).copysign(row[0]);
            let strength = 1.0 - row[0] / diagonal;
            let scale = (row[0] - diagonal).recip();
            vector.iter_mut().for_each(|value| *value *= scale);
            row[0] = diagonal;
            for (head, tail) in row[1..].iter_mut().zip(rest.chunks_exact_mut(rows)) {
                let step = strength * (*head + dot(vector, tail));
                *head -= step;
                add_scaled(tail, -step, vector);
            }
            strength
        },
    )
}

/// Applies the reflections stored from column `start` on to all the columns after them.
fn reflect_rest(rows: &mut [f64], tile: &mut RowTile, start: usize, strengths: &[f64]) {
    let (columns, count) = (tile.columns(), strengths.len());
    let end = start + count;
    let width = columns - start;
    // Row j: the products of vector j with the other vectors, and then with the later columns.
    let mut steps = vec![0.0; count * width];
    let matrix = tile.matrix();
    let products = MatMut::from_row_major_slice_mut(&mut steps, count, width);
    let (vectors, onward) = (matrix.subcols(start, count), matrix.subcols(start, width));
    matmul(products, Accum::Replace, vectors.transpose(), onward, 1.0, Par::Seq);
    for (j, row) in rows.chunks_exact_mut(columns).enumerate() {
        let (earlier, current) = steps.split_at_mut(j * width);
        let (overlaps, step) = current[..width].split_at_mut(count);
        for (earlier, overlap) in earlier.chunks_exact(width).zip(overlaps) {
            add_scaled(step, -*overlap, &earlier[count..]);
        }
        for (step, head) in step.iter_mut().zip(&mut row[end..]) {
            *step = strengths[j] * (*step + *head);
            *head -= *step;
        }
    }
    let steps = MatMut::from_row_major_slice_mut(&mut steps, count, width);
    let (done, rest) = tile.matrix_mut().split_at_col_mut(end);
    let (vectors, steps) =
        (done.subcols_mut(start, count), steps.subcols_mut(count, width - count));
    matmul(rest, Accum::Add, vectors, steps, -1.0, Par::Seq);
}

/// Folds a single row into the triangle by plane rotations. Its entries before `start` count as
/// zero. Destroys the row.
pub(crate) fn absorb_row(triangle: &mut [f64], row: &mut [f64], start: usize) {
    vectorised(
        #[inline(always)]
        || {
            for (j, pivot) in triangle.chunks_exact_mut(row.len()).enumerate().skip(start) {
                if row[j] == 0.0 {
                    continue;
                }
                let length = pivot[j].hypot(row[j]);
                let (cosine, sine) = (pivot[j] / length, row[j] / length);
                for (kept, folded) in pivot[j..].iter_mut().zip(&mut row[j..]) {
                    (*kept, *folded) =
                        (cosine * *kept + sine * *folded, cosine * *folded - sine * *kept);
                }
            }
        },
    );
}

/// Folds the row-major `rows` into the triangle.
pub(crate) fn absorb_rows(triangle: &mut [f64], rows: &[f64], columns: usize) {
    let mut tile = RowTile::default();
    for part in rows.chunks(crate::kernels::sizes::TILE_ROWS * columns) {
        let count = part.len() / columns;
        tile.reshape(count, columns);
        tile.matrix_mut().copy_from(faer::MatRef::from_row_major_slice(part, count, columns));
        absorb(triangle, &mut tile);
    }
}
