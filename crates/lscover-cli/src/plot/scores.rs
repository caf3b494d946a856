//! The figure of a plain fit, from a summary whose size does not grow with the table.

use lscover::ranking::Histogram;
use lscover::score::Scored;
use lscover_columns::text::list;
use lscover_model::Fitted;
use lscover_model::assessment::Guarantee;
use lscover_plot::{Axis, Figure, Panel, Point, Shape, Style};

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
    /// Counts a batch's ranked observations, and keeps an even sample of its dots, and its extremes.
    pub fn add(&mut self, scored: &Scored, observations: usize) {
        let (costs, leverages, inflated) =
            (scored.costs(), scored.leverages(), scored.inflated_costs());
        let ranked: Vec<usize> =
            (0..scored.len()).filter(|&i| scored.segment(i).is_some()).collect();
        for &i in &ranked {
            self.costs.add(costs[i]);
            self.inflated_costs.add(inflated[i]);
        }
        let step = observations.div_ceil(DOTS);
        let extreme =
            |values: &[f64]| ranked.iter().max_by(|&&a, &&b| values[a].total_cmp(&values[b]));
        let extremes =
            [extreme(&costs), extreme(leverages)].into_iter().flatten().filter(|_| step > 1);
        let dot = |&i: &usize| ((leverages[i], costs[i].sqrt()), inflated[i].is_finite());
        self.dots.extend(ranked.iter().step_by(step).chain(extremes).map(dot));
    }

    pub fn figure(&self, fitted: &Fitted, guarantees: &[Guarantee]) -> Figure {
        let count = fitted.predictor().census().ranked.iter().sum::<usize>() as f64;
        let (settings, level) = (fitted.predictor().settings(), fitted.levels()[0].value());
        // The curves are of all the rows together, so no one segment's threshold belongs on them.
        let threshold =
            if fitted.by().is_some() { f64::INFINITY } else { guarantees[0].threshold.value() };
        let guaranteed = match settings.holds_out() {
            true => "held out".to_owned(),
            false => format!("guaranteed ({})", settings.bound(fitted.group().is_some())),
        };
        let weighted = if fitted.weight().is_some() { "weighted " } else { "" };
        let error = format!("{weighted}error in {}", list(fitted.fitted_responses(), 3));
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
            guaranteed,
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
