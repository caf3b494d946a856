//! Pilots that are tiny, degenerate or wrong, and results that must not depend on circumstances.

use std::sync::Mutex;

use lscover_learn::{Error, Input, Learned, PilotRows};
use ndarray::{Array1, s};

use crate::support::{Table, assert_always_finite, learn, noise, normal, saved};

#[test]
fn any_pilot_gives_a_finite_function() {
    let changed = |change: fn(&mut Table)| {
        let mut table = Table::curved(60);
        change(&mut table);
        table
    };
    let tables = [
        changed(|_| ()),
        changed(|table| table.y.fill(7.0)),
        changed(|table| table.y.mapv_inplace(|y| f64::from(y > 3.0))),
        changed(|table| table.y.mapv_inplace(|y| y * 1e300)),
        changed(|table| table.y.slice_mut(s![..2]).assign(&ndarray::array![f64::MAX, f64::MIN])),
        changed(|table| table.y = table.x.column(0).to_owned()),
        changed(|table| table.x.fill(1.0)),
        changed(|table| table.x.fill(f64::NAN)),
        changed(|table| table.x.column_mut(0).mapv_inplace(|x| x * 1e-310)),
        changed(|table| table.x.column_mut(0).mapv_inplace(|x| x.signum() * f64::MAX)),
        changed(|table| table.x[(1, 1)] = -1e300),
        changed(|table| {
            table.inputs[3] = Input::Category { levels: 60 };
            table.x.column_mut(3).assign(&Array1::range(0.0, 60.0, 1.0));
        }),
        Table::numeric(normal(60, 0, 1), noise(60, 2)),
        Table::numeric(normal(60, 400, 1), noise(60, 2)),
    ];
    for (table, rows) in tables.iter().flat_map(|table| [0, 1, 2, 11, 12, 60].map(|n| (table, n))) {
        let learned = table.learn(rows);
        assert_always_finite(&learned, table.inputs.len());
        assert!(learned.model().ridge > 0.0);
        assert!(table.y.iter().all(|&y| learned.response().forward(y).is_finite()));
        let summary = learned.summary();
        let mut shares = summary.importance.iter().chain(&summary.width_importance);
        assert!(shares.all(|share| (0.0..=1.0).contains(share)) && summary.width_ratio >= 1.0);
    }
}

#[test]
fn any_weights_and_groups_give_a_finite_function() {
    let table = Table::curved(60);
    let weights = [noise(60, 3).mapv(|z| (200.0 * z).exp()), noise(60, 3).mapv(|z| z.max(0.0))];
    for weights in weights.iter().chain([&Array1::zeros(60)]) {
        for count in [1, 4, 9, 60] {
            let groups: Vec<u32> = (0..60).map(|row| u32::MAX - row % count).collect();
            let (weights, groups) = (Some(weights.view()), Some(&groups[..]));
            assert_always_finite(&learn(&PilotRows { weights, groups, ..table.pilot(60) }), 4);
        }
    }
}

#[test]
fn rows_of_no_weight_teach_nothing() {
    let (table, mut spoilt) = (Table::curved(100), Table::curved(100));
    spoilt.y.slice_mut(s![80..]).fill(1e6);
    let weights = Array1::from_shape_fn(100, |row| f64::from(row < 80));
    let weighted = learn(&PilotRows { weights: Some(weights.view()), ..spoilt.pilot(100) });
    assert_eq!(weighted.expand(table.x.view(), None), table.learn(80).expand(table.x.view(), None));
}

#[test]
fn wrong_arrays_are_refused() {
    let mut table = Table::curved(20);
    let refusal =
        |pilot: PilotRows<'_>| Learned::fit(&pilot, 0, &|_| true).unwrap_err().to_string();
    assert_eq!(
        refusal(PilotRows { inputs: &[Input::Number], ..table.pilot(20) }),
        "expected 1 columns in X, found 4"
    );
    assert_eq!(
        refusal(PilotRows { groups: Some(&[1]), ..table.pilot(20) }),
        "expected 20 rows in the groups, as in X, found 1"
    );
    assert_eq!(
        refusal(Table::numeric(normal(2, 2001, 1), noise(2, 2)).pilot(2)),
        "expected at most 2000 columns to learn from, found 2001"
    );
    table.y[5] = f64::NAN;
    assert!(refusal(table.pilot(20)).starts_with("expected a finite number in y at row 5"));
}

#[test]
fn progress_rises_to_one_and_can_cancel_at_any_stage() {
    let (table, told) = (Table::curved(100), Mutex::new(Vec::new()));
    let record = |done| {
        told.lock().unwrap().push(done);
        true
    };
    Learned::fit(&table.pilot(100), 0, &record).unwrap();
    let told = told.into_inner().unwrap();
    assert!(told.is_sorted() && told.last() == Some(&1.0), "{told:?}");
    for limit in [0.0, 0.1, 0.5, 0.6, 0.9] {
        assert_eq!(
            Learned::fit(&table.pilot(100), 0, &|done| done < limit).err(),
            Some(Error::Cancelled)
        );
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let table = Table::curved(1500);
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let learned = table.learn(1300);
            (learned.expand(table.x.view(), None), learned.summary(), saved(&learned))
        })
    };
    assert!(on(1) == on(3));
}

#[test]
fn a_row_does_not_depend_on_its_batch() {
    let table = Table::curved(600);
    let learned = table.learn(300);
    let positions: Vec<_> = (0..600).map(|row| (row < 300).then_some(row)).collect();
    let all = learned.expand(table.x.view(), Some(&positions));
    for row in (0..600).step_by(7) {
        let alone = learned.expand(table.x.slice(s![row..=row, ..]), Some(&positions[row..=row]));
        assert!((&alone.x.row(0) - &all.x.row(row)).iter().all(|gap| gap.abs() < 1e-9));
        assert!((alone.weights[0] / all.weights[row] - 1.0).abs() < 1e-9);
    }
}
