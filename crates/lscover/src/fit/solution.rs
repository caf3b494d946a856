//! The least-squares solution, and its predictions and costs.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ShapeBuilder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::data::rows::check_columns;
use crate::error::Input;
use crate::fit::QrFactor;
use crate::fit::rank::{Alias, Inverse};
use crate::fit::rounding::Rounding;
use crate::fit::workspace::Workspace;
use crate::kernels::householder::absorb_rows;
use crate::kernels::tile::{Centering, TILE_ROWS, tiles};
use crate::kernels::vector::{all_finite, dot};
use crate::{Blocks, Error, Result, Rows};

/// A least-squares fit. It holds none of the rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    pub(crate) centering: Centering,
    /// `R⁻¹`, column-major. It takes a design row to one whose squared norm is the leverage.
    pub(crate) whitener: Vec<f64>,
    /// The coefficients in the centering's coordinates, response after response.
    pub(crate) solution: Vec<f64>,
    pub(crate) intercepts: Array1<f64>,
    pub(crate) aliases: Vec<Alias>,
    pub(crate) rounding: Rounding,
    pub(crate) rows: usize,
}

impl QrFactor {
    /// Minimises the sum of squares plus `ridge × ‖β‖²`, the intercept excepted.
    ///
    /// Fails if there are no rows, no positive weight, or `ridge` is negative or not finite.
    pub fn solve(mut self, ridge: f64) -> Result<Fit> {
        if !(0.0..f64::INFINITY).contains(&ridge) {
            return Err(Error::Ridge { found: ridge });
        }
        if !self.has_weight {
            return Err(if self.rows == 0 { Error::NoObservations } else { Error::ZeroWeights });
        }
        let centering = &self.centering;
        let (design, columns) = (centering.design(), centering.columns());
        let first_feature = design - centering.features;
        if ridge > 0.0 {
            let mut penalty = vec![0.0; centering.features * columns];
            for (j, row) in penalty.chunks_exact_mut(columns).enumerate() {
                row[first_feature + j] = ridge.sqrt();
            }
            absorb_rows(&mut self.triangle, &penalty, columns);
        }
        let inverse = Inverse::of(&mut self.triangle, centering);

        let mut solution = vec![0.0; design * centering.responses()];
        let mut intercepts = Array1::zeros(centering.responses());
        for (response, intercept) in intercepts.iter_mut().enumerate() {
            let coefficients = &mut solution[response * design..][..design];
            for j in (0..design).rev() {
                let row = &self.triangle[j * columns..][..columns];
                if row[j] != 0.0 {
                    let later = dot(&row[j + 1..design], &coefficients[j + 1..]);
                    coefficients[j] = (row[design + response] - later) / row[j];
                }
            }
            if centering.intercept {
                let at_origin = dot(&coefficients[1..], &centering.origin);
                *intercept =
                    centering.column_origin(design + response) - at_origin + coefficients[0];
            }
        }
        let rounding = Rounding::estimate(&self, &inverse, &solution);
        let finite = all_finite(solution.iter().chain(&intercepts).chain(&inverse.norms));
        if !(finite && all_finite(&inverse.matrix) && rounding.slack(1.0, 1.0).is_finite()) {
            return Err(Error::Overflow);
        }
        let Inverse { matrix: whitener, aliases, .. } = inverse;
        Ok(Fit {
            centering: self.centering,
            whitener,
            solution,
            intercepts,
            aliases,
            rounding,
            rows: self.rows,
        })
    }
}

impl Fit {
    /// One row a regressor, one column a response. An aliased regressor has coefficient 0.
    pub fn coefficients(&self) -> ArrayView2<'_, f64> {
        let shape = (self.centering.design(), self.centering.responses()).f();
        let all = ArrayView2::from_shape(shape, &self.solution).expect("sized by the centering");
        all.split_at(ndarray::Axis(0), usize::from(self.centering.intercept)).1
    }

    /// The intercept of each response; 0 if none was fitted.
    pub fn intercepts(&self) -> ArrayView1<'_, f64> {
        self.intercepts.view()
    }

    /// The number of independent design columns, counting the intercept and any ridge penalty.
    pub fn rank(&self) -> usize {
        self.centering.design() - self.aliases.len()
    }

    /// The regressors that are combinations of the intercept and earlier regressors.
    pub fn aliased(&self) -> Vec<usize> {
        let first_feature = usize::from(self.centering.intercept);
        self.aliases.iter().filter_map(|alias| alias.column.checked_sub(first_feature)).collect()
    }

    /// The fitted responses at `x`, one a column. Fails on a wrong width or a non-finite value.
    pub fn predict(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        let rows = Rows::unlabelled(x);
        check_columns(Input::X, self.centering.features, x.ncols())?;
        let (design, responses) = (self.centering.design(), self.centering.responses());
        let mut values = vec![0.0; rows.len() * responses];
        self.for_each_tile(&rows, [&mut values], |work, _, [values]| {
            work.fitted(self);
            for (response, column) in work.whitened.matrix().col_iter().enumerate() {
                let origin = self.centering.column_origin(design + response);
                for (row, fitted) in values.chunks_exact_mut(responses).zip(column.iter()) {
                    row[response] = origin + fitted;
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
        check_columns(Input::X, self.centering.features, x.ncols())?;
        let mut inside = vec![true; x.nrows()];
        if !self.aliases.is_empty() {
            self.for_each_tile(&Rows::unlabelled(x), [&mut inside], |work, _, [inside]| {
                work.whiten(self);
                let mut whitened = Vec::new();
                for (row, inside) in inside.iter_mut().enumerate() {
                    work.whitened_row(row, &mut whitened);
                    *inside = work.is_spanned(self, row, dot(&whitened, &whitened));
                }
            });
        }
        Ok(inside)
    }

    /// Whether all the rows of each block keep those dependences.
    pub fn spans_blocks(&self, blocks: &Blocks<'_>) -> Result<Vec<bool>> {
        let inside = self.spans(blocks.rows.x)?;
        Ok((0..blocks.len())
            .map(|block| blocks.members(block).iter().all(|&row| inside[row]))
            .collect())
    }

    /// How far each new row's responses can lie from their prediction while its cost, or that of
    /// its block, stays within `threshold`. Infinite outside the span, and at weight 0.
    pub fn radii(&self, new: &Rows<'_>, threshold: f64) -> Result<Vec<f64>> {
        let radius = |(row, is_spanned)| match is_spanned && new.weight(row) > 0.0 {
            true => (threshold / new.weight(row)).sqrt(),
            false => f64::INFINITY,
        };
        Ok(self.spans(new.x)?.into_iter().enumerate().map(radius).collect())
    }

    /// The weighted design rows times `R⁻¹`, so that the product of two is `x S⁻¹ x′ᵀ`.
    ///
    /// The intercept's column comes first. An entry's square is what that column adds to the row's
    /// leverage, given the earlier columns.
    pub fn whiten(&self, rows: &Rows<'_>) -> Result<Array2<f64>> {
        check_columns(Input::X, self.centering.features, rows.x.ncols())?;
        let shape = (rows.len(), self.centering.design());
        let mut values = vec![0.0; shape.0 * shape.1];
        if !values.is_empty() {
            self.for_each_tile(&rows.regressors(), [&mut values], |work, _, [values]| {
                work.whiten(self);
                faer::MatMut::from_row_major_slice_mut(values, work.tile.rows(), shape.1)
                    .copy_from(work.whitened.matrix());
            });
        }
        if !all_finite(&values) {
            return Err(rows.explain_non_finite());
        }
        Ok(Array2::from_shape_vec(shape, values).expect("sized above"))
    }

    pub(crate) fn check_shape(&self, rows: &Rows<'_>) -> Result<()> {
        check_columns(Input::X, self.centering.features, rows.x.ncols())?;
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
