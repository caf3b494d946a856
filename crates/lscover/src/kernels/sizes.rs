//! The sizes in which work is cut up.

/// Rows in a tile. Not a power of two, so that its columns fall in different cache sets.
pub(crate) const TILE_ROWS: usize = 264;

/// Numbers in a cache line.
pub(crate) const LINE: usize = 8;

/// Below this many design columns, plain loops beat the set-up of a matrix product.
pub(crate) const NARROW: usize = 4;

/// Rows in one thread's share of work. It depends on the width alone, so that the order of every
/// sum, and with it the result, is the same for any number of threads.
pub(crate) fn task_rows(columns: usize) -> usize {
    TILE_ROWS * (1024 / columns.max(1)).clamp(8, 64)
}

/// From this many design columns on, the `d³` steps of a fit matter, and are done in blocks.
pub(crate) const WIDE: usize = 128;
