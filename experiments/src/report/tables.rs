//! The rows of each CSV of results. docs/experiments.md describes the columns.

use lscover::Level;
use lscover_columns::text::significant;
use lscover_table::CsvText;

use crate::figure::Measure;
use crate::method::Variant;
use crate::run::Tally;
use crate::study::{Cell, Published};
use crate::trial::Outcome;

const KEYS: [&str; 5] = ["scenario", "n", "method", "bandwidth", "level"];
/// The measures that vary from one data set to the next, and so have quantiles.
const VARYING: [Measure; 5] =
    [Measure::Threshold, Measure::Width, Measure::Margin, Measure::Area, Measure::StripArea];

/// One row of results.
pub struct Row<'a> {
    pub cell: &'a Cell<'a>,
    pub variant: Variant,
    pub level: Level,
    pub tally: &'a Tally,
}

fn header<'a>(columns: impl IntoIterator<Item = &'a str>) -> CsvText {
    CsvText::with_header(KEYS.into_iter().chain(columns))
}

fn start_row(text: &mut CsvText, cell: &Cell<'_>, variant: Variant, level: Level) {
    text.text(&cell.entry.label).count(cell.n).text(&variant.method.to_string());
    text.number(variant.bandwidth).number(level.value());
}

/// Digits past these are Monte Carlo noise.
fn add_estimate(text: &mut CsvText, value: Option<f64>) {
    text.number(value.and_then(|value| significant(value, 7).parse().ok()));
}

pub fn replicates_header() -> CsvText {
    header(["replicate", "coverage", "threshold", "area", "strip_area"])
}

pub fn add_replicate(text: &mut CsvText, cell: &Cell<'_>, replicate: u64, outcomes: &[Outcome]) {
    for ((variant, level), outcome) in cell.rows().zip(outcomes) {
        start_row(text, cell, variant, level);
        text.count(replicate as usize).number(outcome.covered as f64 / cell.test_points as f64);
        text.number(outcome.threshold).number(outcome.set.map(|set| set.areas.whole));
        text.number(outcome.set.map(|set| set.areas.strip)).end_row();
    }
}

impl Row<'_> {
    fn reference(&self) -> String {
        self.cell.study.reference.map_or(String::new(), |method| method.to_string())
    }

    fn quantiles(&self, measure: Measure, probabilities: &[f64]) -> Vec<Option<f64>> {
        let tally = self.tally;
        let histogram = match measure {
            Measure::Coverage => {
                return probabilities.iter().map(|&p| tally.covered.quantile(p)).collect();
            }
            Measure::Margin => &tally.margins,
            Measure::Area => &tally.areas,
            Measure::StripArea => &tally.strip_areas,
            _ => &tally.thresholds,
        };
        let scale = |value: f64| if measure == Measure::Width { 2.0 * value.sqrt() } else { value };
        histogram.quantiles(probabilities).into_iter().map(|value| value.map(scale)).collect()
    }

    /// Each estimate, with the name of its column.
    fn estimates(&self) -> Vec<(String, Option<f64>)> {
        let (tally, replicates) = (self.tally, self.cell.study.replicates as f64);
        let remaining = self.cell.form.population.map(|population| population - self.cell.n);
        let unbounded = tally.unbounded as f64 / replicates;
        let mut estimates: Vec<_> = [
            ("coverage", tally.covered.mean()),
            ("coverage_se", tally.covered.standard_error()),
            ("coverage_sd", tally.covered.spread(remaining)),
            ("coverage_q10", tally.covered.quantile(0.1)),
            ("coverage_q90", tally.covered.quantile(0.9)),
            ("unbounded_share", Some(unbounded)),
            ("unbounded_share_se", Some((unbounded * (1.0 - unbounded) / replicates).sqrt())),
            ("threshold_coverage", tally.within_threshold.mean()),
            ("threshold_coverage_se", tally.within_threshold.standard_error()),
        ]
        .map(|(name, value)| (name.to_owned(), value))
        .into();
        // The rank of the true median among the replicates has this standard deviation.
        let step = 0.5 / replicates.sqrt();
        for measure in VARYING {
            let found = self.quantiles(measure, &[0.5, 0.1, 0.9, 0.5 - step, 0.5 + step]);
            let error = found[3].zip(found[4]).map(|(low, high)| (high - low) / 2.0);
            let named =
                [("median", found[0]), ("median_se", error), ("q10", found[1]), ("q90", found[2])];
            estimates.extend(named.map(|(part, value)| (format!("{measure}_{part}"), value)));
        }
        estimates
    }

    /// Adds the row to `summary.csv`, after the header if it is the first.
    pub fn add_summary(&self, text: &mut CsvText, verdict: &str) {
        let (cell, estimates) = (self.cell, self.estimates());
        if text.as_bytes().is_empty() {
            let names = estimates.iter().map(|(name, _)| name.as_str());
            *text = header(
                ["guarantee", "verdict", "replicates", "test_points", "reference"]
                    .into_iter()
                    .chain(names),
            );
        }
        start_row(text, cell, self.variant, self.level);
        text.number(cell.guarantee(self.variant.method, self.level)).text(verdict);
        text.count(cell.study.replicates as usize).count(cell.test_points).text(&self.reference());
        estimates.into_iter().for_each(|(_, value)| add_estimate(text, value));
        text.end_row();
    }

    /// Adds the row's percentiles to `quantiles.csv`.
    pub fn add_quantiles(&self, text: &mut CsvText) {
        let measures = || [Measure::Coverage].into_iter().chain(VARYING);
        if text.as_bytes().is_empty() {
            let names: Vec<String> = measures().map(|measure| measure.to_string()).collect();
            *text = header(
                ["reference", "probability"].into_iter().chain(names.iter().map(String::as_str)),
            );
        }
        let probabilities: Vec<f64> = (1..100).map(|percent| f64::from(percent) / 100.0).collect();
        let columns: Vec<_> =
            measures().map(|measure| self.quantiles(measure, &probabilities)).collect();
        for (index, &probability) in probabilities.iter().enumerate() {
            start_row(text, self.cell, self.variant, self.level);
            text.text(&self.reference()).number(probability);
            columns.iter().for_each(|column| add_estimate(text, column[index]));
            text.end_row();
        }
    }

    /// Adds the share of replicates at or below a published figure to `published.csv`.
    pub fn add_published(&self, text: &mut CsvText, published: &Published) {
        const STEPS: u32 = 1000;
        if text.as_bytes().is_empty() {
            *text = header(["measure", "value", "share_below"]);
        }
        let steps: Vec<f64> = (1..=STEPS).map(|step| f64::from(step) / f64::from(STEPS)).collect();
        let quantiles = self.quantiles(published.measure, &steps).into_iter().flatten();
        let below = quantiles.filter(|&value| value <= published.value).count();
        start_row(text, self.cell, self.variant, self.level);
        text.text(&published.measure.to_string()).number(published.value);
        text.number(below as f64 / f64::from(STEPS)).end_row();
    }
}
