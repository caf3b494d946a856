//! Two clusters in the plane, whose highest-density region is known.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::source::{Density, Form, Random, Sample, Scenario, normal};
use crate::values::{Amount, Positive};

/// An even mixture of two Gaussians, one at the origin and one at `(separation, separation)`.
/// The first has standard deviations 1 and `narrow` in `x` and `y`, and the second the reverse.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Clusters {
    separation: Amount<100>,
    narrow: Positive<1>,
}

impl Default for Clusters {
    fn default() -> Self {
        Self { separation: Amount(4.0), narrow: Positive(0.5) }
    }
}

impl Clusters {
    fn spreads(&self) -> [(f64, f64); 2] {
        [(1.0, self.narrow.0), (self.narrow.0, 1.0)]
    }
}

impl Scenario for Clusters {
    fn form(&self) -> Form {
        Form { has_density: true, ..Form::rows_of(1) }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        for _ in 0..fitted + fresh {
            let cluster = usize::from(random.random::<bool>());
            let centre = cluster as f64 * self.separation.0;
            sample.x.push(centre + self.spreads()[cluster].0 * normal(random));
            sample.y.push(centre + self.spreads()[cluster].1 * normal(random));
        }
    }

    fn density(&self) -> Option<&dyn Density> {
        Some(self)
    }
}

impl Density for Clusters {
    fn at(&self, x: f64, y: f64) -> f64 {
        let part = |(cluster, (across, up)): (usize, (f64, f64))| {
            let centre = cluster as f64 * self.separation.0;
            let squares = ((x - centre) / across).powi(2) + ((y - centre) / up).powi(2);
            0.5 * (-0.5 * squares).exp() / (std::f64::consts::TAU * across * up)
        };
        self.spreads().into_iter().enumerate().map(part).sum()
    }

    fn window(&self) -> [(f64, f64); 2] {
        [(-6.0, self.separation.0 + 6.0); 2]
    }
}
