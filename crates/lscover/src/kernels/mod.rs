//! Vector arithmetic on cache-sized tiles of rows. Nothing here is statistics.

pub(crate) mod householder;
pub(crate) mod load;
pub(crate) mod prefetch;
pub(crate) mod product;
pub(crate) mod select;
pub(crate) mod sizes;
pub(crate) mod tile;
pub(crate) mod tridiagonal;
pub(crate) mod vector;

pub use vector::vectorised;
