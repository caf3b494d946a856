//! What the cells of a text file stand for.

use lscover_columns::{Kind, Need, Notation, Table, Want};
use lscover_table::{MAX_LABELS, ReadOptions, Source};

use crate::support::*;

#[test]
fn one_unit_throughout_makes_numbers() {
    let cases = [
        ("currency.csv", "price", "$", 15_280.0),
        ("percent.csv", "share", "%", 5.12),
        ("usd_prefix.csv", "fee", "USD", 35.0),
    ];
    for (file, name, unit, first) in cases {
        let table = read_fixture(file);
        assert_eq!(column(&table, name).notation.unit.as_deref(), Some(unit));
        assert_eq!((column(&table, name).kind, cells(&table, name)[0]), (Kind::Number, first));
    }
    for (before, after) in [("", " km"), ("", "kg"), ("R$ ", ""), ("", " €"), ("", "°C")] {
        let table = read(table_of(',', &made(30, |row| format!("{before}{row}.5{after}"))));
        assert_eq!(cells(&table, "x")[29], 29.5, "{before}{after}");
    }
}

#[test]
fn mixed_units_and_slips_are_errors() {
    let but = |slip: &str| made(40, |row| if row == 30 { slip.into() } else { row.to_string() });
    let cases = [
        (but("4O1.5"), "line 32: expected a number in column \"x\", found \"4O1.5\""),
        (but("5 km"), "line 32: expected a number"),
        (but("1e999"), "line 32: expected a finite number"),
        (but("(0.5)"), "with a minus sign"),
        (but("x"), "a second header"),
        (
            cycled(40, "1|2|3|4|5|6|unknown"),
            "found \"unknown\"; correct the cell, name it with --na",
        ),
        (cycled(40, "$5|$10|€5"), "line 4: expected a number with the unit \"$\""),
        (cycled(40, "5%|10%|0.2"), "found \"0.2\""),
        (made(60, |row| format!("{row}.5 {}", ["km", "km", "mi"][row % 3])), "found \"2.5 mi\""),
        (made(60, |row| format!("{row}{}", ["kg", "kg", "g"][row % 3])), "found \"2g\""),
        (cycled(40, "1.5|2.5|3,5"), "expected a number with a decimal point"),
    ];
    for (cells, message) in cases {
        assert_refused(try_read(table_of(',', &cells)), message);
    }
}

#[test]
fn labels_may_start_with_digits() {
    assert_eq!(column(&read_fixture("digit_labels.csv"), "kind").labels.len(), 5);
    let cases = [
        "1. Never Married|2. Married|2. Married|3. Widowed",
        "9am|10am|11am",
        "0|1|2|3+",
        "0|1|2|3|4|5|6|7|8|9|10+",
        "100m|200m|400m|800m|1500m",
        "1st|2nd|3rd|4th",
        "1 Low|2 Mid|3 High",
        "2|3|4|more",
        "+|-",
        "a|b|.",
        "True|False",
    ];
    for labels in cases {
        let table = read(table_of(',', &cycled(44, labels)));
        assert_eq!(
            (column(&table, "x").kind, shown(&table, "x")),
            (Kind::Category, cycled(44, labels))
        );
    }
    let tickets =
        made(90, |row| if row % 4 == 0 { format!("PC {row}/5") } else { row.to_string() });
    assert_eq!(shown(&read(table_of(',', &tickets)), "x"), tickets);
}

#[test]
fn missing_marks_are_the_usual_ones_or_those_given() {
    assert_eq!(column(&read_fixture("missing_dot.csv"), "z").missing, 7);
    let table = read(table_of(',', &cycled(11, "1|2|..|-|:|***|NA|#DIV/0!|?||\u{a0}")));
    assert_eq!((column(&table, "x").kind, column(&table, "x").missing), (Kind::Number, 9));
    assert_eq!(shown(&read("x,y\na,1\n#REF!,2\nNan,3\n"), "x"), ["a", "", "Nan"]);

    let marks =
        |mark: &str| ReadOptions { missing_marks: Some(vec![mark.into()]), ..Default::default() };
    let table = read_with(fixture("missing_m999.csv"), &marks("-999"), Want::Any).unwrap();
    assert_eq!(contents(&table), contents(&read_fixture("missing_dot.csv")));
    let table =
        read_with(saved("x,y\n1.5,1\n2.5,1\n3.5,1\n-999.0,1\n,1\n"), &marks("-999"), Want::Any);
    assert_eq!(shown(&table.unwrap(), "x"), ["1.5", "2.5", "3.5", "", ""]);
    let table = read_with(fixture("na_level.csv"), &marks(""), Want::Any).unwrap();
    assert_eq!(column(&table, "region").labels, ["APAC", "EU", "NA"]);
    let new = read_new(&table, &["region"], std::fs::read(fixture("na_level_new.csv")).unwrap());
    assert_eq!(shown(&new.unwrap(), "region"), ["NA", "EU"]);
}

#[test]
fn dates_have_their_values_once_the_column_shows_their_order() {
    assert_eq!(shown(&read_fixture("compact_date.csv"), "date")[1], "2014-05-02");
    for (dates, first) in [("1/2/2024|13/2/2024", "2024-02-01"), ("1/2/24|2/13/24|-", "2024-01-02")]
    {
        assert_eq!(shown(&read(table_of(',', &cycled(9, dates))), "x")[0], first);
    }
    for dates in ["1/2/2024|3/2/2024", "13/2/2024|2/13/2024", "2024-01-31|2024-02-01|soon"] {
        assert_eq!(column(&read(table_of(',', &cycled(9, dates))), "x").kind, Kind::Text);
    }
}

#[test]
fn each_want_gets_its_own_reading_of_one_column() {
    let file = saved("x,t,y\n1.50,2024-01-31,0:01:30\nNA,2024-01-31,25:00:00\nl0,,0:00:01.5\n");
    let source = Source::open(file.path(), &ReadOptions::default(), &[]).unwrap();
    let wants = [
        (0, Want::Verbatim, Kind::Category, &["1.50", "NA", "l0"][..]),
        (0, Want::Category, Kind::Category, &["1.50", "l0"]),
        (0, Want::IfReadable, Kind::Text, &[]),
        (1, Want::Any, Kind::Time, &[]),
        (1, Want::NumberOrCategory, Kind::Category, &["2024-01-31"]),
        (2, Want::Number(Notation::default()), Kind::Number, &[]),
    ];
    let needs = wants.clone().map(|(column, want, ..)| Need { column, want });
    let table = source.read(&needs, &|_, _| {}).unwrap();
    for ((_, want, kind, labels), found) in wants.into_iter().zip(table.columns()) {
        assert!(found.kind == kind && found.labels == labels, "{want:?}: {found:?}");
    }
    assert_eq!(cells(&table, "y"), [90.0, 90_000.0, 1.5]);
    assert_eq!(source.read(&[], &|_, _| {}).unwrap().rows(), 3);
}

#[test]
fn past_the_limit_labels_become_text_whose_equal_cells_are_equal() {
    let file =
        |labels: usize| saved(table_of(',', &made(labels + 9, |row| format!("n{}", row % labels))));
    let kind = |labels, want| {
        let table = read_with(file(labels), &ReadOptions::default(), want).unwrap();
        let mut found = cells(&table, "x");
        assert_eq!(found[..9], found[labels..]);
        found.sort_by(f64::total_cmp);
        found.dedup();
        assert_eq!(found.len(), labels);
        column(&table, "x").kind
    };
    assert_eq!(kind(MAX_LABELS, Want::Any), Kind::Category);
    assert_eq!(kind(MAX_LABELS + 1, Want::Any), Kind::Text);
    assert_eq!(kind(MAX_LABELS + 1, Want::Category), Kind::Category);
}
