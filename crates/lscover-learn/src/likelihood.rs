//! The marginal likelihood of a Gaussian process on one block of rows, and its gradient.

use faer::linalg::solvers::DenseSolveCore;
use faer::{ColRef, Mat, RowRef, Side};
use lscover::kernels::vectorised;

use crate::kernel::{decay, distance};
use crate::matrix::{gram, row_squares, scale_columns, times};

/// Keeps the covariance positive definite when the response has no noise.
const JITTER: f64 = 1e-6;

/// The scales of the covariance, or the derivatives by their logarithms. Between two rows it is
///
/// ```text
/// 1 + amplitude² · kernel(coordinates ∘ inverse_lengths) + Σ (additive ∘ additive_scales)²
///   + group² [same group] + noise² / weight [same row]
/// ```
#[derive(Clone, Debug)]
pub(crate) struct Scales {
    pub inverse_lengths: Vec<f64>,
    pub additive_scales: Vec<f64>,
    pub amplitude: f64,
    /// The odds on the rougher of the kernel's two parts.
    pub roughness: f64,
    pub group: f64,
    pub noise: f64,
}

impl Scales {
    pub fn smoothness(&self) -> f64 {
        (1.0 + self.roughness).recip()
    }

    pub fn noise_variance(&self) -> f64 {
        self.noise.powi(2) + JITTER
    }
}

pub(crate) struct Block {
    pub coordinates: Mat<f64>,
    pub additive: Mat<f64>,
    pub response: Vec<f64>,
    pub weights: Vec<f64>,
    pub groups: Option<Vec<usize>>,
}

impl Block {
    /// Minus the log likelihood, and its derivatives; `None` if the covariance has no factor.
    pub fn deviance(&self, scales: &Scales) -> Option<(f64, Scales)> {
        let rows = self.response.len();
        let points = scale_columns(self.coordinates.as_ref(), &scales.inverse_lengths);
        let features = scale_columns(self.additive.as_ref(), &scales.additive_scales);
        let variance = scales.amplitude.powi(2);

        // Only the lower triangles are filled.
        let (mut distances, squares) = (gram(points.transpose()), row_squares(points.as_ref()));
        let (mut covariance, mut decays) = (gram(features.transpose()), Mat::zeros(rows, rows));
        let smoothness = scales.smoothness();
        for j in 0..rows {
            let distances = &mut distances.col_as_slice_mut(j)[j..];
            let covariance = &mut covariance.col_as_slice_mut(j)[j..];
            let decays = &mut decays.col_as_slice_mut(j)[j..];
            let (own, squares) = (squares[j], &squares[j..]);
            vectorised(
                #[inline(always)]
                || {
                    let cells = distances.iter_mut().zip(decays).zip(covariance.iter_mut());
                    for (((r, decayed), covariance), square) in cells.zip(squares) {
                        *r = distance(*square, own, *r);
                        *decayed = variance * decay(*r);
                        *covariance += (1.0 + smoothness * *r) * *decayed + 1.0;
                    }
                },
            );
            covariance[0] += scales.noise.powi(2) / self.weights[j] + JITTER;
        }
        self.for_grouped_pairs(|i, j| covariance[(i, j)] += scales.group.powi(2));

        let factor = covariance.llt(Side::Lower).ok()?;
        let mut slope = factor.inverse();
        let dual = times(slope.as_ref(), &self.response);
        let fit: f64 = dual.iter().zip(&self.response).map(|(dual, y)| dual * y).sum();
        let volume: f64 = factor.L().diagonal().column_vector().iter().map(|d| d.ln()).sum();

        // `slope` becomes twice the derivative by the covariance.
        let (mut rough, mut smooth) = (0.0, 0.0);
        for j in 0..rows {
            let (slope, own) = (slope.col_as_slice_mut(j), dual[j]);
            let (distances, decays) =
                (&distances.col_as_slice(j)[j..], &mut decays.col_as_slice_mut(j)[j..]);
            vectorised(
                #[inline(always)]
                || {
                    slope.iter_mut().zip(&dual).for_each(|(slope, other)| *slope -= own * other);
                    decays
                        .iter_mut()
                        .zip(&slope[j..])
                        .for_each(|(decayed, slope)| *decayed *= slope);
                },
            );
            // Each pair off the diagonal stands for two.
            decays[0] /= 2.0;
            rough += 2.0 * ColRef::from_slice(decays).sum();
            smooth +=
                2.0 * smoothness * (RowRef::from_slice(decays) * ColRef::from_slice(distances));
            vectorised(
                #[inline(always)]
                || {
                    for (decayed, r) in decays.iter_mut().zip(distances) {
                        *decayed *= smoothness + (1.0 - smoothness) / r;
                    }
                },
            );
            decays[0] = 0.0;
        }
        // Each pair's pull on its squared distance.
        let pairs = &decays + decays.transpose();
        let (pulled, totals) = (&pairs * &points, times(pairs.as_ref(), &vec![1.0; rows]));
        let length = |j| {
            let cells = points.col_as_slice(j).iter().zip(pulled.col_as_slice(j)).zip(&totals);
            cells.map(|((point, pulled), total)| point * (pulled - total * point)).sum()
        };
        let pushed = &slope * &features;
        let mut group = 0.0;
        self.for_grouped_pairs(|i, j| group += slope[(i, j)] * if i == j { 1.0 } else { 2.0 });
        let noise: f64 = (0..rows).map(|i| slope[(i, i)] / self.weights[i]).sum();
        let derivatives = Scales {
            inverse_lengths: (0..points.ncols()).map(length).collect(),
            additive_scales: (0..features.ncols())
                .map(|j| features.col(j).transpose() * pushed.col(j))
                .collect(),
            amplitude: rough + smooth,
            roughness: -(1.0 - smoothness) * smooth / 2.0,
            group: group * scales.group.powi(2),
            noise: noise * scales.noise.powi(2),
        };
        Some((fit / 2.0 + volume, derivatives))
    }

    /// Visits each pair `i ≥ j` of rows of one group.
    fn for_grouped_pairs(&self, mut visit: impl FnMut(usize, usize)) {
        let Some(groups) = &self.groups else { return };
        for j in 0..groups.len() {
            (j..groups.len()).filter(|&i| groups[i] == groups[j]).for_each(|i| visit(i, j));
        }
    }
}
