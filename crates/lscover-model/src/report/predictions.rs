//! The summary of the answers for a table of new rows.

use lscover::Side;
use lscover_columns::text::{counted, list};

use crate::Result;
use crate::answer::outcome::{LevelOutcome, Outcome};
use crate::fit::fitted::Fitted;
use crate::words::{exact_percent, line, percent};

impl Fitted {
    /// `read_as` says how the table of new rows was read.
    pub fn report_answers(&self, outcome: &Outcome, side: Side, read_as: &str) -> Result<String> {
        let mut text =
            self.heading() + &line("New", &format!("{}; {read_as}", counted(outcome.rows, "row")));
        let unit = if outcome.counts_groups { "group" } else { "row" };
        text.extend(
            outcome
                .levels
                .iter()
                .map(|own| self.report_level(own, side) + &self.report_observed(own, unit)),
        );
        if outcome.lacks_features {
            text += &line(
                "Gaps",
                "a fit with --missing keep answers for rows that lack what some fitted rows lack",
            );
        }
        if outcome.far_rows > 0 {
            let rows = counted(outcome.far_rows, "row");
            text += &line(
                "Warning",
                &format!(
                    "The guarantee is for rows like the fitted ones, and the notes mark {rows} far outside them."
                ),
            );
        }
        text.extend(self.doubts()?.iter().map(|doubt| line("Warning", doubt)));
        Ok(text + &if self.group().is_some() { self.alternatives() } else { String::new() })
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
        level.extend(confidence.map(|confidence| {
            format!(
                ", with confidence {}{}",
                exact_percent(confidence.value()),
                if self.by().is_some() { " for any one" } else { "" }
            )
        }));
        let mut reasons: Vec<_> = outcome.infinite.iter().collect();
        reasons.sort_by_key(|(_, rows)| std::cmp::Reverse(**rows));
        let reasons = list(reasons.iter().map(|(why, rows)| format!("{why} ({rows})")), 4);
        match outcome.infinite.values().sum() {
            0 => line("Level", &format!("{level}; every row got a finite interval")),
            rows => {
                line("Level", &level)
                    + &line(
                        "Infinite",
                        &format!("{} got no finite interval: {reasons}", counted(rows, "row")),
                    )
            }
        }
    }

    fn report_observed(&self, outcome: &LevelOutcome, unit: &str) -> String {
        let Some(overall) = self.observed(outcome).into_iter().next() else { return String::new() };
        let (rows, (least, most)) = (counted(overall.coverage.rows, unit), overall.chance);
        let [share, least, most] = [overall.coverage.share(), least, most].map(percent);
        let observed = format!(
            "coverage {share} in the {rows} with a response, where chance allows {least} to {most}"
        );
        // A fit of few rows for its columns varies more than that range allows for.
        let warning = "So few are covered that the new rows may be unlike the fitted ones, and the guarantee then does not apply to them; `lscover check FILE NEW` tests that.";
        line("Observed", &observed)
            + &line("Warning", if overall.falls_short() { warning } else { "" })
    }
}
