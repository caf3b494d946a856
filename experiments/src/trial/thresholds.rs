//! Methods that bound the next cost before its regressors are known.

use anyhow::Result;
use lscover::Level;
use lscover::ranking::order_statistic;
use lscover::score::{BlockBound, Spectra};
use lscover_baselines::SplitConformal;

use super::data_set::{Answer, DataSet};
use super::outcome::Outcome;
use crate::method::Score;

impl DataSet<'_> {
    /// `spectra` is kept between the methods of one data set.
    pub(super) fn thresholds(
        &self,
        score: Score,
        spectra: &mut Option<Spectra>,
        outcomes: &mut Vec<Outcome>,
    ) -> Result<()> {
        let mut scores = self.scores(score, spectra)?;
        outcomes.extend(self.cell.levels.iter().map(|&level| {
            let threshold = order_statistic(&mut scores, level.order(self.cell.n));
            self.of_threshold(level, threshold, self.fresh_costs)
        }));
        Ok(())
    }

    fn scores(&self, score: Score, spectra: &mut Option<Spectra>) -> lscover::Result<Vec<f64>> {
        let fit = self.fit;
        if let Some(blocks) = &self.fitted.blocks {
            return match score {
                Score::Cost => fit.block_costs(blocks),
                Score::LeaveOneOut => fit.leave_one_block_out_costs(blocks),
                Score::Inflated(bound) => {
                    Ok(fit.score_blocks(blocks, BlockBound::try_from(bound)?)?.inflated_costs)
                }
            };
        }
        let spectra = match spectra {
            Some(spectra) => spectra,
            None => spectra.insert(fit.spectra(&self.fitted.rows)?),
        };
        Ok(match score {
            Score::Cost => spectra.costs().to_vec(),
            Score::LeaveOneOut => spectra.leave_one_out_costs(),
            Score::Inflated(bound) => spectra.inflated_costs(bound),
        })
    }

    pub(super) fn split(&self, outcomes: &mut Vec<Outcome>) -> Result<()> {
        let blocks = self.fitted.blocks.clone().unwrap_or_else(|| self.fitted.rows.into());
        let split = SplitConformal::new(self.cell.form.model, &blocks)?;
        let costs = self.fresh.costs(&split.fit)?;
        let outcome = |&level| self.of_threshold(level, split.threshold(level), &costs);
        outcomes.extend(self.cell.levels.iter().map(outcome));
        Ok(())
    }

    fn of_threshold(&self, level: Level, threshold: f64, costs: &[f64]) -> Outcome {
        // As an interval, it reaches its root on each side of the prediction.
        let answer = |(row, &cost): (usize, &f64)| {
            let (weight, is_covered) = (self.fresh.rows.weight(row), cost <= threshold);
            let half = if weight > 0.0 { (threshold / weight).sqrt() } else { f64::INFINITY };
            let distance =
                if is_covered || weight == 0.0 { 0.0 } else { (cost / weight).sqrt() - half };
            Answer { is_covered, length: 2.0 * half, distance, weight }
        };
        let at_points = || self.measure(level, costs.iter().enumerate().map(answer));
        Outcome {
            covered: count_within(threshold, costs),
            threshold: Some(threshold),
            is_unbounded: threshold == f64::INFINITY,
            set: None,
            at_points: self.measures_thresholds.then(at_points),
        }
    }
}

pub(super) fn count_within(threshold: f64, costs: &[f64]) -> usize {
    lscover::kernels::vectorised(
        #[inline(always)]
        || costs.iter().map(|&cost| usize::from(cost <= threshold)).sum(),
    )
}
