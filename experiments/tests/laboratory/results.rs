//! What studies find, against what is known.

use crate::support::*;

#[test]
fn the_example_s_coverage_matches_a_separate_run_in_numpy() {
    let lab = Lab::new(
        r#"replicates = 100000
scenario = "service-location"
n = [99]
levels = [0.95]
methods = ["empirical", "theorem1", "refined", "mirror"]"#,
    );
    for (row, expected) in lab.summary().iter().zip([0.945, 0.973, 0.971, 0.969]) {
        assert_coverage(row, expected, 0.0005);
        assert_eq!(row["guarantee"], if row["method"] == "empirical" { "" } else { "0.95" });
    }
}

#[test]
fn exact_methods_cover_exactly_and_each_row_has_its_true_guarantee() {
    let lab = Lab::new(
        "replicates = 10000\nn = [40]\nmethods = [\"exact\", \"split\", \"gaussian\", \"jackknife+\"]",
    );
    let rows = lab.summary();
    for (row, expected) in rows.iter().zip([37.0 / 41.0, 19.0 / 21.0, 0.9]) {
        assert_coverage(row, expected, 0.0);
    }
    let guarantees: Vec<Option<f64>> =
        rows.iter().map(|row| row["guarantee"].parse().ok()).collect();
    assert_eq!(guarantees, [Some(37.0 / 41.0), Some(19.0 / 21.0), None, Some(0.8)]);
    // A data set's own coverage under split conformal is Beta(19, 2).
    let spread = (19.0 * 2.0 / (21.0 * 21.0 * 22.0_f64)).sqrt();
    assert!((number(&rows[1], "coverage_sd") / spread - 1.0).abs() < 0.05);
}

#[test]
fn the_verdict_catches_a_wrong_bound() {
    let lab = Lab::new("replicates = 2000\nconjectures = [\"empirical\"]");
    let output = lab.command("run s.toml --out out").output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(
        String::from_utf8_lossy(&output.stdout)
            .contains("n = 39, empirical at level 0.9: coverage 0.8")
    );
    let verdicts: Vec<_> =
        lab.table("out/summary.csv").iter().map(|row| row["verdict"].clone()).collect();
    assert_eq!(verdicts, ["fail", "pass"]);
}

#[test]
fn drift_loses_coverage_and_has_no_guarantee_to_fail() {
    let lab = Lab::new("scenario = { name = \"drift\", shift = [0, 3] }");
    let verdict = lab.run("run s.toml --out out");
    assert!(
        verdict.starts_with("s.toml: no guarantee applies to 3 of 4 rows; the 1 with one pass"),
        "{verdict}"
    );
    let unjudged =
        "not judged: 2 rows whose data are not exchangeable\n    the lowest is drift shift=3";
    assert!(verdict.contains(unjudged), "{verdict}");
    let mirror = &lab.table("out/summary.csv")[3];
    assert!(number(mirror, "coverage") < 0.87 && mirror["guarantee"].is_empty());
}

#[test]
fn infinite_thresholds_count_as_covering_and_break_no_summary() {
    let lab = Lab::new("n = [8, 30]\nmethods = [\"theorem1\", \"refined\"]\nper_replicate = true");
    let (rows, replicates) = (lab.summary(), lab.table("out/replicates.csv"));
    assert_eq!(
        ["coverage", "unbounded_share", "threshold_median"].map(|c| number(&rows[0], c)),
        [1.0, 1.0, f64::INFINITY]
    );
    for (row, replicates) in
        rows.iter().zip(replicates.chunks(400).flat_map(|cell| [cell, &cell[1..]]))
    {
        let column =
            |name| replicates.iter().step_by(2).map(move |replicate| number(replicate, name));
        let mut thresholds: Vec<f64> = column("threshold").collect();
        thresholds.sort_by(f64::total_cmp);
        let median = number(row, "threshold_median");
        assert!((0.999_999 * thresholds[99]..=1.001 * thresholds[99]).contains(&median));
        assert!((column("coverage").sum::<f64>() / 200.0 - number(row, "coverage")).abs() < 1e-6);
    }
}

#[test]
fn a_sweep_is_its_scenarios_written_out_with_a_column_for_each_parameter() {
    let tails = "name = \"regression\", noise = \"heavy-tailed\"";
    let swept =
        Lab::new(&format!("scenario = {{ {tails}, freedom = [1.5, 30], features = [1, 2] }}"))
            .summary();
    let mut alone =
        Lab::new(&format!("scenario = {{ {tails}, freedom = 30, features = 2 }}")).summary();
    alone[1]
        .insert("scenario".into(), "regression noise=heavy-tailed features=2 freedom=30".into());
    assert_eq!((swept.len(), &swept[7]), (8, &alone[1]));
    assert_eq!(["freedom", "features", "ridge"].map(|name| &*swept[0][name]), ["1.5", "1", "0"]);
    assert!(number(&swept[1], "width_median") > 1.5 * number(&swept[3], "width_median"));
}

#[test]
fn length_score_and_bins_are_those_of_the_replayed_data() {
    let scenario =
        "scenario = { name = \"regression\", features = 1, noise = \"heteroscedastic\" }";
    let lab = Lab::new(&format!(
        "{scenario}\nreplicates = 1\ntest_points = 500\nmethods = [\"mirror\"]\nbins = 4"
    ));
    let summary = &lab.summary()[0];
    lab.run("replay s.toml --replicate 0 --data data.csv");
    let data = lab.table("data.csv");
    let (fitted, fresh) = data.split_at(39);
    assert_eq!([&fitted[38]["role"], &fresh[0]["role"]], ["fitted", "fresh"]);
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        fitted.iter().map(|r| of(number(r, "x1"), number(r, "y"))).sum::<f64>() / 39.0
    };
    let (x, y) = (mean(&|x, _| x), mean(&|_, y| y));
    let slope = mean(&|a, b| (a - x) * (b - y)) / mean(&|a, _| (a - x) * (a - x));
    let length = number(summary, "width_median");
    let excess = |r: &Row| {
        ((number(r, "y") - y - slope * (number(r, "x1") - x)).abs() - length / 2.0).max(0.0)
    };
    let score = length + 20.0 * fresh.iter().map(excess).sum::<f64>() / 500.0;
    assert_eq!(number(summary, "mean_length"), length);
    assert!((number(summary, "interval_score") / score - 1.0).abs() < 1e-5);

    let bins = lab.table("out/bins.csv");
    for bin in &bins {
        let range = number(bin, "low")..number(bin, "high");
        let inside: Vec<_> =
            fresh.iter().filter(|r| range.contains(&number(r, "spread"))).collect();
        let covered = inside.iter().filter(|r| excess(r) == 0.0).count() as f64;
        assert!((covered / inside.len() as f64 - number(bin, "coverage")).abs() < 1e-6);
        assert!((90..160).contains(&inside.len()));
    }
    assert_eq!((bins.len(), &summary["worst_bin_coverage"]), (4, &bins[3]["coverage"]));
}

#[test]
fn on_two_branches_the_kernel_band_is_shorter_and_every_method_has_a_length() {
    let scenario =
        "scenario = { name = \"regression\", features = 1, noise = \"two-branched\", gap = 20 }";
    let methods = "methods = [\"kernel-band\", \"kernel-band-local\", \"kernel-set-split\", \"exact\", \"least-squares-set\", \"split\"]";
    let rows = Lab::new(&format!("{scenario}\n{methods}\nn = [399]\nreplicates = 30")).summary();
    let lengths: Vec<f64> = rows.iter().map(|row| number(row, "mean_length")).collect();
    assert!(lengths[..3].iter().all(|&kernel| kernel < 15.0), "{lengths:?}");
    assert!(lengths[3..].iter().all(|line| (21.0..25.0).contains(line)), "{lengths:?}");
    assert!(
        rows.iter()
            .all(|row| row["verdict"] == "pass" && number(row, "interval_score").is_finite())
    );
}

#[test]
fn a_table_is_drawn_without_replacement() {
    let scenario = r#"scenario = { name = "table", file = "t.csv", response = "y" }"#;
    let lab = Lab::new(&format!(
        "{scenario}\nn = [3]\nlevels = [0.75]\nmethods = [\"mirror\"]\nper_replicate = true"
    ));
    lab.write("t.csv", "y\n0\n1\n2\n5\n");
    let row = &lab.summary()[0];
    assert_eq!(row["test_points"], "1");
    let mut thresholds: Vec<_> = lab
        .table("out/replicates.csv")
        .iter()
        .map(|r| format!("{:.6}", number(r, "threshold")))
        .collect();
    thresholds.sort();
    thresholds.dedup();
    assert_eq!(thresholds.len(), 4, "one for each row that can be left out");

    lab.write("t.csv", "y\n0\n1\n2\n6\n");
    lab.refuses("run s.toml --out out", "`scenario` has changed");
}

#[test]
fn unseen_categories_and_groups_of_a_table_keep_the_guarantee() {
    let table = r#"name = "table", file = "t.csv", response = "minutes""#;
    let lab = Lab::new(&format!(
        "replicates = 2000\nn = [15]\nlevels = [0.5]\nmethods = [\"refined\", \"split\", \"leave-one-out\"]\n\
         scenario = [{{ {table}, categorical = \"stops\" }}, {{ {table}, group = \"distance_km\", weight = \"stops\" }}]"
    ));
    lab.write("t.csv", DELIVERIES);
    assert_eq!(lab.summary().iter().filter(|row| row["verdict"] == "pass").count(), 4);
}

#[test]
fn far_apart_clusters_have_the_area_of_two_ellipses() {
    let lab = Lab::new(
        "scenario = { name = \"clusters\", separation = 12 }\nmethods = [\"highest-density\"]",
    );
    let row = &lab.summary()[0];
    assert_coverage(row, 0.9, 0.0);
    assert!(
        (number(row, "area_median") / (std::f64::consts::TAU * 10_f64.ln()) - 1.0).abs() < 0.005
    );
}

#[test]
fn quick_reproduction_works_anywhere_and_plot_redraws_it_from_the_csvs() {
    let lab = Lab::new("");
    assert!(lab.run("reproduce --quick").contains("real-tables: skipped"));
    assert_eq!(lab.table("results-quick/example/data.csv").len(), 99);
    let thresholds = lab.table("results-quick/example/thresholds.csv");
    let of = |method: &str| {
        number(thresholds.iter().find(|row| row["method"] == method).unwrap(), "threshold")
    };
    assert!(["empirical", "mirror", "refined", "theorem1", "kernel-set"].map(of).is_sorted());
    assert!(of("least-squares-set") <= of("refined"));

    let mut files = lab.files("results-quick");
    let page = lab.read("results-quick/README.md");
    let figures = files.keys().filter(|path| path.extension().unwrap() == "svg");
    assert!(figures.clone().all(|path| page.contains(&format!("({})", path.display()))));
    assert_eq!(page.matches(".svg)").count(), figures.count());
    for path in files.keys().filter(|path| path.extension().unwrap() != "csv") {
        std::fs::remove_file(lab.path("results-quick").join(path)).unwrap();
    }
    lab.run("plot results-quick");
    files.retain(|path, _| !path.ends_with("manifest.json") && !path.ends_with("README.md"));
    assert!(lab.files("results-quick") == files);

    lab.write("README.md", "# My thesis");
    lab.refuses("reproduce --quick --out .", "not from an earlier run");
    lab.write("results-quick/validity/manifest.json", "{\"replicates\": 3000}");
    lab.refuses("reproduce --quick", "holds full results");
}

#[test]
fn sets_of_a_user_s_columns_follow_their_units() {
    let lab = Lab::new("");
    let line = |scale: usize| {
        move |row: usize| format!("{},{}\n", row % 17, scale * (row % 17 + row * row % 11))
    };
    let [small, large] = [1, 1000].map(|scale| {
        lab.write("t.csv", &("a,b\n".to_owned() + &(0..200).map(line(scale)).collect::<String>()));
        assert!(lab.run("sets t.csv --x a --y b").contains("kernel-set"));
        lab.table("sets/thresholds.csv")
    });
    for (small, large) in small.iter().zip(&large) {
        assert!((number(large, "threshold") / number(small, "threshold") / 1e6 - 1.0).abs() < 1e-3);
    }
    lab.refuses("sets sets/data.csv --x x --y y", "is an input");
    lab.write("data.csv", DELIVERIES);
    lab.refuses("sets t.csv --x a --y b --out .", "not from an earlier run");
    lab.refuses("sets data.csv --x vehicle --y minutes", "one column of numbers");
}

#[test]
fn the_manual_s_study_runs() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/experiments.md"))
            .unwrap();
    let lab = Lab::new("");
    lab.write("s.toml", page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap());
    assert!(lab.run("run s.toml --out out").contains("pass for the"));
}
