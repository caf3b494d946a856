//! What is worth saying about one new row.

use lscover::interval::WhyInfinite;
use lscover::{Interval, Side};
use lscover_columns::text::significant;
use ndarray::ArrayView1;

use super::new_rows::{NewBatch, NewRows};
use crate::Result;
use crate::data::levels::UNSEEN;

/// A number is far outside if it lies this share of the fitted range beyond it.
const FAR_BEYOND_RANGE: f64 = 0.5;
/// A row is far outside if its leverage is this many times the greatest fitted one.
const FAR_LEVERAGE: f64 = 4.0;

/// A remark on one row, and the same without what is particular to the row, by which it is counted.
pub(super) struct Note {
    pub kind: String,
    pub text: String,
}

impl Note {
    fn plain(text: String) -> Self {
        Self { kind: text.clone(), text }
    }
}

impl NewRows<'_> {
    /// Why a row's interval is infinite, in the terms of the table.
    pub(super) fn why_infinite(
        &self,
        batch: &NewBatch,
        row: usize,
        intervals: ArrayView1<'_, Interval>,
        side: Side,
    ) -> Result<Option<Note>> {
        let schema = &self.fitted.design.schema;
        if let Some(variable) = self.lacks(batch, row) {
            return Ok(Some(Note::plain(format!(
                "column {} is missing",
                schema.variables[variable].name
            ))));
        }
        let is_open = |ends: &Interval| {
            (side != Side::Upper && ends.lower.is_infinite())
                || (side != Side::Lower && ends.upper.is_infinite())
        };
        Ok(match (intervals.iter().find_map(|ends| ends.infinite), schema.segment) {
            (None, _) => intervals
                .iter()
                .any(is_open)
                .then(|| Note::plain("an end is infinite in the response's own units".into())),
            (Some(why @ WhyInfinite::OutsideSpan), _) => {
                Some(self.novelty(batch, row)?.unwrap_or_else(|| Note::plain(why.to_string())))
            }
            (Some(why @ WhyInfinite::TooFew { .. }), Some(variable)) => {
                let (name, label) = (
                    &schema.variables[variable].name,
                    self.label(batch.span.start + row, variable)?,
                );
                Some(Note {
                    kind: format!("too few fitted rows share its {name}"),
                    text: format!("in {name} {label}, {why}"),
                })
            }
            (Some(why), _) => Some(Note::plain(why.to_string())),
        })
    }

    /// A category, or a gap, that no fitted row has.
    pub(super) fn novelty(&self, batch: &NewBatch, row: usize) -> Result<Option<Note>> {
        let design = &self.fitted.design;
        for (index, variable) in
            design.schema.variables[..design.schema.features].iter().enumerate()
        {
            let (cell, name) = (batch.cells[(row, index)], &variable.name);
            if cell == UNSEEN && variable.levels.is_some() {
                let text = format!(
                    "unseen category {} in column {name}",
                    self.label(batch.span.start + row, index)?
                );
                return Ok(Some(Note { kind: format!("unseen category in column {name}"), text }));
            }
            if cell.is_nan() && !variable.has_gaps && design.learned().is_none() {
                return Ok(Some(Note::plain(format!(
                    "column {name} is missing, as in no fitted row"
                ))));
            }
        }
        Ok(None)
    }

    /// Why a row is no draw like the fitted ones, if it plainly is not.
    pub(super) fn remoteness(
        &self,
        batch: &NewBatch,
        row: usize,
        interval: &Interval,
        greatest_leverage: f64,
    ) -> Option<String> {
        let (schema, ranges) = (&self.fitted.design.schema, &self.fitted.ranges);
        let mut features =
            schema.variables[..schema.features].iter().zip(ranges).zip(batch.cells.row(row));
        let beyond = features.find(|&((variable, &[least, most]), &cell)| {
            let margin = FAR_BEYOND_RANGE * (most - least);
            (cell < least - margin || cell > most + margin) && variable.levels.is_none()
        });
        let cause = match beyond {
            Some(((variable, range), &cell)) => {
                let [cell, least, most] =
                    [cell, range[0], range[1]].map(|value| significant(value, 4));
                format!("{} is {cell}, and they range from {least} to {most}", variable.name)
            }
            // A heavy weight or an unseen level raises the leverage of a row that is near.
            None if batch.rows.weights.is_some()
                || batch.rows.unseen.as_ref().is_some_and(|u| u[row] > 0.0) =>
            {
                return None;
            }
            None if interval.leverage > FAR_LEVERAGE * greatest_leverage => {
                "none combines its features so".into()
            }
            None => return None,
        };
        Some(format!("far outside the fitted rows: {cause}"))
    }
}
