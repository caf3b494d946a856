//! All that the intervals at one level and side need of the fitted rows.

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::interval::new_rows::NewRows;
use crate::interval::{Interval, Ladder, WhyInfinite};
use crate::ranking::Unbounded;
use crate::score::residual::Score;
use crate::{Level, Result, Side, Threshold};

/// How to find the ends at one level and side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ends {
    /// The level at which all the responses lie within their ends.
    pub level: Level,
    /// The side.
    pub side: Side,
    /// The observations that a segment which was never seen would need.
    pub needed: u64,
    /// For each response, the rule of each segment. Equal tails have two lists for a response: that
    /// of the lower end, and then that of the upper.
    pub rules: Vec<Vec<Rule>>,
}

/// How far from its prediction a new row's response may lie.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// `√((1 + h) / weight)` times the `k`-th limit of the fitted rows.
    Exact(Box<Ladder>),
    /// `√((1 + h) / weight)` times this quantile of the held-out scores.
    HeldOut(f64),
    /// `√(threshold / weight)`, for this threshold.
    Radius(f64),
    /// Any distance.
    Infinite(WhyInfinite),
}

impl From<&Unbounded> for Rule {
    fn from(reason: &Unbounded) -> Self {
        Self::Infinite(match *reason {
            Unbounded::TooFewObservations { found, needed } => {
                WhyInfinite::TooFew { found, needed, lone: 0 }
            }
            Unbounded::HighLeverage { ref observations, allowed } => {
                WhyInfinite::HighLeverage { found: observations.len(), allowed }
            }
        })
    }
}

impl From<Ladder> for Rule {
    fn from(ladder: Ladder) -> Self {
        Self::Exact(Box::new(ladder))
    }
}

impl From<&Threshold> for Rule {
    fn from(threshold: &Threshold) -> Self {
        threshold.unbounded().map_or(Self::Radius(threshold.value()), Self::from)
    }
}

impl Ends {
    /// Narrows the intervals of some new rows, which start as the whole line.
    pub(super) fn apply(&self, new: &NewRows, intervals: &mut [Interval]) {
        let (scores, responses) = (self.side.scores(), intervals.len() / new.rows.len());
        for (row, intervals) in new.rows.iter().zip(intervals.chunks_exact_mut(responses)) {
            for interval in intervals {
                (interval.leverage, interval.infinite) = (row.leverage, row.obstacle());
            }
        }
        let segment = |&row: &usize| new.rows[row].segment;
        let mut rows: Vec<usize> = (0..new.rows.len()).collect();
        rows.retain(|&row| new.rows[row].obstacle().is_none());
        rows.sort_by_key(segment);
        let unseen = Rule::Infinite(WhyInfinite::TooFew { found: 0, needed: self.needed, lone: 0 });
        for chosen in rows.chunk_by(|a, b| segment(a) == segment(b)) {
            for (list, rules) in self.rules.iter().enumerate() {
                let (response, score) = (list / scores.len(), scores[list % scores.len()]);
                let rule = rules.get(segment(&chosen[0])).unwrap_or(&unseen);
                rule.half_widths(score, new, chosen, |row, half_widths| {
                    narrow(&mut intervals[row * responses + response], score, half_widths);
                });
            }
        }
    }

    /// About how many numbers it holds.
    pub(super) fn size(&self) -> usize {
        let size = |rule: &Rule| match rule {
            Rule::Exact(ladder) => {
                64 + ladder.directions.values.len() + ladder.lone.directions.values.len()
            }
            _ => 4,
        };
        self.rules.iter().flatten().map(size).sum()
    }

    /// Checks ends that were read from a file.
    pub(super) fn check(&self, design: usize, responses: usize, segments: usize) -> Result<()> {
        ensure(
            self.rules.len() == responses * self.side.scores().len()
                && self.rules.iter().all(|rules| rules.len() == segments),
            "a rule for each response and segment",
        )?;
        self.rules.iter().flatten().try_for_each(|rule| match rule {
            Rule::Exact(ladder) => ladder.check(design),
            Rule::HeldOut(quantile) => ensure(quantile.is_finite(), "a finite quantile"),
            Rule::Radius(threshold) => check_threshold(*threshold),
            Rule::Infinite(_) => Ok(()),
        })
    }
}

pub(super) fn check_threshold(threshold: f64) -> Result<()> {
    ensure((0.0..f64::INFINITY).contains(&threshold), "a finite threshold of 0 or more")
}

fn narrow(interval: &mut Interval, score: Score, half_widths: Result<[f64; 2], WhyInfinite>) {
    match half_widths {
        Err(reason) => interval.infinite = Some(reason),
        Ok([below, above]) => {
            if score != Score::Excess {
                interval.lower = interval.prediction - below;
            }
            if score != Score::Shortfall {
                interval.upper = interval.prediction + above;
            }
        }
    }
}

impl Rule {
    /// Calls `answer` with each chosen row, and its distances below and above the prediction.
    fn half_widths(
        &self,
        score: Score,
        new: &NewRows,
        chosen: &[usize],
        mut answer: impl FnMut(usize, Result<[f64; 2], WhyInfinite>),
    ) {
        let rows = chosen.iter().map(|&row| (row, &new.rows[row]));
        match self {
            Self::Exact(ladder) => ladder.limits(score, new, chosen, |i, limits| {
                answer(i, limits.map(|limits| limits.map(|limit| new.rows[i].half_width(limit))));
            }),
            Self::HeldOut(limit) => {
                rows.for_each(|(i, row)| answer(i, Ok([row.half_width(*limit); 2])))
            }
            Self::Radius(cost) => {
                rows.for_each(|(i, row)| answer(i, Ok([cost.sqrt() / row.root_weight; 2])))
            }
            Self::Infinite(reason) => rows.for_each(|(i, _)| answer(i, Err(*reason))),
        }
    }
}
