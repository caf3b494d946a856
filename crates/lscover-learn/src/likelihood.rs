//! The marginal likelihood of a Gaussian process on one block of rows, and its gradient.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::cholesky::llt::solve::solve_in_place;
use faer::linalg::matmul::triangular::BlockStructure::{
    Rectangular, TriangularLower, TriangularUpper,
};
use faer::linalg::matmul::triangular::matmul;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, ColMut, ColRef, Mat, Par, RowRef};
use lscover::kernels::vectorised;

use crate::kernel::{decay, distance};
use crate::matrix::{gram_into, row_squares, scale_columns};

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

/// A block's square matrices, which every evaluation uses again. Only their lower triangles count.
pub(crate) struct Workspace([Mat<f64>; 4]);

impl Block {
    pub fn workspace(&self) -> Workspace {
        Workspace([(); 4].map(|()| Mat::zeros(self.response.len(), self.response.len())))
    }

    /// Minus the log likelihood, and its derivatives; `None` if the covariance has no factor.
    pub fn deviance(&self, scales: &Scales, workspace: &mut Workspace) -> Option<(f64, Scales)> {
        let [distances, decays, covariance, spare] = &mut workspace.0;
        let rows = self.response.len();
        let points = scale_columns(self.coordinates.as_ref(), &scales.inverse_lengths);
        let features = scale_columns(self.additive.as_ref(), &scales.additive_scales);
        let (variance, squares) = (scales.amplitude.powi(2), row_squares(points.as_ref()));

        gram_into(distances, points.transpose());
        gram_into(covariance, features.transpose());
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

        let (dual, volume) = solve_and_invert(covariance, &self.response, spare)?;
        let fit: f64 = dual.iter().zip(&self.response).map(|(dual, y)| dual * y).sum();

        // `slopes` becomes the derivative by each covariance, and `decays` each pair's pull on its
        // squared distance. `totals` sums the pulls on each row.
        let (slopes, mut totals) = (covariance, vec![0.0; rows]);
        let (mut rough, mut smooth) = (0.0, 0.0);
        for j in 0..rows {
            let (slopes, own) = (&mut slopes.col_as_slice_mut(j)[j..], dual[j]);
            let (distances, decays) =
                (&distances.col_as_slice(j)[j..], &mut decays.col_as_slice_mut(j)[j..]);
            vectorised(
                #[inline(always)]
                || {
                    let cells = slopes.iter_mut().zip(decays.iter_mut());
                    for ((slope, decayed), other) in cells.zip(&dual[j..]) {
                        *slope -= own * other;
                        *decayed *= *slope;
                    }
                },
            );
            // Each pair off the diagonal stands for two.
            slopes[0] /= 2.0;
            decays[0] /= 2.0;
            rough += 2.0 * ColRef::from_slice(decays).sum();
            smooth +=
                2.0 * smoothness * (RowRef::from_slice(decays) * ColRef::from_slice(distances));
            decays[0] = 0.0;
            vectorised(
                #[inline(always)]
                || {
                    let cells = decays.iter_mut().zip(distances);
                    for ((decayed, r), total) in cells.zip(&mut totals[j..]) {
                        *decayed *= smoothness + (1.0 - smoothness) / r;
                        *total += *decayed;
                    }
                },
            );
            totals[j] += ColRef::from_slice(decays).sum();
        }
        let length = |(j, form): (usize, f64)| {
            let cells = points.col_as_slice(j).iter().zip(&totals);
            form - cells.map(|(point, total)| total * point * point).sum::<f64>()
        };
        let mut group = 0.0;
        self.for_grouped_pairs(|i, j| group += 2.0 * slopes[(i, j)]);
        let noise: f64 = (0..rows).map(|i| 2.0 * slopes[(i, i)] / self.weights[i]).sum();
        let derivatives = Scales {
            inverse_lengths: forms(decays, &points).into_iter().enumerate().map(length).collect(),
            additive_scales: forms(slopes, &features),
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

/// Returns `covariance⁻¹ y` and half the log determinant, and leaves the inverse in `covariance`.
fn solve_and_invert(
    covariance: &mut Mat<f64>,
    y: &[f64],
    spare: &mut Mat<f64>,
) -> Option<(Vec<f64>, f64)> {
    let scratch = cholesky_in_place_scratch::<f64>(y.len(), Par::Seq, Default::default());
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    cholesky_in_place(covariance.as_mut(), Default::default(), Par::Seq, stack, Default::default())
        .ok()?;
    let volume = covariance.diagonal().column_vector().iter().map(|d| d.ln()).sum();
    let mut dual = y.to_vec();
    let column = ColMut::from_slice_mut(&mut dual).as_mat_mut();
    solve_in_place(covariance.as_ref(), column, Par::Seq, stack);
    // faer's own inverse would need a second matrix for its result, beside its scratch.
    invert_lower_triangular(spare.as_mut(), covariance.as_ref(), Par::Seq);
    let (lower, root) = (TriangularLower, spare.as_ref());
    matmul(
        covariance,
        lower,
        Accum::Replace,
        root.transpose(),
        TriangularUpper,
        root,
        lower,
        1.0,
        Par::Seq,
    );
    Some((dual, volume))
}

/// `xᵀ (L + Lᵀ) x` for each column `x`, where `L` is the lower triangle of `matrix`.
fn forms(matrix: &Mat<f64>, columns: &Mat<f64>) -> Vec<f64> {
    let (mut products, full) = (Mat::zeros(columns.nrows(), columns.ncols()), Rectangular);
    matmul(
        &mut products,
        full,
        Accum::Replace,
        matrix,
        TriangularLower,
        columns,
        full,
        2.0,
        Par::Seq,
    );
    columns
        .col_iter()
        .zip(products.col_iter())
        .map(|(x, product)| x.transpose() * product)
        .collect()
}
