//! Regression, with the usual ways in which data depart from the textbook model.

use lscover::Model;
use rand::Rng;
use rand_distr::{Exp1, StudentT};
use serde::Deserialize;

use super::{Form, Random, Sample, Scenario, normal};
use crate::study::{Amount, Count};

/// With `s` the scaled sum of the features, `y = truth(s) + noise`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Regression {
    features: Count<0, 2000>,
    regressors: Regressors,
    truth: Truth,
    noise: Noise,
    ridge: Amount,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Regressors {
    Gaussian,
    /// Student's t with 2 degrees of freedom, which has no variance.
    HeavyTailed,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Truth {
    Linear,
    /// `s + s²`.
    Nonlinear,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Noise {
    Gaussian,
    /// As for the regressors.
    HeavyTailed,
    /// Exponential, less its mean.
    Skewed,
    /// Gaussian, with standard deviation `|s|`.
    Heteroscedastic,
}

impl Default for Regression {
    fn default() -> Self {
        Self {
            features: Count(3),
            regressors: Regressors::Gaussian,
            truth: Truth::Linear,
            noise: Noise::Gaussian,
            ridge: Amount(0.0),
        }
    }
}

impl Scenario for Regression {
    fn form(&self) -> Form {
        let model = Model { intercept: true, ridge: self.ridge.0 };
        Form { model, ..Form::rows_of(self.features.0) }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        let heavy = StudentT::new(2.0).expect("positive degrees of freedom");
        for _ in 0..fitted + fresh {
            let signal = sample.push_features(self.features.0, || match self.regressors {
                Regressors::Gaussian => normal(random),
                Regressors::HeavyTailed => random.sample(heavy),
            });
            let truth = match self.truth {
                Truth::Linear => signal,
                Truth::Nonlinear => signal + signal * signal,
            };
            let noise = match self.noise {
                Noise::Gaussian => normal(random),
                Noise::HeavyTailed => random.sample(heavy),
                Noise::Skewed => random.sample::<f64, _>(Exp1) - 1.0,
                Noise::Heteroscedastic => signal.abs() * normal(random),
            };
            sample.y.push(truth + noise);
        }
    }
}
