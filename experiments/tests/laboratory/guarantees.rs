//! Each guarantee is judged on what it promises, and the plain interval does not keep it.

use crate::support::*;

fn run(scenario: &str, methods: &str, more: &str) -> Vec<Row> {
    Lab::new(&format!("{more}\nscenario = {{ {scenario} }}\nmethods = [{methods}]")).summary()
}

fn judged(row: &Row) -> (&str, &str, f64) {
    (&row["verdict"], &row["promise"], number(row, "judged_against"))
}

#[test]
fn by_segment_every_bin_reaches_the_level() {
    let scenario = r#"name = "regression", noise = "heteroscedastic""#;
    let rows = run(scenario, r#""exact", "exact-by-bin""#, "n = [299]\nreplicates = 500");
    assert!(number(&rows[0], "worst_bin_coverage") < 0.7);
    assert_eq!(judged(&rows[1]), ("pass", "in each bin", 0.9));
    assert_eq!(rows[1]["judged_coverage"], rows[1]["worst_bin_coverage"]);
    assert!(number(&rows[1], "worst_bin_coverage") > 0.89);
}

#[test]
fn each_side_is_exact_and_each_tail_is_judged() {
    let methods = r#""exact-upper", "exact-lower", "exact-equal-tails""#;
    let rows = run(r#"name = "regression", noise = "skewed""#, methods, "replicates = 2000");
    rows.iter().for_each(|row| assert_coverage(row, 0.9, 0.0));
    assert_eq!([&rows[0]["mean_length"], &rows[0]["unbounded_share"]], ["inf", "0.0"]);
    assert_eq!(judged(&rows[2]), ("pass", "in each tail", 0.95));
}

#[test]
fn lone_categories_leave_intervals_finite_and_valid_inside_the_span() {
    let rows = run(r#"name = "categories""#, r#""mirror", "exact""#, "n = [49]");
    assert!(
        number(&rows[0], "unbounded_share") > 0.8 && number(&rows[1], "unbounded_share") < 0.05
    );
    assert_eq!(judged(&rows[1]), ("pass", "inside the span", 0.9));
    assert!(number(&rows[1], "judged_coverage") < number(&rows[1], "coverage"));
}

#[test]
fn with_a_confidence_few_data_sets_fall_below_the_level() {
    let more = "n = [199]\ntest_points = 5000\nconfidence = 0.9";
    let rows = run(r#"name = "regression""#, r#""exact", "with-confidence""#, more);
    assert!(number(&rows[0], "reached_share") < 0.65 && number(&rows[1], "reached_share") > 0.85);
    assert_eq!(judged(&rows[1]), ("pass", "with confidence", 0.891));
}

#[test]
fn one_row_of_a_group_and_several_responses_cost_less_than_one_radius() {
    let cases = [
        (r#"name = "panel", largest_group = 12"#, r#""refined", "per-row""#),
        (r#"name = "regression", responses = 3"#, r#""mirror", "exact-joint""#),
    ];
    for (scenario, methods) in cases {
        let rows = run(scenario, methods, "n = [99]\nreplicates = 500");
        assert_eq!(judged(&rows[1]), ("pass", "on average", 0.9));
        assert!(number(&rows[1], "coverage") < 0.94);
        assert!(number(&rows[1], "width_median") < 0.6 * number(&rows[0], "width_median"));
    }
}

#[test]
fn on_pure_noise_learning_covers_and_a_leak_is_caught() {
    let scenario = r#"name = "regression", slope = 0, features = 20"#;
    let rows = run(scenario, r#""learned", "leaky""#, "n = [59]\ncontrols = [\"leaky\"]");
    assert_eq!([&rows[0]["verdict"], &rows[1]["verdict"]], ["pass", "caught"]);
    assert!(number(&rows[0], "mean_length").is_finite());
}

#[test]
fn the_checks_are_held_to_their_false_alarms_only_where_there_is_nothing_to_find() {
    let rows = run(r#"name = "drift", shift = [0, 3]"#, r#""checks""#, "n = [199]");
    assert_eq!(judged(&rows[0]), ("pass", "on average", 0.99));
    assert!(rows[1]["verdict"].is_empty() && number(&rows[1], "alarm_share") > 0.95);
}
