//! The guarantee, in one true sentence, and what it assumes.

use lscover::predictor::{Method, Per};
use lscover::{Level, Side};
use lscover_columns::text::{counted, list, significant};

use crate::assess::assessment::Guarantee;
use crate::assess::unbounded::in_all;
use crate::design::expression::{Function, Step};
use crate::fit::fitted::Fitted;
use crate::words::{SHOWN, argument, exact_percent, line, rounded_up};

const SHOWN_SEGMENTS: usize = 30;
const SHOWN_UNBOUNDED: usize = 8;

impl Fitted {
    /// What holds at one level: a sentence, or a line for each segment.
    pub(super) fn statement(&self, guarantees: &[Guarantee]) -> String {
        let opening = self.opening(guarantees[0].level);
        let Some(by) = self.by() else {
            let only = &guarantees[0];
            let claim = self.claim(only).map(|claim| format!("{opening}, {claim}."));
            let level = exact_percent(only.level.value());
            let unbounded = match (&claim, &only.unbounded_reason) {
                (None, _) => format!("The error is unbounded at {level}: {}.", self.why_none(only)),
                (Some(_), Some(reason)) if self.speaks_of_threshold() => {
                    format!(
                        "The intervals are finite for rows whose categories were fitted, but no one threshold serves all rows: {reason}."
                    )
                }
                _ => String::new(),
            };
            return line("", &claim.unwrap_or_default()) + &line("", &unbounded);
        };
        let scope = match self.predictor.settings().confidence {
            Some(_) => {
                format!("For any one {by}, though not for all at once: {}:", opening.to_lowercase())
            }
            None => format!("{opening}, within each {by}:"),
        };
        let (mut text, mut shown, mut unbounded) = (line("", &scope), 0, 0);
        for own in guarantees {
            let claim = self.claim(own);
            unbounded += usize::from(claim.is_none());
            if shown < SHOWN_SEGMENTS && (claim.is_some() || unbounded <= SHOWN_UNBOUNDED) {
                let claim = claim.unwrap_or_else(|| format!("unbounded: {}", self.why_none(own)));
                let (name, size) =
                    (own.segment.as_deref().unwrap_or_default(), counted(own.ranked, self.unit()));
                text += &line("", &format!("  {name} ({size}): {claim}."));
                shown += 1;
            }
        }
        if let others @ 1.. = guarantees.len() - shown {
            text +=
                &format!("  (--json gives the other {others}; {unbounded} in all are unbounded)\n");
        }
        text
    }

    fn opening(&self, level: Level) -> String {
        let level = exact_percent(level.value());
        match self.predictor.settings().confidence {
            Some(confidence) => format!(
                "With confidence {}, this very fit is such that with probability at least {level}",
                exact_percent(confidence.value())
            ),
            None => format!("With probability at least {level}"),
        }
    }

    /// Whether the threshold is the guarantee that was asked for, and in units that the user knows.
    fn speaks_of_threshold(&self) -> bool {
        self.side == Side::Both && !self.is_learned()
    }

    fn why_none(&self, guarantee: &Guarantee) -> String {
        let (settings, responses) = (self.predictor.settings(), self.design.responses.len());
        let needed = settings.ranked_needed(guarantee.level, self.side, responses);
        match &guarantee.unbounded_reason {
            Some(reason) if self.side == Side::Both => reason.clone(),
            _ if (guarantee.ranked as u64) < needed => {
                format!(
                    "this level needs at least {needed} ranked observations, and there are {}",
                    guarantee.ranked
                )
            }
            _ => "too many rows have leverage 1, as when most categories have one row".into(),
        }
    }

    /// `None` if nothing finite can be said.
    fn claim(&self, guarantee: &Guarantee) -> Option<String> {
        let cost = guarantee.threshold.value();
        if self.speaks_of_threshold() && cost.is_finite() {
            return Some(self.claim_on_cost(cost));
        }
        let needed = self.predictor.settings().ranked_needed(
            guarantee.level,
            self.side,
            self.design.responses.len(),
        );
        let widths: Option<Vec<String>> = guarantee
            .typical
            .iter()
            .map(|own| own.map(|own| significant(own.width(), 4)))
            .collect();
        // A small segment of a large table may have no row among those that were tried.
        if widths.is_none() && !(cost.is_finite() && guarantee.ranked as u64 >= needed) {
            return None;
        }
        let (place, measure) = match self.side {
            Side::Both | Side::EqualTails => ("within the interval", "wide"),
            Side::Upper => ("at or below the upper end", "above the prediction"),
            Side::Lower => ("at or above the lower end", "below the prediction"),
        };
        let typically = widths.map_or(String::new(), |widths| {
            format!(", typically {} {measure}", list(widths, SHOWN))
        });
        let tails = match self.side {
            Side::EqualTails => {
                let tail = exact_percent((1.0 - guarantee.level.value()) / 2.0);
                format!("; it falls below it, and above it, with probability at most {tail} each")
            }
            _ => String::new(),
        };
        Some(format!(
            "{} is {place} that predict gives{typically}{tails}",
            self.subject(&self.responses())
        ))
    }

    fn subject(&self, responses: &[&str]) -> String {
        let names = match responses {
            [only] => (*only).to_owned(),
            _ => format!("({})", list(responses.iter().copied(), SHOWN)),
        };
        match (self.group(), self.predictor.settings().per) {
            (Some(group), Per::Row) => {
                format!("{names} in one row, drawn at random, of a new {group}")
            }
            (Some(group), Per::Group) => format!("{names} in every row of the next {group}"),
            (None, _) => format!("the next {names}"),
        }
    }

    fn claim_on_cost(&self, cost: f64) -> String {
        let (labels, root) = (self.fitted_responses(), cost.sqrt());
        let radius = self
            .weight()
            .map_or(rounded_up(root), |weight| format!("{} / √{weight}", rounded_up(root)));
        let base = match (&self.design.responses[0].expression.0[..], labels.len(), self.weight()) {
            (
                [
                    Step::Variable(_),
                    Step::Function(log @ (Function::Log | Function::Log2 | Function::Log10)),
                ],
                1,
                None,
            ) => log.inverse(),
            _ => None,
        };
        let factor =
            base.map(|power| power(root)).filter(|factor| factor.is_finite()).map(rounded_up);
        if let Some(group) = self.group().filter(|_| self.predictor.method() == Method::Radius) {
            let weighted = if self.weight().is_some() { "weighted " } else { "" };
            let (labels, most) = (
                list(labels, SHOWN),
                factor.map_or(radius, |factor| format!("a factor of {factor}")),
            );
            return format!(
                "the {weighted}squared errors of {labels} in the next {group} add up to at most {}, so none of its rows is off by more than {most}",
                rounded_up(cost)
            );
        }
        match (factor, labels.len()) {
            (Some(factor), _) => format!(
                "{} is within a factor of {factor} of its prediction",
                self.subject(&self.responses())
            ),
            (None, 1) => format!("{} is within ±{radius} of its prediction", self.subject(&labels)),
            (None, _) => format!(
                "{} is within a distance of {radius} of its prediction",
                self.subject(&labels)
            ),
        }
    }

    /// What a transformed response's bound comes to in the table's own units.
    pub(super) fn in_original_units(&self, guarantee: &Guarantee) -> String {
        match guarantee.typical[..] {
            [Some(own)]
                if self.speaks_of_threshold()
                    && self.design.is_transformed(0)
                    && self.by().is_none() =>
            {
                let [prediction, lower, upper] =
                    [own.prediction, own.lower, own.upper].map(|value| significant(value, 4));
                let name = self.responses()[0];
                line(
                    "",
                    &format!(
                        "For example, a predicted {name} of {prediction} gets the interval from {lower} to {upper}."
                    ),
                )
            }
            _ => String::new(),
        }
    }

    pub(super) fn assumption(&self, guarantees: &[Guarantee]) -> String {
        let (unit, settings) = (self.unit(), self.predictor.settings());
        let mut text = format!(
            "This assumes only that the {unit}s and the next one are independent draws from one distribution. "
        );
        text += match settings.confidence {
            Some(_) => {
                "The probability is an average over new rows, not a promise for given features."
            }
            None => {
                "The probability is an average over such data sets, not a promise for this one or for given features."
            }
        };
        if self.account().is_ok_and(|account| account.incomplete_rows > 0) {
            text += " It speaks of complete rows only.";
        }
        if let [only] = guarantees
            && only.threshold.value().is_finite()
            && self.speaks_of_threshold()
            && let Some(order) = only.order
        {
            let (cost, bound) =
                (rounded_up(only.threshold.value()), settings.bound(self.group().is_some()));
            let ranked = only.ranked;
            text += &format!(
                " (Threshold {cost} on the squared error; {bound} bound; order {order} of {ranked}.)"
            );
        }
        line("", &text)
    }

    /// The other guarantees that someone with several responses, or with groups, may be after.
    pub(super) fn alternatives(&self) -> String {
        let Some(group) = self.group() else {
            let own = "Each response also gets ends of its own from predict, which hold jointly at the same level.";
            return line(
                "",
                if self.design.responses.len() > 1 && self.side == Side::Both { own } else { "" },
            );
        };
        let (census, needed) = (self.predictor.census(), self.levels[0].least_observations());
        let per_row = self.covers_whole_groups().then(|| {
            let lack = match (census.observations as u64) < in_all(needed) {
                true => format!(", given {} groups at this level", in_all(needed)),
                false => String::new(),
            };
            format!("For one row of a new {group}, --per row gives narrower ends{lack}.")
        });
        // Subjects are too small to be segments, and regions are not.
        let by = ((census.rows / census.observations.max(1)) as u64 >= needed).then(|| {
            format!("For a guarantee within each {group} of this table, give --by {} in place of --group.", argument(group))
        });
        line("", &per_row.into_iter().chain(by).collect::<Vec<_>>().join(" "))
    }
}
