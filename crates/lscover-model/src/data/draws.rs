//! Choices that look random, and depend on a row's position alone.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A key that puts positions in no particular order.
pub(crate) fn scrambled(position: usize) -> u64 {
    FxBuildHasher.hash_one(FxBuildHasher.hash_one(position))
}

/// One of `rows` for each code that they have in `groups`, in increasing order. A group's first
/// row would not do: in a panel it is always the earliest.
pub(crate) fn one_of_each_group(
    rows: impl IntoIterator<Item = usize>,
    groups: &[u32],
) -> Vec<usize> {
    let mut drawn: FxHashMap<u32, usize> = FxHashMap::default();
    for row in rows {
        let own = drawn.entry(groups[row]).or_insert(row);
        *own = std::cmp::min_by_key(*own, row, |&row| scrambled(row));
    }
    let mut rows: Vec<usize> = drawn.into_values().collect();
    rows.sort_unstable();
    rows
}
