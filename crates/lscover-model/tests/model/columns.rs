//! Which columns and rows are used, and that choosing them keeps the guarantee.

use lscover_model::assessment::LeftOut;
use lscover_model::{LetterCase, Missing, Options, Ridge};

use crate::support::*;

#[test]
fn a_row_number_is_no_feature_but_a_dose_that_counts_is() {
    let noise = normal(0, 60);
    let ids = ["id", "stone_id", "PID", "Order", "userid", "Row No."];
    for name in ids.into_iter().chain(["dose", "year", "x", "uric_acid", "paid"]) {
        let data = Data::new(60).number("y", |row| noise[row]).number(name, |row| row as f64 + 1.0);
        let expected = ids.contains(&name).then(|| (name.to_owned(), LeftOut::RowNumbers));
        let fitted = data.fit(&formula("y ~ .")).unwrap();
        assert_eq!(fitted.account().unwrap().left_out, Vec::from_iter(expected));
        assert_eq!(data.fit(&formula(&format!("y ~ `{name}`"))).unwrap().terms(), [name]);
    }
    let few = Data::new(60).number("y", |row| noise[row]).number("order", |row| (row % 3) as f64);
    assert_eq!(few.fit(&formula("y ~ .")).unwrap().terms(), ["order"]);
}

/// Sweeps a column across the line between a category and ids, and across that of sparse text.
#[test]
fn the_counting_test_passes_on_either_side_of_each_rule_and_on_it() {
    let (noise, options) = (normal(4, 61), at(0.9, formula("y ~ .")));
    let effect = normal(5, 61);
    let mut refused = 0;
    for levels in 28..36 {
        let y = |row: usize| 10.0 * effect[row % levels] + noise[row];
        let data = Data::new(61).number("y", y).label("c", |row| format!("c{}", row % levels));
        assert!(data.count_misses(&options) <= 6, "{levels} levels");
        refused += (0..61).filter(|&row| data.misses(&options, row).is_none()).count();
    }
    assert!((1..=2 * 61).contains(&refused), "{refused}");
    let verdict = |filled: usize| {
        let data = Data::new(60)
            .number("y", |row| noise[row])
            .label("c", |row| if row < filled { format!("c{}", row % 2) } else { String::new() });
        data.fit(&options).ok().map(|fitted| fitted.terms().len())
    };
    assert_eq!([28, 29, 30].map(verdict), [Some(0), None, Some(1)]);
}

fn with_gaps() -> Data {
    let (x, noise) = (normal(6, 50), normal(7, 50));
    Data::new(50)
        .number("y", |row| x[row] + noise[row] + 5.0 * f64::from(row % 4 == 0))
        .number("x", |row| if row % 4 == 0 { f64::NAN } else { x[row] })
        .number("once", |row| if row == 9 { f64::NAN } else { (row % 7) as f64 })
        .label(
            "c",
            |row| if row > 44 { format!("rare {row}") } else { ["a", "b", ""][row % 3].into() },
        )
}

#[test]
fn kept_gaps_are_a_level_and_an_indicator() {
    let (data, x) = (with_gaps(), with_gaps().column("x"));
    let by_hand = data
        .clone()
        .number("filled", |row| if x[row].is_nan() { 0.0 } else { x[row] })
        .number("gap", |row| f64::from(x[row].is_nan()));
    let by_hand = by_hand.label("d", |row| format!("_{}", data.labels[0].1[row]));
    let kept = data
        .fit(&Options { missing: Some(Missing::Keep), ..at(0.8, formula("y ~ x + c")) })
        .unwrap();
    let expected =
        ends(&by_hand.fit(&at(0.8, formula("y ~ filled + gap + d"))).unwrap(), &by_hand.frame());
    assert_close(&ends(&kept, &data.frame()).concat(), &expected.concat());
    assert!(expected[1].iter().all(|end| end.is_finite()));

    let dropped = data.fit(&formula("y ~ x + c")).unwrap().heading();
    assert!(dropped.contains("in x (13), c (15); --missing keep"), "{dropped}");
}

#[test]
fn the_counting_test_passes_with_gaps_and_unseen_levels() {
    for ridge in [0.0, 0.5] {
        for text in ["y ~ x + once + c", "y ~ x * c + once"] {
            let options = Options {
                missing: Some(Missing::Keep),
                ridge: Ridge::Fixed(ridge),
                ..at(0.8, formula(text))
            };
            let misses = with_gaps().count_misses(&options);
            // Under ridge every row is ranked, so the count is exact.
            assert!(
                if ridge > 0.0 { misses == 10 } else { (5..=10).contains(&misses) },
                "{text}, {ridge}: {misses}"
            );
        }
    }
}

#[test]
fn letter_case_makes_no_new_level_unless_asked() {
    let data = Data::new(30).number("y", |row| row as f64).label("c", |row| {
        ["MIT Press", "MIT Press", "MIT press", "Wiley", "Wiley"][row % 5].into()
    });
    let merged = data.fit(&formula("y ~ c - 1")).unwrap();
    assert_eq!(merged.terms(), ["c=MIT Press", "c=Wiley"]);
    assert!(merged.heading().contains("in c, \"MIT press\" as \"MIT Press\""));
    let kept = data.fit(&Options { letter_case: LetterCase::Keep, ..formula("y ~ c - 1") });
    assert_eq!(kept.unwrap().terms().len(), 3);
}

#[test]
fn rows_of_weight_zero_are_as_if_absent() {
    let noise = normal(8, 90);
    let data = Data::new(90).number("y", |row| noise[row]).number("w", |row| (row % 3) as f64);
    let options = Options { weight: Some("w".into()), ..formula("y ~ 1") };
    let positive = data.some(&Vec::from_iter((0..90).filter(|row| row % 3 > 0)));
    let (all, some) =
        (data.fit(&options).unwrap(), lscover_model::Fitted::new(&options, &positive).unwrap());
    assert_eq!(ends(&all, &positive), ends(&some, &positive));
    assert!(all.heading().contains("30 rows of weight 0"));
}

/// A column of ones times the category is an interaction, which is never absorbed.
#[test]
fn an_absorbed_category_gives_the_answers_of_its_columns() {
    let (x, noise) = (normal(9, 400), normal(10, 400));
    let data = Data::new(400)
        .number("y", |row| x[row] + (row % 90) as f64 + noise[row])
        .number("x", |row| x[row])
        .number("one", |_| 1.0)
        .label("c", |row| {
            if row % 90 == 7 { String::new() } else { format!("c{}", row % 90 + row / 395 * 100) }
        });
    let (fitted_rows, new) = (data.some(&Vec::from_iter(0..397)), data.frame());
    for ridge in [Ridge::Fixed(0.0), Ridge::Fixed(2.0), Ridge::Auto] {
        let fit = |text| {
            let options = Options { ridge, missing: Some(Missing::Keep), ..formula(text) };
            lscover_model::Fitted::new(&options, &fitted_rows).unwrap()
        };
        let (absorbed, dense) = (fit("y ~ c + x"), fit("y ~ one:c + x"));
        assert_eq!(absorbed.predictor().least_squares().coefficients().nrows(), 1);
        assert_close(&ends(&absorbed, &new).concat(), &ends(&dense, &new).concat());
        let rows = absorbed.design_rows().unwrap();
        let by_hand = rows.x.dot(&absorbed.coefficients()) + absorbed.intercepts();
        let answers = absorbed.predict(&fitted_rows, &absorbed.question()).unwrap();
        assert_close(answers.numbers("prediction").unwrap(), &by_hand.column(0).to_vec());
        assert!(absorbed.check(Some(&absorbed.new_rows(&new, &[]).unwrap())).is_ok());
    }
}
