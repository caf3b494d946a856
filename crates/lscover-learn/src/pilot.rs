//! The pilot: how large it is, what it holds, and how it is cut up for cross-validation.

use std::collections::BTreeMap;

use faer::Mat;
use lscover::Rows;
use ndarray::{ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::matrix::mean;

/// Learning takes time in proportion to the pilot, and gains little from more rows than this.
const MAX_PILOT: usize = 12_000;
const MAX_INPUTS: usize = 2_000;
pub(crate) const FOLDS: usize = 4;

/// How many of the observations to set aside as the pilot: three quarters, up to a limit.
///
/// All the rows are fitted, so a large pilot only leaves fewer to rank.
pub fn pilot_size(observations: usize) -> usize {
    (observations - observations.div_ceil(4)).min(MAX_PILOT)
}

/// What a column of the inputs holds. In either kind, NaN is a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// Measurements.
    Number,
    /// Codes below `levels` for the levels that the pilot has, and `levels` for any other.
    Category {
        /// How many levels the pilot has.
        levels: usize,
    },
}

/// The pilot's rows, in random order.
#[derive(Clone, Copy, Debug)]
pub struct PilotRows<'a> {
    /// What each column of `x` holds.
    pub inputs: &'a [Input],
    /// The inputs.
    pub x: ArrayView2<'a, f64>,
    /// The responses, all finite.
    pub y: ArrayView1<'a, f64>,
    /// The rows' weights. Rows of weight 0 teach nothing.
    pub weights: Option<ArrayView1<'a, f64>>,
    /// Each row's group. A group is never on both sides of a cross-validation.
    pub groups: Option<&'a [u32]>,
}

/// The pilot's rows of positive weight, checked.
pub(crate) struct Sample {
    /// Where each row stands in the pilot.
    pub positions: Vec<usize>,
    pub x: Mat<f64>,
    pub y: Vec<f64>,
    /// The weights over their mean.
    pub weights: Vec<f64>,
    pub mean_weight: f64,
    pub folds: Folds,
}

impl Sample {
    pub fn of(pilot: &PilotRows<'_>) -> Result<Self> {
        use lscover::Error::{ColumnCount, NonFinite, RowCount};
        use lscover::error::Input::{Groups, X, Y};

        let rows = Rows::new(pilot.x, pilot.y)?.weighted(pilot.weights)?;
        let (expected, found) = (pilot.inputs.len(), pilot.x.ncols());
        if expected != found {
            return Err(ColumnCount { input: X, expected, found }.into());
        }
        if found > MAX_INPUTS {
            return Err(Error::TooManyInputs { limit: MAX_INPUTS, found });
        }
        if let Some(found) = pilot.groups.map(<[u32]>::len).filter(|&found| found != rows.len()) {
            return Err(RowCount { input: Groups, expected: rows.len(), found }.into());
        }
        if let Some(row) = pilot.y.iter().position(|y| !y.is_finite()) {
            return Err(NonFinite { input: Y, row, column: 0, value: pilot.y[row] }.into());
        }

        let (positions, weights, mean_weight) = weighed_rows(&rows);
        Ok(Self {
            x: Mat::from_fn(positions.len(), found, |i, j| pilot.x[(positions[i], j)]),
            y: positions.iter().map(|&row| pilot.y[row]).collect(),
            folds: Folds::new(&positions, pilot.groups),
            positions,
            weights,
            mean_weight,
        })
    }

    pub fn len(&self) -> usize {
        self.y.len()
    }
}

/// The rows of positive weight, their weights over the mean weight, and that mean.
pub(crate) fn weighed_rows(rows: &Rows<'_>) -> (Vec<usize>, Vec<f64>, f64) {
    let positions: Vec<usize> = (0..rows.len()).filter(|&row| rows.weight(row) > 0.0).collect();
    let weights = || positions.iter().map(|&row| rows.weight(row));
    let largest = weights().reduce(f64::max).unwrap_or(1.0);
    let unit =
        largest * if positions.is_empty() { 1.0 } else { mean(weights().map(|w| w / largest)) };
    let relative = weights().map(|weight| (weight / unit).max(1e-12)).collect();
    (positions, relative, unit)
}

/// Which rows are held out together.
pub(crate) struct Folds {
    /// Each row's fold, below [`FOLDS`].
    pub of_row: Vec<usize>,
    /// Each row's group, numbered as they come, if there are enough groups to fill the folds.
    pub groups: Option<Vec<usize>>,
}

impl Folds {
    pub fn new(positions: &[usize], groups: Option<&[u32]>) -> Self {
        let groups = groups.and_then(|labels| {
            let mut numbers = BTreeMap::new();
            let number = |&row: &usize| {
                let next = numbers.len();
                *numbers.entry(labels.get(row)).or_insert(next)
            };
            let groups: Vec<usize> = positions.iter().map(number).collect();
            (FOLDS..positions.len()).contains(&numbers.len()).then_some(groups)
        });
        let unit = |row| groups.as_ref().map_or(row, |groups: &Vec<usize>| groups[row]);
        Self { of_row: (0..positions.len()).map(|row| unit(row) % FOLDS).collect(), groups }
    }

    /// The rows outside a fold, and those in it.
    pub fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        (0..self.of_row.len()).partition(|&row| self.of_row[row] != fold)
    }
}
