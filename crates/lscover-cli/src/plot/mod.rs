//! The figures of `--plot`.

mod checks;
mod learned;
mod scores;

pub use checks::of_checks;
use lscover_model::Fitted;
use lscover_model::assessment::Assessment;
use lscover_plot::Figure;
pub use scores::Sketch;

/// A learnt model's costs are on a scale of its own, so its figure shows intervals instead.
pub fn of_fit(fitted: &Fitted, assessment: &Assessment, sketch: &Sketch) -> anyhow::Result<Figure> {
    match &assessment.learnt {
        Some(learnt) => learned::figure(fitted, &learnt.importance),
        None => Ok(sketch.figure(fitted, &assessment.guarantees)),
    }
}
