//! A user's own table as the population, drawn without replacement.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use lscover::data::OwnedRows;
use lscover::{Blocks, Model};
use lscover_table::{Dataset, MAX_GROUPED_CELLS, ReadOptions, Request};
use serde::Deserialize;

use super::{Form, Random, Sample, Scenario};
use crate::study::{Amount, OneOrMany};

/// The parameters mean what the options of `lscover fit` do.
#[derive(Deserialize)]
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
}

impl Table {
    fn model(&self) -> Model {
        Model { intercept: self.intercept.unwrap_or(true), ridge: self.ridge.0 }
    }
}

impl Scenario for Table {
    fn load(&mut self, tables: &Path) -> Result<Option<(PathBuf, u32)>> {
        let request = Request {
            responses: self.response.names(),
            features: self.features.as_ref().map(OneOrMany::names),
            ignore: self.ignore.names(),
            categorical: self.categorical.names(),
            group: self.group.clone(),
            weight: self.weight.clone(),
            model: self.model(),
            letter_case: None,
        };
        let path = tables.join(&self.file);
        let dataset = Dataset::read(&path, &ReadOptions::default(), &request, &|_, _| {})?;
        ensure!(
            dataset.rows() * dataset.terms().len() <= MAX_GROUPED_CELLS,
            "the table has more than {MAX_GROUPED_CELLS} numbers, the limit for a population"
        );
        let batch = dataset.all()?;
        let blocks =
            if self.group.is_some() { batch.blocks()? } else { Blocks::from(batch.rows()?) };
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
        self.population = Population { rows, starts };
        Ok(Some((path, checksum.finalize())))
    }

    fn form(&self) -> Form {
        let Population { rows, starts } = &self.population;
        Form {
            responses: rows.y.ncols(),
            model: self.model(),
            weighted: self.weight.is_some(),
            blocks: self.group.is_some(),
            rows: rows.x.nrows().div_ceil(starts.len() - 1),
            population: Some(starts.len() - 1),
            ..Form::rows_of(rows.x.ncols())
        }
    }

    fn draw(&self, random: &mut Random, fitted: usize, fresh: usize, sample: &mut Sample) {
        let Population { rows, starts } = &self.population;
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
