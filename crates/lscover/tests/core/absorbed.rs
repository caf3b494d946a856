//! An absorbed category gives the answers of an indicator column for each level.

use lscover::data::{OwnedRows, Source};
use lscover::error::Input;
use lscover::{Error, Level, Model, Predictor, Settings, Side};
use ndarray::{Array2, Axis, concatenate};
use rand::Rng;

use crate::counting::model_for;
use crate::data::{assert_all_close, random, regression, weights};
use crate::ranked::{hostile_segments, interval_misses, passes_by_segment};
use crate::sources::streamed;

/// Rows with levels of all sizes, many of one row, and a last regressor that is constant in a level.
fn in_levels(seed: u64, count: usize, columns: usize, responses: usize) -> OwnedRows {
    let random = &mut random(seed);
    let mut data = regression(random, count, columns, responses);
    let levels: Vec<u32> =
        (0..count).map(|_| (60.0 * random.random::<f64>().powi(4)) as u32).collect();
    for (row, &level) in levels.iter().enumerate() {
        data.x[(row, columns - 1)] = 0.1 * f64::from(level % 7);
        data.y[(row, 0)] += f64::from(level % 5);
    }
    OwnedRows { levels: Some(levels), ..data }
}

pub fn with_levels() -> [(OwnedRows, Settings); 2] {
    [0.0, 1.0].map(|ridge| (in_levels(0, 200, 3, 1), Model { intercept: true, ridge }.into()))
}

fn with_indicators(data: &OwnedRows) -> OwnedRows {
    let levels = data.levels.as_ref().unwrap();
    let indicators = Array2::from_shape_fn((levels.len(), 61), |(row, level)| {
        f64::from(levels[row] as usize == level)
    });
    OwnedRows { x: concatenate![Axis(1), indicators, data.x], levels: None, ..data.clone() }
}

#[test]
fn every_answer_is_that_of_the_indicators() {
    let level = Level::new(0.6).unwrap();
    for seed in 0..26 {
        let columns = if seed < 24 { 3 } else { 130 };
        let count = 60 * columns.min(10);
        let mut data = in_levels(seed, count + 40, columns, 1 + seed as usize % 2);
        data.weights = (seed % 8 < 4).then(|| {
            weights(&mut random(seed), count + 40).mapv(|w| if w < 0.4 { 0.0 } else { w })
        });
        data.levels.as_mut().unwrap()[count] = 60;
        let model = Model { intercept: seed % 5 != 4, ridge: [0.0, 0.0, 0.8][seed as usize % 3] };
        let settings = Settings { holds_out_ranked: seed % 7 == 6, ..model.into() };
        let answers = |data: &OwnedRows, in_batches: bool| {
            let (all, mut numbers) = (data.view().unwrap(), Vec::new());
            let (fitted, new) =
                (all.select(&(0..count).collect::<Vec<_>>()), all.slice(count..count + 40));
            let source: Box<dyn Source> =
                if in_batches { Box::new(streamed(&fitted)) } else { Box::new(fitted) };
            let predictor = Predictor::fit(source, settings.clone()).unwrap();
            for side in Side::ALL {
                let intervals = predictor.intervals(&new, level, side).unwrap();
                let weighed = intervals
                    .iter()
                    .filter(|interval| interval.leverage > 0.0 && interval.leverage.is_finite());
                numbers.extend(weighed.flat_map(|i| [i.prediction, i.lower, i.upper, i.leverage]));
                numbers.extend(predictor.p_values(&new, side).unwrap());
            }
            if !settings.holds_out() {
                numbers.push(predictor.threshold(level).unwrap().value());
            }
            numbers
        };
        let expected = answers(&with_indicators(&data), false);
        assert!(expected.iter().filter(|number| number.is_finite()).count() > 400);
        assert_all_close(&answers(&data, seed % 2 == 1 || seed == 24), &expected, 1e-6);
    }
}

#[test]
fn the_effects_add_up_to_the_predictions() {
    for (data, settings) in with_levels() {
        let (rows, levels) = (data.view().unwrap(), data.levels.as_ref().unwrap());
        let [fit, plain] = [rows, with_indicators(&data).view().unwrap()]
            .map(|rows| settings.model.fit(&rows).unwrap());
        let effects = fit.level_effects().unwrap();
        let own = Array2::from_shape_fn((200, 1), |(row, _)| effects[(levels[row] as usize, 0)]);
        let by_hand = own + data.x.dot(&fit.coefficients()) + fit.intercepts();
        assert_all_close(
            by_hand.as_slice().unwrap(),
            fit.predict_rows(&rows).unwrap().as_slice().unwrap(),
            1e-9,
        );
        assert_eq!(fit.predict(rows.x()), Err(Error::Lacking { input: Input::Levels }));
        if settings.model.ridge == 0.0 {
            assert_eq!((fit.rank(), fit.aliased()), (plain.rank(), vec![2]));
        } else {
            assert_all_close(&[effects[(3, 0)]], &[plain.coefficients()[(3, 0)]], 1e-9);
        }
    }
}

#[test]
fn intervals_pass_the_counting_test() {
    for seed in 0..700 {
        let (mut data, random) = (hostile_segments(seed), &mut random(seed));
        data.levels = Some(
            (0..data.x.nrows()).map(|_| (8.0 * random.random::<f64>().powi(3)) as u32).collect(),
        );
        let (fit, side) = (
            |rest| Predictor::fit(rest, model_for(seed).into()).unwrap(),
            Side::ALL[seed as usize / 2 % 4],
        );
        assert!(
            passes_by_segment(&data, 0, |rest, new| interval_misses(&fit(rest), &new, side)),
            "seed {seed}"
        );
    }
}
