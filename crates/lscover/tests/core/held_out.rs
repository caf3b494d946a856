//! The guarantees that fit the pilot alone: for this data set, and for one row of a new group.

use lscover::data::OwnedRows;
use lscover::predictor::Per;
use lscover::ranking::Unbounded;
use lscover::{Bound, Error, Level, Model, Predictor, Rows, Settings, Side, Threshold};
use ndarray::{Array2, array};
use rand::Rng;

use crate::counting::model_for;
use crate::data::{assert_close, holds, hostile, level, random, regression, user_cost, weights};
use crate::oracle::{Problem, inverse};
use crate::ranked::{hostile_segments, interval_misses, levels, passes_by_segment, with_pilot};

/// Each row's residual at the fit to the first `pilot`, and its `√(1 + h)`.
fn literal_residuals(rows: &Rows<'_>, model: Model, pilot: usize) -> Vec<(f64, f64)> {
    let fitted = Problem::new(&rows.slice(0..pilot).into(), model);
    let (beta, inverse) = (fitted.fit(), inverse(&fitted.curvature()));
    let all = Problem::new(&(*rows).into(), model).observations;
    let spread = |x: &faer::Mat<f64>| (1.0 + (x * &inverse * x.transpose())[(0, 0)]).sqrt();
    all.iter().map(|o| ((&o.y - &o.x * &beta)[(0, 0)], spread(&o.x))).collect()
}

fn smallest(order: usize, values: impl Iterator<Item = f64>) -> f64 {
    lscover::ranking::order_statistic(&mut values.collect::<Vec<_>>(), order)
}

#[test]
fn a_confidence_takes_the_order_of_wilks_among_the_held_out_rows() {
    let (mut data, model) =
        (regression(&mut random(0), 155, 3, 1), Model { intercept: true, ridge: 0.5 });
    data.weights = Some(weights(&mut random(1), 155));
    let (all, settings) = (
        data.view().unwrap(),
        Settings { confidence: Some(Level::USUAL), ..with_pilot(model, 30, 154) },
    );
    let (predictor, literal) =
        (Predictor::fit(all.slice(0..154), settings).unwrap(), literal_residuals(&all, model, 30));
    let held_out = &literal[30..154];
    let threshold = smallest(122, held_out.iter().map(|(residual, _)| residual.powi(2)));
    assert_close(predictor.threshold(Level::USUAL).unwrap().value(), threshold, 1e-10);
    for (side, score) in [(Side::Both, f64::abs as fn(f64) -> f64), (Side::Upper, |r| r)] {
        let quantile =
            smallest(122, held_out.iter().map(|&(residual, spread)| score(residual) / spread));
        let interval = predictor.intervals(&all.slice(154..155), Level::USUAL, side).unwrap()[0];
        assert_close(
            interval.upper - interval.prediction,
            quantile * literal[154].1 / all.weight(154).sqrt(),
            1e-10,
        );
    }
}

/// Over every sample of six from four equally likely values, how often at least three are covered.
fn samples_that_cover(confidence: Option<Level>, side: Side) -> usize {
    let (population, x) = (array![[-3.0], [1.0], [2.0], [5.0]], Array2::zeros((7, 0)));
    let covers = |&sample: &usize| {
        let y = Array2::from_shape_fn((7, 1), |(row, _)| {
            if row == 0 { 0.0 } else { population[(sample >> (2 * row - 2) & 3, 0)] }
        });
        let settings =
            Settings { confidence, ..with_pilot(Model { intercept: false, ridge: 0.0 }, 1, 7) };
        let predictor = Predictor::fit(Rows::new(x.view(), y.view()).unwrap(), settings).unwrap();
        let interval =
            predictor.intervals(&Rows::unlabelled(x.view()), level(51, 99), side).unwrap()[0];
        population.iter().filter(|&&y| holds(&interval, y)).count() >= 3
    };
    (0..4096).filter(covers).count()
}

#[test]
fn a_confidence_holds_over_all_samples_and_the_average_guarantee_does_not_give_it() {
    for side in [Side::Both, Side::Upper, Side::Lower] {
        // The fifth of six is at least the third value unless five fall on the lower two.
        assert_eq!(samples_that_cover(Some(level(85, 99)), side), 4096 * 57 / 64);
        assert!(samples_that_cover(None, side) < 4096 * 85 / 100);
    }
}

#[test]
fn held_out_rows_pass_the_counting_test() {
    for seed in (0..600).filter(|&seed| hostile(seed).x.nrows() > 8) {
        let (data, side) = (hostile_segments(seed), Side::ALL[seed as usize / 2 % 4]);
        let settings = Settings {
            holds_out_ranked: true,
            ..with_pilot(model_for(seed), 6, data.x.nrows() - 1)
        };
        let misses = |rest, new| {
            interval_misses(&Predictor::fit(rest, settings.clone()).unwrap(), &new, side)
        };
        assert!(passes_by_segment(&data, 6, misses), "seed {seed}");
    }
}

#[test]
fn the_default_pilot_leaves_the_rows_that_are_needed_or_says_how_many() {
    let settings = Settings { confidence: Some(Level::USUAL), ..Settings::default() };
    let fit =
        |count| Predictor::fit(regression(&mut random(0), count, 2, 1), settings.clone()).unwrap();
    assert_eq!([200, 100, 60].map(|count| fit(count).census().ranked[0]), [100, 59, 30]);
    assert!(fit(100).threshold(Level::USUAL).unwrap().unbounded().is_none());
    let too_few = Unbounded::TooFewObservations { found: 30, needed: 59 };
    assert_eq!(fit(60).threshold(Level::USUAL), Ok(Threshold::Unbounded(too_few)));
    let highest = fit(60).diagnose(Level::USUAL, 0).unwrap().unwrap().highest_level.unwrap();
    assert_eq!((highest.value(), fit(60).diagnose(highest, 0)), (0.904, Ok(None)));
}

/// Holds out each group but the first two, which are the pilot. Sizes are at most 10, so shares are
/// whole parts of 2520. `pooled` ranks the held-out rows as if they were exchangeable.
fn groups_pass(data: &OwnedRows, model: Model, side: Side, pooled: bool) -> bool {
    let (rows, groups) = (data.view().unwrap(), data.groups.as_ref().unwrap());
    let (count, mut missed, mut ranked) = (*groups.last().unwrap() + 1, [[0; 19]; 2], 0);
    for held_out in 2..count {
        let (new, rest): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).partition(|&row| groups[row] == held_out);
        let (new, mut rest) = (rows.select(&new), rows.select(&rest));
        let mut pilot = 2;
        if pooled {
            pilot = groups.iter().filter(|&&group| group < 2).count();
            rest.groups = Some((0..rest.x.nrows() as u32).collect());
        }
        let positions = *rest.groups.as_ref().unwrap().last().unwrap() as usize + 1;
        let predictor =
            Predictor::fit(rest, Settings { per: Per::Row, ..with_pilot(model, pilot, positions) })
                .unwrap();
        let new = new.view().unwrap();
        ranked += 1;
        for (k, level) in levels().enumerate() {
            let (intervals, threshold) = (
                predictor.intervals(&new, level, side).unwrap(),
                predictor.threshold(level).unwrap(),
            );
            for (row, interval) in intervals.iter().enumerate() {
                let cost = user_cost(predictor.least_squares(), &new, row);
                missed[0][k] += 2520 / new.len() * usize::from(!holds(interval, new.y()[(row, 0)]));
                missed[1][k] += 2520 / new.len() * usize::from(cost > threshold.value());
            }
        }
    }
    missed.iter().all(|missed| (1..20).all(|k| 20 * missed[k - 1] <= (20 - k) * 2520 * ranked))
}

#[test]
fn a_row_of_a_new_group_passes_the_counting_test() {
    for seed in (0..900).filter(|&seed| hostile(seed).x.nrows() > 12) {
        let (mut data, random, mut group) = (hostile(seed), &mut random(seed), 0);
        let mut next = |row: usize| {
            group += u32::from(row > 0 && (row.is_multiple_of(5) || random.random_bool(0.3)));
            group
        };
        (data.groups, data.weights) = (Some((0..data.x.nrows()).map(&mut next).collect()), None);
        assert!(
            groups_pass(&data, model_for(seed), Side::ALL[seed as usize % 4], false),
            "seed {seed}"
        );
    }
}

#[test]
fn pooling_the_rows_of_unequal_groups_fails_it() {
    let groups: Vec<u32> =
        (0..12).flat_map(|group| vec![group; if group < 7 { 10 } else { 1 }]).collect();
    let mut data = regression(&mut random(0), groups.len(), 0, 1);
    (70..75).for_each(|row| data.y[(row, 0)] *= 100.0);
    data.groups = Some(groups);
    assert!(groups_pass(&data, Model::default(), Side::Both, false));
    assert!(!groups_pass(&data, Model::default(), Side::Both, true));
}

#[test]
fn each_group_has_the_same_mass() {
    let y = array![[0.0], [1.0], [2.0], [7.0], [3.0], [4.0], [5.0]];
    let data = OwnedRows {
        x: Array2::zeros((7, 0)),
        y,
        groups: Some(vec![0, 1, 1, 1, 2, 3, 3]),
        ..Default::default()
    };
    let settings = Settings { per: Per::Row, ..with_pilot(Model::default(), 1, 4) };
    let predictor = Predictor::fit(&data, settings).unwrap();
    // In 24ths, the masses up to 1, 2, 3, 4, 5 and 7 are 2, 4, 10, 13, 16 and 18.
    let cases =
        [(2, 1.0), (3, 2.0), (10, 3.0), (11, 4.0), (16, 5.0), (18, 7.0), (19, f64::INFINITY)];
    for (mass, size) in cases {
        assert_close(predictor.threshold(level(mass, 23)).unwrap().value(), size * size, 1e-12);
    }
    assert_eq!(predictor.p_value_of_cost(10.0, 0), Ok(14.0 / 24.0));
}

#[test]
fn a_combination_with_no_proof_is_refused_with_the_reason() {
    let (plain, confidence) = (Settings::default(), Some(Level::USUAL));
    let per_row = Settings { per: "row".parse().unwrap(), ..plain.clone() };
    let refusal = |settings: &Settings, grouped, side: &str| {
        settings.check(grouped, side.parse().unwrap()).unwrap_err().to_string()
    };
    assert!(refusal(&per_row, false, "both").contains("name the groups"));
    assert!(
        refusal(&Settings { confidence, ..per_row.clone() }, true, "both").contains("exchangeable")
    );
    assert!(refusal(&plain, true, "upper").contains("has no side"));
    assert!(
        refusal(&Settings { bound: Some(Bound::Refined), ..per_row.clone() }, true, "both")
            .contains("auto")
    );
    assert!(per_row.check(true, "equal-tails".parse().unwrap()).is_ok());

    let mut data = regression(&mut random(0), 4, 0, 1);
    (data.groups, data.segments) = (Some(vec![0, 0, 1, 1]), Some(vec![0, 0, 0, 1]));
    assert_eq!(Predictor::fit(&data, plain).unwrap_err(), Error::GroupAcrossSegments { row: 3 });
    assert_eq!(Predictor::fit(&data, per_row).unwrap_err(), Error::GroupAcrossSegments { row: 3 });
}

#[test]
fn a_held_out_row_with_no_prediction_is_within_no_threshold() {
    // The last 20 of the 100 held-out rows have a category that the pilot lacks.
    let mut data = regression(&mut random(0), 120, 2, 1);
    data.x.column_mut(1).iter_mut().enumerate().for_each(|(row, x)| *x = f64::from(row >= 100));
    let grouped = OwnedRows { groups: Some((0..120).map(|row| row / 2).collect()), ..data.clone() };
    let of_groups = with_pilot(Model::default(), 10, 60);
    let cases = [
        (
            &data,
            Settings { confidence: Some(Level::USUAL), ..with_pilot(Model::default(), 20, 120) },
            100..120,
        ),
        (&grouped, Settings { holds_out_ranked: true, ..of_groups.clone() }, 50..60),
        (&grouped, Settings { per: Per::Row, ..of_groups }, 50..60),
    ];
    for (data, settings, outside) in cases {
        let predictor = Predictor::fit(data, settings).unwrap();
        let diagnosis = predictor.diagnose(level(9, 9), 0).unwrap().unwrap();
        assert_eq!(diagnosis.observations, outside.collect::<Vec<_>>());
        let highest = diagnosis.highest_level.unwrap();
        assert!((0.7..0.8).contains(&highest.value()));
        assert!(predictor.threshold(highest).unwrap().value().is_finite());
    }
}
