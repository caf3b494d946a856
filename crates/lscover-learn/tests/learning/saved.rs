//! A learnt model in a file.

use ciborium::Value;
use lscover_learn::Learned;
use ndarray::Array2;

use crate::support::{Table, assert_always_finite, saved};

#[test]
fn a_model_comes_back_as_it_was() {
    let table = Table::curved(80);
    for learned in [table.learn(0), table.learn(80)] {
        let loaded: Learned = ciborium::from_reader(&saved(&learned)[..]).unwrap();
        assert!(saved(&loaded) == saved(&learned));
        assert!(loaded.expand(table.x.view(), None) == learned.expand(table.x.view(), None));
        assert!(learned.validate(&table.inputs[1..]).is_err());
    }
}

/// The file holds a model, some rows, and the design, weights and mapped values that it gave them.
#[test]
fn a_model_saved_by_the_first_release_still_means_the_same() {
    let file = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1.cbor")).unwrap();
    let (learned, x, design, weights, mapped): (
        Learned,
        Array2<f64>,
        Array2<f64>,
        Vec<f64>,
        Vec<f64>,
    ) = ciborium::from_reader(&file[..]).unwrap();
    learned.validate(&Table::curved(0).inputs).unwrap();
    let expanded = learned.expand(x.view(), Some(&[Some(0)]));
    let found = expanded.x.into_iter().chain(expanded.weights);
    let found = found.chain(x.column(0).map(|&value| learned.response().forward(value)));
    for (found, &then) in found.zip(design.iter().chain(&weights).chain(&mapped)) {
        assert!((found - then).abs() < 1e-8 * (1.0 + then.abs()), "{found}, once {then}");
    }
}

/// Copies of a value that differ from it in one place. Of a long list only the first items are tried.
fn damaged(value: &Value) -> Vec<Value> {
    match value {
        Value::Float(_) => {
            [f64::NAN, f64::INFINITY, 1e300, 1e29, -1e29, 0.0].map(Value::Float).into()
        }
        Value::Integer(_) => [0, 1, 1000, u64::MAX].map(Value::from).into(),
        Value::Bool(flag) => vec![Value::Bool(!flag)],
        Value::Array(items) => {
            let mut lists =
                vec![vec![], items.iter().skip(1).cloned().collect(), [&items[..]; 2].concat()];
            for (at, item) in items.iter().enumerate().take(if items.len() > 4 { 1 } else { 4 }) {
                lists.extend(
                    damaged(item)
                        .into_iter()
                        .map(|item| [&items[..at], &[item], &items[at + 1..]].concat()),
                );
            }
            lists.into_iter().map(Value::Array).collect()
        }
        Value::Map(fields) => {
            let with = |at: usize, value| {
                let mut fields = fields.clone();
                fields[at].1 = value;
                Value::Map(fields)
            };
            let of_field =
                |at: usize| damaged(&fields[at].1).into_iter().map(move |value| with(at, value));
            (0..fields.len()).flat_map(of_field).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn a_damaged_model_is_refused_or_harmless() {
    let table = Table::curved(40);
    let (mut refused, mut accepted) = (0, 0);
    for value in damaged(&Value::serialized(&table.learn(40)).unwrap()) {
        let Ok(learned) = value.deserialized::<Learned>() else { continue };
        if learned.validate(&table.inputs).is_err() {
            refused += 1;
            continue;
        }
        accepted += 1;
        assert_always_finite(&learned, 4);
        assert!(!learned.response().back(learned.response().forward(1.0)).is_nan());
        learned.summary();
    }
    assert!(refused > 100 && accepted > 20, "{refused} refused, {accepted} accepted");
}
