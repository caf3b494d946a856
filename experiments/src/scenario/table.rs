//! A user's own table as the population, drawn without replacement.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use lscover::data::OwnedRows;
use lscover::{Blocks, Model};
use lscover_model::{Fitted, Options, Plan, Ridge};
use lscover_table::{ReadOptions, Source};
use serde::{Deserialize, Serialize};

use super::source::{Form, Random, Sample, Scenario};
use crate::values::{Amount, OneOrMany};

/// The most numbers that a table may have, since it is held in memory.
const MAX_CELLS: usize = 50_000_000;

/// The parameters mean what the options of `lscover fit` do.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    file: PathBuf,
    response: OneOrMany,
    features: Option<OneOrMany>,
    #[serde(default)]
    ignore: OneOrMany,
    #[serde(default)]
    categorical: OneOrMany,
    group: Option<String>,
    weight: Option<String>,
    intercept: Option<bool>,
    #[serde(default)]
    ridge: Amount,
    #[serde(skip)]
    population: Population,
}

#[derive(Default)]
struct Population {
    /// Observation after observation.
    rows: OwnedRows,
    /// Where each observation starts, and where the last one ends.
    starts: Vec<usize>,
    terms: Vec<String>,
}

/// A file's model, as `lscover fit` makes it, and all its design rows.
pub fn read_design(
    path: &Path,
    reading: &ReadOptions,
    options: &Options,
) -> Result<(Fitted, OwnedRows)> {
    let source = Source::open(path, reading, &options.expected_names())?;
    let name = || path.display().to_string();
    let plan = Plan::new(options, source.names()).with_context(name)?;
    let table = Arc::new(source.read(plan.needs(), &|_, _| {})?);
    let fitted =
        plan.fit(table, source.description(), Arc::new(|_, _, _| true)).with_context(name)?;
    let cells = fitted.account()?.rows * fitted.terms().len();
    ensure!(cells <= MAX_CELLS, "{} has {cells} numbers, and the limit is {MAX_CELLS}", name());
    let rows = fitted.design_rows()?;
    Ok((fitted, rows))
}

impl Table {
    fn model(&self) -> Model {
        Model { intercept: self.intercept.unwrap_or(true), ridge: self.ridge.0 }
    }
}

impl Scenario for Table {
    fn load(&mut self, tables: &Path) -> Result<Option<(PathBuf, u32)>> {
        let options = Options {
            responses: self.response.names(),
            features: self.features.as_ref().map(OneOrMany::names),
            ignore: self.ignore.names(),
            categorical: self.categorical.names(),
            group: self.group.clone(),
            weight: self.weight.clone(),
            intercept: self.model().intercept,
            ridge: Ridge::Fixed(self.ridge.0),
            ..Options::default()
        };
        let path = tables.join(&self.file);
        let (fitted, mut all) = read_design(&path, &ReadOptions::default(), &options)?;
        let groups = all.groups.take();
        let blocks = match groups {
            Some(groups) => Blocks::from_labels(all.view()?, groups)?,
            None => Blocks::from(all.view()?),
        };
        let (mut order, mut starts) = (Vec::new(), vec![0]);
        for block in 0..blocks.len() {
            order.extend(blocks.members(block));
            starts.push(order.len());
        }
        let rows = blocks.rows().select(&order);

        let mut checksum = crc32fast::Hasher::new();
        let numbers = rows.x.iter().chain(&rows.y).chain(rows.weights.iter().flatten()).copied();
        for number in numbers.chain(starts.iter().map(|&start| start as f64)) {
            checksum.update(&number.to_le_bytes());
        }
        self.population = Population { rows, starts, terms: fitted.terms() };
        Ok(Some((path, checksum.finalize())))
    }

    fn form(&self) -> Form {
        let Population { rows, starts, .. } = &self.population;
        Form {
            responses: rows.y.ncols(),
            model: self.model(),
            weighted: self.weight.is_some(),
            blocks: self.group.is_some(),
            rows: rows.x.nrows().div_ceil(starts.len() - 1),
            may_have_lone_rows: true,
            population: Some(starts.len() - 1),
            ..Form::rows_of(rows.x.ncols())
        }
    }

    fn feature_names(&self) -> Option<Vec<String>> {
        Some(self.population.terms.clone())
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        let Population { rows, starts, .. } = &self.population;
        for drawn in rand::seq::index::sample(random, starts.len() - 1, fitted + fresh) {
            for row in starts[drawn]..starts[drawn + 1] {
                sample.x.extend(rows.x.row(row));
                sample.y.extend(rows.y.row(row));
                sample.weights.extend(rows.weights.as_ref().map(|weights| weights[row]));
            }
            sample.sizes.push(starts[drawn + 1] - starts[drawn]);
        }
    }
}
