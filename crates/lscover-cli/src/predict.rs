//! `lscover predict`.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use lscover::interval::{IntervalTest, Intervals, Studentised, WholeLine};
use lscover::ranking::Ranking;
use lscover_output::{OutputFile, check_outputs};
use lscover_table::{CsvText, NewBatch, NewData, ReadOptions};

use crate::arguments::PredictArguments;
use crate::model::{Fitted, visit};
use crate::progress::Progress;
use crate::radius::Radius;
use crate::{explain, report};

pub fn run(arguments: &PredictArguments) -> Result<()> {
    let inputs = [arguments.model.file.as_path(), &arguments.new];
    ensure!(inputs != [Path::new("-"); 2], "only one of FILE and NEW can be standard input");
    check_outputs(arguments.out.as_deref().as_slice(), &inputs)?;
    let mut file = arguments.out.as_deref().map(OutputFile::create).transpose()?;

    let fitted = Fitted::new(&arguments.model)?;
    let given = arguments.model.read_options();
    let options =
        ReadOptions { header: given.header.filter(|&line| line == 0), sheet: None, ..given };
    let reading = Progress::new("reading new rows");
    let new = fitted
        .dataset
        .read_new(&arguments.new, &options, &move |done, total| reading.show(done, total))?;

    let mut write = |text: CsvText| match &mut file {
        Some(file) => anyhow::Ok(file.append(text.as_bytes())?),
        None => Ok(std::io::stdout().write_all(text.as_bytes())?),
    };
    let mut summary = report::model(&fitted);
    let rows = report::counted(new.rows(), "row");
    summary += &report::paragraph(
        "New       ",
        &format!("{rows}, empty ones not counted; {}", new.description()),
    );
    if fitted.dataset.group().is_none() && fitted.dataset.responses().len() == 1 {
        let exact = Exact::new(&fitted, new.has_responses())?;
        let p_value = exact.test.as_ref().map(|_| "p_value");
        write(CsvText::with_header(
            ["prediction", "lower", "upper"].into_iter().chain(p_value).chain(["note"]),
        ))?;
        stream(&new, |batch| exact.rows(batch), &mut write)?;
    } else {
        let mut inflated_costs = Vec::new();
        let keep = |scored: &crate::model::Scored| {
            new.has_responses().then(|| scored.scores.inflated_costs.clone())
        };
        let threshold = fitted.certify(keep, |costs| {
            inflated_costs.extend(costs.into_iter().flatten());
            Ok(())
        })?;
        if let Some(reason) = threshold.unbounded() {
            summary +=
                &report::answer(&fitted, &threshold, Some(&explain::unbounded(&fitted, reason)?));
        }
        let ranking = new.has_responses().then(|| Ranking::new(inflated_costs));
        let radius = Radius { fitted: &fitted, new: &new, threshold, ranking };
        write(radius.header())?;
        match fitted.dataset.group() {
            Some(_) => write(radius.rows(&new.batch(0..new.rows())?)?)?,
            None => stream(&new, |batch| radius.rows(batch), &mut write)?,
        }
    }
    OutputFile::commit_all(file.into_iter().collect())?;
    Ok(std::io::stderr().write_all(summary.as_bytes())?)
}

fn stream(
    new: &NewData,
    rows: impl Fn(&NewBatch) -> Result<CsvText> + Sync,
    mut write: impl FnMut(CsvText) -> Result<()>,
) -> Result<()> {
    let progress = Progress::new("predicting");
    new.for_each_batch(rows, |span, text| {
        progress.show(span.end as u64, Some(new.rows() as u64));
        write(text)
    })
}

/// Exact conformal intervals, for single rows with one response.
struct Exact<'a> {
    fitted: &'a Fitted,
    intervals: Intervals,
    test: Option<IntervalTest>,
}

impl<'a> Exact<'a> {
    fn new(fitted: &'a Fitted, with_p_values: bool) -> Result<Self> {
        let mut studentised = Studentised::new(&fitted.fit)?;
        let measure = |batch: &lscover_table::Batch| {
            let mut part = Studentised::new(&fitted.fit)?;
            part.push(&batch.rows()?)?;
            Ok(part)
        };
        visit(&fitted.dataset, "scoring", measure, |_, part| {
            studentised.append(part);
            Ok(())
        })?;
        let intervals = studentised.intervals(&fitted.dataset, fitted.level)?;
        let test = with_p_values.then(|| studentised.test(&fitted.dataset)).transpose()?;
        Ok(Self { fitted, intervals, test })
    }

    fn rows(&self, new: &NewBatch) -> Result<CsvText> {
        let rows = new.batch.rows()?;
        let p_values = self
            .test
            .as_ref()
            .map(|test| test.p_values(&self.fitted.dataset, &rows))
            .transpose()?;
        let mut text = CsvText::default();
        for (row, interval) in self.intervals.predict(&rows)?.into_iter().enumerate() {
            let note = match (&new.obstacles[row], interval.whole_line) {
                (Some(obstacle), _) => obstacle.to_string(),
                (None, Some(WholeLine::TooFewObservations)) => {
                    format!(
                        "this level needs at least {} observations",
                        self.fitted.level.least_observations()
                    )
                }
                (None, reason) => reason.map_or(String::new(), |reason| reason.to_string()),
            };
            let is_usable = new.obstacles[row].is_none();
            let has_prediction = is_usable && interval.whole_line != Some(WholeLine::OutsideSpan);
            text.number(has_prediction.then_some(interval.prediction));
            text.number(if is_usable { interval.lower } else { f64::NEG_INFINITY });
            text.number(if is_usable { interval.upper } else { f64::INFINITY });
            if let Some(p_values) = &p_values {
                text.number((has_prediction && new.has_response[row]).then_some(p_values[row]));
            }
            text.text(&note).end_row();
        }
        Ok(text)
    }
}
