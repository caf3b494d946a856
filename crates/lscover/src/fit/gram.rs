//! The fast way to a triangular factor: Cholesky on the Gram matrix, where that is safe.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{MatMut, Par};

use crate::Rows;
use crate::data::centering::Centering;
use crate::fit::rank::Inverse;
use crate::kernels::product::add_cross_products;
use crate::kernels::sizes::WIDE;
use crate::kernels::tile::{RowTile, halves, tiles};
use crate::kernels::vector::{SAFE_SQUARES, add_scaled, all_finite, dot, vectorised};

/// The Gram matrix squares the condition number. Up to this one, twelve digits remain.
const MAX_CONDITION: f64 = 100.0;
/// For a wide design reflections take several times as long, and eight digits will do. Rounding
/// outward allows for the difference.
const MAX_WIDE_CONDITION: f64 = 1e4;

/// What a factor holds of its rows beside the triangle.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub response_squares: f64,
    pub rows: usize,
    pub has_weight: bool,
}

pub(crate) struct Gram {
    /// `[XᵀX | XᵀY]` in row-major order, upper triangle only.
    products: Vec<f64>,
    pub totals: Totals,
    /// A category that the rows lack is a column of zeros, which does no harm. A column whose
    /// squares underflowed looks the same, and does.
    has_underflowed: bool,
}

impl Gram {
    pub fn of(rows: &Rows<'_>, centering: &Centering) -> Self {
        let (design, columns) = (centering.design(), centering.columns());
        if let Some((first, second)) = halves(rows, columns) {
            let (first, second) =
                rayon::join(|| Self::of(&first, centering), || Self::of(&second, centering));
            return first.merge(&second);
        }
        let has_weight = (0..rows.len()).any(|row| rows.weight(row) > 0.0);
        let totals = Totals { response_squares: 0.0, rows: rows.len(), has_weight };
        let mut gram =
            Self { products: vec![0.0; design * columns], totals, has_underflowed: false };
        let mut tile = RowTile::default();
        for (_, part) in tiles(rows) {
            tile.load(&part, centering);
            gram.add(&tile, design);
        }
        gram
    }

    /// Both must be about the same origin.
    pub fn merge(mut self, other: &Self) -> Self {
        add_scaled(&mut self.products, 1.0, &other.products);
        self.totals.response_squares += other.totals.response_squares;
        self.totals.rows += other.totals.rows;
        self.totals.has_weight |= other.totals.has_weight;
        self.has_underflowed |= other.has_underflowed;
        self
    }

    fn add(&mut self, tile: &RowTile, design: usize) {
        add_cross_products(&mut self.products, tile);
        let squares = |j| dot(tile.column(j), tile.column(j));
        self.totals.response_squares += (design..tile.columns()).map(squares).sum::<f64>();
        let mut empty = (0..design).filter(|j| self.products[j * (tile.columns() + 1)] == 0.0);
        self.has_underflowed |= empty.any(|j| tile.column(j).iter().any(|&value| value != 0.0));
    }

    /// The penalised `[R | QᵀY]` and its inverse, or `None` if this way would lose accuracy.
    pub fn triangle(self, centering: &Centering, ridge: f64) -> Option<(Vec<f64>, Inverse)> {
        let (design, columns) = (centering.design(), centering.columns());
        let mut triangle = self.products;
        for j in usize::from(centering.intercept)..design {
            triangle[j * columns + j] += ridge;
        }
        let diagonal = triangle.iter().step_by(columns + 1).chain([&self.totals.response_squares]);
        let is_safe =
            diagonal.into_iter().all(|&square| square == 0.0 || SAFE_SQUARES.contains(&square));
        if self.has_underflowed || !is_safe {
            return None;
        }
        let limit = if design < WIDE {
            cholesky_by_rows(&mut triangle, columns)?;
            MAX_CONDITION
        } else {
            cholesky_in_blocks(&mut triangle, columns)?;
            MAX_WIDE_CONDITION
        };
        let inverse = Inverse::of(&mut triangle, centering);
        // A remainder that is lost in the squares is no evidence of an alias.
        let is_sound = inverse.aliases.iter().all(|alias| inverse.norms[alias.column] == 0.0);
        (is_sound && inverse.condition <= limit && all_finite(&triangle))
            .then_some((triangle, inverse))
    }
}

/// Leaves a column of zeros as it is. Gives up at the first pivot that shows a poor condition.
fn cholesky_by_rows(triangle: &mut [f64], columns: usize) -> Option<()> {
    vectorised(
        #[inline(always)]
        || {
            for j in 0..triangle.len() / columns {
                let (above, rest) = triangle.split_at_mut(j * columns);
                let row = &mut rest[j..columns];
                let square = row[0];
                if square == 0.0 {
                    continue;
                }
                for earlier in above.chunks_exact(columns) {
                    add_scaled(row, -earlier[j], &earlier[j..]);
                }
                if row[0] * MAX_CONDITION.powi(2) < square {
                    return None;
                }
                let scale = row[0].sqrt().recip();
                row.iter_mut().for_each(|value| *value *= scale);
            }
            Some(())
        },
    )
}

/// Leaves a column of zeros as it is.
fn cholesky_in_blocks(triangle: &mut [f64], columns: usize) -> Option<()> {
    let design = triangle.len() / columns;
    let empty: Vec<usize> = (0..design).filter(|j| triangle[j * (columns + 1)] == 0.0).collect();
    empty.iter().for_each(|j| triangle[j * (columns + 1)] = 1.0);
    let transposed = MatMut::from_column_major_slice_mut(triangle, columns, design);
    let (mut lower, responses) = transposed.split_at_row_mut(design);
    let mut buffer =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(design, Par::Seq, Default::default()));
    let stack = MemStack::new(&mut buffer);
    cholesky_in_place(lower.as_mut(), Default::default(), Par::Seq, stack, Default::default())
        .ok()?;
    solve_lower_triangular_in_place(lower.as_ref(), responses.transpose_mut(), Par::Seq);
    for (j, row) in triangle.chunks_exact_mut(columns).enumerate() {
        row[..j].fill(0.0);
    }
    empty.iter().for_each(|j| triangle[j * (columns + 1)] = 0.0);
    Some(())
}
