//! The ends of the intervals at one level, from the few rows that can decide them.

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::interval::answer::WhyInfinite;
use crate::interval::directions::Directions;
use crate::interval::limit::limits;
use crate::interval::lone::LoneRows;
use crate::interval::new_rows::NewRows;
use crate::kernels::select::order_statistic;
use crate::kernels::vector::{all_finite, vectorised};
use crate::score::residual::Score;
use crate::{Level, Result};

/// The fitted rows that can hold the `k`-th smallest limit, for one segment, response and score.
///
/// By the Cauchy–Schwarz inequality a row's coupling to a new row is at most
///
/// ```text
/// |vᵢ| ≤ √(λᵢ / (1 − λᵢ)) · √(h / (1 + h)).
/// ```
///
/// The second factor is the new row's *pull*. With `s = √(1 + v²) + v` at that bound, the row's limit
/// lies between `tᵢ / s` and `tᵢ s`: a bracket that needs no product with the new row. The `k`-th
/// limit lies between the `k`-th lower end, the floor, and the `k`-th upper end, the ceiling. A row
/// whose bracket is wholly below the floor is only counted, and one above the ceiling is dropped.
///
/// Take five rows with `s = 1.1`, and `k = 4`:
///
/// | `t` | bracket | |
/// |---|---|---|
/// | 0.5 | 0.45 to 0.55 | counted |
/// | 1.0 | 0.91 to 1.10 | counted |
/// | 1.9 | 1.73 to 2.09 | kept |
/// | 2.0 | 1.82 to 2.20 | kept: the floor is 1.82 and the ceiling 2.20 |
/// | 3.0 | 2.73 to 3.30 | dropped |
///
/// The fourth limit of the five is the second of the two that are kept, so two products give it
/// exactly. At half the pull `s` is 1.05, and at a quarter 1.024: the third row's bracket then ends
/// at 1.946, below the floor of 1.953, and one row is left. The kept rows are thus nested, and each
/// [`Rung`] names a first part of one list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ladder {
    /// The level of this one ranking, which sets `k`.
    pub level: Level,
    /// The number of ranked rows of leverage below 1.
    pub ranked: usize,
    /// From the rung that serves any new row to the one that keeps the fewest fitted rows.
    pub rungs: Vec<Rung>,
    /// `t` of each kept row, rounded up.
    pub studentised_residuals: Vec<f64>,
    /// Each kept row times `R⁻¹ / √(1 − λ)`. Where residuals are ranked by size,
    /// it has the sign of its residual too.
    pub directions: Directions,
    /// How many identical rows each kept one stands for; empty if all are distinct.
    pub repeats: Vec<usize>,
    /// The rows of leverage 1.
    pub lone: LoneRows,
}

/// The fitted rows that the new rows within some distance need.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rung {
    /// It serves new rows whose `√(h / (1 + h))` is at most this,
    pub pull: f64,
    /// and that are coupled to at most this many rows of leverage 1.
    pub coupled: usize,
    /// They need this many of the ladder's first rows.
    pub kept: usize,
    /// The number of other rows whose limits are certainly below the `k`-th.
    pub below: usize,
    /// The `k`-th limit, if the brackets fix it to within rounding, as in a perfect fit.
    pub settled: Option<f64>,
}

impl Ladder {
    /// Calls `answer` with each chosen new row, and with its `k`-th limits below and above the
    /// prediction. The two are the same unless residuals are ranked by size.
    pub(crate) fn limits(
        &self,
        score: Score,
        new: &NewRows,
        chosen: &[usize],
        mut answer: impl FnMut(usize, Result<[f64; 2], WhyInfinite>),
    ) {
        let lone = self.lone.limits(score, new, chosen);
        let mut answer = |position: usize, limits: [f64; 2]| {
            let is_finite = limits.iter().all(|limit| limit.is_finite());
            let reason = || self.why_infinite(lone[position].len());
            answer(chosen[position], if is_finite { Ok(limits) } else { Err(reason()) });
        };
        let rung_of = |position: usize| {
            let (pull, coupled) = (new.rows[chosen[position]].pull, lone[position].len());
            let serving = self.rungs.partition_point(|r| r.pull >= pull && r.coupled >= coupled);
            (serving.saturating_sub(1), position)
        };
        let mut by_rung: Vec<_> = (0..chosen.len()).map(rung_of).collect();
        by_rung.sort_unstable();
        let (usual_order, mut below, mut above) = (self.level.order(self.ranked), vec![], vec![]);
        for same in by_rung.chunk_by(|a, b| a.0 == b.0) {
            let rung = &self.rungs[same[0].0];
            if let Some(limit) = rung.settled {
                same.iter().for_each(|&(_, position)| answer(position, [limit; 2]));
                continue;
            }
            let rows: Vec<usize> = same.iter().map(|&(_, position)| chosen[position]).collect();
            new.directions.for_each_product(
                &rows,
                &self.directions,
                rung.kept,
                |member, couplings| {
                    let position = same[member].1;
                    self.write_limits(couplings, &mut below, &mut above);
                    let order = match lone[position].len() {
                        0 => usual_order,
                        coupled => self.level.order(self.ranked + coupled),
                    };
                    let order = order.saturating_sub(rung.below);
                    let above = self.select(&mut above, &lone[position], order);
                    let below = match score {
                        Score::Size => self.select(&mut below, &lone[position], order),
                        _ => above,
                    };
                    answer(position, [below, above]);
                },
            );
        }
    }

    fn write_limits(&self, couplings: &[f64], below: &mut Vec<f64>, above: &mut Vec<f64>) {
        below.resize(couplings.len(), 0.0);
        above.resize(couplings.len(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                let rows = self.studentised_residuals.iter().zip(couplings);
                for ((below, above), (&score, &coupling)) in below.iter_mut().zip(above).zip(rows) {
                    (*below, *above) = limits(score, coupling);
                }
            },
        );
    }

    /// The `order`-th smallest among the kept rows' limits and those of the coupled lone rows.
    fn select(&self, kept: &mut Vec<f64>, lone: &[f64], order: usize) -> f64 {
        if self.repeats.is_empty() {
            kept.extend_from_slice(lone);
            return order_statistic(kept, order);
        }
        let kept = kept.iter().copied().zip(self.repeats.iter().copied());
        let mut counted: Vec<_> = kept.chain(lone.iter().map(|&limit| (limit, 1))).collect();
        counted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = order;
        let found = counted.into_iter().find(|&(_, repeats)| {
            left = left.saturating_sub(repeats);
            left == 0
        });
        found.map_or(f64::INFINITY, |(limit, _)| limit)
    }

    fn why_infinite(&self, coupled: usize) -> WhyInfinite {
        let (found, needed) = (self.ranked + coupled, self.level.least_observations());
        if found as u64 >= needed {
            return WhyInfinite::RestsOnLoneRows { rows: coupled };
        }
        WhyInfinite::TooFew { found, needed, lone: self.lone.len() - coupled }
    }

    /// Checks a ladder that was read from a file.
    pub(crate) fn check(&self, design: usize) -> Result<()> {
        let kept = self.studentised_residuals.len();
        self.directions.check(design, kept)?;
        self.lone.directions.check(design, self.lone.residuals.len())?;
        ensure([0, kept].contains(&self.repeats.len()), "a count for each kept row")?;
        ensure(self.ranked <= usize::MAX / 2, "a number of rows that can be fitted")?;
        ensure(all_finite(&self.studentised_residuals), "finite residuals")?;
        ensure(
            self.rungs
                .first()
                .is_some_and(|rung| rung.pull >= 1.0 && rung.coupled >= self.lone.most_coupled())
                && self.rungs.iter().all(|rung| rung.kept <= kept),
            "rungs that serve every new row",
        )
    }
}
