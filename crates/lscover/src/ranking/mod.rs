//! From scores to order statistics: levels, thresholds and p-values.

mod histogram;
pub(crate) mod level;
mod pilot;
mod sorted;
pub(crate) mod target;
pub(crate) mod threshold;

pub use histogram::Histogram;
pub use pilot::Pilot;
pub use sorted::Ranking;
pub use threshold::{Tail, Unbounded};

pub use crate::kernels::select::order_statistic;
