//! A reason to doubt that the guarantee fits the data.

use serde::Serialize;

/// Each kind's chance of a false alarm. The four add up to under 1%.
pub(super) const FALSE_ALARMS: f64 = 0.0024;

/// A departure matters if the misses are this many times as frequent as the level allows.
pub(super) const MATTERING_MISSES: f64 = 1.3;

/// It also matters if it explains this share of the variance of the errors' ranks. A tenth more
/// spread in half of the rows does, and so does a shift of a tenth of the spread either way.
pub(super) const MATTERING_SHARE: f64 = 0.01;

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// The errors depend on time, or on the rows' order.
    Drift,
    /// Rows that share an id share their errors.
    Dependence,
    /// Some rows are covered less often than others.
    UnevenCoverage,
    /// New rows are covered less often than chance allows.
    Shift,
}

/// One sentence that says what was found, how large it is and what to do.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// The chance of as strong a sign of this kind if nothing were wrong, allowing for all its tests.
    pub p_value: f64,
    /// The sentence.
    pub message: String,
}
