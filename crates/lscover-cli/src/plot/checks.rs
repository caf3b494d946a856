//! The figure of the checks: errors against time and the prediction, and coverage by segment.

use lscover::ranking::order_statistic;
use lscover_model::Fitted;
use lscover_model::checks::Checks;
use lscover_plot::{Axis, Figure, Panel, Point, Shape, Style};

/// About the most dots in a panel.
const DOTS: usize = 2500;
const MOST_PARTS: usize = 12;

/// A label, the share that is covered, and a range for it.
type Bar = (String, f64, (f64, f64));

pub fn of_checks(fitted: &Fitted, checks: &Checks) -> Figure {
    let time = checks.drift.time.as_deref().unwrap_or("row");
    let predicted = format!("predicted {}", fitted.responses()[0]);
    let mut panels = vec![
        errors("Errors over time", time, &checks.drift.errors),
        errors("Errors by prediction", &predicted, &checks.errors),
    ];
    let level = fitted.levels()[0].value();
    for split in checks.splits.iter().take(if checks.observed.is_empty() { 2 } else { 1 }) {
        let title = format!("Coverage by {}", split.column.as_deref().unwrap_or("prediction"));
        let bars = split.parts.iter().map(|part| (part.values.clone(), part.share(), part.range()));
        panels.push(coverage(title, bars.collect(), level, "coverage, with its 95% range"));
    }
    if !checks.observed.is_empty() {
        let bars = checks.observed.iter().map(|own| {
            (own.segment.clone().unwrap_or("all".into()), own.coverage.share(), own.chance)
        });
        panels.push(coverage(
            "Coverage of the new rows".into(),
            bars.collect(),
            level,
            "coverage, and what chance allows",
        ));
    }
    Figure::new(panels)
}

fn errors(title: &str, against: &str, points: &[Point]) -> Panel {
    let mut panel =
        Panel::new(title, Axis::new(against), Axis::new("error, adjusted for leverage"));
    let shown = points.iter().copied().step_by(points.len().div_ceil(DOTS).max(1));
    panel.add(Shape::Dots(shown.collect()), Style::series(5), "one row");
    let mut sorted = points.to_vec();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (tenths, label) in [(1, ""), (5, "running median and deciles"), (9, "")] {
        let quantile = |stretch: &[Point]| {
            let mut errors: Vec<f64> = stretch.iter().map(|point| point.1).collect();
            (
                stretch[stretch.len() / 2].0,
                order_statistic(&mut errors, (stretch.len() * tenths).div_ceil(10)),
            )
        };
        let line = sorted.chunks_exact((sorted.len() / 12).max(15)).map(quantile).collect();
        panel.add(
            if tenths == 5 { Shape::Line(line) } else { Shape::Dashed(line) },
            Style::series(1),
            label,
        );
    }

    panel
}

fn coverage(title: String, mut bars: Vec<Bar>, level: f64, measure: &str) -> Panel {
    if bars.len() > MOST_PARTS {
        bars.sort_by(|a, b| a.1.total_cmp(&b.1));
        bars.truncate(MOST_PARTS);
    }
    let labels =
        Axis { categories: bars.iter().map(|bar| bar.0.clone()).collect(), ..Axis::default() };
    let mut panel = Panel::new(title, Axis::new(measure), labels);
    let placed = || bars.iter().enumerate().map(|(place, bar)| (place as f64, bar));
    let ranges = placed().map(|(place, &(_, _, (least, most)))| [(least, place), (most, place)]);
    panel.add(Shape::Segments(ranges.collect()), Style::series(0), "");
    panel.add(
        Shape::Markers(placed().map(|(place, bar)| (bar.1, place)).collect()),
        Style::series(0),
        "",
    );
    panel.add(Shape::Vertical(level), Style::NEUTRAL, format!("level {level}"));
    panel
}
