//! What every scenario is, and the observations that it draws.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lscover::{Model, Rows};
use ndarray::{ArrayView2, aview1};
use rand::Rng;

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// A source of observations. Its fields are its parameters in a study file.
pub trait Scenario: Sync {
    /// The shape of an observation, and the model to fit.
    fn form(&self) -> Form;

    /// Appends `fitted` observations to the empty `sample`, and then `fresh` more to test on.
    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample);

    /// The names of the features, if they have any of their own.
    fn feature_names(&self) -> Option<Vec<String>> {
        None
    }

    /// What a parameter needs in order to have any effect, if the other parameters lack it.
    fn unmet_need(&self, _parameter: &str) -> Option<&'static str> {
        None
    }

    /// Reads any file that the scenario names, and returns its path and a checksum of its numbers.
    fn load(&mut self, _tables: &Path) -> Result<Option<(PathBuf, u32)>> {
        Ok(None)
    }

    /// The true density of `(x, y)`, if it is known.
    fn density(&self) -> Option<&dyn Density> {
        None
    }
}

/// What a method needs to know of a scenario before anything is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub features: usize,
    pub responses: usize,
    pub model: Model,
    pub weighted: bool,
    /// Whether an observation may have several rows, and about the most that it has.
    pub blocks: bool,
    pub rows: usize,
    /// Without this no guarantee holds.
    pub exchangeable: bool,
    /// Whether a row may be alone in some direction, as in a category of its own.
    pub may_have_lone_rows: bool,
    /// Whether the errors of a linear fit have one distribution at every `x`.
    pub has_even_errors: bool,
    /// Whether a sample holds the noise's true spread, and whether the density is known.
    pub has_spread: bool,
    pub has_density: bool,
    /// How many observations there are to draw, if they can run out.
    pub population: Option<usize>,
}

impl Form {
    /// Independent single rows with one response, fitted with an intercept.
    pub(super) fn rows_of(features: usize) -> Self {
        Self {
            features,
            responses: 1,
            model: Model::default(),
            weighted: false,
            blocks: false,
            rows: 1,
            exchangeable: true,
            may_have_lone_rows: false,
            has_even_errors: false,
            has_spread: false,
            has_density: false,
            population: None,
        }
    }

    /// Whether a method's answer for an observation is a set of numbers, which has a length.
    pub fn is_scalar(&self) -> bool {
        !self.blocks && self.responses == 1
    }
}

/// A density in the plane.
pub trait Density: Sync {
    fn at(&self, x: f64, y: f64) -> f64;

    /// The ranges of `x` and `y` outside which there is next to no mass.
    fn window(&self) -> [(f64, f64); 2];
}

pub(super) fn normal(random: &mut Random) -> f64 {
    random.sample(rand_distr::StandardNormal)
}

/// Rows one after another. The memory is used again for each replicate.
#[derive(Default)]
pub struct Sample {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// One for each row, if the form is weighted.
    pub weights: Vec<f64>,
    /// One for each row, if the form has a spread.
    pub spreads: Vec<f64>,
    /// The rows of each observation, if the form has blocks.
    pub sizes: Vec<usize>,
}

impl Sample {
    pub fn clear(&mut self) {
        self.x.clear();
        self.y.clear();
        self.weights.clear();
        self.spreads.clear();
        self.sizes.clear();
    }

    /// Appends a row of `features` draws, and returns their sum over `√features`: a linear signal
    /// whose size does not depend on their number.
    pub fn push_features(&mut self, features: usize, draw: impl FnMut() -> f64) -> f64 {
        let start = self.x.len();
        self.x.extend(std::iter::repeat_with(draw).take(features));
        self.x[start..].iter().sum::<f64>() / (features.max(1) as f64).sqrt()
    }

    pub fn rows(&self, form: &Form) -> Result<Rows<'_>> {
        let count = self.y.len() / form.responses;
        let x = ArrayView2::from_shape((count, form.features), &self.x)?;
        let y = ArrayView2::from_shape((count, form.responses), &self.y)?;
        Ok(Rows::new(x, y)?.weighted(form.weighted.then(|| aview1(&self.weights)))?)
    }
}
