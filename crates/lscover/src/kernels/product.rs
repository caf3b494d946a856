//! The two matrix products that take nearly all the time, on a tile where it lies.
//!
//! A general matrix product would pack the tile again and write out what is only summed. These
//! keep a tile of sums in registers, in the widest vectors that the processor has.

use std::array::from_fn;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, Par};
use pulp::{Arch, Simd, WithSimd};

use crate::kernels::prefetch::Upcoming;
use crate::kernels::tile::RowTile;

/// From this many columns on, packing pays, and a general product is the quicker.
const GENERAL_CROSS_PRODUCTS: usize = 320;

/// The same for [`whitened_norms`], which with only sixteen vector registers loses much sooner.
pub(crate) fn general_product_whitens_faster(design: usize) -> bool {
    struct Registers;

    impl WithSimd for Registers {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::REGISTER_COUNT
        }
    }

    design >= 800 || design >= 40 && Arch::new().dispatch(Registers) < 32
}

/// Adds the upper triangle of `XᵀZ` to the row-major `products`. `Z` is the tile, and `X`
/// is as many of its first columns as `products` has rows.
pub(crate) fn add_cross_products(products: &mut [f64], tile: &RowTile) {
    let (rows, columns) = (tile.rows(), tile.columns());
    let design = products.len() / columns;
    if design >= GENERAL_CROSS_PRODUCTS {
        let (x, y) = tile.matrix().split_at_col(design);
        let transposed = MatMut::from_column_major_slice_mut(products, columns, design);
        let (squares, with_y) = transposed.split_at_row_mut(design);
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        matmul(squares, lower, Accum::Add, x.transpose(), full, x, full, 1.0, Par::Seq);
        return matmul(with_y, full, Accum::Add, y.transpose(), full, x, full, 1.0, Par::Seq);
    }
    let upcoming = tile.upcoming;
    Arch::new().dispatch(CrossProducts { products, tile: tile.values(), rows, upcoming });
}

struct CrossProducts<'a> {
    products: &'a mut [f64],
    tile: &'a [f64],
    rows: usize,
    upcoming: Upcoming,
}

impl WithSimd for CrossProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.tile.len() / self.rows {
            ..=2 => self.in_tiles::<S, 2, 2>(simd),
            _ if S::REGISTER_COUNT < 32 => self.in_tiles::<S, 3, 4>(simd),
            _ => self.in_tiles::<S, 4, 4>(simd),
        }
    }
}

impl CrossProducts<'_> {
    #[inline(always)]
    fn in_tiles<S: Simd, const A: usize, const B: usize>(self, simd: S) {
        let Self { products, tile, rows, mut upcoming } = self;
        let columns = tile.len() / rows;
        let design = products.len() / columns;
        let pace = upcoming.pace(design * (2 * columns - design + A) / (2 * A * B));
        for i in (0..design).step_by(A) {
            let left: [_; A] = tile_columns::<S, A>(tile, rows, i);
            for j in (i..columns).step_by(B) {
                upcoming.fetch(pace);
                let right: [_; B] = tile_columns::<S, B>(tile, rows, j);
                let mut sums = [[simd.splat_f64s(0.0); B]; A];
                for step in 0..rows / S::F64_LANES {
                    add_outer(
                        simd,
                        &mut sums,
                        from_fn(|a| left[a].0[step]),
                        from_fn(|b| right[b].0[step]),
                    );
                }
                if rows % S::F64_LANES != 0 {
                    add_outer(simd, &mut sums, tails(simd, left), tails(simd, right));
                }
                let mut totals = [[0.0; B]; A];
                for a in 0..A {
                    for b in 0..B {
                        totals[a][b] = simd.reduce_sum_f64s(sums[a][b]);
                    }
                }
                for (a, row) in products.chunks_exact_mut(columns).skip(i).take(A).enumerate() {
                    for b in (0..B).filter(|b| (i + a..columns).contains(&(j + b))) {
                        row[j + b] += totals[a][b];
                    }
                }
            }
        }
    }
}

/// `N` columns from `first` on, as vectors and a rest. Past the end the last column is repeated.
#[inline(always)]
fn tile_columns<S: Simd, const N: usize>(
    tile: &[f64],
    rows: usize,
    first: usize,
) -> [(&[S::f64s], &[f64]); N] {
    let mut columns = [(&[][..], &[][..]); N];
    for (j, column) in columns.iter_mut().enumerate() {
        *column = S::as_simd_f64s(&tile[((first + j) * rows).min(tile.len() - rows)..][..rows]);
    }
    columns
}

#[inline(always)]
fn tails<S: Simd, const N: usize>(simd: S, columns: [(&[S::f64s], &[f64]); N]) -> [S::f64s; N] {
    let mut tails = [simd.splat_f64s(0.0); N];
    for (tail, (_, values)) in tails.iter_mut().zip(columns) {
        *tail = simd.partial_load_f64s(values);
    }
    tails
}

#[inline(always)]
fn add_outer<S: Simd, const A: usize, const B: usize>(
    simd: S,
    sums: &mut [[S::f64s; B]; A],
    left: [S::f64s; A],
    right: [S::f64s; B],
) {
    for b in 0..B {
        for a in 0..A {
            sums[a][b] = simd.mul_add_e_f64s(left[a], right[b], sums[a][b]);
        }
    }
}

/// Writes the squared norm of each row of `X W` to `norms`. `X` is the first `design` columns of
/// the tile, and `W` is the column-major upper triangle `whitener`.
pub(crate) fn whitened_norms(norms: &mut [f64], tile: &RowTile, whitener: &[f64], design: usize) {
    let (tile, upcoming) = (tile.values(), tile.upcoming);
    Arch::new().dispatch(WhitenedNorms { norms, tile, whitener, design, upcoming });
}

/// Columns of the product that are summed together.
const TILE: usize = 4;

struct WhitenedNorms<'a> {
    norms: &'a mut [f64],
    tile: &'a [f64],
    whitener: &'a [f64],
    design: usize,
    upcoming: Upcoming,
}

impl WithSimd for WhitenedNorms<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        /// A tile's rows are a whole number of this many vectors, of any width.
        const VECTORS: usize = 3;
        let (rows, lanes) = (self.norms.len(), S::F64_LANES);
        let whole = rows - rows % (VECTORS * lanes);
        let pace = self.upcoming.pace(whole / (VECTORS * lanes) * (self.design / TILE));
        for row in (0..whole).step_by(VECTORS * lanes) {
            self.strip::<S, VECTORS>(simd, row, VECTORS * lanes, pace);
        }
        for row in (whole..rows).step_by(lanes) {
            self.strip::<S, 1>(simd, row, lanes.min(rows - row), 0);
        }
    }
}

impl WhitenedNorms<'_> {
    /// The `count` rows from `row` on, which fill `A` vectors or part of one.
    #[inline(always)]
    fn strip<S: Simd, const A: usize>(&mut self, simd: S, row: usize, count: usize, pace: usize) {
        let mut norms = [simd.splat_f64s(0.0); A];
        // The odd columns are the first, which are the shortest.
        let odd = self.design % TILE;
        for j in 0..odd {
            self.tile::<S, A, 1>(simd, &mut norms, row, count, j);
        }
        for j in (odd..self.design).step_by(TILE) {
            self.upcoming.fetch(pace);
            self.tile::<S, A, TILE>(simd, &mut norms, row, count, j);
        }
        self.norms[row..][..count].copy_from_slice(&pulp::bytemuck::cast_slice(&norms)[..count]);
    }

    /// Adds the squares of `B` columns of the product, from column `j` on.
    #[inline(always)]
    fn tile<S: Simd, const A: usize, const B: usize>(
        &self,
        simd: S,
        norms: &mut [S::f64s; A],
        row: usize,
        count: usize,
        j: usize,
    ) {
        let (rows, depth) = (self.norms.len(), j + B);
        let mut columns = [&[][..]; B];
        for (b, column) in columns.iter_mut().enumerate() {
            *column = &self.whitener[(j + b) * self.design..][..depth];
        }
        let mut sums = [[simd.splat_f64s(0.0); A]; B];
        let mut start = row;
        for k in 0..depth {
            let values = &self.tile[start..start + count];
            let vectors = match A {
                1 => [simd.partial_load_f64s(values); A],
                _ => from_fn(|a| S::as_simd_f64s(values).0[a]),
            };
            let mut factors = [simd.splat_f64s(0.0); B];
            for (factor, column) in factors.iter_mut().zip(columns) {
                *factor = simd.splat_f64s(column[k]);
            }
            add_outer(simd, &mut sums, factors, vectors);
            start += rows;
        }
        for column in sums {
            for (norm, value) in norms.iter_mut().zip(column) {
                *norm = simd.mul_add_e_f64s(value, value, *norm);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, ShapeBuilder, s};

    use super::*;

    /// Small whole numbers, so that every order of summing gives the same result.
    fn whole_numbers(rows: usize, columns: usize) -> Array2<f64> {
        Array2::from_shape_fn((rows, columns).f(), |(i, j)| {
            ((7 * i * i + 3 * j + i * j) % 11) as f64 - 5.0
        })
    }

    fn upper(matrix: Array2<f64>) -> Array2<f64> {
        Array2::from_shape_fn(matrix.dim(), |(i, j)| if i <= j { matrix[(i, j)] } else { 0.0 })
    }

    /// Runs `$job` with no vectors, with those of AVX2 if there are any, and with the widest.
    macro_rules! on_each_width {
        ($job:expr, $check:expr) => {
            Simd::vectorize(pulp::Scalar::new(), $job);
            $check;
            #[cfg(target_arch = "x86_64")]
            if let Some(simd) = pulp::x86::V3::try_new() {
                Simd::vectorize(simd, $job);
                $check;
            }
            Arch::new().dispatch($job);
            $check;
        };
    }

    #[test]
    fn both_products_match_the_plain_ones_at_every_edge() {
        for (rows, design) in (1..60).flat_map(|rows| (0..14).map(move |design| (rows, design))) {
            let values = whole_numbers(rows, design + 1 + rows % 3);
            let (x, tile) =
                (values.slice(s![.., ..design]), values.as_slice_memory_order().unwrap());
            let upcoming = Upcoming::default();
            let expected: Vec<f64> = upper(x.t().dot(&values)).into_iter().collect();
            let mut products = vec![0.0; expected.len()];
            on_each_width!(
                CrossProducts { products: &mut products, tile, rows, upcoming },
                assert_eq!(std::mem::replace(&mut products, vec![0.0; expected.len()]), expected)
            );

            let triangle = upper(whole_numbers(design, design));
            let whitener: Vec<f64> = triangle.t().iter().copied().collect();
            let expected = x.dot(&triangle).pow2().sum_axis(ndarray::Axis(1)).to_vec();
            let mut norms = vec![-1.0; rows];
            on_each_width!(
                WhitenedNorms { norms: &mut norms, tile, whitener: &whitener, design, upcoming },
                assert_eq!(std::mem::replace(&mut norms, vec![-1.0; rows]), expected)
            );
        }
    }
}
