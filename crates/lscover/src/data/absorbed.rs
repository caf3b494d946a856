//! A category that is fitted without columns of its own.
//!
//! The indicators of its levels are orthogonal, so they can be eliminated one by one, as in the
//! Frisch–Waugh–Lovell theorem. With `D` a level's total weight plus the ridge penalty:
//!
//! - each row is measured from its level's weighted sum over `D`, which without a penalty is its mean;
//! - a row of weight `w` has `w / D` more leverage, and two rows of one level `√(w w′) / D` more in
//!   their product `x S⁻¹ x′ᵀ`.

use serde::{Deserialize, Serialize};

use crate::data::rows::{check_codes, check_columns, check_present};
use crate::error::{Input, ensure};
use crate::{Result, Rows};

/// The levels of an [absorbed](Rows::in_levels) category.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Absorbed {
    /// The penalty on each level's effect.
    pub ridge: f64,
    /// The total weight of each level.
    pub weights: Vec<f64>,
    /// For each level in turn, the point from which its regressors and then its responses are
    /// measured: their mean, shrunk towards the fit's origin by the penalty.
    pub origins: Vec<f64>,
}

impl Absorbed {
    /// `D`. It is 0 for a level that was never seen and has no penalty.
    pub(crate) fn curvature(&self, level: u32) -> f64 {
        self.weights.get(level as usize).unwrap_or(&0.0) + self.ridge
    }

    /// `w / D`; 0 for a level that is outside the span.
    pub(crate) fn leverage(&self, level: u32, weight: f64) -> f64 {
        let curvature = self.curvature(level);
        if curvature > 0.0 { weight / curvature } else { 0.0 }
    }

    /// The share of a level's mean that the penalty keeps out of its effect. So much is left of the
    /// intercept's column.
    pub(crate) fn shrinkage(&self, level: u32) -> f64 {
        self.leverage(level, self.ridge)
    }

    pub(crate) fn rank(&self) -> usize {
        self.weights.iter().filter(|&weight| weight + self.ridge > 0.0).count()
    }

    /// Each level's penalty as a row of the problem that is left, about the fit's `origin`.
    pub(crate) fn penalty_rows(&self, origin: &[f64], intercept: bool) -> Vec<f64> {
        let mut rows = Vec::new();
        for (&weight, own) in self.weights.iter().zip(self.origins.chunks_exact(origin.len())) {
            let constant = intercept.then_some(weight / (weight + self.ridge));
            let gaps = own.iter().zip(origin).map(|(own, origin)| own - origin);
            rows.extend(constant.into_iter().chain(gaps).map(|value| value * self.ridge.sqrt()));
        }
        rows
    }

    /// Checks levels that were read from a file.
    pub(crate) fn check(&self, width: usize) -> Result<()> {
        ensure(self.origins.len() == self.weights.len() * width, "an origin for each level")?;
        let is_size = |size: &f64| (0.0..f64::INFINITY).contains(size);
        ensure(
            self.weights.iter().chain([&self.ridge]).all(is_size)
                && self.origins.iter().all(|origin| origin.is_finite()),
            "finite numbers for the levels",
        )
    }
}

/// The weight and the running mean of each level.
pub(crate) struct LevelSums {
    features: usize,
    width: usize,
    code_limit: usize,
    weights: Vec<f64>,
    means: Vec<f64>,
}

impl LevelSums {
    /// For rows as wide as these.
    pub fn new(rows: &Rows<'_>, code_limit: usize) -> Self {
        let (features, width) = (rows.x.ncols(), rows.x.ncols() + rows.y.ncols());
        Self { features, width, code_limit, weights: Vec::new(), means: Vec::new() }
    }

    pub fn features(&self) -> usize {
        self.features
    }

    pub fn add(&mut self, rows: &Rows<'_>) -> Result<()> {
        check_present(Input::Levels, true, rows.levels.is_some())?;
        check_codes(Input::Levels, rows.levels, self.code_limit)?;
        check_columns(Input::X, self.features, rows.x.ncols())?;
        check_columns(Input::Y, self.width - self.features, rows.y.ncols())?;
        for (row, &level) in rows.levels.into_iter().flatten().enumerate() {
            let level = level as usize;
            if level >= self.weights.len() {
                self.weights.resize(level + 1, 0.0);
                self.means.resize((level + 1) * self.width, 0.0);
            }
            let weight = rows.weight(row);
            self.weights[level] += weight;
            // The first row sets the mean, so a column that is constant in a level leaves exact zeros.
            let share = if weight > 0.0 { weight / self.weights[level] } else { 0.0 };
            let (x, y) = self.means[level * self.width..][..self.width].split_at_mut(self.features);
            let mut is_finite = self.weights[level].is_finite();
            for (means, values) in [(x, &rows.x), (y, &rows.y)] {
                for (j, mean) in means.iter_mut().enumerate() {
                    *mean += share * (values[(row, j)] - *mean);
                    is_finite &= mean.is_finite();
                }
            }
            if !is_finite {
                return Err(rows.explain_non_finite());
            }
        }
        Ok(())
    }

    /// The fit's origin, which with an intercept is the mean of all the rows, and the levels.
    pub fn finish(mut self, intercept: bool, ridge: f64) -> (Vec<f64>, Absorbed) {
        let (mut origin, mut total) = (vec![0.0; self.width], 0.0);
        let levels = self.weights.iter().zip(self.means.chunks_exact(self.width));
        for (weight, means) in levels.filter(|&(&weight, _)| intercept && weight > 0.0) {
            total += weight;
            origin
                .iter_mut()
                .zip(means)
                .for_each(|(all, mean)| *all += weight / total * (mean - *all));
        }
        for (&weight, means) in self.weights.iter().zip(self.means.chunks_exact_mut(self.width)) {
            let shrinkage = if weight > 0.0 { ridge / (weight + ridge) } else { 1.0 };
            means
                .iter_mut()
                .zip(&origin)
                .for_each(|(mean, all)| *mean += shrinkage * (all - *mean));
        }
        (origin, Absorbed { ridge, weights: self.weights, origins: self.means })
    }
}
