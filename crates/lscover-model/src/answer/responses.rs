//! What can be said of new rows whose responses are known: their coverage and p-values.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use lscover::{Interval, Level, Side};
use ndarray::Array2;

use super::new_rows::{NewBatch, NewRows};
use super::outcome::Coverage;
use super::sheet::Answers;
use crate::Result;
use crate::data::draws::one_of_each_group;

impl NewRows<'_> {
    /// The rows that have all their responses, and all that a prediction needs.
    pub(crate) fn complete(&self, batch: &NewBatch) -> Vec<usize> {
        let responses = self.fitted.design.schema.response_span();
        let has_responses =
            |&row: &usize| responses.clone().all(|v| !batch.cells[(row, v)].is_nan());
        let has_weight =
            |&row: &usize| batch.rows.weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
        let rows = (0..batch.span.len()).filter(has_responses).filter(has_weight);
        rows.filter(|&row| self.lacks(batch, row).is_none()).collect()
    }

    /// Where the guarantee is for whole groups, it counts groups.
    pub(super) fn coverage(
        &self,
        batch: &NewBatch,
        intervals: &Array2<Interval>,
        level: Level,
    ) -> BTreeMap<u32, Coverage> {
        let (complete, first_response) = (self.complete(batch), self.fitted.design.schema.features);
        let measure = |row: usize| {
            let (ends, seen) = (intervals.row(row), batch.cells.row(row));
            let miss = |(ends, y): (&Interval, &f64)| (ends.lower - y).max(y - ends.upper).max(0.0);
            let width: f64 = ends.iter().map(|ends| ends.upper - ends.lower).sum();
            (width, ends.iter().zip(seen.iter().skip(first_response)).map(miss).sum::<f64>())
        };
        let mut coverage = BTreeMap::<u32, Coverage>::new();
        let mut add = |row: usize, (width, miss): (f64, f64), is_independent: bool| {
            coverage.entry(batch.segment(row)).or_default().add(width, miss, level, is_independent);
        };
        match batch.rows.groups.as_ref().filter(|_| self.has_groups()) {
            Some(codes) if self.fitted.covers_whole_groups() => {
                let mut members = BTreeMap::<u32, Vec<usize>>::new();
                complete.iter().for_each(|&row| members.entry(codes[row]).or_default().push(row));
                for rows in members.values() {
                    let (widths, misses) = rows
                        .iter()
                        .map(|&row| measure(row))
                        .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
                    add(rows[0], (widths / rows.len() as f64, misses / rows.len() as f64), true);
                }
            }
            Some(codes) => {
                let drawn = one_of_each_group(complete.iter().copied(), codes);
                complete
                    .iter()
                    .for_each(|&row| add(row, measure(row), drawn.binary_search(&row).is_ok()));
            }
            None => complete
                .iter()
                .for_each(|&row| add(row, measure(row), self.fitted.group().is_none())),
        }
        coverage
    }

    /// As in the fit, a group's cost leaves out its incomplete rows.
    pub(super) fn add_p_values(
        &self,
        answers: &mut Answers,
        batch: &NewBatch,
        is_usable: &[bool],
        side: Side,
    ) -> Result<()> {
        let (fitted, predictor) = (self.fitted, &self.fitted.predictor);
        let is_per_group = fitted.covers_whole_groups();
        if is_per_group && !self.has_groups() {
            return Ok(());
        }
        let complete = self.complete(batch);
        let selected = (complete.len() < is_usable.len())
            .then(|| batch.rows.view().map(|rows| rows.select(&complete)));
        let selected = selected.transpose()?;
        let rows = selected.as_ref().unwrap_or(&batch.rows).view()?;
        let codes = batch.rows.groups.as_ref().filter(|_| is_per_group);
        let key = |row: usize| codes.map_or(row, |codes| codes[row] as usize);
        let places: IndexSet<usize> = complete.iter().map(|&row| key(row)).collect();
        let mut add = |name: &str, values: Vec<f64>| {
            let own = |row| {
                let place = places.get_index_of(&key(row));
                place.filter(|_| is_usable[row]).map_or(f64::NAN, |at| values[at])
            };
            answers.add_numbers(name.into(), (0..is_usable.len()).map(own));
        };
        if fitted.shows_threshold(side) {
            add("cost", predictor.costs(&rows)?);
            add("p_value", predictor.cost_p_values(&rows)?);
        } else {
            add("p_value", predictor.p_values(&rows, side)?);
        }
        Ok(())
    }
}
