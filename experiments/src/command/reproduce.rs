//! `lscover-experiments reproduce`: the paper's example, and the studies that the binary carries.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lscover_baselines::{Bandwidth, KernelSet};
use lscover_output::OutputFile;
use ndarray::Array2;

use super::arguments::ReproduceArguments;
use super::study::{Keep, whole};
use crate::figure::{self, Size};
use crate::study::Study;
use crate::tables::{self, Comparison, PLANE_FIGURES, Threshold};
use crate::trial::Trials;

macro_rules! studies {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../studies/", $name, ".toml")))),*]
    };
}

const STUDIES: &[(&str, &str)] = studies![
    "example-spread",
    "service-location",
    "validity",
    "margin",
    "unbounded",
    "methods",
    "spread",
    "drift",
    "real-tables",
    "sets",
    "clusters",
    "against-split",
    "bands",
    "segments",
    "sides",
    "lone-categories",
    "confidence",
    "groups",
    "responses",
    "leak",
    "checks"
];
/// The studies whose first data set is drawn in the plane: the folder for it, and its bandwidth.
const EXAMPLES: [(&str, &str, f64); 2] =
    [("example-spread", "example", 0.1), ("clusters", "clusters-example", 0.6)];
const NEEDS_TABLES: &str = "real-tables";
const QUICK_DIVISOR: u64 = 100;

/// Whether every study passed.
pub fn run(arguments: &ReproduceArguments) -> Result<bool> {
    let default = Path::new(if arguments.quick { "results-quick" } else { "results" });
    let (out, tables) = (arguments.out.as_deref().unwrap_or(default), &arguments.tables);
    let mut stdout = std::io::stdout();
    let mut studies = Vec::new();
    for &(name, text) in STUDIES {
        if name == NEEDS_TABLES && !tables.is_dir() {
            let tables = tables.display();
            writeln!(
                stdout,
                "{name}: skipped, as there is no folder {tables}; scripts/export_tables.py writes it"
            )?;
            continue;
        }
        let mut study = Study::parse(name, text, tables)?;
        if arguments.quick {
            study.replicates = (study.replicates / QUICK_DIVISOR).max(2);
            ensure!(
                tables::replicates_in(&out.join(name))
                    .is_none_or(|found| found <= study.replicates),
                "{} holds full results, which --quick does not overwrite; choose another --out",
                out.display()
            );
        }
        studies.push(study);
    }
    let page = std::fs::read_to_string(out.join("README.md")).ok();
    ensure!(
        page.is_none_or(|page| page.starts_with("# Results\n\nEverything here")),
        "{} has a README.md that is not from an earlier run; choose another --out",
        out.display()
    );

    let mut all_pass = true;
    for study in &studies {
        if let Some(&(_, folder, width)) = EXAMPLES.iter().find(|(name, ..)| *name == study.name) {
            let table = tables::thresholds_in_words(&example(study, width, &out.join(folder))?);
            writeln!(stdout, "{folder}: the first data set of {}\n\n{table}", study.name)?;
        }
        all_pass &= whole(study, &out.join(&study.name), Keep::NoResultsOrTallies)?;
    }
    OutputFile::save(&out.join("README.md"), contents(&studies, arguments.quick).as_bytes())?;
    writeln!(stdout, "\nFigures and tables are in {}", out.display())?;
    Ok(all_pass)
}

/// The page that lists the folders. What a study shows is the first line of its file.
fn contents(studies: &[Study], is_quick: bool) -> String {
    let mut page =
        include_str!("results.md").replace(" OPTIONS", if is_quick { " --quick" } else { "" });
    let mut add = |folder: &str, figures: Vec<&str>, words: &str| {
        let links: Vec<_> =
            figures.iter().map(|name| format!("[{name}]({folder}/{name}.svg)")).collect();
        page += &format!("| `{folder}` | {} | {words} |\n", links.join(", "));
    };
    for study in studies {
        let first_line = study.text.lines().next().unwrap_or_default();
        let figures = study.figures.iter().map(|plan| plan.name.as_str()).collect();
        add(&study.name, figures, first_line.trim_start_matches("# "));
        for (name, folder, _) in EXAMPLES.iter().filter(|(name, ..)| *name == study.name) {
            add(
                folder,
                PLANE_FIGURES.into(),
                &format!("Both sets of the first data set of `{name}`."),
            );
        }
    }
    page
}

fn example(study: &Study, width: f64, out: &Path) -> Result<Vec<Threshold>> {
    let cell = study.cells().into_iter().next().context("the example has no scenario")?;
    let mut samples = Vec::new();
    Trials::draw(&cell, 0..1, 0, &mut samples)?;
    let axes = [&samples[0].x, &samples[0].y];
    let points = Array2::from_shape_fn((cell.n, 2), |(row, axis)| axes[axis][row]);
    let (points, level, intercept) = (points.view(), cell.levels[0], cell.form.model.intercept);
    let kernel_set = KernelSet::new(points, study.kernel.into(), Bandwidth::Scalar(width), level)?;
    let thresholds =
        Comparison { points, labels: ["X", "Y"], intercept, level, kernel_set }.write(out)?;
    figure::redraw(out, Size::default())?;
    Ok(thresholds)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_study_file_is_carried() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/studies");
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), super::STUDIES.len());
    }
}
