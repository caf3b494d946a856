//! The intervals that the learnt model gives new rows, beside those of a plane.

use lscover::ranking::Pilot;
use lscover::{Level, Model, Predictor, Rows, Settings, Side};
use lscover_learn::{Expanded, Input, PilotRows, pilot_size};
use ndarray::{Array1, Array2, s};

use crate::support::{Table, learn, noise, normal};

/// The ends at level 0.9 for the rows from `fitted` on.
fn ends(design: &Expanded, y: &Array1<f64>, fitted: usize, settings: Settings) -> Vec<[f64; 2]> {
    let rows =
        Rows::new(design.x.view(), y.view()).unwrap().weighted(design.weights.view()).unwrap();
    let predictor = Predictor::fit(rows.slice(0..fitted), settings).unwrap();
    let new = rows.slice(fitted..y.len());
    let intervals = predictor.intervals(&new, Level::new(0.9).unwrap(), Side::Both).unwrap();
    intervals.iter().map(|interval| [interval.lower, interval.upper]).collect()
}

fn learnt_ends(table: &Table, fitted: usize) -> Vec<[f64; 2]> {
    let size = pilot_size(fitted);
    let learned = table.learn(size);
    let positions: Vec<_> = (0..table.y.len()).map(|row| (row < size).then_some(row)).collect();
    let pilot = Some(Pilot::from_members(fitted, 0..size, 0).unwrap());
    let settings = Settings { model: learned.model(), pilot, ..Settings::default() };
    let (design, map) = (learned.expand(table.x.view(), Some(&positions)), learned.response());
    let ends = ends(&design, &table.y.mapv(|y| map.forward(y)), fitted, settings);
    ends.into_iter()
        .map(|[lower, upper]| map.outward(lower, upper).map(|end| map.back(end)))
        .collect()
}

/// The interval score of the learnt model over that of a plane in `x`.
fn relative_score(table: &Table, x: Array2<f64>, fitted: usize) -> f64 {
    let score = |ends: Vec<[f64; 2]>| -> f64 {
        let row = |([lower, upper], y): ([f64; 2], &f64)| {
            upper - lower + 20.0 * (lower - y).max(y - upper).max(0.0)
        };
        ends.into_iter().zip(table.y.slice(s![fitted..])).map(row).sum()
    };
    let plain = Expanded { x, weights: Array1::ones(table.y.len()) };
    let settings = Settings { model: Model::default(), ..Settings::default() };
    score(learnt_ends(table, fitted)) / score(ends(&plain, &table.y, fitted, settings))
}

#[test]
fn it_beats_a_plane_on_a_curve_and_covers_quiet_and_noisy_rows_alike() {
    let table = Table::curved(3000);
    assert!(relative_score(&table, table.x.select(ndarray::Axis(1), &[0, 1, 3]), 1000) < 0.3);
    let ends = learnt_ends(&table, 1000);
    for side in [-1.0, 1.0] {
        let rows: Vec<_> = (1000..3000).filter(|&row| side * table.x[(row, 1)] > 0.5).collect();
        let covers =
            |&&row: &&usize| (ends[row - 1000][0]..=ends[row - 1000][1]).contains(&table.y[row]);
        let coverage = rows.iter().filter(covers).count() as f64 / rows.len() as f64;
        assert!((0.83..0.97).contains(&coverage), "{coverage}");
    }
}

#[test]
fn it_loses_little_where_a_plane_is_right() {
    for spread in [1.0, 0.01] {
        let x = normal(2400, 8, 1);
        let y = x.dot(&noise(8, 2)) + spread * noise(2400, 3);
        assert!(relative_score(&Table::numeric(x.clone(), y), x, 400) < 1.1);
    }
}

#[test]
fn values_a_million_times_too_large_do_not_double_the_width() {
    let clean = Table::curved(1600);
    let mut spoilt = clean.clone();
    // One of each in the pilot, and one outside it.
    for (row, value) in [(10, 1e7), (550, -1e7)] {
        (spoilt.y[row], spoilt.x[(row + 1, 0)]) = (value, value);
    }
    let width =
        |table| learnt_ends(table, 600).iter().map(|[lower, upper]| upper - lower).sum::<f64>();
    let ratio = width(&spoilt) / width(&clean);
    assert!(ratio < 2.0, "{ratio}");
}

#[test]
fn a_mistyped_input_gets_a_wide_interval_but_not_an_absurd_one() {
    let mut x = normal(820, 3, 1);
    let noise = 0.03 * x.column(1).mapv(f64::exp) * noise(820, 2);
    let y = (&x.column(0) + 0.3 * x.column(1).mapv(f64::sin) + noise).mapv(f64::exp);
    x.slice_mut(s![800.., 1]).fill(40.0);
    let largest = y.fold(0.0, |largest: f64, &y| largest.max(y));
    for [lower, upper] in learnt_ends(&Table::numeric(x, y), 800) {
        assert!(upper - lower < 100.0 * largest, "{lower} to {upper}");
    }
}

#[test]
fn it_finds_a_few_inputs_among_more_than_there_are_rows() {
    let x = normal(700, 500, 1);
    let y = 2.0 * &x.column(7) - x.column(300) + 0.5 * noise(700, 2);
    // The plane is told which two they are.
    let known = x.select(ndarray::Axis(1), &[7, 300]);
    assert!(relative_score(&Table::numeric(x, y), known, 200) < 1.5);
}

#[test]
fn it_uses_a_category_with_more_levels_than_indicators() {
    let (rows, levels) = (7000, 1000);
    let (mut x, effects) = (normal(rows, 2, 1), noise(levels, 2));
    x.column_mut(1).assign(&Array1::from_shape_fn(rows, |row| (row * row / 7 % levels) as f64));
    let effect = x.column(1).mapv(|level| effects[level as usize]);
    let y = 3.0 * &x.column(0) + effect + 0.3 * noise(rows, 3);
    let table = Table { inputs: vec![Input::Number, Input::Category { levels }], x: x.clone(), y };
    assert!(relative_score(&table, x.slice(s![.., ..1]).to_owned(), 6000) < 0.6);
}

#[test]
fn the_summary_names_what_moves_the_mean_and_the_width() {
    let summary = Table::curved(800).learn(800).summary();
    assert!(summary.importance[0] > 0.85 && summary.importance[2] < 0.01, "{summary:?}");
    assert!(summary.width_importance[1] > 0.6, "{summary:?}");
    // The truth is exp(0.7 × 2.56), which is 6.
    assert!((3.5..9.0).contains(&summary.width_ratio), "{summary:?}");
    assert!(summary.relative_width < 0.3, "{summary:?}");
}

#[test]
fn remembering_a_group_is_not_taken_for_learning() {
    // The inputs identify the group, and say nothing of a new group's response.
    let groups: Vec<u32> = (0..400).map(|row| row % 40).collect();
    let rows: Vec<usize> = groups.iter().map(|&group| group as usize).collect();
    let x = normal(40, 3, 1).select(ndarray::Axis(0), &rows);
    let table =
        Table::numeric(x, noise(40, 2).select(ndarray::Axis(0), &rows) + 0.1 * noise(400, 3));
    let width = |groups| learn(&PilotRows { groups, ..table.pilot(400) }).summary().relative_width;
    assert!(width(None) < 0.3 && width(Some(&groups)) > 0.7, "{}", width(Some(&groups)));
}
