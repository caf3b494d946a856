//! The steps of learning, in order.

use faer::Mat;
use ndarray::Array2;

use crate::boosting::boost;
use crate::encoding::{Encoded, Encoding};
use crate::error::{Error, Result};
use crate::growing::Loss;
use crate::learned::{CrossFitted, Learned};
use crate::matrix::{beside, column, mean, moments, quantile, sorted, to_array};
use crate::pilot::{PilotRows, Sample};
use crate::response::{Intervals, choose_map};
use crate::ridge::RidgePath;
use crate::smooth::{SmoothFeatures, widening};
use crate::spread::{Clues, Spread};
use crate::trees::Trees;
use crate::tuning::{Posterior, Start};
use crate::warp::Warp;

/// A smaller pilot would choose at random, and gets a linear model with [`LIGHT_RIDGE`] instead.
const MIN_ROWS: usize = 12;
const LIGHT_RIDGE: f64 = 0.01;
/// The trees start from this share of the smooth fit: enough to spare them its trends, and little
/// enough that their errors are their own.
const HEAD_START: f64 = 0.5;
/// A pilot row loses weight once its error is more than this many standard deviations.
const OUTLIER: f64 = 4.0;
/// The penalty is chosen with even weights, which are noisier than those of the final fit.
const WEIGHTED_PENALTY: f64 = 0.7;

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
        let reached = |done: f64| if proceed(done) { Ok(()) } else { Err(Error::Cancelled) };
        let sample = Sample::of(pilot)?;
        let rows = 0..sample.len();
        let straight = Warp::straight(&sample.y);
        let plain = straight.tamed(&sample.y);
        let (encoding, effects) = Encoding::fit(pilot.inputs, &sample, &plain);
        let encoded = encoding.encode(sample.x.as_ref(), effects.as_ref());
        reached(0.02)?;
        if sample.len() < MIN_ROWS || moments(&plain).1 < 1e-6 {
            return Ok(Self::linear(straight, encoding, &encoded, &sample));
        }

        let walled = straight.clone().walled(&sample.y);
        let (z, start, linear_width) = first_look(&encoded, &sample, &straight, &walled);
        let scales = Posterior::new(&encoded, &sample, &z, start).mode(&stage(0.05, 0.35))?;
        let (smooth, path, left_out) = SmoothFeatures::fit(&encoded, &scales, &sample);
        reached(0.55)?;

        // The landmarks leave out some of the signal, which then acts as more noise.
        let penalties: Vec<f64> =
            (-2..=7).rev().map(|power| scales.noise_variance() * 2_f64.powi(power)).collect();
        let response =
            choose_map(&walled, &path, path.best_penalty(column(&z), &penalties), &sample);
        let z = response.tamed(&sample.y);
        let penalty = path.best_penalty(column(&z), &penalties);
        let held_out = path.held_out(column(&z), penalty);
        let mut errors = held_out.errors.col_as_slice(0).to_vec();

        let tree_inputs = beside(&[sample.x.as_ref(), effects.as_ref()]);
        let targets: Vec<f64> =
            rows.clone().map(|i| z[i] - HEAD_START * (z[i] - errors[i])).collect();
        let setting = (Loss::Squared, &sample.folds, seed);
        let (trees, grown) =
            boost(&tree_inputs, &targets, &sample.weights, setting, &stage(0.6, 0.85))?;
        let disagreement: Vec<f64> =
            rows.clone().map(|i| grown[i] - (1.0 - HEAD_START) * (z[i] - errors[i])).collect();
        let product = |other: &[f64]| {
            mean(rows.clone().map(|i| sample.weights[i] * disagreement[i] * other[i]))
        };
        let tree_share = (product(&errors) / product(&disagreement).max(1e-30)).clamp(0.0, 1.0);
        errors.iter_mut().zip(&disagreement).for_each(|(error, gap)| *error -= tree_share * gap);

        // The spread is what remains once leverage, weight and left-out variance are allowed for.
        let widened: Vec<f64> =
            left_out.iter().map(|&variance| widening(variance, penalty)).collect();
        let known: Vec<f64> = rows
            .clone()
            .map(|i| widened[i] / (held_out.room[i] * sample.weights[i]).sqrt())
            .collect();
        let clues = Clues {
            mean: &rows.clone().map(|i| z[i] - errors[i]).collect::<Vec<_>>(),
            disagreement: &disagreement,
            coordinates: encoded.coordinates.values.as_ref(),
            tree_inputs: tree_inputs.as_ref(),
        };
        let studentised: Vec<f64> = rows.clone().map(|i| errors[i] / known[i]).collect();
        let (spread, spreads) =
            Spread::fit(&clues, &studentised, (&sample.folds, !seed), &stage(0.85, 1.0))?;

        let whole: Vec<f64> = rows.clone().map(|i| known[i] * spreads[i]).collect();
        let intervals = Intervals { map: &response, z: &z, errors: &errors, spreads: &whole };
        let relative_width = intervals.usual_width() / linear_width;
        // With fewer rows, the tuned scales have seen so much of each that the comparison flatters.
        let is_ample = sample.len() >= 10 * (pilot.inputs.len() + 2);
        // An outlier is judged by its true response, of which `z` has only the tamed value.
        let size = |i: usize| (response.forward(sample.y[i]) - clues.mean[i]).abs() / whole[i];
        let excess = excess_over_usual(rows.clone().map(size).collect());
        let weights: Vec<f64> =
            rows.map(|i| (spreads[i] * widened[i] * excess[i]).powi(-2)).collect();
        let mean_variance = mean(spreads.iter().map(|spread| spread * spread));
        reached(1.0)?;
        Ok(Self {
            response,
            encoding,
            smooth,
            smooth_coefficients: path.coefficients(column(&z), penalty).col_as_slice(0).to_vec(),
            noise_variance: penalty,
            trees,
            head_start: HEAD_START,
            tree_share,
            spread,
            ridge: ridge(WEIGHTED_PENALTY * penalty / mean_variance, &sample),
            cross_fitted: by_position(pilot.y.len(), &sample, &effects, &disagreement, &weights),
            reference_rows: reference_rows(&sample),
            relative_width: Some(relative_width).filter(|width| width.is_finite() && is_ample),
        })
    }

    fn linear(response: Warp, encoding: Encoding, encoded: &Encoded, sample: &Sample) -> Self {
        let smooth = SmoothFeatures::lines(encoded);
        Self {
            response,
            encoding,
            smooth_coefficients: vec![0.0; smooth.width() + 1],
            smooth,
            noise_variance: 1.0,
            trees: Trees::default(),
            head_start: 1.0,
            tree_share: 0.0,
            spread: Spread::constant(),
            ridge: ridge(LIGHT_RIDGE, sample),
            cross_fitted: CrossFitted::default(),
            reference_rows: Array2::zeros((0, sample.x.ncols())),
            relative_width: None,
        }
    }
}

/// What a linear model finds: the responses under a first choice of their map, where the search for
/// the scales should start, and its own mean width at level 0.9 with no map.
fn first_look(
    encoded: &Encoded,
    sample: &Sample,
    straight: &Warp,
    walled: &Warp,
) -> (Vec<f64>, Start, f64) {
    let path =
        RidgePath::new(encoded.lines.values.clone(), &sample.weights, true, &sample.folds, 1e-6);
    let plain = straight.tamed(&sample.y);
    let penalty = path.best_penalty(column(&plain), &path.all_penalties());
    let width = Intervals {
        map: straight,
        z: &plain,
        errors: path.held_out(column(&plain), penalty).errors.col_as_slice(0),
        spreads: &sample.weights.iter().map(|weight| weight.sqrt().recip()).collect::<Vec<_>>(),
    }
    .usual_width();
    let z = choose_map(walled, &path, penalty, sample).tamed(&sample.y);
    let errors = path.held_out(column(&z), penalty).errors;
    let squares =
        errors.col(0).iter().zip(&sample.weights).map(|(error, weight)| weight * error * error);
    let noise = mean(squares).sqrt().clamp(1e-3, 1.0);
    (z, Start { noise, slope: noise / penalty.sqrt() }, width)
}

/// By what factor each size is beyond [`OUTLIER`] standard deviations, or 1 if it is not.
fn excess_over_usual(sizes: Vec<f64>) -> Vec<f64> {
    let deviation = quantile(&sorted(sizes.iter().copied()), 0.9) / 1.645;
    sizes.iter().map(|size| (size / (OUTLIER * deviation).max(1e-9)).clamp(1.0, 1e6)).collect()
}

/// The penalty for the rows' own weights, from that for weights whose mean is 1.
fn ridge(penalty: f64, sample: &Sample) -> f64 {
    (penalty * sample.mean_weight).clamp(1e-300, 1e300)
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
