//! `lscover fit`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use lscover_output::{OutputFile, check_outputs};
use lscover_table::CsvText;

use crate::arguments::FitArguments;
use crate::model::{Fitted, Scored};
use crate::plot::Sketch;
use crate::{explain, json, report};

pub fn run(arguments: &FitArguments) -> Result<()> {
    let plot_path = arguments.plot.as_ref().map(|(path, _)| path.as_path());
    let outputs: Vec<&Path> = arguments.costs.as_deref().into_iter().chain(plot_path).collect();
    check_outputs(&outputs, &[&arguments.model.file])?;
    let mut costs_file = arguments.costs.as_deref().map(OutputFile::create).transpose()?;
    let mut plot_file = plot_path.map(OutputFile::create).transpose()?;

    let fitted = Fitted::new(&arguments.model)?;
    if let Some(file) = &mut costs_file {
        file.append(
            CsvText::with_header(["observation", "cost", "leverage", "inflated_cost"]).as_bytes(),
        )?;
    }
    let mut sketch = Sketch::default();
    let threshold = fitted.certify(
        |scored| {
            let costs = arguments.costs.as_ref().map(|_| cost_rows(&fitted, scored));
            (costs, plot_path.map(|_| Sketch::of(&scored.scores, fitted.observations())))
        },
        |(costs, part)| {
            if let Some((file, costs)) = costs_file.as_mut().zip(costs) {
                file.append(costs.as_bytes())?;
            }
            part.into_iter().for_each(|part| sketch.merge(part));
            Ok(())
        },
    )?;
    let reason =
        threshold.unbounded().map(|reason| explain::unbounded(&fitted, reason)).transpose()?;
    if let Some((file, (_, format))) = plot_file.as_mut().zip(arguments.plot.as_ref()) {
        file.append(&sketch.figure(&fitted, threshold.value()).render(*format)?)?;
    }
    OutputFile::commit_all(costs_file.into_iter().chain(plot_file).collect())?;

    let text = match arguments.json {
        true => json::document(&fitted, &threshold, reason.as_deref())?,
        false => {
            report::model(&fitted)
                + &report::coefficients(&fitted)
                + &report::answer(&fitted, &threshold, reason.as_deref())
        }
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn cost_rows(fitted: &Fitted, Scored { scores, ids }: &Scored) -> CsvText {
    let mut text = CsvText::default();
    for (index, &id) in ids.iter().enumerate() {
        match fitted.dataset.group() {
            Some(_) => text.text(fitted.dataset.group_label(id)),
            None => text.count(id),
        };
        text.number(scores.costs[index]).number(scores.leverages[index]);
        text.number(scores.inflated_costs[index]).end_row();
    }
    text
}
