//! All the checks together.

use super::drift::Drift;
use super::evidence::Evidence;
use super::finding::{FALSE_ALARMS, Finding};
use super::shift::Observed;
use super::uneven::Split;
use super::{dependence, drift, shift, uneven};
use crate::answer::Question;
use crate::answer::new_rows::NewRows;
use crate::answer::outcome::LevelOutcome;
use crate::fit::fitted::Fitted;
use crate::{Error, Result};

/// With fewer rows no test could reach its level.
const FEWEST_ROWS: usize = 12;
const MOST_RESPONSES: usize = 6;

/// What the checks found, and what they looked at. With several responses, the details are of the
/// first.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    /// Empty when all is well.
    pub findings: Vec<Finding>,
    /// How many fitted rows were looked at; 0 if they are too few, or are fitted perfectly.
    pub rows: usize,
    /// The errors in order of time.
    pub drift: Drift,
    /// The columns that were taken for repeated ids.
    pub ids: Vec<String>,
    /// Each row's prediction and its studentised error.
    pub errors: Vec<(f64, f64)>,
    /// Coverage by the prediction, and then by each feature.
    pub splits: Vec<Split>,
    /// The coverage of new rows: of all, and then of each segment.
    pub observed: Vec<Observed>,
}

impl Checks {
    pub(crate) fn of(evidence: &Evidence<'_>, is_thorough: bool) -> Result<Self> {
        let (fitted, mut checks) = (evidence.fitted, Self::default());
        let names = fitted.responses();
        let responses =
            if evidence.len() < FEWEST_ROWS { 0 } else { names.len().min(MOST_RESPONSES) };
        for errors in (0..responses).filter_map(|response| evidence.errors(response)) {
            let is_first = checks.rows == 0;
            let (ids, shared) = dependence::check(evidence, &errors);
            let (id, of_dependence) = shared.unzip();
            let (drift, of_drift) =
                drift::check(evidence, &errors, id.as_deref(), is_thorough && is_first)?;
            // A group's guarantee is not of one row's error, so that has no coverage.
            let (splits, of_coverage) = match fitted.group() {
                Some(_) => Default::default(),
                None => uneven::check(evidence, &errors),
            };
            for mut finding in [of_drift, of_dependence, of_coverage].into_iter().flatten() {
                finding.p_value *= responses as f64;
                if names.len() > 1 {
                    finding.message = format!("In {}: {}", names[errors.response], finding.message);
                }
                if finding.p_value < FALSE_ALARMS
                    && checks.findings.iter().all(|known| known.kind != finding.kind)
                {
                    checks.findings.push(finding);
                }
            }
            if is_first {
                let back = fitted.design.original_units(errors.response);
                let predictions =
                    evidence.predictions.column(errors.response).into_iter().map(|&z| back(z));
                let errors = predictions.zip(errors.signed).collect();
                checks = Self { rows: evidence.len(), drift, ids, errors, splits, ..checks };
            }
        }
        Ok(checks)
    }

    pub(crate) fn add_new_rows(
        &mut self,
        evidence: &Evidence<'_>,
        new: &NewRows<'_>,
    ) -> Result<()> {
        let fitted = evidence.fitted;
        let question =
            Question { levels: vec![evidence.level], side: fitted.side, p_values: false };
        let outcome = new.answer(&question, drop, Ok::<(), Error>)?;
        self.observed = fitted.observed(&outcome.levels[0]);
        let Some(overall) = self.observed.first() else {
            let needed = fitted.responses().join(", ");
            return Err(Error::Options(format!(
                "to be checked, new rows must hold {needed}, and none that can be predicted does"
            )));
        };
        self.findings.extend(shift::check(evidence, new, overall)?);
        Ok(())
    }
}

impl Fitted {
    /// The coverage of all the new rows that have a response, and then of each segment's.
    pub fn observed(&self, outcome: &LevelOutcome) -> Vec<Observed> {
        let (names, ranked) = (self.segments(), &self.predictor.census().ranked);
        let of_all = |coverage| Observed::new(None, ranked.iter().sum(), coverage, outcome.level);
        let of_segment = |(&code, &coverage): (&u32, _)| {
            let name = names.get(code as usize).copied().unwrap_or("(unseen)");
            Observed::new(
                Some(name),
                ranked.get(code as usize).copied().unwrap_or(0),
                coverage,
                outcome.level,
            )
        };
        let segments = outcome.coverage.iter().filter(|_| self.by().is_some()).map(of_segment);
        outcome.coverage().map(of_all).into_iter().chain(segments).collect()
    }
}
