//! The usual intervals, against refitting and tables.

use lscover::{Model, Rows};
use lscover_baselines::{SplitConformal, gaussian_intervals, jackknife_plus};
use ndarray::{Array1, Array2, array, s};

use crate::support::*;

#[test]
fn jackknife_plus_matches_refitting() {
    let data = gaussian(0, 31, 4);
    let all = Rows::new(data.slice(s![.., ..3]), data.column(3)).unwrap();
    let (rows, new, model) = (all.slice(0..29), all.slice(29..31), Model::default());
    let found = jackknife_plus(&model.fit(&rows).unwrap(), &rows, &new, level(0.9)).unwrap();
    for (row, (lower, upper)) in found.into_iter().enumerate() {
        let ends = |i: usize| {
            let rest = rows.select(&(0..29).filter(|&j| j != i).collect::<Vec<_>>());
            let fit = model.fit(&rest.view().unwrap()).unwrap();
            let (centre, size) =
                (fit.predict(new.x()).unwrap()[(row, 0)], fit.costs(&rows).unwrap()[i].sqrt());
            (centre - size, centre + size)
        };
        let (mut lows, mut highs): (Vec<f64>, Vec<f64>) = (0..29).map(ends).unzip();
        assert!((lower - lscover::ranking::order_statistic(&mut lows, 3)).abs() < 1e-10);
        assert!((upper - lscover::ranking::order_statistic(&mut highs, 27)).abs() < 1e-10);
    }
}

#[test]
fn the_gaussian_interval_for_a_mean_matches_the_t_table() {
    let (x, y) = (Array2::zeros((4, 0)), array![0.0, 1.0, 2.0, 5.0]);
    let rows = Rows::new(x.view(), y.view()).unwrap();
    let interval =
        |rows| gaussian_intervals(&Model::default().fit(&rows).unwrap(), &rows, &rows, level(0.95));
    let half_width = 3.182_446_305 * (14.0_f64 / 3.0 * 1.25).sqrt();
    assert!((interval(rows).unwrap()[0].1 - 2.0 - half_width).abs() < 1e-6);
    assert_eq!(interval(rows.slice(0..1)).unwrap(), [(f64::NEG_INFINITY, f64::INFINITY)]);
}

#[test]
fn split_conformal_fits_one_half_and_ranks_the_other() {
    let (x, y) = (Array2::zeros((7, 0)), Array1::from(vec![0.0, 1.0, 2.0, 5.0, 3.0, 0.0, 6.0]));
    let rows = Rows::new(x.view(), y.view()).unwrap();
    let split = SplitConformal::new(Model::default(), &rows.into()).unwrap();
    let thresholds = [0.25, 0.5, 0.75, 0.8].map(|value| split.threshold(level(value)).round());
    assert_eq!(thresholds, [1.0, 4.0, 16.0, f64::INFINITY]);
    assert!(SplitConformal::new(Model::default(), &rows.slice(0..1).into()).is_err());
}
