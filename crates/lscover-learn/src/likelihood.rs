//! The marginal likelihood of a Gaussian process on one block of rows, and its gradient.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};
use lscover::kernels::vectorised;

use crate::kernel::{RHO, decay, distance, row_squares};
use crate::matrix::{gram, times};

/// Keeps the covariance positive definite when the response has no noise.
const JITTER: f64 = 1e-6;

/// The scales of the covariance, or the derivatives by their logarithms. Between two rows it is
///
/// ```text
/// 1 + amplitude² · matern(coordinates ∘ inverse_lengths) + Σ (additive ∘ additive_scales)²
///   + group² [same group] + noise² / weight [same row]
/// ```
#[derive(Clone, Debug)]
pub(crate) struct Scales {
    pub inverse_lengths: Vec<f64>,
    pub additive_scales: Vec<f64>,
    pub amplitude: f64,
    pub group: f64,
    pub noise: f64,
}

impl Scales {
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

pub(crate) fn scale_columns(x: faer::MatRef<'_, f64>, scales: &[f64]) -> Mat<f64> {
    x * faer::ColRef::from_slice(scales).as_diagonal()
}

impl Block {
    /// Minus the log likelihood, and its derivatives; `None` if the covariance has no factor.
    pub fn deviance(&self, scales: &Scales) -> Option<(f64, Scales)> {
        let rows = self.response.len();
        let points = scale_columns(self.coordinates.as_ref(), &scales.inverse_lengths);
        let features = scale_columns(self.additive.as_ref(), &scales.additive_scales);
        let variance = scales.amplitude.powi(2);

        // Only the lower triangles are filled.
        let (mut kernel, squares) = (gram(points.transpose()), row_squares(points.as_ref()));
        let (mut covariance, mut decays) = (gram(features.transpose()), Mat::zeros(rows, rows));
        let rho = RHO;
        for j in 0..rows {
            let kernel = &mut kernel.col_as_slice_mut(j)[j..];
            let covariance = &mut covariance.col_as_slice_mut(j)[j..];
            let decays = &mut decays.col_as_slice_mut(j)[j..];
            let (own, squares) = (squares[j], &squares[j..]);
            vectorised(
                #[inline(always)]
                || {
                    let cells = kernel.iter_mut().zip(decays).zip(covariance.iter_mut());
                    for (((kernel, decayed), covariance), square) in cells.zip(squares) {
                        let r = distance(*square, own, *kernel);
                        *decayed = variance * decay(r);
                        *kernel = (1.0 + rho * r) * *decayed;
                        *decayed *= rho + (1.0 - rho) / r.max(1e-4);
                        *covariance += *kernel + 1.0;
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
        let mut amplitude = 0.0;
        for j in 0..rows {
            let slope = slope.col_as_slice_mut(j);
            slope.iter_mut().zip(&dual).for_each(|(slope, other)| *slope -= dual[j] * other);
            let (kernel, decays) = (kernel.col(j), &mut decays.col_as_slice_mut(j)[j..]);
            let below = faer::ColRef::from_slice(&slope[j..]).transpose() * kernel.get(j..);
            amplitude += 2.0 * below - slope[j] * kernel[j];
            decays.iter_mut().zip(&slope[j..]).for_each(|(decayed, slope)| *decayed *= slope);
            decays[0] = 0.0;
        }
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
            amplitude,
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
