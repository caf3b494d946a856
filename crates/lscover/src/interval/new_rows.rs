//! New rows' leverages, and the factors derived from them.

use std::sync::{Mutex, PoisonError};

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::fit::Fit;
use crate::fit::workspace::Workspace;
use crate::interval::answer::WhyInfinite;
use crate::interval::directions::Directions;
use crate::kernels::sizes::TILE_ROWS;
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
pub(crate) struct NewRows {
    pub rows: Vec<NewRow>,
    pub directions: Directions,
}

impl NewRows {
    /// `work` holds the tile of `rows`.
    pub fn of_tile(fit: &Fit, ridge: f64, work: &mut Workspace, rows: &Rows<'_>) -> Self {
        let (design, rounding) = (fit.centering.design(), fit.rounding);
        work.whiten(fit);
        let mut directions = work.whitened_rows();
        let mut along_levels: Vec<f64> =
            work.tile.level_leverages().iter().map(|l| l.sqrt()).collect();
        let mut new_row = |row: usize| {
            let direction = &mut directions[row * design..][..design];
            let seen =
                dot(direction, direction) + work.tile.level_leverages().get(row).unwrap_or(&0.0);
            let root_weight = work.tile.root_weight(row);
            // A column that the fit lacks has only its penalty in S, and is coupled to no row.
            let unseen = rows.unseen.map(|squares| squares[row]).filter(|&square| square > 0.0);
            let leverage = seen + unseen.map_or(0.0, |square| rows.weight(row) * square / ridge);
            let spread = (1.0 + leverage).sqrt();
            let scale = spread.recip();
            direction.iter_mut().chain(along_levels.get_mut(row)).for_each(|value| *value *= scale);
            // Were a row this far out fitted, it would pass for one of leverage 1 and go unranked.
            let is_near = seen.sqrt() * rounding.relative < 1.0 && leverage.is_finite();
            let is_spanned =
                is_near && work.is_spanned(fit, row, seen) && fit.knows_level(rows, row);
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
        let levels = rows.levels.unwrap_or_default().to_vec();
        Self {
            rows: new_rows,
            directions: Directions { columns: design, values: directions, levels, along_levels },
        }
    }

    /// Any number of rows, and their weighted residuals, row after row.
    pub fn with_residuals(fit: &Fit, ridge: f64, rows: &Rows<'_>) -> Result<(Self, Vec<f64>)> {
        let mut residuals = vec![0.0; rows.len() * fit.centering.responses()];
        let tiles = Mutex::new(Vec::new());
        fit.for_each_tile(rows, [&mut residuals], |work, rows, [residuals]| {
            work.subtract_fit(fit);
            work.residuals(fit, residuals);
            let tile = Self::of_tile(fit, ridge, work, rows);
            tiles.lock().unwrap_or_else(PoisonError::into_inner).push((work.first, tile));
        });
        if !all_finite(&residuals) {
            return Err(rows.explain_non_finite());
        }
        let mut tiles = tiles.into_inner().unwrap_or_else(PoisonError::into_inner);
        tiles.sort_unstable_by_key(|&(first, _)| first);
        let mut all = Self { rows: Vec::new(), directions: Directions::with_room(fit, rows.len()) };
        for (_, tile) in tiles {
            all.rows.extend(tile.rows);
            all.directions.append(&tile.directions);
        }
        Ok((all, residuals))
    }

    /// The same rows with their directions times `R⁻ᵀ`, to meet fitted rows that are not whitened.
    pub fn for_plain_rows(&self, fit: &Fit) -> Directions {
        let design = fit.centering.design();
        let whitener = MatRef::from_column_major_slice(&fit.whitener, design, design);
        let (upper, full) = (BlockStructure::TriangularUpper, BlockStructure::Rectangular);
        let multiply = |(target, source): (&mut [f64], &[f64])| {
            let count = source.len() / design;
            let target = MatMut::from_column_major_slice_mut(target, design, count);
            let source = MatRef::from_column_major_slice(source, design, count);
            matmul(target, full, Accum::Replace, whitener, upper, source, full, 1.0, Par::Seq);
        };
        let (mut plain, share) = (self.directions.clone(), TILE_ROWS * design.max(1));
        let source = &self.directions.values;
        if source.len() <= share {
            plain.values.chunks_mut(share).zip(source.chunks(share)).for_each(multiply);
        } else {
            plain.values.par_chunks_mut(share).zip(source.par_chunks(share)).for_each(multiply);
        }
        plain
    }
}
