//! Drawing a cell's replicates, and handing each to every method.

use std::ops::Range;

use anyhow::{Context, Result};
use lscover::Level;

use super::bins::Bins;
use super::data_set::{DataSet, Part};
use super::density::Oracle;
use super::outcome::Outcome;
use super::outside;
use crate::method::{Procedure, Set};
use crate::program::Program;
use crate::scenario::{Sample, Source};
use crate::study::Cell;

/// About the most numbers that go to or from a program in one call.
const NUMBERS_IN_BATCH: usize = 5_000_000;
/// The replicate from which the bins' edges come, which no study reaches. A program gets it whole.
const APART: u64 = 1 << 50;

/// A cell, with what its replicates share.
pub struct Trials<'a> {
    pub cell: &'a Cell<'a>,
    oracle: Option<Oracle<'a>>,
    bins: Option<Bins>,
    measures_thresholds: bool,
    /// The outside methods, each with its index in the study.
    programs: Vec<(usize, &'a Program)>,
}

/// Memory that one thread uses for each of its replicates.
#[derive(Default)]
pub struct Scratch {
    pub samples: Vec<Sample>,
    outcomes: Vec<Outcome>,
}

impl<'a> Trials<'a> {
    pub fn new(cell: &'a Cell<'a>) -> Result<Self> {
        let uses = |wanted: Procedure| cell.entry.variants.iter().any(|v| v.procedure == wanted);
        let density = match &cell.entry.source {
            Source::BuiltIn(scenario) if uses(Procedure::Set(Set::HighestDensity)) => {
                scenario.density()
            }
            Source::BuiltIn(_) | Source::Outside(_) => None,
        };
        let is_used = |&(program, found): &(usize, &Program)| {
            uses(Procedure::Outside { program, is_guaranteed: found.guaranteed })
        };
        let is_measured = cell.study.measures_at_points();
        let bins = cell.entry.bin_by.filter(|_| is_measured).map(|by| {
            let mut samples = Vec::new();
            Self::draw(cell, APART..APART + 1, Bins::draws(cell), &mut samples)?;
            Bins::new(cell, by, &samples[0])
        });
        Ok(Self {
            cell,
            oracle: density.map(|density| Oracle::new(density, &cell.levels)),
            bins: bins.transpose().with_context(|| cell.entry.label.clone())?,
            measures_thresholds: is_measured && cell.form.is_scalar(),
            programs: cell.study.programs.iter().enumerate().filter(is_used).collect(),
        })
    }

    pub fn edges(&self) -> Vec<f64> {
        self.bins.as_ref().map_or(Vec::new(), |bins| bins.edges.clone())
    }

    /// How many replicates go to a program at a time, if there is a program.
    pub fn batch(&self) -> Option<u64> {
        let cell = self.cell;
        let scenario = match &cell.entry.source {
            Source::BuiltIn(_) => None,
            Source::Outside(outside) => Some(&outside.program),
        };
        let asked = self
            .programs
            .iter()
            .map(|&(_, program)| program)
            .chain(scenario)
            .map(Program::batch)
            .min()?;
        let numbers = (cell.n + cell.levels.len() * cell.test_points) * (cell.form.features + 4);
        Some(asked.min((NUMBERS_IN_BATCH / numbers).max(1) as u64))
    }

    /// Leaves one sample for each replicate in `samples`.
    pub fn draw(
        cell: &Cell<'_>,
        replicates: Range<u64>,
        fresh: usize,
        samples: &mut Vec<Sample>,
    ) -> Result<()> {
        samples.resize_with((replicates.end - replicates.start) as usize, Sample::default);
        samples.iter_mut().for_each(Sample::clear);
        match &cell.entry.source {
            Source::BuiltIn(scenario) => {
                for (replicate, sample) in replicates.zip(samples) {
                    scenario.draw(&mut cell.stream(replicate), cell.n, fresh, sample);
                }
                Ok(())
            }
            Source::Outside(outside) => {
                let seeded = replicates.map(|replicate| (replicate, cell.seeds(replicate)[0]));
                outside.draw(seeded, (cell.n, fresh), samples)
            }
        }
    }

    /// Gives `take` each replicate's outcomes, one for each of the cell's rows. A replicate that
    /// fails ends the study, since drawing it again would bias the rest.
    pub fn run(
        &self,
        replicates: Range<u64>,
        Scratch { samples, outcomes }: &mut Scratch,
        mut take: impl FnMut(u64, &[Outcome]),
    ) -> Result<()> {
        let (cell, size) = (self.cell, self.batch().unwrap_or(1));
        let place = |replicates: Range<u64>| {
            let which = match (replicates.start, replicates.end - 1) {
                (first, last) if first < last => format!("replicates {first} to {last}"),
                (only, _) => format!("replicate {only}"),
            };
            format!("{}, n = {}, {which}", cell.entry.label, cell.n)
        };
        let mut answers = vec![Vec::new(); cell.study.programs.len()];
        for first in replicates.clone().step_by(size as usize) {
            let batch = first..replicates.end.min(first + size);
            Self::draw(cell, batch.clone(), cell.test_points, samples)
                .with_context(|| place(batch.clone()))?;
            for &(index, program) in &self.programs {
                answers[index] = outside::intervals(program, cell, first, samples)
                    .with_context(|| place(batch.clone()))?;
            }
            for (position, (replicate, sample)) in batch.zip(&*samples).enumerate() {
                let count = cell.levels.len() * cell.test_points;
                let ends = |program: usize| &answers[program][position * count..][..count];
                outcomes.clear();
                self.apply_methods(replicate, sample, ends, outcomes)
                    .with_context(|| place(replicate..replicate + 1))?;
                take(replicate, outcomes);
            }
        }
        Ok(())
    }

    fn apply_methods<'e>(
        &self,
        replicate: u64,
        sample: &Sample,
        outside_ends: impl Fn(usize) -> &'e [(f64, f64)],
        outcomes: &mut Vec<Outcome>,
    ) -> Result<()> {
        let Self { cell, measures_thresholds, .. } = *self;
        let all = sample.rows(&cell.form)?;
        let sizes = cell.form.blocks.then(|| sample.sizes.split_at(cell.n));
        let middle = sizes.map_or(cell.n, |(fitted, _)| fitted.iter().sum());
        let fitted = &Part::new(all.slice(0..middle), sizes.map(|sizes| sizes.0))?;
        let fresh = &Part::new(all.slice(middle..all.len()), sizes.map(|sizes| sizes.1))?;
        let fit = &cell.form.model.fit(&fitted.rows)?;
        let fresh_costs = &fresh.spanned_costs(fit)?;
        let bins = &self.bins.as_ref().map_or(Ok(Vec::new()), |bins| bins.of(sample))?;
        let data =
            DataSet { cell, replicate, fitted, fresh, fit, fresh_costs, bins, measures_thresholds };

        let mut spectra = None;
        for variant in &cell.entry.variants {
            let mut at_each_level = |outcome: &dyn Fn(Level) -> Result<Outcome>| {
                cell.levels
                    .iter()
                    .try_for_each(|&level| outcome(level).map(|found| outcomes.push(found)))
            };
            match variant.procedure {
                Procedure::Threshold(score) => data.thresholds(score, &mut spectra, outcomes)?,
                Procedure::Split => data.split(outcomes)?,
                Procedure::Gaussian => at_each_level(&|level| data.gaussian(level))?,
                Procedure::JackknifePlus => at_each_level(&|level| data.jackknife_plus(level))?,
                Procedure::Exact(kind) => data.exact(kind, outcomes)?,
                Procedure::Learned { leaks: false } => at_each_level(&|level| data.learned(level))?,
                Procedure::Learned { leaks: true } => data.leaky(outcomes)?,
                Procedure::Band(validity) => {
                    at_each_level(&|level| data.band(validity, variant.bandwidth, level))?
                }
                Procedure::Set(set) => {
                    data.sets(set, variant.bandwidth, self.oracle.as_ref(), outcomes)?
                }
                Procedure::Checks => at_each_level(&|level| data.checks(level))?,
                Procedure::Outside { program, .. } => {
                    let levels =
                        cell.levels.iter().zip(outside_ends(program).chunks(cell.test_points));
                    outcomes.extend(levels.map(|(&level, ends)| data.of_intervals(level, ends)));
                }
            }
        }
        Ok(())
    }
}
