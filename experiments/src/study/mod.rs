//! A study: what to draw, how often, and which methods to try on it.

mod file;
mod values;

use std::path::PathBuf;

use lscover::Level;
use rand::{RngCore, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde::Deserialize;
pub use values::{Amount, Count, OneOrMany};

use crate::figure::{Measure, Plan};
use crate::method::{KernelName, Method, Variant};
use crate::scenario::{Form, Random, Scenario};

pub struct Study {
    /// What messages call it, and its file's text.
    pub name: String,
    pub text: String,
    pub seed: u64,
    pub replicates: u64,
    test_points: usize,
    pub scenarios: Vec<Entry>,
    sizes: Vec<usize>,
    /// `None` for every order.
    levels: Option<Vec<Level>>,
    pub bandwidths: Vec<f64>,
    pub kernel: KernelName,
    /// The method that margins are measured from.
    pub reference: Option<Method>,
    /// Methods that the verdict holds to the level, though they have no guarantee.
    pub conjectures: Vec<Method>,
    pub per_replicate: bool,
    pub figures: Vec<Plan>,
    pub published: Vec<Published>,
}

/// A scenario, and the methods to try on it.
pub struct Entry {
    pub label: String,
    pub scenario: Box<dyn Scenario>,
    pub variants: Vec<Variant>,
    /// The table that it draws from.
    pub input: Option<PathBuf>,
    /// Its name, parameters and the checksum of any table.
    identity: serde_json::Value,
}

/// A figure from the literature, to be placed in the simulated spread.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    pub method: Method,
    pub measure: Measure,
    pub value: f64,
}

/// One scenario at one sample size. All its methods and levels see the same draws.
pub struct Cell<'a> {
    pub study: &'a Study,
    pub entry: &'a Entry,
    pub form: Form,
    pub n: usize,
    /// Fewer than the study asks for if a population has no more.
    pub test_points: usize,
    pub levels: Vec<Level>,
    key: u64,
}

impl Study {
    pub fn cells(&self) -> Vec<Cell<'_>> {
        let pairs = self.scenarios.iter().flat_map(|e| self.sizes.iter().map(move |&n| (e, n)));
        pairs.map(|(entry, n)| self.cell(entry, n)).collect()
    }

    fn cell<'a>(&'a self, entry: &'a Entry, n: usize) -> Cell<'a> {
        let form = entry.scenario.form();
        let every = || (1..=n as u64).filter_map(|k| Level::ratio(k, n as u64 + 1).ok()).collect();
        let mix = |value: u64| SplitMix64::seed_from_u64(value).next_u64();
        Cell {
            study: self,
            entry,
            form,
            n,
            test_points: form
                .population
                .map_or(self.test_points, |all| self.test_points.min(all - n)),
            levels: self.levels.clone().unwrap_or_else(every),
            key: mix(mix(self.seed) ^ n as u64),
        }
    }

    /// All that decides the tallies. Comments, figures and conjectures may change between runs.
    pub fn fingerprint(&self) -> serde_json::Value {
        let each = |part: fn(&Entry) -> serde_json::Value| {
            self.scenarios.iter().map(part).collect::<Vec<_>>()
        };
        serde_json::json!({
            "seed": self.seed,
            "replicates": self.replicates,
            "test_points": self.test_points,
            "scenario": each(|entry| serde_json::json!([entry.label, entry.identity])),
            "n": self.sizes,
            "levels": self.levels.as_ref().map(|all| all.iter().map(|l| l.value()).collect::<Vec<_>>()),
            "bandwidths": self.bandwidths,
            "methods": each(|entry| entry.variants.iter().map(|v| v.method.to_string()).collect()),
            "kernel": self.kernel,
            "reference": self.reference,
            "per_replicate": self.per_replicate,
        })
    }

    /// The first setting in which this study differs from the one with that fingerprint.
    pub fn change_from(&self, earlier: &serde_json::Value) -> Option<String> {
        let own = self.fingerprint();
        let mut settings = own.as_object().into_iter().flatten();
        settings.find(|(key, value)| earlier[key] != **value).map(|(key, _)| key.clone())
    }
}

impl Cell<'_> {
    /// The replicate's own stream, which depends on nothing but the seed, `N` and its number.
    pub fn stream(&self, replicate: u64) -> Random {
        Random::seed_from_u64(self.key.wrapping_add(replicate))
    }

    /// The rows of results, in the order in which a trial gives its outcomes.
    pub fn rows(&self) -> impl Iterator<Item = (Variant, Level)> {
        let levels = |&variant: &Variant| self.levels.iter().map(move |&level| (variant, level));
        self.entry.variants.iter().flat_map(levels)
    }

    /// The coverage that theory promises a row, if any.
    pub fn guarantee(&self, method: Method, level: Level) -> Option<f64> {
        method.guarantee(level, self.n).filter(|_| self.form.exchangeable)
    }
}
