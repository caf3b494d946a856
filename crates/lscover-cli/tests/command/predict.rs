//! The answers of `predict`.

use lscover::{Bound, Level, Model, Rows};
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
    let studentised =
        Model::default().certify(&rows, Bound::Mirror).unwrap().studentise(&rows).unwrap();
    let intervals =
        studentised.intervals(&rows, Level::new(0.9).unwrap()).unwrap().predict(&new).unwrap();
    let (lower, upper): (Vec<_>, Vec<_>) = intervals.iter().map(|i| (i.lower, i.upper)).unzip();
    assert_close(&numbers(&found, "lower"), &lower);
    assert_close(&numbers(&found, "upper"), &upper);
    assert_close(
        &numbers(&found, "p_value"),
        &studentised.test(&rows).unwrap().p_values(&rows, &new).unwrap(),
    );
}

#[test]
fn a_row_with_no_prediction_gets_the_whole_line_and_a_reason() {
    let folder = Folder::with(DELIVERIES)
        .and("new.csv", "distance_km,stops,vehicle\n5,2,Van\n5,2,drone\n5,,van\n");
    for options in ["", "--ridge 1"] {
        let found =
            table(&folder.run(&format!("predict t.csv new.csv --response minutes {options}")));
        let notes: Vec<_> = found.iter().map(|row| row["note"].as_str()).collect();
        assert_eq!(
            notes,
            ["", "unseen category drone in column vehicle", "column stops is missing"]
        );
        assert_eq!(
            numbers(&found, "upper").iter().map(|end| end.is_finite()).collect::<Vec<_>>(),
            [true, false, false]
        );
        assert!(found[1]["prediction"].is_empty() && !found[0].contains_key("p_value"));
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
