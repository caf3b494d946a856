//! A predictor's thresholds, from one pass that need not hold the scores.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::predictor::scoring::Summary;
use crate::predictor::settings::Per;
use crate::predictor::state::Predictor;
use crate::ranking::target::Target;
use crate::ranking::{Ranking, Tail, Unbounded};
use crate::score::Scored;
use crate::score::residual::Score;
use crate::{Error, Level, Result, Threshold};

/// The scores of this many rows take some 25 MB. Keeping them spares intervals a pass.
const ALWAYS_KEPT: usize = 1 << 20;
/// The most thresholds, over levels and segments, that are remembered.
const REMEMBERED: usize = 1 << 12;

impl Predictor<'_> {
    /// A cost that the next observation exceeds with probability at most `1 − level`. Fails if there
    /// are segments, since each has its own.
    pub fn threshold(&self, level: Level) -> Result<Threshold> {
        if self.census.segmented {
            return Err(Error::Segmented);
        }
        Ok(self.shared_thresholds(level)?[0].clone())
    }

    /// The threshold of each segment; without segments there is one.
    pub fn thresholds(&self, level: Level) -> Result<Vec<Threshold>> {
        Ok(self.shared_thresholds(level)?.to_vec())
    }

    /// `k`: each segment's threshold is the `k`-th smallest score of those that it ranks. Fails for
    /// a guarantee per row, whose scores have unequal masses.
    pub fn orders(&self, level: Level) -> Result<Vec<usize>> {
        if self.settings.per == Per::Row {
            let reason = "a guarantee per row gives its rows unequal masses, so it has no order";
            return Err(Error::Unproved { reason });
        }
        let target = self.settings.target(level);
        Ok(self.census.ranked.iter().map(|&ranked| target.order(ranked)).collect())
    }

    pub(super) fn shared_thresholds(&self, level: Level) -> Result<Arc<Vec<Threshold>>> {
        if let Some(known) = self.prepared.thresholds.get(&level) {
            return Ok(known);
        }
        if self.source.is_none() && self.prepared.scored.get().is_none() {
            let entries = self.prepared.thresholds.entries();
            let saved = listed("level", entries.iter().map(|(level, _)| level));
            return Err(Error::NotSaved { asked: format!("level {level}"), saved });
        }
        Ok(self.survey_shared(&[level], |_| Ok::<_, Error>(()))?.remove(0))
    }

    /// The thresholds at each level, by segment. On the way `observe` sees all the scores in order,
    /// a batch at a time. Beyond a million rows they are not kept, unless [`Self::scores`] has been
    /// called or the guarantee is per row.
    pub fn survey<E: From<Error>>(
        &self,
        levels: &[Level],
        observe: impl FnMut(&Scored) -> Result<(), E>,
    ) -> Result<Vec<Vec<Threshold>>, E> {
        Ok(self
            .survey_shared(levels, observe)?
            .iter()
            .map(|by_segment| by_segment.to_vec())
            .collect())
    }

    fn survey_shared<E: From<Error>>(
        &self,
        levels: &[Level],
        mut observe: impl FnMut(&Scored) -> Result<(), E>,
    ) -> Result<Vec<Arc<Vec<Threshold>>>, E> {
        let targets = levels.iter().map(|&level| self.settings.target(level));
        let thresholds: Vec<Vec<Threshold>> = if self.settings.per == Per::Row {
            observe(self.scores()?)?;
            targets.map(|target| self.thresholds_per_row(target)).collect::<Result<_>>()?
        } else {
            let mut tails: Vec<_> =
                targets.map(|target| Tails::new(target, &self.census.ranked)).collect();
            self.visit_scores(|scored| {
                tails.iter_mut().for_each(|tails| tails.push(scored));
                observe(scored)
            })?;
            tails.into_iter().map(Tails::finish).collect::<Result<_>>()?
        };
        let cache = &self.prepared.thresholds;
        cache.trim(REMEMBERED.max(64 * self.census.ranked.len()), Vec::len);
        Ok(levels.iter().zip(thresholds).map(|(&level, all)| cache.insert(level, all)).collect())
    }

    fn thresholds_per_row(&self, target: Target) -> Result<Vec<Threshold>> {
        let (scored, ranked) = (self.scores()?, &self.census.ranked);
        let mut outside_span = vec![BTreeSet::new(); ranked.len()];
        for (row, segment) in
            scored.ranked().filter(|&(row, _)| scored.inflated_costs[row].is_infinite())
        {
            outside_span[segment].insert(scored.groups[row] as usize);
        }
        let threshold =
            |((ranking, groups), &count): ((&Ranking, BTreeSet<usize>), &usize)| match ranking
                .quantile(target)
            {
                Ok(cost) if cost.is_finite() => Threshold::Finite(cost),
                Ok(_) => Threshold::Unbounded(Unbounded::HighLeverage {
                    observations: groups.into_iter().collect(),
                    allowed: count.saturating_sub(target.order(count)),
                }),
                Err(reason) => Threshold::Unbounded(reason),
            };
        Ok(self.rankings(None)?.iter().zip(outside_span).zip(ranked).map(threshold).collect())
    }

    fn visit_scores<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&Scored) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.prepared.scored.get().is_some() || self.census.rows <= ALWAYS_KEPT {
            return visit(self.scores()?);
        }
        let (mut summary, mut seen) = (Summary::new(&self.census), 0);
        self.score_batches("the scores", |scored| {
            summary.add(&self.fit, seen, &scored);
            seen += scored.len();
            visit(&scored)
        })?;
        self.prepared.summary.get_or_init(|| summary);
        Ok(())
    }

    pub(super) fn summary(&self) -> Result<&Summary> {
        if self.prepared.summary.get().is_none() {
            self.visit_scores(|_| Ok::<_, Error>(()))?;
        }
        // A pass that keeps no scores has left its summary.
        Ok(self.prepared.summary.get_or_init(|| {
            let mut summary = Summary::new(&self.census);
            self.prepared.scored.get().inspect(|scored| summary.add(&self.fit, 0, scored));
            summary
        }))
    }

    /// The greatest leverage of an observation. A new row beyond it is an extrapolation.
    pub fn greatest_leverage(&self) -> Result<f64> {
        Ok(self.summary()?.greatest_leverage)
    }

    /// Each segment's inflated costs for `None`; else its held-out rows' scores for one response.
    pub(super) fn rankings(&self, of: Option<(usize, Score)>) -> Result<Arc<Vec<Ranking>>> {
        self.prepared.rankings.get_or_make(of, || {
            let scored = self.scores_for("p-values")?;
            let mut segments = vec![Vec::new(); self.census.ranked.len()];
            let add = |(i, segment, score): (usize, usize, f64)| {
                segments[segment].push((score, scored.groups.get(i).copied().unwrap_or(0)));
            };
            match of {
                None => {
                    scored.ranked().map(|(i, s)| (i, s, scored.inflated_costs[i])).for_each(add)
                }
                Some((response, score)) => {
                    scored.held_out_scores(&self.fit, response, score).for_each(add)
                }
            }
            let rank = |scores: Vec<(f64, u32)>| match self.settings.per {
                Per::Row => Ranking::of_rows_in_groups(scores),
                Per::Group => Ranking::new(scores.into_iter().map(|(score, _)| score).collect()),
            };
            Ok(segments.into_iter().map(rank).collect())
        })
    }
}

/// Such as "level 0.9", or "sides upper, lower".
pub(super) fn listed<T: Display>(noun: &str, items: impl Iterator<Item = T>) -> String {
    let mut names: Vec<String> = Vec::new();
    for name in items.map(|item| item.to_string()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    match names.as_slice() {
        [] => format!("no {noun}"),
        [only] => format!("{noun} {only}"),
        _ => format!("{noun}s {}", names.join(", ")),
    }
}

/// The tail of each segment at one level, or why it has no threshold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tails(Vec<Result<Tail, Unbounded>>);

impl Tails {
    pub fn new(target: Target, ranked: &[usize]) -> Self {
        let tail = |&found: &usize| match Level::ratio(target.order(found) as u64, found as u64 + 1)
        {
            Ok(level) => Ok(Tail::new(level, found)),
            Err(_) => Err(Unbounded::TooFewObservations { found, needed: target.least_ranked() }),
        };
        Self(ranked.iter().map(tail).collect())
    }

    fn push(&mut self, scored: &Scored) {
        if let ([Ok(tail)], true) = (self.0.as_mut_slice(), scored.segments.is_empty()) {
            return tail.push(scored.first, &scored.inflated_costs);
        }
        scored
            .ranked()
            .for_each(|(i, segment)| self.add(segment, scored.id(i), scored.inflated_costs[i]));
    }

    pub fn add(&mut self, segment: usize, id: usize, score: f64) {
        if let Ok(tail) = &mut self.0[segment] {
            tail.add(id, score);
        }
    }

    /// Keeps only the scores between each segment's floor and ceiling.
    pub fn between(self, bounds: impl Iterator<Item = (f64, f64)>) -> Self {
        let narrow =
            |(tail, (floor, ceiling)): (Result<Tail, _>, _)| Ok(tail?.between(floor, ceiling));
        Self(self.0.into_iter().zip(bounds).map(narrow).collect())
    }

    pub fn merge(self, other: Self) -> Self {
        let merge = |(own, other): (Result<Tail, _>, Result<Tail, _>)| Ok(own?.merge(other?));
        Self(self.0.into_iter().zip(other.0).map(merge).collect())
    }

    pub fn finish(self) -> Result<Vec<Threshold>> {
        let threshold = |tail: Result<Tail, Unbounded>| match tail {
            Ok(tail) => tail.threshold().map_err(|_| Error::RowsChanged),
            Err(reason) => Ok(Threshold::Unbounded(reason)),
        };
        self.0.into_iter().map(threshold).collect()
    }
}
