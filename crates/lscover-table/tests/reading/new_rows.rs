//! New rows are read as the fitted ones were, and none of them vanishes.

use lscover_columns::{Table, Want};
use lscover_table::{ReadOptions, Source};

use crate::support::*;

#[test]
fn the_fitted_decimal_mark_settles_what_new_rows_leave_open() {
    let fitted = read("x;n;y\n1.234,56;1;1\n2,5;2;2\n");
    assert_eq!(cells(&read_new(&fitted, &["x"], "x\n1.234\n").unwrap(), "x"), [1234.0]);
    assert_eq!(cells(&read_new(&fitted, &["n"], "n\n1,234\n").unwrap(), "n"), [1.234]);
    assert_eq!(cells(&read_new(&fitted, &["x"], "x\n1.5\n").unwrap(), "x"), [1.5]);
    assert_refused(read_new(&fitted, &["x", "n"], "x,n\n1.234,0.5\n"), "--decimal");
    let mixed = read("x;y\n1,5;0.5\n2,5;0.7\n");
    let new = read_new(&mixed, &["x", "y"], "x;y\n1.234;0.5\n1.234;0.7\n");
    assert_eq!(cells(&new.unwrap(), "x"), [1234.0; 2]);
}

#[test]
fn a_new_row_has_the_fitted_unit_or_plainly_none() {
    let fitted = read("fee,share,n,y\nUSD 5,1%,1,1\nUSD 6,2%,2,2\n");
    for text in ["fee\nUSD 7\n", "fee\n7\n"] {
        assert_eq!(cells(&read_new(&fitted, &["fee"], text).unwrap(), "fee"), [7.0]);
    }
    assert_refused(read_new(&fitted, &["fee"], "fee\nEUR 7\n"), "with the unit \"USD\"");
    assert_refused(read_new(&fitted, &["share"], "share\n0.05\n"), "with the unit \"%\"");
    assert_refused(read_new(&fitted, &["n"], "n\n5%\n"), "expected a number in column \"n\"");
}

#[test]
fn new_rows_have_the_fitted_encoding() {
    let fitted = read_fixture("pl.csv");
    for new in [std::fs::read(fixture("pl_new2.csv")).unwrap(), "x,city\n1,Poznań\n".into()] {
        assert_eq!(shown(&read_new(&fitted, &["city"], new).unwrap(), "city"), ["Poznań"]);
    }
    assert_refused(read_new(&read("c,y\nń,1\n"), &["c"], b"c\nPozna\xf1\n"), "--encoding");
}

#[test]
fn an_empty_row_stays_unless_it_is_a_blank_line_or_trails() {
    let fitted = read("c,x,y\na,1,1\nb,2,2\n");
    let text = format!("c,x\n,\na,1\n\n , \n.,.\nTotal,3\n{}", ",\n".repeat(1_500_000));
    let new = read_new(&fitted, &["c", "x"], text).unwrap();
    assert_eq!(shown(&new, "x"), ["", "1", "", "", "3"]);
    assert_eq!(new.place(2), "line 5");
    assert_eq!(read_new(&fitted, &["x"], "x\n1\n\"\"\n").unwrap().rows(), 2);
    let labels = read_new(&fitted, &["c"], "c\n2. Married\n\nNew York City\n").unwrap();
    assert_eq!(shown(&labels, "c"), ["2. Married", "New York City"]);
}

#[test]
fn new_rows_have_a_header_if_the_fitted_ones_had() {
    for (text, name, has_header) in [("0,1\n5,6\n", "1", true), ("a,b\nc,d\n", "column_1", false)] {
        let (file, options) = (saved(text), ReadOptions::default());
        let source =
            Source::open_new_rows(file.path(), &options, &[name.into()], has_header).unwrap();
        assert_eq!(source.names().has_header, has_header);
    }
}

#[test]
fn labels_among_codes_are_neither_units_nor_a_note() {
    let fitted = read("a,b,x,y\nmore,more,1,1\n3 or more,more,2,2\n");
    let codes = "1,2\n".repeat(20);
    let new = read_new(&fitted, &["a", "b"], format!("a,b\nmore,more\n{codes}3 or more,more\n"));
    assert_eq!(new.unwrap().rows(), 22);
    let new = read_new(&fitted, &["a", "x"], format!("a,x\n# by hand\n{codes}\nSource: us\n"));
    assert_eq!(new.unwrap().rows(), 20);
}

#[test]
fn only_the_fitted_units_are_skipped_under_the_header() {
    let fitted = read("c,x,z,y\n,km,min,kg\na,1,2,3\nb,2,3,4\n");
    let new =
        |first: &str| read_new(&fitted, &["x", "z"], format!("c,z,x\n{first}\na,5,6\nb,7,8\n"));
    assert_eq!(cells(&new(",min,km").unwrap(), "x"), [6.0, 8.0]);
    assert_refused(new("a,tbd,tbd"), "line 2: expected a number in column \"x\", found \"tbd\"");
    assert_refused(new(",min,mi"), "line 2: expected a number");

    let (file, options) = (saved("a,tbd,tbd\na,5,6\nb,7,8\n"), ReadOptions::default());
    let source = Source::open_new_rows(file.path(), &options, &["column_2".into()], false).unwrap();
    assert!(source.description().ends_with("data from line 1"), "{}", source.description());
}

#[test]
fn another_separator_puts_the_fitted_decimal_mark_in_doubt() {
    let (commas, points) = (read("n;x;y\n1;2,5;1\n2;3,5;2\n"), read("n,x,y\n1,2.5,1\n2,3.5,2\n"));
    let cases = [
        (&commas, "n,x\n1,5.383\n", None),
        (&commas, "n\tx\n1\t5.383\n", None),
        (&points, "n;x\n1;5,383\n", None),
        (&commas, "n;x\n1;5.383\n", Some(5383.0)),
        (&commas, "n\tx\n1\t5,383\n", Some(5.383)),
        (&points, "n,x\n1,\"5,383\"\n", Some(5383.0)),
        (&points, "n;x\n1;5.383\n2;0.5\n", Some(5.383)),
    ];
    for (fitted, text, expected) in cases {
        let new = read_new(fitted, &["n", "x"], text);
        match expected {
            Some(value) => assert_eq!(cells(&new.unwrap(), "x")[0], value, "{text}"),
            None => assert_refused(new, "give --decimal"),
        }
    }
}

#[test]
fn an_encoding_that_is_named_for_new_rows_leaves_a_file_in_utf8_alone() {
    let options = ReadOptions { encoding: Some("cp1250".into()), ..Default::default() };
    let fitted = read_with(saved("c,y\nPoznań,1\n"), &options, Want::Any).unwrap();
    assert_eq!(shown(&fitted, "c"), ["Poznań"]);
    assert_eq!(shown(&read_new(&fitted, &["c"], b"c\nPozna\xf1\n").unwrap(), "c"), ["Poznań"]);
}

#[test]
fn a_fitted_label_is_no_missing_mark() {
    let fitted = read_fixture("str_NA.parquet");
    let name = &fitted.columns().iter().find(|c| c.labels.contains(&"NA".into())).unwrap().name;
    let new =
        read_new(&fitted, &[name, "y"], format!("{name},y\nNA,NA\nNULL,n.a.\nNA,\\N\nNA,1\n"));
    let new = new.unwrap();
    assert_eq!(shown(&new, name), ["NA", "", "NA", "NA"]);
    assert_eq!(shown(&new, "y"), ["", "", "", "1"]);
}
