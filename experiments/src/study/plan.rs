//! What a figure of a study shows.

use lscover_plot::Figure;
use serde::Deserialize;
use strum::{Display, EnumString};

use crate::values::{Amount, Length, check_name};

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
    WorstBinCoverage,
    /// The share of data sets that cover the level.
    ReachedShare,
    ThresholdCoverage,
    UnboundedShare,
    AlarmShare,
    MeanLength,
    IntervalScore,
    Threshold,
    Width,
    Margin,
    /// Width over the reference's.
    WidthRatio,
    Area,
    StripArea,
}

/// What a figure's measures are drawn against.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Display, EnumString)]
#[serde(try_from = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Against {
    N,
    Level,
    Method,
    /// The share of data sets at or below each value.
    Distribution,
    Bin,
    Area,
    StripArea,
    /// A parameter of the scenarios.
    #[strum(default)]
    Parameter(String),
}

impl Against {
    pub const BUILT_IN: [&str; 7] =
        ["n", "level", "method", "distribution", "bin", "area", "strip_area"];
}

impl TryFrom<String> for Against {
    type Error = <Self as std::str::FromStr>::Err;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// The files' name, without an extension.
    pub name: String,
    pub show: Vec<Measure>,
    pub against: Against,
    /// The measures, or the parameter, whose axes are logarithmic.
    #[serde(default)]
    pub log: Vec<String>,
    /// These three keep only some of the rows.
    #[serde(default)]
    pub methods: Vec<String>,
    pub n: Option<usize>,
    pub level: Option<f64>,
    pub width: Option<Length>,
    pub font_size: Option<Amount<72>>,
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
        let (log, methods, n, level, width, font_size) = Default::default();
        Self { name, show, against, log, methods, n, level, width, font_size }
    }

    pub fn check(&self) -> Result<(), String> {
        use Measure::{Area, Coverage, Margin, StripArea, Threshold, Width};
        check_name("a figure's name", &self.name)?;
        let width = self.width.map_or(Figure::WIDTH, |width| width.0);
        Figure::check_size(width, self.font_size.map_or(Figure::FONT_SIZE, |size| size.0))
            .map_err(|error| error.to_string())?;
        let shows_only =
            |known: &[Measure]| self.show.iter().all(|measure| known.contains(measure));
        let is_axis =
            |name: &String| name.parse::<Measure>().is_ok() || *name == self.against.to_string();
        Err(if self.show.is_empty() {
            "expected at least one measure to show".into()
        } else if let Some(name) = self.log.iter().find(|name| !is_axis(name)) {
            format!(
                "expected `log` to list measures or what they are drawn against, found `{name}`"
            )
        } else if self.against == Against::Bin && !shows_only(&[Coverage]) {
            "bins can show only `coverage`".into()
        } else if self.against == Against::Distribution
            && !shows_only(&[Coverage, Threshold, Width, Margin, Area, StripArea])
        {
            "a distribution can show `coverage`, `threshold`, `width`, `margin`, `area` or `strip_area`".into()
        } else {
            return Ok(());
        })
    }
}
