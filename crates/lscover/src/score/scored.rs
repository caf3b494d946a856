//! What a predictor knows of its observations once they have been compared with the fit.

use serde::{Deserialize, Serialize};

use crate::fit::Fit;
use crate::kernels::vector::dot;
use crate::score::residual::Score;

/// In place of the segment of an observation that is not ranked.
pub(crate) const UNRANKED: u32 = u32::MAX;

/// The scores of consecutive observations: rows, or groups in order of first appearance.
///
/// Where rows are held out of the fit, nothing is inflated: a held-out row's inflated cost is its
/// cost rounded outward, and its leverage is that of a new row. Both are infinite outside the span.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scored {
    /// The index of the first row.
    pub(crate) first: usize,
    /// The residuals that each observation has: one for each response, or none for a group.
    pub(crate) width: usize,
    /// The weighted residuals, row after row; or, if there are none, the costs.
    pub(crate) misfits: Vec<f64>,
    pub(crate) leverages: Vec<f64>,
    pub(crate) inflated_costs: Vec<f64>,
    /// Empty without weights, and for groups.
    pub(crate) root_weights: Vec<f64>,
    /// Empty if all are ranked together.
    pub(crate) segments: Vec<u32>,
    /// Empty without groups.
    pub(crate) groups: Vec<u32>,
}

impl Scored {
    /// The number of observations.
    pub fn len(&self) -> usize {
        self.leverages.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The index of the `i`-th observation's row in the source, or the code of its group.
    pub fn id(&self, i: usize) -> usize {
        self.groups.get(i).filter(|_| self.width == 0).map_or(self.first + i, |&code| code as usize)
    }

    /// The segment in which it is ranked, which is 0 if there are no segments. `None` for a member
    /// of the pilot, and at weight 0.
    #[inline]
    pub fn segment(&self, i: usize) -> Option<u32> {
        Some(self.segments.get(i).copied().unwrap_or(0)).filter(|&segment| segment != UNRANKED)
    }

    /// Its weighted squared residual, summed over the responses and over a group's rows.
    pub fn cost(&self, i: usize) -> f64 {
        match self.width {
            0 => self.misfits[i],
            1 => self.misfits[i].powi(2),
            width => dot(&self.misfits[i * width..][..width], &self.misfits[i * width..]),
        }
    }

    /// The cost of each observation.
    pub fn costs(&self) -> Vec<f64> {
        (0..self.len()).map(|i| self.cost(i)).collect()
    }

    /// The response less its fitted value, times the root of the weight. A group has none.
    pub fn residual(&self, i: usize, response: usize) -> Option<f64> {
        (response < self.width).then(|| self.misfits[i * self.width + response])
    }

    /// The leverage of each observation; for a group, its largest.
    pub fn leverages(&self) -> &[f64] {
        &self.leverages
    }

    /// Each cost as the bound inflates it; infinite at high leverage.
    pub fn inflated_costs(&self) -> &[f64] {
        &self.inflated_costs
    }

    #[inline]
    fn root_weight(&self, i: usize) -> f64 {
        self.root_weights.get(i).copied().unwrap_or(1.0)
    }

    /// Each ranked observation's position here, and its segment.
    pub(crate) fn ranked(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.len()).filter_map(|i| Some((i, self.segment(i)? as usize)))
    }

    /// How far a row's residual may lie from the computed one.
    #[inline]
    pub(crate) fn slack(&self, fit: &Fit, i: usize) -> f64 {
        fit.rounding.slack(self.leverages[i], self.root_weight(i))
    }

    /// Each ranked row's position and segment, and the score of its residual over `√(1 + h)`, rounded
    /// up. A new row outside the span gets the whole line, so none is ranked.
    pub(crate) fn held_out_scores(
        &self,
        fit: &Fit,
        response: usize,
        score: Score,
    ) -> impl Iterator<Item = (usize, usize, f64)> {
        self.ranked().filter(|&(i, _)| self.leverages[i].is_finite()).filter_map(
            move |(i, segment)| {
                let misfit = score.of(self.residual(i, response)?) + self.slack(fit, i);
                let score = misfit / (1.0 + self.leverages[i]).sqrt();
                Some((i, segment, score + score.abs() * fit.rounding.relative))
            },
        )
    }

    /// Adds the observations that follow these.
    pub(crate) fn append(&mut self, later: Self) {
        if self.is_empty() {
            *self = later;
            return;
        }
        self.misfits.extend(later.misfits);
        self.leverages.extend(later.leverages);
        self.inflated_costs.extend(later.inflated_costs);
        self.root_weights.extend(later.root_weights);
        self.segments.extend(later.segments);
        self.groups.extend(later.groups);
    }
}
