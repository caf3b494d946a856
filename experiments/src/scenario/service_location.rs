//! The supplement's example: place a service near customers whose demand falls with distance.

use lscover::Model;
use lscover_baselines::exp_of_negative;
use rand::Rng;
use serde::Deserialize;

use super::{Form, Random, Sample, Scenario};
use crate::study::{Amount, Count};

/// A position `p` is uniform on `[0, length]` in each dimension, and `ρ = exp(−decay × ‖p‖)`.
/// The observation is `X = ρ`, `Y = ρ p`, so the cost of a location `β` is `ρ² ‖p − β‖²`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServiceLocation {
    dimension: Count<1, 10>,
    length: Amount,
    decay: Amount,
}

impl Default for ServiceLocation {
    fn default() -> Self {
        Self { dimension: Count(1), length: Amount(10.0), decay: Amount(1.0) }
    }
}

impl Scenario for ServiceLocation {
    fn form(&self) -> Form {
        let model = Model { intercept: false, ridge: 0.0 };
        Form { responses: self.dimension.0, model, ..Form::rows_of(1) }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        let (count, dimension) = (fitted + fresh, self.dimension.0);
        let (length, decay) = (self.length.0, self.decay.0);
        sample.y.extend((0..count * dimension).map(|_| length * random.random::<f64>()));
        sample.x.resize(count, 0.0);
        if dimension == 1 {
            // The paper's own case is run by the million, and this loop vectorises.
            return lscover::vectorised(
                #[inline(always)]
                || {
                    for (demand, position) in sample.x.iter_mut().zip(&mut sample.y) {
                        *demand = exp_of_negative(decay * *position);
                        *position *= *demand;
                    }
                },
            );
        }
        for (demand, position) in sample.x.iter_mut().zip(sample.y.chunks_exact_mut(dimension)) {
            *demand = exp_of_negative(decay * position.iter().map(|p| p * p).sum::<f64>().sqrt());
            position.iter_mut().for_each(|coordinate| *coordinate *= *demand);
        }
    }
}
