//! One replicate: draw a data set, apply every method, and see what each covers.

mod baselines;
mod bins;
mod data_set;
mod density;
mod exact;
mod learned;
mod outcome;
mod outside;
mod sets;
mod thresholds;
mod trials;

pub use density::runs;
pub use outcome::{Areas, Outcome, Share};
pub use sets::extent;
pub use trials::{Scratch, Trials};
