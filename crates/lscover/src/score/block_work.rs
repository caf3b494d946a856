//! From the rows of some blocks to their spectra, several blocks at a time.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Par};

use crate::Blocks;
use crate::fit::Fit;
use crate::fit::workspace::Workspace;
use crate::kernels::sizes::TILE_ROWS;
use crate::kernels::tile::RowTile;
use crate::kernels::tridiagonal::{LANES, Lanes, Matrices, dot};
use crate::kernels::vector::vectorised;
use crate::score::block_spectrum::BlockSpectrum;
use crate::score::spectrum::MAX_COST;

/// A block of more rows than this is multiplied out by itself.
const SMALL: usize = 48;

/// Consecutive blocks that are worked on together: enough to fill the lanes, and if they are small,
/// to fill them as often as about one tile of rows allows.
pub(super) fn runs(blocks: &Blocks<'_>) -> Vec<Range<usize>> {
    let size =
        |blocks_in: Range<usize>| blocks.starts[blocks_in.end] - blocks.starts[blocks_in.start];
    let is_small = |block: usize| size(block..block + 1) <= SMALL;
    let has_room = |run: &Range<usize>| {
        !run.len().is_multiple_of(LANES) || size(run.clone()) < 3 * TILE_ROWS / 4
    };
    let mut runs: Vec<Range<usize>> = Vec::new();
    for block in 0..blocks.len() {
        match runs.last_mut() {
            Some(run) if is_small(run.start) == is_small(block) && has_room(run) => run.end += 1,
            _ => runs.push(block..block + 1),
        }
    }
    runs
}

/// Memory that is used for one run after another.
#[derive(Default)]
pub(super) struct BlockWork {
    rows: Workspace,
    /// The cost of each row of the tile, and the square of its slack.
    costs: Vec<f64>,
    slacks: Vec<f64>,
    /// `[Z | r]` of some small blocks, by rows or by columns, filled out with zeros.
    gathered: Vec<Lanes>,
    /// `[ZZᵀ | r]` or `[ZᵀZ | Zᵀr]` of one large block.
    problem: RowTile,
    matrices: Matrices,
    /// The cost of the block in each lane, and the square of its slack.
    totals: [[f64; 2]; LANES],
}

impl BlockWork {
    /// Writes `measure` of each block of the run. `None` if a value is not finite.
    pub fn measure_run<T>(
        &mut self,
        fit: &Fit,
        blocks: &Blocks<'_>,
        run: Range<usize>,
        measure: &impl Fn(&BlockSpectrum<'_>) -> T,
        results: &mut [T],
    ) -> Option<()> {
        let (first, design) = (blocks.starts[run.start], fit.centering.design());
        let span = |block: usize| blocks.starts[block] - first..blocks.starts[block + 1] - first;
        let is_small = span(run.start).len() <= SMALL;
        if is_small {
            self.load(fit, blocks, &blocks.members[first..blocks.starts[run.end]])?;
        }
        // Blocks of like size share the lanes, since all are filled out to the largest.
        let mut by_size: Vec<usize> = run.clone().collect();
        by_size.sort_by_key(|&block| span(block).len());
        for together in by_size.rchunks(LANES) {
            let size = span(together[together.len() - 1]).len();
            let by_rows = size <= design.min(TILE_ROWS);
            self.matrices.clear(if by_rows { size } else { design }, fit.centering.responses());
            self.totals = Default::default();
            if is_small {
                self.multiply_small(together.iter().map(|&block| span(block)), size, by_rows);
            } else {
                for (lane, &block) in together.iter().enumerate() {
                    self.multiply_large(fit, blocks, block, by_rows, lane)?;
                }
            }
            if !self.totals.iter().all(|[cost, slack]| cost + slack < MAX_COST) {
                return None;
            }
            let largest = vectorised(
                #[inline(always)]
                || self.matrices.reduce(),
            );
            for (lane, &block) in together.iter().enumerate() {
                let ([cost, slack], reduced) = (self.totals[lane], &self.matrices);
                let (slack, largest_leverage) = (slack.sqrt(), largest.0[lane]);
                results[block - run.start] = measure(&BlockSpectrum {
                    cost,
                    slack,
                    largest_leverage,
                    by_rows,
                    reduced,
                    lane,
                });
            }
        }
        Some(())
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
        self.costs.resize(members.len(), 0.0);
        self.rows.costs(fit, &mut self.costs);
        self.slacks.resize(members.len(), 0.0);
        self.rows.whitened_norms(&mut self.slacks);
        let (tile, slacks) = (&self.rows.tile, &mut self.slacks);
        vectorised(
            #[inline(always)]
            || {
                for (row, leverage) in slacks.iter_mut().enumerate() {
                    *leverage = fit.rounding.slack(*leverage, tile.root_weight(row)).powi(2);
                }
            },
        );
        Some(())
    }

    fn add_totals(&mut self, lane: usize, span: Range<usize>) {
        self.totals[lane][0] += self.costs[span.clone()].iter().sum::<f64>();
        self.totals[lane][1] += self.slacks[span].iter().sum::<f64>();
    }

    /// The blocks at these rows of the tile, of which the largest has `size`.
    fn multiply_small(
        &mut self,
        spans: impl Iterator<Item = Range<usize>>,
        size: usize,
        by_rows: bool,
    ) {
        let (design, columns) = (self.rows.whitened.columns(), self.rows.tile.columns());
        let mut places = [(0, 0); LANES];
        for (lane, span) in spans.enumerate() {
            places[lane] = (span.start, span.len());
            self.add_totals(lane, span);
        }
        self.gathered.resize(size * columns, Lanes::ZERO);
        let Self { rows, gathered, matrices, .. } = self;
        vectorised(
            #[inline(always)]
            || {
                let (down, across) = if by_rows { (columns, 1) } else { (1, size) };
                for row in 0..size {
                    let present = Lanes(places.map(|(_, count)| f64::from(row < count)));
                    let indices =
                        places.map(|(start, count)| if row < count { start + row } else { 0 });
                    for j in 0..columns {
                        let column =
                            if j < design { rows.whitened.column(j) } else { rows.tile.column(j) };
                        gathered[row * down + j * across] =
                            Lanes(std::array::from_fn(|lane| column[indices[lane]])) * present;
                    }
                }
                let order = matrices.order;
                let (stride, length) = if by_rows { (columns, design) } else { (size, size) };
                let line = |i: usize| &gathered[i * stride..][..length];
                for i in 0..order {
                    for j in 0..=i {
                        matrices.entries[i * order + j] = dot(line(i), line(j));
                    }
                    for j in design..columns {
                        let entry =
                            if by_rows { gathered[i * columns + j] } else { dot(line(i), line(j)) };
                        matrices.vectors[(j - design) * order + i] = entry;
                    }
                }
            },
        );
    }

    fn multiply_large(
        &mut self,
        fit: &Fit,
        blocks: &Blocks<'_>,
        block: usize,
        by_rows: bool,
        lane: usize,
    ) -> Option<()> {
        let (members, design) = (blocks.members(block), fit.centering.design());
        let own = if by_rows { members.len() } else { design };
        self.problem.reshape(own, own + fit.centering.responses());
        self.problem.split_mut(0).1.fill(0.0);
        for part in members.chunks(TILE_ROWS) {
            self.load(fit, blocks, part)?;
            self.add_totals(lane, 0..part.len());
            let (whitened, residuals) =
                (self.rows.whitened.matrix(), self.rows.tile.matrix().get(.., design..));
            let (products, mut targets) = self.problem.matrix_mut().split_at_col_mut(own);
            if by_rows {
                matmul(products, Accum::Add, whitened, whitened.transpose(), 1.0, Par::Seq);
                targets.copy_from(residuals);
            } else {
                matmul(products, Accum::Add, whitened.transpose(), whitened, 1.0, Par::Seq);
                matmul(targets, Accum::Add, whitened.transpose(), residuals, 1.0, Par::Seq);
            }
        }
        let Matrices { order, entries, vectors, .. } = &mut self.matrices;
        for j in 0..self.problem.columns() {
            let line = if j < own {
                &mut entries[j * *order..][..=j]
            } else {
                &mut vectors[(j - own) * *order..]
            };
            line.iter_mut()
                .zip(self.problem.column(j))
                .for_each(|(entry, &value)| entry.0[lane] = value);
        }
        Some(())
    }
}
