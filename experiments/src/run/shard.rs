//! A share of a study's replicates.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// One of `count` equal shares of every cell's replicates, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub(super) fn share_of(self, replicates: &Range<u64>) -> Range<u64> {
        let all = u128::from(replicates.end - replicates.start);
        let edge =
            |index| replicates.start + (all * u128::from(index) / u128::from(self.count)) as u64;
        edge(self.index - 1)..edge(self.index)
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
