//! What lscover does with a table: learning a model of it, and checking the assumption.

use anyhow::{Context, Result};
use lscover::{Level, Predictor, Rows, Side};
use lscover_learn::{Input, Learned, PilotRows};
use lscover_model::answers::Question;
use lscover_model::{Fitted, Frame, Options, Ridge};

use super::data_set::{DataSet, Part};
use super::outcome::Outcome;

/// The column that says which group a row is from. The model is not told to group by it.
const SUBJECT: &str = "subject_id";

impl DataSet<'_> {
    pub(super) fn learned(&self, level: Level) -> Result<Outcome> {
        let (fitted, new) = self.fit_as_table(Options { learn: true, ..self.options(level) })?;
        let answers = fitted.predict(&new, &Question { p_values: false, ..fitted.question() })?;
        let end = |name: &str| answers.numbers(name).context("the answers lack an end");
        let ends: Vec<_> =
            end("lower")?.iter().copied().zip(end("upper")?.iter().copied()).collect();
        Ok(self.of_intervals(level, &ends))
    }

    pub(super) fn checks(&self, level: Level) -> Result<Outcome> {
        let model = self.cell.form.model;
        let options = Options {
            intercept: model.intercept,
            ridge: Ridge::Fixed(model.ridge),
            inspects_all: true,
            ..self.options(level)
        };
        let (fitted, new) = self.fit_as_table(options)?;
        let is_quiet = fitted.check(Some(&fitted.new_rows(&new, &[])?))?.findings.is_empty();
        Ok(Outcome {
            covered: if is_quiet { self.cell.test_points } else { 0 },
            ..Outcome::default()
        })
    }

    /// A control that breaks the proof: every row helps to choose the model, and is ranked as well.
    pub(super) fn leaky(&self, outcomes: &mut Vec<Outcome>) -> Result<()> {
        let (fitted, fresh) = (&self.fitted.rows, &self.fresh.rows);
        let (inputs, y) = (vec![Input::Number; self.cell.form.features], fitted.y());
        let pilot = PilotRows {
            inputs: &inputs,
            x: fitted.x(),
            y: y.column(0),
            weights: None,
            groups: None,
        };
        let learned = Learned::fit(&pilot, self.seed(), &|_| true)?;
        let (map, [own, new]) =
            (learned.response(), [fitted, fresh].map(|rows| learned.expand(rows.x(), None)));
        let mapped = y.mapv(|y| map.forward(y));
        let rows = Rows::new(own.x.view(), mapped.view())?.weighted(Some(own.weights.view()))?;
        let predictor = Predictor::fit(rows, learned.model().into())?;
        let new = Rows::unlabelled(new.x.view()).weighted(Some(new.weights.view()))?;
        for &level in &self.cell.levels {
            let intervals = predictor.intervals(&new, level, Side::Both)?;
            let ends: Vec<_> = intervals
                .iter()
                .map(|i| map.outward(i.lower, i.upper).map(|end| map.back(end)).into())
                .collect();
            outcomes.push(self.of_intervals(level, &ends));
        }
        Ok(())
    }

    fn options(&self, level: Level) -> Options {
        Options {
            responses: vec!["y".into()],
            features: Some(
                (1..=self.cell.form.features).map(|number| format!("x{number}")).collect(),
            ),
            weight: self.cell.form.weighted.then(|| "weight".into()),
            levels: vec![level],
            seed: self.seed(),
            ..Options::default()
        }
    }

    /// The model of the fitted rows, and the table of the fresh ones.
    fn fit_as_table(&self, options: Options) -> Result<(Fitted, Frame)> {
        let table = |part: &Part<'_>, first_group: usize| -> Result<Frame> {
            let (x, y) = (part.rows.x(), part.rows.y());
            let mut frame = Frame::default().with_numbers("y", y.iter().copied())?;
            for (column, name) in x.columns().into_iter().zip(options.features.iter().flatten()) {
                frame = frame.with_numbers(name, column.iter().copied())?;
            }
            if let Some(name) = &options.weight {
                frame = frame.with_numbers(name, (0..y.len()).map(|row| part.rows.weight(row)))?;
            }
            let Some(groups) = part.groups() else { return Ok(frame) };
            let number = |group: u32| first_group as f64 + f64::from(group);
            Ok(frame.with_numbers(SUBJECT, groups.into_iter().map(number))?)
        };
        Ok((Fitted::new(&options, &table(self.fitted, 0)?)?, table(self.fresh, self.cell.n)?))
    }
}
