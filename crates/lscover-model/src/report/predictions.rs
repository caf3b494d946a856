//! The summary of the answers for a table of new rows.

use lscover::Side;
use lscover_columns::text::{counted, list};

use crate::answer::outcome::{LevelOutcome, Outcome};
use crate::fit::fitted::Fitted;
use crate::words::{exact_percent, line, percent};

impl Fitted {
    /// `read_as` says how the table of new rows was read.
    pub fn report_answers(&self, outcome: &Outcome, side: Side, read_as: &str) -> String {
        let mut text =
            self.heading() + &line("New", &format!("{}; {read_as}", counted(outcome.rows, "row")));
        text.extend(outcome.levels.iter().map(|own| self.report_level(own, side)));
        if outcome.far_rows > 0 {
            let rows = counted(outcome.far_rows, "row");
            text += &line(
                "Warning",
                &format!(
                    "The guarantee is for rows like the fitted ones, and the notes mark {rows} far outside them."
                ),
            );
        }
        text + &if self.group().is_some() { self.alternatives() } else { String::new() }
    }

    fn report_level(&self, outcome: &LevelOutcome, side: Side) -> String {
        let mut level = exact_percent(outcome.level.value());
        level += &match side {
            Side::Both => String::new(),
            Side::EqualTails => ", with equal tails".into(),
            Side::Upper | Side::Lower => format!(", for the {side} end alone"),
        };
        level.extend(self.by().map(|by| format!(", within each {by}")));
        let confidence = self.predictor.settings().confidence;
        level.extend(
            confidence.map(|confidence| {
                format!(", with confidence {}", exact_percent(confidence.value()))
            }),
        );
        let mut reasons: Vec<_> = outcome.infinite.iter().collect();
        reasons.sort_by_key(|(_, rows)| std::cmp::Reverse(**rows));
        let mut infinite = match outcome.infinite.values().sum() {
            0 => {
                return line("Level", &format!("{level}; every row got a finite interval"))
                    + &self.report_observed(outcome);
            }
            rows => format!("{} got no finite interval: ", counted(rows, "row")),
        };
        infinite += &list(reasons.iter().map(|(why, rows)| format!("{why} ({rows})")), 4);
        if reasons.iter().any(|(why, _)| why.ends_with(" is missing"))
            && !self.design.schema.keeps_missing
        {
            infinite += "; --missing keep answers for rows that lack a feature";
        }
        line("Level", &level) + &line("Infinite", &infinite) + &self.report_observed(outcome)
    }

    fn report_observed(&self, outcome: &LevelOutcome) -> String {
        let Some(overall) = self.observed(outcome).into_iter().next() else { return String::new() };
        let (rows, (least, most)) = (counted(overall.coverage.rows, "row"), overall.chance);
        let observed = format!(
            "coverage {} in the {rows} with a response, where chance allows {} to {}",
            percent(overall.coverage.share()),
            percent(least),
            percent(most)
        );
        let warning = "Fewer are covered than chance allows, so the new rows are unlike the fitted ones and the guarantee does not apply to them; `lscover check` tells more.";
        line("Observed", &observed)
            + &line("Warning", if overall.falls_short() { warning } else { "" })
    }
}
