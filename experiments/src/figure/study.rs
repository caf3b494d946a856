//! The figures of a study: a panel for each measure and setting, and a series for each method.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use lscover_plot::{Axis, Figure, Panel, Shape, Style};

use super::plan::{Against, Measure, Plan};
use super::records::{Record, Records};
use crate::method::Method;

/// A figure with more panels than this shows the first ones.
const MAX_PANELS: usize = 48;

/// A value, and the ends of its band.
type Estimate = (f64, f64, f64);

pub fn figures(folder: &Path) -> Result<Vec<(String, Figure)>> {
    let published = folder.join("published.csv");
    let published =
        if published.exists() { Records::read(&published)? } else { Records::default() };
    let figure = |plan: Plan| {
        let table = if plan.is_distribution() { "quantiles.csv" } else { "summary.csv" };
        let records = Records::read(&folder.join(table))?;
        let rows: Vec<_> = records.iter().filter(|&row| is_shown(&plan, row)).collect();
        let figure = Drawing { plan: &plan, styles: styles(&plan, &rows), published: &published }
            .figure(&rows);
        Ok((plan.name, figure))
    };
    Plan::read(folder)?.into_iter().map(figure).collect()
}

fn is_shown(plan: &Plan, row: Record<'_>) -> bool {
    (plan.methods.is_empty() || plan.methods.iter().any(|m| m.to_string() == row.text("method")))
        && plan.n.is_none_or(|n| n as f64 == row.number("n"))
        && plan.level.is_none_or(|level| level == row.number("level"))
}

fn variant(row: Record<'_>) -> String {
    match row.text("bandwidth") {
        "" => row.text("method").into(),
        width => format!("{} {width}", row.text("method")),
    }
}

/// Against an area, a method's bandwidths make one curve.
fn series(plan: &Plan, row: Record<'_>) -> String {
    match plan.against {
        Against::Area | Against::StripArea | Against::Method => row.text("method").into(),
        _ => variant(row),
    }
}

/// A method keeps its colour from figure to figure, unless another series has taken it.
fn styles(plan: &Plan, rows: &[Record<'_>]) -> IndexMap<String, Style> {
    let mut styles = IndexMap::new();
    for &row in rows {
        let own = row.text("method").parse::<Method>().map_or(0, |method| method as usize);
        let mut choices =
            (own..own + Style::COLOURS).map(|index| Style::series(index % Style::COLOURS));
        let free = choices.find(|style| !styles.values().any(|taken| taken == style));
        let spare = Style::series(styles.len());
        styles.entry(series(plan, row)).or_insert(free.unwrap_or(spare));
    }
    styles
}

impl Measure {
    fn label(self) -> &'static str {
        match self {
            Self::Coverage => "coverage",
            Self::Excess => "coverage − level",
            Self::CoverageRange => "a data set's coverage",
            Self::CoverageSd => "s.d. of a data set's coverage",
            Self::ThresholdCoverage => "coverage of the threshold",
            Self::UnboundedShare => "share unbounded",
            Self::Threshold => "threshold on the cost",
            Self::Width => "width",
            Self::Margin => "threshold ÷ reference − 1",
            Self::WidthRatio => "width ÷ reference",
            Self::Area => "area",
            Self::StripArea => "strip area",
        }
    }

    /// Means get two standard errors each way, and medians the 10–90% range over data sets.
    fn estimate(self, row: Record<'_>) -> Estimate {
        let mean = |column: &str, less: f64| {
            let (value, error) = (row.number(column) - less, row.number(&format!("{column}_se")));
            (value, value - 2.0 * error, value + 2.0 * error)
        };
        let range =
            |of: Self| ["median", "q10", "q90"].map(|part| row.number(&format!("{of}_{part}")));
        match self {
            Self::Excess => mean("coverage", row.number("level")),
            Self::Coverage | Self::CoverageSd | Self::ThresholdCoverage | Self::UnboundedShare => {
                mean(&self.to_string(), 0.0)
            }
            Self::CoverageRange => {
                ["coverage", "coverage_q10", "coverage_q90"].map(|c| row.number(c)).into()
            }
            Self::WidthRatio => range(Self::Margin).map(|margin| (1.0 + margin).sqrt()).into(),
            _ => range(self).into(),
        }
    }

    /// The value to compare with, and its name.
    fn baseline(self, row: Record<'_>) -> Option<(f64, &'static str)> {
        match self {
            Self::Coverage | Self::CoverageRange | Self::ThresholdCoverage => {
                Some((row.number("level"), "level"))
            }
            Self::Excess => Some((0.0, "level")),
            Self::WidthRatio => Some((1.0, "equal width")),
            _ => None,
        }
    }
}

struct Drawing<'a> {
    plan: &'a Plan,
    styles: IndexMap<String, Style>,
    published: &'a Records,
}

impl Drawing<'_> {
    fn figure(&self, rows: &[Record<'_>]) -> Figure {
        let against = self.plan.against.to_string();
        let varies = |column: &str| rows.iter().any(|row| row.text(column) != rows[0].text(column));
        let mut keys = vec![("scenario", ""), ("n", "N = "), ("level", "level ")];
        keys.retain(|(column, _)| *column != against && varies(column));
        let mut groups: IndexMap<String, Vec<Record<'_>>> = IndexMap::new();
        for &row in rows {
            let parts: Vec<_> =
                keys.iter().map(|(key, name)| format!("{name}{}", row.text(key))).collect();
            groups.entry(parts.join(", ")).or_default().push(row);
        }
        let pairs = self
            .plan
            .show
            .iter()
            .flat_map(|measure| groups.iter().map(move |group| (measure, group)));
        let panels =
            pairs.take(MAX_PANELS).map(|(&measure, (title, rows))| match self.plan.against {
                Against::Method => self.by_method(title, measure, rows),
                Against::Distribution => self.distribution(title, measure, rows),
                _ => self.curves(title, measure, rows),
            });
        let mut figure = Figure::new(panels.collect());
        if self.plan.show.len() > 1 && (2..=3).contains(&groups.len()) {
            figure.columns = groups.len();
        }
        if self.plan.against == Against::Method {
            // Names take the room of a third column, and each needs a line.
            let lines =
                figure.panels.iter().map(|panel| panel.y.categories.len()).max().unwrap_or(0);
            figure.columns = figure.columns.min(2);
            figure.aspect = (4.5 + lines as f64) * 0.024 * figure.columns as f64;
        } else if figure.columns == 2 {
            figure.aspect = 0.68;
        }
        figure
    }

    fn axis(&self, measure: Measure, row: Record<'_>) -> Axis {
        let label = measure.label().replace("reference", row.text("reference"));
        Axis { log: self.plan.log.contains(&measure), ..Axis::new(label) }
    }

    fn each_series<'a>(
        &self,
        rows: &[Record<'a>],
    ) -> impl Iterator<Item = (&str, Style, Vec<Record<'a>>)> {
        let members = move |name: &str| {
            rows.iter().copied().filter(|&row| series(self.plan, row) == name).collect::<Vec<_>>()
        };
        self.styles.iter().map(move |(name, &style)| (name.as_str(), style, members(name)))
    }

    fn by_method(&self, title: &str, measure: Measure, rows: &[Record<'_>]) -> Panel {
        let name = |&row: &Record<'_>| {
            variant(row) + if measure.estimate(row).0.is_infinite() { " (∞)" } else { "" }
        };
        let names_axis = Axis { categories: rows.iter().map(name).collect(), ..Axis::new("") };
        let mut panel = Panel::new(title, self.axis(measure, rows[0]), names_axis);
        if let Some((value, name)) = measure.baseline(rows[0]) {
            panel.add(Shape::Vertical(value), Style::NEUTRAL, name);
        }
        for (line, &row) in (0..).map(f64::from).zip(rows) {
            let (value, low, high) = measure.estimate(row);
            let style = self.styles[&series(self.plan, row)];
            panel.add(Shape::Segments(vec![[(low, line), (high, line)]]), style, "");
            panel.add(Shape::Markers(vec![(value, line)]), style, "");
        }
        panel
    }

    fn distribution(&self, title: &str, measure: Measure, rows: &[Record<'_>]) -> Panel {
        let (column, shares) = (measure.to_string(), Axis::new("share of data sets below"));
        let mut panel = Panel::new(title, self.axis(measure, rows[0]), shares.between(0.0, 1.0));
        for (name, style, rows) in self.each_series(rows) {
            let curve = rows.iter().map(|row| (row.number(&column), row.number("probability")));
            panel.add(Shape::Line(curve.collect()), style, name);
            let is_here = |mark: &Record<'_>| {
                let same =
                    |key: &&str| rows.first().is_some_and(|row| row.text(key) == mark.text(key));
                mark.text("measure") == column
                    && ["scenario", "n", "method", "bandwidth", "level"].iter().all(same)
            };
            for mark in self.published.iter().filter(is_here) {
                let place = vec![(mark.number("value"), mark.number("share_below"))];
                panel.add(Shape::Markers(place), Style::NEUTRAL, "published value");
            }
        }
        panel
    }

    fn curves(&self, title: &str, measure: Measure, rows: &[Record<'_>]) -> Panel {
        let (axis, column) = match self.plan.against {
            Against::N => (Axis { log: true, ..Axis::new("observations, N") }, "n"),
            Against::Area => (self.axis(Measure::Area, rows[0]), "area_median"),
            Against::StripArea => (self.axis(Measure::StripArea, rows[0]), "strip_area_median"),
            _ => (Axis::new("level"), "level"),
        };
        let mut panel = Panel::new(title, axis, self.axis(measure, rows[0]));
        let baseline =
            |row: &Record<'_>| measure.baseline(*row).map(|(value, _)| (row.number(column), value));
        if let Some((_, name)) = measure.baseline(rows[0]) {
            let mut line: Vec<_> = rows.iter().filter_map(baseline).collect();
            line.sort_by(|a, b| a.0.total_cmp(&b.0));
            panel.add(Shape::Dashed(line), Style::NEUTRAL, name);
        }
        let mut on_top = Vec::new();
        for (name, style, mut rows) in self.each_series(rows) {
            let is_setting = !column.ends_with("median");
            let order = if is_setting { column } else { "bandwidth" };
            rows.sort_by(|a, b| a.number(order).total_cmp(&b.number(order)));
            let estimates: Vec<_> =
                rows.iter().map(|&row| (row.number(column), measure.estimate(row))).collect();
            let points: Vec<_> = estimates.iter().map(|&(x, (value, ..))| (x, value)).collect();
            let band = match is_setting && rows.len() > 1 {
                true => Shape::Band(
                    estimates.iter().map(|&(x, (_, low, high))| (x, low, high)).collect(),
                ),
                false => Shape::Segments(
                    estimates.iter().map(|&(x, (_, low, high))| [(x, low), (x, high)]).collect(),
                ),
            };
            panel.add(band, style, "");
            on_top.push((points, style, name));
        }
        for (points, style, name) in on_top {
            if points.len() <= 12 {
                panel.add(Shape::Markers(points.clone()), style, name);
            }
            panel.add(Shape::Line(points), style, name);
        }
        panel
    }
}
