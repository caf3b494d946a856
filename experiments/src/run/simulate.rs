//! Running a study's replicates on all threads, in rounds that each end in a checkpoint.

use std::io::Write;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lscover_columns::text::printable;
use lscover_table::CsvText;

use super::checkpoint::Checkpoint;
use super::lock::Lock;
use super::replicates::add_replicate;
use super::store::{Found, Store};
use super::tally::Tallies;
use crate::study::Study;
use crate::trial::{Scratch, Trials};

/// About the most work that a kill can lose.
const ROUND: Duration = Duration::from_secs(1);
/// A thread takes more replicates at a time until they last this long.
const CHUNK: Duration = Duration::from_micros(500);
/// The most per-replicate rows that wait in memory.
const ROWS_IN_MEMORY: u64 = 200_000;

/// Runs what is left of a shard, and leaves its checkpoints in `store`.
pub fn simulate(study: &Study, store: &Store) -> Result<()> {
    let (cells, span, _lock) = (study.cells(), &store.span, Lock::exclusive(&store.folder)?);
    // Time goes roughly with the numbers drawn.
    let efforts: Vec<u64> = cells
        .iter()
        .map(|cell| ((cell.n + cell.test_points) * (cell.form.features + 4)) as u64)
        .collect();
    let progress =
        ProgressBar::new(efforts.iter().sum::<u64>().saturating_mul(span.end - span.start))
            .with_style(ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")?)
            .with_message(printable(&study.name))
            .with_finish(ProgressFinish::AndClear);

    for (index, (cell, effort)) in cells.iter().zip(efforts).enumerate() {
        let mut checkpoint = Checkpoint::new(cell, span.start);
        match store.load(cell, index)? {
            Found::Work(found) => {
                progress.inc(effort.saturating_mul(found.done.end - span.start));
                progress.reset_eta();
                checkpoint = Checkpoint { fingerprint: checkpoint.fingerprint, ..found };
            }
            Found::Damaged(path) => {
                let path = printable(&path.display().to_string());
                progress.suspend(|| {
                    writeln!(std::io::stderr(), "{path} is damaged, so that part is done again")
                })?;
            }
            Found::Nothing => {}
        }
        if checkpoint.done == *span {
            store.save(index, &checkpoint)?;
            continue;
        }
        let trials = Trials::new(cell)?;
        checkpoint.edges = trials.edges();
        let advance = |replicates: u64| progress.inc(replicates * effort);
        while checkpoint.done.end < span.end {
            let start = checkpoint.done.end;
            let (end, rows) = round(&trials, start..span.end, &mut checkpoint.tallies, &advance)?;
            if study.per_replicate {
                checkpoint.segments.push(store.save_rows(index, start..end, &rows)?);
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
    let each_thread_s_share = (end - span.start).div_ceil(rayon::current_num_threads() as u64);
    let batch = trials.batch().map(|batch| batch.min(each_thread_s_share));
    // Every chunk that is taken is finished, so the replicates done leave no gap.
    let work = |_: rayon::BroadcastContext<'_>| -> Result<_> {
        let (mut own, mut scratch, mut chunks) =
            (Tallies::new(cell), Scratch::default(), Vec::new());
        let (mut size, mut now) = (batch.unwrap_or(1), Instant::now());
        loop {
            let first = next.fetch_add(size, Ordering::Relaxed);
            let (replicates, mut rows) =
                (first.min(end)..end.min(first + size), CsvText::default());
            trials.run(replicates.clone(), &mut scratch, |replicate, outcomes| {
                own.add(cell, outcomes);
                if keeps_rows {
                    add_replicate(&mut rows, cell, replicate, outcomes);
                }
            })?;
            advance(replicates.end - replicates.start);
            chunks.extend(keeps_rows.then_some((first, rows)));
            size *= if batch.is_none() && now.elapsed() < CHUNK { 2 } else { 1 };
            now = Instant::now();
            // A program may fail at any call, so each of its batches is saved.
            if replicates.end == end || now > deadline || batch.is_some() {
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
