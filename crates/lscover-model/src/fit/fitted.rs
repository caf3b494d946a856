//! A fitted model, and what it knows of the table that it was fitted to.

use std::sync::Arc;

use lscover::data::OwnedRows;
use lscover::predictor::Per;
use lscover::{Level, Predictor, Side};
use ndarray::{Array1, Array2, Axis, concatenate, s};

use super::observations::{Observations, locate};
use crate::design::Design;
use crate::roles::screening::LeftOut;
use crate::{Error, Result};

/// A model of a table: the design that makes a row of numbers from each of its rows, and the
/// predictor that answers for those.
pub struct Fitted {
    pub(crate) design: Arc<Design>,
    pub(crate) predictor: Predictor<'static>,
    pub(crate) levels: Vec<Level>,
    pub(crate) side: Side,
    /// The least and the greatest fitted value of each variable.
    pub(crate) ranges: Vec<[f64; 2]>,
    pub(crate) origin: Origin,
    /// How a front end read the table, kept so that it can read new rows alike.
    pub(crate) reading: Option<ciborium::Value>,
}

pub(crate) enum Origin {
    Table(Box<FittedTable>),
    /// Its rows are spread over a cluster.
    Cluster(Box<Account>),
    /// A saved model has no rows, only what was said of them.
    Saved {
        heading: String,
        summary: String,
        doubts: Vec<String>,
    },
}

pub(crate) struct FittedTable {
    pub observations: Arc<Observations>,
    pub account: Account,
    /// The responses' weighted squares about their means, and the sum of the weights.
    pub variation: (f64, f64),
    /// The table's columns that the model does not use, and the one that orders the rows.
    pub unused: Vec<usize>,
    pub time: Option<usize>,
}

/// What became of a table's rows and columns.
#[derive(Clone, Debug, Default)]
pub struct Account {
    /// How the table was read, in its reader's words.
    pub read_as: String,
    /// The rows that are used.
    pub rows: usize,
    /// The rows that lack a cell that the model needs.
    pub incomplete_rows: usize,
    /// The complete rows of weight 0, which are not used either.
    pub weightless_rows: usize,
    /// The model's columns that have missing cells: the name, how many, and whether they are kept.
    pub missing: Vec<(String, usize, bool)>,
    /// The columns that are not in the model.
    pub left_out: Vec<(String, LeftOut)>,
    /// For each column that has them, the spellings that were read as another.
    pub merged: Vec<(String, Vec<String>)>,
    /// What the pilot chose, if there is one and it chose anything.
    pub chosen_by_pilot: Vec<&'static str>,
}

impl Fitted {
    /// The predictor, which answers for design rows.
    pub fn predictor(&self) -> &Predictor<'static> {
        &self.predictor
    }

    /// The levels that the model was fitted, or saved, for.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The side that the model was fitted, or saved, for.
    pub fn side(&self) -> Side {
        self.side
    }

    /// Whether a pilot learnt the design.
    pub fn is_learned(&self) -> bool {
        self.design.learned().is_some()
    }

    /// What became of the table's rows and columns. Fails for a saved model.
    pub fn account(&self) -> Result<&Account> {
        match &self.origin {
            Origin::Cluster(account) => Ok(account),
            _ => Ok(&self.table()?.account),
        }
    }

    pub(crate) fn table(&self) -> Result<&FittedTable> {
        match &self.origin {
            Origin::Table(table) => Ok(table),
            Origin::Saved { .. } | Origin::Cluster(_) => Err(Error::NoFittedRows),
        }
    }

    /// The columns that are predicted.
    pub fn responses(&self) -> Vec<&str> {
        self.design.response_names()
    }

    /// The responses as they are fitted, such as `log(price)`.
    pub fn fitted_responses(&self) -> Vec<&str> {
        self.design.responses.iter().map(|response| response.label.as_str()).collect()
    }

    /// The columns that the features read.
    pub fn features(&self) -> Vec<&str> {
        let schema = &self.design.schema;
        let names =
            schema.variables[..schema.features].iter().map(|variable| variable.name.as_str());
        names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The name of the column of weights.
    pub fn weight(&self) -> Option<&str> {
        self.design.schema.name(self.design.schema.weight)
    }

    /// The name of the column of groups.
    pub fn group(&self) -> Option<&str> {
        self.design.schema.name(self.design.schema.group)
    }

    /// The name of the column of segments.
    pub fn by(&self) -> Option<&str> {
        self.design.schema.name(self.design.schema.segment)
    }

    /// The name of each segment, in the predictor's order; none without [`Self::by`].
    pub fn segments(&self) -> Vec<&str> {
        self.design.schema.segments()
    }

    /// Whether the guarantee is for all the rows of a group at once.
    pub fn covers_whole_groups(&self) -> bool {
        self.group().is_some() && self.predictor.settings().per == Per::Group
    }

    /// What one observation is: a row or a group.
    pub fn unit(&self) -> &'static str {
        if self.group().is_some() { "group" } else { "row" }
    }

    /// What the user calls the observation that the predictor calls `id`: a data row's number from
    /// 1, dropped rows counted, or a group's label.
    pub fn observation_name(&self, id: usize) -> Result<String> {
        let (schema, table) = (&self.design.schema, self.table()?);
        Ok(match schema.group {
            Some(variable) => schema.levels(variable)[id].clone(),
            None => (table.observations.records.table_row(id) + 1).to_string(),
        })
    }

    /// The name of each design column, the intercept aside. A learnt design's have none.
    pub fn terms(&self) -> Vec<String> {
        self.design.linear().map(|linear| linear.column_names()).unwrap_or_default()
    }

    /// Every row that was fitted, with one column for each of [`Self::terms`]. Fails for a saved model.
    pub fn design_rows(&self) -> Result<OwnedRows> {
        let records = &self.table()?.observations.records;
        let rows = self.design.unabsorbed().rows(records.load(0..records.len())?, None);
        rows.map_err(locate(records, |row| row))
    }

    /// One row for each of [`Self::terms`], and one column for each response.
    pub fn coefficients(&self) -> Array2<f64> {
        let fit = self.predictor.least_squares();
        let dense = fit.coefficients();
        match self.level_effects() {
            Some((before, _, effects)) => concatenate![
                Axis(0),
                dense.slice(s![..before, ..]),
                effects,
                dense.slice(s![before.., ..])
            ],
            None if self.is_learned() => Array2::zeros((0, dense.ncols())),
            None => dense.to_owned(),
        }
    }

    /// The intercept of each response; 0 if none was fitted.
    pub fn intercepts(&self) -> Array1<f64> {
        let own = self.predictor.least_squares().intercepts();
        self.level_effects().map_or_else(|| own.to_owned(), |(_, first, _)| first + own)
    }

    /// An absorbed category as its columns would have it: how many terms come before it, what its
    /// first level adds to the intercept, and its coefficients.
    fn level_effects(&self) -> Option<(usize, Array1<f64>, Array2<f64>)> {
        let (part, before) = self.design.linear()?.absorbed()?;
        let known = self.predictor.least_squares().level_effects()?;
        // The fit knows nothing of the last levels if only held-out rows have them.
        let shape = (self.design.factors[part.factor].width(&self.design.schema), known.ncols());
        let effects = Array2::from_shape_fn(shape, |at| known.get(at).copied().unwrap_or(0.0));
        Some(match effects.rows().into_iter().next().filter(|_| part.drops_first_level) {
            Some(first) => (before, first.to_owned(), &effects.slice(s![1.., ..]) - &first),
            None => (before, Array1::zeros(shape.1), effects),
        })
    }

    /// Each term's name, the intercept first, and its coefficient for each response.
    pub fn named_coefficients(&self) -> Vec<(String, Vec<f64>)> {
        let has_intercept = self.predictor.settings().model.intercept && !self.is_learned();
        let first = has_intercept.then(|| ("intercept".to_owned(), self.intercepts().to_vec()));
        let coefficients = self.coefficients();
        let others = self.terms().into_iter().zip(coefficients.rows());
        first.into_iter().chain(others.map(|(name, row)| (name, row.to_vec()))).collect()
    }

    /// The terms that earlier ones, or a large category, fix. Their coefficient is 0.
    pub fn aliased(&self) -> Vec<String> {
        let aliased = self.predictor.least_squares().aliased();
        let terms = if aliased.is_empty() { Vec::new() } else { self.terms() };
        let (before, levels) =
            self.level_effects().map_or((0, 0), |(at, _, own)| (at, own.nrows()));
        let term = |column: usize| terms.get(column + if column >= before { levels } else { 0 });
        aliased.into_iter().filter_map(term).cloned().collect()
    }
}
