//! What the pilot chose, as a fixed function of a row.

use faer::{Mat, MatRef, RowMut, RowRef};
use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::encoding::Encoding;
use crate::error::{Result, intact, moderate};
use crate::matrix::{TILE_ROWS, beside, select_rows, times, view};
use crate::pilot::Input;
use crate::smooth::{SmoothFeatures, widening};
use crate::spread::{Clues, Spread};
use crate::trees::Trees;
use crate::warp::Warp;

/// Multiplies the disagreement in the design, so that the penalty leaves its coefficient free.
const DISAGREEMENT_SCALE: f64 = 3.0;

/// The features, penalty, response map and spread that a pilot chose.
///
/// Saved models hold these fields by name. Their meaning, and every constant that [`Self::expand`]
/// uses, must stay as they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learned {
    /// The map of the response. Everything below is on its scale.
    pub(crate) response: Warp,
    pub(crate) encoding: Encoding,
    pub(crate) smooth: SmoothFeatures,
    /// The pilot's regression on the smooth features: their coefficients, then the intercept.
    pub(crate) smooth_coefficients: Vec<f64>,
    /// The noise's variance on the scale of the features' prior: that regression's penalty.
    pub(crate) noise_variance: f64,
    /// A second opinion on the mean is these trees plus `head_start` times the smooth prediction. Its
    /// *disagreement* with the smooth prediction is the last feature.
    pub(crate) trees: Trees,
    pub(crate) head_start: f64,
    /// The pilot's best prediction is the smooth one plus this share of the disagreement.
    pub(crate) tree_share: f64,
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
            let (first, known) = (tile * TILE_ROWS, &self.cross_fitted);
            let position = |i: usize| {
                (*pilot_rows?.get(first + i)?).filter(|&position| position < known.weights.len())
            };
            let inputs = |rows: &[usize]| {
                Mat::from_fn(rows.len(), x.ncols(), |i, j| x[(first + rows[i], j)])
            };
            let (in_pilot, others): (Vec<_>, Vec<_>) =
                (0..weights.len()).partition(|&i| position(i).is_some());
            let mut write =
                |row: usize, smooth: RowRef<'_, f64>, disagreement: f64, weight: f64| {
                    let (last, rest) =
                        design[row * width..][..width].split_last_mut().expect("width ≥ 1");
                    RowMut::from_slice_mut(rest).copy_from(smooth);
                    (*last, weights[row]) = (DISAGREEMENT_SCALE * disagreement, weight);
                };

            let found = self.evaluate(inputs(&others).as_ref());
            for (i, &row) in others.iter().enumerate() {
                write(row, found.smooth.row(i), found.disagreement[i], found.spread[i].powi(-2));
            }
            let positions: Vec<usize> = in_pilot.iter().filter_map(|&i| position(i)).collect();
            if !positions.is_empty() {
                let effects = select_rows(view(&known.effects), &positions);
                let encoded = self.encoding.encode(inputs(&in_pilot).as_ref(), effects.as_ref());
                let smooth = self.smooth.of(&encoded).0;
                for (i, (&row, at)) in in_pilot.iter().zip(positions).enumerate() {
                    write(row, smooth.row(i), known.disagreement[at], known.weights[at]);
                }
            }
        });
        let x = Array2::from_shape_vec((rows, width), design).expect("the length is rows × width");
        Expanded { x, weights: weights.into() }
    }

    pub(crate) fn evaluate(&self, x: MatRef<'_, f64>) -> Evaluated {
        let effects = self.encoding.effects(x);
        let encoded = self.encoding.encode(x, effects.as_ref());
        let (smooth, raw) = self.smooth.of(&encoded);
        let left_out = self.smooth.left_out(&smooth, &raw);
        let (slopes, intercept) = self.smooth_coefficients.split_at(self.smooth.width());
        let mut mean = times(smooth.as_ref(), slopes);
        mean.iter_mut().for_each(|mean| *mean += intercept[0]);
        let tree_inputs = beside(&[x, effects.as_ref()]);
        let mut disagreement = self.trees.predict(&tree_inputs);
        for (mean, disagreement) in mean.iter_mut().zip(&mut disagreement) {
            *disagreement -= (1.0 - self.head_start) * *mean;
            *mean += self.tree_share * *disagreement;
        }
        let mut spread = self.spread.of(&Clues {
            mean: &mean,
            disagreement: &disagreement,
            coordinates: encoded.coordinates.values.as_ref(),
            tree_inputs: tree_inputs.as_ref(),
        });
        for (spread, variance) in spread.iter_mut().zip(left_out) {
            // A wild input raises both factors, and the response's map would magnify their product.
            // So widening stops where the noise would be the response's whole standard deviation.
            let most = (2.0 * *spread).max(self.noise_variance.sqrt().recip());
            *spread = (*spread * widening(variance, self.noise_variance)).min(most);
        }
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
            && [self.tree_share, self.head_start].iter().all(|share| (0.0..=1.0).contains(share))
            && self.noise_variance > 0.0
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
