//! From a fit and its blocks to each block's cost, largest leverage and inflated cost.

use std::ops::Range;

use rayon::prelude::*;

use crate::fit::Fit;
use crate::kernels::sizes::TILE_ROWS;
use crate::score::block_spectrum::BlockSpectrum;
use crate::score::block_work::{BlockWork, runs};
use crate::score::bound::BlockBound;
use crate::score::excess::Excess;
use crate::score::spectrum::Scores;
use crate::{Blocks, Bound, Error, Result};

impl Fit {
    /// Scores blocks that went into this fit: all of them, or a batch of whole blocks.
    pub fn score_blocks(&self, blocks: &Blocks<'_>, bound: BlockBound) -> Result<Scores> {
        let (rounding, limit) = (self.rounding, Bound::from(bound).leverage_limit());
        let scores = self.map_blocks(blocks, |spectrum| {
            let (cost, largest) = (spectrum.cost, spectrum.largest_leverage);
            if rounding.up(largest) >= limit {
                return (cost, largest, f64::INFINITY);
            }
            let excess = Excess::of_bound(bound, rounding.up(largest)).stretched(rounding.up(1.0));
            let (inflated, slack) = spectrum.weighted_cost(excess);
            (cost, largest, rounding.pad(inflated, slack))
        })?;
        let (costs, leverages, inflated_costs) = scores.into_iter().collect();
        Ok(Scores { costs, leverages, inflated_costs })
    }

    /// Each fitted block's cost at the fit without it; infinite if that fit has a lower rank. This
    /// carries no guarantee.
    pub fn leave_one_block_out_costs(&self, blocks: &Blocks<'_>) -> Result<Vec<f64>> {
        self.map_blocks(blocks, |spectrum| {
            match self.rounding.up(spectrum.largest_leverage) < 1.0 {
                true => spectrum.weighted_cost(Excess::LEFT_OUT).0,
                false => f64::INFINITY,
            }
        })
    }

    /// `measure` of each block's spectrum, on all threads.
    pub(crate) fn map_blocks<T: Clone + Default + Send>(
        &self,
        blocks: &Blocks<'_>,
        measure: impl Fn(&BlockSpectrum<'_>) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.check_shape(&blocks.rows)?;
        if self.centering.absorbed.is_some() {
            let reason = "the leverages of a fitted group need a column for each level of a category; \
                          hold the ranked groups out of the fit, or ask for a guarantee per row";
            return Err(Error::Unproved { reason });
        }
        let mut results = vec![T::default(); blocks.len()];
        let mut rest = results.as_mut_slice();
        let with_results =
            |run: Range<usize>| (rest.split_off_mut(..run.len()).unwrap_or_default(), run);
        let runs: Vec<_> = runs(blocks).into_iter().map(with_results).collect();
        let measure_run = |work: &mut BlockWork, (results, run): (&mut [T], Range<usize>)| {
            work.measure_run(self, blocks, run, &measure, results)
        };
        let measured = if blocks.rows.len() <= 4 * TILE_ROWS {
            let mut work = BlockWork::default();
            runs.into_iter().try_for_each(|run| measure_run(&mut work, run))
        } else {
            runs.into_par_iter().try_for_each_init(BlockWork::default, measure_run)
        };
        measured.map(|()| results).ok_or_else(|| blocks.rows.explain_non_finite())
    }
}
