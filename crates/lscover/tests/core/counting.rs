//! The counting test, with no tolerance. Hold out each of `N + 1` observations in turn: at most
//! `N + 1 − k` of them may exceed the threshold of order `k`, on any data whatever.

use lscover::data::OwnedRows;
use lscover::score::BlockBound;
use lscover::{Blocks, Bound, Model, Rows};
use ndarray::{Array2, array};
use rand::Rng;

use crate::data::{gaussian, hostile, level, random, select_blocks, user_cost, without};

/// `misses(held_out)` says for each order whether the held-out observation is missed.
pub fn passes(count: usize, misses: impl Fn(usize) -> Vec<bool>) -> bool {
    let all: Vec<Vec<bool>> = (0..count).map(misses).collect();
    (1..count).all(|k| all.iter().filter(|missed| missed[k - 1]).count() <= count - k)
}

pub fn model_for(seed: u64) -> Model {
    Model {
        intercept: !seed.is_multiple_of(5),
        ridge: if seed.is_multiple_of(11) { 0.5 } else { 0.0 },
    }
}

fn exceeds(cost: f64, mut thresholds: Vec<f64>) -> Vec<bool> {
    thresholds.sort_by(f64::total_cmp);
    thresholds.into_iter().map(|threshold| cost > threshold).collect()
}

/// With no bound, the plain leave-one-out cost stands in.
pub fn rows_pass(data: &OwnedRows, model: Model, bound: Option<Bound>) -> bool {
    let rows = data.view().unwrap();
    passes(rows.len(), |held_out| {
        let rest = rows.select(&without(rows.len(), held_out));
        let fit = model.fit(&rest.view().unwrap()).unwrap();
        let spectra = fit.spectra(&rest.view().unwrap()).unwrap();
        let thresholds = match bound {
            Some(bound) => spectra.inflated_costs(bound),
            None => spectra.leave_one_out_costs().iter().map(|c| c * (1.0 + 1e-6) + 1e-6).collect(),
        };
        exceeds(user_cost(&fit, &rows, held_out), thresholds)
    })
}

fn blocks_pass(blocks: &Blocks<'_>, model: Model, bound: BlockBound) -> bool {
    passes(blocks.len(), |held_out| {
        let (rest, sizes) = select_blocks(blocks, &without(blocks.len(), held_out));
        let rest = Blocks::from_sizes(rest.view().unwrap(), &sizes).unwrap();
        let certificate = model.certify_blocks(&rest, bound).unwrap();
        let cost = |&row: &usize| user_cost(certificate.fit(), blocks.rows(), row);
        let cost = blocks.members(held_out).iter().map(cost).sum();
        exceeds(cost, certificate.scores().inflated_costs.clone())
    })
}

#[test]
fn every_bound_passes_on_hostile_rows() {
    for seed in 0..6000 {
        for bound in [Bound::Mirror, Bound::Refined, Bound::Theorem1] {
            assert!(
                rows_pass(&hostile(seed), model_for(seed), Some(bound)),
                "{bound}, seed {seed}"
            );
        }
    }
}

#[test]
fn the_leave_one_out_cost_fails_even_with_a_tolerance() {
    let failures = (0..200).filter(|&seed| !rows_pass(&hostile(seed), model_for(seed), None));
    assert!(failures.count() > 20);
}

#[test]
fn both_block_bounds_pass_on_hostile_blocks() {
    for seed in 0..1500 {
        let mut data = hostile(seed);
        data.weights = None;
        let random = &mut random(seed);
        let count = data.x.nrows();
        let labels =
            (0..count).map(|row| if row < 2 { row } else { random.random_range(0..count) });
        let blocks = Blocks::from_labels(data.view().unwrap(), labels).unwrap();
        for bound in [BlockBound::Refined, BlockBound::Theorem1] {
            assert!(blocks_pass(&blocks, model_for(seed), bound), "{bound:?}, seed {seed}");
        }
    }
}

#[test]
fn refined_passes_on_the_groups_that_break_mirror() {
    let (x, y) = (Array2::zeros((9, 0)), array![100., -1., -99., 0., 0., 0., 0., 0., 0.]);
    let rows = Rows::new(x.view(), y.view()).unwrap();
    let blocks = Blocks::from_sizes(rows, &[1, 2, 1, 1, 1, 1, 1, 1]).unwrap();
    assert!(blocks_pass(&blocks, Model::default(), BlockBound::Refined));
}

/// Twins tie exactly under `mirror`, so here only the outward rounding holds the guarantee.
#[test]
fn twins_are_covered_in_large_and_ill_conditioned_fits() {
    for seed in 0..120 {
        let random = &mut random(seed);
        let (count, columns) = ([300, 3000, 30_000][seed as usize % 3], random.random_range(2..12));
        let mut x = gaussian(random, count, columns);
        if seed % 4 == 0 {
            x.mapv_inplace(|value| value.round() * 0.1);
        }
        let near_copy =
            &x.column(0) + &x.column(1) * [1.0, 0.02, 1e-4, 1e-7, 1.0][seed as usize % 5];
        x.column_mut(1).assign(&near_copy);
        let twin = x.row(0).to_owned();
        x.row_mut(count - 1).assign(&twin);
        // Coefficients of few digits keep the other rows' fit all but perfect.
        let mut y = x.dot(&gaussian(random, columns, 1).round()) + [0.0, 1e6][seed as usize % 2];
        y[(0, 0)] += 1.0;
        y[(count - 1, 0)] -= 1.0;
        let rows = Rows::new(x.view(), y.view()).unwrap();
        let missed = [(0, 1..count), (count - 1, 0..count - 1)].map(|(held_out, rest)| {
            let certificate = Model::default().certify(&rows.slice(rest), Bound::Mirror).unwrap();
            let threshold = certificate.threshold(level(count - 1, count - 1)).value();
            let cost = user_cost(certificate.fit(), &rows, held_out);
            assert!((cost / threshold - 1.0).abs() < 1e-3, "the bound is tight; seed {seed}");
            cost > threshold
        });
        assert_ne!(missed, [true, true], "seed {seed}");
    }
}
