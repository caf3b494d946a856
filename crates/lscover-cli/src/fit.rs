//! `lscover fit`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use console::Term;
use lscover::score::Scored;
use lscover_model::Fitted;
use lscover_output::{OutputFile, check_outputs};
use lscover_table::CsvText;

use crate::arguments::FitArguments;
use crate::plot::{self, Sketch};
use crate::terminal::{Progress, show};
use crate::{json, reading};

pub fn run(arguments: &FitArguments) -> Result<()> {
    let paths = [
        arguments.costs.as_deref(),
        arguments.plot.as_ref().map(|plot| plot.0.as_path()),
        arguments.save.as_deref(),
    ];
    check_outputs(&paths.into_iter().flatten().collect::<Vec<&Path>>(), &[&arguments.file])?;
    let [costs_file, plot_file, model_file] =
        paths.map(|path| path.map(OutputFile::create).transpose());
    let (mut costs_file, mut plot_file, mut model_file) = (costs_file?, plot_file?, model_file?);

    let progress = Progress::new();
    let fitted = reading::fit(
        &arguments.file,
        &arguments.model.options()?,
        &arguments.reading.options(),
        &progress,
    )?;
    if let Some(file) = &mut costs_file {
        file.append(
            CsvText::with_header(["observation", "cost", "leverage", "inflated_cost"]).as_bytes(),
        )?;
    }
    let mut sketch = plot_file.as_ref().map(|_| Sketch::default());
    let assessment = fitted.assess(|scored| {
        if let Some(file) = &mut costs_file {
            file.append(cost_rows(&fitted, scored)?.as_bytes())?;
        }
        sketch
            .iter_mut()
            .for_each(|sketch| sketch.add(scored, fitted.predictor().census().observations));
        anyhow::Ok(())
    })?;
    let report = fitted.report(&assessment);
    if let Some(((file, (_, format)), sketch)) =
        plot_file.as_mut().zip(arguments.plot.as_ref()).zip(sketch)
    {
        file.append(&plot::of_fit(&fitted, &assessment, &sketch)?.render(*format)?)?;
    }
    if let Some(file) = &mut model_file {
        file.append(&fitted.save(fitted.levels(), &fitted.usual_sides(), &report)?)?;
    }
    OutputFile::commit_all([costs_file, plot_file, model_file].into_iter().flatten().collect())?;
    progress.clear();
    match arguments.json {
        true => writeln!(std::io::stdout(), "{:#}", json::of_fit(&fitted, &assessment)?)?,
        false => show(Term::stdout(), &report)?,
    }
    Ok(())
}

fn cost_rows(fitted: &Fitted, scored: &Scored) -> Result<CsvText> {
    let mut text = CsvText::default();
    for index in 0..scored.len() {
        text.text(&fitted.observation_name(scored.id(index))?).number(scored.cost(index));
        text.number(scored.leverages()[index]).number(scored.inflated_costs()[index]).end_row();
    }
    Ok(text)
}
