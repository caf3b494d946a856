//! A predictor of rows that are spread over a cluster, made without bringing them together.
//!
//! Each step runs on every partition, and its small results merge:
//!
//! 1. a [`Part`] gives the fit, and [`Predictor::score_part`](crate::Predictor::score_part) the
//!    scores, which stay where they are;
//! 2. a [`Sketch`] of the scores gives narrow [`Windows`] that hold the order statistics;
//! 3. the [`Evidence`] within those windows gives the thresholds and the ends.
//!
//! Only the evidence holds any rows: those whose limits can fall in a window. Segments have the same
//! codes in all partitions. A group lies in one partition, which numbers its groups and draws its
//! share of the pilot by itself.

mod evidence;
mod part;
mod sketch;

pub use evidence::Evidence;
pub use part::Part;
pub use sketch::{Sketch, Windows};
