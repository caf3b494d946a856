//! A saved predictor answers as the live one does, and no damage to it causes a panic.

use ciborium::Value;
use lscover::predictor::SavedPredictor;
use lscover::{Bound, Error, Level, Model, Predictor, Settings, Side};

use crate::absorbed::with_levels;
use crate::data::{random, regression};
use crate::sources::every_kind;

fn sides(predictor: &Predictor<'_>) -> Vec<Side> {
    let is_proved =
        |&side: &Side| predictor.settings().check(predictor.census().grouped, side).is_ok();
    Side::ALL.into_iter().filter(is_proved).collect()
}

#[test]
fn a_saved_predictor_gives_the_same_ends_and_takes_its_rows_back() {
    let levels = [0.5, 0.8, 0.999].map(|level| Level::new(level).unwrap());
    for (data, settings) in every_kind().into_iter().chain(with_levels()) {
        let (live, new) = (Predictor::fit(&data, settings).unwrap(), data.view().unwrap());
        let mut bytes = Vec::new();
        ciborium::into_writer(&live.save(&levels, &sides(&live)).unwrap(), &mut bytes).unwrap();
        let load = || Predictor::load(ciborium::from_reader(&bytes[..]).unwrap()).unwrap();
        let loaded = load();
        for level in levels {
            assert_eq!(loaded.thresholds(level), live.thresholds(level));
            for side in sides(&live) {
                assert_eq!(
                    loaded.intervals(&new, level, side).unwrap(),
                    live.intervals(&new, level, side).unwrap()
                );
            }
        }
        assert_eq!(loaded.greatest_leverage(), live.greatest_leverage());
        assert_eq!(loaded.p_values(&new, Side::Both), Err(Error::NoRows { what: "p-values" }));
        let error = loaded.intervals(&new, Level::USUAL, Side::Both).unwrap_err().to_string();
        assert!(
            error.starts_with("this model was saved for levels 0.5, 0.8, 0.999")
                && error.contains("not for level 0.95")
        );

        let attached = loaded.attach(&data).unwrap();
        assert_eq!(attached.p_values(&new, Side::Both), live.p_values(&new, Side::Both));
        let mut changed = data.clone();
        changed.y[(20, 0)] += 0.01;
        changed.y[(21, 0)] += 0.01;
        assert_eq!(load().attach(changed).unwrap_err(), Error::RowsChanged);
    }
}

#[test]
fn a_certificate_gives_its_radius_alone_and_exact_ends_with_its_rows() {
    let data = regression(&mut random(0), 50, 2, 1);
    let (rows, level) = (data.view().unwrap(), Level::new(0.9).unwrap());
    let certificate = Model::default().certify(&rows, Bound::Refined).unwrap();
    let alone = Predictor::from_certificate(certificate.clone(), false, false).unwrap();
    assert_eq!(alone.threshold(level), Ok(certificate.threshold(level)));
    assert_eq!(alone.p_value_of_cost(2.0, 0), certificate.p_value(2.0));
    let interval = alone.intervals(&rows, level, Side::Both).unwrap()[0];
    assert_eq!(interval.upper, interval.prediction + certificate.threshold(level).value().sqrt());

    let (attached, live) =
        (alone.attach(rows).unwrap(), Predictor::fit(rows, Settings::default()).unwrap());
    assert_eq!(attached.threshold(level), Ok(certificate.threshold(level)));
    assert_eq!(
        attached.intervals(&rows, level, Side::Upper),
        live.intervals(&rows, level, Side::Upper)
    );
}

/// Every value that differs from this one in one place; of a long list only the start is visited.
fn damaged(value: &Value) -> Vec<Value> {
    match value {
        Value::Integer(_) => [0, 1, 1000, u64::MAX].map(Value::from).to_vec(),
        Value::Float(_) => [f64::NAN, f64::INFINITY, -1.0, 0.0, 1e308].map(Value::from).to_vec(),
        Value::Bool(flag) => vec![Value::Bool(!flag)],
        Value::Array(items) => {
            let shorter = items.iter().skip(1).cloned().collect();
            let longer = items.iter().chain(items.first()).cloned().collect();
            let changed =
                items.iter().take(1).flat_map(damaged).map(|item| [&[item], &items[1..]].concat());
            [Vec::new(), shorter, longer].into_iter().chain(changed).map(Value::Array).collect()
        }
        Value::Map(fields) => {
            let with = |index: usize, value| {
                let mut fields = fields.clone();
                fields[index].1 = value;
                Value::Map(fields)
            };
            (0..fields.len())
                .flat_map(|i| damaged(&fields[i].1).into_iter().map(move |v| with(i, v)))
                .collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn a_damaged_predictor_is_refused_or_answers_without_a_panic() {
    let (level, mut refused) = (Level::new(0.8).unwrap(), 0);
    for (data, settings) in every_kind().into_iter().chain(with_levels()) {
        let (live, new) =
            (Predictor::fit(&data, settings).unwrap(), data.view().unwrap().slice(0..8));
        let side = *sides(&live).last().unwrap();
        for value in damaged(&Value::serialized(&live.save(&[level], &[side]).unwrap()).unwrap()) {
            let Ok(Ok(loaded)) = value.deserialized::<SavedPredictor>().map(Predictor::load) else {
                refused += 1;
                continue;
            };
            let _ = (
                loaded.intervals(&new, level, side),
                loaded.radii(&new, level),
                loaded.diagnose(level, 0),
            );
            let _ = (
                loaded.least_squares().aliased(),
                loaded.least_squares().rank(),
                loaded.attach(&data),
            );
        }
    }
    assert!(refused > 500, "{refused}");
}
