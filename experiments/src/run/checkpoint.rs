//! Shards, and the files in which they keep their progress.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use lscover_output::OutputFile;
use serde::{Deserialize, Serialize};

use super::Tallies;
use crate::study::{Cell, Study};

/// The first bytes of a checkpoint. A checksum of the rest follows them.
const FORMAT: &[u8] = b"lscover checkpoint 1\n";
const FOLDER: &str = "checkpoints";

/// One of `count` equal shares of every cell's replicates, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

/// A shard, and the folder of its checkpoints.
pub struct Store {
    shard: Shard,
    folder: PathBuf,
}

/// The replicates of one cell that one shard has done.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// The study's fingerprint, as JSON.
    fingerprint: String,
    pub done: Range<u64>,
    /// The spans that have files of per-replicate rows.
    pub segments: Vec<Range<u64>>,
    pub tallies: Tallies,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub fn span(self, replicates: u64) -> Range<u64> {
        let edge =
            |index| (u128::from(replicates) * u128::from(index) / u128::from(self.count)) as u64;
        edge(self.index - 1)..edge(self.index)
    }

    pub fn store(self, out: &Path) -> Store {
        let name = format!("shard-{}-of-{}", self.index, self.count);
        Store { shard: self, folder: out.join(FOLDER).join(name) }
    }

    /// Every shard that has a folder in `out`.
    pub fn stored_in(out: &Path) -> Vec<Store> {
        let shard = |entry: std::fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix("shard-")?.replace("-of-", "/").parse().ok()
        };
        let entries = std::fs::read_dir(out.join(FOLDER)).into_iter().flatten().flatten();
        entries.filter_map(shard).map(|shard: Self| shard.store(out)).collect()
    }

    /// The shards in these folders, in order. Fails unless each is there exactly once.
    pub fn find(folders: &[PathBuf]) -> Result<Vec<Store>> {
        let mut stores: Vec<Store> = folders.iter().flat_map(|out| Self::stored_in(out)).collect();
        stores.sort_by_key(|store| (store.shard.index, store.shard.count));
        let count = stores.first().context("found no shards to merge")?.shard.count;
        for pair in stores.windows(2) {
            let (first, second) = (pair[0].folder.display(), pair[1].folder.display());
            ensure!(
                pair[0].shard != pair[1].shard,
                "shard {} is there twice: {first} and {second}",
                pair[0].shard
            );
            ensure!(
                pair[1].shard.count == count,
                "{first} and {second} divide the study differently; remove one division"
            );
        }
        let is_missing =
            |&index: &u32| stores.get(index as usize - 1).is_none_or(|s| s.shard.index != index);
        if let Some(index) = (1..=count).find(is_missing) {
            bail!("shard {0} is missing; run the study with --shard {0}", Self { index, count });
        }
        Ok(stores)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        let parts = parts.filter(|&(index, count)| (1..=count).contains(&index));
        parts
            .map(|(index, count)| Self { index, count })
            .ok_or("expected I/COUNT with I from 1 to COUNT, such as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Store {
    fn path(&self, cell: usize) -> PathBuf {
        self.folder.join(format!("cell-{cell}.bin"))
    }

    /// Named by its span, so that two runs of one shard can only write the same bytes.
    pub fn segment(&self, cell: usize, span: &Range<u64>) -> PathBuf {
        self.folder.join(format!("cell-{cell}-rows-{}-{}.csv", span.start, span.end))
    }

    pub fn create(&self) -> Result<()> {
        std::fs::create_dir_all(&self.folder).with_context(|| self.folder.display().to_string())
    }

    pub fn remove(&self) -> Result<()> {
        std::fs::remove_dir_all(&self.folder).with_context(|| self.folder.display().to_string())?;
        // This fails, rightly, while other shards are in it.
        let _ = self.folder.parent().map(std::fs::remove_dir);
        Ok(())
    }

    /// The checkpoint of a cell, if there is one. Fails if it is damaged or of another study.
    pub fn load(&self, study: &Study, cell: usize) -> Result<Option<Checkpoint>> {
        let path = self.path(cell);
        if !path.exists() {
            return Ok(None);
        }
        let name = path.display();
        let bytes = std::fs::read(&path).with_context(|| name.to_string())?;
        let checkpoint = decode(&bytes).with_context(|| {
            format!("{name} is damaged, or from a later release; remove it to run that part again")
        })?;
        if let Some(setting) = study.change_from(&serde_json::from_str(&checkpoint.fingerprint)?) {
            bail!(
                "{} holds checkpoints of a different study: `{setting}` has changed. Restore it, or choose another --out",
                self.folder.display()
            );
        }
        let span = self.shard.span(study.replicates);
        let is_own = checkpoint.done.start == span.start && checkpoint.done.end <= span.end;
        ensure!(is_own, "{name} is a copy from another shard, and not of shard {}", self.shard);
        Ok(Some(checkpoint))
    }

    /// Where the shard stopped in this cell, or else its start.
    pub fn resume(&self, cell: &Cell<'_>, index: usize) -> Result<Checkpoint> {
        let start = self.shard.span(cell.study.replicates).start;
        Ok(self.load(cell.study, index)?.unwrap_or_else(|| Checkpoint {
            fingerprint: cell.study.fingerprint().to_string(),
            done: start..start,
            segments: Vec::new(),
            tallies: Tallies::new(cell),
        }))
    }

    /// Fails unless the shard has finished the cell.
    pub fn finished(&self, study: &Study, cell: usize) -> Result<Checkpoint> {
        let span = self.shard.span(study.replicates);
        self.load(study, cell)?.filter(|checkpoint| checkpoint.done == span).with_context(|| {
            format!("shard {0} is not finished; run the study with --shard {0}", self.shard)
        })
    }

    pub fn save(&self, cell: usize, checkpoint: &Checkpoint) -> Result<()> {
        let body = postcard::to_stdvec(checkpoint)?;
        let bytes = [FORMAT, &crc32fast::hash(&body).to_le_bytes(), &body].concat();
        Ok(OutputFile::save(&self.path(cell), &bytes)?)
    }
}

fn decode(bytes: &[u8]) -> Option<Checkpoint> {
    let (checksum, body) = bytes.strip_prefix(FORMAT)?.split_first_chunk()?;
    (crc32fast::hash(body).to_le_bytes() == *checksum).then(|| postcard::from_bytes(body).ok())?
}
