//! Builds ladders: finds the rows whose brackets straddle the `k`-th limit, and fetches them.

use crate::fit::Fit;
use crate::interval::directions::Directions;
use crate::interval::fitted_rows::{FittedRows, Segment, Whitened};
use crate::interval::ladder::{Ladder, Rung};
use crate::interval::limit::Studentised;
use crate::interval::lone::LoneRows;
use crate::kernels::select::order_statistic;
use crate::kernels::vector::vectorised;
use crate::score::residual::Score;
use crate::{Level, Result};

const MAX_RUNGS: usize = 48;
/// With this few rows left, a further rung saves nothing.
const FEW: usize = 6;

/// What is known of a segment whose rows are not all here.
pub(crate) struct Elsewhere {
    /// All its rows of leverage below 1.
    pub ranked: usize,
    /// Those that are not here, and whose limits are below the `k`-th.
    pub below: usize,
    pub settled: Option<f64>,
}

/// Limits that are closer than this differ by less than their rounding.
pub(crate) fn resolution(fit: &Fit) -> f64 {
    fit.rounding.slack(0.0, 0.0)
}

/// The least and the greatest order that the `k`-th limit can have among the `ranked` rows. Coupled
/// lone rows raise `k`, and with a signed score their own limits may lie below.
pub(crate) fn orders(level: Level, score: Score, ranked: usize, coupled: usize) -> (usize, usize) {
    let highest = level.order(ranked + coupled);
    (
        if score == Score::Size { level.order(ranked) } else { highest.saturating_sub(coupled) },
        highest,
    )
}

/// The ladder of each segment, for each response and score in turn. One fetch serves them all.
pub(crate) fn ladders(
    fitted: FittedRows<'_>,
    level: Level,
    rankings: &[(usize, Score)],
    elsewhere: impl Fn(usize) -> Option<Elsewhere>,
) -> Result<Vec<Ladder>> {
    let mut plans = Vec::new();
    for &(response, score) in rankings {
        for (segment, Segment { rows, lone }) in
            fitted.segments(response, score)?.into_iter().enumerate()
        {
            let all_here = Elsewhere { ranked: rows.len(), below: 0, settled: None };
            let Elsewhere { ranked, below, settled } = elsewhere(segment).unwrap_or(all_here);
            let first = Rung { pull: 1.0, coupled: lone.most_coupled(), kept: 0, below, settled };
            let plan = Plan { level, response, score, ranked, lone, rungs: Vec::new() };
            plans.push(plan.descend(first, rows, resolution(fitted.fit)));
        }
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
    lone: LoneRows,
    /// Each rung, with the rows that it is the last to need.
    rungs: Vec<(Rung, Vec<Studentised>)>,
}

impl Plan {
    /// Adds `rung`, and then rungs for ever nearer new rows.
    fn descend(mut self, mut rung: Rung, mut rows: Vec<Studentised>, resolution: f64) -> Self {
        loop {
            let kept = self.narrow(&mut rung, &mut rows, resolution);
            if let Some((_, last_needed)) = self.rungs.last_mut() {
                *last_needed = rows;
            }
            if kept.len() <= FEW || self.rungs.len() + 1 == MAX_RUNGS {
                self.rungs.push((rung, kept));
                return self;
            }
            self.rungs.push((rung, Vec::new()));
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
        let (lowest, highest) = orders(self.level, self.score, self.ranked, rung.coupled);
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
        rung.settled = rung.settled.or((ceiling - floor <= resolution).then_some(ceiling));
        if rung.settled.is_some() {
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
        self.rungs.iter().flat_map(|(_, rows)| rows).map(|row| row.row)
    }

    fn into_ladder(mut self, fitted: FittedRows<'_>, whitened: &Whitened) -> Ladder {
        let gain = |row: Studentised| row.gain(self.score, fitted.residual(row.row, self.response));
        let (mut studentised_residuals, mut repeats) = (Vec::new(), Vec::new());
        let mut directions = Directions::with_room(fitted.fit, 0);
        for (rung, rows) in self.rungs.iter_mut().rev() {
            for (row, count) in whitened.merge_repeats(rows, gain) {
                studentised_residuals.push(row.score);
                directions.push(&whitened.directions, whitened.entry(row.row), gain(row));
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
            lone: self.lone,
        }
    }
}
