//! The report of the checks.

use lscover_columns::text::{counted, list, significant};

use crate::check::Checks;
use crate::check::shift::Observed;
use crate::check::uneven::Part;
use crate::fit::fitted::Fitted;
use crate::words::{SHOWN, exact_percent, line, percent, table};

/// That of the prediction, and the most uneven of the features'.
const SHOWN_SPLITS: usize = 3;
const SHOWN_PARTS: usize = 6;

impl Fitted {
    /// The findings, and what was looked at.
    pub fn report_checks(&self, checks: &Checks) -> String {
        let findings: String =
            checks.findings.iter().map(|finding| line("Warning", &finding.message)).collect();
        let verdict = match (findings.is_empty(), checks.rows) {
            (false, _) => findings,
            (true, 0) => {
                line("", "The fitted rows are too few, or fitted too perfectly, to be checked.")
            }
            (true, _) => line("", "No finding: these data show nothing against the guarantee."),
        };
        let parts = [
            self.heading(),
            verdict,
            self.looked_at(checks),
            coverage_table(checks),
            new_rows_table(&checks.observed, self.covers_whole_groups()),
        ];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    fn looked_at(&self, Checks { rows, drift, ids, .. }: &Checks) -> String {
        if *rows == 0 {
            return String::new();
        }
        let mut order = drift
            .time
            .as_ref()
            .map_or("the table's own; --time names a column".into(), |time| format!("by {time}"));
        order.extend(
            drift.sorted_by.iter().map(|column| {
                format!(". It is sorted by {column}, which drift cannot be told from")
            }),
        );
        let backtest = drift.backtest.map(|covered| {
            format!(
                "intervals from the earlier rows covered {} of the latest quarter",
                percent(covered)
            )
        });
        let checked = format!(
            "{} at level {}",
            counted(*rows, self.unit()),
            exact_percent(self.levels[0].value())
        );
        let ids = if ids.is_empty() {
            if self.group().is_some() {
                "no other column repeats ids"
            } else {
                "no column repeats ids"
            }
            .into()
        } else {
            list(ids, SHOWN)
        };
        let lines = [
            ("Checked", checked),
            ("Order", order),
            ("Backtest", backtest.unwrap_or_default()),
            ("Ids", ids),
        ];
        lines.iter().map(|(heading, text)| line(heading, text)).collect()
    }
}

fn range((least, most): (f64, f64)) -> String {
    format!("{} to {}", percent(least), percent(most))
}

fn coverage_table(checks: &Checks) -> String {
    let mut rows =
        vec![["Fitted rows where", "Rows", "Covered", "95% range"].map(String::from).to_vec()];
    for split in checks.splits.iter().take(SHOWN_SPLITS) {
        let mut parts: Vec<&Part> = split.parts.iter().collect();
        if parts.len() > SHOWN_PARTS {
            parts.sort_by(|a, b| a.range().1.total_cmp(&b.range().1));
        }
        let row = |part: &Part| {
            vec![
                split.describe(part),
                part.rows.to_string(),
                percent(part.share()),
                range(part.range()),
            ]
        };
        rows.extend(parts.into_iter().take(SHOWN_PARTS).map(row));
    }
    if rows.len() > 1 { table(&rows) } else { String::new() }
}

fn new_rows_table(observed: &[Observed], counts_groups: bool) -> String {
    let unit = if counts_groups { "Groups" } else { "Rows" };
    let header = ["New rows", unit, "Covered", "Chance allows", "Mean width", "Interval score"];
    let number = |value: Option<f64>| value.map_or("inf".into(), |value| significant(value, 4));
    let row = |Observed { segment, coverage, chance, .. }: &Observed| {
        let name = segment.clone().unwrap_or("all".into());
        vec![
            name,
            coverage.rows.to_string(),
            percent(coverage.share()),
            range(*chance),
            number(coverage.mean_width()),
            number(coverage.interval_score()),
        ]
    };
    let rows: Vec<_> = [header.map(String::from).to_vec()]
        .into_iter()
        .chain(observed.iter().take(31).map(row))
        .collect();
    if observed.is_empty() { String::new() } else { table(&rows) }
}
