//! A study from its file to its figures: whole, or as shards and their merge.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lscover_columns::text::printable;

use crate::figure::{self, Size};
use crate::run::{Finished, Lock, Shard, Store, simulate};
use crate::study::Study;
use crate::tables;

/// What becomes of results that are already in the folder. This study's checkpoints always resume.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// This study's are extended, and another's are refused.
    Everything,
    /// They are replaced.
    NoResults,
    /// They are replaced, by results without the tallies that would extend them.
    NoResultsOrTallies,
}

/// Any finished work to build on, and the replicates that are left to do.
fn start(study: &Study, out: &Path, keep: Keep) -> Result<(Option<Finished>, Range<u64>)> {
    let overwrite = keep != Keep::Everything;
    tables::check_folder(study, out, overwrite)?;
    let earlier = if overwrite { None } else { Finished::read(study, out) };
    let left = earlier.as_ref().map_or(0, Finished::replicates)..study.replicates;
    Ok((earlier, left))
}

/// Makes sure that `out` holds no checkpoints of a different study, by refusing or by removing them.
fn claim(study: &Study, out: &Path, left: &Range<u64>, keep: Keep) -> Result<()> {
    let cells = study.cells();
    Store::all_in(out, left).iter().try_for_each(|store| match store.check(&cells[0]) {
        Err(_) if keep != Keep::Everything => store.remove(),
        other => other,
    })
}

/// Runs, resumes or extends the study, and writes its results. Returns whether it passed.
pub fn whole(study: &Study, out: &Path, keep: Keep) -> Result<bool> {
    let _lock = Lock::exclusive(out)?;
    let (earlier, left) = start(study, out, keep)?;
    claim(study, out, &left, keep)?;
    let store = (!left.is_empty()).then(|| Store::new(out, Shard::WHOLE, &left));
    store.iter().try_for_each(|store| simulate(study, store))?;
    if left.is_empty() && !study.programs.is_empty() {
        say(
            study,
            "nothing was simulated, since the folder holds every replicate. If you have edited code that a program imports, give --overwrite to simulate them again",
        )?;
    }
    let is_extensible = keep != Keep::NoResultsOrTallies;
    let verdict = tables::write(study, earlier.as_ref(), store.as_slice(), out, is_extensible)?;
    store.iter().try_for_each(Store::remove)?;
    conclude(study, out, &verdict)
}

pub fn shard(study: &Study, out: &Path, shard: Shard) -> Result<()> {
    let _lock = Lock::shared(out)?;
    let (_, left) = start(study, out, Keep::Everything)?;
    claim(study, out, &left, Keep::Everything)?;
    if left.is_empty() { Ok(()) } else { simulate(study, &Store::new(out, shard, &left)) }
}

/// `from` holds the shards; `out` does if it is empty. Returns whether the study passed.
pub fn merge(study: &Study, out: &Path, from: &[PathBuf], keep: Keep) -> Result<bool> {
    let _lock = Lock::exclusive(out)?;
    let (mut earlier, left) = start(study, out, keep)?;
    let folders = if from.is_empty() { &[out.into()] } else { from };
    let find = |left: &Range<u64>| {
        folders.iter().flat_map(|out| Store::all_in(out, left)).collect::<Vec<_>>()
    };
    let mut shards = find(&left);
    if !left.is_empty() {
        // Shards that were run in other folders knew of no earlier results, and did every replicate.
        if shards.is_empty() {
            (earlier, shards) = (None, find(&(0..study.replicates)));
        }
        Store::check_complete(&mut shards)?;
    }
    conclude(study, out, &tables::write(study, earlier.as_ref(), &shards, out, true)?)
}

fn conclude(study: &Study, out: &Path, verdict: &tables::Verdict) -> Result<bool> {
    figure::redraw(out, Size::default())?;
    say(study, &verdict.in_words()?)?;
    Ok(verdict.is_pass())
}

/// Prints lines about a study, which may quote its file.
pub fn say(study: &Study, text: &str) -> Result<()> {
    let lines: Vec<String> = text.lines().map(printable).collect();
    Ok(writeln!(std::io::stdout(), "{}: {}", printable(&study.name), lines.join("\n"))?)
}
