//! A predictor's p-values, and the costs of new observations.

use crate::interval::new_rows::NewRows;
use crate::interval::score_index::ScoreIndex;
use crate::predictor::settings::Method;
use crate::predictor::state::Predictor;
use crate::ranking::Ranking;
use crate::score::residual::Score;
use crate::{Blocks, Error, Result, Rows, Side};

/// Numbers in the new rows that are answered together.
const ROOM: usize = 1 << 23;

impl Predictor<'_> {
    /// A valid p-value for each new row, by the score of its intervals on this side; or, where whole
    /// groups are ranked, [for each new group](Self::cost_p_values).
    ///
    /// A row that is not ranked, such as one outside the span, gets 1. Several responses, and equal
    /// tails, get the least of their p-values times the number of them. A confidence plays no part.
    pub fn p_values(&self, new: &Rows<'_>, side: Side) -> Result<Vec<f64>> {
        self.check_side(side)?;
        if self.method == Method::Radius {
            return self.cost_p_values(new);
        }
        let lists = self.rankings_for(Some(side));
        let mut least = vec![1.0_f64; new.len()];
        self.for_each_p_value(new, &lists, |row, _, p_value| {
            least[row] = least[row].min(p_value * lists.len() as f64);
        })?;
        Ok(least)
    }

    /// The predictive distribution function at each new row's response, as a lower and an upper
    /// value. They differ by `1 / (n + 1)` but for ties, and a uniform draw between them is uniform
    /// on (0, 1). Fails unless there is one response, and rows are ranked.
    pub fn distribution(&self, new: &Rows<'_>) -> Result<Vec<[f64; 2]>> {
        self.check_side(Side::EqualTails)?;
        if self.fit.centering.responses() > 1 {
            let reason = "a distribution function is of one response; fit each by itself";
            return Err(Error::Unproved { reason });
        }
        let mut bounds = vec![[0.0, 1.0]; new.len()];
        let lists = [(0, Score::Excess), (0, Score::Shortfall)];
        self.for_each_p_value(new, &lists, |row, score, p_value| match score {
            Score::Excess => bounds[row][0] = 1.0 - p_value,
            _ => bounds[row][1] = p_value,
        })?;
        Ok(bounds)
    }

    /// Calls `visit` with each new row's p-value for each of these responses and scores.
    fn for_each_p_value(
        &self,
        new: &Rows<'_>,
        lists: &[(usize, Score)],
        mut visit: impl FnMut(usize, Score, f64),
    ) -> Result<()> {
        self.check_new(new, false)?;
        self.fit.check_shape(new)?;
        let at_once = (ROOM / self.fit.centering.columns()).max(1);
        // Even no rows make one part, so that a caller can have the rankings prepared.
        for first in (0..new.len().max(1)).step_by(at_once) {
            let rows = new.slice(first..new.len().min(first + at_once));
            let (located, residuals) =
                NewRows::with_residuals(&self.fit, self.settings.model.ridge, &rows)
                    .map_err(|error| error.offset_rows(first))?;
            for &(response, score) in lists {
                let residual = |row: usize| residuals[row * rows.y.ncols() + response];
                let p_values = self.p_values_by(response, score, &located, residual)?;
                p_values.into_iter().enumerate().for_each(|(row, p)| visit(first + row, score, p));
            }
        }
        Ok(())
    }

    fn p_values_by(
        &self,
        response: usize,
        score: Score,
        new: &NewRows,
        residual: impl Fn(usize) -> f64,
    ) -> Result<Vec<f64>> {
        if self.method == Method::Exact {
            let fitted = self.fitted_rows("p-values")?;
            let make = || ScoreIndex::new(fitted, response, score);
            return self
                .prepared
                .indices
                .get_or_make((response, score), make)?
                .p_values(fitted, new, residual);
        }
        let rankings = self.rankings(Some((response, score)))?;
        let p_value = |i: usize| {
            let row = &new.rows[i];
            let ranking = rankings.get(row.segment).filter(|_| row.obstacle().is_none());
            ranking.map_or(1.0, |ranking| ranking.share_at_least(row.score(score.of(residual(i)))))
        };
        Ok((0..new.rows.len()).map(p_value).collect())
    }

    /// The cost of each new row; or, where whole groups are ranked, of each new group in order of
    /// first appearance. It is what a threshold bounds.
    pub fn costs(&self, new: &Rows<'_>) -> Result<Vec<f64>> {
        match self.new_groups(new)? {
            Some(blocks) => self.fit.block_costs(&blocks),
            None => self.fit.costs(new),
        }
    }

    /// A valid p-value for each of those costs; 1 outside the span, and at weight 0.
    pub fn cost_p_values(&self, new: &Rows<'_>) -> Result<Vec<f64>> {
        let (costs, spanned, rankings) = (self.costs(new)?, self.spans(new)?, self.rankings(None)?);
        let p_value = |members: &[usize], cost: f64| {
            let mut counted = members.iter().copied().filter(|&row| new.weight(row) > 0.0);
            let Some(segment) = counted.clone().next().map(|row| new.segment(row)) else {
                return Ok(1.0);
            };
            if let Some(row) = counted.clone().find(|&row| new.segment(row) != segment) {
                return Err(Error::GroupAcrossSegments { row });
            }
            let ranking =
                rankings.get(segment as usize).filter(|_| counted.all(|row| spanned[row]));
            ranking.map_or(Ok(1.0), |ranking| ranking.p_value(cost))
        };
        let costs = costs.into_iter().enumerate();
        match self.new_groups(new)? {
            Some(blocks) => {
                costs.map(|(block, cost)| p_value(blocks.members(block), cost)).collect()
            }
            None => costs.map(|(row, cost)| p_value(&[row], cost)).collect(),
        }
    }

    /// A valid p-value for a new observation of this cost, in this segment, which is 0 if there are
    /// none. Fails on a negative cost or NaN.
    pub fn p_value_of_cost(&self, cost: f64, segment: u32) -> Result<f64> {
        match self.rankings(None)?.get(segment as usize) {
            Some(ranking) => ranking.p_value(cost),
            None => Ranking::new(Vec::new()).p_value(cost),
        }
    }

    fn new_groups<'r>(&self, new: &Rows<'r>) -> Result<Option<Blocks<'r>>> {
        self.check_new(new, self.ranks_groups())?;
        let codes = new.groups.filter(|_| self.ranks_groups());
        codes.map(|codes| Blocks::from_codes(*new, codes)).transpose()
    }
}
