//! The result of `fit`, for programs. docs/command.md describes each key.

use indexmap::IndexMap;
use lscover::{Bound, Threshold};
use serde::Serialize;

use crate::model::Fitted;

/// Raised when a key is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format_version: u32,
    observations: usize,
    rows: usize,
    dropped_rows: usize,
    design_rank: usize,
    bound: Bound,
    level: f64,
    order: usize,
    coverage: f64,
    threshold: Option<f64>,
    unbounded_reason: Option<&'a str>,
    coefficients: IndexMap<&'a str, IndexMap<&'a str, f64>>,
    aliased: Vec<&'a str>,
    ignored: IndexMap<&'a str, String>,
    missing: IndexMap<&'a str, usize>,
    read_as: &'a str,
}

pub fn document(
    fitted: &Fitted,
    threshold: &Threshold,
    reason: Option<&str>,
) -> serde_json::Result<String> {
    let Fitted { dataset, fit, level, .. } = fitted;
    let observations = fitted.observations();
    let coefficients = |(response, name)| {
        (name, fitted.coefficients().map(|(term, values)| (term, values[response])).collect())
    };
    let document = Document {
        format_version: FORMAT_VERSION,
        observations,
        rows: dataset.rows(),
        dropped_rows: dataset.dropped_rows(),
        design_rank: fit.rank(),
        bound: fitted.bound,
        level: level.value(),
        order: level.order(observations),
        coverage: level.coverage(observations),
        threshold: Some(threshold.value()).filter(|value| value.is_finite()),
        unbounded_reason: reason,
        coefficients: dataset.responses().into_iter().enumerate().map(coefficients).collect(),
        aliased: fitted.aliased(),
        ignored: dataset
            .left_out()
            .iter()
            .map(|(name, why)| (name.as_str(), why.to_string()))
            .collect(),
        missing: dataset.missing().collect(),
        read_as: dataset.description(),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}
