//! Small tables, and the counting test on them.

use lscover::Level;
use lscover_model::{Fitted, Frame, Options, Result};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Columns of numbers, and columns of text in which an empty cell is missing.
#[derive(Clone, Default)]
pub struct Data {
    pub numbers: Vec<(&'static str, Vec<f64>)>,
    pub labels: Vec<(&'static str, Vec<String>)>,
    rows: usize,
}

impl Data {
    pub fn new(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn number(mut self, name: &'static str, cell: impl FnMut(usize) -> f64) -> Self {
        self.numbers.push((name, (0..self.rows).map(cell).collect()));
        self
    }

    pub fn label(mut self, name: &'static str, cell: impl FnMut(usize) -> String) -> Self {
        self.labels.push((name, (0..self.rows).map(cell).collect()));
        self
    }

    pub fn column(&self, name: &str) -> Vec<f64> {
        self.numbers.iter().find(|column| column.0 == name).unwrap().1.clone()
    }

    pub fn some(&self, rows: &[usize]) -> Frame {
        let mut frame = Frame::default();
        for (name, cells) in &self.numbers {
            frame = frame.with_numbers(name, rows.iter().map(|&row| cells[row])).unwrap();
        }
        for (name, cells) in &self.labels {
            let cells =
                rows.iter().map(|&row| Some(&cells[row][..]).filter(|cell| !cell.is_empty()));
            frame = frame.with_labels(name, cells).unwrap();
        }
        frame
    }

    pub fn frame(&self) -> Frame {
        self.some(&Vec::from_iter(0..self.rows))
    }

    pub fn fit(&self, options: &Options) -> Result<Fitted> {
        Fitted::new(options, &self.frame())
    }

    /// Whether the last row is missed when it is swapped with `row`; `None` if the table is refused.
    pub fn misses(&self, options: &Options, row: usize) -> Option<bool> {
        let mut order = Vec::from_iter(0..self.rows);
        order.swap(row, self.rows - 1);
        let fitted = Fitted::new(options, &self.some(&order[..self.rows - 1])).ok()?;
        let [lower, upper] = ends(&fitted, &self.some(&[row]));
        Some(!(lower[0]..=upper[0]).contains(&self.column("y")[row]))
    }

    /// The counting test: how many of the rows are missed, when each in turn is the new one.
    pub fn count_misses(&self, options: &Options) -> usize {
        (0..self.rows).filter(|&row| self.misses(options, row) == Some(true)).count()
    }
}

pub fn normal(seed: u64, count: usize) -> Vec<f64> {
    Xoshiro256PlusPlus::seed_from_u64(seed)
        .sample_iter(rand_distr::StandardNormal)
        .take(count)
        .collect()
}

pub fn formula(text: &str) -> Options {
    Options { formula: Some(text.into()), ..Options::default() }
}

pub fn at(level: f64, options: Options) -> Options {
    Options { levels: vec![Level::new(level).unwrap()], ..options }
}

pub fn ends(fitted: &Fitted, new: &Frame) -> [Vec<f64>; 2] {
    let answers = fitted.predict(new, &fitted.question()).unwrap();
    ["lower", "upper"].map(|name| answers.numbers(name).unwrap().to_vec())
}

pub fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (f, e) in found.iter().zip(expected) {
        assert!(f == e || (f - e).abs() <= 1e-8 * (1.0 + e.abs().min(1e300)), "{f}, not {e}");
    }
}

pub fn refusal(outcome: Result<Fitted>) -> String {
    outcome.err().expect("a refusal").to_string()
}
