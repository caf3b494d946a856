//! The least-squares solution.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ShapeBuilder};
use serde::{Deserialize, Serialize};

use crate::data::centering::Centering;
use crate::fit::factor::{QrFactor, check_ridge};
use crate::fit::rank::{Alias, Inverse};
use crate::fit::rounding::Rounding;
use crate::kernels::vector::{all_finite, dot};
use crate::{Error, Result};

/// A least-squares fit. It holds none of the rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    pub(crate) centering: Centering,
    /// `R⁻¹`, column-major. It takes a design row to one whose squared norm is the leverage.
    pub(crate) whitener: Vec<f64>,
    /// The coefficients in the centering's coordinates, response after response.
    pub(crate) solution: Vec<f64>,
    pub(crate) intercepts: Array1<f64>,
    pub(crate) aliases: Vec<Alias>,
    pub(crate) rounding: Rounding,
    pub(crate) rows: usize,
}

impl QrFactor {
    /// Minimises the sum of squares plus `ridge × ‖β‖²`, the intercept excepted.
    ///
    /// Fails if there are no rows, no positive weight, or `ridge` is negative or not finite.
    pub fn solve(mut self, ridge: f64) -> Result<Fit> {
        check_ridge(ridge)?;
        if !self.has_weight {
            return Err(if self.rows == 0 { Error::NoObservations } else { Error::ZeroWeights });
        }
        self.penalise(ridge);
        let centering = &self.centering;
        let (design, columns) = (centering.design(), centering.columns());
        let inverse =
            self.inverse.take().unwrap_or_else(|| Inverse::of(&mut self.triangle, centering));

        let mut solution = vec![0.0; design * centering.responses()];
        let mut intercepts = Array1::zeros(centering.responses());
        for (response, intercept) in intercepts.iter_mut().enumerate() {
            let coefficients = &mut solution[response * design..][..design];
            for j in (0..design).rev() {
                let row = &self.triangle[j * columns..][..columns];
                if row[j] != 0.0 {
                    let later = dot(&row[j + 1..design], &coefficients[j + 1..]);
                    coefficients[j] = (row[design + response] - later) / row[j];
                }
            }
            let (constant, slopes) = coefficients.split_at(usize::from(centering.intercept));
            *intercept = centering.column_origin(design + response)
                - dot(slopes, &centering.origin)
                + constant.iter().sum::<f64>();
        }
        let rounding = Rounding::estimate(&self, &inverse, &solution);
        let finite = all_finite(solution.iter().chain(&intercepts).chain(&inverse.norms));
        if !(finite && all_finite(&inverse.matrix) && rounding.slack(1.0, 1.0).is_finite()) {
            return Err(Error::Overflow);
        }
        let Inverse { matrix: whitener, aliases, .. } = inverse;
        Ok(Fit {
            centering: self.centering,
            whitener,
            solution,
            intercepts,
            aliases,
            rounding,
            rows: self.rows,
        })
    }
}

impl Fit {
    /// One row a regressor, one column a response. An aliased regressor has coefficient 0.
    pub fn coefficients(&self) -> ArrayView2<'_, f64> {
        let shape = (self.centering.design(), self.centering.responses()).f();
        let all = ArrayView2::from_shape(shape, &self.solution).expect("sized by the centering");
        all.split_at(ndarray::Axis(0), usize::from(self.centering.intercept)).1
    }

    /// The intercept of each response; 0 if none was fitted.
    pub fn intercepts(&self) -> ArrayView1<'_, f64> {
        self.intercepts.view()
    }

    /// The number of independent design columns, counting the intercept, absorbed levels and any
    /// ridge penalty.
    pub fn rank(&self) -> usize {
        let levels = self.centering.absorbed.as_ref().map_or(0, |absorbed| absorbed.rank());
        self.centering.design() - self.aliases.len() + levels
    }

    /// The regressors that are combinations of the intercept and earlier regressors.
    pub fn aliased(&self) -> Vec<usize> {
        let first_feature = usize::from(self.centering.intercept);
        self.aliases.iter().filter_map(|alias| alias.column.checked_sub(first_feature)).collect()
    }

    /// What each level of an absorbed category adds to the intercept: one row a level, one column a
    /// response. Without a penalty their weighted mean is 0, or they stand for a missing intercept.
    pub fn level_effects(&self) -> Option<Array2<f64>> {
        let (centering, absorbed) = (&self.centering, self.centering.absorbed.as_ref()?);
        let (design, width) = (centering.design(), centering.origin.len());
        let effect = |(level, response): (usize, usize)| {
            let (origin, all) =
                (&absorbed.origins[level * width..], &self.solution[response * design..][..design]);
            let (constant, slopes) = all.split_at(usize::from(centering.intercept));
            let at_origin = constant.iter().sum::<f64>() * absorbed.shrinkage(level as u32);
            origin[centering.features + response] + at_origin
                - dot(slopes, origin)
                - self.intercepts[response]
        };
        Some(Array2::from_shape_fn((absorbed.weights.len(), centering.responses()), effect))
    }
}
