//! The small pieces of the interface that front ends rely on.

use lscover::set::PlaneSet;
use lscover::{Blocks, Bound, Error, Level, Model, Rows};
use ndarray::array;

use crate::data::{assert_close, random, regression};

#[test]
fn each_bound_turns_infinite_at_its_stated_leverage() {
    let limits = [
        (Bound::Mirror, 23.0 / 32.0),
        (Bound::Refined, 2_f64.sqrt() - 1.0),
        (Bound::Theorem1, 1.0 / 7.0),
    ];
    for (bound, limit) in limits {
        assert_close(bound.leverage_limit(), limit, 1e-15);
        assert!(
            bound.factor(limit - 1e-9).is_finite()
                && bound.factor(bound.leverage_limit()).is_infinite()
        );
        assert_eq!(bound.to_string().parse(), Ok(bound));
    }
}

#[test]
fn rows_blocks_and_spectra_report_what_they_hold() {
    let data = regression(&mut random(0), 30, 2, 1);
    let rows = data.view().unwrap();
    assert_eq!(
        [rows, rows.slice(0..0)].map(|r| (r.is_empty(), Blocks::from(r).is_empty())),
        [(false, false), (true, true)]
    );
    let fit = Model::default().fit(&rows).unwrap();
    assert_eq!(fit.spectra(&rows).unwrap().costs(), fit.costs(&rows).unwrap());
    assert!(fit.aliased().is_empty());
}

#[test]
fn a_coefficient_or_an_inverse_that_overflows_is_an_error() {
    for (x, y) in [(1e-200, 1e130), (1e-200, 1e200)] {
        let (x, y) = (array![[x], [2.0 * x]], array![y, 3.0 * y]);
        let fit =
            Model { intercept: false, ridge: 0.0 }.fit(&Rows::new(x.view(), y.view()).unwrap());
        assert_eq!(fit.err(), Some(Error::Overflow));
    }
}

#[test]
fn the_supremum_is_the_same_in_every_quadrant() {
    for seed in 0..6 {
        let data = regression(&mut random(seed), 25, 1, 1);
        let supremum = |(across, up): (f64, f64)| {
            let [x, y] = [&data.x * across, &data.y * up].map(|values| values.column(0).to_vec());
            PlaneSet::new(&x, &y, true, Level::new(0.8).unwrap()).unwrap().supremum()
        };
        for signs in [(-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)] {
            assert_close(supremum(signs), supremum((1.0, 1.0)), 1e-7);
        }
    }
}
