//! A model of a table whose partitions are spread over a cluster.
//!
//! The partitions must agree on one design before the core's [steps](lscover::predictor::cluster)
//! can fit it. Each step here is a method of the [`Plan`](crate::Plan), which all of them make alike:
//!
//! | on each partition | in one place |
//! |---|---|
//! | `tallies` of its columns | `verdict`: which are left out |
//! | `roll`: count its rows, and list its levels | `shares`: draw the pilot |
//! | `sample` the rows that choose, if any do | `blueprint`: settle the design |
//! | `for_each_piece` of its design rows | `assemble` the model |
//!
//! The only rows that travel are those of the sample.

mod blueprint;
mod roll;
mod sample;

pub use blueprint::{Blueprint, Piece, Ranges};
pub use roll::{Roll, Tallies, Verdict};
pub use sample::{Sample, Share};
