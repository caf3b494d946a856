//! A factor: what one atom of a formula contributes to a design row.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use super::curve::Curve;
use super::expression::Expression;
use crate::data::schema::Schema;

/// A value at which an expression is not a finite number.
pub(crate) struct OutsideDomain {
    /// Among the records at hand.
    pub row: usize,
    pub message: String,
}

/// A named expression of a record's variables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Factor {
    pub label: String,
    pub expression: Expression,
    pub curve: Option<Curve>,
}

/// A factor's columns for some records.
pub(crate) enum Block {
    Numbers(Array2<f64>),
    /// The one column that is 1 in each row.
    Levels(Vec<Option<usize>>),
}

impl Factor {
    /// The levels, if the factor is a category.
    pub fn levels<'a>(&self, schema: &'a Schema) -> Option<&'a [String]> {
        schema.variables[self.expression.bare()?].levels.as_deref()
    }

    /// Whether its last column marks the rows that lack it.
    fn has_indicator(&self, schema: &Schema) -> bool {
        self.expression.variables().any(|variable| schema.variables[variable].has_gaps)
    }

    pub fn width(&self, schema: &Schema) -> usize {
        let numbers = || self.curve.as_ref().map_or(1, Curve::width);
        self.levels(schema).map_or_else(numbers, <[_]>::len)
            + usize::from(self.has_indicator(schema))
    }

    pub fn column_names(&self, schema: &Schema) -> Vec<String> {
        let label = &self.label;
        let mut names: Vec<String> = match (self.levels(schema), &self.curve) {
            (Some(levels), _) => levels.iter().map(|level| format!("{label}={level}")).collect(),
            (None, Some(curve)) => (1..=curve.width()).map(|k| format!("{label}[{k}]")).collect(),
            (None, None) => vec![label.clone()],
        };
        names.extend(self.has_indicator(schema).then(|| format!("{label} (missing)")));
        names
    }

    /// The expression's value for each record: NaN where a cell is missing.
    pub fn values(
        &self,
        records: ArrayView2<'_, f64>,
        schema: &Schema,
    ) -> Result<Array1<f64>, OutsideDomain> {
        let mut values = self.expression.evaluate(records);
        for (row, value) in values.iter_mut().enumerate().filter(|(_, value)| !value.is_finite()) {
            if !self.expression.variables().any(|variable| records[(row, variable)].is_nan()) {
                let cell =
                    |v: usize| format!("{} = {}", schema.variables[v].name, records[(row, v)]);
                let cells: Vec<String> = self.expression.variables().map(cell).collect();
                let message = format!("{} has no finite value at {}", self.label, cells.join(", "));
                return Err(OutsideDomain { row, message });
            }
            *value = f64::NAN;
        }
        Ok(values)
    }

    /// For a category, the column that each record belongs in, if the fitted rows called for it.
    pub fn level_columns(
        &self,
        records: ArrayView2<'_, f64>,
        schema: &Schema,
    ) -> Option<Vec<Option<usize>>> {
        let (levels, has_indicator) = (self.levels(schema)?, self.has_indicator(schema));
        let column = |&code: &f64| match code.is_nan() {
            true => has_indicator.then_some(levels.len()),
            false => (code >= 0.0).then_some(code as usize),
        };
        Some(records.column(self.expression.bare()?).iter().map(column).collect())
    }

    /// The columns, and which rows belong in a column that the fitted rows did not call for.
    pub fn block(
        &self,
        records: ArrayView2<'_, f64>,
        schema: &Schema,
    ) -> Result<(Block, Vec<usize>), OutsideDomain> {
        if let Some(columns) = self.level_columns(records, schema) {
            let unseen = (0..columns.len()).filter(|&row| columns[row].is_none()).collect();
            return Ok((Block::Levels(columns), unseen));
        }
        let (values, has_indicator) = (self.values(records, schema)?, self.has_indicator(schema));
        let gaps: Vec<usize> = (0..values.len()).filter(|&row| values[row].is_nan()).collect();
        let indicator = has_indicator.then(|| values.mapv(|value| f64::from(value.is_nan())));
        let mut numbers = match &self.curve {
            Some(curve) => curve.evaluate(values.view()),
            None => values.insert_axis(Axis(1)),
        };
        gaps.iter().for_each(|&row| numbers.row_mut(row).fill(0.0));
        Ok(match indicator {
            Some(indicator) => (
                Block::Numbers(concatenate![Axis(1), numbers, indicator.insert_axis(Axis(1))]),
                vec![],
            ),
            None => (Block::Numbers(numbers), gaps),
        })
    }

    pub fn is_valid(&self, schema: &Schema) -> bool {
        let is_plain = self.expression.bare().is_some() && self.curve.is_none();
        let is_readable =
            |v: usize| schema.variables.get(v).is_some_and(|v| is_plain || v.levels.is_none());
        self.expression.is_well_formed()
            && self.expression.variables().all(is_readable)
            && self.curve.as_ref().is_none_or(Curve::is_valid)
    }
}

impl Block {
    pub fn squared_norm(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(numbers) => numbers.row(row).dot(&numbers.row(row)),
            Self::Levels(columns) => f64::from(columns[row].is_some()),
        }
    }
}
