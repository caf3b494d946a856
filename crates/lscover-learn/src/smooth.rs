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
use crate::likelihood::{Scales, scale_columns};
use crate::matrix::{beside, by_tiles, select_rows, to_array, view};
use crate::pilot::Sample;
use crate::ridge::RidgePath;

const MAX_LANDMARKS: usize = 500;
const CANDIDATES: usize = 800;
/// A direction is dropped if the pilot's sum of squares along it is below this share of the penalty.
const NEGLIGIBLE: f64 = 0.03;
const PIVOT: f64 = 0.3;

/// A design row is `[lines, bends, kernel at each landmark] × loadings − centre`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SmoothFeatures {
    /// Multiplies each coordinate before distances are taken.
    inverse_lengths: Vec<f64>,
    /// One a row, in the multiplied coordinates.
    landmarks: Array2<f64>,
    /// Scaled so that one ridge penalty on all the features is the Gaussian process's prior.
    loadings: Array2<f64>,
    /// Makes each feature's mean over the pilot 0.
    centre: Vec<f64>,
}

impl SmoothFeatures {
    /// The features, and the pilot's regression on them.
    pub fn fit(encoded: &Encoded, scales: &Scales, sample: &Sample) -> (Self, RidgePath) {
        let (rows, noise) = (sample.len(), scales.noise_variance());
        let points = scale_columns(encoded.coordinates.values.as_ref(), &scales.inverse_lengths);
        let unexplained = PIVOT * noise / scales.amplitude.powi(2) / (rows as f64).sqrt();
        let (landmarks, root) = landmarks(points.subrows(0, rows.min(CANDIDATES)), unexplained);
        let root = root / scales.amplitude;

        let additive = scales.additive_scales.len();
        let whitened = by_tiles(rows, additive + landmarks.nrows(), |first, length| {
            let [lines, bends] =
                [&encoded.lines, &encoded.bends].map(|terms| terms.values.subrows(first, length));
            let plain = scale_columns(beside(&[lines, bends]).as_ref(), &scales.additive_scales);
            let mut bumps = matern(landmarks.as_ref(), points.subrows(first, length));
            solve_lower_triangular_in_place(root.as_ref(), bumps.as_mut(), Par::Seq);
            beside(&[plain.as_ref(), bumps.transpose()])
        });
        let path =
            RidgePath::new(whitened, &sample.weights, true, &sample.folds, NEGLIGIBLE * noise);

        let mut loadings = path.axes.clone();
        let (plain, bumps) = loadings.split_at_row_mut(additive);
        for (mut row, &scale) in plain.row_iter_mut().zip(&scales.additive_scales) {
            row *= faer::Scale(scale);
        }
        solve_upper_triangular_in_place(root.transpose(), bumps, Par::Seq);
        let features = Self {
            inverse_lengths: scales.inverse_lengths.clone(),
            landmarks: to_array(landmarks.as_ref()),
            loadings: to_array(loadings.as_ref()),
            centre: crate::matrix::times(path.axes.transpose(), &path.centre),
        };
        (features, path)
    }

    /// The lines alone, as they are: for a pilot too small to choose anything.
    pub fn lines(encoded: &Encoded) -> Self {
        let [coordinates, lines, bends] = encoded.widths();
        Self {
            inverse_lengths: vec![0.0; coordinates],
            landmarks: Array2::zeros((0, coordinates)),
            loadings: Array2::from_shape_fn((lines + bends, lines), |(i, j)| f64::from(i == j)),
            centre: vec![0.0; lines],
        }
    }

    pub fn width(&self) -> usize {
        self.centre.len()
    }

    pub fn of(&self, encoded: &Encoded) -> Mat<f64> {
        let points = scale_columns(encoded.coordinates.values.as_ref(), &self.inverse_lengths);
        let bumps = matern(points.as_ref(), view(&self.landmarks));
        let parts = [encoded.lines.values.as_ref(), encoded.bends.values.as_ref(), bumps.as_ref()];
        let mut features = beside(&parts) * view(&self.loadings);
        for (j, centre) in self.centre.iter().enumerate() {
            features.col_as_slice_mut(j).iter_mut().for_each(|value| *value -= centre);
        }
        features
    }

    pub fn validate(&self, encoded: &Encoded) -> Result<()> {
        let [coordinates, lines, bends] = encoded.widths();
        let sound = self.inverse_lengths.len() == coordinates
            && self.landmarks.ncols() == coordinates
            && self.landmarks.nrows() <= self.loadings.nrows()
            && self.loadings.dim() == (lines + bends + self.landmarks.nrows(), self.width())
            && self.loadings.nrows() <= 100_000
            && moderate(self.inverse_lengths.iter().chain(&self.centre))
            && moderate(self.landmarks.iter().chain(&self.loadings));
        intact("smooth features", sound)
    }
}

/// Picks the point whose kernel those before it explain least, again and again, until no more than
/// `unexplained` is left of any. Returns the points, and the Cholesky factor of their kernel.
fn landmarks(points: MatRef<'_, f64>, unexplained: f64) -> (Mat<f64>, Mat<f64>) {
    let count = points.nrows();
    let mut kernel = matern(points, points);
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
    let kept = (0..rank).take_while(|&j| kernel[(j, j)].powi(2) > unexplained.max(1e-7)).count();
    (select_rows(points, &order[..kept]), kernel.submatrix(0, 0, kept, kept).to_owned())
}
