//! The file of a saved model: a signature, a version, one CBOR map and a checksum.
//! docs/saved-models.md describes it.

use std::sync::Arc;

use lscover::predictor::SavedPredictor;
use lscover::{Level, Predictor, Side};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::design::Design;
use crate::fit::fitted::{Fitted, Origin};
use crate::{Error, Result};

/// How every saved model starts. The first byte is no text, so that no table starts so.
pub const SIGNATURE: &[u8; 8] = b"\x89lscover";

/// Raised when an earlier release could not read a file rightly.
const FORMAT_VERSION: u32 = 1;

/// Up to this many rows and columns, a file with every side stays near a megabyte.
const SMALL_MODEL: (usize, usize) = (100_000, 30);

#[derive(Serialize, Deserialize)]
struct Document {
    levels: Vec<Level>,
    side: Side,
    design: Design,
    ranges: Vec<[f64; 2]>,
    predictor: SavedPredictor,
    reading: Option<ciborium::Value>,
    heading: String,
    summary: String,
    doubts: Vec<String>,
}

impl Fitted {
    /// The sides worth saving: the model's own, and then the others that it has a proof for, unless
    /// the model is large, since each side keeps fitted rows of its own.
    pub fn usual_sides(&self) -> Vec<Side> {
        let (settings, is_grouped) = (self.predictor.settings(), self.group().is_some());
        let is_small =
            self.predictor.census().rows <= SMALL_MODEL.0 && self.design.width() <= SMALL_MODEL.1;
        let others = [Side::Both, Side::Upper, Side::Lower, Side::EqualTails].into_iter();
        let others = others.filter(|&side| {
            side != self.side && is_small && settings.check(is_grouped, side).is_ok()
        });
        [self.side].into_iter().chain(others).collect()
    }

    /// The bytes of a file that gives the same ends as this model, at these levels and sides; the
    /// first side is its default. It keeps `summary`, the report, to show in place of the rows.
    pub fn save(&self, levels: &[Level], sides: &[Side], summary: &str) -> Result<Vec<u8>> {
        let mut design = Design::clone(&self.design);
        // New rows need no subject's label, and the file should not list them.
        if let Some(variable) = design.schema.group {
            design.schema.variables[variable].levels = Some(Vec::new());
        }
        let document = Document {
            levels: levels.to_vec(),
            side: sides.first().copied().unwrap_or(self.side),
            design,
            ranges: self.ranges.clone(),
            predictor: self.predictor.save(levels, sides)?,
            reading: self.reading.clone(),
            heading: self.heading(),
            summary: summary.into(),
            doubts: self.doubts()?,
        };
        let mut bytes = [&SIGNATURE[..], &FORMAT_VERSION.to_le_bytes()].concat();
        ciborium::into_writer(&document, &mut bytes).expect("plain data, written to memory");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Opens what [`Self::save`] wrote. Fails on any other bytes, damaged ones among them.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let refuse = |found: &str| Error::NotAModel(found.into());
        let versioned =
            bytes.strip_prefix(SIGNATURE).ok_or_else(|| refuse("another kind of file"))?;
        let parts =
            versioned.split_first_chunk().and_then(|(v, rest)| Some((v, rest.split_last_chunk()?)));
        let (version, (body, checksum)) = parts.ok_or_else(|| refuse("one that is cut short"))?;
        if crc32fast::hash(&bytes[..bytes.len() - checksum.len()]) != u32::from_le_bytes(*checksum)
        {
            return Err(refuse("one that is damaged or cut short: its checksum does not match"));
        }
        let version = u32::from_le_bytes(*version);
        if version != FORMAT_VERSION {
            return Err(refuse(&format!("one of format {version}, which needs a later release")));
        }
        let document: Document = ciborium::from_reader(body)
            .map_err(|error| refuse(&format!("one whose contents are invalid ({error})")))?;
        let Document { levels, side, design, ranges, reading, heading, summary, doubts, .. } =
            document;
        let predictor = Predictor::load(document.predictor)?;
        let shape = || (design.width(), design.responses.len());
        if !(design.is_valid()
            && !levels.is_empty()
            && predictor.least_squares().coefficients().dim() == shape())
        {
            return Err(refuse("one whose parts do not fit together"));
        }
        let (design, origin) = (Arc::new(design), Origin::Saved { heading, summary, doubts });
        Ok(Self { design, predictor, levels, side, ranges, origin, reading })
    }

    /// Keeps, through saving too, how a front end read the table.
    pub fn remember_reading(&mut self, reading: &impl Serialize) {
        self.reading = ciborium::Value::serialized(reading).ok();
    }

    /// What [`Self::remember_reading`] was given, if it was called.
    pub fn reading<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let reading = self.reading.as_ref().map(ciborium::Value::deserialized).transpose();
        reading.map_err(|_| Error::NotAModel("one whose way of reading is invalid".into()))
    }
}
