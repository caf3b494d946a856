//! Bad input gives a typed error with a clear message, never a panic or a wrong number.

use lscover::error::Input;
use lscover::fit::{MAX_COLUMNS, QrFactor};
use lscover::ranking::Tail;
use lscover::set::PlaneSet;
use lscover::{Blocks, Bound, Error, Level, Model, Predictor, Rows, Settings};
use ndarray::{Array1, Array2, Array3, array};

use crate::data::{level, random, regression};

fn failure(x: &Array2<f64>, y: &Array1<f64>) -> Error {
    let certify = |rows| Model::default().certify(&rows, Bound::Mirror);
    Rows::new(x.view(), y.view()).and_then(certify).unwrap_err()
}

#[test]
fn empty_and_mismatched_input_is_refused() {
    assert_eq!(failure(&Array2::zeros((0, 2)), &array![]), Error::NoObservations);
    let (x, y) = (Array2::zeros((3, 2)), array![1.0, 2.0]);
    assert_eq!(failure(&x, &y).to_string(), "expected 3 rows in y, as in X, found 2");
    assert_eq!(Rows::new(x.view(), Array2::zeros((3, 0)).view()).unwrap_err(), Error::NoResponse);
    assert_eq!(
        Rows::new(x.view(), Array3::zeros((3, 1, 1)).view()).unwrap_err(),
        Error::NoResponse
    );
    assert_eq!(Model::default().fit(&Rows::unlabelled(x.view())).unwrap_err(), Error::NoResponse);
    let wide = failure(&Array2::zeros((2, MAX_COLUMNS + 1)), &y);
    assert_eq!(wide, Error::TooManyColumns { limit: MAX_COLUMNS, found: MAX_COLUMNS + 1 });
}

#[test]
fn a_non_finite_value_is_located() {
    let error = failure(&Array2::zeros((3, 0)), &array![1.0, f64::INFINITY, 3.0]);
    assert_eq!(error.to_string(), "expected a finite number in y at row 1, column 0, found inf");
    assert!(error.offset_rows(10).to_string().contains("row 11,"));
    for (row, value) in [(0, f64::NAN), (49_999, f64::NEG_INFINITY), (777, f64::NAN)] {
        let mut data = regression(&mut random(0), 50_000, 9, 1);
        let fit = Model::default().fit(&data.view().unwrap()).unwrap();
        data.x[(row, 6)] = value;
        let rows = data.view().unwrap();
        let errors = [
            Model::default().fit(&rows).unwrap_err(),
            fit.predict(rows.x()).unwrap_err(),
            fit.costs(&rows).unwrap_err(),
            fit.spectra(&rows).unwrap_err(),
            fit.score_blocks(&rows.into(), Default::default()).unwrap_err(),
            Predictor::fit(rows, Settings::default()).unwrap_err(),
        ];
        for error in errors {
            let Error::NonFinite { input: Input::X, row: found, column: 6, .. } = error else {
                panic!("{error}")
            };
            assert_eq!(found, row);
        }
    }
}

#[test]
fn overflow_is_an_error() {
    let x = array![[1.0], [2.0], [4.0]];
    assert_eq!(failure(&x, &array![1e200, -1e200, 3e200]), Error::Overflow);
    assert_eq!(failure(&x, &array![1e150, -1e150, 3e150]), Error::Overflow);
    assert_eq!(failure(&(&x * 1e-300), &array![1e100, -1e100, 3e100]), Error::Overflow);
    assert_eq!(
        failure(&array![[1.7e308], [-1.7e308], [0.0]], &array![1., 2., 4.]),
        Error::Overflow
    );
}

#[test]
fn bad_levels_weights_penalties_and_costs_are_refused() {
    for value in [0.0, 1.0, -0.5, 95.0, f64::NAN, f64::INFINITY] {
        assert_eq!(Level::new(value).unwrap_err(), Error::Level { found: value.to_string() });
    }
    for text in ["", ".", "0.", "95%", "0.+5", "1.0", "0/3", "3/3", "0.9é"] {
        assert!(text.parse::<Level>().is_err(), "{text}");
    }
    let (x, y) = (Array2::zeros((2, 0)), array![1.0, 2.0]);
    let rows = Rows::new(x.view(), y.view()).unwrap();
    let weighted =
        |weights: &[f64]| Model::default().fit(&rows.weighted(ndarray::aview1(weights))?);
    assert_eq!(weighted(&[1.0, -1.0]).unwrap_err(), Error::Weight { row: 1, value: -1.0 });
    assert_eq!(weighted(&[0.0, 0.0]).unwrap_err(), Error::ZeroWeights);
    assert!(matches!(weighted(&[1.0]), Err(Error::RowCount { input: Input::Weights, .. })));
    let ridge = Model { intercept: true, ridge: -1.0 }.fit(&rows);
    assert_eq!(ridge.unwrap_err(), Error::Ridge { found: -1.0 });
    let certificate = Model::default().certify(&rows, Bound::Mirror).unwrap();
    assert!(certificate.p_value(-1.0).is_err() && certificate.p_value(f64::NAN).is_err());
    assert_eq!("refined".parse(), Ok(Bound::Refined));
    assert_eq!("best".parse::<Bound>(), Err(Error::UnknownBound { found: "best".into() }));
}

#[test]
fn pieces_that_do_not_belong_together_are_refused() {
    let [data, wider, longer] =
        [(2, 1), (3, 1), (2, 2)].map(|(p, m)| regression(&mut random(0), 30, p, m));
    let [rows, wider, longer] = [&data, &wider, &longer].map(|data| data.view().unwrap());
    let merged =
        |other, intercept| QrFactor::new(&rows, true)?.merge(QrFactor::new(other, intercept)?);
    assert!(matches!(merged(&wider, true), Err(Error::ColumnCount { input: Input::X, .. })));
    assert!(matches!(merged(&longer, true), Err(Error::ColumnCount { input: Input::Y, .. })));
    assert_eq!(merged(&rows, false).unwrap_err(), Error::InterceptMismatch);
    assert_eq!(Blocks::from_sizes(rows, &[30, 0]).unwrap_err(), Error::EmptyBlock { block: 1 });
    assert!(Blocks::from_sizes(rows, &[29]).is_err() && Blocks::from_labels(rows, 0..31).is_err());

    let fit = Model::default().fit(&rows).unwrap();
    assert!(fit.predict(wider.x()).is_err() && fit.costs(&longer).is_err());
    assert!(Tail::new(level(1, 2), 5).threshold().is_err());
    let flat = PlaneSet::new(&[2.0; 3], &[1.0, 2.0, 3.0], true, level(1, 2));
    assert_eq!(flat.unwrap_err(), Error::NoSlope);
}
