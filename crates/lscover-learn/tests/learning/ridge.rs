//! `choose_ridge`, against refitting without each row or group.

use lscover::{Model, Rows};
use lscover_learn::choose_ridge;
use ndarray::{Array1, Array2, Axis, s};

use crate::support::{noise, normal};

/// The weighted squared error when each unit of rows is predicted by a fit to the others.
fn refitted_loss(rows: &Rows<'_>, model: Model, units: &[u32]) -> f64 {
    let loss = |unit: u32| {
        let (own, others): (Vec<_>, Vec<_>) = (0..rows.len()).partition(|&row| units[row] == unit);
        let fit = model.fit(&rows.select(&others).view().unwrap()).unwrap();
        let errors = fit.predict(rows.x().select(Axis(0), &own).view()).unwrap()
            - rows.y().select(Axis(0), &own);
        own.iter().zip(errors.rows()).map(|(&row, e)| rows.weight(row) * e.dot(&e)).sum::<f64>()
    };
    (0..=*units.iter().max().unwrap()).map(loss).sum()
}

#[test]
fn the_penalty_beats_its_neighbours_when_the_fit_is_really_repeated() {
    for (columns, intercept, grouped) in [(12, true, false), (60, false, false), (12, true, true)] {
        let x = 10.0 * normal(40, columns, 1);
        let y = 0.02 * x.slice(s![.., ..12]).dot(&normal(12, 2, 2)) + normal(40, 2, 3);
        let weights = noise(40, 4).mapv(|value| 50.0 * (value / 2.0).exp());
        let rows = Rows::new(x.view(), y.view()).unwrap().weighted(weights.view()).unwrap();
        let units: Vec<u32> = (0..40).map(|row| if grouped { row / 10 } else { row }).collect();
        let ridge = choose_ridge(&rows, intercept, grouped.then_some(&units[..]));
        let [below, at, above] = [0.5, 1.0, 2.0]
            .map(|factor| refitted_loss(&rows, Model { intercept, ridge: factor * ridge }, &units));
        assert!(at < below && at < above, "{columns} columns: {below}, {at}, {above}");
    }
}

#[test]
fn the_penalty_is_positive_and_finite_whatever_the_pilot() {
    for (rows, columns, cell) in [(0, 2, 1.0), (1, 2, 1.0), (9, 0, 1.0), (9, 3, 0.0), (9, 3, 1e300)]
    {
        let x: Array2<f64> = cell * normal(rows, columns, 1);
        for y in [noise(rows, 2), Array1::zeros(rows)] {
            let ridge = choose_ridge(&Rows::new(x.view(), y.view()).unwrap(), true, None);
            assert!(ridge > 0.0 && ridge.is_finite());
        }
    }
}
