//! How large the error is at a row: gamma regression of the sizes of the held-out errors.

use faer::{Mat, MatRef};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::boosting::boost;
use crate::error::{Result, intact, moderate};
use crate::growing::Loss;
use crate::matrix::{beside, column, least, mean, moments, quantile, sorted, times};
use crate::pilot::Folds;
use crate::ridge::RidgePath;
use crate::trees::Trees;

const HUMP_WIDTH: f64 = 0.5;
/// These set how freely the parts of the basis may vary under the one penalty.
const COORDINATE_SCALE: f64 = 0.15;
const DISAGREEMENT_SCALE: f64 = 0.5;
const MAX_COORDINATES: usize = 100;
/// Added to each size, in units of their mean, so that exact fits do not send the spread to 0.
const FLOOR: f64 = 0.02;
/// The weights raise the leverage where the spread is small, which evens the widths out again.
/// Stretching the logarithm of the spread makes up for that.
const STRETCH: f64 = 1.1;
/// The logarithm of the spread stays within this of 0.
const LIMIT: f64 = 2.5;

/// What is known of some rows when their spread is wanted.
pub(crate) struct Clues<'a> {
    /// The prediction of the mapped response.
    pub mean: &'a [f64],
    /// The trees' prediction less the smooth one.
    pub disagreement: &'a [f64],
    /// The coordinates of the encoding.
    pub coordinates: MatRef<'a, f64>,
    /// What the trees of the mean split on.
    pub tree_inputs: MatRef<'a, f64>,
}

/// The logarithm of the spread is a linear function of a basis, plus trees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spread {
    /// The least and greatest prediction in the pilot. Beyond them the spread stays level.
    mean_range: [f64; 2],
    /// The basis has the prediction, a Gaussian hump at each of these values of it,
    humps: Vec<f64>,
    /// the logarithm of the size of the disagreement plus this,
    usual_disagreement: f64,
    /// and these coordinates.
    coordinates: Vec<usize>,
    coefficients: Vec<f64>,
    intercept: f64,
    /// They split on the inputs of the mean's trees, then on the prediction and the disagreement.
    trees: Trees,
}

impl Spread {
    /// A spread of 1 everywhere.
    pub fn constant() -> Self {
        Self { usual_disagreement: 1.0, coefficients: vec![0.0; 2], ..Self::default() }
    }

    /// The spread, and that of each of the pilot's rows as estimated without its own error.
    pub fn fit(
        clues: &Clues<'_>,
        errors: &[f64],
        (folds, seed): (&Folds, u64),
        proceed: &dyn Fn(f64) -> bool,
    ) -> Result<(Self, Vec<f64>)> {
        let usual = mean(errors.iter().map(|error| error.abs())).max(1e-12);
        let sizes: Vec<f64> = errors.iter().map(|error| error.abs() / usual + FLOOR).collect();
        let means = sorted(clues.mean.iter().copied());
        let mut spread = Self {
            mean_range: [0.0, 1.0].map(|share| quantile(&means, share)),
            humps: [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98]
                .map(|share| quantile(&means, share))
                .to_vec(),
            usual_disagreement: mean(clues.disagreement.iter().map(|d| d.abs())).max(1e-6),
            coordinates: telling_columns(clues.coordinates, &sizes),
            ..Self::default()
        };

        let ones = vec![1.0; sizes.len()];
        let path = RidgePath::new(spread.basis(clues), &ones, true, folds, 0.01);
        let fits = [1e6, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0].par_iter();
        let fits: Vec<_> = fits.map(|&penalty| gamma_regression(&path, &sizes, penalty)).collect();
        let (mut coefficients, mut logs) = least(fits).1;
        spread.intercept = coefficients.pop().unwrap_or(0.0);
        spread.coefficients = times(path.axes.as_ref(), &coefficients);
        spread.intercept -=
            spread.coefficients.iter().zip(&path.centre).map(|(b, x)| b * x).sum::<f64>();

        let left: Vec<f64> =
            sizes.iter().zip(&logs).map(|(size, log)| size * (-log).exp()).collect();
        let (trees, more) =
            boost(&tree_inputs(clues), &left, &ones, (Loss::Gamma, folds, seed), proceed)?;
        spread.trees = trees;
        logs.iter_mut().zip(more).for_each(|(log, more)| *log += more);
        Ok((spread, logs.into_iter().map(bounded).collect()))
    }

    pub fn of(&self, clues: &Clues<'_>) -> Vec<f64> {
        let linear = times(self.basis(clues).as_ref(), &self.coefficients);
        let logs = linear.into_iter().zip(self.trees.predict(&tree_inputs(clues)));
        logs.map(|(linear, trees)| bounded(self.intercept + linear + trees)).collect()
    }

    fn basis(&self, clues: &Clues<'_>) -> Mat<f64> {
        let (rows, [low, high]) = (clues.mean.len(), self.mean_range);
        let mean = |i: usize| clues.mean[i].max(low).min(high);
        let gap = |i: usize| (clues.disagreement[i].abs() + self.usual_disagreement).ln();
        let own = Mat::from_fn(
            rows,
            2,
            |i, j| if j == 0 { mean(i) } else { DISAGREEMENT_SCALE * gap(i) },
        );
        let humps = Mat::from_fn(rows, self.humps.len(), |i, j| {
            (-((mean(i) - self.humps[j]) / HUMP_WIDTH).powi(2)).exp()
        });
        let lines = Mat::from_fn(rows, self.coordinates.len(), |i, j| {
            COORDINATE_SCALE * clues.coordinates[(i, self.coordinates[j])].clamp(-3.0, 3.0)
        });
        beside(&[own.as_ref(), humps.as_ref(), lines.as_ref()])
    }

    pub fn validate(&self, coordinates: usize, tree_inputs: usize) -> Result<()> {
        let sound = self.coefficients.len() == 2 + self.humps.len() + self.coordinates.len()
            && self.coordinates.iter().all(|&j| j < coordinates)
            && self.usual_disagreement > 0.0
            && moderate([&self.usual_disagreement, &self.intercept])
            && moderate(self.mean_range.iter().chain(&self.humps).chain(&self.coefficients));
        intact("spread", sound).and(self.trees.validate(tree_inputs + 2))
    }
}

fn bounded(log: f64) -> f64 {
    (STRETCH * log).clamp(-LIMIT, LIMIT).exp()
}

fn tree_inputs(clues: &Clues<'_>) -> Mat<f64> {
    let gaps: Vec<f64> = clues.disagreement.iter().map(|d| d.abs()).collect();
    beside(&[clues.tree_inputs, column(clues.mean), column(&gaps)])
}

/// The columns that vary most with the sizes, or all of them if they are few.
fn telling_columns(x: MatRef<'_, f64>, sizes: &[f64]) -> Vec<usize> {
    let centre = moments(sizes).0;
    let centred: Vec<f64> = sizes.iter().map(|size| size - centre).collect();
    let covariances = times(x.transpose(), &centred);
    let mut columns: Vec<usize> = (0..x.ncols()).collect();
    columns.sort_by(|&a, &b| covariances[b].abs().total_cmp(&covariances[a].abs()));
    columns.truncate(MAX_COORDINATES);
    columns
}

/// The held-out loss; then the coefficients, and each row's held-out fit. Fisher scoring has constant
/// weights here, so every step is the same ridge regression.
fn gamma_regression(path: &RidgePath, sizes: &[f64], penalty: f64) -> (f64, (Vec<f64>, Vec<f64>)) {
    let step = |size: f64, fit: f64| f64::from(Loss::Gamma.step(size as f32, fit as f32));
    let working = |fits: &[f64]| -> Vec<f64> {
        sizes.iter().zip(fits).map(|(&size, &fit)| fit + step(size, fit)).collect()
    };
    let mut fits = vec![0.0; sizes.len()];
    for _ in 0..8 {
        let target = path.coefficients(column(&working(&fits)), penalty);
        let target = times(path.scores.as_ref(), target.col_as_slice(0));
        // Full steps overshoot where a size is far above its fit.
        fits.iter_mut().zip(target).for_each(|(fit, target)| *fit += 0.7 * (target - *fit));
    }
    let response = working(&fits);
    let errors = path.held_out(column(&response), penalty).errors;
    let held_out: Vec<f64> = response
        .iter()
        .zip(errors.col(0).iter())
        .map(|(y, e)| (y - e).clamp(-10.0, 10.0))
        .collect();
    let loss =
        mean(sizes.iter().zip(&held_out).map(|(size, fit)| fit + (size * (-fit).exp()).min(20.0)));
    let coefficients = path.coefficients(column(&response), penalty).col_as_slice(0).to_vec();
    (loss, (coefficients, held_out))
}
