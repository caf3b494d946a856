//! Exact intervals against the unpruned formula, and the reasons for infinite ends.

use lscover::data::OwnedRows;
use lscover::error::Input;
use lscover::interval::WhyInfinite;
use lscover::{Error, Level, Model, Predictor, Rows, Settings, Side};
use ndarray::{Array2, Axis, array, concatenate, s};

use crate::data::{assert_close, holds, ladder, level, random, regression, rows_kept, weights};
use crate::oracle::{Problem, inverse};

/// For each new row, every fitted row's studentised residual times `√(1 + h)`, and its coupling.
fn all_pairs(rows: &Rows<'_>, new: &Rows<'_>) -> Vec<Vec<(f64, f64)>> {
    let [fitted, new] = [rows, new].map(|rows| Problem::new(&(*rows).into(), Model::default()));
    let (beta, inverse) = (fitted.fit(), inverse(&fitted.curvature()));
    let whitened = |x: &faer::Mat<f64>| &inverse * x.transpose();
    let own: Vec<_> = fitted
        .observations
        .iter()
        .map(|o| ((&o.y - &o.x * &beta)[(0, 0)], (1.0 - (&o.x * whitened(&o.x))[(0, 0)]).sqrt()))
        .collect();
    let pairs = |x: &faer::Mat<f64>| {
        let whitened = whitened(x);
        let spread = (1.0 + (x * &whitened)[(0, 0)]).sqrt();
        let rows = fitted.observations.iter().zip(&own);
        rows.map(|(o, (r, root))| (spread * r / root, (&o.x * &whitened)[(0, 0)] / (spread * root)))
            .collect()
    };
    new.observations.iter().map(|o| pairs(&o.x)).collect()
}

/// Each row's limit on a residual of this sign, in increasing order.
fn limits(pairs: &[(f64, f64)], side: Side, sign: f64) -> Vec<f64> {
    let limit = |&(t, v): &(f64, f64)| match side {
        Side::Both => t.abs() * (v.hypot(1.0) - sign * t.signum() * v),
        _ => sign * t * (v.hypot(1.0) - v),
    };
    let mut limits: Vec<f64> = pairs.iter().map(limit).collect();
    limits.sort_by(f64::total_cmp);
    limits
}

#[test]
fn pruning_changes_no_end_and_no_p_value() {
    for (seed, kind) in ["gaussian", "heavy", "discrete", "wide"].into_iter().enumerate() {
        let columns = if kind == "wide" { 150 } else { 3 };
        let mut data = regression(&mut random(seed as u64), 3020, columns, 1);
        match kind {
            "heavy" => data.x.mapv_inplace(|x| x.powi(5)),
            "discrete" => (data.x, data.y) = (data.x.signum(), data.y.round()),
            _ => {}
        }
        for (power, mut row) in data.x.slice_mut(s![3005.., ..]).rows_mut().into_iter().enumerate()
        {
            row *= 0.01 * 3_f64.powi(power as i32);
        }
        let all = data.view().unwrap();
        let (rows, new) = (all.slice(0..3000), all.slice(3000..3020));
        let (pairs, predictor) =
            (all_pairs(&rows, &new), Predictor::fit(rows, Settings::default()).unwrap());
        for (side, sign) in
            [(Side::Both, -1.0), (Side::Both, 1.0), (Side::Upper, 1.0), (Side::Lower, -1.0)]
        {
            let p_values = predictor.p_values(&new, side).unwrap();
            for order in [300, 1500, 2851, 3000] {
                let intervals = predictor.intervals(&new, level(order, 3000), side).unwrap();
                for (row, interval) in intervals.into_iter().enumerate() {
                    let limits = limits(&pairs[row], side, sign);
                    let end = if sign > 0.0 { interval.upper } else { interval.lower };
                    assert_close(sign * (end - interval.prediction), limits[order - 1], 1e-7);
                    let residual = sign * (new.y()[(row, 0)] - interval.prediction);
                    if side != Side::Both || residual > 0.0 {
                        // A discrete row ties with its copies, which count in its favour.
                        let at_least =
                            limits.iter().filter(|&&limit| limit >= residual - 1e-10).count();
                        assert_eq!(p_values[row], (1 + at_least) as f64 / 3001.0);
                    }
                }
            }
        }
        let most = match kind {
            "discrete" => 30,
            "wide" => 1000,
            _ => 400,
        };
        assert!(rows_kept(&predictor, Level::USUAL) < most, "{kind}");
    }
}

#[test]
fn a_typical_row_needs_few_of_the_rows_that_are_kept() {
    let predictor = Predictor::fit(regression(&mut random(0), 50_000, 3, 1), Settings::default());
    let rungs = ladder(&predictor.unwrap(), Level::USUAL).rungs;
    let typical = rungs.iter().rfind(|rung| rung.pull.powi(2) >= 4.0 / 50_000.0).unwrap();
    assert!(typical.kept <= 20 && rungs[0].kept > 100, "{rungs:?}");
}

#[test]
fn a_perfect_fit_keeps_no_rows_and_gives_a_hairline() {
    let mut data = regression(&mut random(0), 20_000, 3, 1);
    data.y = data.x.dot(&array![[1.0], [0.1], [-3.0]]);
    let (predictor, level) =
        (Predictor::fit(&data, Settings::default()).unwrap(), Level::new(0.9).unwrap());
    assert_eq!(rows_kept(&predictor, level), 0);
    let intervals = predictor.intervals(&data.view().unwrap(), level, Side::Both).unwrap();
    for (interval, &y) in intervals.iter().zip(&data.y) {
        assert!(holds(interval, y) && interval.upper - interval.lower < 1e-10);
    }
}

#[test]
fn an_infinite_end_comes_with_its_reason() {
    let x = array![[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [1.0, 0.0]];
    let (y, weights) = (array![[1.0], [2.0], [4.0], [5.0]], Some(array![1.0, 1.0, 1.0, 1.0]));
    let data = OwnedRows { x, y, weights, segments: Some(vec![0; 4]), ..Default::default() };
    let predictor = Predictor::fit(data, Settings::default()).unwrap();
    let reason = |level: f64, x: [f64; 2], weight: f64, segment: u32| {
        let (weights, segments) = (Some(array![weight]), Some(vec![segment]));
        let new = OwnedRows { x: array![x], weights, segments, ..Default::default() };
        let intervals =
            predictor.intervals(&new.view().unwrap(), Level::new(level).unwrap(), Side::Both);
        let interval = intervals.unwrap()[0];
        let is_whole = (interval.lower, interval.upper) == (f64::NEG_INFINITY, f64::INFINITY);
        assert_eq!(is_whole, interval.infinite.is_some());
        interval.infinite
    };
    assert_eq!(reason(0.75, [0.0, 0.0], 1.0, 0), None);
    assert_eq!(reason(0.6, [1.0, 0.0], 1.0, 0), None);
    assert_eq!(reason(0.6, [0.0, 1.0], 1.0, 0), Some(WhyInfinite::OutsideSpan));
    assert_eq!(reason(0.6, [0.0, 0.0], 0.0, 0), Some(WhyInfinite::ZeroWeight));
    assert_eq!(reason(0.8, [1.0, 0.0], 1.0, 0), Some(WhyInfinite::RestsOnLoneRows { rows: 1 }));
    assert_eq!(
        reason(0.8, [0.0, 0.0], 1.0, 7),
        Some(WhyInfinite::TooFew { found: 0, needed: 4, lone: 0 })
    );
    assert_eq!(
        reason(0.8, [0.0, 0.0], 1.0, 0).unwrap().to_string(),
        "this level needs at least 4 observations, and there are 3 beside 1 of leverage 1"
    );
}

#[test]
fn new_rows_must_have_the_form_of_the_fitted_ones() {
    let plain = regression(&mut random(0), 30, 2, 1);
    let weighted = OwnedRows { weights: Some(weights(&mut random(1), 30)), ..plain.clone() };
    let segmented = OwnedRows { segments: Some(vec![0; 30]), ..plain.clone() };
    let grouped = OwnedRows { groups: Some((0..30).collect()), ..plain.clone() };
    let failure = |fitted: &OwnedRows, new: &OwnedRows| {
        let predictor = Predictor::fit(fitted, Settings::default()).unwrap();
        predictor.p_values(&new.view().unwrap(), Side::Both).unwrap_err()
    };
    for (rich, input) in
        [(&weighted, Input::Weights), (&segmented, Input::Segments), (&grouped, Input::Groups)]
    {
        assert_eq!(failure(rich, &plain), Error::Lacking { input });
        assert_eq!(failure(&plain, rich), Error::Unexpected { input });
    }
    let predictor = Predictor::fit(weighted, Settings::default()).unwrap();
    let error = predictor.intervals(&Rows::unlabelled(plain.x.view()), Level::USUAL, Side::Both);
    assert_eq!(
        error.unwrap_err().to_string(),
        "expected the weights of the new rows, since the fitted rows had them"
    );
}

#[test]
fn an_unseen_level_is_a_column_of_zeros() {
    let mut data = regression(&mut random(0), 40, 2, 1);
    data.weights = Some(weights(&mut random(1), 40));
    let x = concatenate![Axis(1), data.x, Array2::zeros((40, 1))];
    let with_column = OwnedRows { x, ..data.clone() };
    let new = OwnedRows {
        x: array![[0.5, 1.0]],
        y: array![[0.3]],
        weights: Some(array![2.0]),
        ..Default::default()
    };
    let new_with_column = OwnedRows { x: array![[0.5, 1.0, 3.0]], ..new.clone() };
    let new = OwnedRows { unseen: Some(vec![9.0]), ..new };
    for ridge in [0.0, 0.7] {
        let [short, long] = [(&data, &new), (&with_column, &new_with_column)].map(|(data, new)| {
            let predictor = Predictor::fit(data, Model { intercept: true, ridge }.into()).unwrap();
            let new = new.view().unwrap();
            let interval = predictor.intervals(&new, level(35, 40), Side::Both).unwrap()[0];
            assert_eq!(interval.infinite, (ridge == 0.0).then_some(WhyInfinite::OutsideSpan));
            let p_values = [predictor.p_values(&new, Side::Upper), predictor.cost_p_values(&new)];
            let [p_value, cost_p_value] = p_values.map(|p_values| p_values.unwrap()[0]);
            [interval.lower, interval.upper, interval.leverage, p_value, cost_p_value]
        });
        crate::data::assert_all_close(&short, &long, 1e-10);
    }
}

#[test]
fn the_distribution_function_passes_the_level_at_the_upper_end() {
    let data = regression(&mut random(0), 99, 3, 1);
    let (predictor, x) =
        (Predictor::fit(&data, Settings::default()).unwrap(), array![[1.0, 0.0, -2.0]]);
    for order in [5, 50, 90] {
        let end = predictor.intervals(&Rows::unlabelled(x.view()), level(order, 99), Side::Upper);
        let y = array![end.unwrap()[0].upper + 1e-8];
        let found = predictor.distribution(&Rows::new(x.view(), y.view()).unwrap()).unwrap()[0];
        crate::data::assert_all_close(
            &found,
            &[order as f64 / 100.0, (order + 1) as f64 / 100.0],
            1e-12,
        );
    }
}
