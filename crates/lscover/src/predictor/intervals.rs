//! A predictor's intervals.

use std::sync::Arc;

use crate::interval::new_rows::NewRows;
use crate::interval::pruning::ladders;
use crate::predictor::ends::{Ends, Rule};
use crate::predictor::settings::Method;
use crate::predictor::state::Predictor;
use crate::predictor::thresholds::listed;
use crate::ranking::Ranking;
use crate::{Error, Interval, Level, Result, Rows, Side, Threshold};

/// The most numbers that are remembered for the ends at earlier levels.
const REMEMBERED: usize = 1 << 26;

impl Predictor<'_> {
    /// The interval of each response of each new row, row after row.
    ///
    /// Several responses lie within their ends all at once, at the level asked for: by Bonferroni's
    /// inequality, or within one shared [radius](Self::radii) if too few observations are ranked
    /// for that. With groups, unless the guarantee is per row, so do all the rows of a new group.
    ///
    /// Fails on a wrong width, a value that is not finite, or new rows that lack the weights or
    /// segments that the fitted ones had.
    pub fn intervals(&self, new: &Rows<'_>, level: Level, side: Side) -> Result<Vec<Interval>> {
        self.check_new(new, false)?;
        let (lower, upper) = (f64::NEG_INFINITY, f64::INFINITY);
        let whole_line =
            |&prediction| Interval { prediction, lower, upper, leverage: 0.0, infinite: None };
        let mut intervals: Vec<Interval> =
            self.fit.predict_rows(new)?.iter().map(whole_line).collect();
        let (ends, fit, ridge) = (self.ends(level, side)?, &self.fit, self.settings.model.ridge);
        fit.for_each_tile(&new.regressors(), [&mut intervals], |work, rows, [intervals]| {
            ends.apply(&NewRows::of_tile(fit, ridge, work, rows), intervals);
        });
        Ok(intervals)
    }

    /// The fitted responses of each new row; NaN outside the span, where the fit leaves them open.
    pub fn predictions(&self, new: &Rows<'_>) -> Result<ndarray::Array2<f64>> {
        let mut values = self.fit.predict_rows(new)?;
        let rows = values.rows_mut().into_iter().zip(self.spans(new)?);
        rows.filter(|(_, is_spanned)| !is_spanned).for_each(|(mut row, _)| row.fill(f64::NAN));
        Ok(values)
    }

    /// Does the `O(N)` part of [`Self::intervals`] now. Call it before several threads ask for
    /// intervals at once, or each of them may do it.
    pub fn prepare(&self, level: Level, side: Side) -> Result<()> {
        self.ends(level, side).map(drop)
    }

    /// How far each new row's responses can lie from their prediction, in Euclidean distance, while
    /// its observation's cost stays within the threshold. Infinite outside the span, and at weight 0.
    pub fn radii(&self, new: &Rows<'_>, level: Level) -> Result<Vec<f64>> {
        self.check_new(new, false)?;
        let thresholds = self.shared_thresholds(level)?;
        let radius = |(row, is_spanned): (usize, bool)| {
            let threshold = thresholds.get(new.segment(row) as usize).filter(|_| is_spanned);
            threshold.map_or(f64::INFINITY, Threshold::value).sqrt() / new.weight(row).sqrt()
        };
        Ok(self.spans(new)?.into_iter().enumerate().map(radius).collect())
    }

    pub(super) fn ends(&self, level: Level, side: Side) -> Result<Arc<Ends>> {
        let cache = &self.prepared.ends;
        cache.get_or_make((level, side), || {
            self.check_side(side)?;
            if self.has_rows() {
                cache.trim(REMEMBERED, Ends::size);
            } else if self.method != Method::Radius {
                let entries = cache.entries();
                let levels = listed("level", entries.iter().map(|((level, _), _)| level));
                let sides = listed("side", entries.iter().map(|((_, side), _)| side));
                let asked = format!("level {level} and side {side}");
                return Err(Error::NotSaved { asked, saved: format!("{levels} and {sides}") });
            }
            self.make_ends(level, side)
        })
    }

    fn make_ends(&self, level: Level, side: Side) -> Result<Ends> {
        let (rankings, segments) = (self.rankings_for(Some(side)), self.census.ranked.len());
        let each = self.settings.target(level).split(rankings.len());
        let rules = match self.method {
            Method::Radius => vec![self.radius_rules(level)?; self.fit.centering.responses()],
            Method::Exact => {
                let all = ladders(self.fitted_rows("intervals")?, each.level, &rankings, |_| None)?;
                let mut all = all.into_iter().map(Rule::from);
                rankings.iter().map(|_| all.by_ref().take(segments).collect()).collect()
            }
            Method::HeldOut => {
                let rule = |ranking: &Ranking| {
                    ranking.quantile(each).map_or_else(|reason| Rule::from(&reason), Rule::HeldOut)
                };
                let rules = |&of| Ok(self.rankings(Some(of))?.iter().map(rule).collect());
                rankings.iter().map(rules).collect::<Result<_>>()?
            }
        };
        self.ends_by(level, side, rules)
    }

    /// The ends by these rules, but by the radius in a segment that is too small for each response
    /// to have its own. The count alone decides, so the choice is the same whichever row is new.
    pub(super) fn ends_by(
        &self,
        level: Level,
        side: Side,
        mut rules: Vec<Vec<Rule>>,
    ) -> Result<Ends> {
        let (responses, ranked) = (self.fit.centering.responses(), &self.census.ranked);
        let mut needed = self.settings.ranked_needed(level, side, responses);
        // A radius says nothing of each tail.
        if responses > 1 && side != Side::EqualTails {
            let is_short = |segment: usize| (ranked[segment] as u64) < needed;
            if (0..ranked.len()).any(is_short) {
                for (segment, rule) in
                    self.radius_rules(level)?.iter().enumerate().filter(|&(s, _)| is_short(s))
                {
                    rules.iter_mut().for_each(|rules| rules[segment] = rule.clone());
                }
            }
            needed = self.settings.ranked_needed(level, side, 1);
        }
        Ok(Ends { level, side, needed, rules })
    }

    fn radius_rules(&self, level: Level) -> Result<Vec<Rule>> {
        Ok(self.shared_thresholds(level)?.iter().map(Rule::from).collect())
    }
}
