//! `lscover check`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use console::Term;
use lscover_model::Options;
use lscover_output::{OutputFile, check_outputs};

use crate::arguments::CheckArguments;
use crate::terminal::{Progress, show};
use crate::{json, plot, reading};

pub fn run(arguments: &CheckArguments) -> Result<()> {
    let (file, new) = (arguments.file.as_path(), arguments.new.as_deref());
    let for_new = new
        .map(|new| reading::shared_with_new(file, new, arguments.reading.options()))
        .transpose()?;
    let plot_path = arguments.plot.as_ref().map(|plot| plot.0.as_path());
    check_outputs(plot_path.as_slice(), &[file].into_iter().chain(new).collect::<Vec<&Path>>())?;
    let plot_file = plot_path.map(OutputFile::create).transpose()?;

    let progress = Progress::new();
    let options = Options { inspects_all: true, ..arguments.model.options()? };
    let fitted = reading::fit(file, &options, &arguments.reading.options(), &progress)?;
    let checks = match new.zip(for_new) {
        Some((new, for_new)) => {
            let (rows, _) = reading::new_rows(&fitted, new, for_new, &[], &progress)?;
            fitted.check(Some(&rows)).map_err(|error| reading::in_new(new, error.into()))?
        }
        None => fitted.check(None)?,
    };
    if let Some((mut file, (_, format))) = plot_file.zip(arguments.plot.as_ref()) {
        file.append(&plot::of_checks(&fitted, &checks).render(*format)?)?;
        file.commit()?;
    }
    progress.clear();
    match arguments.json {
        true => writeln!(std::io::stdout(), "{:#}", json::of_checks(&fitted, &checks))?,
        false => show(Term::stdout(), &fitted.report_checks(&checks))?,
    }
    Ok(())
}
