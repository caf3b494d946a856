//! Seeded data sets, friendly and hostile.

use lscover::data::OwnedRows;
use lscover::fit::Fit;
use lscover::interval::Ladder;
use lscover::predictor::Rule;
use lscover::{Blocks, Interval, Level, Predictor, Rows, Side};
use ndarray::{Array1, Array2};
use ndarray_rand::RandomExt;
use rand::{Rng, SeedableRng};
use rand_distr::{Cauchy, StandardNormal, Uniform};

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

pub fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

pub fn gaussian(random: &mut Random, rows: usize, columns: usize) -> Array2<f64> {
    Array2::random_using((rows, columns), StandardNormal, random)
}

pub fn regression(random: &mut Random, rows: usize, columns: usize, responses: usize) -> OwnedRows {
    let x = gaussian(random, rows, columns);
    let y = x.dot(&gaussian(random, columns, responses)) + gaussian(random, rows, responses);
    OwnedRows { x, y, ..Default::default() }
}

pub fn weights(random: &mut Random, rows: usize) -> Array1<f64> {
    Array1::random_using(rows, Uniform::new(0.2, 3.0).unwrap(), random)
}

/// The level whose order is `k` among `n` observations.
pub fn level(k: usize, n: usize) -> Level {
    Level::ratio(k as u64, n as u64 + 1).unwrap()
}

pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let close =
        expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs().max(1e-3);
    assert!(found == expected || close, "found {found}, expected {expected}");
}

pub fn assert_all_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).for_each(|(&f, &e)| assert_close(f, e, tolerance));
}

/// A row's cost as a user would work it out from the returned coefficients.
pub fn user_cost(fit: &Fit, rows: &Rows<'_>, row: usize) -> f64 {
    let fitted = rows.x().row(row).dot(&fit.coefficients()) + fit.intercepts();
    rows.weight(row) * (&rows.y().row(row) - &fitted).pow2().sum()
}

/// The blocks at `kept`, as rows and their sizes.
pub fn select_blocks(blocks: &Blocks<'_>, kept: &[usize]) -> (OwnedRows, Vec<usize>) {
    let members: Vec<usize> = kept.iter().flat_map(|&b| blocks.members(b)).copied().collect();
    (blocks.rows().select(&members), kept.iter().map(|&b| blocks.members(b).len()).collect())
}

pub fn holds(interval: &Interval, y: f64) -> bool {
    (interval.lower..=interval.upper).contains(&y)
}

pub fn ladder(predictor: &Predictor<'_>, level: Level) -> Ladder {
    match predictor.save(&[level], &[Side::Both]).unwrap().ends.remove(0).rules.remove(0).remove(0)
    {
        Rule::Exact(ladder) => *ladder,
        rule => panic!("{rule:?}"),
    }
}

pub fn rows_kept(predictor: &Predictor<'_>, level: Level) -> usize {
    ladder(predictor, level).studentised_residuals.len()
}

pub fn without(count: usize, left_out: usize) -> Vec<usize> {
    (0..count).filter(|&i| i != left_out).collect()
}

/// Small data sets full of twins, ties, heavy tails, perfect fits, rank loss and large means.
pub fn hostile(seed: u64) -> OwnedRows {
    let random = &mut random(seed);
    let (rows, columns) = (random.random_range(2..24), random.random_range(0..6));
    let mut data = regression(random, rows, columns, 1);
    let cauchy = Cauchy::new(0.0, 1.0).unwrap();
    match seed % 7 {
        0 => {
            data.y.fill(0.0);
            let twin = data.x.row(0).to_owned();
            data.x.row_mut(1).assign(&twin);
            data.y[(0, 0)] = random.random_range(0.1..10.0);
            data.y[(1, 0)] = -data.y[(0, 0)];
        }
        1 => {
            data.x.mapv_inplace(f64::round);
            data.y.mapv_inplace(|y| (y / 2.0).round());
        }
        2 => {
            data.x.mapv_inplace(|_| random.sample(cauchy));
            data.y.mapv_inplace(|_| random.sample::<f64, _>(cauchy).powi(3));
        }
        3 => data.y = data.x.dot(&gaussian(random, columns, 1)),
        4 => {
            data.x.mapv_inplace(|x| f64::from(x > 1.0));
            data.y.mapv_inplace(f64::signum);
        }
        5 if columns > 2 => {
            let sum = &data.x.column(0) + &data.x.column(1);
            data.x.column_mut(2).assign(&sum);
        }
        _ => {
            let copies: Vec<usize> = (0..rows).map(|row| row / 2).collect();
            data = data.view().unwrap().select(&copies);
        }
    }
    if random.random_bool(0.3) {
        data.y += 1e6;
    }
    if random.random_bool(0.2) {
        data.x += 1e3;
    }
    if random.random_bool(0.2) {
        data.weights = Some((0..rows).map(|row| [1.0, 1.0, 0.0, 3.0, 0.1][row % 5]).collect());
    }
    data
}
