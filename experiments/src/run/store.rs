//! The folder in which a shard keeps its checkpoints.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lscover_output::OutputFile;

use super::checkpoint::{Checkpoint, Segment, seal};
use super::replicates::widen_format_1;
use super::shard::Shard;
use crate::study::Cell;

const FOLDER: &str = "checkpoints";

pub struct Store {
    shard: Shard,
    /// The replicates that it is to do.
    pub(super) span: Range<u64>,
    pub(super) folder: PathBuf,
}

/// What a store holds of one cell.
pub(super) enum Found {
    Nothing,
    Damaged(PathBuf),
    Work(Checkpoint),
}

/// Shards that extend finished results divide only the further replicates, so they are kept apart.
fn parent(out: &Path, replicates: &Range<u64>) -> PathBuf {
    match replicates.start {
        0 => out.join(FOLDER),
        start => out.join(FOLDER).join(format!("after-{start}")),
    }
}

impl Store {
    /// Of a shard of these replicates.
    pub fn new(out: &Path, shard: Shard, replicates: &Range<u64>) -> Self {
        let name = format!("shard-{}-of-{}", shard.index, shard.count);
        Self { shard, span: shard.share_of(replicates), folder: parent(out, replicates).join(name) }
    }

    /// Every shard that has a folder in `out`.
    pub fn all_in(out: &Path, replicates: &Range<u64>) -> Vec<Self> {
        let shard = |entry: std::fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix("shard-")?.replace("-of-", "/").parse().ok()
        };
        let entries = std::fs::read_dir(parent(out, replicates)).into_iter().flatten().flatten();
        entries.filter_map(shard).map(|shard| Self::new(out, shard, replicates)).collect()
    }

    /// Puts the stores in order. Fails unless each shard is there exactly once.
    pub fn check_complete(stores: &mut [Self]) -> Result<()> {
        stores.sort_by_key(|store| store.shard);
        let count = stores.first().context("found no shards to merge")?.shard.count;
        for pair in stores.windows(2) {
            let (first, second) = (pair[0].folder.display(), pair[1].folder.display());
            let shard = pair[0].shard;
            ensure!(shard != pair[1].shard, "shard {shard} is there twice: {first} and {second}");
            ensure!(
                pair[1].shard.count == count,
                "{first} and {second} divide the study differently; remove one division"
            );
        }
        let is_missing =
            |&index: &u32| stores.get(index as usize - 1).is_none_or(|s| s.shard.index != index);
        if let Some(index) = (1..=count).find(is_missing) {
            bail!("shard {0} is missing; run the study with --shard {0}", Shard { index, count });
        }
        Ok(())
    }

    fn path(&self, cell: usize) -> PathBuf {
        self.folder.join(format!("cell-{cell}.bin"))
    }

    fn rows_path(&self, cell: usize, span: &Range<u64>) -> PathBuf {
        self.folder.join(format!("cell-{cell}-rows-{}-{}.csv", span.start, span.end))
    }

    pub fn remove(&self) -> Result<()> {
        std::fs::remove_dir_all(&self.folder).with_context(|| self.folder.display().to_string())?;
        // These fail, rightly, while other shards are in them.
        let parents = self.folder.ancestors().skip(1).take_while(|path| {
            path.ends_with(FOLDER) || path.parent().is_some_and(|path| path.ends_with(FOLDER))
        });
        parents.take(2).for_each(|path| drop(std::fs::remove_dir(path)));
        Ok(())
    }

    /// Fails if it holds the work of a different study.
    pub fn check(&self, first_cell: &Cell<'_>) -> Result<()> {
        self.read(first_cell, 0).map(drop)
    }

    fn read(&self, cell: &Cell<'_>, index: usize) -> Result<Found> {
        let path = self.path(index);
        if !path.exists() {
            return Ok(Found::Nothing);
        }
        let name = path.display().to_string();
        let read = || Checkpoint::decode(&std::fs::read(&path)?);
        let Some(checkpoint) = read().context(name.clone())? else {
            return Ok(Found::Damaged(path));
        };
        let earlier: serde_json::Value = serde_json::from_str(&checkpoint.fingerprint)?;
        // With more replicates the shards' borders move, and only the first shard's work fits.
        let fits = checkpoint.done.start == self.span.start && checkpoint.done.end <= self.span.end;
        let has_moved = !fits && earlier["replicates"] != cell.study.replicates;
        let moved =
            || has_moved.then(|| "`replicates` has changed before the shards were merged".into());
        if let Some(change) = cell.study.change_from(&earlier).or_else(moved) {
            let folder = self.folder.display();
            bail!(
                "{folder} holds checkpoints of a different study: {change}. Restore it, or choose another --out"
            );
        }
        ensure!(fits, "{name} is a copy from another shard, and not of shard {}", self.shard);
        Ok(Found::Work(checkpoint))
    }

    /// The checkpoint of a cell, which is whole only if its per-replicate rows are.
    pub(super) fn load(&self, cell: &Cell<'_>, index: usize) -> Result<Found> {
        let found = self.read(cell, index)?;
        let Found::Work(checkpoint) = &found else { return Ok(found) };
        let damaged =
            checkpoint.segments.iter().find(|segment| self.rows(cell, index, segment).is_none());
        Ok(damaged
            .map(|segment| Found::Damaged(self.rows_path(index, &segment.span)))
            .unwrap_or(found))
    }

    /// Fails unless the shard has finished the cell. Gives `take` any per-replicate rows.
    pub(super) fn finished(
        &self,
        cell: &Cell<'_>,
        index: usize,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Checkpoint> {
        let remedy = format!("run the study with --shard {}", self.shard);
        let damaged = |path: PathBuf| anyhow::anyhow!("{} is damaged; {remedy}", path.display());
        let checkpoint = match self.read(cell, index)? {
            Found::Work(checkpoint) if checkpoint.done == self.span => checkpoint,
            Found::Work(_) | Found::Nothing => {
                bail!("shard {} is not finished; {remedy}", self.shard)
            }
            Found::Damaged(path) => return Err(damaged(path)),
        };
        for segment in &checkpoint.segments {
            take(
                &self
                    .rows(cell, index, segment)
                    .ok_or_else(|| damaged(self.rows_path(index, &segment.span)))?,
            )?;
        }
        Ok(checkpoint)
    }

    fn rows(&self, cell: &Cell<'_>, index: usize, segment: &Segment) -> Option<Vec<u8>> {
        let bytes = std::fs::read(self.rows_path(index, &segment.span)).ok()?;
        match segment.seal {
            Some(seal) => (seal == (bytes.len() as u64, crc32fast::hash(&bytes))).then_some(bytes),
            None => widen_format_1(&bytes, cell, &segment.span),
        }
    }

    pub(super) fn save_rows(&self, cell: usize, span: Range<u64>, rows: &[u8]) -> Result<Segment> {
        OutputFile::save(&self.rows_path(cell, &span), rows)?;
        Ok(Segment { span, seal: Some((rows.len() as u64, crc32fast::hash(rows))) })
    }

    pub(super) fn save(&self, cell: usize, checkpoint: &Checkpoint) -> Result<()> {
        Ok(OutputFile::save(&self.path(cell), &seal(checkpoint)?)?)
    }
}
