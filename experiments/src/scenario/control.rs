//! Finite-horizon linear-quadratic control of a random plant, as a least-squares problem.

use lscover::Model;
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::source::{Form, Random, Sample, Scenario, normal};
use crate::values::{Amount, Count};

/// The plant is `s ← a s + b u + w` from `s = 1`, with `a` and `b` uniform within `uncertainty` of
/// `pole` and `gain`, and `w` Gaussian with standard deviation `disturbance`. The coefficients are
/// the inputs `u`, and a plant's cost is `Σ s² + effort × Σ u²` over the horizon.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Control {
    horizon: Count<1, 200>,
    pole: Amount<2>,
    gain: Amount,
    uncertainty: Amount,
    disturbance: Amount,
    effort: Amount,
}

impl Default for Control {
    fn default() -> Self {
        Self {
            horizon: Count(5),
            pole: Amount(0.9),
            gain: Amount(1.0),
            uncertainty: Amount(0.3),
            disturbance: Amount(0.1),
            effort: Amount(0.1),
        }
    }
}

impl Scenario for Control {
    fn form(&self) -> Form {
        let model = Model { intercept: false, ridge: 0.0 };
        Form { model, blocks: true, rows: 2 * self.horizon.0, ..Form::rows_of(self.horizon.0) }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        let (horizon, root_effort) = (self.horizon.0, self.effort.0.sqrt());
        let mut response = vec![0.0; horizon];
        for _ in 0..fitted + fresh {
            let [a, b] = [self.pole.0, self.gain.0]
                .map(|mean| mean + self.uncertainty.0 * random.random_range(-1.0..1.0));
            // The state is `free + response · u`.
            let mut free = 1.0;
            response.fill(0.0);
            for step in 0..horizon {
                free = a * free + self.disturbance.0 * normal(random);
                response.iter_mut().for_each(|gain| *gain *= a);
                response[step] = b;
                sample.x.extend(&response);
                sample.x.extend((0..horizon).map(|j| if j == step { root_effort } else { 0.0 }));
                sample.y.extend([-free, 0.0]);
            }
            sample.sizes.push(2 * horizon);
        }
    }
}
