//! The paper's prediction set: membership, slices and the supremum.

use lscover::data::OwnedRows;
use lscover::set::{PlaneSet, PredictionSet};
use lscover::{Blocks, Bound, Level, Model, Rows};
use ndarray::{array, s};

use crate::counting::{model_for, passes};
use crate::data::{assert_close, hostile, level, random, regression, select_blocks, without};
use crate::oracle::{Problem, p_value};

fn plane(data: &OwnedRows, intercept: bool, level: Level) -> lscover::Result<PlaneSet> {
    PlaneSet::new(&data.x.column(0).to_vec(), &data.y.column(0).to_vec(), intercept, level)
}

/// Every third set has one point of very high leverage, which can split a slice.
fn points(seed: u64) -> OwnedRows {
    let mut data = regression(&mut random(seed), 19, 1, 1);
    if seed.is_multiple_of(3) {
        data.x[(0, 0)] = 12.0;
    }
    data
}

#[test]
fn membership_matches_refitting_for_blocks() {
    let mut inside = 0;
    for seed in 0..60 {
        let (data, model) = (regression(&mut random(seed), 27, 3, 2), model_for(seed));
        let blocks =
            Blocks::from_sizes(data.view().unwrap(), &[1, 2, 5, 1, 3, 2, 1, 4, 2, 3, 3]).unwrap();
        let problem = Problem::new(&blocks, model);
        let scores: Vec<f64> = (0..11).map(|i| problem.score(i)).collect();
        let (rest, sizes) = select_blocks(&blocks, &without(11, 10));
        for order in 1..=10 {
            let rest = Blocks::from_sizes(rest.view().unwrap(), &sizes).unwrap();
            let set = PredictionSet::new(model, rest, level(order, 10)).unwrap();
            let found = set.contains(&blocks.rows().slice(24..27)).unwrap();
            assert_eq!(found, (p_value(&scores) * 11.0).round() as usize > 11 - order);
            inside += usize::from(found);
        }
    }
    assert!((100..500).contains(&inside));
}

#[test]
fn slices_end_where_membership_changes() {
    let mut split_slices = 0;
    for seed in 0..60 {
        let (data, intercept) = (points(seed), seed % 2 == 0);
        let level = level([12, 17, 18, 19][seed as usize / 3 % 4], 19);
        let model = Model { intercept, ridge: 0.0 };
        let general = PredictionSet::new(model, data.view().unwrap().into(), level).unwrap();
        let set = plane(&data, intercept, level).unwrap();
        for x in [-40.0, -7.0, -1.0, 0.0, 0.3, 2.0, 9.0, 300.0] {
            let slice = set.slice(x).unwrap();
            split_slices += usize::from(slice.len() > 1);
            for end in
                slice.iter().flat_map(|&(low, high)| [low, high]).filter(|end| end.is_finite())
            {
                let inside = [end - 1e-6, end + 1e-6].map(|y| {
                    let (xs, ys) = (array![[x]], array![y]);
                    let expected =
                        general.contains(&Rows::new(xs.view(), ys.view()).unwrap()).unwrap();
                    assert_eq!(set.contains(x, y).unwrap(), expected, "seed {seed}, x {x}");
                    expected
                });
                assert_ne!(inside[0], inside[1]);
            }
        }
    }
    assert!(split_slices > 0);
}

#[test]
fn the_supremum_is_attained_and_no_slice_passes_it() {
    let mut unbounded = 0;
    for seed in 0..48 {
        let (data, intercept) = (points(seed), seed % 2 == 0);
        let level = level([12, 17, 18, 19][seed as usize / 3 % 4], 19);
        let set = plane(&data, intercept, level).unwrap();
        let cost_at = |angle: f64| {
            let x = 4.0 * angle.tan();
            let (slice, centre) =
                (set.slice(x).unwrap(), set.fit().predict(array![[x]].view()).unwrap()[(0, 0)]);
            (centre - slice[0].0).max(slice[slice.len() - 1].1 - centre).powi(2)
        };
        // A grid over the whole line, and then finer ones about its best point.
        let (mut best, mut step) = (0.0, (std::f64::consts::FRAC_PI_2 - 1e-4) / 1000.0);
        for _ in 0..3 {
            let angles = (-1000..=1000).map(|i| best + f64::from(i) * step);
            let costs = angles.map(|angle| (cost_at(angle), angle));
            (best, step) = (costs.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1, step / 500.0);
        }
        assert!(cost_at(best) <= set.supremum() * (1.0 + 1e-10), "seed {seed}");
        assert_close(set.supremum(), cost_at(best), 1e-7);
        let refined =
            Model { intercept, ridge: 0.0 }.certify(&data.view().unwrap(), Bound::Refined);
        assert!(cost_at(best) <= refined.unwrap().threshold(level).value());
        unbounded += usize::from(set.supremum().is_infinite());
    }
    assert!((1..10).contains(&unbounded));
}

#[test]
fn the_area_adds_up_the_slices() {
    let set = plane(&points(1), true, level(17, 19)).unwrap();
    let width = |i| set.slice(-1.0 + (f64::from(i) + 0.5) / 1000.0).unwrap()[0];
    let area: f64 = (0..3000).map(width).map(|(low, high)| (high - low) / 1000.0).sum();
    assert_close(set.area_between(-1.0, 2.0).unwrap(), area, 1e-5);
    let everything = plane(&points(1), true, Level::new(0.99).unwrap()).unwrap();
    assert_eq!(everything.slice(1.0).unwrap(), [(f64::NEG_INFINITY, f64::INFINITY)]);
    assert_eq!(everything.supremum(), f64::INFINITY);
}

#[test]
fn the_set_passes_the_counting_test() {
    for seed in 0..300 {
        let data = hostile(seed);
        let rows = data.view().unwrap();
        let count = rows.len();
        let passed = passes(count, |held_out| {
            let rest = rows.select(&without(count, held_out));
            let missed = |k| {
                let set = PredictionSet::new(
                    model_for(seed),
                    rest.view().unwrap().into(),
                    level(k, count - 1),
                );
                !set.unwrap().contains(&rows.slice(held_out..held_out + 1)).unwrap()
            };
            (1..count).map(missed).collect()
        });
        assert!(passed, "seed {seed}");
    }
}

#[test]
fn slices_and_the_supremum_pass_the_counting_test() {
    for seed in 0..400 {
        let mut data = hostile(seed);
        data.x.slice_collapse(s![.., ..data.x.ncols().min(1)]);
        let (rows, intercept) = (data.view().unwrap(), seed % 3 != 0);
        let count = rows.len();
        let set = |held_out, k| {
            plane(&rows.select(&without(count, held_out)), intercept, level(k, count - 1))
        };
        if data.x.ncols() == 0 || (0..count).any(|held_out| set(held_out, 1).is_err()) {
            continue;
        }
        let outside =
            |i: usize, k| !set(i, k).unwrap().contains(data.x[(i, 0)], data.y[(i, 0)]).unwrap();
        assert!(passes(count, |i| (1..count).map(|k| outside(i, k)).collect()), "seed {seed}");
        let exceeds = |&i: &usize| {
            let set = set(i, count - 1).unwrap();
            crate::data::user_cost(set.fit(), &Rows::new(rows.x(), rows.y()).unwrap(), i)
                > set.supremum()
        };
        assert!(seed >= 100 || (0..count).filter(exceeds).count() <= 1, "seed {seed}");
    }
}
