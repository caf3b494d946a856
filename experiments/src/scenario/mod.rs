//! The distributions that a study draws from. docs/experiments.md walks through adding one.

mod clusters;
mod control;
mod discrete;
mod drift;
mod panel;
mod regression;
mod sample;
mod service_location;
mod table;

use std::path::{Path, PathBuf};

use anyhow::Result;
use lscover::Model;
use rand::Rng;
pub use sample::Sample;
use serde::de::DeserializeOwned;
use toml::de::ValueDeserializer;

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;
type Reader = fn(ValueDeserializer<'_>) -> Result<Box<dyn Scenario>, toml::de::Error>;

/// Each scenario's name in a study file.
pub const SCENARIOS: &[(&str, Reader)] = &[
    ("service-location", read::<service_location::ServiceLocation>),
    ("regression", read::<regression::Regression>),
    ("discrete", read::<discrete::Discrete>),
    ("panel", read::<panel::Panel>),
    ("control", read::<control::Control>),
    ("table", read::<table::Table>),
    ("drift", read::<drift::Drift>),
    ("clusters", read::<clusters::Clusters>),
];

fn read<S: Scenario + DeserializeOwned + 'static>(
    parameters: ValueDeserializer<'_>,
) -> Result<Box<dyn Scenario>, toml::de::Error> {
    Ok(Box::new(S::deserialize(parameters)?))
}

/// A source of observations. Its fields are its parameters in a study file.
pub trait Scenario: Sync {
    /// The shape of an observation, and the model to fit.
    fn form(&self) -> Form;

    /// Appends `fitted` observations to the empty `sample`, and then `fresh` more to test on.
    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample);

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
    /// How many observations there are to draw, if they can run out.
    pub population: Option<usize>,
}

impl Form {
    /// Independent single rows with one response, fitted with an intercept.
    fn rows_of(features: usize) -> Self {
        Self {
            features,
            responses: 1,
            model: Model::default(),
            weighted: false,
            blocks: false,
            rows: 1,
            exchangeable: true,
            population: None,
        }
    }
}

/// A density in the plane.
pub trait Density: Sync {
    fn at(&self, x: f64, y: f64) -> f64;

    /// The ranges of `x` and `y` outside which there is next to no mass.
    fn window(&self) -> [(f64, f64); 2];
}

fn normal(random: &mut Random) -> f64 {
    random.sample(rand_distr::StandardNormal)
}
