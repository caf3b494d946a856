//! Exact intervals against refitting, against the unpruned formula, and in the counting test.

use std::sync::atomic::{AtomicUsize, Ordering};

use lscover::data::OwnedRows;
use lscover::interval::{Intervals, RowSource, WholeLine};
use lscover::{Bound, Interval, Level, Model, Rows};
use ndarray::{Array2, array, s};

use crate::counting::{model_for, passes};
use crate::data::{assert_close, hostile, level, random, regression, weights, without};
use crate::oracle::{Problem, inverse, p_value};

fn prepare(model: Model, rows: &Rows<'_>, level: Level) -> Intervals {
    let certificate = model.certify(rows, Bound::Mirror).unwrap();
    certificate.studentise(rows).unwrap().intervals(rows, level).unwrap()
}

fn p_values(model: Model, rows: &Rows<'_>, new: &Rows<'_>) -> Vec<f64> {
    let certificate = model.certify(rows, Bound::Mirror).unwrap();
    certificate.studentise(rows).unwrap().test(rows).unwrap().p_values(rows, new).unwrap()
}

#[test]
fn ends_and_p_values_match_refitting() {
    for seed in 0..40 {
        let (random, model) = (&mut random(seed), model_for(seed));
        let mut data = regression(random, 30, 1 + seed as usize % 5, 1);
        data.weights = (seed % 2 == 0).then(|| weights(random, 30));
        let order = 10 + seed as usize / 2;
        let all = data.view().unwrap();
        let interval = prepare(model, &all.slice(0..29), level(order, 29));
        let Interval { lower, upper, .. } = interval.predict(&all.slice(29..30)).unwrap()[0];
        let step = 1e-8 * (upper - lower);
        for (y, inside) in [
            (lower - step, false),
            (lower + step, true),
            (upper - step, true),
            (upper + step, false),
        ] {
            data.y[(29, 0)] = y;
            let all = data.view().unwrap();
            let expected = p_value(&Problem::new(&all.into(), model).studentised_scores());
            assert_eq!((expected * 30.0).round() as usize > 30 - order, inside, "seed {seed}");
            assert_eq!(p_values(model, &all.slice(0..29), &all.slice(29..30)), [expected]);
        }
    }
}

/// Every row's reach below and above the prediction at each new row, with no pruning.
fn all_reaches(rows: &Rows<'_>, new: &Rows<'_>) -> Vec<[Vec<f64>; 2]> {
    let [fitted, new] = [rows, new].map(|rows| Problem::new(&(*rows).into(), Model::default()));
    let (beta, inverse) = (fitted.fit(), inverse(&fitted.curvature()));
    let product = |a: &faer::Mat<f64>, b: &faer::Mat<f64>| (a * &inverse * b.transpose())[(0, 0)];
    let reaches = |x: &faer::Mat<f64>| {
        let spread = (1.0 + product(x, x)).sqrt();
        let pairs = fitted.observations.iter().map(|o| {
            let (residual, root) =
                ((&o.y - &o.x * &beta)[(0, 0)], (1.0 - product(&o.x, &o.x)).sqrt());
            let v = residual.signum() * product(&o.x, x) / (spread * root);
            let size = spread * residual.abs() / root;
            (size * (v.hypot(1.0) + v), size * (v.hypot(1.0) - v))
        });
        let (below, above): (Vec<f64>, Vec<f64>) = pairs.unzip();
        [below, above]
    };
    new.observations.iter().map(|o| reaches(&o.x)).collect()
}

#[test]
fn pruning_changes_no_end_and_no_p_value() {
    for (seed, kind) in ["gaussian", "heavy", "discrete"].into_iter().enumerate() {
        let mut data = regression(&mut random(seed as u64), 3020, 3, 1);
        match kind {
            "heavy" => data.x.mapv_inplace(|x| x.powi(5)),
            "discrete" => (data.x, data.y) = (data.x.signum(), data.y.round()),
            _ => {}
        }
        for (power, mut row) in data.x.slice_mut(s![3000.., ..]).rows_mut().into_iter().enumerate()
        {
            row *= 0.01 * 2.3_f64.powi(power as i32);
        }
        let all = data.view().unwrap();
        let (rows, new) = (all.slice(0..3000), all.slice(3000..3020));
        let (mut reaches, found) =
            (all_reaches(&rows, &new), p_values(Model::default(), &rows, &new));
        reaches.iter_mut().flatten().for_each(|side| side.sort_by(f64::total_cmp));
        for order in [1500, 2851, 3000] {
            let intervals = prepare(Model::default(), &rows, level(order, 3000));
            assert!(intervals.rows_kept() < if kind == "discrete" { 30 } else { 400 });
            for (row, interval) in intervals.predict(&new).unwrap().into_iter().enumerate() {
                let [below, above] = &reaches[row];
                assert_close(interval.prediction - interval.lower, below[order - 1], 1e-9);
                assert_close(interval.upper - interval.prediction, above[order - 1], 1e-9);
                let residual = new.y()[(row, 0)] - interval.prediction;
                let side = if residual < 0.0 { below } else { above };
                let reaching = side.iter().filter(|&&reach| reach >= residual.abs()).count();
                assert_eq!(found[row], (1 + reaching) as f64 / 3001.0);
            }
        }
    }
}

#[test]
fn a_perfect_fit_keeps_no_rows_and_gives_a_hairline() {
    let mut data = regression(&mut random(0), 20_000, 3, 1);
    data.y = data.x.dot(&array![[1.0], [0.1], [-3.0]]);
    let rows = data.view().unwrap();
    let intervals = prepare(Model::default(), &rows, Level::new(0.9).unwrap());
    assert_eq!(intervals.rows_kept(), 0);
    for (interval, y) in intervals.predict(&rows).unwrap().iter().zip(&data.y) {
        assert!(
            (interval.lower..=interval.upper).contains(y)
                && interval.upper - interval.lower < 1e-10
        );
    }
}

#[test]
fn intervals_and_p_values_pass_the_counting_test() {
    for seed in 0..1500 {
        let (data, model) = (hostile(seed), model_for(seed));
        let rows = data.view().unwrap();
        let count = rows.len();
        let split =
            |held_out| (rows.select(&without(count, held_out)), rows.slice(held_out..held_out + 1));
        let by_interval = passes(count, |held_out| {
            let (rest, new) = split(held_out);
            let rest = rest.view().unwrap();
            let studentised =
                model.certify(&rest, Bound::Mirror).unwrap().studentise(&rest).unwrap();
            let missed = |k| {
                let intervals = studentised.intervals(&rest, level(k, count - 1)).unwrap();
                let interval = intervals.predict(&new).unwrap()[0];
                !(interval.lower..=interval.upper).contains(&new.y()[(0, 0)])
            };
            (1..count).map(missed).collect()
        });
        let by_p_value = passes(count, |held_out| {
            let (rest, new) = split(held_out);
            let rank = (p_values(model, &rest.view().unwrap(), &new)[0] * count as f64).round();
            (1..count).map(|k| rank as usize <= count - k).collect()
        });
        assert!(by_interval && by_p_value, "seed {seed}");
    }
}

#[test]
fn the_whole_line_comes_with_its_reason() {
    let x = array![[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [1.0, 0.0]];
    let data = OwnedRows { x, y: array![[1.0], [2.0], [4.0], [5.0]], weights: None };
    let reason = |level: f64, x: Array2<f64>, weight: f64| {
        let intervals =
            prepare(Model::default(), &data.view().unwrap(), Level::new(level).unwrap());
        let weights = array![weight];
        let new = Rows::unlabelled(x.view()).weighted(weights.view()).unwrap();
        let interval = intervals.predict(&new).unwrap()[0];
        let whole = (interval.lower, interval.upper) == (f64::NEG_INFINITY, f64::INFINITY);
        assert_eq!(whole, interval.whole_line.is_some());
        interval.whole_line
    };
    assert_eq!(reason(0.6, array![[0.0, 0.0]], 1.0), None);
    assert_eq!(reason(0.6, array![[0.0, 1.0]], 1.0), Some(WholeLine::OutsideSpan));
    assert_eq!(reason(0.6, array![[0.0, 0.0]], 0.0), Some(WholeLine::ZeroWeight));
    assert_eq!(reason(0.8, array![[0.0, 0.0]], 1.0), Some(WholeLine::HighLeverage));
    assert_eq!(reason(0.9, array![[0.0, 0.0]], 1.0), Some(WholeLine::TooFewObservations));
    assert_eq!(WholeLine::ZeroWeight.to_string(), "the weight is 0");
}

/// Counts the rows that are read back.
struct Counting<'a>(Rows<'a>, AtomicUsize);

impl RowSource for Counting<'_> {
    fn fetch(&self, indices: &[usize]) -> lscover::Result<OwnedRows> {
        self.1.fetch_add(indices.len(), Ordering::Relaxed);
        self.0.fetch(indices)
    }
}

#[test]
fn a_p_value_reads_few_rows_however_many_tie_with_it() {
    let mut data = regression(&mut random(0), 20_000, 2, 1);
    (data.x, data.y) = (data.x.signum(), data.y.signum());
    let source = Counting(data.view().unwrap(), AtomicUsize::new(0));
    let certificate = Model::default().certify(&source.0, Bound::Mirror).unwrap();
    let test = certificate.studentise(&source.0).unwrap().test(&source.0).unwrap();
    let found = test.p_values(&source, &source.0.slice(0..10)).unwrap();
    assert!(source.1.into_inner() <= 10 * 8);
    // A tie counts in the new row's favour, and no other pattern's residual is near.
    let costs = &certificate.scores().costs;
    for (own, p_value) in costs.iter().zip(found) {
        let at_least = costs.iter().filter(|&cost| cost >= own).count();
        assert_eq!(p_value, (1 + at_least) as f64 / 20_001.0);
    }
}
