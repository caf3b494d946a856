//! Groups of unequal size whose rows share a random effect. Each group is one observation.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::source::{Form, Random, Sample, Scenario, normal};
use crate::values::{Amount, Count};

/// A group has 1 to `largest_group` rows, and its own intercept and slope, which vary about 0 and 1
/// with standard deviation `effect`. The noise has standard deviation `scale`.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Panel {
    features: Count<0, 2000>,
    largest_group: Count<1, 10_000>,
    effect: Amount,
    scale: Amount,
}

impl Default for Panel {
    fn default() -> Self {
        Self {
            features: Count(2),
            largest_group: Count(8),
            effect: Amount(1.0),
            scale: Amount(1.0),
        }
    }
}

impl Scenario for Panel {
    fn form(&self) -> Form {
        Form {
            blocks: true,
            has_even_errors: self.effect.0 == 0.0,
            rows: self.largest_group.0,
            ..Form::rows_of(self.features.0)
        }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        for _ in 0..fitted + fresh {
            let size = random.random_range(1..=self.largest_group.0);
            let intercept = self.effect.0 * normal(random);
            let slope = 1.0 + self.effect.0 * normal(random);
            for _ in 0..size {
                let signal = sample.push_features(self.features.0, || normal(random));
                sample.y.push(intercept + slope * signal + self.scale.0 * normal(random));
            }
            sample.sizes.push(size);
        }
    }
}
