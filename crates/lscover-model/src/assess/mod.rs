//! The second pass over a fitted table: its thresholds, its errors and its checks.

pub(crate) mod assessment;
pub(crate) mod effects;
pub(crate) mod typical;
pub(crate) mod unbounded;
