//! Scores in increasing order, for quantiles and p-values in logarithmic time.

use rustc_hash::FxHashMap;

use crate::ranking::target::Target;
use crate::ranking::threshold::Unbounded;
use crate::{Error, Result};

/// The scores of the ranked observations.
#[derive(Clone, Debug)]
pub struct Ranking {
    scores: Vec<f64>,
    /// Present if the scores are those of rows, and the observations are their groups.
    shares: Option<Shares>,
}

/// Each group has a mass of 1, which its rows share equally (Lee, Barber and Willett, 2023).
#[derive(Clone, Debug)]
struct Shares {
    groups: usize,
    /// The mass of a group. Whole numbers keep the comparison with a level exact.
    unit: u64,
    /// The mass of the scores from each one on, and last 0.
    onward: Vec<u128>,
}

impl Ranking {
    /// Takes a score for each observation, such as its inflated cost, or NaN if it is not ranked.
    pub fn new(mut scores: Vec<f64>) -> Self {
        scores.retain(|score| !score.is_nan());
        scores.sort_unstable_by(f64::total_cmp);
        Self { scores, shares: None }
    }

    /// Takes each row's score and the code of its group.
    pub(crate) fn of_rows_in_groups(mut rows: Vec<(f64, u32)>) -> Self {
        const FINEST: u64 = 1 << 62;
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut sizes = FxHashMap::<u32, u64>::default();
        rows.iter().for_each(|&(_, group)| *sizes.entry(group).or_default() += 1);
        let common_multiple = sizes.values().try_fold(1_u64, |multiple, &size| {
            multiple.checked_mul(size / gcd(multiple, size)).filter(|&multiple| multiple < FINEST)
        });
        let unit = common_multiple.unwrap_or(FINEST);
        let mut onward = vec![0; rows.len() + 1];
        for (row, (_, group)) in rows.iter().enumerate().rev() {
            // Rounding a share up can only raise a quantile.
            onward[row] = onward[row + 1] + u128::from(unit.div_ceil(sizes[group]));
        }
        let scores = rows.into_iter().map(|(score, _)| score).collect();
        Self { scores, shares: Some(Shares { groups: sizes.len(), unit, onward }) }
    }

    /// The least score that meets the target.
    pub(crate) fn quantile(&self, target: Target) -> Result<f64, Unbounded> {
        let (found, order) = match &self.shares {
            None => (self.scores.len(), Some(target.order(self.scores.len()))),
            Some(Shares { groups, unit, onward }) => {
                let allowed = target.level.allowed_above(*groups, *unit);
                (*groups, allowed.map(|allowed| onward.partition_point(|&mass| mass > allowed)))
            }
        };
        let score = order.and_then(|order| self.scores.get(order.max(1) - 1).copied());
        score.ok_or_else(|| Unbounded::TooFewObservations { found, needed: target.least_ranked() })
    }

    /// `(1 + #{i : bᵢ ≥ cost}) / (N + 1)`. Fails on a negative cost or NaN.
    pub fn p_value(&self, cost: f64) -> Result<f64> {
        if cost >= 0.0 { Ok(self.share_at_least(cost)) } else { Err(Error::Cost { found: cost }) }
    }

    /// The share of the observations, a new one with this score among them, that score as much.
    pub(crate) fn share_at_least(&self, score: f64) -> f64 {
        let below = self.scores.partition_point(|&ranked| ranked < score);
        match &self.shares {
            None => (1 + self.scores.len() - below) as f64 / (1 + self.scores.len()) as f64,
            Some(Shares { groups, unit, onward }) => {
                let whole = u128::from(*unit) * (*groups as u128 + 1);
                ((u128::from(*unit) + onward[below]) as f64 / whole as f64).min(1.0)
            }
        }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
