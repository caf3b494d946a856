//! A process that changes over time, so that its observations are not exchangeable.

use serde::{Deserialize, Serialize};

use super::source::{Form, Random, Sample, Scenario, normal};
use crate::values::{Amount, Count};

/// Gaussian regression in time `t`, which runs from 0 at the first observation to 1 at the fresh
/// ones. The intercept is `shift × t`, and the noise has standard deviation `1 + growth × t`.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Drift {
    features: Count<0, 2000>,
    shift: Amount,
    growth: Amount,
}

impl Default for Drift {
    fn default() -> Self {
        Self { features: Count(3), shift: Amount(3.0), growth: Amount(0.0) }
    }
}

impl Scenario for Drift {
    fn form(&self) -> Form {
        let exchangeable = self.shift.0 == 0.0 && self.growth.0 == 0.0;
        Form { exchangeable, has_even_errors: true, ..Form::rows_of(self.features.0) }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        for row in 0..fitted + fresh {
            let time = row.min(fitted) as f64 / fitted as f64;
            let signal = sample.push_features(self.features.0, || normal(random));
            let noise = (1.0 + self.growth.0 * time) * normal(random);
            sample.y.push(self.shift.0 * time + signal + noise);
        }
    }
}
