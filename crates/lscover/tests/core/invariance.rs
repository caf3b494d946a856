//! What must change nothing beyond rounding, and what must keep its order.

use lscover::data::OwnedRows;
use lscover::fit::QrFactor;
use lscover::ranking::{Tail, order_statistic};
use lscover::{Bound, Level, Model};
use ndarray::{Array2, ShapeBuilder, s};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::counting::model_for;
use crate::data::{assert_all_close, assert_close, hostile, level, random, regression, weights};

fn inflated(data: &OwnedRows, model: Model) -> Vec<f64> {
    model.certify(&data.view().unwrap(), Bound::Mirror).unwrap().scores().inflated_costs.clone()
}

/// Odd seeds hold a near copy of a column, which sends them down the path of reflections.
fn sample(seed: u64, rows: usize) -> OwnedRows {
    let random = &mut random(seed);
    let mut data = regression(random, rows, 2 + seed as usize * 3, 1 + seed as usize % 2);
    data.weights = (seed.is_multiple_of(3)).then(|| weights(random, rows));
    if seed % 2 == 1 {
        let near_copy = &data.x.column(0) + &data.x.column(1) * 0.004;
        data.x.column_mut(1).assign(&near_copy);
    }
    data
}

#[test]
fn row_order_and_memory_order_do_not_matter() {
    for seed in 0..8 {
        let data = sample(seed, 700);
        let expected = inflated(&data, Model::default());
        let mut order: Vec<usize> = (0..700).collect();
        order.shuffle(&mut random(seed));
        let shuffled = inflated(&data.view().unwrap().select(&order), Model::default());
        assert_all_close(&shuffled, &order.iter().map(|&i| expected[i]).collect::<Vec<_>>(), 1e-7);

        let mut by_columns = Array2::zeros(data.x.dim().f());
        let mut strided = Array2::zeros((1400, data.x.ncols())).slice_move(s![..;-2, ..]);
        for x in [&mut by_columns, &mut strided] {
            x.assign(&data.x);
        }
        for x in [by_columns, strided] {
            assert_all_close(
                &inflated(&OwnedRows { x, ..data.clone() }, Model::default()),
                &expected,
                1e-9,
            );
        }
    }
}

#[test]
fn batch_boundaries_do_not_matter() {
    for seed in 0..8 {
        let (mut data, model, random) =
            (sample(seed, 4000), model_for(seed + 5), &mut random(seed));
        data.y += 1e4;
        let rows = data.view().unwrap();
        let mut cuts = vec![0, 0, 1, 3, 4000, 4000];
        cuts.extend((0..6).map(|_| random.random_range(0..4000)));
        cuts.sort_unstable();
        let batches = || cuts.windows(2).map(|cut| (cut[0], rows.slice(cut[0]..cut[1])));
        let factors = batches().map(|(_, batch)| QrFactor::new(&batch, model.intercept).unwrap());
        let factor = factors.reduce(|a, b| a.merge(b).unwrap()).unwrap();
        assert_eq!(factor.rows(), 4000);
        let fit = factor.solve(model.ridge).unwrap();

        let level = Level::new(0.9).unwrap();
        let costs = |batch| fit.spectra(&batch).unwrap().inflated_costs(Bound::Mirror);
        let estimates =
            || batches().filter_map(|(_, batch)| Tail::batch_estimate(level, 4000, &costs(batch)));
        let (floor, ceiling) =
            (estimates().fold(f64::INFINITY, f64::min), estimates().fold(0.0, f64::max));
        let tails = batches().map(|(first, batch)| {
            let mut tail = Tail::new(level, 4000).between(floor, ceiling);
            tail.push(first, &costs(batch));
            tail
        });
        let threshold = tails.reduce(Tail::merge).unwrap().threshold().unwrap();
        let whole = model.certify(&rows, Bound::Mirror).unwrap().threshold(level);
        assert_close(threshold.value(), whole.value(), 1e-9);
    }
}

#[test]
fn a_tail_gives_the_order_statistic_with_ties_and_infinities() {
    let random = &mut random(0);
    for count in [1_usize, 5, 40, 3000, 20_000] {
        let draw = |_| match random.random_range(0..400) {
            0..4 => f64::INFINITY,
            value => f64::from(value),
        };
        let costs: Vec<f64> = (0..count).map(draw).collect();
        let mut sorted = costs.clone();
        sorted.sort_by(f64::total_cmp);
        for order in
            [1, count / 2 + 1, count * 9 / 10 + 1].into_iter().chain((1..=count).rev().take(10))
        {
            assert_eq!(order_statistic(&mut costs.clone(), order), sorted[order - 1]);
            let (first, rest) = costs.split_at(count / 3);
            let level = level(order, count);
            let estimates = [first, rest].map(|part| Tail::batch_estimate(level, count, part));
            let [one, other] = estimates.map(|estimate| estimate.or(estimates[1]).unwrap());
            let mut tails =
                [(); 2].map(|()| Tail::new(level, count).between(one.min(other), one.max(other)));
            tails[0].push(count / 3, rest);
            tails[1].push(0, first);
            let threshold = tails.into_iter().reduce(Tail::merge).unwrap().threshold().unwrap();
            assert_eq!(threshold.value(), sorted[order - 1]);
            if let Some(lscover::ranking::Unbounded::HighLeverage { observations, .. }) =
                threshold.unbounded()
            {
                let infinite: Vec<usize> = (0..count).filter(|&i| costs[i].is_infinite()).collect();
                assert_eq!(*observations, infinite);
            }
        }
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    for seed in [2, 3] {
        let data = sample(seed, 60_000);
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| inflated(&data, Model::default()))
        });
        assert_eq!(one, three);
    }
}

#[test]
fn units_do_not_matter() {
    for seed in 0..6 {
        let (data, model) = (sample(seed, 400), Model { intercept: seed < 4, ridge: 0.0 });
        let expected = inflated(&data, model);
        for (units, response_unit) in
            [([1e-100, 1e100, 1e-12], 1e100), ([1e200, 1e-200, 1.0], 1e-100)]
        {
            let mut scaled = data.clone();
            for (mut column, unit) in scaled.x.columns_mut().into_iter().zip(units.iter().cycle()) {
                column *= *unit;
            }
            scaled.y *= response_unit;
            let found = inflated(&scaled, model).into_iter().map(|c| c / response_unit.powi(2));
            assert_all_close(&found.collect::<Vec<_>>(), &expected, 1e-7);
        }
    }
}

#[test]
fn large_means_cost_no_accuracy() {
    for seed in 0..4 {
        let mut data = sample(seed, 400);
        // On a binary grid, so that the shift itself is exact.
        data.x.mapv_inplace(|x| (x * 65536.0).round() / 65536.0);
        data.y.mapv_inplace(|y| (y * 65536.0).round() / 65536.0);
        let shifted = OwnedRows { x: &data.x + 1e8, y: &data.y + 1e6, ..data.clone() };
        let [plain, shifted] = [&data, &shifted].map(|data| {
            Model::default().certify(&data.view().unwrap(), Bound::Mirror).unwrap().scores().clone()
        });
        assert_all_close(&shifted.costs, &plain.costs, 1e-9);
        assert_all_close(&shifted.leverages, &plain.leverages, 1e-11);
    }
}

#[test]
fn outward_rounding_does_not_show_in_nine_digits() {
    let data = regression(&mut random(0), 100_000, 20, 1);
    let certificate = Model::default().certify(&data.view().unwrap(), Bound::Mirror).unwrap();
    let scores = certificate.scores();
    let plain =
        scores.costs.iter().zip(&scores.leverages).map(|(c, &l)| c * Bound::Mirror.factor(l));
    let plain = order_statistic(&mut plain.collect::<Vec<_>>(), 95_001);
    let excess = certificate.threshold(Level::new(0.95).unwrap()).value() / plain - 1.0;
    assert!(0.0 < excess && excess < 1e-10, "{excess}");
}

#[test]
fn thresholds_rise_with_the_level_and_from_mirror_to_theorem1() {
    for seed in 0..500 {
        let data = hostile(seed);
        let rows = data.view().unwrap();
        let thresholds = [Bound::Mirror, Bound::Refined, Bound::Theorem1].map(|bound| {
            let certificate = model_for(seed).certify(&rows, bound).unwrap();
            let at = |k| certificate.threshold(level(k, 100)).value();
            (1..=100).map(at).collect::<Vec<_>>()
        });
        assert!(thresholds.iter().all(|by_level| by_level.is_sorted()), "seed {seed}");
        let ordered = |k: usize| thresholds.each_ref().map(|by_level| by_level[k]).is_sorted();
        assert!((0..100).all(ordered), "seed {seed}");
    }
}
