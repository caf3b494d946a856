//! One fitted row's limit on the new score, and the bracket that holds it for any new row.

use crate::fit::rounding::Rounding;
use crate::score::residual::Score;

/// A fitted row of leverage below 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Studentised {
    pub row: usize,
    /// `t`, the score of the residual over `√(1 − λ)`, rounded up.
    pub score: f64,
    /// `√(λ / (1 − λ))`, which no coupling exceeds.
    pub root_odds: f64,
}

impl Studentised {
    /// `misfit` is the residual's score, rounded up. `None` at leverage 1.
    #[inline(always)]
    pub fn new(row: usize, misfit: f64, leverage: f64, rounding: &Rounding) -> Option<Self> {
        let high = rounding.up(leverage);
        let inflation = (1.0 - high).recip();
        let (root_odds, score) = ((high * inflation).sqrt(), misfit * inflation.sqrt());
        // The coupling's own error is folded into the score.
        let margin = 1.0 + rounding.relative * (1.0 + root_odds) * inflation;
        let score = if score > 0.0 { score * margin } else { score / (margin * margin) };
        (high < 1.0).then_some(Self { row, score, root_odds })
    }

    /// The least and the greatest limit for any new row whose `√(h / (1 + h))` is at most `pull`.
    #[inline(always)]
    pub fn bracket(self, pull: f64) -> (f64, f64) {
        let (one, other) = limits(self.score, self.root_odds * pull);
        if self.score > 0.0 { (other, one) } else { (one, other) }
    }

    /// The factor that takes the whitened row to its *direction*, whose product with a new row's
    /// is their coupling. Ranked by size, a row below the fit counts as its mirror image.
    pub fn gain(self, ranked_by: Score, residual: f64) -> f64 {
        let gain = (1.0 + self.root_odds.powi(2)).sqrt();
        if ranked_by == Score::Size { gain.copysign(residual) } else { gain }
    }
}

/// `t (√(1 + v²) + v)` and `t (√(1 + v²) − v)`. The second is the row's limit. The first is its limit
/// on a new residual below the prediction, where residuals are ranked by size.
#[inline(always)]
pub(crate) fn limits(score: f64, coupling: f64) -> (f64, f64) {
    // The two factors are reciprocals, which spares the smaller its cancellation.
    let stretch = (1.0 + coupling * coupling).sqrt() + coupling.abs();
    let (near, far) = (score / stretch, score * stretch);
    if coupling > 0.0 { (far, near) } else { (near, far) }
}
