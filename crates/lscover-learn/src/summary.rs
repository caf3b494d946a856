//! What was learnt, in figures that a report can put into words.

use faer::Mat;
use rayon::prelude::*;

use crate::learned::{Evaluated, Learned};
use crate::matrix::{mean, quantile, sorted, view};

/// A description of a learnt model, from the pilot alone. None of it carries a guarantee.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// Each input's share in the prediction: how much that changes, in mean square, when the input
    /// is swapped between rows. The shares sum to 1, or are all 0 if nothing was learnt.
    pub importance: Vec<f64>,
    /// The response's map with the response called `y`: `y`, `log(y)`, `log(y + 12)` and the like.
    /// [`ResponseMap::describe`](crate::ResponseMap::describe) takes another name.
    pub response: String,
    /// The 90th percentile of the intervals' widths over the 10th, leverage apart.
    pub width_ratio: f64,
    /// Each input's share in the logarithm of the width, measured as `importance` is.
    pub width_importance: Vec<f64>,
    /// The mean width at level 0.9 over that of a linear model, both cross-validated on the pilot,
    /// or NaN if it has under ten rows an input. It is a little hopeful, as the same rows tuned the model.
    pub relative_width: f64,
}

impl Learned {
    /// Describes the model. This evaluates it on some thousands of rows, so keep the result.
    pub fn summary(&self) -> Summary {
        let x = view(&self.reference_rows);
        let rows = x.nrows();
        let outcomes = |x: Mat<f64>| {
            let Evaluated { mean, spread, .. } = self.evaluate(x.as_ref());
            let log_width = |(mean, spread): (&f64, f64)| {
                let [lower, upper] = [-1.0, 1.0].map(|side| mean + side * spread * 0.1);
                (self.response.back(upper) - self.response.back(lower)).clamp(1e-300, 1e300).ln()
            };
            let log_widths: Vec<f64> = mean.iter().zip(spread).map(log_width).collect();
            [mean, log_widths]
        };
        let usual = outcomes(x.to_owned());
        let changes = |input: usize| {
            let source = |i, j| if j == input { (i + 1) % rows } else { i };
            let swapped = outcomes(Mat::from_fn(rows, x.ncols(), |i, j| x[(source(i, j), j)]));
            [0, 1].map(|k| mean(usual[k].iter().zip(&swapped[k]).map(|(a, b)| (a - b).powi(2))))
        };
        let changes: Vec<[f64; 2]> = (0..x.ncols()).into_par_iter().map(changes).collect();
        let [importance, width_importance] = [0, 1].map(|k| {
            let total: f64 = changes.iter().map(|change| change[k]).sum();
            changes
                .iter()
                .map(|change| if total > 1e-20 { change[k] / total } else { 0.0 })
                .collect()
        });
        let log_widths = sorted(usual[1].iter().copied());
        Summary {
            importance,
            response: self.response.describe("y"),
            width_ratio: (quantile(&log_widths, 0.9) - quantile(&log_widths, 0.1)).exp(),
            width_importance,
            relative_width: self.relative_width.unwrap_or(f64::NAN),
        }
    }
}
