//! Whatever a pilot chooses, nothing leaks from the other rows.

use ciborium::Value;
use lscover::predictor::Per;
use lscover::{Level, Side};
use lscover_model::{Fitted, Options, Ridge};

use crate::support::*;

fn curved(rows: usize, seed: u64) -> Data {
    let (x, z, noise) = (normal(seed, rows), normal(seed + 1, rows), normal(seed + 2, rows));
    Data::new(rows)
        .number("y", |row| (2.0 * x[row].sin() + 0.2 * (1.0 + z[row].abs()) * noise[row]).exp())
        .number("x", |row| x[row])
        .number("z", |row| z[row])
        .label("c", |row| ["a", "b", "c"][row % 3].into())
        .label("name", |row| format!("n{row}"))
}

fn chosen_by_a_pilot() -> [Options; 3] {
    let learn = Options { learn: true, ..formula("y ~ .") };
    [learn, Options { ridge: Ridge::Auto, ..formula("y ~ x + z + c") }, formula("y ~ s(x) + z")]
        .map(|options| at(0.8, options))
}

fn is_ranked(fitted: &Fitted, row: usize) -> bool {
    !fitted.predictor().settings().pilot.as_ref().unwrap().contains(row)
}

/// Every choice, to the bit: the penalty, and the design as a saved model holds it.
fn choices(fitted: &Fitted) -> (f64, Value) {
    let bytes = fitted.save(fitted.levels(), &[], "").unwrap();
    let document: Value = ciborium::from_reader(&bytes[12..]).unwrap();
    let design =
        document.into_map().unwrap().into_iter().find(|(key, _)| key.as_text() == Some("design"));
    (fitted.predictor().settings().model.ridge, design.unwrap().1)
}

#[test]
fn only_the_pilot_sways_the_choices() {
    for options in chosen_by_a_pilot() {
        let data = curved(200, 0);
        let fitted = data.fit(&options).unwrap();
        let changed = |is_changed: &dyn Fn(usize) -> bool| {
            let mut data = data.clone();
            for row in (0..200).filter(|&row| is_changed(row)) {
                data.numbers.iter_mut().for_each(|(_, cells)| cells[row] = -1e3 * cells[row] - 7.0);
                if options.learn {
                    data.numbers[2].1[row] = f64::NAN;
                    data.labels.iter_mut().for_each(|(_, cells)| cells[row] = "A".into());
                }
            }
            choices(&data.fit(&options).unwrap())
        };
        assert!(changed(&|row| is_ranked(&fitted, row)) == choices(&fitted));
        assert!(changed(&|row| !is_ranked(&fitted, row) && row % 2 == 0) != choices(&fitted));
    }
}

#[test]
fn the_counting_test_passes_with_the_pilot_held_fixed() {
    let data = curved(81, 10);
    for (options, side) in
        chosen_by_a_pilot().into_iter().flat_map(|o| [(o.clone(), Side::Both), (o, Side::Upper)])
    {
        let options = Options { side, ..options };
        let first = Fitted::new(&options, &data.some(&Vec::from_iter(0..80))).unwrap();
        let swapped: Vec<usize> =
            (0..80).filter(|&row| is_ranked(&first, row)).chain([80]).collect();
        let misses = swapped.iter().filter(|&&row| data.misses(&options, row).unwrap()).count();
        assert_eq!(misses, swapped.len() - options.levels[0].order(swapped.len() - 1));
    }
}

#[test]
fn learning_narrows_the_intervals_and_says_what_it_learnt() {
    let (data, new) = (curved(600, 20), curved(300, 30).frame());
    let width = |options: &Options| {
        let [lower, upper] = ends(&data.fit(options).unwrap(), &new);
        upper.iter().sum::<f64>() - lower.iter().sum::<f64>()
    };
    let [learn, _, smooth] = chosen_by_a_pilot();
    let plain = width(&at(0.8, formula("y ~ .")));
    assert!(width(&learn) < 0.8 * plain && width(&smooth) < plain);
    let report = data.fit(&learn).unwrap().summary().unwrap();
    assert!(
        ["Matters   x (", "name (ids or free text)", "narrower than"]
            .iter()
            .all(|part| report.contains(part)),
        "{report}"
    );
}

#[test]
fn learning_keeps_finite_whatever_level_the_rows_support() {
    let learn = Options { learn: true, ..formula("y ~ x + z") };
    let small_segment =
        curved(200, 0).label("s", |row| if row < 19 { "few" } else { "many" }.into());
    let grouped = curved(200, 0).label("g", |row| format!("g{}", row / 4));
    let cases = [
        (curved(19, 0), learn.clone()),
        (curved(22, 0), learn.clone()),
        (curved(45, 0), Options { side: Side::EqualTails, ..learn.clone() }),
        (small_segment, Options { by: Some("s".into()), ..learn.clone() }),
        (curved(200, 0), Options { confidence: Some(Level::USUAL), ..learn.clone() }),
        (
            curved(60, 0).number("w", |row| 1.0 + (row % 3) as f64),
            Options { weight: Some("w".into()), ..learn.clone() },
        ),
        (grouped.clone(), Options { group: Some("g".into()), ..learn.clone() }),
        (grouped, Options { group: Some("g".into()), per: Per::Row, ..learn.clone() }),
    ];
    for (data, options) in cases {
        let fitted = data.fit(&options).unwrap();
        assert!(
            ends(&fitted, &data.frame()).concat().iter().all(|end| end.is_finite()),
            "{options:?}"
        );
        assert!(fitted.summary().unwrap().contains("probability at least 95%"));
    }
}

#[test]
fn the_size_of_a_ranked_group_does_not_sway_the_pilot() {
    let options = Options { ridge: Ridge::Auto, group: Some("g".into()), ..formula("y ~ x + z") };
    let data = curved(24_000, 40);
    let fit = |rows: usize, enlarged: usize| {
        let labelled = data
            .clone()
            .label("g", |row| format!("g{}", if row < 20_000 { row / 100 } else { enlarged }));
        Fitted::new(&options, &labelled.some(&Vec::from_iter(0..rows))).unwrap()
    };
    let fitted = fit(20_000, 0);
    let ranked = (0..200).find(|&group| is_ranked(&fitted, group)).unwrap();
    assert!(choices(&fit(24_000, ranked)) == choices(&fitted));
}

#[test]
fn the_effects_of_twin_columns_add_up_to_their_joint_slope() {
    let (x, gap, noise) = (normal(0, 2000), normal(1, 2000), normal(2, 2000));
    let data = Data::new(2000)
        .number("y", |row| 3.0 * x[row] + 0.3 * noise[row])
        .number("x", |row| x[row])
        .number("twin", |row| x[row] + 0.02 * gap[row]);
    let fitted = data.fit(&Options { learn: true, ..formula("y ~ x + twin") }).unwrap();
    let effects = fitted.effects(&[0.5, 0.5], 2).unwrap();
    let slope = |curve: &[(f64, f64)]| {
        let (first, last) = (curve[0], curve[curve.len() - 1]);
        (last.1 - first.1) / (last.0 - first.0)
    };
    let joint: f64 = effects.iter().map(|effect| slope(&effect.curve)).sum();
    assert!((joint - 3.0).abs() < 0.15, "{joint}");
}

#[test]
fn the_effect_of_a_rare_flag_runs_between_the_responses_of_its_two_values() {
    let (noise, flag) = (normal(0, 1000), |row: usize| f64::from(row.is_multiple_of(19)));
    let data =
        Data::new(1000).number("y", |row| 10.0 + 100.0 * flag(row) + noise[row]).number("x", flag);
    let fitted = data.fit(&Options { learn: true, ..formula("y ~ x") }).unwrap();
    let [(_, off), (_, on)] = fitted.effects(&[1.0], 1).unwrap()[0].curve[..] else { panic!() };
    assert!((off - 10.0).abs() < 1.0 && (on - 110.0).abs() < 5.0, "{off} and {on}");
}
