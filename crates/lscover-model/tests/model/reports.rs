//! Each report states its own guarantee.

use lscover::predictor::Per;
use lscover::{Level, Side};
use lscover_model::{Options, wrapped};

use crate::support::*;

fn sample() -> Data {
    let (x, noise) = (normal(0, 240), normal(1, 240));
    Data::new(240)
        .number("y", |row| x[row] + noise[row])
        .number("z", |row| 1000.0 * noise[239 - row])
        .number("x", |row| x[row])
        .label("region", |row| if row < 10 { "isle" } else { "main" }.into())
        .label("subject", |row| format!("s{}", row / 5))
        .label("rare", |row| format!("r{}", if row < 200 { 0 } else { row }))
}

#[test]
fn each_guarantee_has_its_sentence() {
    let (plain, name) = (formula("y ~ x"), |name: &str| Some(name.to_owned()));
    let confident = Options { confidence: Some(Level::USUAL), ..plain.clone() };
    let cases = [
        (
            Options { by: name("region"), ..plain.clone() },
            "within each region:\n  isle (10 rows): unbounded: this level needs at least 19",
        ),
        (Options { side: Side::Upper, ..plain.clone() }, "the next y is at or below the upper end"),
        (Options { side: Side::EqualTails, ..plain.clone() }, "with probability at most 2.5% each"),
        (confident.clone(), "With confidence 95%, this very fit"),
        (confident.clone(), "the other 120 are held out"),
        (at(0.99, confident.clone()), "needs at least 299 rows held out of the fit, so 374 in all"),
        (
            Options { by: name("region"), ..confident },
            "For any one region, though not for all at once",
        ),
        (Options { group: name("subject"), ..plain.clone() }, "--per row gives narrower ends"),
        (
            Options { group: name("region"), ..plain.clone() },
            "give --by region in place of --group",
        ),
        (
            Options { group: name("subject"), per: Per::Row, ..plain },
            "one row, drawn at random, of a new subject",
        ),
        (formula("y + z ~ x"), "ends of its own"),
        (formula("y ~ x + rare"), "The intervals are finite"),
    ];
    for (options, sentence) in cases {
        let report = sample().fit(&options).unwrap().summary().unwrap();
        assert!(report.contains(sentence), "{sentence:?} is not in\n{report}");
    }
}

#[test]
fn the_errors_are_those_of_their_definitions() {
    let (data, options) = (sample(), formula("y ~ x"));
    let (fitted, y) = (data.fit(&options).unwrap(), data.column("y"));
    let squared_error = |model: &lscover_model::Fitted, row: usize| {
        let answers = model.predict(&data.some(&[row]), &model.question()).unwrap();
        (y[row] - answers.numbers("prediction").unwrap()[0]).powi(2)
    };
    let without = |row| {
        let others = Vec::from_iter((0..240).filter(|&other| other != row));
        lscover_model::Fitted::new(&options, &data.some(&others)).unwrap()
    };
    let mean = |of: &dyn Fn(usize) -> f64| (0..240).map(of).sum::<f64>() / 240.0;
    let (own, left_out) =
        (mean(&|row| squared_error(&fitted, row)), mean(&|row| squared_error(&without(row), row)));
    let variance = mean(&|row| y[row] * y[row]) - mean(&|row| y[row]).powi(2);
    let found = fitted.assess(|_| Ok::<(), lscover_model::Error>(())).unwrap().accuracy;
    let found = [found.r_squared, found.rms_error, found.leave_one_out_error.unwrap()];
    assert_close(&found, &[1.0 - own / variance, own.sqrt(), left_out.sqrt()]);
}

#[test]
fn wrapping_breaks_at_word_ends_and_leaves_tables_whole() {
    let row = "a-term-with-a-long-name-that-goes-on-and-on  12.5";
    let report = format!("Used      one, two, three, four, five, six, twenty-seven\n{row}\n");
    let expected =
        format!("Used      one, two, three, four, five,\n          six, twenty-seven\n{row}\n");
    assert_eq!(wrapped(&report, 40), expected);
}
