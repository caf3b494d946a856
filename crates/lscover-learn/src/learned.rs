//! What the pilot chose, as a fixed function of a row.

use faer::{Mat, MatRef};
use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::encoding::Encoding;
use crate::error::{Result, intact, moderate};
use crate::matrix::{TILE_ROWS, beside, column, times};
use crate::pilot::Input;
use crate::smooth::SmoothFeatures;
use crate::spread::{Clues, Spread};
use crate::trees::Trees;
use crate::warp::Warp;

/// The features, penalty, response map and spread that a pilot chose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Learned {
    /// The map of the response. Everything below is on its scale.
    pub(crate) response: Warp,
    pub(crate) encoding: Encoding,
    pub(crate) smooth: SmoothFeatures,
    /// The pilot's regression on the smooth features: their coefficients, then the intercept.
    pub(crate) smooth_coefficients: Vec<f64>,
    /// A second opinion on the mean. Its disagreement with that regression is the last feature.
    pub(crate) trees: Trees,
    pub(crate) tree_base: f64,
    /// The share of the disagreement that the pilot's best prediction takes up.
    pub(crate) tree_share: f64,
    /// Multiplies the disagreement in the design, which sets how hard the penalty shrinks it.
    pub(crate) disagreement_scale: f64,
    pub(crate) spread: Spread,
    /// The ridge penalty.
    pub(crate) ridge: f64,
    /// What stands in, for the pilot's own rows, for values that have seen their responses.
    pub(crate) cross_fitted: CrossFitted,
    /// Some of the pilot's inputs, on which the importance of each is measured.
    pub(crate) reference_rows: Array2<f64>,
    /// The pilot's cross-validated mean width at level 0.9, over that of a linear model.
    pub(crate) relative_width: Option<f64>,
}

/// One entry for each row of the pilot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CrossFitted {
    /// The effects of its levels, from the other folds.
    pub effects: Array2<f64>,
    /// The disagreement of two predictions that left it out.
    pub disagreement: Vec<f64>,
    /// Its weight, from a spread that left it out, and lowered if it is an outlier.
    pub weights: Vec<f64>,
}

/// Rows that are ready for least squares.
#[derive(Clone, Debug, PartialEq)]
pub struct Expanded {
    /// The design rows.
    pub x: Array2<f64>,
    /// `1 / spread²`, by which the rows' own weights are to be multiplied.
    pub weights: Array1<f64>,
}

/// Everything that the model says of some rows.
pub(crate) struct Evaluated {
    pub smooth: Mat<f64>,
    pub disagreement: Vec<f64>,
    pub mean: Vec<f64>,
    pub spread: Vec<f64>,
}

impl Learned {
    /// The least-squares problem to solve on the expanded rows and the mapped response.
    pub fn model(&self) -> lscover::Model {
        lscover::Model { intercept: true, ridge: self.ridge }
    }

    /// The number of columns of a design row.
    pub fn width(&self) -> usize {
        self.smooth.width() + 1
    }

    /// The map of the response. Fit its image, and take the ends of an interval back through it.
    pub fn response(&self) -> &Warp {
        &self.response
    }

    /// The design rows and weights of rows of inputs. All are finite, whatever the inputs are.
    ///
    /// `pilot_rows` gives, for each row that is in the pilot, its position there. Such a row gets
    /// values that did not see its response, and must be fitted but never ranked.
    ///
    /// # Panics
    /// If `x` does not have one column an input.
    pub fn expand(&self, x: ArrayView2<'_, f64>, pilot_rows: Option<&[Option<usize>]>) -> Expanded {
        assert_eq!(x.ncols(), self.encoding.inputs(), "expected one column an input");
        let (rows, width) = (x.nrows(), self.width());
        let (mut design, mut weights) = (vec![0.0; rows * width], vec![0.0; rows]);
        let tiles = design.par_chunks_mut(TILE_ROWS * width).zip(weights.par_chunks_mut(TILE_ROWS));
        tiles.enumerate().for_each(|(tile, (design, weights))| {
            let (first, length) = (tile * TILE_ROWS, weights.len());
            let inputs = Mat::from_fn(length, x.ncols(), |i, j| x[(first + i, j)]);
            let known = &self.cross_fitted;
            let in_pilot: Vec<(usize, usize)> = (0..length)
                .filter_map(|i| Some((i, (*pilot_rows?.get(first + i)?)?)))
                .filter(|&(_, position)| position < known.weights.len())
                .collect();

            let mut effects = self.encoding.effects(inputs.as_ref());
            for &(i, position) in &in_pilot {
                (0..effects.ncols()).for_each(|j| effects[(i, j)] = known.effects[(position, j)]);
            }
            let mut found = self.evaluate(inputs.as_ref(), effects.as_ref());
            weights.iter_mut().zip(&found.spread).for_each(|(w, spread)| *w = spread.powi(-2));
            for &(i, position) in &in_pilot {
                found.disagreement[i] = known.disagreement[position];
                weights[i] = known.weights[position];
            }
            let design = faer::MatMut::from_row_major_slice_mut(design, length, width);
            let (mut smooth, mut last) = design.split_at_col_mut(width - 1);
            smooth.copy_from(&found.smooth);
            last.copy_from(column(&found.disagreement) * self.disagreement_scale);
        });
        let x = Array2::from_shape_vec((rows, width), design).expect("the length is rows × width");
        Expanded { x, weights: weights.into() }
    }

    pub(crate) fn evaluate(&self, x: MatRef<'_, f64>, effects: MatRef<'_, f64>) -> Evaluated {
        let encoded = self.encoding.encode(x, effects);
        let smooth = self.smooth.of(&encoded);
        let (slopes, intercept) = self.smooth_coefficients.split_at(self.smooth.width());
        let mut mean = times(smooth.as_ref(), slopes);
        mean.iter_mut().for_each(|mean| *mean += intercept[0]);
        let tree_inputs = beside(&[x, effects]);
        let mut disagreement = self.trees.predict(&tree_inputs);
        for (mean, disagreement) in mean.iter_mut().zip(&mut disagreement) {
            *disagreement -= (1.0 - self.tree_base) * *mean;
            *mean += self.tree_share * *disagreement;
        }
        let spread = self.spread.of(&Clues {
            mean: &mean,
            disagreement: &disagreement,
            coordinates: encoded.coordinates.values.as_ref(),
            tree_inputs: tree_inputs.as_ref(),
        });
        Evaluated { smooth, disagreement, mean, spread }
    }

    /// Checks a model that was read from a file. If it passes, no call on it can panic.
    pub fn validate(&self, inputs: &[Input]) -> Result<()> {
        self.response.validate()?;
        self.encoding.validate(inputs)?;
        let none = Mat::zeros(0, inputs.len());
        let effects = self.encoding.effects(none.as_ref());
        let encoded = self.encoding.encode(none.as_ref(), effects.as_ref());
        let tree_inputs = inputs.len() + effects.ncols();
        self.smooth.validate(&encoded)?;
        self.trees.validate(tree_inputs)?;
        self.spread.validate(encoded.coordinates.values.ncols(), tree_inputs)?;

        let fitted = self.smooth_coefficients.len() == self.width()
            && moderate(&self.smooth_coefficients)
            && moderate([&self.tree_share, &self.disagreement_scale])
            && (0.0..f64::INFINITY).contains(&self.ridge);
        intact("coefficients", fitted)?;
        let CrossFitted { effects: known, disagreement, weights } = &self.cross_fitted;
        let rows = weights.len() == disagreement.len()
            && (weights.is_empty() || known.dim() == (weights.len(), effects.ncols()))
            && moderate(known.iter().chain(disagreement).chain(weights))
            && weights.iter().all(|&weight| weight > 0.0)
            && self.reference_rows.ncols() == inputs.len()
            && self.reference_rows.nrows() <= 100_000;
        intact("rows of the pilot", rows)
    }
}
