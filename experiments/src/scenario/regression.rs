//! Regression, with the usual ways in which data depart from the textbook model.

use lscover::Model;
use rand::Rng;
use rand_distr::{Exp1, StudentT};
use serde::{Deserialize, Serialize};

use super::source::{Form, Random, Sample, Scenario, normal};
use crate::values::{Amount, Count, Positive};

/// With `s` the scaled sum of the features, `y = slope × truth(s) + scale × noise`. Each further
/// response is another such draw, at ten times the size of the one before.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Regression {
    features: Count<0, 2000>,
    regressors: Regressors,
    truth: Truth,
    noise: Noise,
    slope: Amount,
    curvature: Amount,
    scale: Amount,
    /// The degrees of freedom of heavy tails.
    freedom: Positive,
    /// The distance between two branches, in standard deviations of each.
    gap: Amount,
    responses: Count<1, 10>,
    ridge: Amount,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Regressors {
    Gaussian,
    /// Student's t, which has no variance at the default 2 degrees of freedom.
    HeavyTailed,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Truth {
    Linear,
    /// `s + curvature × s²`.
    Nonlinear,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Noise {
    Gaussian,
    /// As for the regressors.
    HeavyTailed,
    /// Exponential, less its mean.
    Skewed,
    /// Gaussian, with standard deviation `|s|`.
    Heteroscedastic,
    /// Gaussian, around `−gap / 2` or `gap / 2` with equal chance.
    TwoBranched,
}

impl Default for Regression {
    fn default() -> Self {
        Self {
            features: Count(3),
            regressors: Regressors::Gaussian,
            truth: Truth::Linear,
            noise: Noise::Gaussian,
            slope: Amount(1.0),
            curvature: Amount(1.0),
            scale: Amount(1.0),
            freedom: Positive(2.0),
            gap: Amount(8.0),
            responses: Count(1),
            ridge: Amount(0.0),
        }
    }
}

impl Scenario for Regression {
    fn form(&self) -> Form {
        let model = Model { intercept: true, ridge: self.ridge.0 };
        let has_spread = matches!(self.noise, Noise::Heteroscedastic);
        let has_even_errors =
            !has_spread && matches!(self.truth, Truth::Linear) && self.ridge.0 == 0.0;
        Form {
            model,
            responses: self.responses.0,
            has_spread,
            has_even_errors,
            ..Form::rows_of(self.features.0)
        }
    }

    fn unmet_need(&self, parameter: &str) -> Option<&'static str> {
        let (is_met, need) = match parameter {
            "freedom" => (
                matches!(self.noise, Noise::HeavyTailed)
                    || matches!(self.regressors, Regressors::HeavyTailed),
                r#"noise or regressors = "heavy-tailed""#,
            ),
            "gap" => (matches!(self.noise, Noise::TwoBranched), r#"noise = "two-branched""#),
            "curvature" => (matches!(self.truth, Truth::Nonlinear), r#"truth = "nonlinear""#),
            _ => return None,
        };
        (!is_met).then_some(need)
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        let heavy = StudentT::new(self.freedom.0).expect("positive degrees of freedom");
        for _ in 0..fitted + fresh {
            let signal = sample.push_features(self.features.0, || match self.regressors {
                Regressors::Gaussian => normal(random),
                Regressors::HeavyTailed => random.sample(heavy),
            });
            let truth = match self.truth {
                Truth::Linear => signal,
                Truth::Nonlinear => signal + self.curvature.0 * signal * signal,
            };
            for size in (0..self.responses.0 as i32).map(|response| 10_f64.powi(response)) {
                let noise = match self.noise {
                    Noise::Gaussian => normal(random),
                    Noise::HeavyTailed => random.sample(heavy),
                    Noise::Skewed => random.sample::<f64, _>(Exp1) - 1.0,
                    Noise::Heteroscedastic => signal.abs() * normal(random),
                    Noise::TwoBranched => {
                        self.gap.0 * (f64::from(random.random::<bool>()) - 0.5) + normal(random)
                    }
                };
                sample.y.push(size * (self.slope.0 * truth + self.scale.0 * noise));
            }
            if let Noise::Heteroscedastic = self.noise {
                sample.spreads.push(self.scale.0 * signal.abs());
            }
        }
    }
}
