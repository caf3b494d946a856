//! Kernel-density conformal sets (Lei, Robins and Wasserman, 2013), and their slices as prediction
//! bands (Lei and Wasserman, 2014).

mod band;
mod cell;
mod density;
mod lattice;
mod pilot;
mod proposal;
mod set;
mod shape;
mod slice;
mod supremum;
mod tree;
mod tuning;
mod volume;

pub use band::{KernelBand, MAX_BAND_FEATURES, Validity};
pub use density::MAX_DIMENSION;
pub use set::{KernelSet, Region};
pub use shape::{Bandwidth, Kernel, exp_of_negative};
pub use volume::Volume;
