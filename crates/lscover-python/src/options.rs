//! Python's keywords as the model's options.

use std::sync::Arc;

use lscover::{Bound, Level, Model, Settings};
use lscover_columns::{Frame, Table};
use lscover_model::{Options, Plan};
use pyo3::prelude::*;

use crate::failure::Result;
use crate::frame::{Wanted, names, wanted};

/// A dictionary with all these keys. Values that the command reads from text come as text.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Keywords {
    formula: Option<String>,
    responses: Vec<String>,
    features: Option<Vec<String>>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    intercept: bool,
    ridge: String,
    learn: bool,
    pilot_share: Option<f64>,
    missing: Option<String>,
    letter_case: String,
    weight: Option<String>,
    group: Option<String>,
    per: String,
    by: Option<String>,
    levels: Vec<String>,
    side: String,
    confidence: Option<String>,
    bound: String,
    seed: u64,
    time: Option<String>,
    inspects_all: bool,
}

impl Keywords {
    /// The plan for a frame, and the columns that it needs.
    pub fn plan(self, frame: &Frame) -> Result<(Plan, Arc<dyn Table>)> {
        let plan = Plan::new(&self.options()?, &frame.names())?;
        let table = Arc::new(frame.select(plan.needs())?);
        Ok((plan, table))
    }

    pub fn options(self) -> Result<Options> {
        Ok(Options {
            formula: self.formula,
            responses: self.responses,
            features: self.features,
            ignore: self.ignore,
            categorical: self.categorical,
            intercept: self.intercept,
            ridge: self.ridge.parse()?,
            learn: self.learn,
            pilot_share: self.pilot_share,
            missing: self.missing.map(|text| text.parse()).transpose()?,
            letter_case: self.letter_case.parse()?,
            weight: self.weight,
            group: self.group,
            per: self.per.parse()?,
            by: self.by,
            levels: levels(&self.levels)?,
            side: self.side.parse()?,
            confidence: self.confidence.map(|text| text.parse()).transpose()?,
            bound: Bound::parse_or_auto(&self.bound)?,
            seed: self.seed,
            time: self.time,
            inspects_all: self.inspects_all,
        })
    }
}

pub fn levels(texts: &[String]) -> Result<Vec<Level>> {
    Ok(texts.iter().map(|text| text.parse()).collect::<lscover::Result<_>>()?)
}

pub fn first_level(texts: &[String]) -> Result<Level> {
    let first = levels(texts)?.first().copied();
    Ok(first.ok_or(lscover::Error::Level { found: "none".into() })?)
}

/// The settings of a fit that needs no pilot.
pub fn settings(intercept: bool, ridge: f64, bound: &str) -> Result<Settings> {
    Ok(Settings { bound: Bound::parse_or_auto(bound)?, ..Model { intercept, ridge }.into() })
}

/// Refuses bad settings before any data are read.
#[pyfunction]
pub fn check_settings(keywords: Keywords, is_grouped: bool) -> Result<()> {
    let (responses, group) = (vec![String::new()], is_grouped.then(String::new));
    Ok(Options { responses, group, ..keywords.options()? }.check()?)
}

#[pyfunction]
pub fn level_value(level: &str) -> Result<f64> {
    Ok(level.parse::<Level>()?.value())
}

/// The columns that a fit reads. It refuses bad options, before any cell is converted.
#[pyfunction]
pub fn needed_columns(keywords: Keywords, header: Vec<String>) -> Result<Wanted> {
    Ok(wanted(Plan::new(&keywords.options()?, &names(header))?.needs()))
}
