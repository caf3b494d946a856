//! What a figure of a study shows: given in the study file, and saved beside the results.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use lscover_table::CsvText;
use serde::Deserialize;
use strum::{Display, EnumString};

use super::records::Records;
use crate::method::Method;

/// An estimate that can go on an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    Coverage,
    /// Coverage less the level.
    Excess,
    /// Coverage of single data sets, with its 10–90% range.
    CoverageRange,
    CoverageSd,
    ThresholdCoverage,
    UnboundedShare,
    Threshold,
    Width,
    Margin,
    /// Width over the reference's.
    WidthRatio,
    Area,
    StripArea,
}

/// What a figure's measures are drawn against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Against {
    N,
    Level,
    Method,
    /// The share of data sets at or below each value.
    Distribution,
    Area,
    StripArea,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// The files' name, without an extension.
    pub name: String,
    pub show: Vec<Measure>,
    pub against: Against,
    /// The measures whose axes are logarithmic.
    #[serde(default)]
    pub log: Vec<Measure>,
    /// These three keep only some of the rows.
    #[serde(default)]
    pub methods: Vec<Method>,
    pub n: Option<usize>,
    pub level: Option<f64>,
}

impl Plan {
    /// The figure of a study that asks for none. `levels` is `None` for every order.
    pub fn coverage(sizes: usize, levels: Option<usize>) -> Self {
        let (measure, against) = match (sizes, levels) {
            (_, None | Some(4..)) => (Measure::Excess, Against::Level),
            (1, _) => (Measure::Coverage, Against::Method),
            _ => (Measure::Coverage, Against::N),
        };
        let (name, show) = ("coverage".into(), vec![measure, Measure::Threshold]);
        Self { name, show, against, log: Vec::new(), methods: Vec::new(), n: None, level: None }
    }

    pub fn is_distribution(&self) -> bool {
        self.against == Against::Distribution
    }

    pub fn check(&self) -> Result<()> {
        let is_plain = self.name.starts_with(char::is_alphanumeric)
            && self.name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        ensure!(
            is_plain,
            "expected a figure's name of letters, digits, - and _, found {:?}",
            self.name
        );
        ensure!(!self.show.is_empty(), "expected at least one measure to show");
        let varies = |measure: &Measure| {
            use Measure::{Area, Coverage, Margin, StripArea, Threshold, Width};
            matches!(measure, Coverage | Threshold | Width | Margin | Area | StripArea)
        };
        ensure!(
            !self.is_distribution() || self.show.iter().all(varies),
            "a distribution can show `coverage`, `threshold`, `width`, `margin`, `area` or `strip_area`"
        );
        Ok(())
    }

    pub fn to_csv(plans: &[Self]) -> CsvText {
        fn words(items: &[impl ToString]) -> String {
            items.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
        }
        let mut text =
            CsvText::with_header(["name", "show", "against", "log", "methods", "n", "level"]);
        for plan in plans {
            text.text(&plan.name).text(&words(&plan.show)).text(&plan.against.to_string());
            text.text(&words(&plan.log))
                .text(&words(&plan.methods))
                .text(&words(plan.n.as_slice()));
            text.number(plan.level).end_row();
        }
        text
    }

    pub fn read(folder: &Path) -> Result<Vec<Self>> {
        fn words<T: std::str::FromStr>(text: &str) -> Result<Vec<T>> {
            text.split_whitespace()
                .map(|word| word.parse().ok().with_context(|| format!("unknown word {word:?}")))
                .collect()
        }
        let records = Records::read(&folder.join("figures.csv"))?;
        let plans = records.iter().map(|record| {
            let plan = Self {
                name: record.text("name").into(),
                show: words(record.text("show"))?,
                against: words(record.text("against"))?.pop().context("`against` is empty")?,
                log: words(record.text("log"))?,
                methods: words(record.text("methods"))?,
                n: words(record.text("n"))?.pop(),
                level: words(record.text("level"))?.pop(),
            };
            plan.check().map(|()| plan)
        });
        plans
            .collect::<Result<_>>()
            .with_context(|| folder.join("figures.csv").display().to_string())
    }
}
