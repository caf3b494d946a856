//! A study's folder of results: what may be written there, and writing it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use lscover_output::{OutputFile, check_outputs};

use super::estimates::Tallied;
use super::plans::{SavedPlan, plans_to_csv, read_plans};
use super::row::{Table, keyed_header};
use super::schema::{Bin, Placed, Quantile, Summary};
use super::verdict::{FALSE_ALARM_RATE, Verdict};
use crate::run::{Finished, KEY_COLUMNS, REPLICATES, Store, TALLIES, replicates_header};
use crate::study::{Against, Plan, Study};

const MANIFEST: &str = "manifest.json";
const TABLES: [&str; 8] = [
    MANIFEST,
    Summary::FILE,
    SavedPlan::FILE,
    Bin::FILE,
    Quantile::FILE,
    Placed::FILE,
    REPLICATES,
    TALLIES,
];

/// A figure's files: its images, and then its table.
pub fn figure_files(name: &str) -> [String; 4] {
    ["svg", "png", "pdf", "tex"].map(|extension| format!("{name}.{extension}"))
}

/// Every file that a study with these figures may write.
fn files(figures: &[Plan]) -> impl Iterator<Item = String> {
    figures.iter().flat_map(|plan| figure_files(&plan.name)).chain(TABLES.map(String::from))
}

fn manifest(out: &Path) -> Option<serde_json::Value> {
    serde_json::from_slice(&std::fs::read(out.join(MANIFEST)).ok()?).ok()
}

/// How many replicates the results in `out` rest on, if there are any.
pub fn replicates_in(out: &Path) -> Option<u64> {
    manifest(out)?["replicates"].as_u64()
}

/// Fails if the results would replace an input or, without `overwrite`, any files but their own.
pub fn check_folder(study: &Study, out: &Path, overwrite: bool) -> Result<()> {
    let is_taken = |name: &&str| KEY_COLUMNS.contains(name) || Summary::COLUMNS.contains(name);
    if let Some(name) = study.parameters().into_iter().find(is_taken) {
        bail!(
            "{}: `{name}` is a column of the results; give the parameter another name",
            study.name
        );
    }
    let outputs: Vec<PathBuf> = files(&study.figures).map(|name| out.join(name)).collect();
    let inputs: Vec<PathBuf> = study.inputs().collect();
    let [writes, reads] =
        [&outputs, &inputs].map(|all| all.iter().map(PathBuf::as_path).collect::<Vec<_>>());
    check_outputs(&writes, &reads)?;
    let remedy = "Choose another --out, or give --overwrite";
    let Some(earlier) = manifest(out).filter(|_| !overwrite) else {
        return match outputs.iter().find(|path| !overwrite && path.exists()) {
            Some(taken) => bail!("{} is not from an earlier run. {remedy}", taken.display()),
            None => Ok(()),
        };
    };
    if let Some(change) = study.change_from(&earlier["fingerprint"]) {
        bail!("{} holds the results of a different study: {change}. {remedy}", out.display());
    }
    Ok(())
}

/// Writes the tables and the manifest, all or none, from any earlier work and the shards after it.
/// With `is_extensible` the tallies are kept too.
pub fn write(
    study: &Study,
    earlier: Option<&Finished>,
    shards: &[Store],
    out: &Path,
    is_extensible: bool,
) -> Result<Verdict> {
    let start = || OutputFile::holding(&out.join(REPLICATES), replicates_header().as_bytes());
    let mut replicates = study.per_replicate.then(start).transpose()?;
    let finished = Finished::gather(study, earlier, shards, replicates.as_mut())?;

    let (cells, parameters) = (study.cells(), Vec::from_iter(study.parameters()));
    let shows_distribution = study.figures.iter().any(|plan| plan.against == Against::Distribution);
    let mut verdict = Verdict::new(&cells);
    let mut summary = keyed_header::<Summary>(parameters.iter().copied());
    let [mut bins, mut quantiles, mut published] =
        [keyed_header::<Bin>([]), keyed_header::<Quantile>([]), keyed_header::<Placed>([])];
    for (cell, work) in cells.iter().zip(&finished.cells) {
        for ((variant, level), tally) in cell.rows().zip(&work.tallies.0) {
            let row = Tallied { cell, variant, level, tally };
            row.add(
                &mut summary,
                &row.summary(&verdict.judge(cell, variant, level, tally)),
                &parameters,
            );
            row.bins(&work.edges).iter().for_each(|bin| row.add(&mut bins, bin, &[]));
            if shows_distribution {
                row.percentiles().iter().for_each(|found| row.add(&mut quantiles, found, &[]));
            }
            for figure in study.published.iter().filter(|figure| figure.method == variant.name) {
                row.add(&mut published, &row.place(figure), &[]);
            }
        }
    }

    let manifest = serde_json::to_string_pretty(&serde_json::json!({
        "format_version": 1,
        "version": env!("CARGO_PKG_VERSION"),
        "seed": study.seed,
        "replicates": study.replicates,
        "verdict": if verdict.is_pass() { "pass" } else { "fail" },
        "judged_rows": verdict.judged,
        "false_alarm_rate": FALSE_ALARM_RATE,
        "verdict_in_words": verdict.in_words()?.lines().map(str::trim).collect::<Vec<_>>(),
        "study": study.text,
        "fingerprint": study.fingerprint(),
    }))? + "\n";
    let (plans, tallies) =
        (plans_to_csv(&study.figures), is_extensible.then(|| finished.to_bytes()).transpose()?);
    let tables = [
        (Summary::FILE, &summary),
        (SavedPlan::FILE, &plans),
        (Bin::FILE, &bins),
        (Quantile::FILE, &quantiles),
        (Placed::FILE, &published),
    ];
    let has_rows = |(_, bytes): &(&str, &[u8])| bytes.split(|&byte| byte == b'\n').nth(2).is_some();
    // The manifest is first, so that a run that is killed here still knows the folder for its own.
    let mut contents = vec![(MANIFEST, manifest.as_bytes())];
    contents
        .extend(tables.map(|(name, text)| (name, text.as_bytes())).into_iter().filter(has_rows));
    contents.extend(tallies.as_deref().map(|bytes| (TALLIES, bytes)));

    // What an earlier run wrote, and this one does not, would mislead beside the new results.
    let earlier_plans = self::manifest(out).map(|_| read_plans(out).unwrap_or_default());
    let is_stale = |name: &String| {
        contents.iter().all(|(kept, _)| kept != name)
            && !(study.per_replicate && name == REPLICATES)
    };
    let staged = contents.iter().map(|(name, bytes)| OutputFile::holding(&out.join(name), bytes));
    OutputFile::commit_all(staged.chain(replicates.map(Ok)).collect::<Result<_, _>>()?)?;
    for stale in earlier_plans.iter().flat_map(|plans| files(plans)).filter(is_stale) {
        // Most were never written.
        let _ = std::fs::remove_file(out.join(stale));
    }
    Ok(verdict)
}
