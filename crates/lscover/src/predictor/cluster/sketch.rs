//! Histograms of the scores, and the windows in which they place the order statistics.

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::interval::fitted_rows::studentise;
use crate::interval::pruning::orders;
use crate::predictor::scoring::Summary;
use crate::predictor::settings::Method;
use crate::predictor::state::Predictor;
use crate::ranking::Histogram;
use crate::ranking::target::Target;
use crate::score::Scored;
use crate::{Level, Result, Side};

/// How the scores of some partitions are spread, for one level and side.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sketch {
    level: Level,
    side: Option<Side>,
    summary: Summary,
    /// For each segment, of the inflated costs.
    costs: Vec<Histogram>,
    /// For each ranking and segment, of the lower and the upper ends of the rows' brackets. A
    /// held-out score is its own bracket.
    brackets: Vec<Vec<[Histogram; 2]>>,
}

/// Bounds on each order statistic that a level and side need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Windows {
    pub(super) level: Level,
    pub(super) side: Option<Side>,
    pub(super) summary: Summary,
    pub(super) costs: Vec<Window>,
    pub(super) limits: Vec<Vec<Window>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Window {
    pub ranked: usize,
    pub floor: f64,
    pub ceiling: f64,
}

impl Sketch {
    /// The sketch of one partition. Without a side it serves the thresholds alone.
    pub fn of(
        predictor: &Predictor<'_>,
        scored: &Scored,
        level: Level,
        side: Option<Side>,
    ) -> Result<Self> {
        side.map_or(Ok(()), |side| predictor.check_side(side))?;
        let (fit, segments) = (&predictor.fit, predictor.census.ranked.len());
        let mut summary = Summary::new(&predictor.census);
        summary.add(fit, 0, scored);
        let mut costs = vec![Histogram::default(); segments];
        scored.ranked().for_each(|(i, segment)| costs[segment].add(scored.inflated_costs[i]));
        let brackets = predictor.rankings_for(side).into_iter().map(|(response, score)| {
            let mut ends = vec![<[Histogram; 2]>::default(); segments];
            let mut add = |segment: usize, (low, high)| {
                ends[segment][0].add(low);
                ends[segment][1].add(high);
            };
            if predictor.method == Method::HeldOut {
                let held_out = scored.held_out_scores(fit, response, score);
                held_out.for_each(|(_, segment, score)| add(segment, (score, score)));
            } else {
                let rows = studentise(fit, scored, response, score);
                rows.for_each(|(_, segment, row)| {
                    row.into_iter().for_each(|row| add(segment, row.bracket(1.0)))
                });
            }
            ends
        });
        Ok(Self { level, side, summary, costs, brackets: brackets.collect() })
    }

    /// The sketch of the partitions of both, which must be for the same predictor, level and side.
    pub fn merge(mut self, other: Self) -> Result<Self> {
        let question = |sketch: &Self| (sketch.level, sketch.side, sketch.costs.len());
        ensure(question(&self) == question(&other), "sketches for one level and side")?;
        self.summary.merge(&other.summary);
        let own = self.costs.iter_mut().chain(self.brackets.iter_mut().flatten().flatten());
        let others = other.costs.iter().chain(other.brackets.iter().flatten().flatten());
        own.zip(others).for_each(|(own, other)| own.merge(other));
        Ok(self)
    }

    /// The windows, once this is the sketch of all the partitions.
    pub fn windows(&self, predictor: &Predictor<'_>) -> Result<Windows> {
        let counts = self.costs.iter().map(Histogram::count);
        ensure(
            counts.eq(predictor.census.ranked.iter().copied()),
            "a sketch of all the partitions",
        )?;
        let (target, rankings) =
            (predictor.settings.target(self.level), predictor.rankings_for(self.side));
        let each = target.split(rankings.len());
        let around = |target: Target, scores: &Histogram| {
            let order = target.order(scores.count());
            Window::new([scores; 2], (order, order))
        };
        let limits = rankings.iter().zip(&self.brackets).map(|(&(_, score), segments)| {
            let window = |([low, high], &lone): (&[Histogram; 2], &usize)| match predictor.method {
                Method::HeldOut => around(each, low),
                _ => Window::new([low, high], orders(each.level, score, low.count(), lone)),
            };
            segments.iter().zip(&self.summary.lone).map(window).collect()
        });
        Ok(Windows {
            level: self.level,
            side: self.side,
            // The partitions' positions are not those of the whole.
            summary: Summary { residual_checksum: None, ..self.summary.clone() },
            costs: self.costs.iter().map(|costs| around(target, costs)).collect(),
            limits: limits.collect(),
        })
    }
}

impl Window {
    fn new([low, high]: [&Histogram; 2], (lowest, highest): (usize, usize)) -> Self {
        Self { ranked: low.count(), floor: low.bounds(lowest).0, ceiling: high.bounds(highest).1 }
    }
}
