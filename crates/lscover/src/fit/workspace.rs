//! What a fit makes of one tile of rows: residuals, fitted values and whitened rows.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatRef, Par};

use crate::fit::solution::Fit;
use crate::kernels::product::{general_product_whitens_faster, whitened_norms};
use crate::kernels::sizes::NARROW;
use crate::kernels::tile::RowTile;
use crate::kernels::vector::{add_scaled, add_squares, vectorised};

/// A loaded tile, and room for what a fit makes of it.
#[derive(Default)]
pub(crate) struct Workspace {
    /// The index of the tile's first row.
    pub first: usize,
    pub tile: RowTile,
    pub whitened: RowTile,
}

impl Workspace {
    /// Turns the tile's responses into residuals.
    pub fn subtract_fit(&mut self, fit: &Fit) {
        let rows = self.tile.rows();
        let (x, y) = self.tile.split_mut(fit.centering.design());
        add_product(y, x, &fit.solution, rows, -1.0);
    }

    /// Leaves the fitted values, about the origin, in `whitened`.
    pub fn fitted(&mut self, fit: &Fit) {
        let rows = self.tile.rows();
        self.whitened.reshape(rows, fit.centering.responses());
        let (_, fitted) = self.whitened.split_mut(0);
        fitted.fill(0.0);
        add_product(
            fitted,
            self.tile.split_mut(fit.centering.design()).0,
            &fit.solution,
            rows,
            1.0,
        );
    }

    /// Leaves `X R⁻¹` in `whitened`.
    pub fn whiten(&mut self, fit: &Fit) {
        let (rows, design) = (self.tile.rows(), fit.centering.design());
        self.whitened.reshape(rows, design);
        if design < NARROW {
            let (_, whitened) = self.whitened.split_mut(0);
            whitened.fill(0.0);
            return add_product(whitened, self.tile.split_mut(design).0, &fit.whitener, rows, 1.0);
        }
        let x = self.tile.matrix().subcols(0, design);
        let whitener = MatRef::from_column_major_slice(&fit.whitener, design, design);
        let (upper, full) = (BlockStructure::TriangularUpper, BlockStructure::Rectangular);
        let target = self.whitened.matrix_mut();
        triangular::matmul(target, full, Accum::Replace, x, full, whitener, upper, 1.0, Par::Seq);
    }

    /// Writes the cost of each of the tile's rows. Needs [`Self::subtract_fit`].
    pub fn costs(&self, fit: &Fit, costs: &mut [f64]) {
        row_squares(costs, &self.tile, fit.centering.design());
    }

    /// Writes the squared norm of each whitened row. Needs [`Self::whiten`].
    pub fn whitened_norms(&self, norms: &mut [f64]) {
        row_squares(norms, &self.whitened, 0);
    }

    /// Writes the residuals, row after row. Needs [`Self::subtract_fit`].
    pub fn residuals(&self, fit: &Fit, residuals: &mut [f64]) {
        let (design, responses) = (fit.centering.design(), fit.centering.responses());
        if responses == 1 {
            return residuals.copy_from_slice(self.tile.column(design));
        }
        faer::MatMut::from_row_major_slice_mut(residuals, self.tile.rows(), responses)
            .copy_from(self.tile.matrix().subcols(design, responses));
    }

    /// Writes the leverage of each of the tile's rows.
    pub fn leverages(&mut self, fit: &Fit, leverages: &mut [f64]) {
        let design = fit.centering.design();
        if general_product_whitens_faster(design) {
            self.whiten(fit);
            self.whitened_norms(leverages);
        } else {
            whitened_norms(leverages, &self.tile, &fit.whitener, design);
        }
        add_scaled(leverages, 1.0, self.tile.level_leverages());
    }

    /// The whitened rows, one after another. Needs [`Self::whiten`].
    pub fn whitened_rows(&self) -> Vec<f64> {
        let (rows, design) = (self.whitened.rows(), self.whitened.columns());
        let mut values = vec![0.0; rows * design];
        faer::MatMut::from_row_major_slice_mut(&mut values, rows, design)
            .copy_from(self.whitened.matrix());
        values
    }

    /// Whether the tile's `row`, whose `x S⁻¹ xᵀ` is `new_leverage`, lies in the span of the fitted rows.
    pub fn is_spanned(&self, fit: &Fit, row: usize, new_leverage: f64) -> bool {
        fit.aliases.is_empty() || {
            let values: Vec<f64> = self.tile.matrix().row(row).iter().copied().collect();
            fit.aliases.iter().all(|alias| alias.holds_for(&values, new_leverage))
        }
    }
}

/// Writes each row's sum of squares, from column `first` on.
fn row_squares(sums: &mut [f64], tile: &RowTile, first: usize) {
    sums.fill(0.0);
    vectorised(
        #[inline(always)]
        || (first..tile.columns()).for_each(|j| add_squares(sums, tile.column(j))),
    );
}

/// `target += sign × left × right`, all column-major; `target` and `left` have `rows` rows.
fn add_product(target: &mut [f64], left: &[f64], right: &[f64], rows: usize, sign: f64) {
    let (inner, columns) = (left.len() / rows, target.len() / rows);
    if columns >= NARROW {
        let target = faer::MatMut::from_column_major_slice_mut(target, rows, columns);
        let left = MatRef::from_column_major_slice(left, rows, inner);
        let right = MatRef::from_column_major_slice(right, inner, columns);
        return matmul(target, Accum::Add, left, right, sign, Par::Seq);
    }
    vectorised(
        #[inline(always)]
        || {
            for (j, target) in target.chunks_exact_mut(rows).enumerate() {
                for (column, factor) in left.chunks_exact(rows).zip(&right[j * inner..]) {
                    add_scaled(target, sign * factor, column);
                }
            }
        },
    );
}
