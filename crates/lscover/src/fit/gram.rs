//! The fast way to a triangular factor: Cholesky on the Gram matrix, where that is safe.

use crate::Rows;
use crate::fit::rank::Inverse;
use crate::kernels::product::add_cross_products;
use crate::kernels::tile::{Centering, RowTile, halves, tiles};
use crate::kernels::vector::{SAFE_SQUARES, add_scaled, all_finite, dot, vectorised};

/// The Gram matrix squares the condition number. Up to this one, twelve digits remain.
const MAX_CONDITION: f64 = 100.0;

/// `[XᵀX | XᵀY]` in row-major order, upper triangle only, and the sum of squares of `Y`.
pub(crate) struct Gram {
    pub products: Vec<f64>,
    pub response_squares: f64,
}

impl Gram {
    pub fn of(rows: &Rows<'_>, centering: &Centering) -> Self {
        let (design, columns) = (centering.design(), centering.columns());
        if let Some((first, second)) = halves(rows, columns) {
            let (mut first, second) =
                rayon::join(|| Self::of(&first, centering), || Self::of(&second, centering));
            add_scaled(&mut first.products, 1.0, &second.products);
            first.response_squares += second.response_squares;
            return first;
        }
        let mut gram = Self { products: vec![0.0; design * columns], response_squares: 0.0 };
        let mut tile = RowTile::default();
        for (_, part) in tiles(rows) {
            tile.load(&part, centering);
            gram.add(&tile, design);
        }
        gram
    }

    fn add(&mut self, tile: &RowTile, design: usize) {
        add_cross_products(&mut self.products, tile);
        let squares = |j| dot(tile.column(j), tile.column(j));
        self.response_squares += (design..tile.columns()).map(squares).sum::<f64>();
    }

    /// `[R | QᵀY]` and its condition number, or `None` if this way would lose accuracy.
    pub fn triangle(self, rows: &Rows<'_>, centering: &Centering) -> Option<(Vec<f64>, f64)> {
        let (design, columns) = (centering.design(), centering.columns());
        let mut triangle = self.products;
        let squares: Vec<f64> = (0..design).map(|j| triangle[j * columns + j]).collect();
        // A category that this batch lacks is a column of zeros, which does no harm. A column
        // whose squares underflowed looks the same, and does.
        let is_zero = |j: usize| match j.checked_sub(usize::from(centering.intercept)) {
            Some(j) => rows.x.column(j).iter().all(|&value| value == centering.origin[j]),
            None => false,
        };
        if !(0..design).all(|j| SAFE_SQUARES.contains(&squares[j]) || is_zero(j)) {
            return None;
        }
        let response_scale = if self.response_squares > 0.0 { self.response_squares } else { 1.0 };
        if !SAFE_SQUARES.contains(&response_scale) {
            return None;
        }
        vectorised(
            #[inline(always)]
            || {
                for j in (0..design).filter(|&j| squares[j] > 0.0) {
                    let (above, rest) = triangle.split_at_mut(j * columns);
                    let row = &mut rest[j..columns];
                    for earlier in above.chunks_exact(columns) {
                        add_scaled(row, -earlier[j], &earlier[j..]);
                    }
                    if row[0] * MAX_CONDITION.powi(2) < squares[j] {
                        return None;
                    }
                    let scale = row[0].sqrt().recip();
                    row.iter_mut().for_each(|value| *value *= scale);
                }
                Some(())
            },
        )?;
        let condition = Inverse::of(&mut triangle, centering).condition;
        (condition <= MAX_CONDITION && all_finite(&triangle)).then_some((triangle, condition))
    }
}
