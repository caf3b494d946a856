//! `lscover predict`.

use std::io::Write;

use anyhow::{Result, bail, ensure};
use console::Term;
use lscover_model::answers::{Answers, Cells};
use lscover_output::{OutputFile, check_outputs};
use lscover_table::CsvText;

use crate::arguments::{Given, PredictArguments};
use crate::reading;
use crate::terminal::{Progress, show};

pub fn run(arguments: &PredictArguments, Given(given): &Given) -> Result<()> {
    let PredictArguments { file: source, new, model, .. } = arguments;
    let mut for_new = reading::shared_with_new(source, new, arguments.reading.options())?;
    check_outputs(arguments.out.as_deref().as_slice(), &[source, new])?;
    let mut file = arguments.out.as_deref().map(OutputFile::create).transpose()?;

    ensure!(!reading::is_model(new), "{}: is a saved model, which goes before NEW", new.display());
    let progress = Progress::new();
    let fitted = if reading::is_model(source) {
        if let Some(option) =
            given.iter().find(|option| !["level", "side"].contains(&option.as_str()))
        {
            bail!("--{option} cannot change a saved model; give it to `fit --save`");
        }
        // NEW is the only table, so every reading option is its own.
        for_new = arguments.reading.options();
        reading::load(source)?
    } else {
        reading::fit(source, &model.options()?, &arguments.reading.options(), &progress)?
    };
    let mut question = fitted.question();
    for option in given {
        match option.as_str() {
            "level" => question.levels.clone_from(&model.level),
            "side" => question.side = model.side,
            _ => {}
        }
    }
    let (rows, read_as) = reading::new_rows(&fitted, new, for_new, &arguments.keep, &progress)?;

    let mut done = 0;
    let as_text = |answers: Answers| (header(&answers), body(&answers), answers.rows);
    let write = |(header, body, count): (CsvText, CsvText, usize)| {
        for text in (done == 0).then_some(header).into_iter().chain([body]) {
            match &mut file {
                Some(file) => file.append(text.as_bytes())?,
                None => std::io::stdout().write_all(text.as_bytes())?,
            }
        }
        done += count as u64;
        progress.show("predicting", done, Some(rows.len() as u64));
        anyhow::Ok(())
    };
    let outcome =
        rows.answer(&question, as_text, write).map_err(|error| reading::in_new(new, error))?;
    OutputFile::commit_all(file.into_iter().collect())?;
    progress.clear();
    Ok(show(Term::stderr(), &fitted.report_answers(&outcome, question.side, &read_as)?)?)
}

fn header(answers: &Answers) -> CsvText {
    CsvText::with_header(answers.columns.iter().map(|(name, _)| name))
}

fn body(answers: &Answers) -> CsvText {
    let mut text = CsvText::default();
    for row in 0..answers.rows {
        for (_, cells) in &answers.columns {
            match cells {
                Cells::Numbers(numbers) => text.number(numbers[row]),
                Cells::Text(words) => text.text(&words[row]),
            };
        }
        text.end_row();
    }
    text
}
