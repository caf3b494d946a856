//! Public tables as their mirrors saved them. They are not in the repository: `LSCOVER_DATA` names
//! their folder, which is ../shared/data by default.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use crate::support::*;

#[allow(clippy::explicit_write, reason = "the harness hides what a passing test prints")]
fn data() -> Option<PathBuf> {
    let folder =
        std::env::var_os("LSCOVER_DATA").map_or(repository().join("../shared/data"), PathBuf::from);
    if !folder.is_dir() {
        writeln!(std::io::stderr(), "skipped: there is no public data in {}", folder.display())
            .unwrap();
    }
    folder.is_dir().then_some(folder)
}

#[test]
fn every_table_works_as_saved() {
    let Some(data) = data() else { return };
    // Observations, dropped rows and rank.
    let cases = [
        ("concrete.csv", "--response 9", [1030, 0, 9]),
        ("energy_efficiency.csv", "--response heatload,coolload", [768, 0, 8]),
        ("power_plant.csv", "--response EP", [9568, 0, 5]),
        ("abalone.csv", "--response 9", [4177, 0, 10]),
        ("auto-mpg.data", "--response 1", [392, 6, 8]),
        ("penguins.csv", "--response body_mass_g", [333, 11, 10]),
        ("stackloss.csv", "--response STACKLOSS", [21, 0, 4]),
        ("grunfeld.csv", "--response invest --group firm", [11, 0, 4]),
        ("ChickWeight.csv", "--response weight --group Chick --categorical Diet", [50, 0, 5]),
        ("faithful.csv", "--response waiting", [272, 0, 2]),
        (
            "world_cities_derived.csv",
            "--response lat,lon --intercept-only --weight pop_max",
            [243, 0, 1],
        ),
    ];
    for (name, options, expected) in cases {
        let found = Folder::with(std::fs::read(data.join(name)).unwrap()).json(options);
        let counts = ["observations", "dropped_rows", "design_rank"].map(|key| &found[key]);
        assert_eq!(json!(counts), json!(expected), "{name}");
        assert_eq!(threshold(&found).is_finite(), name != "grunfeld.csv", "{name}");
    }
    let raw =
        Folder::with(std::fs::read(data.join("penguins_raw.csv")).unwrap()).json("--response 13");
    assert_eq!(raw["ignored"]["Date Egg"], "dates or times");
    assert!(raw["design_rank"].as_u64().unwrap() < 20 && threshold(&raw).is_finite());
}

#[test]
fn the_certified_coefficients_of_nist_are_met() {
    let Some(data) = data() else { return };
    let cases = [
        ("Norris", 8.5),
        ("Pontius", 8.5),
        ("NoInt1", 8.5),
        ("NoInt2", 8.5),
        ("Filip", 7.0),
        ("Longley", 8.5),
        ("Wampler1", 8.5),
        ("Wampler2", 8.5),
        ("Wampler3", 8.5),
        ("Wampler4", 7.0),
        ("Wampler5", 5.0),
    ];
    for (name, digits) in cases {
        let text = std::fs::read_to_string(data.join(format!("nist/{name}.dat"))).unwrap();
        let lines: Vec<Vec<&str>> =
            text.lines().map(|line| line.split_whitespace().collect()).collect();
        let estimates =
            lines[30..60].iter().filter(|words| words.len() == 3 && words[0].starts_with('B'));
        let certified: Vec<f64> = estimates.map(|words| words[1].parse().unwrap()).collect();
        let rows: Vec<_> = lines[60..].iter().filter(|words| !words.is_empty()).collect();
        let options = format!(
            "--response y {}",
            if name.starts_with("NoInt") { "--no-intercept" } else { "" }
        );

        let mut found = Folder::with(&text).json(&options);
        assert_eq!(found["observations"], rows.len(), "{name}");
        if certified.len() > rows[0].len() {
            let powers = |cell: &dyn Fn(f64) -> String| {
                (1..certified.len()).map(|p| format!(",{}", cell(p as f64))).collect::<String>()
            };
            let line = |row: usize| {
                let x: f64 = rows[row][1].parse().unwrap();
                rows[row][0].to_owned() + &powers(&|power| x.powf(power).to_string())
            };
            let header = format!("y{}", powers(&|power| format!("x{power}")));
            found = Folder::with(generated(&header, rows.len(), line)).json(&options);
        }
        assert_eq!(found["design_rank"], certified.len(), "{name}");
        let coefficients = found["coefficients"]["y"].as_object().unwrap().values();
        let errors = coefficients
            .zip(certified)
            .map(|(own, truth)| (own.as_f64().unwrap() / truth - 1.0).abs());
        let correct = -errors.fold(1e-15, f64::max).log10();
        println!("{name}: {correct:.1} digits");
        assert!(correct >= digits, "{name}: {correct} digits");
    }
}
