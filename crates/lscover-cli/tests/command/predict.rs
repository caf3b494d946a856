//! The answers of `predict`.

use lscover::{Level, Predictor, Rows, Settings, Side};
use ndarray::{Array2, s};

use crate::support::*;

#[test]
fn intervals_and_p_values_are_the_library_s() {
    let values = Array2::from_shape_fn((80, 3), |(i, j)| ((i * i + 3) * (j + 2) % 37) as f64);
    let line =
        |row: usize, order: [usize; 3]| order.map(|j| values[(row, j)].to_string()).join(",");
    let folder = Folder::with(generated("a,b,y", 60, |row| line(row, [0, 1, 2])))
        .and("new.csv", generated("Y,B,A", 20, |row| line(60 + row, [2, 1, 0])));
    folder.run("predict t.csv new.csv --response y --level 0.9 --out out.csv");
    let found = table(&folder.read("out.csv"));

    let all = Rows::new(values.slice(s![.., ..2]), values.column(2)).unwrap();
    let (rows, new) = (all.slice(0..60), all.slice(60..80));
    let predictor = Predictor::fit(rows, Settings::default()).unwrap();
    let intervals = predictor.intervals(&new, Level::new(0.9).unwrap(), Side::Both).unwrap();
    let (lower, upper): (Vec<_>, Vec<_>) = intervals.iter().map(|i| (i.lower, i.upper)).unzip();
    assert_close(&numbers(&found, "lower"), &lower);
    assert_close(&numbers(&found, "upper"), &upper);
    assert_close(&numbers(&found, "p_value"), &predictor.p_values(&new, Side::Both).unwrap());
}

#[test]
fn a_row_with_no_prediction_gets_the_whole_line_and_a_reason() {
    let folder = Folder::with(DELIVERIES)
        .and("new.csv", "distance_km,stops,vehicle\n5,2,Van\n5,2,drone\n5,,van\n");
    // Under ridge an unseen level has a penalty, and so an ordinary interval.
    for (options, is_answered) in [("", false), ("--ridge 1", true)] {
        let found =
            table(&folder.run(&format!("predict t.csv new.csv --response minutes {options}")));
        let notes: Vec<_> = found.iter().map(|row| row["note"].as_str()).collect();
        assert_eq!(
            notes,
            ["", "unseen category drone in column vehicle", "column stops is missing"]
        );
        assert_eq!(
            numbers(&found, "upper").iter().map(|end| end.is_finite()).collect::<Vec<_>>(),
            [true, is_answered, false]
        );
        assert_eq!(found[1]["prediction"].is_empty(), !is_answered);
        assert!(!found[0].contains_key("p_value"));
    }
}

#[test]
fn several_responses_get_a_joint_radius() {
    let folder =
        Folder::with("y,z,w\n0,0,4\n1,1,4\n2,2,4\n5,5,4").and("new.csv", "y,z,w\n2,5,2\n9,9,8\n");
    let found = table(&folder.run("predict t.csv new.csv --response y,z --weight w --level 0.8"));
    assert_close(&numbers(&found, "prediction_z"), &[2.0, 2.0]);
    assert_close(&numbers(&found, "radius"), &[10.0, 5.0]);
    assert_close(&numbers(&found, "cost"), &[18.0, 784.0]);
    assert_close(&numbers(&found, "p_value"), &[0.8, 0.2]);
}

#[test]
fn each_new_group_gets_its_cost_threshold_and_p_value() {
    let folder = Folder::with("g,y\na,0\nb,1\nc,2\nd,5\na,0\nb,1\nc,2\nd,5")
        .and("new.csv", "g,y\np,4\nq,11\np,5\n");
    let found = table(&folder.run("predict t.csv new.csv --response y --group g --level 0.8"));
    assert_close(&numbers(&found, "cost"), &[13.0, 81.0, 13.0]);
    assert_close(&numbers(&found, "threshold"), &[3312.0 / 49.0; 3]);
    assert_close(&numbers(&found, "p_value"), &[0.6, 0.2, 0.6]);
}

#[test]
fn new_rows_without_a_header_may_lack_the_response() {
    let folder = Folder::with(generated("1,0", 30, |row| format!("{},{}", 2 * row + 3, row + 1)))
        .and("new.csv", "100\n200\n");
    let found = table(&folder.run("predict t.csv new.csv --response 1"));
    assert_close(&numbers(&found, "prediction"), &[201.0, 401.0]);
}

#[test]
fn a_missing_cell_keeps_its_row_in_a_table_of_one_column() {
    let folder = Folder::with(generated("x,y", 30, |row| format!("{row},{row}")))
        .and("new.csv", "x\n1\n\"\"\n3\n");
    let found = table(&folder.run("predict t.csv new.csv --response y"));
    assert_eq!(
        found.iter().map(|row| &row["note"]).collect::<Vec<_>>(),
        ["", "column x is missing", ""]
    );
}

#[test]
fn kept_columns_are_copied_as_typed_and_each_level_gets_its_ends() {
    let new = "ref,distance_km,stops,vehicle\n007,5.50,2,van\nNA,6,2,van\n=1+1,7,2,van\n";
    let folder = Folder::with(DELIVERIES).and("new.csv", new);
    let predict = |options: &str| {
        table(&folder.run(&format!("predict t.csv new.csv --response minutes {options}")))
    };
    let both = predict("--keep ref,distance_km --level 0.8,0.95");
    let kept: Vec<_> = both.iter().map(|row| [&row["ref"][..], &row["distance_km"]]).collect();
    assert_eq!(kept, [["007", "5.50"], ["NA", "6"], ["'=1+1", "7"]]);
    for level in ["0.8", "0.95"] {
        let alone = predict(&format!("--level {level}"));
        assert_eq!(numbers(&both, &format!("upper_{level}")), numbers(&alone, "upper"));
    }
    let (lower, tails) = (predict("--side lower"), predict("--side equal-tails --level 0.9"));
    assert_eq!(numbers(&lower, "upper"), [f64::INFINITY; 3]);
    assert_eq!(numbers(&lower, "lower"), numbers(&tails, "lower"));
    assert!(numbers(&lower, "lower")[0] > numbers(&both, "lower_0.95")[0]);
}

#[test]
fn a_saved_model_answers_as_the_table_does_and_reads_new_rows_alike() {
    let fitted = DELIVERIES.replace(',', ";").replace('.', ",");
    let new = "distance_km;stops;vehicle\n1.005;2;van\n-9;3;bike\n";
    let folder = Folder::with(fitted).and("new.csv", new);
    let model =
        "--response minutes --na=-9 --missing keep --ridge 0.1 --by vehicle --level 0.8,0.9";
    folder.run(&format!("fit t.csv {model} --save m"));
    let live = folder.run(&format!("predict t.csv new.csv {model}"));
    assert_eq!(folder.run("predict m new.csv"), live);
    let rows = table(&live);
    assert!(numbers(&rows, "prediction")[0] > 2000.0 && rows[0]["note"].starts_with("far outside"));
    assert!(rows[1]["note"].contains("distance_km is missing"));
    assert_eq!(
        numbers(&table(&folder.run("predict m new.csv --level 0.9")), "upper"),
        numbers(&rows, "upper_0.9")
    );

    folder.refuses("predict m new.csv --level 0.99", "0.8, 0.9");
    folder.refuses("predict m new.csv --learn", "--learn cannot change a saved model");
    folder.refuses("check m --response minutes", "is a saved model");
    folder.refuses("fit t.csv --response minutes --save t.csv", "is an input");
}

#[test]
fn the_summary_says_which_rows_got_no_interval_and_how_the_rest_were_covered() {
    let late = generated("distance_km,stops,vehicle,minutes", 40, |row| {
        format!("5,2,{},90", if row == 0 { "drone" } else { "van" })
    });
    let folder = Folder::with(DELIVERIES).and("new.csv", late);
    let output = folder.command("predict t.csv new.csv --response minutes").output().unwrap();
    let summary = String::from_utf8(output.stderr).unwrap();
    for expected in [
        "Level     95%",
        "1 row got no finite interval: unseen category in column vehicle",
        "coverage 2.5% in the 40 rows",
        "does not apply",
    ] {
        assert!(summary.contains(expected), "{summary}");
    }
    let checked: serde_json::Value = serde_json::from_str(
        &folder.run("check t.csv new.csv --response minutes --json --plot p.svg"),
    )
    .unwrap();
    assert_eq!(checked["observed_coverage"], 0.025);
    assert_eq!(checked["findings"][0]["kind"], "shift");
    assert!(folder.read("p.svg").contains("Coverage of the new rows"));
}
