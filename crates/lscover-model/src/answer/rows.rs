//! The predictor's answers as a table, in the units of the user's own.

use std::collections::BTreeMap;

use lscover::interval::WhyInfinite;

use lscover::{Interval, Level, Side};
use lscover_columns::Frame;
use ndarray::Array2;
use rayon::prelude::*;

use super::new_rows::{NewBatch, NewRows};
use super::outcome::{LevelOutcome, Outcome};
use super::sheet::{Answers, Cells};
use crate::fit::fitted::Fitted;
use crate::{Error, Result};

/// What is asked of each new row.
#[derive(Clone, Debug)]
pub struct Question {
    /// An interval is given at each; at least one.
    pub levels: Vec<Level>,
    /// Which ends it has.
    pub side: Side,
    /// Whether a row with its response gets a p-value. A saved model has none to give.
    pub p_values: bool,
}

impl Fitted {
    /// The levels and the side that the model was made for, with p-values if it can give them.
    pub fn question(&self) -> Question {
        Question { levels: self.levels.clone(), side: self.side, p_values: self.table().is_ok() }
    }

    /// The answers for a table in memory.
    pub fn predict(&self, frame: &Frame, question: &Question) -> Result<Answers> {
        self.new_rows(frame, &[])?.answers(question)
    }

    /// Whether a threshold on the cost stands beside the intervals, in units that the user knows.
    pub(super) fn shows_threshold(&self, side: Side) -> bool {
        let is_joint = match self.group() {
            Some(_) => self.covers_whole_groups(),
            None => self.design.responses.len() > 1,
        };
        is_joint && side == Side::Both && !self.is_learned()
    }
}

impl NewRows<'_> {
    /// Answers the rows in batches, of which there is at least one. `work` sees each on any thread,
    /// and `take` gets its results in order.
    pub fn answer<T: Send, E: From<Error>>(
        &self,
        question: &Question,
        work: impl Fn(Answers) -> T + Sync,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<Outcome, E> {
        let greatest_leverage = self.prepare(question)?;
        let size = self.batch_rows(question.p_values && self.has_responses());
        let starts: Vec<usize> = (0..self.len().max(1)).step_by(size).collect();
        let mut outcome = Outcome::default();
        for wave in starts.chunks(4 * rayon::current_num_threads()) {
            let answer = |&start: &usize| {
                let batch = self.batch(start..self.len().min(start + size))?;
                let (answers, part) = self.answer_batch(&batch, question, greatest_leverage)?;
                Ok((work(answers), part))
            };
            for result in wave.par_iter().with_max_len(1).map(answer).collect::<Vec<Result<_>>>() {
                let (result, part) = result?;
                outcome.merge(part);
                take(result)?;
            }
        }
        Ok(outcome)
    }

    pub(super) fn batch_rows(&self, with_p_values: bool) -> usize {
        let design = &self.fitted.design;
        match self.has_groups() && self.has_responses() {
            // A group's cost needs all its rows, wherever they lie.
            true => self.len().max(1),
            false => {
                // A batch's p-values may read most of the fitted rows, so those batches are longer.
                let cells = if with_p_values { 1 << 22 } else { 1 << 19 };
                (cells / design.width().max(design.schema.variables.len())).clamp(512, 1 << 15)
            }
        }
    }

    /// Lets the predictor read the fitted rows before the threads all ask it to.
    fn prepare(&self, question: &Question) -> Result<f64> {
        let predictor = &self.fitted.predictor;
        if question.levels.is_empty() {
            return Err(Error::Options("expected at least one level".into()));
        }
        for &level in &question.levels {
            predictor.prepare(level, question.side)?;
        }
        let greatest_leverage = predictor.greatest_leverage()?;
        self.answer_batch(&self.batch(0..0)?, question, greatest_leverage)?;
        Ok(greatest_leverage)
    }

    fn answer_batch(
        &self,
        batch: &NewBatch,
        question: &Question,
        greatest_leverage: f64,
    ) -> Result<(Answers, Outcome)> {
        let (fitted, count) = (self.fitted, batch.span.len());
        let (rows, responses) = (batch.rows.view()?, fitted.responses());
        let mut answers = Answers { rows: count, columns: Vec::new() };
        let counts_groups = fitted.covers_whole_groups() && self.has_groups();
        let mut outcome = Outcome { rows: count, counts_groups, ..Outcome::default() };
        let mut notes = vec![String::new(); count];
        let is_usable = self.usable(batch);
        for (index, &level) in question.levels.iter().enumerate() {
            let intervals = self.intervals(batch, &is_usable, level, question.side)?;
            let mut infinite = BTreeMap::new();
            for (row, own) in intervals.rows().into_iter().enumerate() {
                if let Some(note) = self.why_infinite(batch, row, own, question.side)? {
                    *infinite.entry(note.kind).or_default() += 1;
                    outcome.lacks_features |= index == 0
                        && self
                            .lacks(batch, row)
                            .is_some_and(|v| v < fitted.design.schema.features);
                    notes[row] = note.text;
                } else if index == 0 {
                    let remote = self.remoteness(batch, row, &own[0], greatest_leverage);
                    outcome.far_rows += usize::from(remote.is_some());
                    notes[row] = remote.map_or_else(|| self.remark(batch, row), Ok)?;
                }
            }
            let coverage = self.coverage(batch, &intervals, level);
            outcome.levels.push(LevelOutcome { level, infinite, coverage });

            let at = if question.levels.len() > 1 { format!("_{level}") } else { String::new() };
            let of =
                |name: &str| if responses.len() > 1 { format!("_{name}") } else { String::new() };
            let each = || responses.iter().map(|name| of(name)).zip(intervals.columns());
            for (of, own) in each().filter(|_| index == 0) {
                answers.add_numbers(format!("prediction{of}"), own.iter().map(|i| i.prediction));
            }
            for (of, own) in each() {
                answers.add_numbers(format!("lower{of}{at}"), own.iter().map(|i| i.lower));
                answers.add_numbers(format!("upper{of}{at}"), own.iter().map(|i| i.upper));
            }
            if fitted.shows_threshold(question.side) {
                if responses.len() > 1 {
                    let radii = fitted.predictor.radii(&rows, level)?.into_iter().zip(&is_usable);
                    let radii = radii
                        .map(|(radius, &is_usable)| if is_usable { radius } else { f64::INFINITY });
                    answers.add_numbers(format!("radius{at}"), radii);
                }
                let thresholds = fitted.predictor.thresholds(level)?;
                let own = |row| {
                    thresholds.get(batch.segment(row) as usize).map_or(f64::INFINITY, |t| t.value())
                };
                answers.add_numbers(format!("threshold{at}"), (0..count).map(own));
            }
        }
        if self.has_responses() && question.p_values {
            self.add_p_values(&mut answers, batch, &is_usable, question.side)?;
        }
        answers.columns.push(("note".into(), Cells::Text(notes)));
        self.add_labels(&mut answers, batch)?;
        Ok((answers, outcome))
    }

    /// One row for each new row, and one column for each response.
    pub(super) fn intervals(
        &self,
        batch: &NewBatch,
        is_usable: &[bool],
        level: Level,
        side: Side,
    ) -> Result<Array2<Interval>> {
        let design = &self.fitted.design;
        let intervals = self.fitted.predictor.intervals(&batch.rows.view()?, level, side)?;
        let shape = (is_usable.len(), design.responses.len());
        let mut intervals =
            Array2::from_shape_vec(shape, intervals).expect("one for each response");
        for (response, column) in intervals.columns_mut().into_iter().enumerate() {
            let back = design.original_units(response);
            // Undoing a map rounds too, and a response that ties with an end must stay inside.
            let outward = if design.is_transformed(response) { 16.0 * f64::EPSILON } else { 0.0 };
            let widened = |end: f64, sign: f64| {
                if end.is_finite() { end + sign * outward * end.abs() } else { end }
            };
            for (interval, &is_usable) in column.into_iter().zip(is_usable) {
                let is_unique = is_usable
                    && interval.infinite != Some(WhyInfinite::OutsideSpan)
                    && interval.leverage.is_finite();
                interval.prediction = if is_unique { back(interval.prediction) } else { f64::NAN };
                if let Some(learned) = design.learned() {
                    [interval.lower, interval.upper] =
                        learned.response().outward(interval.lower, interval.upper);
                }
                (interval.lower, interval.upper) = match is_usable {
                    true => {
                        (widened(back(interval.lower), -1.0), widened(back(interval.upper), 1.0))
                    }
                    false => (f64::NEG_INFINITY, f64::INFINITY),
                };
            }
        }
        Ok(intervals)
    }

    fn remark(&self, batch: &NewBatch, row: usize) -> Result<String> {
        let group =
            batch.rows.groups.as_ref().and_then(|codes| self.groups.get(codes[row] as usize));
        Ok(match group {
            Some((_, true)) => {
                "a fitted group has this label; the guarantee is for new groups".into()
            }
            // A learner knows only its pilot's levels, so it cannot say what no fitted row has.
            _ if self.fitted.is_learned() => String::new(),
            _ => self.novelty(batch, row)?.map(|note| note.text).unwrap_or_default(),
        })
    }

    /// Puts the kept columns and the group in front.
    fn add_labels(&self, answers: &mut Answers, batch: &NewBatch) -> Result<()> {
        if let Some(variable) = self.fitted.design.schema.group.filter(|_| self.has_groups()) {
            let label = |&code: &f64| {
                if code.is_nan() { String::new() } else { self.groups[code as usize].0.clone() }
            };
            let labels = batch.cells.column(variable).iter().map(label).collect();
            answers.columns.insert(0, ("group".into(), Cells::Text(labels)));
        }
        for (mut name, cells) in self.kept(batch.span.clone())?.into_iter().rev() {
            while answers.columns.iter().any(|(taken, _)| *taken == name) {
                name += " (kept)";
            }
            answers.columns.insert(0, (name, Cells::Text(cells)));
        }
        Ok(())
    }
}
