//! Which order statistic a guarantee asks for.

use crate::Level;

/// A level that is to hold on average over data sets or, with a confidence, for the one at hand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub level: Level,
    /// Only for scores that were held out of the fit.
    pub confidence: Option<Level>,
}

impl Target {
    /// What each of `parts` statements must meet for all to meet this target.
    pub fn split(self, parts: usize) -> Self {
        let confidence = self.confidence.map(|confidence| confidence.split(parts));
        Self { level: self.level.split(parts), confidence }
    }

    /// The order among `ranked` scores; one more than their number if there is none.
    pub fn order(self, ranked: usize) -> usize {
        match self.confidence {
            None => self.level.order(ranked),
            Some(confidence) => tolerance_order(self.level, confidence, ranked),
        }
    }

    /// The fewest scores that have such an order.
    pub fn least_ranked(self) -> u64 {
        let Some(confidence) = self.confidence else { return self.level.least_observations() };
        // The greatest of n scores falls short of the level with probability levelⁿ.
        let least = risk(confidence).ln() / (-self.level.complement()).ln_1p();
        (least.ceil() as u64).max(1)
    }
}

/// `1 − confidence`, less the rounding error of the sums that are compared with it.
fn risk(confidence: Level) -> f64 {
    confidence.complement() * (1.0 - 1e-11)
}

/// The least `k` with `P(Binomial(n, level) ≥ k) ≤ 1 − confidence` (Wilks, 1941).
fn tolerance_order(level: Level, confidence: Level, n: usize) -> usize {
    /// Probabilities this far below the mode's add nothing to a sum.
    const NEGLIGIBLE: f64 = 1e-45;
    let odds = level.value() / level.complement();
    let ratio = |k: usize| odds * (n - k) as f64 / (k + 1) as f64;
    // Probabilities are relative to the mode's, so that none underflows however large n is.
    let (mut top, mut at_top) = (level.order(n).min(n), 1.0);
    while top < n && at_top > NEGLIGIBLE {
        (top, at_top) = (top + 1, at_top * ratio(top));
    }
    let downward = std::iter::successors(Some((top, at_top)), |&(k, mass)| {
        (k > 0 && (k >= level.order(n) || mass > NEGLIGIBLE)).then(|| (k - 1, mass / ratio(k - 1)))
    });
    let mut left = risk(confidence) * downward.clone().map(|(_, mass)| mass).sum::<f64>();
    let within_risk = downward.take_while(|&(_, mass)| {
        left -= mass;
        left >= 0.0
    });
    within_risk.last().map_or(top + 1, |(k, _)| k)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tolerance_orders_are_those_of_wilks() {
        let target = Target { level: Level::USUAL, confidence: Some(Level::USUAL) };
        assert_eq!([0, 58, 59, 93, 124].map(|n| target.order(n)), [1, 59, 59, 92, 122]);
        assert_eq!(target.least_ranked(), 59);
        // scipy.stats.binom.ppf(0.95, 10**7, 0.95) + 1
        assert_eq!(target.order(10_000_000), 9_501_134);
    }
}
