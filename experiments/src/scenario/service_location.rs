//! The supplement's example: place a service near customers whose demand falls with distance.

use lscover::Model;
use lscover_baselines::exp_of_negative;
use rand::RngCore;
use serde::{Deserialize, Serialize};

use super::source::{Form, Random, Sample, Scenario};
use crate::values::{Amount, Count};

/// A position `p` is uniform on `[0, length]` in each dimension, and `ρ = exp(−decay × ‖p‖)`.
/// The observation is `X = ρ`, `Y = ρ p`, so the cost of a location `β` is `ρ² ‖p − β‖²`.
#[derive(Deserialize, Serialize)]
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
        // The paper's own case is run by the million. So the draws are left in [1, 2), where their
        // bits need no conversion, and are padded to whole vectors.
        // A copy of the generator stays in registers.
        let mut own = random.clone();
        let in_one_to_two = |_| f64::from_bits(own.next_u64() >> 12 | 1_f64.to_bits());
        sample.y.extend((0..count * dimension).map(in_one_to_two));
        *random = own;
        sample.x.resize(count.next_multiple_of(8), 0.0);
        sample.y.resize(sample.x.len() * dimension, 1.0);
        let Sample { x, y, .. } = sample;
        let place = |demand: &mut f64, position: &mut [f64]| {
            position.iter_mut().for_each(|p| *p = length * (*p - 1.0));
            *demand = exp_of_negative(decay * position.iter().map(|p| p * p).sum::<f64>().sqrt());
            position.iter_mut().for_each(|p| *p *= *demand);
        };
        if dimension == 1 {
            lscover::kernels::vectorised(
                #[inline(always)]
                || {
                    for (demand, draw) in x.iter_mut().zip(y.iter_mut()) {
                        let position = length * (*draw - 1.0);
                        *demand = exp_of_negative(decay * position);
                        *draw = *demand * position;
                    }
                },
            );
        } else {
            x.iter_mut().zip(y.chunks_exact_mut(dimension)).for_each(|(x, y)| place(x, y));
        }
        x.truncate(count);
        y.truncate(count * dimension);
    }
}
