//! From inflated costs to a threshold, or to the reason why there is none.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::data::rows::check_rows;
use crate::error::Input;
use crate::kernels::select::order_statistic;
use crate::{Level, Result};

/// A bound on the next observation's cost, so in squared units of the response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Threshold {
    /// The next cost is at most this, with at least the probability asked for.
    Finite(f64),
    /// No finite threshold has that probability.
    Unbounded(Unbounded),
}

/// Why a threshold is not finite.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unbounded {
    /// The level exceeds `N / (N + 1)`.
    TooFewObservations {
        /// `N`.
        found: usize,
        /// The least `N` that supports the level.
        needed: u64,
    },
    /// More observations have an infinite inflated cost than the level can leave out.
    HighLeverage {
        /// Their indices, from 0, in increasing order.
        observations: Vec<usize>,
        /// How many the level can leave out: `N − k`.
        allowed: usize,
    },
}

impl Threshold {
    /// The threshold as a number: infinite if unbounded.
    pub fn value(&self) -> f64 {
        match self {
            Self::Finite(value) => *value,
            Self::Unbounded(_) => f64::INFINITY,
        }
    }

    /// The reason, if the threshold is unbounded.
    pub fn unbounded(&self) -> Option<&Unbounded> {
        match self {
            Self::Finite(_) => None,
            Self::Unbounded(reason) => Some(reason),
        }
    }
}

impl fmt::Display for Unbounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooFewObservations { found, needed } => {
                write!(f, "this level needs at least {needed} observations, and there are {found}")
            }
            Self::HighLeverage { observations, allowed } => {
                let (count, shown) =
                    (observations.len(), &observations[..observations.len().min(10)]);
                write!(f, "too much leverage in {count} of the observations, where this level ")?;
                write!(f, "allows {allowed}; the first, counting from 0, are {shown:?}")
            }
        }
    }
}

/// The largest inflated costs of the batches seen so far: all that a threshold needs of them.
///
/// It holds about `2 (1 − level) N` numbers at most, and tails of different batches merge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tail {
    level: Level,
    observations: usize,
    seen: usize,
    /// The threshold is known to be at least this, so only larger costs are kept.
    floor: f64,
    /// It is known to be at most this, so larger costs are only counted.
    ceiling: f64,
    beyond: usize,
    largest: Vec<f64>,
    infinite: Vec<usize>,
}

impl Tail {
    /// An empty tail for a data set of `observations` in all.
    pub fn new(level: Level, observations: usize) -> Self {
        let (largest, infinite) = Default::default();
        let (floor, ceiling) = (f64::NEG_INFINITY, f64::INFINITY);
        Self { level, observations, seen: 0, floor, ceiling, beyond: 0, largest, infinite }
    }

    /// One batch's own estimate of the threshold, which lies between the least and the greatest of
    /// these over all the batches. `None` for an empty batch.
    pub fn batch_estimate(
        level: Level,
        observations: usize,
        inflated_costs: &[f64],
    ) -> Option<f64> {
        // Under a share k/N of each batch lie below its estimate, and at least that share up to it.
        let share = inflated_costs.len() as u128 * level.order(observations) as u128;
        let order = share.div_ceil(observations.max(1) as u128) as usize;
        (order > 0).then(|| order_statistic(&mut inflated_costs.to_vec(), order))
    }

    /// Keeps only the costs between two bounds, which must hold the threshold.
    #[must_use]
    pub fn between(self, floor: f64, ceiling: f64) -> Self {
        Self { floor: floor.min(f64::MAX), ceiling, ..self }
    }

    /// The threshold is the last of this many largest costs.
    fn wanted(&self) -> usize {
        self.observations + 1 - self.level.order(self.observations)
    }

    /// Takes the inflated costs of the observations from index `first` on.
    pub fn push(&mut self, first: usize, inflated_costs: &[f64]) {
        const CHUNK: usize = 1024;
        self.seen += inflated_costs.len();
        let wanted = self.wanted();
        for (chunk, costs) in inflated_costs.chunks(CHUNK).enumerate() {
            let start = self.largest.len();
            self.largest.resize(start + costs.len(), 0.0);
            let mut end = start;
            for &cost in costs {
                self.largest[end] = cost;
                end += usize::from(cost > self.floor);
            }
            self.largest.truncate(end);
            if self.largest[start..].contains(&f64::INFINITY) {
                let infinite = (0..costs.len()).filter(|&i| costs[i] == f64::INFINITY);
                self.infinite.extend(infinite.map(|i| first + chunk * CHUNK + i));
            }
            if self.ceiling.is_finite() {
                let ceiling = self.ceiling;
                self.beyond += self.largest.extract_if(start.., |cost| *cost > ceiling).count();
            }
            if self.largest.len() > CHUNK.max(2 * wanted) {
                self.trim();
            }
        }
    }

    /// Takes the inflated cost of one observation.
    pub fn add(&mut self, index: usize, inflated_cost: f64) {
        if inflated_cost > self.floor {
            self.push(index, &[inflated_cost]);
        } else {
            self.seen += 1;
        }
    }

    fn trim(&mut self) {
        let wanted = self.wanted().max(1);
        if self.largest.len() > wanted {
            let (_, least, _) =
                self.largest.select_nth_unstable_by(wanted - 1, |a, b| b.total_cmp(a));
            self.floor = self.floor.max(least.min(f64::MAX));
            self.largest.truncate(wanted);
        }
    }

    /// The tail of the batches of both, which must have been made for the same level and data set.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.seen += other.seen;
        self.beyond += other.beyond;
        self.floor = self.floor.max(other.floor);
        self.largest.extend(other.largest);
        self.infinite.extend(other.infinite);
        self.trim();
        self
    }

    /// The threshold. Fails unless as many costs were pushed as there are observations.
    pub fn threshold(self) -> Result<Threshold> {
        check_rows(Input::Y, self.observations, self.seen)?;
        Ok(self.finish())
    }

    pub(crate) fn finish(mut self) -> Threshold {
        let Some(allowed) = self.wanted().checked_sub(1) else {
            let (found, needed) = (self.observations, self.level.least_observations());
            return Threshold::Unbounded(Unbounded::TooFewObservations { found, needed });
        };
        if self.infinite.len() > allowed {
            self.infinite.sort_unstable();
            let observations = self.infinite;
            return Threshold::Unbounded(Unbounded::HighLeverage { observations, allowed });
        }
        let order = (self.largest.len() + self.beyond).saturating_sub(allowed);
        Threshold::Finite(order_statistic(&mut self.largest, order).max(self.floor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_keeps_only_the_costs_that_can_matter() {
        let costs: Vec<f64> = (0..100_000).map(f64::from).collect();
        let tail = Tail::new(Level::new(0.95).unwrap(), costs.len());
        for (mut tail, most) in [(tail.clone(), 11_024), (tail.between(94_990.0, 95_010.0), 20)] {
            tail.push(0, &costs);
            assert!(tail.largest.len() <= most);
            assert_eq!(tail.threshold(), Ok(Threshold::Finite(95_000.0)));
        }
    }
}
