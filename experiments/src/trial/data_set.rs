//! One replicate's observations and their fit, and how an answer for the fresh ones is measured.

use lscover::fit::Fit;
use lscover::ranking::order_statistic;
use lscover::{Blocks, Level, Result, Rows};

use super::outcome::{AtPoints, Outcome, Share};
use crate::study::Cell;

/// Observations, as rows and, if the scenario has them, as blocks.
pub(super) struct Part<'a> {
    pub rows: Rows<'a>,
    pub blocks: Option<Blocks<'a>>,
}

pub(super) struct DataSet<'a> {
    pub cell: &'a Cell<'a>,
    pub replicate: u64,
    pub fitted: &'a Part<'a>,
    pub fresh: &'a Part<'a>,
    pub fit: &'a Fit,
    pub fresh_costs: &'a [f64],
    /// The bin of each fitted row and then of each fresh one; empty if there are no bins.
    pub bins: &'a [u32],
    /// Whether thresholds, too, are measured at the test points.
    pub measures_thresholds: bool,
}

/// A method's answer at one test point.
#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub is_covered: bool,
    pub length: f64,
    /// From the response to the nearest value in the answer.
    pub distance: f64,
    pub weight: f64,
}

impl<'a> Part<'a> {
    pub fn new(rows: Rows<'a>, sizes: Option<&[usize]>) -> Result<Self> {
        Ok(Self { rows, blocks: sizes.map(|sizes| Blocks::from_sizes(rows, sizes)).transpose()? })
    }

    pub fn costs(&self, fit: &Fit) -> Result<Vec<f64>> {
        self.blocks.as_ref().map_or_else(|| fit.costs(&self.rows), |blocks| fit.block_costs(blocks))
    }

    /// An observation outside the span of the fitted ones has no prediction, and counts as missed.
    pub fn spanned_costs(&self, fit: &Fit) -> Result<Vec<f64>> {
        let mut costs = self.costs(fit)?;
        if !fit.aliased().is_empty() {
            let spanned = self
                .blocks
                .as_ref()
                .map_or_else(|| fit.spans(self.rows.x()), |blocks| fit.spans_blocks(blocks))?;
            let outside = costs.iter_mut().zip(spanned).filter(|(_, is_spanned)| !is_spanned);
            outside.for_each(|(cost, _)| *cost = f64::INFINITY);
        }
        Ok(costs)
    }
}

impl DataSet<'_> {
    /// The seed of a method's own random choices.
    pub fn seed(&self) -> u64 {
        self.cell.seeds(self.replicate)[1].into()
    }

    /// The answer that is this union of intervals, for a fresh row.
    pub fn answer(&self, row: usize, pieces: &[(f64, f64)]) -> Answer {
        let rows = &self.fresh.rows;
        let (y, pieces) =
            (rows.y()[(row, 0)], pieces.iter().filter(|(low, high)| high - low >= 0.0));
        let nearest =
            pieces.clone().map(|(low, high)| (low - y).max(y - high).max(0.0)).reduce(f64::min);
        // An empty answer has no nearest value, so it is charged as the least-squares prediction is.
        let residual = || {
            let slopes = self.fit.coefficients().column(0).dot(&rows.x().row(row));
            (y - self.fit.intercepts()[0] - slopes).abs()
        };
        Answer {
            is_covered: nearest == Some(0.0),
            length: pieces.fold(0.0, |length, (low, high)| length + (high - low)),
            distance: nearest.unwrap_or_else(residual),
            weight: rows.weight(row),
        }
    }

    /// The outcome of one interval for each fresh row.
    pub fn of_intervals(&self, level: Level, ends: &[(f64, f64)]) -> Outcome {
        let answers: Vec<_> =
            ends.iter().enumerate().map(|(row, &ends)| self.answer(row, &[ends])).collect();
        self.of_answers(level, &answers)
    }

    pub fn of_answers(&self, level: Level, answers: &[Answer]) -> Outcome {
        // Weighted as a cost is.
        let cost = |answer: &Answer| match answer.length {
            f64::INFINITY => f64::INFINITY,
            length => answer.weight * (length / 2.0).powi(2),
        };
        let mut costs: Vec<f64> = answers.iter().map(cost).collect();
        let threshold = order_statistic(&mut costs, answers.len().div_ceil(2));
        Outcome {
            covered: answers.iter().filter(|answer| answer.is_covered).count(),
            threshold: Some(threshold),
            is_unbounded: threshold == f64::INFINITY,
            set: None,
            at_points: Some(self.measure(level, answers.iter().copied())),
        }
    }

    /// The interval score (Gneiting and Raftery, 2007) charges a miss `2 / (1 − level)` times its
    /// distance.
    pub fn measure(&self, level: Level, answers: impl Iterator<Item = Answer>) -> Box<AtPoints> {
        let fresh_bins = self.bins.get(self.cell.n..).unwrap_or_default();
        let mut bins =
            vec![Share::default(); fresh_bins.iter().max().map_or(0, |&last| last as usize + 1)];
        let (mut length, mut distance) = (0.0, 0.0);
        for (point, answer) in answers.enumerate() {
            (length, distance) = (length + answer.length, distance + answer.distance);
            if let Some(&bin) = fresh_bins.get(point) {
                bins[bin as usize].add(answer.is_covered);
            }
        }
        let count = self.cell.test_points as f64;
        let interval_score = (length + 2.0 / (1.0 - level.value()) * distance) / count;
        Box::new(AtPoints { mean_length: length / count, interval_score, bins, parts: Vec::new() })
    }
}
