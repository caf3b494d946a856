//! New rows' leverages, and the factors derived from them.

use std::sync::{Mutex, PoisonError};

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use crate::fit::Fit;
use crate::fit::workspace::Workspace;
use crate::interval::answer::WhyInfinite;
use crate::kernels::vector::{all_finite, dot, vectorised};
use crate::{Result, Rows};

/// One new row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NewRow {
    /// `h`; infinite outside the span.
    pub leverage: f64,
    /// `√(h / (1 + h))`, rounded up: the length of the row's direction.
    pub pull: f64,
    pub root_weight: f64,
    pub segment: usize,
    /// `√(1 + h)`.
    spread: f64,
    /// How far the residual may lie from the computed one.
    slack: f64,
    relative_error: f64,
}

impl NewRow {
    /// Why no ranking can bound this row's response, if none can.
    pub fn obstacle(&self) -> Option<WhyInfinite> {
        if self.leverage.is_infinite() {
            return Some(WhyInfinite::OutsideSpan);
        }
        (self.root_weight == 0.0).then_some(WhyInfinite::ZeroWeight)
    }

    /// How far beyond the prediction a response lies when its score is `limit`, rounded up.
    pub fn half_width(&self, limit: f64) -> f64 {
        let residual = self.spread * limit;
        (residual + residual.abs() * self.relative_error + self.slack) / self.root_weight
    }

    /// `misfit / √(1 + h)`, rounded down.
    pub fn score(&self, misfit: f64) -> f64 {
        let score = (misfit - self.slack) / self.spread;
        score - score.abs() * self.relative_error
    }

    /// Whether a product with this row's direction is more than rounding error.
    pub fn is_coupling(&self, product: f64) -> bool {
        product.abs() > self.relative_error
    }
}

/// Some new rows, with their directions: the whitened rows over `√(1 + h)`.
#[derive(Default)]
pub(crate) struct NewRows {
    pub rows: Vec<NewRow>,
    pub design: usize,
    /// Row after row.
    pub directions: Vec<f64>,
}

impl NewRows {
    /// `work` holds the tile of `rows`.
    pub fn of_tile(fit: &Fit, ridge: f64, work: &mut Workspace, rows: &Rows<'_>) -> Self {
        let (design, rounding) = (fit.centering.design(), fit.rounding);
        work.whiten(fit);
        let mut directions = work.whitened_rows();
        let mut new_row = |row: usize| {
            let direction = &mut directions[row * design..][..design];
            let (seen, root_weight) = (dot(direction, direction), work.tile.root_weight(row));
            // A column that the fit lacks has only its penalty in S, and is coupled to no row.
            let unseen = rows.unseen.map(|squares| squares[row]).filter(|&square| square > 0.0);
            let leverage = seen + unseen.map_or(0.0, |square| rows.weight(row) * square / ridge);
            let spread = (1.0 + leverage).sqrt();
            direction.iter_mut().for_each(|value| *value /= spread);
            // Were a row this far out fitted, it would pass for one of leverage 1 and go unranked.
            let is_near = seen.sqrt() * rounding.relative < 1.0 && leverage.is_finite();
            let is_spanned = is_near && work.is_spanned(fit, row, seen);
            NewRow {
                leverage: if is_spanned { leverage } else { f64::INFINITY },
                pull: rounding.up(seen.sqrt() / spread).min(1.0),
                root_weight,
                segment: rows.segment(row) as usize,
                spread,
                slack: rounding.slack(seen, root_weight),
                relative_error: rounding.relative,
            }
        };
        let mut new_rows = Vec::with_capacity(rows.len());
        vectorised(
            #[inline(always)]
            || (0..rows.len()).for_each(|row| new_rows.push(new_row(row))),
        );
        Self { rows: new_rows, design, directions }
    }

    /// Any number of rows, and their weighted residuals, row after row.
    pub fn with_residuals(fit: &Fit, ridge: f64, rows: &Rows<'_>) -> Result<(Self, Vec<f64>)> {
        let mut residuals = vec![0.0; rows.len() * fit.centering.responses()];
        let design = fit.centering.design();
        let mut directions = vec![0.0; rows.len() * design];
        let tiles = Mutex::new(Vec::new());
        fit.for_each_tile(
            rows,
            [&mut residuals, &mut directions],
            |work, rows, [residuals, directions]| {
                work.subtract_fit(fit);
                work.residuals(fit, residuals);
                let tile = Self::of_tile(fit, ridge, work, rows);
                directions.copy_from_slice(&tile.directions);
                tiles.lock().unwrap_or_else(PoisonError::into_inner).push((work.first, tile.rows));
            },
        );
        if !(all_finite(&residuals) && all_finite(&directions)) {
            return Err(rows.explain_non_finite());
        }
        let mut tiles = tiles.into_inner().unwrap_or_else(PoisonError::into_inner);
        tiles.sort_unstable_by_key(|&(first, _)| first);
        let rows = tiles.into_iter().flat_map(|(_, rows)| rows).collect();
        Ok((Self { rows, design, directions }, residuals))
    }

    pub fn direction(&self, row: usize) -> &[f64] {
        &self.directions[row * self.design..][..self.design]
    }

    /// Calls `visit` with the position in `chosen` of each of those rows, and with the products
    /// of its direction and each of the first `count` rows of `fitted`.
    pub fn for_each_product(
        &self,
        chosen: &[usize],
        fitted: &[f64],
        count: usize,
        mut visit: impl FnMut(usize, &mut [f64]),
    ) {
        /// Products held at once.
        const ROOM: usize = 1 << 20;
        let design = self.design;
        let fitted = MatRef::from_row_major_slice(&fitted[..count * design], count, design);
        let at_once = (ROOM / count.max(1)).max(1);
        let (mut gathered, mut products) = (Vec::new(), Vec::new());
        for (part, chosen) in chosen.chunks(at_once).enumerate() {
            gathered.clear();
            chosen.iter().for_each(|&row| gathered.extend_from_slice(self.direction(row)));
            products.resize(count * chosen.len(), 0.0);
            let target = MatMut::from_column_major_slice_mut(&mut products, count, chosen.len());
            let new = MatRef::from_column_major_slice(&gathered, design, chosen.len());
            matmul(target, Accum::Replace, fitted, new, 1.0, Par::Seq);
            for position in 0..chosen.len() {
                visit(part * at_once + position, &mut products[position * count..][..count]);
            }
        }
    }
}
