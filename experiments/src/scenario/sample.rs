//! The observations of one replicate.

use lscover::Rows;
use ndarray::{ArrayView2, aview1};

use super::Form;

/// Rows one after another. The memory is used again for each replicate.
#[derive(Default)]
pub struct Sample {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// One for each row, if the form is weighted.
    pub weights: Vec<f64>,
    /// The rows of each observation, if the form has blocks.
    pub sizes: Vec<usize>,
}

impl Sample {
    pub fn clear(&mut self) {
        self.x.clear();
        self.y.clear();
        self.weights.clear();
        self.sizes.clear();
    }

    /// Appends a row of `features` draws, and returns their sum over `√features`: a linear signal
    /// whose size does not depend on their number.
    pub fn push_features(&mut self, features: usize, draw: impl FnMut() -> f64) -> f64 {
        let start = self.x.len();
        self.x.extend(std::iter::repeat_with(draw).take(features));
        self.x[start..].iter().sum::<f64>() / (features.max(1) as f64).sqrt()
    }

    pub fn rows(&self, form: &Form) -> anyhow::Result<Rows<'_>> {
        let count = self.y.len() / form.responses;
        let x = ArrayView2::from_shape((count, form.features), &self.x)?;
        let y = ArrayView2::from_shape((count, form.responses), &self.y)?;
        Ok(Rows::new(x, y)?.weighted(form.weighted.then(|| aview1(&self.weights)))?)
    }
}
