//! A study that has been read, and its cells.

use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use lscover::Level;
use rand::{RngCore, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde::Deserialize;
use serde_json::{Value, json};

use super::plan::{Measure, Plan};
use crate::method::{KernelName, Procedure, Promise};
use crate::program::Program;
use crate::scenario::{Form, Random, Source};

/// The part of a fingerprint that holds the checksums of programs' files.
const PROGRAM_FILES: &str = "program_files";

pub struct Study {
    /// What messages call it, and its file's text.
    pub name: String,
    pub text: String,
    pub seed: u64,
    pub replicates: u64,
    pub(super) test_points: usize,
    pub scenarios: Vec<Entry>,
    pub(super) sizes: Vec<usize>,
    /// `None` for every order.
    pub(super) levels: Option<Vec<Level>>,
    pub bandwidths: Vec<f64>,
    pub kernel: KernelName,
    /// As the file gives them.
    pub(super) bins: (Option<usize>, Option<String>),
    pub(super) confidence: Option<Level>,
    /// The method that margins are measured from.
    pub reference: Option<String>,
    /// Methods that the verdict holds to the level, though they have no guarantee.
    pub conjectures: Vec<String>,
    /// Methods that the verdict is expected to catch below the level.
    pub controls: Vec<String>,
    pub per_replicate: bool,
    pub figures: Vec<Plan>,
    pub published: Vec<Published>,
    pub programs: Vec<Program>,
    /// The checksums of their files, and whether work from before an edit of those may be kept.
    pub(super) program_files: Vec<u32>,
    pub trusts_edits: bool,
}

/// A scenario with one value for each parameter, and the methods to try on it.
pub struct Entry {
    pub label: String,
    pub source: Source,
    pub form: Form,
    pub parameters: IndexMap<String, String>,
    pub feature_names: Vec<String>,
    pub bin_by: Option<BinBy>,
    pub variants: Vec<Variant>,
    /// The table that it draws from.
    pub input: Option<PathBuf>,
    /// Its name, the parameters that were given, and the checksum of any table.
    pub(super) identity: Value,
}

/// What local coverage is measured along.
#[derive(Clone, Copy, Debug)]
pub enum BinBy {
    Feature(usize),
    Spread,
}

/// A method, with the bandwidth that it uses if it has a fixed one.
#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub label: String,
    pub procedure: Procedure,
    pub bandwidth: Option<f64>,
}

/// A figure from the literature, to be placed in the simulated spread.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    pub method: String,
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
    /// The position of the study's reference among the variants.
    pub reference: Option<usize>,
    key: u64,
}

impl Study {
    pub fn cells(&self) -> Vec<Cell<'_>> {
        let pairs = self.scenarios.iter().flat_map(|e| self.sizes.iter().map(move |&n| (e, n)));
        pairs.map(|(entry, n)| self.cell(entry, n)).collect()
    }

    fn cell<'a>(&'a self, entry: &'a Entry, n: usize) -> Cell<'a> {
        let (form, wanted) = (entry.form, self.test_points);
        let every = || (1..=n as u64).filter_map(|k| Level::ratio(k, n as u64 + 1).ok()).collect();
        Cell {
            study: self,
            entry,
            form,
            n,
            test_points: form.population.map_or(wanted, |all| wanted.min(all - n)),
            levels: self.levels.clone().unwrap_or_else(every),
            reference: entry.variants.iter().position(|v| Some(&v.name) == self.reference.as_ref()),
            key: mix(mix(self.seed) ^ n as u64),
        }
    }

    pub fn bin_count(&self) -> usize {
        self.bins.0.unwrap_or(5)
    }

    pub fn confidence(&self) -> Level {
        self.confidence.unwrap_or(Level::ratio(19, 20).expect("a level"))
    }

    /// Whether lengths and local coverage are measured. They would be a large part of the time of
    /// a study of thresholds alone, so that has to ask for them.
    pub fn measures_at_points(&self) -> bool {
        let mut variants = self.scenarios.iter().flat_map(|entry| &entry.variants);
        self.bins != (None, None)
            || variants.any(|v| !matches!(v.procedure, Procedure::Threshold(_) | Procedure::Split))
    }

    /// The files that it reads: its tables, and its programs' files.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        let tables = self.scenarios.iter().filter_map(|entry| entry.input.clone());
        tables.chain(self.programs.iter().flat_map(Program::files))
    }

    /// The names of all its scenarios' parameters.
    pub fn parameters(&self) -> IndexSet<&str> {
        self.scenarios
            .iter()
            .flat_map(|entry| entry.parameters.keys())
            .map(String::as_str)
            .collect()
    }

    /// All that decides the tallies. Comments, figures and conjectures may change between runs.
    pub fn fingerprint(&self) -> Value {
        let each = |part: fn(&Entry) -> Value| self.scenarios.iter().map(part).collect::<Vec<_>>();
        let programs = self.programs.iter().map(|p| json!([p.name, p.command, p.features]));
        let has_programs = !self.programs.is_empty();
        json!({
            "seed": self.seed,
            "replicates": self.replicates,
            "test_points": self.test_points,
            "scenario": each(|entry| json!([entry.label, entry.identity])),
            "n": self.sizes,
            "levels": self.levels.as_ref().map(|all| all.iter().map(|l| l.value()).collect::<Vec<_>>()),
            "bandwidths": self.bandwidths,
            "methods": each(|entry| entry.variants.iter().map(|v| v.name.clone()).collect()),
            "kernel": self.kernel,
            "reference": self.reference,
            "per_replicate": self.per_replicate,
            // A fingerprint that lacks a key reads as null there, so each is null unless it is set.
            "bins": self.bins.0,
            "bin_by": self.bins.1,
            "confidence": self.confidence.map(Level::value),
            "programs": has_programs.then(|| programs.collect::<Vec<_>>()),
            PROGRAM_FILES: has_programs.then_some(&self.program_files),
        })
    }

    /// Why work with that fingerprint is not of this study, if it is not. Fewer replicates are no
    /// reason, since they are the first of this study's.
    pub fn change_from(&self, earlier: &Value) -> Option<String> {
        let own = self.fingerprint();
        let differs = |(key, value): &(&String, &Value)| match key.as_str() {
            "replicates" => earlier[key].as_u64().is_none_or(|count| count > self.replicates),
            PROGRAM_FILES if self.trusts_edits => false,
            _ => earlier[key] != **value,
        };
        own.as_object()?.iter().find(differs).map(|(key, _)| match key.as_str() {
            PROGRAM_FILES => {
                "a program's file has changed (--trust-edits keeps the earlier work)".into()
            }
            _ => format!("`{key}` has changed"),
        })
    }
}

impl Cell<'_> {
    /// The replicate's own stream, which depends on nothing but the seed, `N` and its number.
    pub fn stream(&self, replicate: u64) -> Random {
        Random::seed_from_u64(self.key.wrapping_add(replicate))
    }

    /// Seeds for an outside scenario and for the methods, of the 31 bits that every language takes.
    pub fn seeds(&self, replicate: u64) -> [u32; 2] {
        let bits = mix(!self.key.wrapping_add(replicate));
        [bits >> 33, bits << 33 >> 33].map(|seed| seed as u32)
    }

    /// The rows of results, in the order in which a trial gives its outcomes.
    pub fn rows(&self) -> impl Iterator<Item = (&Variant, Level)> {
        self.entry.variants.iter().flat_map(|v| self.levels.iter().map(move |&level| (v, level)))
    }

    /// What theory promises a row, if anything.
    pub fn promise(&self, variant: &Variant, level: Level) -> Option<Promise> {
        variant.procedure.promise(level, self.n, &self.form).filter(|_| self.form.exchangeable)
    }
}

fn mix(value: u64) -> u64 {
    SplitMix64::seed_from_u64(value).next_u64()
}
