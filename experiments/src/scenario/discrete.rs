//! Small whole numbers, so that rows repeat, costs tie and the design can lose rank.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::source::{Form, Random, Sample, Scenario};
use crate::values::Count;

/// Each feature is uniform on `0..values`, and `y` is the first feature plus another such draw.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Discrete {
    features: Count<1, 2000>,
    values: Count<2, 1000>,
}

impl Default for Discrete {
    fn default() -> Self {
        Self { features: Count(2), values: Count(2) }
    }
}

impl Scenario for Discrete {
    fn form(&self) -> Form {
        Form { may_have_lone_rows: true, has_even_errors: true, ..Form::rows_of(self.features.0) }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        let mut draw = || f64::from(random.random_range(0..self.values.0 as u32));
        for row in 0..fitted + fresh {
            sample.push_features(self.features.0, &mut draw);
            sample.y.push(sample.x[row * self.features.0] + draw());
        }
    }
}
