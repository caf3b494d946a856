//! A fit applied to rows: predictions, costs and the span.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::data::rows::{check_columns, check_present};
use crate::error::Input;
use crate::fit::solution::Fit;
use crate::fit::workspace::Workspace;
use crate::kernels::sizes::TILE_ROWS;
use crate::kernels::tile::tiles;
use crate::kernels::vector::all_finite;
use crate::{Blocks, Error, Result, Rows};

impl Fit {
    /// The fitted responses at `x`, one a column. Fails on a wrong width or a non-finite value.
    pub fn predict(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        self.predict_rows(&Rows::unlabelled(x))
    }

    /// As [`Self::predict`], for rows that may have the levels of an absorbed category.
    pub fn predict_rows(&self, rows: &Rows<'_>) -> Result<Array2<f64>> {
        self.check_regressors(rows)?;
        let rows = Rows { weights: None, ..rows.regressors() };
        let (centering, responses) = (&self.centering, self.centering.responses());
        let mut values = vec![0.0; rows.len() * responses];
        self.for_each_tile(&rows, [&mut values], |work, rows, [values]| {
            work.fitted(self);
            for response in 0..responses {
                for (row, fitted) in work.whitened.column(response).iter().enumerate() {
                    let origin = centering.origin_of(rows, row)[centering.features + response];
                    values[row * responses + response] = origin + fitted;
                }
            }
        });
        if !all_finite(&values) {
            return Err(rows.explain_non_finite());
        }
        Ok(Array2::from_shape_vec((rows.len(), responses), values).expect("sized above"))
    }

    /// The cost of each row: its weighted squared residual, summed over the responses.
    pub fn costs(&self, rows: &Rows<'_>) -> Result<Vec<f64>> {
        self.check_shape(rows)?;
        let mut costs = vec![0.0; rows.len()];
        self.for_each_tile(rows, [&mut costs], |work, _, [costs]| {
            work.subtract_fit(self);
            work.costs(self, costs);
        });
        if all_finite(&costs) { Ok(costs) } else { Err(rows.explain_non_finite()) }
    }

    /// The cost of each block: the sum of its rows' costs.
    pub fn block_costs(&self, blocks: &Blocks<'_>) -> Result<Vec<f64>> {
        let costs = blocks.sum(&self.costs(&blocks.rows)?);
        if all_finite(&costs) { Ok(costs) } else { Err(Error::Overflow) }
    }

    /// Whether each row of `x` keeps the dependences among the fitted columns. One that does not,
    /// such as an unseen category, has no unique prediction.
    pub fn spans(&self, x: ArrayView2<'_, f64>) -> Result<Vec<bool>> {
        self.spans_rows(&Rows::unlabelled(x))
    }

    /// As [`Self::spans`], for rows that may have the levels of an absorbed category.
    pub fn spans_rows(&self, rows: &Rows<'_>) -> Result<Vec<bool>> {
        self.check_regressors(rows)?;
        let mut inside = vec![true; rows.len()];
        if !self.aliases.is_empty() || rows.levels.is_some() {
            let rows = Rows { weights: None, ..rows.regressors() };
            self.for_each_tile(&rows, [&mut inside], |work, rows, [inside]| {
                let mut leverages = vec![0.0; rows.len()];
                work.leverages(self, &mut leverages);
                for (row, inside) in inside.iter_mut().enumerate() {
                    *inside =
                        work.is_spanned(self, row, leverages[row]) && self.knows_level(rows, row);
                }
            });
        }
        Ok(inside)
    }

    /// Whether all the rows of each block keep those dependences.
    pub fn spans_blocks(&self, blocks: &Blocks<'_>) -> Result<Vec<bool>> {
        let inside = self.spans_rows(&blocks.rows)?;
        Ok((0..blocks.len())
            .map(|block| blocks.members(block).iter().all(|&row| inside[row]))
            .collect())
    }

    /// The weighted design rows times `R⁻¹`, so that the product of two is `x S⁻¹ x′ᵀ`.
    ///
    /// The intercept's column comes first. An entry's square is what that column adds to the row's
    /// leverage, given the earlier columns. An absorbed category's part is left out.
    pub fn whiten(&self, rows: &Rows<'_>) -> Result<Array2<f64>> {
        self.design_rows(rows, true)
    }

    /// The weighted design rows about the origin, times `R⁻¹` if `whitened`.
    pub(crate) fn design_rows(&self, rows: &Rows<'_>, whitened: bool) -> Result<Array2<f64>> {
        self.check_regressors(rows)?;
        let shape = (rows.len(), self.centering.design());
        let mut values = vec![0.0; shape.0 * shape.1];
        if !values.is_empty() {
            self.for_each_tile(&rows.regressors(), [&mut values], |work, rows, [values]| {
                if whitened {
                    work.whiten(self);
                }
                let tile = if whitened { &work.whitened } else { &work.tile };
                faer::MatMut::from_row_major_slice_mut(values, rows.len(), shape.1)
                    .copy_from(tile.matrix());
            });
        }
        if !all_finite(&values) {
            return Err(rows.explain_non_finite());
        }
        Ok(Array2::from_shape_vec(shape, values).expect("sized above"))
    }

    /// Whether a row's absorbed level, if it has one, has a unique effect.
    pub(crate) fn knows_level(&self, rows: &Rows<'_>, row: usize) -> bool {
        let level = self.centering.absorbed.as_ref().zip(rows.levels);
        level.is_none_or(|(absorbed, levels)| absorbed.curvature(levels[row]) > 0.0)
    }

    fn check_regressors(&self, rows: &Rows<'_>) -> Result<()> {
        check_present(Input::Levels, self.centering.absorbed.is_some(), rows.levels.is_some())?;
        check_columns(Input::X, self.centering.features, rows.x.ncols())
    }

    pub(crate) fn check_shape(&self, rows: &Rows<'_>) -> Result<()> {
        self.check_regressors(rows)?;
        check_columns(Input::Y, self.centering.responses(), rows.y.ncols())
    }

    /// Calls `visit` on each tile of `rows` with the matching part of each output, on all threads.
    /// An output has the same number of values for every row.
    pub(crate) fn for_each_tile<T: Send, const K: usize>(
        &self,
        rows: &Rows<'_>,
        mut outputs: [&mut [T]; K],
        visit: impl Fn(&mut Workspace, &Rows<'_>, [&mut [T]; K]) + Sync,
    ) {
        let count = rows.len();
        let widths = outputs.each_ref().map(|output| output.len().checked_div(count).unwrap_or(0));
        let run = |first: usize, rows: &Rows<'_>, mut outputs: [&mut [T]; K]| {
            let mut work = Workspace::default();
            for (start, part) in tiles(rows) {
                work.first = first + start;
                work.tile.load(&part, &self.centering);
                visit(&mut work, &part, take_rows(&mut outputs, widths, part.len()));
            }
        };
        let share = TILE_ROWS * (1024 / self.centering.columns()).clamp(1, 64);
        if count <= share {
            return run(0, rows, outputs);
        }
        let tasks: Vec<_> = (0..count)
            .step_by(share)
            .map(|start| {
                let part = rows.slice(start..count.min(start + share));
                (start, part, take_rows(&mut outputs, widths, part.len()))
            })
            .collect();
        tasks.into_par_iter().for_each(|(start, rows, outputs)| run(start, &rows, outputs));
    }
}

/// Splits the values of the first `rows` rows off each output.
fn take_rows<'a, T, const K: usize>(
    outputs: &mut [&'a mut [T]; K],
    widths: [usize; K],
    rows: usize,
) -> [&'a mut [T]; K] {
    std::array::from_fn(|k| outputs[k].split_off_mut(..rows * widths[k]).unwrap_or_default())
}
