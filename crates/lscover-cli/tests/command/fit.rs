//! The answers of `fit`, in each form.

use lscover::{Bound, Level, Model, Rows};
use ndarray::{Array2, s};
use serde_json::json;

use crate::support::*;

const REFINED: [f64; 4] = [736.0 / 49.0, 184.0 / 49.0, 0.0, 1656.0 / 49.0];
const MIRROR: [f64; 4] = [100.0 / 9.0, 25.0 / 9.0, 0.0, 25.0];

#[test]
fn the_small_table_has_its_known_costs_in_every_model() {
    let cases = [
        ("y\n0\n1\n2\n5", "--response y", MIRROR, 1.0),
        ("y\n0\n1\n2\n5", "--response y --bound refined", REFINED, 1.0),
        ("y,z\n0,0\n1,1\n2,2\n5,5", "--response y,z --intercept-only", MIRROR, 2.0),
        ("y,w\n0,4\n1,4\n2,4\n5,4", "--response y --weight w", MIRROR, 4.0),
        ("y,x\n0,1e15\n1,1e15\n2,1e15\n5,1e15", "--response y --no-intercept", MIRROR, 1.0),
        ("g,y\nd,0\nc,1\nb,2\na,5\na,5\nb,2\nc,1\nd,0", "--response y --group g", REFINED, 2.0),
    ];
    for (text, options, costs, times) in cases {
        let folder = Folder::with(text);
        let result = folder.json(&format!("{options} --level 0.7 --costs costs.csv"));
        let expected = costs.map(|cost| times * cost);
        assert_close(&numbers(&table(&folder.read("costs.csv")), "inflated_cost"), &expected);
        assert_close(&[threshold(&result)], &expected[3..]);
        let counts =
            ["format_version", "observations", "order", "coverage"].map(|key| &result[key]);
        assert_eq!(json!(counts), json!([1, 4, 4, 0.8]));
    }
}

#[test]
fn a_streamed_file_gives_the_library_s_answer_at_any_thread_count() {
    let value =
        |(row, column): (usize, usize)| ((row * row + 7) * (2 * column + 3) % 1009) as f64 / 8.0;
    let values = Array2::from_shape_fn((150_000, 3), value);
    let line = |row| values.row(row).map(f64::to_string).to_vec().join(",");
    let folder = Folder::with(generated("a,b,y", values.nrows(), line));
    let rows = Rows::new(values.slice(s![.., ..2]), values.column(2)).unwrap();
    let certificate = Model { intercept: true, ridge: 3.0 }.certify(&rows, Bound::Mirror).unwrap();
    let expected = certificate.threshold(Level::new(0.95).unwrap()).value();
    assert_close(&[threshold(&folder.json("--response y --ridge 3"))], &[expected]);
    let [one, three] = ["1", "3"].map(|threads| {
        let mut command = folder.command("fit t.csv --response y --json");
        command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    });
    assert!(!one.is_empty() && one == three);
}

#[test]
fn a_category_is_its_dummy_columns() {
    let dummies = DELIVERIES
        .replace("vehicle", "b,s,v")
        .replace("bike", "1,0,0")
        .replace("scooter", "0,1,0")
        .replace("van", "0,0,1");
    let coded = DELIVERIES.replace("bike", "3").replace("scooter", "1").replace("van", "2");
    for ridge in ["0", "5"] {
        let options = format!("--response minutes --ridge {ridge}");
        let (text, plain) =
            (Folder::with(DELIVERIES).json(&options), Folder::with(&dummies).json(&options));
        let by_code = Folder::with(&coded).json(&format!("{options} --categorical vehicle"));
        assert_close(&[threshold(&text), threshold(&by_code)], &[threshold(&plain); 2]);
        assert_eq!(plain["aliased"], if ridge == "0" { json!(["v"]) } else { json!([]) });
        assert_eq!(text["coefficients"]["minutes"].get("vehicle=bike").is_some(), ridge != "0");
    }
}

#[test]
fn an_unbounded_threshold_is_an_answer_that_says_what_would_help() {
    let few = Folder::with(generated("y", 18, |row| row.to_string())).json("--response y");
    assert_eq!(few["threshold"], json!(null));
    let reason = few["unbounded_reason"].as_str().unwrap();
    assert!(reason.contains("needs at least 19 observations") && reason.contains("--level 0.947"));

    let lone = Folder::with("x,y\n0,1\n0,2\n0,3\n1,5");
    assert_close(&[threshold(&lone.json("--response y --no-intercept --level 0.6"))], &[9.0]);
    let report = lone.run("fit t.csv --response y --no-intercept --level 0.8");
    assert!(
        report.contains("row 4 has too much leverage") && report.contains("Column \"x\""),
        "{report}"
    );
}

#[test]
fn missing_cells_drop_their_rows_and_unfit_columns_are_reported() {
    let line = |row: usize| {
        let x =
            ["", "NA", "NaN", "null", "?"].get(row).map_or(row.to_string(), ToString::to_string);
        format!("id{row},2024-01-{:02},{x},{}", 1 + row % 3, row % 7)
    };
    let folder = Folder::with(generated("id,day,x,y", 40, line));
    let result = folder.json("--response y --costs costs.csv");
    assert_eq!(
        json!([result["observations"], result["dropped_rows"], result["design_rank"]]),
        json!([35, 5, 2])
    );
    assert_eq!(result["ignored"], json!({"id": "ids or free text", "day": "dates or times"}));
    assert_eq!(numbers(&table(&folder.read("costs.csv")), "observation")[0], 6.0);
    assert!(folder.run("fit t.csv --response y").contains("5 rows with cells missing in x (5)"));
}

#[test]
fn names_stay_text_in_figures_and_tables() {
    let folder = Folder::with(generated("g,<script>&", 60, |row| format!("=1+{},{row}", row % 30)));
    folder.run("fit t.csv --response 2 --group g --plot p.svg --costs costs.csv");
    let svg = folder.read("p.svg");
    assert!(svg.contains("&lt;script&gt;&amp;") && !svg.contains("<script"));
    assert_eq!(table(&folder.read("costs.csv"))[0]["observation"], "'=1+0");
    folder.run("fit t.csv --response 2 --group g --level 0.999 --plot p.png");
    assert!(std::fs::read(folder.path("p.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn completions_know_the_options() {
    assert!(Folder::with("").run("completions bash").contains("--categorical"));
}

/// Each `$ lscover …` in a console block is run, and must print the lines after it. Digits past
/// the ninth depend on the processor.
#[test]
fn the_manual_s_examples_print_what_it_says() {
    fn shortened(text: &str) -> String {
        let parts = text.trim().split_inclusive(|c: char| !c.is_ascii_digit());
        parts.map(|part| if part.len() > 9 { &part[..7] } else { part }).collect()
    }
    for page in ["README.md", "docs/command.md"] {
        let text = std::fs::read_to_string(repository().join(page)).unwrap();
        let examples: Vec<_> = text.split("```console\n$ lscover ").skip(1).collect();
        assert!(!examples.is_empty());
        for example in examples {
            let (line, expected) = example.split("```").next().unwrap().split_once('\n').unwrap();
            let output = Folder::with("").command(line).current_dir(repository()).output().unwrap();
            assert_eq!(shortened(&String::from_utf8_lossy(&output.stdout)), shortened(expected));
        }
    }
}
