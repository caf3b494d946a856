//! The work done on one cell, and its bytes.

use std::ops::Range;

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tally::{Overall, Tallies, Tally};
use crate::study::Cell;

/// A checkpoint starts with these words, its format and a line end. A checksum of the rest follows.
const HEADING: &str = "lscover checkpoint ";
const FORMAT: u8 = 2;

/// Consecutive replicates of one cell.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// The study's fingerprint, as JSON.
    pub(super) fingerprint: String,
    pub(super) done: Range<u64>,
    pub(super) segments: Vec<Segment>,
    /// The edges between its bins.
    pub edges: Vec<f64>,
    pub tallies: Tallies,
}

/// The rows of `replicates.csv` for a span of replicates, which are kept outside the checkpoint.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Segment {
    pub span: Range<u64>,
    /// Their length and checksum. Format 1 kept neither.
    pub seal: Option<(u64, u32)>,
}

#[derive(Deserialize)]
struct Format1 {
    fingerprint: String,
    done: Range<u64>,
    segments: Vec<Range<u64>>,
    tallies: Vec<Overall>,
}

impl Checkpoint {
    /// No work yet, with `start` the next replicate.
    pub(super) fn new(cell: &Cell<'_>, start: u64) -> Self {
        let (fingerprint, tallies) = (cell.study.fingerprint().to_string(), Tallies::new(cell));
        Self { fingerprint, done: start..start, segments: Vec::new(), edges: Vec::new(), tallies }
    }

    /// `None` if the bytes are damaged.
    pub(super) fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        if let Some(later) = (FORMAT + 1..10).find(|&format| body(bytes, format).is_some()) {
            bail!("it is of format {later}, from a later release");
        }
        let migrated = || {
            let Format1 { fingerprint, done, segments, tallies } =
                postcard::from_bytes(body(bytes, 1)?).ok()?;
            let segments = segments.into_iter().map(|span| Segment { span, seal: None }).collect();
            let tallies = tallies.into_iter().map(|overall| Tally { overall, ..Tally::default() });
            Some(Self {
                fingerprint,
                done,
                segments,
                edges: Vec::new(),
                tallies: Tallies(tallies.collect()),
            })
        };
        Ok(unseal(bytes).or_else(migrated))
    }
}

pub(super) fn seal(value: &impl Serialize) -> Result<Vec<u8>> {
    let (heading, body) = (format!("{HEADING}{FORMAT}\n"), postcard::to_stdvec(value)?);
    Ok([heading.as_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat())
}

pub(super) fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(body(bytes, FORMAT)?).ok()
}

fn body(bytes: &[u8], format: u8) -> Option<&[u8]> {
    let rest = bytes.strip_prefix(format!("{HEADING}{format}\n").as_bytes())?;
    let (checksum, body) = rest.split_first_chunk()?;
    (crc32fast::hash(body).to_le_bytes() == *checksum).then_some(body)
}
