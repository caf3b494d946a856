//! Small helpers on matrices and columns. A matrix has one row an observation.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, ColRef, Mat, MatRef, Par};
use lscover::kernels::vectorised;
use ndarray::Array2;
use rayon::prelude::*;

/// Rows are worked on in tiles of a fixed size, so that no result depends on the threads.
pub(crate) const TILE_ROWS: usize = 256;

/// Borrows an array that is stored row by row, as every array of a learnt model is.
pub(crate) fn view(array: &Array2<f64>) -> MatRef<'_, f64> {
    let values = array.as_slice().expect("arrays are built and loaded row by row");
    MatRef::from_row_major_slice(values, array.nrows(), array.ncols())
}

pub(crate) fn to_array(matrix: MatRef<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |at| matrix[at])
}

pub(crate) fn column(values: &[f64]) -> MatRef<'_, f64> {
    ColRef::from_slice(values).as_mat()
}

/// `matrix × vector`.
pub(crate) fn times(matrix: MatRef<'_, f64>, vector: &[f64]) -> Vec<f64> {
    (matrix * ColRef::from_slice(vector)).iter().copied().collect()
}

pub(crate) fn from_columns(rows: usize, columns: &[impl AsRef<[f64]>]) -> Mat<f64> {
    let mut matrix = Mat::zeros(rows, columns.len());
    for (j, column) in columns.iter().enumerate() {
        matrix.col_as_slice_mut(j).copy_from_slice(column.as_ref());
    }
    matrix
}

pub(crate) fn select_rows(matrix: MatRef<'_, f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), matrix.ncols(), |i, j| matrix[(rows[i], j)])
}

pub(crate) fn scale_columns(x: MatRef<'_, f64>, scales: &[f64]) -> Mat<f64> {
    x * ColRef::from_slice(scales).as_diagonal()
}

pub(crate) fn row_squares(x: MatRef<'_, f64>) -> Vec<f64> {
    let mut squares = vec![0.0; x.nrows()];
    for column in x.col_iter() {
        match column.try_as_col_major() {
            Some(column) => vectorised(
                #[inline(always)]
                || squares.iter_mut().zip(column.as_slice()).for_each(|(sum, x)| *sum += x * x),
            ),
            None => squares.iter_mut().zip(column.iter()).for_each(|(sum, x)| *sum += x * x),
        }
    }
    squares
}

/// The matrices side by side.
pub(crate) fn beside(parts: &[MatRef<'_, f64>]) -> Mat<f64> {
    let mut whole = Mat::zeros(parts[0].nrows(), parts.iter().map(MatRef::ncols).sum());
    let mut first = 0;
    for part in parts {
        whole.subcols_mut(first, part.ncols()).copy_from(part);
        first += part.ncols();
    }
    whole
}

/// A matrix whose tiles of rows are computed in parallel, each from its first row and its length.
pub(crate) fn by_tiles(
    rows: usize,
    columns: usize,
    tile: impl Fn(usize, usize) -> Mat<f64> + Sync,
) -> Mat<f64> {
    let mut whole = Mat::zeros(rows, columns);
    let (mut rest, mut parts) = (whole.as_mut(), Vec::new());
    while rest.nrows() > 0 {
        let length = rest.nrows().min(TILE_ROWS);
        let (part, below) = rest.split_at_row_mut(length);
        parts.push(part);
        rest = below;
    }
    parts.into_par_iter().enumerate().for_each(|(index, mut part)| {
        part.copy_from(tile(index * TILE_ROWS, part.nrows()));
    });
    whole
}

/// The lower triangle of `xᵀx`.
pub(crate) fn gram(x: MatRef<'_, f64>) -> Mat<f64> {
    if x.nrows() > (4 * TILE_ROWS).max(2 * x.ncols()) {
        let (top, bottom) = x.split_at_row(x.nrows() / 2);
        let (top, bottom) = rayon::join(|| gram(top), || gram(bottom));
        return top + bottom;
    }
    let mut products = Mat::zeros(x.ncols(), x.ncols());
    gram_into(&mut products, x);
    products
}

/// The same on one thread. What lies above the diagonal is left as it is.
pub(crate) fn gram_into(products: &mut Mat<f64>, x: MatRef<'_, f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    matmul(products, lower, Accum::Replace, x.transpose(), full, x, full, 1.0, Par::Seq);
}

/// The mean, or 0 of nothing.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), v| (sum + v, count + 1.0));
    if count > 0.0 { sum / count } else { 0.0 }
}

/// The mean and the standard deviation.
pub(crate) fn moments(values: &[f64]) -> (f64, f64) {
    let centre = mean(values.iter().copied());
    (centre, mean(values.iter().map(|value| (value - centre).powi(2))).sqrt())
}

/// The finite values, in increasing order.
pub(crate) fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The value at `share` of the way through sorted values, or 0 if there are none.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let at = (share * sorted.len() as f64) as usize;
    sorted.get(at).or(sorted.last()).copied().unwrap_or(0.0)
}

/// The first of the candidates with the least loss. There must be one.
pub(crate) fn least<T>(candidates: impl IntoIterator<Item = (f64, T)>) -> (f64, T) {
    let better = |best: (f64, T), next: (f64, T)| {
        if next.0 < best.0 || best.0.is_nan() { next } else { best }
    };
    candidates.into_iter().reduce(better).expect("there is a candidate")
}
