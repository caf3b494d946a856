//! The smooth features: lines, bends and the kernel at landmarks, turned onto their principal axes.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, MatRef, Par};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::encoding::Encoded;
use crate::error::{Result, intact, moderate};
use crate::kernel::matern;
use crate::likelihood::Scales;
use crate::matrix::{
    beside, by_tiles, column, row_squares, scale_columns, select_rows, times, to_array, view,
};
use crate::pilot::Sample;
use crate::ridge::RidgePath;

/// The design's width, and so the time of the fit, grows with the landmarks.
const MAX_LANDMARKS: usize = 500;
/// They are picked from among this many rows.
const CANDIDATES: usize = 800;
/// A landmark is kept if what it adds, summed over its share of the rows, is this much of the noise.
const WORTHWHILE: f64 = 0.7;
/// An axis is dropped if the pilot's sum of squares along it is below this share of the noise.
const NEGLIGIBLE: f64 = 0.15;

/// A design row is `[lines, bends, kernel at each landmark] × loadings − centre`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SmoothFeatures {
    /// Multiplies each coordinate before distances are taken.
    inverse_lengths: Vec<f64>,
    /// From 0 to 1. The kernel at distance `r` is `(1 + smoothness·r) e^(−r)`.
    smoothness: f64,
    /// One a row, in the multiplied coordinates.
    landmarks: Array2<f64>,
    /// Scaled so that one ridge penalty on all the features is the Gaussian process's prior.
    loadings: Array2<f64>,
    /// Makes each feature's mean over the pilot 0.
    centre: Vec<f64>,
    /// The prior standard deviation of the coefficient of each line and bend.
    additive_scales: Vec<f64>,
    /// A row's prior covariance with the pilot's mean is `[lines, bends, kernel] × mean_loadings`.
    mean_loadings: Vec<f64>,
    /// The kernel's prior variance, plus that of the pilot's mean.
    base_variance: f64,
}

impl SmoothFeatures {
    /// The features, the pilot's regression on them, and what they leave out of each of its rows.
    pub fn fit(encoded: &Encoded, scales: &Scales, sample: &Sample) -> (Self, RidgePath, Vec<f64>) {
        let (rows, noise) = (sample.len(), scales.noise_variance());
        let points = scale_columns(encoded.coordinates.values.as_ref(), &scales.inverse_lengths);
        let smoothness = scales.smoothness();
        let least_gain = WORTHWHILE * noise / scales.amplitude.powi(2) / rows as f64;
        let (landmarks, root) =
            landmarks(points.subrows(0, rows.min(CANDIDATES)), smoothness, least_gain);
        let root = root / scales.amplitude;

        let additive = scales.additive_scales.len();
        let whitened = by_tiles(rows, additive + landmarks.nrows(), |first, length| {
            let [lines, bends] =
                [&encoded.lines, &encoded.bends].map(|terms| terms.values.subrows(first, length));
            let plain = scale_columns(beside(&[lines, bends]).as_ref(), &scales.additive_scales);
            let mut bumps = matern(landmarks.as_ref(), points.subrows(first, length), smoothness);
            solve_lower_triangular_in_place(root.as_ref(), bumps.as_mut(), Par::Seq);
            beside(&[plain.as_ref(), bumps.transpose()])
        });
        let explained = row_squares(whitened.subcols(additive, landmarks.nrows()));
        let path =
            RidgePath::new(whitened, &sample.weights, true, &sample.folds, NEGLIGIBLE * noise);

        let mut loadings = beside(&[path.axes.as_ref(), column(&path.centre)]);
        let (plain, bumps) = loadings.split_at_row_mut(additive);
        for (mut row, &scale) in plain.row_iter_mut().zip(&scales.additive_scales) {
            row *= faer::Scale(scale);
        }
        solve_upper_triangular_in_place(root.transpose(), bumps, Par::Seq);
        let features = Self {
            inverse_lengths: scales.inverse_lengths.clone(),
            smoothness,
            landmarks: to_array(landmarks.as_ref()),
            loadings: to_array(loadings.subcols(0, path.axes.ncols())),
            additive_scales: scales.additive_scales.clone(),
            mean_loadings: loadings.col_as_slice(path.axes.ncols()).to_vec(),
            base_variance: scales.amplitude.powi(2)
                + path.centre.iter().map(|c| c * c).sum::<f64>(),
            centre: times(path.axes.transpose(), &path.centre),
        };
        let left_out =
            |i: usize| (scales.amplitude.powi(2) - explained[i] + path.dropped[i]).max(0.0);
        let left_out = (0..rows).map(left_out).collect();
        (features, path, left_out)
    }

    /// The lines alone, as they are: for a pilot too small to choose anything.
    pub fn lines(encoded: &Encoded) -> Self {
        let [coordinates, lines, bends] = encoded.widths();
        Self {
            inverse_lengths: vec![0.0; coordinates],
            smoothness: 1.0,
            landmarks: Array2::zeros((0, coordinates)),
            loadings: Array2::from_shape_fn((lines + bends, lines), |(i, j)| f64::from(i == j)),
            centre: vec![0.0; lines],
            additive_scales: vec![0.0; lines + bends],
            mean_loadings: vec![0.0; lines + bends],
            base_variance: 0.0,
        }
    }

    pub fn width(&self) -> usize {
        self.centre.len()
    }

    /// The features of some rows, and the lines, bends and kernels that they are made of.
    pub fn of(&self, encoded: &Encoded) -> (Mat<f64>, Mat<f64>) {
        let points = scale_columns(encoded.coordinates.values.as_ref(), &self.inverse_lengths);
        let bumps = matern(points.as_ref(), view(&self.landmarks), self.smoothness);
        let parts = [encoded.lines.values.as_ref(), encoded.bends.values.as_ref(), bumps.as_ref()];
        let raw = beside(&parts);
        let mut features = &raw * view(&self.loadings);
        for (j, centre) in self.centre.iter().enumerate() {
            features.col_as_slice_mut(j).iter_mut().for_each(|value| *value -= centre);
        }
        (features, raw)
    }

    /// The prior variance of each row that its features leave out, from what [`Self::of`] gave.
    pub fn left_out(&self, features: &Mat<f64>, raw: &Mat<f64>) -> Vec<f64> {
        let additive =
            scale_columns(raw.subcols(0, self.additive_scales.len()), &self.additive_scales);
        let (own, kept) = (row_squares(additive.as_ref()), row_squares(features.as_ref()));
        let shared = times(raw.as_ref(), &self.mean_loadings);
        let left_out =
            |i: usize| (self.base_variance + own[i] - 2.0 * shared[i] - kept[i]).max(0.0);
        (0..raw.nrows()).map(left_out).collect()
    }

    pub fn validate(&self, encoded: &Encoded) -> Result<()> {
        let [coordinates, lines, bends] = encoded.widths();
        let sound = self.inverse_lengths.len() == coordinates
            && (0.0..=1.0).contains(&self.smoothness)
            && self.landmarks.ncols() == coordinates
            && self.loadings.ncols() == self.width()
            && self.loadings.nrows().checked_sub(lines + bends) == Some(self.landmarks.nrows())
            && self.additive_scales.len() == lines + bends
            && self.mean_loadings.len() == self.loadings.nrows()
            && moderate(self.additive_scales.iter().chain(&self.mean_loadings))
            && moderate([&self.base_variance])
            && moderate(self.inverse_lengths.iter().chain(&self.centre))
            && moderate(self.landmarks.iter().chain(&self.loadings));
        intact("smooth features", sound)
    }
}

/// The factor on a row's spread for the prior variance that its features leave out, as they do far
/// from every landmark. Leverage accounts for the rest of that variance.
pub(crate) fn widening(left_out: f64, noise_variance: f64) -> f64 {
    (1.0 + left_out / noise_variance).sqrt().min(100.0)
}

/// Picks the point whose kernel those before it explain least, again and again, while that part
/// exceeds `least_gain` times their number. Returns the points, and the Cholesky factor of their kernel.
fn landmarks(points: MatRef<'_, f64>, smoothness: f64, least_gain: f64) -> (Mat<f64>, Mat<f64>) {
    let count = points.nrows();
    let mut kernel = matern(points, points, smoothness);
    let (mut order, mut inverse) = (vec![0_usize; count], vec![0; count]);
    let scratch = cholesky_in_place_scratch::<usize, f64>(count, Par::Seq, Default::default());
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    let found = cholesky_in_place(
        kernel.as_mut(),
        &mut order,
        &mut inverse,
        Par::Seq,
        stack,
        Default::default(),
    );
    let rank = found.map_or(0, |(info, _)| info.rank).min(MAX_LANDMARKS);
    let kept = (0..rank)
        .take_while(|&j| kernel[(j, j)].powi(2) > (least_gain * j as f64).max(1e-7))
        .count();
    (select_rows(points, &order[..kept]), kernel.submatrix(0, 0, kept, kept).to_owned())
}
