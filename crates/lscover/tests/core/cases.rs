//! Mistakes that other tools have made, as small inputs with the right answers.

use lscover::ranking::Unbounded;
use lscover::score::BlockBound;
use lscover::{
    Blocks, Bound, Certificate, Error, Level, Model, Predictor, Rows, Settings, Side, Threshold,
};
use ndarray::{Array1, Array2, array};

use crate::data::{assert_all_close, assert_close, level, random, regression, rows_kept};

const F: [f64; 4] = [0.0, 1.0, 2.0, 5.0];
const REFINED: [f64; 4] = [736.0 / 49.0, 184.0 / 49.0, 0.0, 1656.0 / 49.0];
const MIRROR: [f64; 4] = [100.0 / 9.0, 25.0 / 9.0, 0.0, 25.0];
const NO_INTERCEPT: Model = Model { intercept: false, ridge: 0.0 };

fn certify(model: Model, x: &Array2<f64>, y: &[f64], bound: Bound) -> Certificate {
    model.certify(&Rows::new(x.view(), ndarray::aview1(y)).unwrap(), bound).unwrap()
}

fn mean_only(y: &[f64], bound: Bound) -> Certificate {
    certify(Model::default(), &Array2::zeros((y.len(), 0)), y, bound)
}

fn assert_costs(certificate: &Certificate, expected: [f64; 4]) {
    assert_all_close(&certificate.scores().inflated_costs, &expected, 1e-12);
}

#[test]
fn the_order_is_exact() {
    let cases =
        [(19, "0.9", 18), (74, "0.68", 51), (99, "0.55", 55), (9, "0.9", 9), (19, "0.95", 19)];
    for (observations, text, order) in cases {
        assert_eq!(text.parse::<Level>().unwrap().order(observations), order);
        assert_eq!(Level::new(text.parse().unwrap()).unwrap().order(observations), order);
    }
    let order = |text: &str, observations| text.parse::<Level>().unwrap().order(observations);
    assert_eq!(order("0.9500000000000000000000001", 19), 20);
    assert_eq!(
        (order("5/6", 5), order("9e-1", 9), order(".5", 9), order("1e-300", 9)),
        (5, 9, 5, 1)
    );
    assert_eq!(order("0.95", 9_999_999_999), 9_500_000_000);
    let level = Level::new(0.7).unwrap();
    assert_eq!((level.coverage(4), level.to_string()), (0.8, "0.7".to_owned()));
}

#[test]
fn the_small_table_has_its_known_costs() {
    let refined = mean_only(&F, Bound::Refined);
    assert_costs(&refined, REFINED);
    assert_costs(&mean_only(&F, Bound::Mirror), MIRROR);
    assert_close(refined.threshold(Level::new(0.7).unwrap()).value(), 1656.0 / 49.0, 1e-12);
}

#[test]
fn p_values_count_the_inflated_costs_at_least_as_large() {
    let certificate = mean_only(&F, Bound::Mirror);
    let tied = certificate.scores().inflated_costs[0];
    let p_values = [0.0, 1.0, tied, 20.0, 26.0].map(|cost| certificate.p_value(cost).unwrap());
    assert_eq!(p_values, [1.0, 0.8, 0.6, 0.4, 0.2]);
}

#[test]
fn too_few_observations_say_how_many_are_needed() {
    let y: Vec<f64> = (0..19).map(f64::from).collect();
    let level = Level::new(0.95).unwrap();
    let threshold = mean_only(&y[..18], Bound::Mirror).threshold(level);
    assert_eq!(threshold.value(), f64::INFINITY);
    assert!(threshold.unbounded().unwrap().to_string().contains("needs at least 19 observations"));
    assert!(mean_only(&y, Bound::Mirror).threshold(level).unbounded().is_none());
}

#[test]
fn theorem1_for_a_mean_is_finite_from_eight_observations() {
    let y: Vec<f64> = (0..8).map(f64::from).collect();
    let scores = mean_only(&y, Bound::Theorem1).scores().clone();
    assert_close(scores.inflated_costs[0], scores.costs[0] * 13.0 / 7.0, 1e-12);
    assert!(mean_only(&y[..7], Bound::Theorem1).threshold(level(1, 7)).unbounded().is_some());
}

#[test]
fn two_responses_double_the_costs() {
    let (x, y) = (Array2::zeros((4, 0)), Array2::from_shape_fn((4, 2), |(i, _)| F[i]));
    let rows = Rows::new(x.view(), y.view()).unwrap();
    assert_costs(&Model::default().certify(&rows, Bound::Mirror).unwrap(), MIRROR.map(|c| 2.0 * c));
}

#[test]
fn groups_are_not_counted_as_rows() {
    let (x, y) = (Array2::zeros((8, 0)), Array1::from_shape_fn(8, |i| F[i % 4]));
    let rows = Rows::new(x.view(), y.view()).unwrap();
    let blocks = Blocks::from_labels(rows, (0..8).map(|i| i % 4)).unwrap();
    let certificate = Model::default().certify_blocks(&blocks, BlockBound::Refined).unwrap();
    assert_eq!((certificate.observations(), certificate.bound()), (4, Bound::Refined));
    assert_costs(&certificate, REFINED.map(|cost| 2.0 * cost));
    assert_eq!(BlockBound::try_from(Bound::Mirror), Err(Error::MirrorOnBlocks));
}

#[test]
fn weights_scale_the_costs_and_not_the_fit() {
    let (x, weights) = (Array2::zeros((4, 0)), Array1::from_elem(4, 4.0));
    let rows = Rows::new(x.view(), ndarray::aview1(&F)).unwrap().weighted(weights.view()).unwrap();
    let certificate = Model::default().certify(&rows, Bound::Mirror).unwrap();
    assert_close(certificate.fit().intercepts()[0], 2.0, 1e-14);
    assert_costs(&certificate, MIRROR.map(|cost| 4.0 * cost));
}

#[test]
fn a_collinear_column_is_named_and_changes_nothing() {
    let data = regression(&mut random(0), 30, 1, 1);
    let y = data.y.as_slice().unwrap();
    let both = ndarray::concatenate![ndarray::Axis(1), data.x, 1.0 - &data.x];
    let [plain, collinear] =
        [&data.x, &both].map(|x| certify(Model::default(), x, y, Bound::Mirror));
    assert_eq!((collinear.fit().rank(), collinear.fit().aliased()), (2, vec![1]));
    assert_eq!(collinear.fit().coefficients()[(1, 0)], 0.0);
    assert_all_close(&collinear.scores().inflated_costs, &plain.scores().inflated_costs, 1e-10);
    let new = array![[0.3, 0.7], [0.3, 0.700001], [1e9, 1.0 - 1e9]];
    assert_eq!(collinear.fit().spans(new.view()).unwrap(), [true, false, true]);
}

#[test]
fn a_sum_of_columns_with_large_means_adds_no_rank() {
    let mut data = regression(&mut random(0), 500, 3, 1);
    data.x += 1e9;
    let rank = |x: &Array2<f64>| {
        certify(Model::default(), x, data.y.as_slice().unwrap(), Bound::Mirror).fit().rank()
    };
    let mut x = data.x.clone();
    assert_eq!(rank(&x), 4);
    x.column_mut(2).assign(&(&data.x.column(0) * 0.3 - &data.x.column(1) * 0.3));
    assert_eq!(rank(&x), 3);
}

#[test]
fn a_huge_regressor_keeps_the_rank() {
    let x = Array2::from_elem((4, 1), 1e15);
    assert_costs(&certify(NO_INTERCEPT, &x, &F, Bound::Refined), REFINED);
}

#[test]
fn leverage_one_is_infinite_and_named() {
    let x = array![[0.0], [0.0], [0.0], [1.0]];
    for bound in [Bound::Mirror, Bound::Refined, Bound::Theorem1] {
        let certificate = certify(NO_INTERCEPT, &x, &[1.0, 2.0, 3.0, 5.0], bound);
        assert_costs(&certificate, [1.0, 4.0, 9.0, f64::INFINITY]);
        assert_close(certificate.threshold(Level::new(0.6).unwrap()).value(), 9.0, 1e-12);
        let reason = Unbounded::HighLeverage { observations: vec![3], allowed: 0 };
        assert!(reason.to_string().ends_with("counting from 0, are [3]"));
        assert_eq!(certificate.threshold(Level::new(0.8).unwrap()), Threshold::Unbounded(reason));
    }
}

#[test]
fn a_model_with_no_columns_certifies_the_response_itself() {
    let certificate = certify(NO_INTERCEPT, &Array2::zeros((4, 0)), &F, Bound::Mirror);
    assert_costs(&certificate, F.map(|y| y * y));
}

#[test]
fn two_hundred_thousand_rows_and_as_many_new_ones_need_no_square_array() {
    let data = regression(&mut random(0), 400_000, 5, 1);
    let all = data.view().unwrap();
    let (rows, new) = (all.slice(0..200_000), all.slice(200_000..400_000));
    let predictor = Predictor::fit(rows, Settings::default()).unwrap();
    assert!(rows_kept(&predictor, Level::USUAL) < 2000);
    let intervals = predictor.intervals(&new, Level::USUAL, Side::Both).unwrap();
    let covered = intervals.iter().zip(new.y()).filter(|(i, y)| (i.lower..=i.upper).contains(y));
    // Four standard errors of the difference between two shares of 200,000.
    assert!((covered.count() as f64 / 200_000.0 - 0.95).abs() < 0.0028);
}
