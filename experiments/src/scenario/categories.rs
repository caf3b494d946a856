//! A category with a long tail of rare labels, many of which a sample holds once or never.

use rand::Rng;
use rand_distr::Zipf;
use serde::{Deserialize, Serialize};

use super::source::{Form, Random, Sample, Scenario, normal};
use crate::values::{Amount, Count};

/// Label `j` of `labels` has a chance in proportion to `j^−exponent`, and `y = x + sin j + noise`,
/// with `x` and the noise Gaussian. The features are `x`, and a 0 or 1 for each label but the first.
#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Categories {
    labels: Count<2, 1000>,
    exponent: Amount<100>,
}

impl Default for Categories {
    fn default() -> Self {
        Self { labels: Count(40), exponent: Amount(1.3) }
    }
}

impl Scenario for Categories {
    fn form(&self) -> Form {
        Form { may_have_lone_rows: true, has_even_errors: true, ..Form::rows_of(self.labels.0) }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        let zipf = Zipf::new(self.labels.0 as f64, self.exponent.0).expect("parameters in range");
        for _ in 0..fitted + fresh {
            let (x, label) = (sample.push_features(1, || normal(random)), random.sample(zipf));
            sample.x.extend((2..=self.labels.0).map(|other| f64::from(other as f64 == label)));
            sample.y.push(x + label.sin() + normal(random));
        }
    }
}
