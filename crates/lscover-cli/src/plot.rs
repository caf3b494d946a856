//! The figure of `fit --plot`, from a summary whose size does not grow with the table.

use lscover::ranking::Histogram;
use lscover::score::Scores;
use lscover_plot::{Axis, Figure, Panel, Point, Shape, Style};

use crate::model::Fitted;
use crate::report::list;

/// About the most dots that the figure has.
const DOTS: usize = 4000;

#[derive(Default)]
pub struct Sketch {
    costs: Histogram,
    inflated_costs: Histogram,
    /// Leverage, absolute residual, and whether the inflated cost is finite.
    dots: Vec<(Point, bool)>,
}

impl Sketch {
    /// Keeps an even sample of a batch's dots, and its extremes.
    pub fn of(scores: &Scores, observations: usize) -> Self {
        let mut sketch = Self::default();
        scores.costs.iter().for_each(|&cost| sketch.costs.add(cost));
        scores.inflated_costs.iter().for_each(|&cost| sketch.inflated_costs.add(cost));
        let (count, step) = (scores.costs.len(), observations.div_ceil(DOTS));
        let extreme = |values: &[f64]| (0..count).max_by(|&a, &b| values[a].total_cmp(&values[b]));
        let extremes = [&scores.costs, &scores.leverages]
            .map(|values| extreme(values).filter(|row| row % step != 0));
        let dot = |row: usize| {
            (
                (scores.leverages[row], scores.costs[row].sqrt()),
                scores.inflated_costs[row].is_finite(),
            )
        };
        sketch.dots =
            (0..count).step_by(step).chain(extremes.into_iter().flatten()).map(dot).collect();
        sketch
    }

    pub fn merge(&mut self, other: Self) {
        self.costs.merge(&other.costs);
        self.inflated_costs.merge(&other.inflated_costs);
        self.dots.extend(other.dots);
    }

    pub fn figure(&self, fitted: &Fitted, threshold: f64) -> Figure {
        let (count, level) = (fitted.observations() as f64, fitted.level.value());
        let weighted = if fitted.dataset.weight().is_some() { "weighted " } else { "" };
        let error = format!("{weighted}error in {}", list(fitted.dataset.responses()));
        // A few huge costs would squeeze the curves against the axis.
        let usual = self.costs.quantile(0.995).unwrap_or(1.0);
        let right = 1.25 * if threshold.is_finite() { usual.max(threshold) } else { usual }.sqrt();
        let steps = |histogram: &Histogram, whole: f64| {
            let mut points = vec![(0.0, 0.0)];
            for (cost, below) in
                histogram.cumulative().into_iter().filter(|(cost, _)| cost.sqrt() <= right)
            {
                points.extend([
                    (cost.sqrt(), points[points.len() - 1].1),
                    (cost.sqrt(), below as f64 / whole),
                ]);
            }
            points.push((right, points[points.len() - 1].1));
            points
        };
        let x = Axis::new(format!("threshold on the {error}")).between(0.0, right);
        let mut coverage = Panel::new("Coverage", x, Axis::new("probability").between(0.0, 1.02));
        coverage.add(
            Shape::Line(steps(&self.inflated_costs, count + 1.0)),
            Style::series(0),
            format!("guaranteed ({})", fitted.bound),
        );
        coverage.add(
            Shape::Dashed(steps(&self.costs, count)),
            Style::series(1),
            "raw empirical (no guarantee)",
        );
        coverage.add(
            Shape::Horizontal(level),
            Style::NEUTRAL,
            format!("level {level}, and its threshold"),
        );
        coverage.add(Shape::Vertical(threshold.sqrt()), Style::NEUTRAL, "");

        let mut leverage = Panel::new(
            "Residual against leverage",
            Axis::new("leverage"),
            Axis::new(format!("size of the {error}")),
        );
        let dots = |finite| {
            self.dots.iter().filter(|dot| dot.1 == finite).map(|dot| dot.0).collect::<Vec<_>>()
        };
        leverage.add(Shape::Dots(dots(true)), Style::series(6), format!("one {}", fitted.unit()));
        if !dots(false).is_empty() {
            leverage.add(Shape::Markers(dots(false)), Style::series(3), "too much leverage");
        }
        leverage.add(Shape::Horizontal(threshold.sqrt()), Style::NEUTRAL, "");
        Figure::new(vec![coverage, leverage])
    }
}
