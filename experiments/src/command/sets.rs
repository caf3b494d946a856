//! `lscover-experiments sets`: both prediction sets of two columns of a user's table.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lscover_baselines::{Bandwidth, KernelSet};
use lscover_columns::text::significant;
use lscover_model::Options;
use lscover_output::check_outputs;
use lscover_table::ReadOptions;
use ndarray::{Axis, concatenate};

use super::arguments::SetsArguments;
use crate::figure::{self, Size};
use crate::scenario::read_design;
use crate::tables::{
    Comparison, PLANE_FIGURES, PLANE_TABLES, figure_files, thresholds_in_words, widths,
};

const MAX_POINTS: usize = 200_000;

pub fn run(arguments: &SetsArguments) -> Result<()> {
    let SetsArguments { file, level, out, .. } = arguments;
    let figures = PLANE_FIGURES.iter().flat_map(|name| figure_files(name));
    let outputs: Vec<PathBuf> =
        figures.chain(PLANE_TABLES.map(String::from)).map(|name| out.join(name)).collect();
    check_outputs(&outputs.iter().map(PathBuf::as_path).collect::<Vec<_>>(), &[file])?;
    // Its tables have common names, which a folder of the user's own may have too.
    if let Some(taken) = outputs.iter().find(|path| path.exists() && !out.join("view.csv").exists())
    {
        anyhow::bail!(
            "{} exists, and is not from an earlier run; choose another --out",
            taken.display()
        );
    }
    let (responses, features) = (vec![arguments.y.clone()], Some(vec![arguments.x.clone()]));
    let reading = ReadOptions {
        sheet: arguments.sheet.clone(),
        decimal: arguments.decimal,
        ..ReadOptions::default()
    };
    let (fitted, all) =
        read_design(file, &reading, &Options { responses, features, ..Options::default() })?;
    let (features, responses, rows) = (fitted.terms(), fitted.responses(), all.x.nrows());
    ensure!(
        features.len() == 1 && features == fitted.features() && responses.len() == 1,
        "--x and --y must each name one column of numbers"
    );
    ensure!(
        rows <= MAX_POINTS,
        "the table has {rows} rows, and the limit for sets is {MAX_POINTS}"
    );
    let points = concatenate(Axis(1), &[all.x.view(), all.y.view()])?;
    let (view, kernel) = (points.view(), arguments.kernel.into());
    let kernel_set = match arguments.bandwidth[..] {
        [] => KernelSet::tuned_by_split(view, kernel, None, *level, 0),
        [width] => KernelSet::new(view, kernel, Bandwidth::Scalar(width), *level),
        _ => KernelSet::new(view, kernel, Bandwidth::PerAxis(arguments.bandwidth.clone()), *level),
    }?;
    let widths = widths(&kernel_set).map(|width| significant(width, 4)).join(", ");
    let labels = [&*features[0], responses[0]];
    let intercept = !arguments.no_intercept;
    let thresholds =
        Comparison { points: view, labels, intercept, level: *level, kernel_set }.write(out)?;
    figure::redraw(out, Size::default())?;

    let tuned = if arguments.bandwidth.is_empty() {
        ", tuned on one half and used on the other"
    } else {
        ""
    };
    let dropped = fitted.account()?.incomplete_rows;
    let mut text = format!(
        "{rows} points ({dropped} rows dropped), level {level}; bandwidths {widths}{tuned}\n\n"
    );
    text += &thresholds_in_words(&thresholds);
    text += &format!("\nFigures and tables are in {}\n", out.display());
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}
