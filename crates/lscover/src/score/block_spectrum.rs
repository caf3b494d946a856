//! The leverages of each block, and the parts of its residual that lie along them.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::matmul::matmul;
use faer::{Accum, ColMut, MatRef, Par};
use rayon::prelude::*;

use crate::fit::Fit;
use crate::fit::workspace::Workspace;
use crate::kernels::tile::{RowTile, TILE_ROWS};
use crate::kernels::vector::dot;
use crate::score::spectrum::MAX_COST;
use crate::score::{BlockBound, Scores};
use crate::{Blocks, Error, Result};

/// One block as a bound sees it.
#[derive(Default)]
pub(crate) struct BlockSpectrum {
    pub cost: f64,
    /// How far the residual may lie from the computed one.
    pub slack: f64,
    leverages: Vec<f64>,
    /// `λ c²` for each leverage `λ`, where `c` is the residual's component along it.
    moments: Vec<f64>,
}

impl BlockSpectrum {
    pub fn largest_leverage(&self) -> f64 {
        self.leverages.iter().copied().fold(0.0, f64::max)
    }

    /// `Σ c² (1 + λ excess(λ))`, and the slack of its square root. `excess` must not decrease.
    pub fn weighted_cost(&self, excess: impl Fn(f64) -> f64) -> (f64, f64) {
        let largest = self.largest_leverage();
        let largest_factor = 1.0 + largest * excess(largest);
        if !largest_factor.is_finite() {
            return (f64::INFINITY, 0.0);
        }
        let added = self.leverages.iter().zip(&self.moments).map(|(&l, moment)| moment * excess(l));
        (self.cost + added.sum::<f64>(), self.slack * largest_factor.sqrt())
    }
}

/// Leaving a block out multiplies its cost along leverage `λ` by `1 / (1 − λ)²`, or `1 + λ × excess`.
pub(crate) fn left_out_excess(leverage: f64) -> f64 {
    if leverage < 1.0 { (2.0 - leverage) / (1.0 - leverage).powi(2) } else { f64::INFINITY }
}

impl Fit {
    /// Scores blocks that went into this fit: all of them, or a batch of whole blocks.
    pub fn score_blocks(&self, blocks: &Blocks<'_>, bound: BlockBound) -> Result<Scores> {
        let rounding = self.rounding;
        let scores = self.map_blocks(blocks, |spectrum| {
            let largest = spectrum.largest_leverage();
            let (inflated, slack) =
                spectrum.weighted_cost(|l| bound.excess(rounding.up(l), rounding.up(largest)));
            (spectrum.cost, largest, rounding.pad(inflated, slack))
        })?;
        let (costs, leverages, inflated_costs) = scores.into_iter().collect();
        Ok(Scores { costs, leverages, inflated_costs })
    }

    /// Each fitted block's cost at the fit without it; infinite if that fit has a lower rank. This
    /// carries no guarantee.
    pub fn leave_one_block_out_costs(&self, blocks: &Blocks<'_>) -> Result<Vec<f64>> {
        let excess = |l| left_out_excess(if self.rounding.up(l) < 1.0 { l } else { 1.0 });
        self.map_blocks(blocks, |spectrum| spectrum.weighted_cost(excess).0)
    }

    /// `measure` of each block's spectrum, on all threads.
    pub(crate) fn map_blocks<T: Send>(
        &self,
        blocks: &Blocks<'_>,
        measure: impl Fn(&BlockSpectrum) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.check_shape(&blocks.rows)?;
        let runs = runs(blocks);
        let measure_run = |work: &mut BlockWork, run: &Range<usize>| {
            work.measure_run(self, blocks, run.clone(), &measure)
        };
        let measured: Option<Vec<Vec<T>>> = if blocks.rows.len() <= 4 * TILE_ROWS {
            let mut work = BlockWork::default();
            runs.iter().map(|run| measure_run(&mut work, run)).collect()
        } else {
            runs.par_iter().map_init(BlockWork::default, measure_run).collect()
        };
        let measured = measured.ok_or_else(|| -> Error { blocks.rows.explain_non_finite() })?;
        Ok(measured.into_iter().flatten().collect())
    }
}

/// Consecutive blocks that fit in one tile together; a larger block is a run by itself.
fn runs(blocks: &Blocks<'_>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for block in 0..blocks.len() {
        match runs.last_mut() {
            Some(run) if blocks.starts[block + 1] - blocks.starts[run.start] <= TILE_ROWS => {
                run.end += 1;
            }
            _ => runs.push(block..block + 1),
        }
    }
    runs
}

/// With `Z` a block's whitened rows, `ZZᵀ` and `ZᵀZ` share their non-zero eigenvalues. The smaller
/// of the two is used.
#[derive(Default)]
struct BlockWork {
    rows: Workspace,
    costs: Vec<f64>,
    leverages: Vec<f64>,
    /// `[ZZᵀ | r]` or `[ZᵀZ | Zᵀr]`.
    problem: RowTile,
    eigenvectors: RowTile,
    eigen_scratch: Option<(usize, MemBuffer)>,
    spectrum: BlockSpectrum,
}

impl BlockWork {
    /// `None` if a value is not finite.
    fn measure_run<T>(
        &mut self,
        fit: &Fit,
        blocks: &Blocks<'_>,
        run: Range<usize>,
        measure: impl Fn(&BlockSpectrum) -> T,
    ) -> Option<Vec<T>> {
        let first = blocks.starts[run.start];
        let members = &blocks.members[first..blocks.starts[run.end]];
        let fits_one_tile = members.len() <= TILE_ROWS;
        if fits_one_tile {
            self.load(fit, blocks, members)?;
        }
        let (design, responses) = (fit.centering.design(), fit.centering.responses());
        run.map(|block| {
            let size = blocks.members(block).len();
            let by_rows = fits_one_tile && size <= design;
            let order = if by_rows { size } else { design };
            self.problem.reshape(order, order + responses);
            self.problem.split_mut(0).1.fill(0.0);
            (self.spectrum.cost, self.spectrum.slack) = (0.0, 0.0);
            if fits_one_tile {
                let start = blocks.starts[block] - first;
                self.add(fit, start..start + size, by_rows);
            } else {
                for part in members.chunks(TILE_ROWS) {
                    self.load(fit, blocks, part)?;
                    self.add(fit, 0..part.len(), by_rows);
                }
            }
            self.finish(by_rows)?;
            Some(measure(&self.spectrum))
        })
        .collect()
    }

    fn load(&mut self, fit: &Fit, blocks: &Blocks<'_>, members: &[usize]) -> Option<()> {
        if members.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            let rows = blocks.rows.slice(members[0]..members[0] + members.len());
            self.rows.tile.load(&rows, &fit.centering);
        } else {
            self.rows.tile.load(&blocks.rows.select(members).view().ok()?, &fit.centering);
        }
        self.rows.subtract_fit(fit);
        self.rows.whiten(fit);
        for sums in [&mut self.costs, &mut self.leverages] {
            sums.resize(members.len(), 0.0);
        }
        self.rows.costs(fit, &mut self.costs);
        self.rows.leverages(fit, &mut self.leverages);
        Some(())
    }

    fn add(&mut self, fit: &Fit, span: Range<usize>, by_rows: bool) {
        for row in span.clone() {
            let slack = fit.rounding.slack(self.leverages[row], self.rows.tile.root_weight(row));
            self.spectrum.cost += self.costs[row];
            self.spectrum.slack += slack * slack;
        }
        let whitened = self.rows.whitened.matrix().get(span.clone(), ..);
        let residuals = self.rows.tile.matrix().get(span, fit.centering.design()..);
        let order = self.problem.rows();
        let (products, mut targets) = self.problem.matrix_mut().split_at_col_mut(order);
        if by_rows {
            matmul(products, Accum::Add, whitened, whitened.transpose(), 1.0, Par::Seq);
            targets.copy_from(residuals);
        } else {
            matmul(products, Accum::Add, whitened.transpose(), whitened, 1.0, Par::Seq);
            matmul(targets, Accum::Add, whitened.transpose(), residuals, 1.0, Par::Seq);
        }
    }

    fn finish(&mut self, by_rows: bool) -> Option<()> {
        let (order, spectrum) = (self.problem.rows(), &mut self.spectrum);
        if !(0.0..MAX_COST).contains(&(spectrum.cost + spectrum.slack)) {
            return None;
        }
        spectrum.slack = spectrum.slack.sqrt();
        spectrum.leverages.resize(order, 0.0);
        self.eigenvectors.reshape(order, order);
        let products = self.problem.matrix().subcols(0, order);
        decompose(
            products,
            &mut spectrum.leverages,
            &mut self.eigenvectors,
            &mut self.eigen_scratch,
        )?;
        spectrum.moments.clear();
        for (j, leverage) in spectrum.leverages.iter_mut().enumerate() {
            *leverage = leverage.max(0.0);
            let along =
                |target| dot(self.eigenvectors.column(j), self.problem.column(target)).powi(2);
            let squares: f64 = (order..self.problem.columns()).map(along).sum();
            spectrum.moments.push(if by_rows { *leverage * squares } else { squares });
        }
        Some(())
    }
}

fn decompose(
    matrix: MatRef<'_, f64>,
    values: &mut [f64],
    vectors: &mut RowTile,
    scratch: &mut Option<(usize, MemBuffer)>,
) -> Option<()> {
    let order = values.len();
    if order <= 1 {
        values.iter_mut().for_each(|value| *value = matrix[(0, 0)]);
        vectors.split_mut(0).1.fill(1.0);
        return Some(());
    }
    scratch.take_if(|(size, _)| *size < order);
    let (_, buffer) = scratch.get_or_insert_with(|| {
        let need = evd::self_adjoint_evd_scratch::<f64>(
            order,
            ComputeEigenvectors::Yes,
            Par::Seq,
            Default::default(),
        );
        (order, MemBuffer::new(need))
    });
    let values = ColMut::from_slice_mut(values).as_diagonal_mut();
    let (vectors, stack) = (Some(vectors.matrix_mut()), MemStack::new(buffer));
    evd::self_adjoint_evd(matrix, values, vectors, Par::Seq, stack, Default::default()).ok()
}
