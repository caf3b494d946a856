//! Distinct pieces of text, numbered as they come.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// They share one buffer, since a column of ids would otherwise allocate for every cell.
#[derive(Default)]
pub(crate) struct Labels {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    codes: HashTable<u32>,
}

impl Labels {
    #[inline]
    pub fn code(&mut self, label: &[u8]) -> u32 {
        let Self { bytes, ends, codes } = self;
        let hash = FxBuildHasher.hash_one(label);
        if let Some(&code) = codes.find(hash, |&code| slice(bytes, ends, code as usize) == label) {
            return code;
        }
        let code = ends.len() as u32;
        bytes.extend_from_slice(label);
        ends.push(bytes.len());
        let rehash = |&code: &u32| FxBuildHasher.hash_one(slice(bytes, ends, code as usize));
        codes.insert_unique(hash, code, rehash);
        code
    }

    /// In the order of their codes.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|code| slice(&self.bytes, &self.ends, code))
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn total_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
        self.codes.clear();
    }
}

#[inline]
fn slice<'a>(bytes: &'a [u8], ends: &[usize], code: usize) -> &'a [u8] {
    &bytes[code.checked_sub(1).map_or(0, |before| ends[before])..ends[code]]
}

/// The cell of text that is not listed: a whole number far above any code.
pub(crate) fn hashed(label: &[u8]) -> f64 {
    (FxBuildHasher.hash_one(label) >> 12 | 1 << 52) as f64
}
