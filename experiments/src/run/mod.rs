//! Running a study's replicates on all threads, in rounds that each end in a checkpoint.

mod checkpoint;
mod tally;

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
pub use checkpoint::{Shard, Store};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lscover_output::OutputFile;
use lscover_table::CsvText;
pub use tally::{Shares, Tallies, Tally};

use crate::report::{self, Verdict};
use crate::study::Study;
use crate::trial::{Scratch, Trials};

/// About the most work that a kill can lose.
const ROUND: Duration = Duration::from_secs(1);
/// A thread takes more replicates at a time until they last this long.
const CHUNK: Duration = Duration::from_micros(500);
/// The most per-replicate rows that wait in memory.
const ROWS_IN_MEMORY: u64 = 200_000;

/// Runs or resumes the study, and writes its results.
pub fn whole(study: &Study, out: &Path, overwrite: bool) -> Result<Verdict> {
    claim(study, out, overwrite)?;
    simulate(study, out, Shard::WHOLE)?;
    let stores = [Shard::WHOLE.store(out)];
    let verdict = report::write(study, &stores, out)?;
    stores[0].remove()?;
    Ok(verdict)
}

/// Makes sure that `out` holds no work of a different study, by refusing or by removing it.
pub fn claim(study: &Study, out: &Path, overwrite: bool) -> Result<()> {
    report::check_folder(study, out, overwrite)?;
    for store in Shard::stored_in(out) {
        match store.load(study, 0) {
            Err(_) if overwrite => store.remove()?,
            other => drop(other?),
        }
    }
    Ok(())
}

/// Runs what is left of a shard, and leaves its checkpoints in `out`.
pub fn simulate(study: &Study, out: &Path, shard: Shard) -> Result<()> {
    let (cells, span, store) = (study.cells(), shard.span(study.replicates), shard.store(out));
    store.create()?;
    // Time goes roughly with the numbers drawn.
    let efforts: Vec<u64> = cells
        .iter()
        .map(|cell| ((cell.n + cell.test_points) * (cell.form.features + 4)) as u64)
        .collect();
    let progress =
        ProgressBar::new(efforts.iter().sum::<u64>().saturating_mul(span.end - span.start))
            .with_style(ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")?)
            .with_message(lscover_columns::text::printable(&study.name))
            .with_finish(ProgressFinish::AndClear);

    for (index, (cell, effort)) in cells.iter().zip(efforts).enumerate() {
        let mut checkpoint = store.resume(cell, index)?;
        if !checkpoint.done.is_empty() {
            progress.inc(effort.saturating_mul(checkpoint.done.end - span.start));
            progress.reset_eta();
        }
        let trials = Trials::new(cell);
        let advance = |replicates: u64| progress.inc(replicates * effort);
        store.save(index, &checkpoint)?;
        while checkpoint.done.end < span.end {
            let start = checkpoint.done.end;
            let (end, rows) = round(&trials, start..span.end, &mut checkpoint.tallies, &advance)?;
            if study.per_replicate {
                OutputFile::save(&store.segment(index, &(start..end)), &rows)?;
                checkpoint.segments.push(start..end);
            }
            checkpoint.done.end = end;
            store.save(index, &checkpoint)?;
        }
    }
    Ok(())
}

/// Adds the first replicates of `span` to `tallies`. Returns where it stopped, and any rows.
fn round(
    trials: &Trials<'_>,
    span: Range<u64>,
    tallies: &mut Tallies,
    advance: &(impl Fn(u64) + Sync),
) -> Result<(u64, Vec<u8>)> {
    let cell = trials.cell;
    let keeps_rows = cell.study.per_replicate;
    let most = if keeps_rows { ROWS_IN_MEMORY / tallies.0.len() as u64 } else { u64::MAX };
    let end = span.end.min(span.start.saturating_add(most));
    let (next, deadline) = (AtomicU64::new(span.start), Instant::now() + ROUND);
    // Every chunk that is taken is finished, so the replicates done leave no gap.
    let work = |_: rayon::BroadcastContext<'_>| -> Result<_> {
        let (mut own, mut scratch, mut chunks) =
            (Tallies::new(cell), Scratch::default(), Vec::new());
        let (mut size, mut now) = (1, Instant::now());
        loop {
            let first = next.fetch_add(size, Ordering::Relaxed);
            let (replicates, mut rows) =
                (first.min(end)..end.min(first + size), CsvText::default());
            for replicate in replicates.clone() {
                trials.run(replicate, &mut scratch)?;
                own.add(cell, &scratch.outcomes);
                if keeps_rows {
                    report::add_replicate(&mut rows, cell, replicate, &scratch.outcomes);
                }
            }
            advance(replicates.end - replicates.start);
            chunks.extend(keeps_rows.then_some((first, rows)));
            size *= if now.elapsed() < CHUNK { 2 } else { 1 };
            now = Instant::now();
            if replicates.end == end || now > deadline {
                return Ok((own, chunks));
            }
        }
    };
    let mut chunks = Vec::new();
    for result in rayon::broadcast(work) {
        let (own, own_chunks) = result?;
        tallies.merge(&own);
        chunks.extend(own_chunks);
    }
    chunks.sort_by_key(|(first, _)| *first);
    let rows: Vec<&[u8]> = chunks.iter().map(|(_, rows)| rows.as_bytes()).collect();
    Ok((next.into_inner().min(end), rows.concat()))
}

/// The header and the rows of one replicate, as in `replicates.csv`.
pub fn replay(study: &Study, replicate: u64) -> Result<Vec<u8>> {
    let last = study.replicates.checked_sub(1).context("the study has no replicates")?;
    ensure!(replicate <= last, "the study's replicates are numbered 0 to {last}");
    let (mut text, mut scratch) = (report::replicates_header(), Scratch::default());
    for cell in &study.cells() {
        Trials::new(cell).run(replicate, &mut scratch)?;
        report::add_replicate(&mut text, cell, replicate, &scratch.outcomes);
    }
    Ok(text.as_bytes().to_vec())
}
