//! Every bound against its refitting definition.

use lscover::data::OwnedRows;
use lscover::score::BlockBound;
use lscover::{Blocks, Bound, Certificate, Model};
use rand::Rng;

use crate::data::{assert_all_close, assert_close, random, regression, user_cost, weights};
use crate::oracle::Problem;

/// Mixes intercepts, ridge, weights, several responses and a collinear column.
fn varied(seed: u64, rows: usize) -> (OwnedRows, Model) {
    let random = &mut random(seed);
    let (columns, responses) = (random.random_range(1..7), [1, 1, 2, 5][seed as usize % 4]);
    let mut data = regression(random, rows, columns, responses);
    if columns > 2 && random.random_bool(0.4) {
        let sum = &data.x.column(0) + &data.x.column(2);
        data.x.column_mut(1).assign(&sum);
    }
    data.weights = random.random_bool(0.5).then(|| weights(random, rows));
    let ridge = if random.random_bool(0.3) { 2.5 } else { 0.0 };
    (data, Model { intercept: random.random_bool(0.6), ridge })
}

/// Returns how many inflated costs were finite.
fn check(certificate: &Certificate, problem: &Problem) -> usize {
    let (scores, beta) = (certificate.scores(), problem.fit());
    for (i, observation) in problem.observations.iter().enumerate() {
        assert_close(scores.costs[i], observation.cost(&beta), 1e-9);
        assert_close(scores.inflated_costs[i], problem.inflated_cost(i, certificate.bound()), 1e-9);
        if scores.inflated_costs[i].is_finite() {
            assert_close(scores.leverages[i], 1.0 - 1.0 / (1.0 + problem.odds(i)), 1e-9);
        }
    }
    scores.inflated_costs.iter().filter(|cost| cost.is_finite()).count()
}

#[test]
fn rows_match_the_definitions() {
    for bound in [Bound::Mirror, Bound::Refined, Bound::Theorem1] {
        let (mut finite, mut all) = (0, 0);
        for seed in 0..40 {
            let (data, model) = varied(seed, 10 + seed as usize);
            let rows = data.view().unwrap();
            finite +=
                check(&model.certify(&rows, bound).unwrap(), &Problem::new(&rows.into(), model));
            all += rows.len();
        }
        assert!(all / 2 < finite && finite < all, "both sides of the limit must occur");
    }
}

#[test]
fn blocks_of_unequal_size_match_the_definitions() {
    for bound in [BlockBound::Refined, BlockBound::Theorem1] {
        let mut finite = 0;
        for seed in 0..30 {
            let (data, model) = varied(seed, 120);
            let random = &mut random(seed);
            let labels = (0..120).map(|_| random.random_range(0..6) * random.random_range(1..9));
            let blocks = Blocks::from_labels(data.view().unwrap(), labels).unwrap();
            let certificate = model.certify_blocks(&blocks, bound).unwrap();
            finite += check(&certificate, &Problem::new(&blocks, model));
            let costs = certificate.fit().block_costs(&blocks).unwrap();
            assert_all_close(&costs, &certificate.scores().costs, 1e-12);
        }
        assert!(finite > 300);
    }
}

#[test]
fn blocks_larger_than_a_panel_match_the_definitions() {
    let (data, model) = varied(3, 2000);
    let blocks =
        Blocks::from_sizes(data.view().unwrap(), &[300, 1, 280, 270, 9, 290, 265, 285, 300]);
    let blocks = blocks.unwrap();
    let certificate = model.certify_blocks(&blocks, BlockBound::Refined).unwrap();
    assert_eq!(check(&certificate, &Problem::new(&blocks, model)), 9);
}

#[test]
fn ridge_with_more_columns_than_rows_matches_the_definitions() {
    let data = regression(&mut random(1), 15, 40, 1);
    let (rows, model) = (data.view().unwrap(), Model { intercept: true, ridge: 60.0 });
    let certificate = model.certify(&rows, Bound::Mirror).unwrap();
    assert_eq!(check(&certificate, &Problem::new(&rows.into(), model)), 15);
}

#[test]
fn predictions_and_costs_follow_from_the_coefficients() {
    for seed in 0..12 {
        let (data, model) = varied(seed, 600);
        let rows = data.view().unwrap();
        let fit = model.fit(&rows).unwrap();
        let expected = data.x.dot(&fit.coefficients()) + fit.intercepts();
        let predicted = fit.predict(data.x.view()).unwrap();
        predicted.iter().zip(&expected).for_each(|(&p, &e)| assert_close(p, e, 1e-10));
        let costs: Vec<f64> = (0..600).map(|row| user_cost(&fit, &rows, row)).collect();
        assert_all_close(&fit.costs(&rows).unwrap(), &costs, 1e-10);
    }
}

#[test]
fn leave_one_out_costs_and_whitened_rows_match_the_definitions() {
    let mut data = regression(&mut random(2), 300, 3, 1);
    data.weights = Some(weights(&mut random(3), 300));
    let (rows, model) = (data.view().unwrap(), Model::default());
    let (fit, problem) = (model.fit(&rows).unwrap(), Problem::new(&rows.into(), model));
    let (spectra, parts) = (fit.spectra(&rows).unwrap(), fit.whiten(&rows).unwrap().pow2());
    for row in [0, 7, 299] {
        let expected = problem.observations[row].cost(&problem.without(row).fit());
        assert_close(spectra.leave_one_out_costs()[row], expected, 1e-9);
        assert_close(parts.row(row).sum(), spectra.leverages()[row], 1e-9);
    }
}

#[test]
fn leave_one_block_out_costs_match_refitting() {
    let mut data = regression(&mut random(4), 30, 3, 2);
    data.x.slice_mut(ndarray::s![1.., 2]).fill(0.0);
    let (model, sizes) = (Model::default(), [1, 2, 3, 4, 5, 7, 8]);
    let blocks = lscover::Blocks::from_sizes(data.view().unwrap(), &sizes).unwrap();
    let found = model.fit(blocks.rows()).unwrap().leave_one_block_out_costs(&blocks).unwrap();
    let problem = Problem::new(&blocks, model);
    assert_eq!(found[0], f64::INFINITY);
    for (block, &found) in found.iter().enumerate().skip(1) {
        assert_close(found, problem.observations[block].cost(&problem.without(block).fit()), 1e-9);
    }
}

#[test]
fn a_radius_is_the_error_that_costs_the_threshold() {
    let (x, y) = (ndarray::array![[0.0], [0.0], [0.0], [1.0]], ndarray::array![1.0, 2.0, 3.0, 4.0]);
    let (rows, weights) = (lscover::Rows::new(x.view(), y.view()).unwrap(), [1.0, 4.0, 0.0, 1.0]);
    let fit = Model::default().fit(&rows.slice(0..3)).unwrap();
    let new = rows.weighted(ndarray::aview1(&weights)).unwrap();
    let blocks = lscover::Blocks::from_labels(new, "abab".chars()).unwrap();
    assert_eq!(fit.spans_blocks(&blocks).unwrap(), [true, false]);

    let fitted = rows.slice(0..3).weighted(ndarray::aview1(&[1.0; 3])).unwrap();
    let (predictor, level) =
        (lscover::Predictor::fit(fitted, Default::default()).unwrap(), crate::data::level(3, 3));
    let radius = predictor.threshold(level).unwrap().value().sqrt();
    assert!(radius.is_finite());
    assert_eq!(
        predictor.radii(&new, level).unwrap(),
        [radius, radius / 2.0, f64::INFINITY, f64::INFINITY]
    );
}
