//! From scores to order statistics: levels, thresholds and p-values.

mod histogram;
pub(crate) mod level;
pub(crate) mod threshold;

pub use histogram::Histogram;
pub use threshold::{Tail, Unbounded};

pub use crate::certificate::Ranking;
pub use crate::kernels::select::order_statistic;
