//! All that a report says of a fit, as numbers.

use lscover::score::Scored;
use lscover::{Level, Threshold};
use lscover_learn::Summary;

use super::typical::{self, Typical};
use crate::answer::new_rows::NewRows;
use crate::check::Checks;
use crate::check::evidence::{Evidence, Stretches};
use crate::check::finding::FindingKind;
use crate::fit::fitted::{Fitted, Origin};
use crate::{Error, Result};

/// What holds at one level, in one segment.
#[derive(Clone, Debug)]
pub struct Guarantee {
    /// The level.
    pub level: Level,
    /// The segment; `None` if there are none.
    pub segment: Option<String>,
    /// `n`, the observations that are ranked.
    pub ranked: usize,
    /// `k`, if the threshold is the `k`-th smallest of their inflated costs, as it is unless rows
    /// are held out.
    pub order: Option<usize>,
    /// The bound on the next cost, in the squared units of the response as it is fitted.
    pub threshold: Threshold,
    /// Why it is unbounded, and what would help.
    pub unbounded_reason: Option<String>,
    /// For each response, the interval of a typical row, if that is finite.
    pub typical: Vec<Option<Typical>>,
}

/// The errors on the fitted rows, of the responses as the formula has them. They have no guarantee.
#[derive(Clone, Copy, Debug)]
pub struct Accuracy {
    /// The share of the variance that is explained; NaN for a constant response.
    pub r_squared: f64,
    /// The root mean square error.
    pub rms_error: f64,
    /// The same with each row left out of its own fit. Rows of leverage 1 have none.
    pub leave_one_out_error: Option<f64>,
    /// For a learnt model, the number of ranked rows on which all three are taken.
    pub rows: Option<usize>,
}

/// All that a report says of a fit.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// Level after level, and within each, segment after segment.
    pub guarantees: Vec<Guarantee>,
    /// How well the fit does.
    pub accuracy: Accuracy,
    /// Whether the guarantee fits the data.
    pub checks: Checks,
    /// What a pilot learnt.
    pub learnt: Option<Summary>,
}

/// Rows of more leverage than this are fitted exactly, and say nothing of the errors.
const LONE: f64 = 1.0 - 1e-8;

impl Fitted {
    /// Scores the fitted rows, and runs the checks that need no new ones. On the way `observe` sees
    /// all the scores in order, a batch at a time. Fails for a saved model.
    pub fn assess<E: From<Error> + From<lscover::Error>>(
        &self,
        observe: impl FnMut(&Scored) -> Result<(), E>,
    ) -> Result<Assessment, E> {
        let Survey { thresholds, evidence, accuracy } = self.survey(false, observe)?;
        let mut guarantees = Vec::new();
        let (names, ranked) = (self.segments(), &self.predictor.census().ranked);
        for (&level, thresholds) in self.levels.iter().zip(thresholds) {
            let mut typical = typical::by_segment(&evidence, level)?;
            for (code, threshold) in (0..).zip(thresholds) {
                guarantees.push(Guarantee {
                    level,
                    segment: names.get(code as usize).map(|&name| name.to_owned()),
                    ranked: ranked[code as usize],
                    order: (!self.predictor.settings().holds_out())
                        .then(|| level.order(ranked[code as usize])),
                    unbounded_reason: self.why_unbounded(level, code, &threshold)?,
                    threshold,
                    typical: typical
                        .remove(&code)
                        .unwrap_or_else(|| vec![None; self.design.responses.len()]),
                });
            }
        }
        let learnt = self.design.learned().map(|learned| learned.summary());
        Ok(Assessment {
            guarantees,
            accuracy,
            checks: Checks::of(&evidence.exchangeable()?, false)?,
            learnt,
        })
    }

    /// Runs every check, on more rows than [`Self::assess`] does. `new` must hold the responses.
    pub fn check(&self, new: Option<&NewRows<'_>>) -> Result<Checks> {
        let evidence = self.survey(true, |_| Ok::<(), Error>(()))?.evidence.exchangeable()?;
        let mut checks = Checks::of(&evidence, true)?;
        new.map(|new| checks.add_new_rows(&evidence, new)).transpose()?;
        Ok(checks)
    }

    /// The findings that put the guarantee itself in doubt, which go with every answer.
    pub fn doubts(&self) -> Result<Vec<String>> {
        match &self.origin {
            Origin::Saved { doubts, .. } => return Ok(doubts.clone()),
            Origin::Cluster(_) => return Ok(Vec::new()),
            Origin::Table(_) => {}
        }
        let evidence = self.survey(false, |_| Ok::<(), Error>(()))?.evidence.exchangeable()?;
        let findings = Checks::of(&evidence, false)?.findings.into_iter();
        Ok(findings
            .filter(|own| own.kind != FindingKind::UnevenCoverage)
            .map(|own| own.message)
            .collect())
    }

    fn survey<E: From<Error> + From<lscover::Error>>(
        &self,
        is_thorough: bool,
        mut observe: impl FnMut(&Scored) -> Result<(), E>,
    ) -> Result<Survey<'_>, E> {
        let (table, group) = (self.table()?, self.design.schema.group);
        let is_held_out = self.predictor.settings().holds_out();
        let stretches = Stretches::of(table.account.rows, &self.design, is_thorough);
        let mut wanted = stretches.members().into_iter().peekable();
        let (mut measured, mut costs, mut left_out, mut lone) = (Vec::new(), 0.0, 0.0, 0);
        let thresholds = self.predictor.survey(&self.levels, |scored| {
            for (cost, &leverage) in scored.costs().into_iter().zip(scored.leverages()) {
                costs += cost;
                left_out += if leverage < LONE { cost / (1.0 - leverage).powi(2) } else { 0.0 };
                lone += usize::from(leverage >= LONE);
            }
            let first =
                if scored.is_empty() || group.is_some() { usize::MAX } else { scored.id(0) };
            while let Some(row) = wanted.next_if(|&row| row >= first && row - first < scored.len())
            {
                let leverage = scored.leverages()[row - first];
                let is_telling = leverage < if is_held_out { f64::INFINITY } else { LONE };
                if is_telling && scored.segment(row - first).is_some() {
                    measured.push((row, leverage));
                }
            }
            observe(scored)
        })?;
        let evidence = match group {
            Some(variable) => Evidence::of_groups(self, variable, &stretches.members())?,
            None => Evidence::of_rows(self, measured)?,
        };
        let ((squares, weight), rows) = (table.variation, table.account.rows);
        let kept_weight = weight * (rows.saturating_sub(lone)) as f64 / rows as f64;
        let accuracy = match self.design.learned() {
            Some(learned) => learnt_accuracy(&evidence, |z| learned.response().back(z)),
            None => Accuracy {
                r_squared: if squares > 0.0 { 1.0 - costs / squares } else { f64::NAN },
                rms_error: (costs / weight).sqrt(),
                rows: None,
                leave_one_out_error: (group.is_none() && !is_held_out && lone < rows)
                    .then(|| (left_out / kept_weight).sqrt()),
            },
        };
        Ok(Survey { thresholds, evidence, accuracy })
    }
}

struct Survey<'a> {
    thresholds: Vec<Vec<Threshold>>,
    evidence: Evidence<'a>,
    accuracy: Accuracy,
}

/// A learnt model's costs are on its own scale, so its errors are taken on the ranked rows instead.
fn learnt_accuracy(evidence: &Evidence<'_>, back: impl Fn(f64) -> f64) -> Accuracy {
    let (z, fitted) = (evidence.rows.y.column(0), evidence.predictions.column(0));
    let mean_square = |predicted: &dyn Fn(usize) -> f64| {
        (0..evidence.len()).map(|row| (back(z[row]) - back(predicted(row))).powi(2)).sum::<f64>()
            / evidence.len() as f64
    };
    let left_out = |row: usize| z[row] - (z[row] - fitted[row]) / (1.0 - evidence.leverages[row]);
    let is_fitted = !evidence.fitted.predictor.settings().holds_out();
    let squares = mean_square(&|row| fitted[row]);
    let variance = if z.is_empty() { 0.0 } else { z.mapv(&back).var(0.0) };
    Accuracy {
        r_squared: if variance > 0.0 { 1.0 - squares / variance } else { f64::NAN },
        rms_error: squares.sqrt(),
        rows: Some(evidence.len()),
        leave_one_out_error: is_fitted.then(|| mean_square(&left_out).sqrt()),
    }
}
