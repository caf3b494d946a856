//! Designs that are wide enough for the blocked factorisations.

use lscover::data::OwnedRows;
use lscover::{Bound, Model, Predictor, Rows};
use ndarray::{Array2, Axis};

use crate::data::{assert_all_close, gaussian, level, random, regression, user_cost};
use crate::oracle::{Problem, inverse};
use crate::sources::streamed;

#[test]
fn wide_fits_match_the_normal_equations_whole_and_in_batches() {
    for (count, ridge, is_deficient) in
        [(2500, 0.0, false), (2500, 0.0, true), (100, 0.5, true), (400, 3.0, false)]
    {
        let mut data = regression(&mut random(0), count, 200, 2);
        data.x.column_mut(70).fill(0.0);
        for column in [5, 100, 190].into_iter().filter(|_| is_deficient) {
            let sum = &data.x.column(column - 1) + &data.x.column(column / 3);
            data.x.column_mut(column).assign(&sum);
        }
        let (rows, model) = (data.view().unwrap(), Model { intercept: true, ridge });
        let problem = Problem::new(&rows.into(), model);
        let (beta, inverse) = (problem.fit(), inverse(&problem.curvature()));
        let literal = problem.observations.iter().take(30);
        let expected: Vec<f64> = literal
            .flat_map(|o| [o.cost(&beta), (&o.x * &inverse * o.x.transpose())[(0, 0)]])
            .collect();
        let aliased = if ridge > 0.0 {
            vec![]
        } else if is_deficient {
            vec![5, 70, 100, 190]
        } else {
            vec![70]
        };
        for predictor in
            [Predictor::fit(rows, model.into()), Predictor::fit(streamed(&data), model.into())]
        {
            let predictor = predictor.unwrap();
            let scored = predictor.scores().unwrap();
            let found: Vec<f64> =
                (0..30).flat_map(|i| [scored.cost(i), scored.leverages()[i]]).collect();
            assert_all_close(&found, &expected, 1e-7);
            assert_eq!(predictor.least_squares().aliased(), aliased);
        }
    }
}

/// Twins tie exactly under `mirror`, so only the outward rounding holds the guarantee. Kernel columns
/// under a light penalty are as ill conditioned as a Gram matrix is ever allowed to be.
#[test]
fn twins_are_covered_among_kernel_columns() {
    for (seed, ridge) in [1.0, 1e-2, 1e-4, 3e-6, 1e-6, 1e-9].into_iter().enumerate() {
        let points = gaussian(&mut random(seed as u64), 1500, 2);
        let kernel = |(i, j): (usize, usize)| {
            (-(&points.row(i % 1499) - &points.row(j)).pow2().sum() / 2.0).exp()
        };
        let (x, mut y) = (Array2::from_shape_fn((1500, 160), kernel), Array2::zeros((1500, 1)));
        (y[(0, 0)], y[(1499, 0)]) = (1.0, -1.0);
        let data = OwnedRows { x, y, ..Default::default() };
        let (rows, model): (Rows<'_>, _) = (data.view().unwrap(), Model { intercept: true, ridge });
        for (held_out, rest) in [(0, 1..1500), (1499, 0..1499)] {
            let certificate = model.certify(&rows.slice(rest), Bound::Mirror).unwrap();
            let twin = certificate.scores().inflated_costs[if held_out == 0 { 1498 } else { 0 }];
            let ratio = twin / user_cost(certificate.fit(), &rows, held_out);
            assert!((1.0..1.001).contains(&ratio), "{ratio} at ridge {ridge}");
        }
    }
}

#[test]
fn blocks_of_every_size_match_the_definition() {
    let sizes =
        [1, 2, 3, 30, 48, 49, 55, 60, 61, 300, 5, 7, 12, 70, 70, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3000];
    for columns in [2, 60] {
        let mut data = regression(&mut random(0), sizes.iter().sum(), columns, 2);
        // Copies of one row give a block many leverages of 0.
        let copies: Vec<usize> =
            (0..data.x.nrows()).map(|row| if (6..30).contains(&row) { 6 } else { row }).collect();
        data.x = data.x.select(Axis(0), &copies);
        let blocks = lscover::Blocks::from_sizes(data.view().unwrap(), &sizes).unwrap();
        let certificate = Model::default().certify_blocks(&blocks, Default::default()).unwrap();
        let left_out = certificate.fit().leave_one_block_out_costs(&blocks).unwrap();
        let (problem, scores) = (Problem::new(&blocks, Model::default()), certificate.scores());
        for (block, &left_out) in left_out.iter().enumerate().take(sizes.len() - 1) {
            let odds = problem.odds(block);
            let literal = problem.observations[block].cost(&problem.without(block).fit());
            let expected =
                [odds / (1.0 + odds), problem.inflated_cost(block, Bound::Refined), literal];
            assert_all_close(
                &[scores.leverages[block], scores.inflated_costs[block], left_out],
                &expected,
                1e-8,
            );
        }
        assert!(certificate.threshold(level(25, 25)).unbounded().is_some());
    }
}
