//! The columns of each table, after its key if it is a study's. docs/experiments.md describes them.

use super::row::{Estimate, table};

table! {
    /// All that a study found of one method, at one level, in one cell.
    Summary in "summary.csv" {
        guarantee: Option<f64>,
        verdict: String,
        replicates: usize,
        test_points: usize,
        reference: String,
        coverage: Estimate,
        coverage_se: Estimate,
        coverage_sd: Estimate,
        coverage_q10: Estimate,
        coverage_q90: Estimate,
        unbounded_share: Estimate,
        unbounded_share_se: Estimate,
        threshold_coverage: Estimate,
        threshold_coverage_se: Estimate,
        threshold_median: Estimate,
        threshold_median_se: Estimate,
        threshold_q10: Estimate,
        threshold_q90: Estimate,
        width_median: Estimate,
        width_median_se: Estimate,
        width_q10: Estimate,
        width_q90: Estimate,
        margin_median: Estimate,
        margin_median_se: Estimate,
        margin_q10: Estimate,
        margin_q90: Estimate,
        area_median: Estimate,
        area_median_se: Estimate,
        area_q10: Estimate,
        area_q90: Estimate,
        strip_area_median: Estimate,
        strip_area_median_se: Estimate,
        strip_area_q10: Estimate,
        strip_area_q90: Estimate,
        mean_length: Estimate,
        mean_length_se: Estimate,
        interval_score: Estimate,
        interval_score_se: Estimate,
        worst_bin_coverage: Estimate,
        worst_bin_coverage_se: Estimate,
        coverage_sd_se: Estimate,
        reached_share: Estimate,
        reached_share_se: Estimate,
        alarm_share: Estimate,
        alarm_share_se: Estimate,
        promise: String,
        judged_coverage: Estimate,
        judged_coverage_se: Estimate,
        judged_against: Estimate,
        method_label: String,
    }
}

table! {
    /// Coverage where `by` is above `low` and at most `high`.
    Bin in "bins.csv" {
        by: String,
        bin: usize,
        low: Estimate,
        high: Estimate,
        points: usize,
        coverage: Estimate,
        coverage_se: Estimate,
    }
}

table! {
    /// One percentile of each measure that varies between data sets.
    Quantile in "quantiles.csv" {
        reference: String,
        probability: f64,
        coverage: Estimate,
        threshold: Estimate,
        width: Estimate,
        margin: Estimate,
        area: Estimate,
        strip_area: Estimate,
    }
}

table! {
    /// The share of data sets at or below a published figure.
    Placed in "published.csv" {
        measure: String,
        value: f64,
        share_below: f64,
    }
}

table! {
    /// A point of one data set in the plane.
    Datum in "data.csv" {
        x: f64,
        y: f64,
    }
}

table! {
    /// What one method makes of those points.
    Threshold in "thresholds.csv" {
        method: String,
        threshold: f64,
        guarantee: Option<f64>,
        area: Option<f64>,
        strip_area: Option<f64>,
    }
}

table! {
    /// An interval of `y` in a set of those points.
    Slice in "slices.csv" {
        method: String,
        x: f64,
        low: f64,
        high: f64,
    }
}

table! {
    /// Their fit, and the part of the plane that is drawn.
    View in "view.csv" {
        x_label: String,
        y_label: String,
        level: f64,
        intercept: f64,
        slope: f64,
        x_bandwidth: f64,
        y_bandwidth: f64,
        left: f64,
        right: f64,
        bottom: f64,
        top: f64,
    }
}
