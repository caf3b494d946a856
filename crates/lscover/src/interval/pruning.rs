//! Builds ladders: finds the rows whose brackets straddle the `k`-th limit, and fetches them.

use crate::interval::fitted_rows::{FittedRows, Segment, Whitened};
use crate::interval::ladder::{Ladder, Rung};
use crate::interval::limit::Studentised;
use crate::interval::side::Score;
use crate::kernels::select::order_statistic;
use crate::kernels::vector::vectorised;
use crate::{Level, Result};

const MAX_RUNGS: usize = 48;
/// With this few rows left, a further rung saves nothing.
const FEW: usize = 6;

/// The ladder of each segment, for each of the rankings in turn. One fetch serves them all.
pub(crate) fn ladders(
    fitted: FittedRows<'_>,
    level: Level,
    rankings: impl Iterator<Item = (usize, Score)>,
) -> Result<Vec<Ladder>> {
    let resolution = fitted.fit.rounding.slack(0.0, 0.0);
    let mut plans = Vec::new();
    for (response, score) in rankings {
        let plan = |segment| Plan::new(segment, level, response, score, resolution);
        plans.extend(fitted.segments(response, score).into_iter().map(plan));
    }
    let whitened = fitted.whiten(plans.iter().flat_map(Plan::rows).collect())?;
    Ok(plans.into_iter().map(|plan| plan.into_ladder(fitted, &whitened)).collect())
}

/// A ladder whose rows are yet to be fetched.
struct Plan {
    level: Level,
    response: usize,
    score: Score,
    ranked: usize,
    lone: Vec<(usize, f64)>,
    /// Each rung, with the rows that it is the last to need.
    rungs: Vec<(Rung, Vec<Studentised>)>,
}

impl Plan {
    fn new(segment: Segment, level: Level, response: usize, score: Score, resolution: f64) -> Self {
        let Segment { mut rows, lone } = segment;
        let mut rung = Rung { pull: 1.0, coupled: lone.len(), kept: 0, below: 0, settled: None };
        let mut plan = Self { level, response, score, ranked: rows.len(), lone, rungs: Vec::new() };
        loop {
            let kept = plan.narrow(&mut rung, &mut rows, resolution);
            if let Some((_, last_needed)) = plan.rungs.last_mut() {
                *last_needed = rows;
            }
            if kept.len() <= FEW || plan.rungs.len() + 1 == MAX_RUNGS {
                plan.rungs.push((rung, kept));
                return plan;
            }
            plan.rungs.push((rung, Vec::new()));
            rows = kept;
            match rung.coupled {
                0 => rung.pull /= 1.5,
                _ => rung.coupled /= 8,
            }
        }
    }

    /// Takes from `rows` the ones that can hold the `k`-th limit for a new row that `rung` serves.
    fn narrow(
        &self,
        rung: &mut Rung,
        rows: &mut Vec<Studentised>,
        resolution: f64,
    ) -> Vec<Studentised> {
        // Coupled lone rows raise k, and with a signed score their own limits may lie below.
        let highest = self.level.order(self.ranked + rung.coupled);
        let lowest = match self.score {
            Score::Size => self.level.order(self.ranked),
            _ => highest.saturating_sub(rung.coupled),
        };
        let (pull, mut ends) = (rung.pull, vec![0.0; rows.len()]);
        let mut select = |order: usize, is_upper: bool| {
            vectorised(
                #[inline(always)]
                || {
                    for (end, row) in ends.iter_mut().zip(&*rows) {
                        let (low, high) = row.bracket(pull);
                        *end = if is_upper { high } else { low };
                    }
                },
            );
            order_statistic(&mut ends, order.saturating_sub(rung.below))
        };
        let (floor, ceiling) = (select(lowest, false), select(highest, true));
        // In a perfect fit every row straddles, but they differ by less than the rounding.
        if ceiling - floor <= resolution {
            rung.settled = Some(ceiling);
            return Vec::new();
        }
        let straddles = |row: &mut Studentised| {
            let (low, high) = row.bracket(pull);
            rung.below += usize::from(high < floor);
            floor <= high && low <= ceiling
        };
        rows.extract_if(.., straddles).collect()
    }

    fn rows(&self) -> impl Iterator<Item = usize> {
        let kept = self.rungs.iter().flat_map(|(_, rows)| rows).map(|row| row.row);
        kept.chain(self.lone.iter().map(|&(row, _)| row))
    }

    fn into_ladder(mut self, fitted: FittedRows<'_>, whitened: &Whitened) -> Ladder {
        let gain = |row: Studentised| row.gain(self.score, fitted.residual(row.row, self.response));
        let (mut studentised_residuals, mut directions, mut repeats) = (vec![], vec![], vec![]);
        for (rung, rows) in self.rungs.iter_mut().rev() {
            for (row, count) in whitened.merge_repeats(rows, gain) {
                let (values, gain) = (whitened.values(whitened.entry(row.row)), gain(row));
                studentised_residuals.push(row.score);
                directions.extend(values.iter().map(|value| value * gain));
                repeats.push(count);
            }
            rung.kept = repeats.len();
        }
        if repeats.iter().all(|&count| count == 1) {
            repeats = Vec::new();
        }
        Ladder {
            level: self.level,
            ranked: self.ranked,
            rungs: self.rungs.into_iter().map(|(rung, _)| rung).collect(),
            studentised_residuals,
            directions,
            repeats,
            lone: whitened.lone_rows(&self.lone),
        }
    }
}
