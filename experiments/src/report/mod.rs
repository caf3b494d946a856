//! From finished shards to a folder of results.

mod tables;
mod verdict;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use lscover::Level;
use lscover_columns::text::significant;
use lscover_output::{OutputFile, check_outputs};
use lscover_table::CsvText;
use tables::Row;
pub use tables::{add_replicate, replicates_header};
pub use verdict::Verdict;

use crate::figure::{self, Plan};
use crate::method::Method;
use crate::run::{Store, Tallies};
use crate::study::{Cell, Study};

const MANIFEST: &str = "manifest.json";
const OPTIONAL_TABLES: [&str; 3] = ["quantiles.csv", "published.csv", "replicates.csv"];

fn manifest(out: &Path) -> Option<serde_json::Value> {
    serde_json::from_slice(&std::fs::read(out.join(MANIFEST)).ok()?).ok()
}

/// How many replicates the results in `out` rest on, if there are any.
pub fn replicates_in(out: &Path) -> Option<u64> {
    manifest(out)?["replicates"].as_u64()
}

/// Fails if the results would replace an input or, without `overwrite`, any files but their own.
pub fn check_folder(study: &Study, out: &Path, overwrite: bool) -> Result<()> {
    let figures = study.figures.iter().flat_map(|plan| figure::file_names(&plan.name));
    let tables = OPTIONAL_TABLES.into_iter().chain(["summary.csv", "figures.csv", MANIFEST]);
    let outputs: Vec<PathBuf> =
        figures.chain(tables.map(String::from)).map(|name| out.join(name)).collect();
    let inputs: Vec<&Path> =
        study.scenarios.iter().filter_map(|entry| entry.input.as_deref()).collect();
    check_outputs(&outputs.iter().map(PathBuf::as_path).collect::<Vec<_>>(), &inputs)?;
    if overwrite {
        return Ok(());
    }
    if let Some(taken) = outputs.iter().find(|path| path.exists() && manifest(out).is_none()) {
        bail!(
            "{} is not from an earlier run. Choose another --out, or give --overwrite",
            taken.display()
        );
    }
    if let Some(setting) = manifest(out).and_then(|found| study.change_from(&found["fingerprint"]))
    {
        bail!(
            "{} holds the results of a different study: `{setting}` has changed. Choose another --out, or give --overwrite",
            out.display()
        );
    }
    Ok(())
}

/// The coverage that the verdict holds a row to.
fn claim(cell: &Cell<'_>, method: Method, level: Level) -> Option<f64> {
    let conjectured = cell.study.conjectures.contains(&method).then_some(level.value());
    conjectured.or(cell.guarantee(method, level))
}

/// Writes the CSVs and the manifest, all or none, and then draws the figures from them.
pub fn write(study: &Study, shards: &[Store], out: &Path) -> Result<Verdict> {
    std::fs::create_dir_all(out).with_context(|| out.display().to_string())?;
    let cells = study.cells();
    let claims = |cell| Cell::rows(cell).filter_map(move |(v, level)| claim(cell, v.method, level));
    let mut verdict =
        Verdict { judged: cells.iter().flat_map(claims).count(), failures: Vec::new() };
    let [mut summary, mut quantiles, mut published] = [(); 3].map(|()| CsvText::default());
    let start = || OutputFile::holding(&out.join("replicates.csv"), replicates_header().as_bytes());
    let mut replicates = study.per_replicate.then(start).transpose()?;
    for (index, cell) in cells.iter().enumerate() {
        let tallies = gather(cell, index, shards, replicates.as_mut())?;
        for ((variant, level), tally) in cell.rows().zip(&tallies.0) {
            let row = Row { cell, variant, level, tally };
            row.add_summary(&mut summary, judge(&row, &mut verdict));
            if study.figures.iter().any(Plan::is_distribution) {
                row.add_quantiles(&mut quantiles);
            }
            for figure in study.published.iter().filter(|figure| figure.method == variant.method) {
                row.add_published(&mut published, figure);
            }
        }
    }

    let manifest = serde_json::to_string_pretty(&serde_json::json!({
        "format_version": 1,
        "version": env!("CARGO_PKG_VERSION"),
        "seed": study.seed,
        "replicates": study.replicates,
        "verdict": if verdict.failures.is_empty() { "pass" } else { "fail" },
        "judged_rows": verdict.judged,
        "false_alarm_rate": verdict::FALSE_ALARM_RATE,
        "study": study.text,
        "fingerprint": study.fingerprint(),
    }))? + "\n";
    let plans = Plan::to_csv(&study.figures);
    let contents = [
        // First, so that a run that is killed here still knows the folder for its own.
        (MANIFEST, manifest.as_bytes()),
        ("summary.csv", summary.as_bytes()),
        ("quantiles.csv", quantiles.as_bytes()),
        ("published.csv", published.as_bytes()),
        ("figures.csv", plans.as_bytes()),
    ];
    let earlier = earlier_files(out);
    let mut files = Vec::new();
    let mut written = vec![];
    for (name, bytes) in contents.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        files.push(OutputFile::holding(&out.join(name), bytes)?);
        written.push(name.to_owned());
    }
    files.extend(replicates);
    OutputFile::commit_all(files)?;
    written.extend(study.per_replicate.then(|| "replicates.csv".to_owned()));
    written.extend(study.figures.iter().flat_map(|plan| figure::file_names(&plan.name)));
    for stale in earlier.iter().filter(|name| !written.contains(name)) {
        // Most were never written.
        let _ = std::fs::remove_file(out.join(stale));
    }
    figure::redraw(out)?;
    Ok(verdict)
}

/// What an earlier run may have written, which would mislead beside the new results.
fn earlier_files(out: &Path) -> Vec<String> {
    if manifest(out).is_none() {
        return Vec::new();
    }
    let figures = Plan::read(out).unwrap_or_default();
    let tables = OPTIONAL_TABLES.map(String::from);
    figures.iter().flat_map(|plan| figure::file_names(&plan.name)).chain(tables).collect()
}

/// A cell's tallies over all the shards. Any per-replicate rows go to `rows`.
fn gather(
    cell: &Cell<'_>,
    index: usize,
    shards: &[Store],
    mut rows: Option<&mut OutputFile>,
) -> Result<Tallies> {
    let mut tallies = Tallies::new(cell);
    for store in shards {
        let checkpoint = store.finished(cell.study, index)?;
        tallies.merge(&checkpoint.tallies);
        let Some(file) = &mut rows else { continue };
        for path in checkpoint.segments.iter().map(|span| store.segment(index, span)) {
            file.append(&std::fs::read(&path).with_context(|| path.display().to_string())?)?;
        }
    }
    Ok(tallies)
}

fn judge(&Row { cell, variant, level, tally }: &Row<'_>, verdict: &mut Verdict) -> &'static str {
    let Some(claim) = claim(cell, variant.method, level) else { return "" };
    if !verdict::falls_short(&tally.covered, claim, verdict.judged) {
        return "pass";
    }
    let [coverage, claim] = [tally.covered.mean().unwrap_or(0.0), claim].map(|v| significant(v, 5));
    verdict.failures.push(format!(
        "{}, n = {}, {} at level {level}: coverage {coverage}, below {claim}",
        cell.entry.label, cell.n, variant.method
    ));
    "fail"
}
