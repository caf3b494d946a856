//! The report of a fit.

use lscover_columns::text::{counted, list, significant};
use lscover_learn::Summary;

use crate::assess::assessment::Assessment;
use crate::fit::fitted::{Fitted, Origin};
use crate::words::{SHOWN, line, percent, table};
use crate::{Error, Result};

const SHOWN_TERMS: usize = 24;
const SHOWN_RESPONSES: usize = 6;

impl Fitted {
    /// The report. A saved model gives the one that it was saved with, and a cluster's says only
    /// what was fitted.
    pub fn summary(&self) -> Result<String> {
        match &self.origin {
            Origin::Table(_) => Ok(self.report(&self.assess(|_| Ok::<(), Error>(()))?)),
            Origin::Cluster(_) if self.is_learned() => Ok(self.heading()),
            Origin::Cluster(_) => Ok(self.heading() + "\n" + &self.coefficient_table()),
            Origin::Saved { summary, .. } => Ok(summary.clone()),
        }
    }

    /// The report, from an assessment of this model.
    pub fn report(&self, assessment: &Assessment) -> String {
        let Assessment { guarantees, checks, learnt, .. } = assessment;
        let model = learnt
            .as_ref()
            .map_or_else(|| self.coefficient_table(), |learnt| self.learning(learnt));
        let levels = guarantees.chunk_by(|a, b| a.level == b.level);
        let statements: String =
            levels.map(|own| self.statement(own) + &self.in_original_units(&own[0])).collect();
        let findings: String =
            checks.findings.iter().map(|finding| line("Warning", &finding.message)).collect();
        let is_finite = guarantees
            .iter()
            .any(|own| own.threshold.unbounded().is_none() || own.typical[0].is_some());
        let assumption = if is_finite { self.assumption(guarantees) } else { String::new() };
        let parts = [
            self.heading(),
            model,
            self.errors(assessment),
            statements + &findings,
            assumption,
            self.alternatives(),
        ];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    fn coefficient_table(&self) -> String {
        let (responses, coefficients) = (self.fitted_responses(), self.named_coefficients());
        let header = ["Term"].into_iter().chain(responses.iter().copied().take(SHOWN_RESPONSES));
        let mut rows = vec![header.map(str::to_owned).collect()];
        for (term, values) in coefficients.iter().take(SHOWN_TERMS) {
            let values = values.iter().take(SHOWN_RESPONSES).map(|&value| significant(value, 6));
            rows.push([term.clone()].into_iter().chain(values).collect());
        }
        let is_cut = coefficients.len() > SHOWN_TERMS || responses.len() > SHOWN_RESPONSES;
        table(&rows) + if is_cut { "(--json gives all the coefficients)\n" } else { "" }
    }

    /// Each feature's share in a learnt model's predictions, the greatest first.
    pub fn importance(&self, shares: &[f64]) -> Vec<(&str, f64)> {
        let labels = self.design.factors.iter().map(|factor| factor.label.as_str());
        let mut named: Vec<_> = labels.zip(shares.iter().copied()).collect();
        named.sort_by(|a, b| b.1.total_cmp(&a.1));
        named
    }

    fn learning(&self, learnt: &Summary) -> String {
        let main = |shares: &[f64], least: f64| {
            self.importance(shares).into_iter().filter(move |(_, share)| *share >= least)
        };
        let columns = list(
            main(&learnt.importance, 0.01)
                .map(|(name, share)| format!("{name} ({})", percent(share))),
            SHOWN,
        );
        let matters = if columns.is_empty() {
            "no column helps to predict the response".into()
        } else {
            columns
        };
        let (name, map) =
            (self.fitted_responses()[0], self.design.learned().map(|learned| learned.response()));
        let scale = match map.filter(|map| !map.is_straight()) {
            Some(map) => {
                format!("the errors are most even in {}, so that is fitted", map.describe(name))
            }
            None => format!("{name} is fitted as it is"),
        };
        let spread = match learnt.width_ratio >= 1.15 {
            true => format!(
                "the widest tenth of the intervals are {} times as wide as the narrowest, mostly with {}",
                significant(learnt.width_ratio, 2),
                list(main(&learnt.width_importance, 0.1).take(3).map(|(name, _)| name), 3),
            ),
            false => "the intervals are about equally wide".into(),
        };
        let gain = match learnt.relative_width {
            ratio if ratio < 0.995 => format!(
                "on the pilot, the intervals are {} narrower than the plain model's",
                percent(1.0 - ratio)
            ),
            ratio if ratio.is_finite() => {
                "on the pilot, the intervals are no narrower than the plain model's".into()
            }
            _ => "the pilot is too small to compare the widths with the plain model's".into(),
        };
        [("Matters", matters), ("Scale", scale), ("Spread", spread), ("Gain", gain)]
            .iter()
            .map(|(h, text)| line(h, text))
            .collect()
    }

    fn errors(&self, assessment: &Assessment) -> String {
        let accuracy = assessment.accuracy;
        let figures = [
            ("R²", Some((1e9 * accuracy.r_squared).round() / 1e9 + 0.0)),
            ("root mean square error", Some(accuracy.rms_error)),
            ("leave-one-out error", accuracy.leave_one_out_error),
        ];
        let known = figures
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.filter(|v| v.is_finite())?)));
        let scope = match accuracy.rows {
            Some(rows) => format!(" (on {})", counted(rows, "ranked row")),
            None if self.design.responses.len() > 1 => " (of the responses together)".into(),
            None => String::new(),
        };
        let widths = assessment
            .guarantees
            .first()
            .filter(|_| self.by().is_none())
            .map(|first| &first.typical[..]);
        let named =
            widths.unwrap_or_default().iter().zip(self.responses()).filter_map(|(own, name)| {
                let of = if self.design.responses.len() > 1 {
                    format!(" in {name}")
                } else {
                    String::new()
                };
                Some(format!("{}{of}", significant((*own)?.width(), 4)))
            });
        let widths = list(named, SHOWN);
        let is_closed = matches!(self.side, lscover::Side::Both | lscover::Side::EqualTails);
        let width = if widths.is_empty() || !is_closed {
            String::new()
        } else {
            format!("a typical interval spans {widths}")
        };
        line(
            "Errors",
            &(list(known.map(|(name, value)| format!("{name} {}", significant(value, 4))), 3)
                + &scope),
        ) + &line("Width", &width)
    }
}
