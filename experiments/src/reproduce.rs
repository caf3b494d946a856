//! `lscover-experiments reproduce`: the paper's example, and the studies that the binary carries.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lscover_baselines::{Bandwidth, KernelSet};
use ndarray::Array2;

use crate::arguments::ReproduceArguments;
use crate::plane::{self, Comparison};
use crate::scenario::Sample;
use crate::study::Study;
use crate::{report, run};

macro_rules! studies {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../studies/", $name, ".toml")))),*]
    };
}

/// The first is the supplement's example, and its first replicate is the data set that is drawn.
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
    "clusters"
];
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
                report::replicates_in(&out.join(name))
                    .is_none_or(|found| found <= study.replicates),
                "{} holds full results, which --quick does not overwrite; choose another --out",
                out.display()
            );
        }
        studies.push(study);
    }

    let thresholds = example(&studies[0], &out.join("example"))?;
    writeln!(
        stdout,
        "The supplement's example, on one seeded data set:\n\n{}",
        plane::table(&thresholds)
    )?;
    let mut all_pass = true;
    for study in &studies {
        all_pass &= run::whole(study, &out.join(&study.name), true)?.announce(&study.name)?;
    }
    writeln!(stdout, "\nFigures and tables are in {}", out.display())?;
    Ok(all_pass)
}

fn example(study: &Study, out: &Path) -> Result<Vec<plane::Threshold>> {
    let cell = study.cells().into_iter().next().context("the example has no scenario")?;
    let mut sample = Sample::default();
    cell.entry.scenario.draw(&mut cell.stream(0), cell.n, 0, &mut sample);
    let points =
        Array2::from_shape_fn((cell.n, 2), |(row, axis)| [&sample.x, &sample.y][axis][row]);
    let (level, bandwidth) = (cell.levels[0], Bandwidth::Scalar(study.bandwidths[0]));
    let kernel_set = KernelSet::new(points.view(), study.kernel.into(), bandwidth, level)?;
    let intercept = cell.form.model.intercept;
    Comparison { points: points.view(), labels: ["X", "Y"], intercept, level, kernel_set }
        .write(out)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_study_file_is_carried() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/studies");
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), super::STUDIES.len());
    }
}
