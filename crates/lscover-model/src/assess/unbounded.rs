//! Why a threshold is unbounded, in the terms of the user's table, and what would help.

use lscover::ranking::Unbounded;
use lscover::{Level, Threshold};
use lscover_columns::text::{counted, list};

use crate::Result;
use crate::fit::fitted::Fitted;

impl Fitted {
    /// Why a segment's threshold is unbounded, if it is, and what would help. It needs the rows.
    pub fn why_unbounded(
        &self,
        level: Level,
        segment: u32,
        threshold: &Threshold,
    ) -> Result<Option<String>> {
        let Some(reason) = threshold.unbounded() else { return Ok(None) };
        let Some(diagnosis) = self.predictor.diagnose(level, segment)? else {
            return Ok(Some(reason.to_string()));
        };
        let (unit, settings) = (self.unit(), self.predictor.settings());
        let ranked = self.predictor.census().ranked[segment as usize];
        let supported = match diagnosis.highest_level {
            Some(highest) => {
                let scale = 10_f64.powi((ranked + 1).ilog10() as i32 + 2);
                let rounded_down = (highest.value() * scale * (1.0 + 1e-14)).floor() / scale;
                format!(
                    "The most that {} can support here is --level {rounded_down}",
                    counted(ranked, unit)
                )
            }
            None => "No level has a finite threshold".into(),
        };
        if let Unbounded::TooFewObservations { found, needed } = reason {
            return Ok(Some(match settings.holds_out() {
                true => format!(
                    "this needs at least {needed} {unit}s held out of the fit, so {} in all{}, and there are {found} held out. {supported}",
                    in_all(*needed),
                    if self.by().is_some() { " in a segment" } else { "" }
                ),
                false => format!("{reason}. {supported}"),
            }));
        }
        let name = |&id: &usize| {
            let name = self.observation_name(id)?;
            Ok(if self.group().is_some() { format!("{name:?}") } else { name })
        };
        let names: Vec<String> =
            diagnosis.observations.iter().take(10).map(name).collect::<Result<_>>()?;
        let who = match diagnosis.observations.len() {
            1 => format!("{unit} {} has", names[0]),
            ..=10 => format!("{unit}s {} have", list(names, 10)),
            count => format!("{} ({}…) have", counted(count, unit), list(names, 10)),
        };
        let problem = match settings.holds_out() {
            true => "features unlike any in the pilot".to_owned(),
            false => format!(
                "too much leverage for the {} bound",
                settings.bound(self.group().is_some())
            ),
        };
        let culprit = match settings.holds_out() {
            true => "Merging rare categories, or --ridge, would help".to_owned(),
            false => self.culprit(&diagnosis.shares),
        };
        let allowed = diagnosis.allowed;
        Ok(Some(format!(
            "{who} {problem}, and this level can leave out only {allowed}. {culprit}. {supported}"
        )))
    }

    /// `shares` holds each design column's part in the leverage.
    fn culprit(&self, shares: &[f64]) -> String {
        let none = || {
            format!(
                "No one column carries it: more {}s, fewer columns or --ridge would help",
                self.unit()
            )
        };
        let Some(linear) = self.design.linear() else { return none() };
        // An absorbed category's share comes last.
        let mut rest = shares.iter();
        let by_term = linear.terms.iter().map(|term| match term[0].is_absorbed {
            true => (term, shares.last().copied().unwrap_or(0.0)),
            false => (term, rest.by_ref().take(linear.term_width(term)).sum::<f64>()),
        });
        let Some((term, share)) =
            by_term.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, share)| *share >= 0.4)
        else {
            return none();
        };
        let (kind, cure) = match term
            .iter()
            .any(|part| linear.factors[part.factor].levels(linear.schema).is_some())
        {
            true => ("an id, or rare categories", "merge its rare categories"),
            false => ("values far from the rest", "transform it"),
        };
        let (name, percent) = (linear.term_label(term), 100.0 * share);
        format!(
            "Column {name:?} ({kind}) carries {percent:.0}% of that leverage: leave it out with --ignore, or {cure}"
        )
    }
}

/// The fewest observations that leave `held_out` of them, since at least a fifth are fitted.
pub(crate) fn in_all(held_out: u64) -> u64 {
    held_out.saturating_mul(5).div_ceil(4)
}
