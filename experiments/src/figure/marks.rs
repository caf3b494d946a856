//! The estimates that a plan asks for, sorted into panels. A figure and its table both show these.

use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use lscover_plot::Style;

use super::measure::Bar;
use crate::method::Method;
use crate::study::{Against, Measure, Plan};
use crate::tables::{Bin, Key, Placed, Quantile, Row, Summary, Table, read_keyed};

pub(super) struct Marks<'a> {
    pub plan: &'a Plan,
    /// By the panel's title, which names the settings that vary between panels.
    pub panels: IndexMap<String, Vec<Mark>>,
    pub published: Vec<Row<Placed>>,
    /// The values of a parameter that is not a number; a mark's `at` is then a position among them.
    pub categories: Vec<String>,
    reference: String,
}

/// One method at one place along what the plan is drawn against.
pub(super) struct Mark {
    pub key: Key,
    pub label: String,
    pub style: Style,
    pub at: f64,
    /// What the bins are of.
    pub binned: String,
    /// One for each measure of the plan.
    pub bars: Vec<Bar>,
}

impl Mark {
    pub fn label_with_bandwidth(&self) -> String {
        self.key.bandwidth.map_or(self.label.clone(), |h| format!("{}, h = {h}", self.label))
    }
}

impl<'a> Marks<'a> {
    pub fn read(folder: &Path, plan: &'a Plan) -> Result<Self> {
        let mut rows = read_keyed::<Summary>(folder)?;
        ensure!(!rows.is_empty(), "{} is missing or empty", folder.join(Summary::FILE).display());
        let outside: IndexSet<String> = rows
            .iter()
            .map(|row| row.key.method.clone())
            .filter(|name| Method::named(name).is_none())
            .collect();
        let reference = rows[0].values.reference.clone();
        let parameter = |row: &Row<Summary>| {
            row.parameters.get(&plan.against.to_string()).filter(|value| !value.is_empty()).cloned()
        };
        rows.retain(|row| {
            (plan.methods.is_empty() || plan.methods.contains(&row.key.method))
                && plan.n.is_none_or(|n| n == row.key.n)
                && plan.level.is_none_or(|level| level == row.key.level)
                && (!matches!(plan.against, Against::Parameter(_)) || parameter(row).is_some())
        });
        let mut categories: IndexSet<String> = rows.iter().filter_map(parameter).collect();
        if categories.iter().all(|value| value.parse::<f64>().is_ok()) {
            categories.clear();
        }
        let bins =
            if plan.against == Against::Bin { read_keyed::<Bin>(folder)? } else { Vec::new() };
        let quantiles = if plan.against == Against::Distribution {
            read_keyed::<Quantile>(folder)?
        } else {
            Vec::new()
        };

        let mut panels = IndexMap::<String, Vec<Mark>>::new();
        for (row, title) in rows.iter().zip(titles(plan, &rows)) {
            let Row { key, values, .. } = row;
            let (label, style) = match Method::named(&key.method) {
                Some(method) => (method.label, method.style),
                None => (
                    &*values.method_label,
                    Method::OUTSIDE_STYLE + outside.get_index_of(&key.method).unwrap_or(0),
                ),
            };
            let marks = panels.entry(title).or_default();
            let mut add = |at: f64, binned: &str, bar: &dyn Fn(Measure) -> Bar| {
                let (key, label, style) = (key.clone(), label.into(), Style::series(style));
                let bars = plan.show.iter().map(|&measure| bar(measure)).collect();
                marks.push(Mark { key, label, style, at, binned: binned.into(), bars });
            };
            let at = match &plan.against {
                Against::N => key.n as f64,
                Against::Level => key.level,
                Against::Method => f64::NAN,
                Against::Area => values.area_median.get(),
                Against::StripArea => values.strip_area_median.get(),
                Against::Parameter(_) => {
                    let value = parameter(row).unwrap_or_default();
                    categories
                        .get_index_of(&value)
                        .map_or(value.parse().unwrap_or(f64::NAN), |at| at as f64)
                }
                Against::Bin => {
                    for Row { values: bin, .. } in bins.iter().filter(|bin| bin.key == *key) {
                        add(bin.bin as f64, &bin.by, &|_| {
                            Bar::of_mean(bin.coverage.get(), bin.coverage_se.get())
                        });
                    }
                    continue;
                }
                Against::Distribution => {
                    for Row { values, .. } in quantiles.iter().filter(|found| found.key == *key) {
                        add(values.probability, "", &|measure| {
                            Bar::of_mean(measure.percentile(values), f64::NAN)
                        });
                    }
                    continue;
                }
            };
            add(at, "", &|measure| measure.bar(values, key.level));
        }
        panels.retain(|_, marks| !marks.is_empty());
        let (published, categories) = (read_keyed(folder)?, categories.into_iter().collect());
        Ok(Self { plan, panels, published, categories, reference })
    }

    pub fn name(&self, measure: Measure) -> String {
        let reference =
            Method::named(&self.reference).map_or(&*self.reference, |method| method.label);
        let is_median = measure.is_median() && self.plan.against != Against::Distribution;
        let name = measure.label().replace("reference", reference);
        if is_median { format!("median {name}") } else { name }
    }

    /// What a mark's `at` is.
    pub fn axis_name(&self, mark: &Mark) -> String {
        match &self.plan.against {
            Against::N => "observations, N".into(),
            Against::Bin => format!("bin of {}, lowest first", mark.binned),
            Against::Distribution => "share of data sets below".into(),
            Against::Area => "median area".into(),
            Against::StripArea => "median strip area".into(),
            Against::Level | Against::Method | Against::Parameter(_) => {
                self.plan.against.to_string()
            }
        }
    }
}

/// For each row, the settings that differ between rows and are on no axis.
fn titles(plan: &Plan, rows: &[Row<Summary>]) -> Vec<String> {
    let settings = |Row { key, parameters, .. }: &Row<Summary>| {
        // A swept parameter is in its scenario's label, as ` name=value`.
        let name = plan.against.to_string();
        let swept = parameters.get(&name).map(|value| format!(" {name}={value}"));
        let scenario =
            swept.map_or(key.scenario.clone(), |words| key.scenario.replacen(&words, "", 1));
        let n = (plan.against != Against::N).then(|| format!("N = {}", key.n));
        [
            Some(scenario),
            n,
            (plan.against != Against::Level).then(|| format!("level {}", key.level)),
        ]
    };
    let all: Vec<_> = rows.iter().map(settings).collect();
    let varies = [0, 1, 2].map(|part| all.iter().any(|own| own[part] != all[0][part]));
    let title = |own: &[Option<String>; 3]| {
        let parts =
            own.iter().zip(varies).filter_map(|(part, varies)| part.as_deref().filter(|_| varies));
        parts.collect::<Vec<_>>().join(", ")
    };
    all.iter().map(title).collect()
}
