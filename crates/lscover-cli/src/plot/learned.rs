//! The figure of a learnt model: its intervals against the data, and its main columns' effects.

use lscover_model::Fitted;
use lscover_model::assessment::{Effect, Example};
use lscover_plot::{Axis, Figure, Panel, Shape, Style};

const EFFECTS: usize = 3;

pub fn figure(fitted: &Fitted, importance: &[f64]) -> anyhow::Result<Figure> {
    let (name, examples) = (fitted.responses()[0], fitted.examples()?);
    let mut intervals =
        Panel::new("Intervals and data", Axis::new(format!("predicted {name}")), Axis::new(name));
    let segment = |own: &Example| {
        [own.ends.0, own.ends.1]
            .map(|end| (own.prediction, if end.is_finite() { end } else { own.prediction }))
    };
    let label = format!("interval at level {}", fitted.levels()[0]);
    intervals.add(Shape::Segments(examples.iter().map(segment).collect()), Style::series(5), label);
    for (is_covered, style, label) in
        [(true, Style::NEUTRAL, "covered row"), (false, Style::series(1), "missed row")]
    {
        let own = examples
            .iter()
            .filter(|own| (own.ends.0..=own.ends.1).contains(&own.response) == is_covered);
        intervals.add(
            Shape::Dots(own.map(|own| (own.prediction, own.response)).collect()),
            style,
            label,
        );
    }
    let effects =
        fitted.effects(importance, EFFECTS)?.into_iter().map(|effect| effect_panel(effect, name));
    Ok(Figure::new([intervals].into_iter().chain(effects).collect()))
}

fn effect_panel(Effect { column, labels, curve }: Effect, response: &str) -> Panel {
    let (title, mean) = (format!("Effect of {column}"), Axis::new(format!("typical {response}")));
    let (mut panel, shape) = match labels.is_empty() {
        true => (Panel::new(title, Axis::new(column), mean), Shape::Line(curve)),
        false => {
            let levels = Axis { categories: labels, ..Axis::default() };
            (
                Panel::new(title, mean, levels),
                Shape::Markers(curve.iter().map(|&(x, y)| (y, x)).collect()),
            )
        }
    };
    panel.add(shape, Style::series(0), "");
    panel
}
