//! The results of `fit` and `check`, for programs. docs/command.md describes each key.
//! A number that is not finite is written as `null`.

use lscover::Level;
use lscover_model::Fitted;
use lscover_model::assessment::{Assessment, Guarantee};
use lscover_model::checks::{Checks, Observed, Part, Split};
use serde_json::{Map, Value, json};

/// Raised when a key is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;

fn object<K: ToString, V: Into<Value>>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> Map<String, Value> {
    entries.into_iter().map(|(key, value)| (key.to_string(), value.into())).collect()
}

pub fn of_fit(fitted: &Fitted, assessment: &Assessment) -> anyhow::Result<Value> {
    let (account, predictor, level) = (fitted.account()?, fitted.predictor(), fitted.levels()[0]);
    let (settings, accuracy) = (predictor.settings(), assessment.accuracy);
    // The greatest of the segments' thresholds holds in each of them.
    let at_level = assessment.guarantees.iter().filter(|own| own.level == level);
    let widest =
        at_level.clone().max_by(|a, b| a.threshold.value().total_cmp(&b.threshold.value()));
    let widest = widest.map(|widest| guarantee(fitted, widest)).unwrap_or_default();
    let terms = fitted.named_coefficients();
    let coefficients = |(response, name)| {
        (
            name,
            object(
                terms.iter().map(|(term, values): &(String, Vec<f64>)| (term, values[response])),
            ),
        )
    };
    let learnt = assessment.learnt.as_ref().map(|learnt| {
        json!({
            "importance": object(fitted.importance(&learnt.importance)),
            "response_map": learnt.response,
            "width_ratio": learnt.width_ratio,
            "relative_width": learnt.relative_width,
        })
    });
    Ok(json!({
        "format_version": FORMAT_VERSION,
        "observations": predictor.census().observations,
        "rows": account.rows,
        "dropped_rows": account.incomplete_rows,
        "zero_weight_rows": account.weightless_rows,
        "design_rank": predictor.least_squares().rank(),
        "bound": (!settings.holds_out()).then(|| settings.bound(fitted.group().is_some())),
        "level": level.value(),
        "side": fitted.side(),
        "confidence": settings.confidence.map(Level::value),
        "order": widest["order"],
        "coverage": at_level.filter_map(|own| guarantee(fitted, own)["coverage"].as_f64()).reduce(f64::min),
        "threshold": widest["threshold"],
        "unbounded_reason": widest["unbounded_reason"],
        "guarantees": assessment.guarantees.iter().map(|own| guarantee(fitted, own)).collect::<Value>(),
        "findings": assessment.checks.findings,
        "r_squared": accuracy.r_squared,
        "rms_error": accuracy.rms_error,
        "leave_one_out_error": accuracy.leave_one_out_error,
        "pilot": settings.pilot.as_ref().map_or(0, |pilot| pilot.len()),
        "ridge": settings.model.ridge,
        "learned": learnt,
        "coefficients": object(fitted.fitted_responses().into_iter().enumerate().map(coefficients)),
        "aliased": fitted.aliased(),
        "ignored": object(account.left_out.iter().map(|(name, why)| (name, why.to_string()))),
        "missing": object(account.missing.iter().map(|(name, rows, _)| (name, *rows))),
        "read_as": account.read_as,
    }))
}

fn guarantee(fitted: &Fitted, own: &Guarantee) -> Value {
    let widths = own.typical.iter().map(|typical| typical.map(|typical| typical.width()));
    json!({
        "level": own.level.value(),
        "segment": own.segment,
        "ranked": own.ranked,
        "order": own.order,
        "coverage": own.order.map_or(own.level.value(), |order| order as f64 / (own.ranked + 1) as f64),
        "threshold": own.threshold.value(),
        "unbounded_reason": own.unbounded_reason,
        "typical_width": object(fitted.responses().into_iter().zip(widths)),
    })
}

pub fn of_checks(fitted: &Fitted, checks: &Checks) -> Value {
    let part = |split: &Split, part: &Part| json!({"column": split.column, "values": part.values, "rows": part.rows, "coverage": part.share(), "range": part.range()});
    let mut document = json!({
        "format_version": FORMAT_VERSION,
        "level": fitted.levels()[0].value(),
        "findings": checks.findings,
        "checked_rows": checks.rows,
        "time": checks.drift.time,
        "sorted_by": checks.drift.sorted_by,
        "backtest_coverage": checks.drift.backtest,
        "ids": checks.ids,
        "parts": checks.splits.iter().flat_map(|split| split.parts.iter().map(|own| part(split, own))).collect::<Value>(),
    });
    if let (Some((overall, segments)), Some(keys)) =
        (checks.observed.split_first(), document.as_object_mut())
    {
        keys.extend(observed(overall));
        keys.insert(
            "segments".into(),
            object(segments.iter().filter_map(|own| Some((own.segment.as_ref()?, observed(own)))))
                .into(),
        );
    }
    document
}

fn observed(Observed { coverage, chance, .. }: &Observed) -> Map<String, Value> {
    object([
        ("new_rows", json!(coverage.rows)),
        ("observed_coverage", json!(coverage.share())),
        ("chance_range", json!(chance)),
        ("mean_width", json!(coverage.mean_width())),
        ("interval_score", json!(coverage.interval_score())),
    ])
}
