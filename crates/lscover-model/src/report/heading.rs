//! What was fitted, and to which rows and columns.

use lscover_columns::text::{counted, list, printable, significant};

use crate::design::factor::Factor;
use crate::fit::fitted::{Account, Fitted, Origin};
use crate::roles::screening::LeftOut;
use crate::words::{SHOWN, line};

impl Fitted {
    /// The first lines of every report.
    pub fn heading(&self) -> String {
        let account = match &self.origin {
            Origin::Table(table) => &table.account,
            Origin::Cluster(account) => account,
            Origin::Saved { heading, .. } => return heading.clone(),
        };
        let mut data = counted(account.rows, "row");
        if let Some(group) = self.group() {
            data += &format!(
                " in {} of {group}",
                counted(self.predictor.census().observations, "group")
            );
        }
        if !account.read_as.is_empty() {
            data += &format!("; {}", account.read_as);
        }
        let ridge = self.predictor.settings().model.ridge;
        let variables = self.design.schema.variables.iter();
        let units =
            variables.filter_map(|v| Some(format!("{} in {}", v.name, v.notation.unit.as_ref()?)));
        let merged = account
            .merged
            .iter()
            .map(|(name, spellings)| format!("in {name}, {}", list(spellings, 3)));
        let weightless =
            (account.weightless_rows > 0).then(|| counted(account.weightless_rows, "row"));
        let lines = [
            ("Data", data),
            ("Response", list(self.fitted_responses(), SHOWN)),
            ("Used", self.used()),
            ("Units", list(units, SHOWN)),
            ("Weights", self.weight().unwrap_or_default().to_owned()),
            (
                "Ridge",
                if ridge > 0.0 && !self.is_learned() {
                    significant(ridge, 6)
                } else {
                    String::new()
                },
            ),
            ("Pilot", self.pilot(account)),
            (
                "Aliased",
                around(
                    "",
                    list(self.aliased(), SHOWN),
                    " (fixed by the earlier columns, so set to 0)",
                ),
            ),
            ("Ignored", ignored(account)),
            ("Merged", around("", list(merged, 3), "; --letter-case keep parts them")),
            ("Kept", around("the rows with cells missing in ", gaps(account, true), "")),
            ("Dropped", self.dropped(account)),
            ("Dropped", around("", weightless.unwrap_or_default(), " of weight 0")),
        ];
        lines.iter().map(|(heading, text)| line(heading, text)).collect()
    }

    /// The columns, and the rows, that were left out though nobody asked; each empty if none were.
    /// It is for a front end that shows no report unless it is asked to.
    pub fn omissions(&self) -> crate::Result<[String; 2]> {
        let mut account = self.account()?.clone();
        account.left_out.retain(|(_, why)| *why != LeftOut::OnRequest);
        let columns =
            around("ignored ", ignored(&account), "; --categorical or a formula can use them");
        Ok([columns, around("dropped ", self.dropped(&account), "")].map(|text| printable(&text)))
    }

    fn dropped(&self, account: &Account) -> String {
        let rows = format!("{} with cells missing in ", counted(account.incomplete_rows, "row"));
        around(&rows, gaps(account, false), self.advice_on_gaps(account))
    }

    fn used(&self) -> String {
        let design = &self.design;
        let describe = |factor: &Factor| match factor.levels(&design.schema) {
            Some(levels) => format!("{} ({})", factor.label, counted(levels.len(), "level")),
            None => factor.label.clone(),
        };
        let Some(linear) = design.linear() else {
            // The learner finds its own curves and products, so it sees what a curve is of.
            let columns = design.factors.iter().map(|factor| match factor.expression.bare() {
                Some(variable) => describe(&Factor {
                    label: design.schema.variables[variable].name.clone(),
                    ..factor.clone()
                }),
                None => describe(factor),
            });
            return list(columns.collect::<indexmap::IndexSet<_>>(), SHOWN);
        };
        let terms = linear.terms.iter().map(|term| match term[..] {
            [only] => describe(&design.factors[only.factor]),
            _ => linear.term_label(term),
        });
        let intercept = self.predictor.settings().model.intercept.then(|| "intercept".to_owned());
        list(intercept.into_iter().chain(terms), SHOWN)
    }

    fn pilot(&self, account: &Account) -> String {
        let settings = self.predictor.settings();
        let Some(pilot) = &settings.pilot else { return String::new() };
        let (size, others) =
            (counted(pilot.len(), self.unit()), pilot.observations() - pilot.len());
        let chose = around("chose ", account.chosen_by_pilot.join(" and "), "");
        let part = match (settings.holds_out(), chose.is_empty()) {
            (true, true) => format!("are fitted; the other {others} are held out and ranked"),
            (true, false) => {
                format!("{chose} and are fitted; the other {others} are held out and ranked")
            }
            (false, _) => format!("{chose}; all are fitted, and the other {others} are ranked"),
        };
        format!("{size} (--seed {}) {part}", settings.seed)
    }

    fn advice_on_gaps(&self, account: &Account) -> &'static str {
        let features = self.features();
        let is_in_features = account
            .missing
            .iter()
            .any(|(name, _, is_kept)| !is_kept && features.contains(&&name[..]));
        match is_in_features
            && 10 * account.incomplete_rows > account.rows + account.incomplete_rows
        {
            true => {
                "; --missing keep fits the rows that only lack features, and answers for such rows"
            }
            false => "",
        }
    }
}

fn gaps(account: &Account, kept: bool) -> String {
    let own = account.missing.iter().filter(|(_, _, is_kept)| *is_kept == kept);
    list(own.map(|(name, count, _)| format!("{name} ({count})")), SHOWN)
}

/// The user knows which columns were not asked for, so few of those are listed.
fn ignored(account: &Account) -> String {
    let (asked, judged): (Vec<_>, Vec<_>) =
        account.left_out.iter().partition(|(_, why)| *why == LeftOut::OnRequest);
    let asked = around("", list(asked.iter().map(|(name, _)| name), 4), " (as asked)");
    let judged = list(judged.iter().map(|(name, why)| format!("{name} ({why})")), SHOWN);
    [judged, asked].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
}

/// Nothing if there is no text.
fn around(before: &str, text: String, after: &str) -> String {
    if text.is_empty() { text } else { format!("{before}{text}{after}") }
}
