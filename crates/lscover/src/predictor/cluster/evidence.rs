//! The scores and rows within the windows, from which the answers follow exactly.

use serde::{Deserialize, Serialize};

use crate::data::OwnedRows;
use crate::data::rows::check_rows;
use crate::error::{Input, ensure};
use crate::interval::fitted_rows::{FittedRows, studentise};
use crate::interval::pruning::{Elsewhere, ladders, resolution};
use crate::predictor::cluster::sketch::{Window, Windows};
use crate::predictor::ends::Rule;
use crate::predictor::settings::Method;
use crate::predictor::state::Predictor;
use crate::predictor::thresholds::Tails;
use crate::ranking::target::Target;
use crate::score::Scored;
use crate::score::residual::Score;
use crate::{Level, Result, Rows, Threshold};

/// What some partitions have within the windows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    windows: Windows,
    costs: Tails,
    /// One for each ranking, where the rows are held out.
    held_out: Vec<Tails>,
    /// One for each ranking, where the intervals are exact.
    candidates: Vec<Candidates>,
}

/// The rows of leverage 1 and those whose brackets meet a window.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Candidates {
    rows: OwnedRows,
    /// For each segment, the number of rows whose brackets lie below the window.
    below: Vec<usize>,
}

impl Evidence {
    /// That of one partition, whose rows or groups are numbered from `first` among all. Only exact
    /// intervals read the rows.
    pub fn of(
        predictor: &Predictor<'_>,
        scored: &Scored,
        rows: &Rows<'_>,
        windows: &Windows,
        first: usize,
    ) -> Result<Self> {
        let (target, rankings) =
            (predictor.settings.target(windows.level), predictor.rankings_for(windows.side));
        let (mut costs, mut held_out, mut candidates) =
            (tails(target, &windows.costs), vec![], vec![]);
        scored.ranked().for_each(|(i, segment)| {
            costs.add(segment, first + scored.id(i), scored.inflated_costs[i])
        });
        for (&(response, score), windows) in rankings.iter().zip(&windows.limits) {
            if predictor.method == Method::HeldOut {
                let mut tails = tails(target.split(rankings.len()), windows);
                let scores = scored.held_out_scores(&predictor.fit, response, score);
                scores.for_each(|(i, segment, score)| tails.add(segment, first + i, score));
                held_out.push(tails);
            } else {
                candidates.push(Candidates::of(
                    predictor,
                    scored,
                    rows,
                    (response, score),
                    windows,
                )?);
            }
        }
        Ok(Self { windows: windows.clone(), costs, held_out, candidates })
    }

    /// The evidence of the partitions of both, which must be for the same windows.
    pub fn merge(mut self, other: Self) -> Result<Self> {
        ensure(self.windows == other.windows, "evidence for the same windows")?;
        self.costs = self.costs.merge(other.costs);
        self.held_out =
            self.held_out.into_iter().zip(other.held_out).map(|(a, b)| a.merge(b)).collect();
        for (own, other) in self.candidates.iter_mut().zip(other.candidates) {
            own.rows.append(other.rows)?;
            own.below.iter_mut().zip(other.below).for_each(|(own, other)| *own += other);
        }
        Ok(self)
    }
}

fn tails(target: Target, windows: &[Window]) -> Tails {
    let ranked: Vec<usize> = windows.iter().map(|window| window.ranked).collect();
    Tails::new(target, &ranked).between(windows.iter().map(|window| (window.floor, window.ceiling)))
}

/// The `k`-th limit, if the window fixes it to within rounding.
fn settled(predictor: &Predictor<'_>, window: &Window) -> Option<f64> {
    (window.ceiling - window.floor <= resolution(&predictor.fit)).then_some(window.ceiling)
}

impl Candidates {
    fn of(
        predictor: &Predictor<'_>,
        scored: &Scored,
        rows: &Rows<'_>,
        (response, score): (usize, Score),
        windows: &[Window],
    ) -> Result<Self> {
        check_rows(Input::X, scored.len(), rows.len())?;
        let (mut kept, mut below) = (Vec::new(), vec![0; windows.len()]);
        for (row, segment, studentised) in studentise(&predictor.fit, scored, response, score) {
            let window = &windows[segment];
            match studentised.map(|row| row.bracket(1.0)) {
                Some(_) if settled(predictor, window).is_some() => {}
                Some((_, high)) if high < window.floor => below[segment] += 1,
                Some((low, _)) if low > window.ceiling => {}
                _ => kept.push(row),
            }
        }
        let kept_rows = rows.select(&kept);
        let fitted = FittedRows { fit: &predictor.fit, scored, source: rows, ranked: &[] };
        fitted.check_unchanged(&kept_rows.view()?, |row| kept[row])?;
        Ok(Self { rows: kept_rows, below })
    }

    fn rules(
        &self,
        predictor: &Predictor<'_>,
        level: Level,
        ranking: (usize, Score),
        windows: &[Window],
    ) -> Result<Vec<Rule>> {
        let scored = &predictor.score_part(&self.rows.view()?, None)?;
        let fitted = FittedRows {
            fit: &predictor.fit,
            scored,
            source: &self.rows,
            ranked: &vec![0; windows.len()],
        };
        let elsewhere = |segment: usize| {
            let window = &windows[segment];
            Some(Elsewhere {
                ranked: window.ranked,
                below: self.below[segment],
                settled: settled(predictor, window),
            })
        };
        Ok(ladders(fitted, level, &[ranking], elsewhere)?.into_iter().map(Rule::from).collect())
    }
}

impl Predictor<'_> {
    /// Takes the evidence of all the partitions, and answers at its level and side from now on.
    pub fn accept(&self, evidence: Evidence) -> Result<()> {
        let Evidence { windows, costs, held_out, candidates } = evidence;
        self.remember(windows.level, costs.finish()?)?;
        self.prepared.summary.get_or_init(|| windows.summary);
        let Some(side) = windows.side.filter(|_| self.method != Method::Radius) else {
            return Ok(());
        };
        let rankings = self.rankings_for(Some(side));
        let mut rules = Vec::new();
        for tails in held_out {
            let rule = |quantile: Threshold| {
                quantile.unbounded().map_or(Rule::HeldOut(quantile.value()), Rule::from)
            };
            rules.push(tails.finish()?.into_iter().map(rule).collect());
        }
        for ((candidates, &ranking), limits) in
            candidates.iter().zip(&rankings).zip(&windows.limits)
        {
            rules.push(candidates.rules(
                self,
                windows.level.split(rankings.len()),
                ranking,
                limits,
            )?);
        }
        self.prepared.ends.insert((windows.level, side), self.ends_by(windows.level, side, rules)?);
        Ok(())
    }
}
