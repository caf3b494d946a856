//! Each check finds its own fault, and no other. The laboratory measures how often.

use lscover_columns::{Column, Kind};
use lscover_model::checks::{Finding, FindingKind};
use lscover_model::{Fitted, Options};

use crate::support::*;

const ROWS: usize = 800;

/// A line, with noise that `change` makes from the row, its x and a standard normal draw.
fn line(seed: u64, rows: usize, change: impl Fn(usize, f64, f64) -> f64) -> Data {
    let (x, noise) = (normal(seed, rows), normal(seed + 1, rows));
    Data::new(rows)
        .number("y", |row| 20.0 + x[row] + change(row, x[row], noise[row]))
        .number("x", |row| x[row])
}

fn only_finding(fitted: &Fitted, kind: FindingKind) -> Finding {
    let findings = fitted.check(None).unwrap().findings;
    assert_eq!(
        findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(),
        [kind],
        "{findings:?}"
    );
    assert!(fitted.summary().unwrap().contains(&findings[0].message));
    findings[0].clone()
}

#[test]
fn exchangeable_rows_give_no_finding_nor_do_rows_that_are_merely_sorted() {
    let data = line(0, ROWS, |_, _, noise| noise);
    let fitted = data.fit(&formula("y ~ x")).unwrap();
    let new = fitted.new_rows(&line(2, 300, |_, _, noise| noise).frame(), &[]).unwrap();
    assert_eq!(fitted.check(Some(&new)).unwrap().findings, []);

    let (y, mut order) = (data.column("y"), Vec::from_iter(0..ROWS));
    order.sort_by(|&a, &b| y[a].total_cmp(&y[b]));
    let checks = Fitted::new(&formula("y ~ x"), &data.some(&order)).unwrap().check(None).unwrap();
    assert_eq!((checks.findings, checks.drift.sorted_by), (vec![], Some("y".into())));
}

#[test]
fn drift_is_found_in_the_rows_order_or_by_a_date_in_any_order() {
    let growing =
        |time: usize, noise: f64| noise * (1.0 + 2.0 * (time as f64 / ROWS as f64).powi(4));
    let in_order =
        line(4, ROWS, |row, _, noise| growing(row, noise)).fit(&formula("y ~ x")).unwrap();
    assert!(only_finding(&in_order, FindingKind::Drift).message.contains("merely sorted"));
    assert!(in_order.check(None).unwrap().drift.backtest.unwrap() < 0.85);

    let time = |row: usize| row * 337 % ROWS;
    let days = (0..ROWS).map(|row| 86_400.0 * time(row) as f64).collect();
    let frame = line(4, ROWS, |row, _, noise| growing(time(row), noise))
        .frame()
        .with(Column::new("sold", Kind::Time), days);
    let dated = Fitted::new(&formula("y ~ ."), &frame.unwrap()).unwrap();
    assert!(only_finding(&dated, FindingKind::Drift).message.contains("depend on sold"));
}

#[test]
fn a_departure_too_small_to_matter_is_no_finding() {
    let rows = 100_000;
    let slight = line(6, rows, |row, x, noise| {
        noise * (1.0 + 0.015 * x.tanh()) + 0.1 * row as f64 / rows as f64
    });
    assert_eq!(slight.fit(&formula("y ~ x")).unwrap().check(None).unwrap().findings, []);
}

#[test]
fn shared_errors_name_the_id_until_it_is_the_group() {
    let effects = normal(9, ROWS);
    let data = line(7, ROWS, |row, _, noise| noise + effects[row / 5])
        .number("patient_id", |row| (row / 5) as f64);
    let finding = only_finding(&data.fit(&formula("y ~ x")).unwrap(), FindingKind::Dependence);
    assert!(finding.message.contains("--group patient_id"));
    let grouped =
        data.fit(&Options { group: Some("patient_id".into()), ..formula("y ~ x") }).unwrap();
    assert_eq!(grouped.check(None).unwrap().findings, []);
}

#[test]
fn uneven_coverage_names_the_remedy_that_its_pattern_calls_for() {
    let by_site = line(10, ROWS, |row, _, noise| noise * [1.0, 1.0, 4.0][row % 3])
        .label("the site", |row| format!("s{}", row % 3));
    let growing = line(12, ROWS, |_, x, noise| noise * (0.6 * x).exp());
    let falling = line(12, ROWS, |_, x, noise| noise * (-0.6 * x).exp());
    for (data, remedy) in
        [(&by_site, "--by 'the site'"), (&growing, "log(y)"), (&falling, "; --learn")]
    {
        let finding =
            only_finding(&data.fit(&formula("y ~ .")).unwrap(), FindingKind::UnevenCoverage);
        assert!(finding.message.contains(remedy), "{finding:?}");
    }
    let segmented =
        by_site.fit(&Options { by: Some("the site".into()), ..formula("y ~ .") }).unwrap();
    assert_eq!(segmented.check(None).unwrap().findings, []);
}

#[test]
fn shifted_rows_are_found_with_their_coverage() {
    let fitted = line(14, ROWS, |_, _, noise| noise).fit(&formula("y ~ x")).unwrap();
    let new = line(16, 200, |_, _, noise| noise + 1.5);
    let checks = fitted.check(Some(&fitted.new_rows(&new.frame(), &[]).unwrap())).unwrap();
    let ([lower, upper], y) = (ends(&fitted, &new.frame()), new.column("y"));
    let covered = (0..200).filter(|&row| (lower[row]..=upper[row]).contains(&y[row])).count();
    assert_eq!(
        (checks.findings[0].kind, checks.observed[0].coverage.covered),
        (FindingKind::Shift, covered)
    );
    let (least, most) = checks.observed[0].chance;
    assert!(0.88 < least && least < 0.92 && 0.97 < most && most < 1.0);
}

#[test]
fn a_rising_feature_may_be_time_so_drift_is_still_told_and_goes_with_every_answer() {
    let data = line(18, ROWS, |row, _, noise| noise * if row < 600 { 1.0 } else { 4.0 })
        .number("odometer", |row| (row * row) as f64);
    let fitted = data.fit(&formula("y ~ x + odometer")).unwrap();
    let doubts = fitted.doubts().unwrap();
    assert!(doubts.len() == 1 && doubts[0].contains("merely sorted by odometer"), "{doubts:?}");
    let loaded =
        Fitted::load(&fitted.save(fitted.levels(), &[fitted.side()], "").unwrap()).unwrap();
    let new = loaded.new_rows(&data.some(&[0]), &[]).unwrap();
    let outcome = new.answer(&loaded.question(), drop, Ok::<(), lscover_model::Error>).unwrap();
    assert!(loaded.report_answers(&outcome, loaded.side(), "").unwrap().contains(&doubts[0]));
}

#[test]
fn a_guarantee_for_whole_groups_is_checked_in_groups() {
    let grouped = |data: Data| data.label("g", |row| format!("g{}", row / 4));
    let options = Options { group: Some("g".into()), ..formula("y ~ x") };
    let fitted = grouped(line(20, ROWS, |_, _, noise| noise)).fit(&options).unwrap();
    // One row is wild in every other group.
    let new = grouped(line(22, 200, |row, _, _| if row % 8 == 3 { 50.0 } else { 0.0 }));
    let checks = fitted.check(Some(&fitted.new_rows(&new.frame(), &[]).unwrap())).unwrap();
    assert_eq!((checks.observed[0].coverage.rows, checks.observed[0].coverage.covered), (50, 25));
}

#[test]
fn rows_numbered_after_sorting_are_told_of_whatever_the_name() {
    let mut y = normal(24, 200);
    y.sort_by(f64::total_cmp);
    let data = Data::new(200).number("y", |row| y[row]).number("stone", |row| 3.0 * row as f64);
    assert!(data.fit(&formula("y ~ .")).unwrap().doubts().unwrap()[0].contains("--ignore stone"));
}
