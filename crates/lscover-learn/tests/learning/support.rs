use lscover_learn::{Input, Learned, PilotRows};
use ndarray::{Array1, Array2, s};
use ndarray_rand::RandomExt;
use ndarray_rand::rand::SeedableRng;
use ndarray_rand::rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    Array2::random_using(
        (rows, columns),
        StandardNormal,
        &mut Xoshiro256PlusPlus::seed_from_u64(seed),
    )
}

pub fn noise(rows: usize, seed: u64) -> Array1<f64> {
    normal(rows, 1, seed).column(0).to_owned()
}

#[derive(Clone)]
pub struct Table {
    pub inputs: Vec<Input>,
    pub x: Array2<f64>,
    pub y: Array1<f64>,
}

impl Table {
    pub fn numeric(x: Array2<f64>, y: Array1<f64>) -> Self {
        Self { inputs: vec![Input::Number; x.ncols()], x, y }
    }

    /// A wave in the first input, noise that grows with the second, a third that is idle and at
    /// times missing, and a category.
    pub fn curved(rows: usize) -> Self {
        let (mut x, noise) = (normal(rows, 4, 1), noise(rows, 2));
        x.column_mut(2).mapv_inplace(|value| if value > 1.5 { f64::NAN } else { value });
        x.column_mut(3).mapv_inplace(|value| (value.abs() * 2.0).floor().min(3.0));
        let y = Array1::from_shape_fn(rows, |i| {
            3.0 * (2.0 * x[(i, 0)]).sin()
                + x[(i, 3)] % 2.0
                + 0.3 * (0.7 * x[(i, 1)]).exp() * noise[i]
        });
        let inputs =
            vec![Input::Number, Input::Number, Input::Number, Input::Category { levels: 4 }];
        Self { inputs, x, y }
    }

    pub fn pilot(&self, rows: usize) -> PilotRows<'_> {
        let (x, y) = (self.x.slice(s![..rows, ..]), self.y.slice(s![..rows]));
        PilotRows { inputs: &self.inputs, x, y, weights: None, groups: None }
    }

    pub fn learn(&self, rows: usize) -> Learned {
        learn(&self.pilot(rows))
    }
}

pub fn learn(pilot: &PilotRows<'_>) -> Learned {
    let learned = Learned::fit(pilot, 0, &|_| true).unwrap();
    learned.validate(pilot.inputs).unwrap();
    learned
}

/// Rows of extreme and missing cells give a finite design and positive weights.
pub fn assert_always_finite(learned: &Learned, inputs: usize) {
    let cells = [0.0, -1.0, 2.5, 1e9, f64::MAX, f64::MIN, 5e-324, f64::NAN];
    let x = Array2::from_shape_fn((16, inputs), |(i, j)| cells[(i + j * (i / 8)) % 8]);
    let positions: Vec<_> = (0..16).map(|row| (row % 3 == 0).then_some(row * row)).collect();
    for pilot_rows in [None, Some(&positions[..])] {
        let expanded = learned.expand(x.view(), pilot_rows);
        assert_eq!(expanded.x.dim(), (16, learned.width()));
        assert!(expanded.x.iter().all(|value| value.is_finite()));
        assert!(expanded.weights.iter().all(|weight| weight.is_finite() && *weight > 0.0));
    }
}

pub fn saved(learned: &Learned) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(learned, &mut bytes).unwrap();
    bytes
}
