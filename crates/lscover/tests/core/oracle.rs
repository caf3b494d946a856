//! The definitions, written literally: one refit an observation, and no shortcuts.

use faer::{Mat, Side};
use lscover::{Blocks, Bound, Model};

#[derive(Clone)]
pub struct Observation {
    pub x: Mat<f64>,
    pub y: Mat<f64>,
}

#[derive(Clone)]
pub struct Problem {
    pub observations: Vec<Observation>,
    pub penalty: Mat<f64>,
}

pub fn eigenvalues(matrix: &Mat<f64>) -> Vec<f64> {
    matrix.self_adjoint_eigenvalues(Side::Lower).unwrap()
}

pub fn largest_eigenvalue(matrix: &Mat<f64>) -> f64 {
    *eigenvalues(matrix).last().unwrap()
}

fn rank(matrix: &Mat<f64>) -> usize {
    let cut = 1e-12 * largest_eigenvalue(matrix);
    eigenvalues(matrix).into_iter().filter(|&value| value > cut).count()
}

/// The pseudo-inverse of a symmetric matrix.
pub fn inverse(matrix: &Mat<f64>) -> Mat<f64> {
    let eigen = matrix.self_adjoint_eigen(Side::Lower).unwrap();
    let (vectors, values) = (eigen.U(), eigen.S().column_vector());
    let cut = 1e-12 * values.norm_max();
    let scaled = |i, j| if values[j].abs() > cut { vectors[(i, j)] / values[j] } else { 0.0 };
    Mat::from_fn(matrix.nrows(), matrix.ncols(), scaled) * vectors.transpose()
}

impl Observation {
    pub fn curvature(&self) -> Mat<f64> {
        self.x.transpose() * &self.x
    }

    pub fn cost(&self, beta: &Mat<f64>) -> f64 {
        (&self.y - &self.x * beta).squared_norm_l2()
    }
}

impl Problem {
    pub fn new(blocks: &Blocks<'_>, model: Model) -> Self {
        let (rows, offset) = (blocks.rows(), usize::from(model.intercept));
        let design = rows.x().ncols() + offset;
        let observation = |block| {
            let members = blocks.members(block);
            let root = |i: usize| rows.weight(members[i]).sqrt();
            let x = |i, j: usize| j.checked_sub(offset).map_or(1.0, |j| rows.x()[(members[i], j)]);
            let y = |i, j| rows.y()[(members[i], j)];
            Observation {
                x: Mat::from_fn(members.len(), design, |i, j| root(i) * x(i, j)),
                y: Mat::from_fn(members.len(), rows.y().ncols(), |i, j| root(i) * y(i, j)),
            }
        };
        let penalty = |i, j| if i == j && i >= offset { model.ridge } else { 0.0 };
        Self {
            observations: (0..blocks.len()).map(observation).collect(),
            penalty: Mat::from_fn(design, design, penalty),
        }
    }

    pub fn curvature(&self) -> Mat<f64> {
        self.observations.iter().fold(self.penalty.clone(), |sum, o| sum + o.curvature())
    }

    pub fn fit(&self) -> Mat<f64> {
        let moments = self.observations.iter().map(|o| o.x.transpose() * &o.y);
        inverse(&self.curvature()) * moments.reduce(|sum, moment| sum + moment).unwrap()
    }

    pub fn without(&self, index: usize) -> Self {
        let mut rest = self.clone();
        rest.observations.remove(index);
        rest
    }

    fn is_essential(&self, index: usize) -> bool {
        rank(&self.without(index).curvature()) < rank(&self.curvature())
    }

    /// `γ`: the observation's largest leverage against the others.
    pub fn odds(&self, index: usize) -> f64 {
        let x = &self.observations[index].x;
        largest_eigenvalue(&(x * inverse(&self.without(index).curvature()) * x.transpose()))
    }

    /// `K (S − K)⁻¹ K`.
    fn margin(&self, index: usize) -> Mat<f64> {
        let own = self.observations[index].curvature();
        &own * inverse(&self.without(index).curvature()) * &own
    }

    /// The supplement's `W`.
    pub fn widened(&self, index: usize) -> Mat<f64> {
        self.observations[index].curvature() + (4.0 + 2.0 * self.odds(index)) * self.margin(index)
    }

    /// `W + W (2S − W)⁻¹ W`.
    pub fn refined_curvature(&self, index: usize) -> Mat<f64> {
        let w = self.widened(index);
        &w + &w * inverse(&(2.0 * self.curvature() - &w)) * &w
    }

    pub fn inflated_cost(&self, index: usize, bound: Bound) -> f64 {
        if self.is_essential(index) {
            return f64::INFINITY;
        }
        let (own, beta, odds) = (&self.observations[index], self.fit(), self.odds(index));
        let leverage = odds / (1.0 + odds);
        let steeper = match bound {
            Bound::Mirror if leverage <= 0.25 => {
                return own.cost(&(2.0 * self.without(index).fit() - beta));
            }
            Bound::Mirror => {
                return own.cost(&beta) / ((23.0 - 32.0 * leverage) / 25.0).max(0.0).powi(2);
            }
            Bound::Theorem1 if odds < 1.0 / 6.0 => own.curvature() + 6.0 * self.margin(index),
            Bound::Refined if odds < 0.5_f64.sqrt() => self.refined_curvature(index),
            _ => return f64::INFINITY,
        };
        let vertex = inverse(&own.curvature()) * own.x.transpose() * &own.y;
        let gap = beta - &vertex;
        (gap.transpose() * steeper * &gap).diagonal().column_vector().sum() + own.cost(&vertex)
    }

    /// The paper's score of one observation among all of them.
    pub fn score(&self, index: usize) -> f64 {
        if self.is_essential(index) {
            return f64::INFINITY;
        }
        let own = &self.observations[index];
        2.0 * own.cost(&self.without(index).fit()) - own.cost(&self.fit())
    }

    /// Each single row's residual over `√(1 − leverage)`; `None` at leverage 1.
    pub fn studentised_residuals(&self) -> Vec<Option<f64>> {
        let (beta, inverse) = (self.fit(), inverse(&self.curvature()));
        let studentised = |o: &Observation| {
            let room = 1.0 - (&o.x * &inverse * o.x.transpose())[(0, 0)];
            (room > 1e-9).then(|| (&o.y - &o.x * &beta)[(0, 0)] / room.sqrt())
        };
        self.observations.iter().map(studentised).collect()
    }
}

/// The conformal p-value of the last score.
pub fn p_value(scores: &[f64]) -> f64 {
    let own = scores[scores.len() - 1];
    scores.iter().filter(|&&score| score >= own).count() as f64 / scores.len() as f64
}
