//! The design as a value: a fixed function of one record, kept and applied again to new rows.

use lscover::data::OwnedRows;
use lscover_learn::{Input, Learned};
use ndarray::{Array1, Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::factor::{Factor, OutsideDomain};
use super::linear::{Linear, Term};
use crate::data::levels::UNSEEN;
use crate::data::schema::Schema;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Design {
    pub schema: Schema,
    /// Each an increasing function of its variable.
    pub responses: Vec<Factor>,
    pub factors: Vec<Factor>,
    pub basis: Basis,
}

/// How the factors make the design's columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Basis {
    Terms(Vec<Term>),
    Learned(Box<Learned>),
}

impl Design {
    pub fn linear(&self) -> Option<Linear<'_>> {
        let Basis::Terms(terms) = &self.basis else { return None };
        Some(Linear { terms, factors: &self.factors, schema: &self.schema })
    }

    pub fn learned(&self) -> Option<&Learned> {
        if let Basis::Learned(learned) = &self.basis { Some(learned) } else { None }
    }

    pub fn width(&self) -> usize {
        self.learned()
            .map_or_else(|| self.linear().map_or(0, |linear| linear.width()), Learned::width)
    }

    /// The same design with a column for every level.
    pub fn unabsorbed(&self) -> Self {
        let mut design = self.clone();
        if let Basis::Terms(terms) = &mut design.basis {
            terms.iter_mut().flatten().for_each(|part| part.is_absorbed = false);
        }
        design
    }

    /// What each factor is to the learner.
    pub fn inputs(&self) -> Vec<Input> {
        let input = |factor: &Factor| match factor.levels(&self.schema) {
            Some(levels) => Input::Category { levels: levels.len() },
            None => Input::Number,
        };
        self.factors.iter().map(input).collect()
    }

    /// One column for each of `factors`. An unseen level gets the code after the known ones.
    pub fn values(
        &self,
        factors: &[Factor],
        records: ArrayView2<'_, f64>,
    ) -> Result<Array2<f64>, OutsideDomain> {
        let mut values = Array2::zeros((records.nrows(), factors.len()));
        for (factor, mut column) in factors.iter().zip(values.columns_mut()) {
            column.assign(&factor.values(records, &self.schema)?);
            if let Some(levels) = factor.levels(&self.schema) {
                column.mapv_inplace(|code| if code == UNSEEN { levels.len() as f64 } else { code });
            }
        }
        Ok(values)
    }

    /// The design rows. A missing response or weight gets a stand-in, so the caller must know of
    /// it. `pilot_rows` says which records are which rows of a learner's pilot.
    pub fn rows(
        &self,
        records: Array2<f64>,
        pilot_rows: Option<&[Option<usize>]>,
    ) -> Result<OwnedRows, OutsideDomain> {
        let schema = &self.schema;
        let or = |stand_in: f64| move |cell: f64| if cell.is_nan() { stand_in } else { cell };
        let mut rows = OwnedRows {
            y: self.values(&self.responses, records.view())?.mapv_into(or(0.0)),
            weights: schema.weight.map(|variable| records.column(variable).mapv(or(1.0))),
            groups: schema
                .group
                .map(|v| records.column(v).iter().map(|&code| code as u32).collect()),
            segments: schema
                .segment
                .map(|v| records.column(v).iter().map(|&c| schema.segment_code(c)).collect()),
            ..OwnedRows::default()
        };
        if let Some(row) = rows.weights.iter().flatten().position(|&weight| weight < 0.0) {
            let (name, found) =
                (schema.name(schema.weight).unwrap_or_default(), weight_of(&rows, row));
            let message =
                format!("expected a weight of 0 or more in column {name:?}, found {found}");
            return Err(OutsideDomain { row, message });
        }
        if let Some(learned) = self.learned() {
            let expanded =
                learned.expand(self.values(&self.factors, records.view())?.view(), pilot_rows);
            let given = rows.weights.take().unwrap_or_else(|| Array1::ones(records.nrows()));
            (rows.x, rows.weights) = (expanded.x, Some(given * expanded.weights));
            rows.y.mapv_inplace(|y| learned.response().forward(y));
        } else if let Some(linear) = self.linear() {
            rows.levels = linear.level_codes(records.view());
            if linear.is_plain() {
                rows.x = records.slice_move(s![.., ..linear.width()]);
            } else {
                let (x, unseen) = linear.expand(records.view())?;
                (rows.x, rows.unseen) =
                    (x, unseen.iter().any(|&norm| norm > 0.0).then(|| unseen.to_vec()));
            }
        }
        Ok(rows)
    }

    /// Takes a value of the fitted response back to the units of the table's own column.
    pub fn original_units(&self, response: usize) -> impl Fn(f64) -> f64 {
        let steps = self.responses[response].expression.undoing().unwrap_or_default();
        move |z| {
            let unlearnt = self.learned().map_or(z, |learned| learned.response().back(z));
            // An open end stays open, though the response may have a least value.
            if z.is_infinite() { z } else { steps.iter().fold(unlearnt, |z, step| step.apply(z)) }
        }
    }

    /// Whether the fitted response is another function of the table's than the column itself.
    pub fn is_transformed(&self, response: usize) -> bool {
        self.learned().is_some() || self.responses[response].expression.bare().is_none()
    }

    /// The names of the table's columns that are predicted.
    pub fn response_names(&self) -> Vec<&str> {
        self.schema.variables[self.schema.response_span()].iter().map(|v| v.name.as_str()).collect()
    }

    /// Whether a design that was read from a file can be applied.
    pub fn is_valid(&self) -> bool {
        let schema = &self.schema;
        let is_response =
            |f: &Factor| f.levels(schema).is_none() && f.expression.undoing().is_some();
        schema.is_valid()
            && self.responses.len() == schema.responses
            && self.factors.iter().chain(&self.responses).all(|factor| factor.is_valid(schema))
            && self.responses.iter().all(is_response)
            && self.linear().is_none_or(|linear| linear.is_valid())
            && self.learned().is_none_or(|learned| learned.validate(&self.inputs()).is_ok())
    }
}

fn weight_of(rows: &OwnedRows, row: usize) -> f64 {
    rows.weights.as_ref().map_or(1.0, |weights| weights[row])
}
