//! The whole path in one call, for data that are in memory.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::fit::Fit;
use crate::ranking::{Ranking, Tail};
use crate::score::{BlockBound, Scores};
use crate::{Blocks, Bound, Level, Model, Result, Rows, Threshold};

impl Model {
    /// Fits the rows, and certifies the cost of one more. Fails as [`Self::fit`] does.
    pub fn certify(&self, rows: &Rows<'_>, bound: Bound) -> Result<Certificate> {
        let fit = self.fit(rows)?;
        let mut scores = fit.spectra(rows)?.into_scores(bound);
        if rows.weights.is_some() {
            scores.leave_out(|row| rows.weight(row) == 0.0);
        }
        Ok(Certificate { fit, bound, scores, ranking: OnceLock::new() })
    }

    /// Fits the blocks, and certifies the cost of one more block. Fails as [`Self::fit`] does.
    pub fn certify_blocks(&self, blocks: &Blocks<'_>, bound: BlockBound) -> Result<Certificate> {
        let fit = self.fit(&blocks.rows)?;
        let mut scores = fit.score_blocks(blocks, bound)?;
        if blocks.rows.weights.is_some() {
            scores.leave_out(|block| !blocks.has_weight(block));
        }
        Ok(Certificate { fit, bound: bound.into(), scores, ranking: OnceLock::new() })
    }
}

/// A fit with the inflated cost of each observation, which give a threshold at any level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Certificate {
    fit: Fit,
    bound: Bound,
    scores: Scores,
    #[serde(skip)]
    ranking: OnceLock<Ranking>,
}

impl Certificate {
    /// The fit.
    pub fn fit(&self) -> &Fit {
        &self.fit
    }

    /// The bound that inflated the costs.
    pub fn bound(&self) -> Bound {
        self.bound
    }

    /// `N`: the number of rows, or of blocks, that have a positive weight.
    pub fn observations(&self) -> usize {
        self.scores.inflated_costs.iter().filter(|cost| !cost.is_nan()).count()
    }

    /// Each observation's cost, leverage and inflated cost. The last is NaN at weight 0.
    pub fn scores(&self) -> &Scores {
        &self.scores
    }

    pub(crate) fn into_parts(self) -> (Fit, Bound, Scores) {
        (self.fit, self.bound, self.scores)
    }

    /// A cost that the next observation exceeds with probability at most `1 − level`.
    pub fn threshold(&self, level: Level) -> Threshold {
        let mut tail = Tail::new(level, self.observations());
        tail.push(0, &self.scores.inflated_costs);
        tail.finish()
    }

    /// `(1 + #{i : bᵢ ≥ cost}) / (N + 1)`: a valid p-value for a new observation with this cost.
    /// Fails on a negative cost or NaN.
    pub fn p_value(&self, cost: f64) -> Result<f64> {
        self.ranking.get_or_init(|| Ranking::new(self.scores.inflated_costs.clone())).p_value(cost)
    }
}
