//! Fit every row, rank among some: segments, a pilot, weight 0, lone rows, sides and several responses.

use lscover::data::OwnedRows;
use lscover::ranking::Pilot;
use lscover::{Bound, Interval, Level, Model, Predictor, Settings, Side};
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rand::Rng;

use crate::counting::{model_for, passes};
use crate::data::{
    assert_all_close, gaussian, holds, hostile, level, random, regression, user_cost, weights,
    without,
};
use crate::oracle::Problem;

/// The settings of a model whose pilot is the first `size` of `count` observations.
pub fn with_pilot(model: Model, size: usize, count: usize) -> Settings {
    Settings { pilot: Some(Pilot::from_members(count, 0..size, 0).unwrap()), ..model.into() }
}

/// Thirty rows in two segments, some of weight 0, with five categories of which most have one row.
fn mixed(seed: u64) -> OwnedRows {
    let random = &mut random(seed);
    let mut data = regression(random, 30, 1 + seed as usize % 3, 1);
    let mut dummies = Array2::zeros((30, 5));
    (0..5).for_each(|category| dummies[(random.random_range(0..29), category)] = 1.0);
    (0..seed % 3)
        .for_each(|category| dummies[(29, category as usize)] = [1.0, -0.5][seed as usize % 2]);
    data.x = concatenate![Axis(1), data.x, dummies];
    data.segments = Some((0..30).map(|_| u32::from(random.random_bool(0.2))).collect());
    let mut weights = weights(random, 30);
    weights[7] = 0.0;
    data.weights = (seed % 4 < 2).then_some(weights);
    data
}

/// The last row's score and those ranked with it, from a fit to all. `None` outside the span.
fn literal_scores(
    data: &OwnedRows,
    model: Model,
    side: Side,
    pilot: usize,
) -> Option<(f64, Vec<f64>)> {
    let (rows, segments) = (data.view().unwrap(), data.segments.as_ref().unwrap());
    let residuals = Problem::new(&rows.into(), model).studentised_residuals();
    let score = |residual: f64| match side {
        Side::Upper => residual,
        Side::Lower => -residual,
        _ => residual.abs(),
    };
    let ranked = (pilot..29).filter(|&row| segments[row] == segments[29] && rows.weight(row) > 0.0);
    Some((score(residuals[29]?), ranked.filter_map(|row| residuals[row]).map(score).collect()))
}

#[test]
fn ends_and_p_values_match_refitting() {
    let mut finite_ends = 0;
    for (seed, side) in
        (0..150).flat_map(|seed| [Side::Both, Side::Upper, Side::Lower].map(|side| (seed, side)))
    {
        let (mut data, model, pilot) = (mixed(seed), model_for(seed), seed as usize % 4);
        let level = Level::ratio(3 + seed % 17, 20).unwrap();
        let fitted = data.view().unwrap().select(&without(30, 29));
        let predictor = Predictor::fit(fitted, with_pilot(model, pilot, 29)).unwrap();
        let Interval { lower, upper, prediction, .. } =
            predictor.intervals(&data.view().unwrap().slice(29..30), level, side).unwrap()[0];
        for (end, outward) in [(lower, -1.0), (upper, 1.0)] {
            finite_ends += usize::from(end.is_finite());
            let probes = match end.is_finite() {
                true => vec![(end - outward * 1e-6, true), (end + outward * 1e-6, false)],
                false => vec![(prediction + outward * 1e3, true)],
            };
            for (y, is_inside) in probes {
                data.y[(29, 0)] = y;
                let found =
                    predictor.p_values(&data.view().unwrap().slice(29..30), side).unwrap()[0];
                let (own, others) = literal_scores(&data, model, side, pilot).unwrap_or_default();
                let below =
                    others.iter().filter(|&&score| score < own - 1e-10 * (1.0 + own.abs())).count();
                assert_eq!(below < level.order(others.len()), is_inside, "seed {seed}, {side}");
                assert_eq!(found, (1 + others.len() - below) as f64 / (1 + others.len()) as f64);
            }
        }
    }
    assert!(finite_ends > 400, "{finite_ends}");
}

/// Holds out each row after the pilot in turn. `miss` says for each of 19 levels whether it is missed,
/// or `None` if it is not among those that the guarantee is for. In each segment at most a share
/// `1 − level` may be missed.
pub fn passes_by_segment(
    data: &OwnedRows,
    pilot: usize,
    miss: impl Fn(OwnedRows, OwnedRows) -> Option<Vec<bool>>,
) -> bool {
    let (rows, mut tallies) = (data.view().unwrap(), [(0, [0; 19]); 2]);
    for held_out in (pilot..rows.len()).filter(|&row| rows.weight(row) > 0.0) {
        let (rest, new) = (rows.select(&without(rows.len(), held_out)), rows.select(&[held_out]));
        let Some(missed) = miss(rest, new) else { continue };
        let (count, misses) =
            &mut tallies[data.segments.as_ref().map_or(0, |s| s[held_out] as usize)];
        *count += 1;
        misses.iter_mut().zip(missed).for_each(|(misses, missed)| *misses += usize::from(missed));
    }
    tallies.iter().all(|(count, misses)| (1..20).all(|k| 20 * misses[k - 1] <= (20 - k) * count))
}

pub fn levels() -> impl Iterator<Item = Level> {
    (1..20).map(|k| level(k, 19))
}

/// Whether any response is outside its interval at each level; `None` outside the span.
pub fn interval_misses(
    predictor: &Predictor<'_>,
    new: &OwnedRows,
    side: Side,
) -> Option<Vec<bool>> {
    let missed = |level| {
        let intervals = predictor.intervals(&new.view().unwrap(), level, side).unwrap();
        let is_missed = intervals.iter().zip(&new.y).any(|(interval, &y)| !holds(interval, y));
        intervals[0].leverage.is_finite().then_some(is_missed)
    };
    levels().map(missed).collect()
}

pub fn hostile_segments(seed: u64) -> OwnedRows {
    let (mut data, random) = (hostile(seed), &mut random(seed));
    let segment = |_| u32::from(random.random_bool(0.3));
    data.segments = seed.is_multiple_of(2).then(|| (0..data.x.nrows()).map(segment).collect());
    data
}

#[test]
fn every_side_passes_the_counting_test_in_every_segment() {
    for seed in 0..1400 {
        let (data, side) = (hostile_segments(seed), Side::ALL[seed as usize / 2 % 4]);
        let (count, pilot) = (data.x.nrows() - 1, (seed as usize % 3).min(data.x.nrows() - 1));
        let fit = |rest| Predictor::fit(rest, with_pilot(model_for(seed), pilot, count)).unwrap();
        let by_interval =
            passes_by_segment(&data, pilot, |rest, new| interval_misses(&fit(rest), &new, side));
        let by_p_value = passes_by_segment(&data, pilot, |rest, new| {
            let p_value = fit(rest).p_values(&new.view().unwrap(), side).unwrap()[0];
            Some((1..20).map(|k| p_value <= f64::from(20 - k) / 20.0).collect())
        });
        let by_threshold = passes_by_segment(&data, pilot, |rest, new| {
            let predictor = fit(rest);
            let cost = user_cost(predictor.least_squares(), &new.view().unwrap(), 0);
            let segment = new.segments.map_or(0, |segments| segments[0] as usize);
            let missed = |level| {
                predictor.thresholds(level).unwrap().get(segment).is_some_and(|t| cost > t.value())
            };
            Some(levels().map(missed).collect())
        });
        assert_eq!([by_interval, by_p_value, by_threshold], [true; 3], "seed {seed}, {side}");
    }
}

#[test]
fn intervals_pass_the_counting_test_at_every_order() {
    for seed in 0..1000 {
        let data = hostile(seed);
        let (rows, count) = (data.view().unwrap(), data.x.nrows());
        let passed = passes(count, |held_out| {
            let rest =
                Predictor::fit(rows.select(&without(count, held_out)), model_for(seed).into());
            let (rest, new) = (rest.unwrap(), rows.slice(held_out..held_out + 1));
            let interval = |k| rest.intervals(&new, level(k, count - 1), Side::Both).unwrap()[0];
            (1..count).map(|k| !holds(&interval(k), new.y()[(0, 0)])).collect()
        });
        assert!(passed, "seed {seed}");
    }
}

#[test]
fn one_ranking_for_two_segments_fails_the_counting_test() {
    let mut data = regression(&mut random(0), 60, 1, 1);
    data.segments = Some((0..60).map(|row| u32::from(row < 20)).collect());
    data.y.slice_mut(s![..20, ..]).mapv_inplace(|y| 10.0 * y);
    let pooled = |rows| OwnedRows { segments: None, ..rows };
    assert!(!passes_by_segment(&data, 0, |rest, new| {
        interval_misses(
            &Predictor::fit(pooled(rest), Settings::default()).unwrap(),
            &pooled(new),
            Side::Both,
        )
    }));
}

#[test]
fn one_end_of_a_two_sided_interval_fails_the_counting_test() {
    let mut data = regression(&mut random(0), 100, 1, 1);
    data.y = gaussian(&mut random(1), 100, 1).exp();
    let passes = |side: Side, level_for: fn(usize) -> Level| {
        passes_by_segment(&data, 0, |rest, new| {
            let predictor = Predictor::fit(rest, Settings::default()).unwrap();
            let upper =
                |k| predictor.intervals(&new.view().unwrap(), level_for(k), side).unwrap()[0].upper;
            Some((1..20).map(|k| k > 10 && new.y[(0, 0)] > upper(k)).collect())
        })
    };
    assert!(passes(Side::Upper, |k| level(k, 19)));
    assert!(passes(Side::EqualTails, |k| level(2 * k - 20, 19)));
    assert!(!passes(Side::Both, |k| level(2 * k - 20, 19)));
}

#[test]
fn rows_of_weight_zero_count_for_nothing() {
    let mut data = regression(&mut random(0), 500, 2, 1);
    data.weights = Some(Array1::from_shape_fn(500, |row| f64::from(row < 25)));
    let (all, level) = (data.view().unwrap(), Level::new(0.9).unwrap());
    let [with, without] = [all, all.slice(0..25)].map(|rows| {
        let predictor = Predictor::fit(rows, Settings::default()).unwrap();
        assert_eq!(
            (predictor.census().observations, predictor.census().weightless),
            (25, rows.len() - 25)
        );
        let certificate = Model::default().certify(&rows, Bound::Mirror).unwrap();
        let interval = predictor.intervals(&all.slice(0..1), level, Side::Both).unwrap()[0];
        let thresholds = [predictor.threshold(level).unwrap(), certificate.threshold(level)];
        [
            interval.upper,
            thresholds[0].value(),
            thresholds[1].value(),
            certificate.p_value(1.0).unwrap(),
        ]
    });
    assert_all_close(&with, &without, 1e-10);
}

#[test]
fn lone_categories_leave_intervals_finite_and_are_named() {
    let mut data = regression(&mut random(0), 300, 1, 1);
    let dummies = Array2::from_shape_fn((300, 60), |(row, category)| f64::from(row == category));
    data.x = concatenate![Axis(1), data.x, dummies];
    let predictor = Predictor::fit(&data, Settings::default()).unwrap();
    let intervals = predictor.intervals(&data.view().unwrap(), Level::USUAL, Side::Both).unwrap();
    assert!(intervals.iter().all(|interval| interval.upper - interval.lower < 7.0));

    let diagnosis = predictor.diagnose(Level::USUAL, 0).unwrap().unwrap();
    assert_eq!((diagnosis.observations, diagnosis.allowed), ((0..60).collect(), 14));
    assert!(diagnosis.shares[1..].iter().sum::<f64>() > 0.99);
    let highest = diagnosis.highest_level.unwrap();
    assert_eq!((highest.value(), predictor.diagnose(highest, 0)), (0.7973, Ok(None)));
}

#[test]
fn several_responses_get_their_own_ends_or_share_a_radius() {
    let mut data = regression(&mut random(0), 60, 2, 2);
    data.y.column_mut(1).mapv_inplace(|y| 1000.0 * y);
    let (predictor, rows) =
        (Predictor::fit(&data, Settings::default()).unwrap(), data.view().unwrap());
    let own = predictor.intervals(&rows, Level::new(0.9).unwrap(), Side::Both).unwrap();
    for response in 0..2 {
        let y = data.y.select(Axis(1), &[response]);
        let alone = Predictor::fit(OwnedRows { y, ..data.clone() }, Settings::default()).unwrap();
        let alone = alone.intervals(&rows, Level::USUAL, Side::Both).unwrap()[1];
        assert_all_close(
            &[own[2 + response].lower, own[2 + response].upper],
            &[alone.lower, alone.upper],
            1e-8,
        );
    }
    let high = Level::new(0.98).unwrap();
    let shared = predictor.intervals(&rows, high, Side::Both).unwrap();
    let half_widths = [0, 1].map(|response| shared[response].upper - shared[response].prediction);
    assert_all_close(&half_widths, &[predictor.radii(&rows, high).unwrap()[0]; 2], 1e-12);
}

#[test]
fn several_responses_pass_the_counting_test_and_fail_it_without_bonferroni() {
    for seed in 0..300 {
        let (mut data, side) = (hostile_segments(seed), Side::ALL[seed as usize / 2 % 4]);
        data.y =
            concatenate![Axis(1), data.y, gaussian(&mut random(seed), data.x.nrows(), 2).round()];
        let fit = |rest| Predictor::fit(rest, model_for(seed).into()).unwrap();
        assert!(
            passes_by_segment(&data, 0, |rest, new| interval_misses(&fit(rest), &new, side)),
            "seed {seed}"
        );
    }
    assert!(!passes_by_segment(&regression(&mut random(0), 40, 1, 2), 0, |rest, new| {
        let [first, second] = [0, 1].map(|response| {
            let only = |rows: &OwnedRows| OwnedRows {
                y: rows.y.select(Axis(1), &[response]),
                ..rows.clone()
            };
            interval_misses(
                &Predictor::fit(only(&rest), Settings::default()).unwrap(),
                &only(&new),
                Side::Both,
            )
        });
        Some(first?.into_iter().zip(second?).map(|(first, second)| first || second).collect())
    }));
}

#[test]
fn a_pilot_is_uniform_and_the_same_in_every_version() {
    let mut counts = [0; 10];
    (0..10_000)
        .for_each(|seed| Pilot::new(10, 3, seed).members().for_each(|member| counts[member] += 1));
    // Four standard errors.
    assert!(counts.iter().all(|count| (2817..3183).contains(count)), "{counts:?}");
    // SplitMix64 from seed 0 starts 0xe220…, 0x6e78…, 0x06c4…: shares of 0.883, 0.432 and 0.026.
    assert_eq!(Pilot::new(100, 3, 0).members().collect::<Vec<_>>(), [2, 42, 86]);
    let pilot = Pilot::new(1000, 400, 5);
    assert_eq!((pilot.len(), &pilot.sample(500)[..7]), (400, &pilot.sample(7)[..]));
    assert!(Pilot::from_members(5, [5], 0).is_err());
}
