//! The steps of learning, in order.

use faer::Mat;
use ndarray::Array2;

use crate::boosting::{Loss, boost};
use crate::encoding::{Encoded, Encoding};
use crate::error::{Error, Result};
use crate::learned::{CrossFitted, Learned};
use crate::matrix::{beside, column, mean, moments, quantile, sorted, to_array};
use crate::pilot::{PilotRows, Sample};
use crate::response::{Intervals, choose_map};
use crate::ridge::RidgePath;
use crate::smooth::SmoothFeatures;
use crate::spread::{Clues, Spread};
use crate::trees::Trees;
use crate::tuning::Posterior;
use crate::warp::Warp;

/// A smaller pilot would choose at random, and gets a linear model with [`LIGHT_RIDGE`] instead.
const MIN_ROWS: usize = 12;
const LIGHT_RIDGE: f64 = 0.01;
/// A pilot row whose error is more than this many times the usual one loses weight.
const OUTLIER: f64 = 4.0;
const TREE_BASE: f64 = 0.0;
const DSCALE: f64 = 3.0;
const RIDGEX: f64 = 1.0;
const REMAP: f64 = 1.0;
const WPOW: f64 = 1.0;

impl Learned {
    /// Learns from the pilot. The same rows and seed give the same model on any number of threads.
    ///
    /// `proceed` is told the share of the work that is done, and cancels by returning `false`.
    /// Fails then, on arrays whose shapes disagree, and on a response or weight that is not finite.
    pub fn fit(
        pilot: &PilotRows<'_>,
        seed: u64,
        proceed: &(dyn Fn(f64) -> bool + Sync),
    ) -> Result<Self> {
        let stage = |from: f64, to: f64| move |done: f64| proceed(from + done * (to - from));
        let sample = Sample::of(pilot)?;
        let straight = Warp::straight(&sample.y);
        let plain = straight.tamed(&sample.y);
        let (encoding, effects) = Encoding::fit(pilot.inputs, &sample, &plain);
        let encoded = encoding.encode(sample.x.as_ref(), effects.as_ref());
        if sample.len() < MIN_ROWS || moments(&plain).1 < 1e-6 {
            return Ok(Self::linear(straight, encoding, &encoded, &sample));
        }

        // A linear model makes the first choice of a map, and is the yardstick for the width.
        let walled = straight.clone().walled(&sample.y);
        let lines = RidgePath::new(
            encoded.lines.values.clone(),
            &sample.weights,
            true,
            &sample.folds,
            1e-3,
        );
        let penalty = lines.best_penalty(column(&plain), lines.all_penalties().step_by(2));
        let map = choose_map(&walled, &lines, penalty, &sample);
        let z = map.tamed(&sample.y);
        let noise = moments(lines.held_out(column(&z), penalty).errors.col_as_slice(0)).1;
        let linear_errors = lines.held_out(column(&plain), penalty).errors;
        drop(lines);

        let posterior = Posterior::new(&encoded, &sample, &z, (0.7 * noise).clamp(1e-3, 1.0));
        let scales = posterior.mode(&stage(0.05, 0.4))?;
        let (smooth, path) = SmoothFeatures::fit(&encoded, &scales, &sample);
        let penalties = || (-2..=5).rev().map(|power| scales.noise_variance() * 2_f64.powi(power));
        let response = if REMAP > 0.0 {
            choose_map(&walled, &path, path.best_penalty(column(&z), penalties()), &sample)
        } else {
            map
        };
        let z = response.tamed(&sample.y);
        let penalty = path.best_penalty(column(&z), penalties());
        let held_out = path.held_out(column(&z), penalty);
        let mut errors = held_out.errors.col_as_slice(0).to_vec();

        let tree_inputs = beside(&[sample.x.as_ref(), effects.as_ref()]);
        let setting = (Loss::Squared, &sample.folds, seed);
        let target: Vec<f64> =
            z.iter().zip(&errors).map(|(z, e)| z - TREE_BASE * (z - e)).collect();
        let (trees, grown) =
            boost(&tree_inputs, &target, &sample.weights, setting, &stage(0.6, 0.9))?;
        let disagreement: Vec<f64> =
            (0..z.len()).map(|i| grown[i] - (1.0 - TREE_BASE) * (z[i] - errors[i])).collect();
        let product = |other: &[f64]| {
            mean((0..z.len()).map(|i| sample.weights[i] * disagreement[i] * other[i]))
        };
        let tree_share = (product(&errors) / product(&disagreement).max(1e-30)).clamp(0.0, 1.0);
        errors.iter_mut().zip(&disagreement).for_each(|(error, d)| *error -= tree_share * d);

        // The intervals widen with leverage and with a low weight of their own accord.
        let known: Vec<f64> = held_out
            .room
            .iter()
            .zip(&sample.weights)
            .map(|(room, w)| (room * w).sqrt().recip())
            .collect();
        let studentised: Vec<f64> =
            errors.iter().zip(&known).map(|(error, known)| error / known).collect();
        let clues = Clues {
            mean: &z.iter().zip(&errors).map(|(z, error)| z - error).collect::<Vec<_>>(),
            disagreement: &disagreement,
            coordinates: encoded.coordinates.values.as_ref(),
            tree_inputs: tree_inputs.as_ref(),
        };
        let (spread, spreads) =
            Spread::fit(&clues, &studentised, (&sample.folds, !seed), &stage(0.9, 1.0))?;

        // An outlier is judged by its true response, of which `z` has only the tamed value.
        let sizes: Vec<f64> = (0..z.len())
            .map(|i| (response.forward(sample.y[i]) - clues.mean[i]).abs() / known[i] / spreads[i])
            .collect();
        let limit = OUTLIER * (quantile(&sorted(sizes.iter().copied()), 0.9) / 1.645).max(1e-9);
        let weights: Vec<f64> = sizes
            .iter()
            .zip(&spreads)
            .map(|(size, s)| (s.powf(WPOW) * (size / limit).max(1.0)).powi(-2))
            .collect();

        let width = |map, z, errors, spreads: Vec<f64>| {
            Intervals { map, z, errors, spreads: &spreads }.width_and_miss(0.9).0
        };
        let learnt =
            width(&response, &z, &errors, known.iter().zip(&spreads).map(|(a, b)| a * b).collect());
        let even = sample.weights.iter().map(|weight| weight.sqrt().recip()).collect();
        let relative_width = learnt / width(&straight, &plain, linear_errors.col_as_slice(0), even);
        if !proceed(1.0) {
            return Err(Error::Cancelled);
        }
        Ok(Self {
            smooth_coefficients: path.coefficients(column(&z), penalty).col_as_slice(0).to_vec(),
            ridge: (RIDGEX * penalty * sample.mean_weight / mean(spreads.iter().map(|s| s * s)))
                .clamp(1e-300, 1e300),
            disagreement_scale: DSCALE,
            tree_base: TREE_BASE,
            cross_fitted: by_position(pilot.y.len(), &sample, &effects, &disagreement, &weights),
            reference_rows: reference_rows(&sample),
            relative_width: relative_width.is_finite().then_some(relative_width),
            response,
            encoding,
            smooth,
            trees,
            tree_share,
            spread,
        })
    }

    fn linear(response: Warp, encoding: Encoding, encoded: &Encoded, sample: &Sample) -> Self {
        let smooth = SmoothFeatures::lines(encoded);
        Self {
            response,
            encoding,
            smooth_coefficients: vec![0.0; smooth.width() + 1],
            smooth,
            trees: Trees::default(),
            tree_share: 0.0,
            tree_base: 0.0,
            disagreement_scale: 0.0,
            spread: Spread::constant(),
            ridge: LIGHT_RIDGE * sample.mean_weight.max(1e-298),
            cross_fitted: CrossFitted::default(),
            reference_rows: reference_rows(sample),
            relative_width: None,
        }
    }
}

/// Puts the sample's values at their rows' positions in the pilot.
fn by_position(
    rows: usize,
    sample: &Sample,
    effects: &Mat<f64>,
    disagreement: &[f64],
    weights: &[f64],
) -> CrossFitted {
    let mut all = CrossFitted {
        effects: Array2::zeros((rows, effects.ncols())),
        disagreement: vec![0.0; rows],
        weights: vec![1.0; rows],
    };
    for (i, &position) in sample.positions.iter().enumerate() {
        (0..effects.ncols()).for_each(|j| all.effects[(position, j)] = effects[(i, j)]);
        (all.disagreement[position], all.weights[position]) = (disagreement[i], weights[i]);
    }
    all
}

/// Measuring importance evaluates these rows once for each input, so many inputs get fewer.
fn reference_rows(sample: &Sample) -> Array2<f64> {
    let rows = (8000 / sample.x.ncols().max(1)).clamp(16, 256).min(sample.len());
    to_array(sample.x.subrows(0, rows))
}
