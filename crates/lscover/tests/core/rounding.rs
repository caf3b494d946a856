//! Outward rounding, seen where it is all that there is: on perfect fits.

use lscover::data::OwnedRows;
use lscover::fit::QrFactor;
use lscover::score::BlockBound;
use lscover::{Bound, Level, Model, Predictor, Rows, Settings, Side};
use ndarray::{Array1, Array2, Axis, array, concatenate};

use crate::counting::rows_pass;
use crate::data::{gaussian, random, regression};
use crate::ranked::{interval_misses, passes_by_segment};

/// Whole numbers, so that the fit is perfect, with a response of about `mean`.
fn perfect(mean: f64) -> OwnedRows {
    let x = (gaussian(&mut random(0), 400, 2) * 10.0).round();
    OwnedRows { y: x.dot(&array![[3.0], [-2.0]]) + mean, x, ..Default::default() }
}

fn errors(data: &OwnedRows) -> Array1<f64> {
    let certificate = Model::default().certify(&data.view().unwrap(), Bound::Refined).unwrap();
    Array1::from(certificate.scores().inflated_costs.clone()).sqrt()
}

fn assert_ratios(found: &Array1<f64>, expected: &Array1<f64>, least: f64, most: f64) {
    let ratios = found / expected;
    assert!(ratios.iter().all(|ratio| (least..=most).contains(ratio)), "{ratios}");
}

#[test]
fn the_allowance_follows_the_last_place_of_the_numbers_that_a_user_adds_up() {
    let last_place = |size: f64| Array1::from_elem(400, f64::EPSILON * size);
    assert_ratios(&errors(&perfect(1e9)), &last_place(1e9), 2.0, 20.0);
    assert_ratios(&errors(&perfect(0.0)), &last_place(36.0), 20.0, 1000.0);
    // Here the terms are large, and cancel.
    let mut shifted = perfect(0.0);
    shifted.x += &array![2e9, 3e9];
    assert_ratios(&errors(&shifted), &last_place(12e9), 2.0, 20.0);
}

#[test]
fn the_allowance_scales_with_the_weights() {
    let (plain, weights) = (perfect(1e9), Some(Array1::from_elem(400, 1e12)));
    assert_ratios(
        &errors(&OwnedRows { weights, ..plain.clone() }),
        &errors(&plain),
        0.99e6,
        1.01e6,
    );
}

#[test]
fn a_block_of_one_row_gets_the_allowance_of_that_row() {
    let mut data = perfect(1e9);
    data.x[(0, 0)] = 130.0;
    data.y[(0, 0)] = 1e9 + 390.0 - 2.0 * data.x[(0, 1)];
    let blocks = Model::default().certify_blocks(&data.view().unwrap().into(), BlockBound::Refined);
    let found = Array1::from(blocks.unwrap().scores().inflated_costs.clone()).sqrt();
    assert_ratios(&found, &errors(&data), 0.9999, 1.0001);
}

#[test]
fn batches_that_lie_far_apart_get_about_the_allowance_of_the_whole() {
    let x = Array2::from_shape_fn((400, 1), |(i, _)| (i % 3 + 1_000_000 * (i / 300)) as f64);
    let data = OwnedRows { y: &x * 2.0, x, ..Default::default() };
    let rows = data.view().unwrap();
    let [first, second] =
        [0..300, 300..400].map(|span| QrFactor::new(&rows.slice(span), true).unwrap());
    let fit = first.merge(second).unwrap().solve(0.0).unwrap();
    let found = Array1::from(fit.spectra(&rows).unwrap().inflated_costs(Bound::Refined)).sqrt();
    assert_ratios(&found, &errors(&data), 0.7, 1.3);
}

#[test]
fn far_rows_of_no_weight_cost_no_digits() {
    let mut data = perfect(0.0);
    let weights = Array1::from_shape_fn(400, |row| if row % 25 == 7 { 1.0 } else { 1e-40 });
    for row in (0..400).filter(|row| row % 25 != 7) {
        data.x[(row, 0)] = 1e12;
    }
    data.y += 0.1;
    let rows = Rows::new(data.x.view(), data.y.view()).unwrap().weighted(weights.view()).unwrap();
    let fit = Model::default().fit(&rows).unwrap();
    assert!(
        (fit.coefficients()[(0, 0)] - 3.0).abs() < 1e-12
            && (fit.intercepts()[0] - 0.1).abs() < 1e-12
    );
}

#[test]
fn a_derived_column_at_any_rounding_changes_no_width() {
    let (count, random) = (100_000, &mut random(1));
    let price =
        gaussian(random, count, 1).mapv(|x| (100.0 * (5.0 + 0.5 * x).exp()).round() / 100.0);
    let y = &price * 3.0 + gaussian(random, count, 1);
    let widths = |x: Array2<f64>| {
        let predictor =
            Predictor::fit(Rows::new(x.view(), y.view()).unwrap(), Settings::default()).unwrap();
        let intervals =
            predictor.intervals(&Rows::unlabelled(x.view()).slice(0..50), Level::USUAL, Side::Both);
        let widths = intervals.unwrap().into_iter().map(|interval| interval.upper - interval.lower);
        Array1::from_iter(widths.chain([predictor.threshold(Level::USUAL).unwrap().value().sqrt()]))
    };
    let plain = widths(price.clone());
    let net = |places| {
        price.mapv(|price| (price / 1.19 * 10_f64.powi(places)).round() / 10_f64.powi(places))
    };
    for derived in (0..16).map(net).chain([price.mapv(|price| f64::from((price + 2.0) as f32))]) {
        assert_ratios(&widths(concatenate![Axis(1), price, derived]), &plain, 0.99, 1.01);
    }
}

/// The design of NIST's Filip: 82 points between −8.8 and −3.1, and their first ten powers.
#[test]
fn a_polynomial_of_degree_ten_keeps_its_rank() {
    let x = Array2::from_shape_fn((82, 10), |(i, j)| (-8.8 + 0.07 * i as f64).powi(j as i32 + 1));
    let y = gaussian(&mut random(0), 82, 1);
    assert_eq!(Model::default().fit(&Rows::new(x.view(), y.view()).unwrap()).unwrap().rank(), 11);
}

#[test]
fn a_derived_column_at_any_rounding_passes_the_counting_test() {
    for (seed, places) in (0..12).flat_map(|seed| (0..17).map(move |places| (seed, places))) {
        let mut data = regression(&mut random(seed), 24, 1, 1);
        let derived =
            data.x.mapv(|x| (x / 1.19 * 10_f64.powi(places)).round() / 10_f64.powi(places));
        data.x = concatenate![Axis(1), data.x, derived];
        let misses = |rest, new| {
            interval_misses(&Predictor::fit(rest, Settings::default()).unwrap(), &new, Side::Both)
        };
        assert!(passes_by_segment(&data, 0, misses), "seed {seed}, {places} places");
        assert!(
            rows_pass(&data, Model::default(), Some(Bound::Mirror)),
            "seed {seed}, {places} places"
        );
    }
}
