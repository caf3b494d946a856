//! The tallies of a finished study, from which more replicates can extend it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lscover_output::OutputFile;
use serde::{Deserialize, Serialize};

use super::checkpoint::{Checkpoint, Segment, seal, unseal};
use super::replicates::replicates_header;
use super::store::Store;
use crate::study::Study;

pub const TALLIES: &str = "tallies.bin";
pub const REPLICATES: &str = "replicates.csv";

#[derive(Serialize, Deserialize)]
pub struct Finished {
    /// Another release may not give the same numbers, so it starts afresh.
    version: String,
    /// With per-replicate rows, each has one segment: its part of `replicates.csv`.
    pub cells: Vec<Checkpoint>,
    #[serde(skip)]
    rows: PathBuf,
}

impl Finished {
    /// The first replicates of this study, if `out` holds them whole.
    pub fn read(study: &Study, out: &Path) -> Option<Self> {
        let mut found: Self = unseal(&std::fs::read(out.join(TALLIES)).ok()?)?;
        found.rows = out.join(REPLICATES);
        let fingerprint = serde_json::from_str(&found.cells.first()?.fingerprint).ok()?;
        let is_whole = |cell: usize| found.copy_rows(cell, |_| Ok(())).is_ok();
        let is_usable = found.version == env!("CARGO_PKG_VERSION")
            && study.change_from(&fingerprint).is_none()
            && (0..found.cells.len()).all(is_whole);
        is_usable.then_some(found)
    }

    pub fn replicates(&self) -> u64 {
        self.cells[0].done.end
    }

    /// Adds up any earlier work and the shards that follow it. Per-replicate rows go to `rows`.
    pub fn gather(
        study: &Study,
        earlier: Option<&Self>,
        shards: &[Store],
        mut rows: Option<&mut OutputFile>,
    ) -> Result<Self> {
        let mut cells = Vec::new();
        for (index, cell) in study.cells().iter().enumerate() {
            let mut all = Checkpoint { done: 0..study.replicates, ..Checkpoint::new(cell, 0) };
            let (mut length, mut checksum) = (0, crc32fast::Hasher::new());
            let mut take = |bytes: &[u8]| {
                length += bytes.len() as u64;
                checksum.update(bytes);
                Ok(rows.as_mut().map_or(Ok(()), |file| file.append(bytes))?)
            };
            let mut add = |part: &Checkpoint| {
                all.tallies.merge(&part.tallies);
                if all.edges.is_empty() {
                    all.edges.clone_from(&part.edges);
                }
            };
            if let Some(earlier) = earlier {
                earlier.copy_rows(index, &mut take)?;
                add(&earlier.cells[index]);
            }
            for store in shards {
                add(&store.finished(cell, index, &mut take)?);
            }
            let segment =
                Segment { span: all.done.clone(), seal: Some((length, checksum.finalize())) };
            all.segments.extend(study.per_replicate.then_some(segment));
            cells.push(all);
        }
        Ok(Self { version: env!("CARGO_PKG_VERSION").into(), cells, rows: PathBuf::new() })
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        seal(self)
    }

    /// Gives `take` a cell's part of `replicates.csv`, and fails if that has changed.
    fn copy_rows(&self, cell: usize, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let seal_of = |cell: &Checkpoint| cell.segments.first()?.seal;
        let Some((length, expected)) = seal_of(&self.cells[cell]) else { return Ok(()) };
        let before: u64 = self.cells[..cell].iter().filter_map(seal_of).map(|seal| seal.0).sum();
        let mut file = File::open(&self.rows)?;
        file.seek(SeekFrom::Start(replicates_header().as_bytes().len() as u64 + before))?;
        let (mut reader, mut checksum) =
            (BufReader::new(file.take(length)), crc32fast::Hasher::new());
        while let bytes @ [_, ..] = reader.fill_buf()? {
            let count = bytes.len();
            checksum.update(bytes);
            take(bytes)?;
            reader.consume(count);
        }
        (checksum.finalize() == expected)
            .then_some(())
            .with_context(|| format!("{} has changed", self.rows.display()))
    }
}
