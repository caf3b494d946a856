//! The point from which rows are measured.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::Rows;
use crate::data::absorbed::{Absorbed, LevelSums};

/// The coordinates in which the arithmetic is done: `[1, x − origin, y − origin]`.
///
/// With an intercept the origin lies among the data, so that a large mean costs no digits. Without
/// one the model is not invariant to shifts, and the origin is zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Centering {
    pub intercept: bool,
    pub features: usize,
    /// For the regressors, then the responses.
    pub origin: Vec<f64>,
    /// If a category is absorbed, each of its levels has an origin of its own.
    #[serde(
        skip_deserializing,
        skip_serializing_if = "Option::is_none",
        serialize_with = "refuse"
    )]
    pub absorbed: Option<Arc<Absorbed>>,
}

impl Centering {
    pub fn around(rows: &Rows<'_>, intercept: bool) -> Self {
        let features = rows.x.ncols();
        let mut origin = vec![0.0; features + rows.y.ncols()];
        if intercept {
            let (x_origin, y_origin) = origin.split_at_mut(features);
            let sample = Self::sample(rows);
            for (origin, values) in [(x_origin, rows.x), (y_origin, rows.y)] {
                let Some(&(first, _)) = sample.first() else { break };
                for (origin, column) in origin.iter_mut().zip(values.columns()) {
                    // Measured from a member, so that a constant column becomes exactly zero.
                    let gap = |&(row, share): &(usize, f64)| share * (column[row] - column[first]);
                    *origin = column[first] + sample.iter().map(gap).sum::<f64>();
                }
            }
        }
        Self { intercept, features, origin, absorbed: None }
    }

    /// Without a penalty the levels leave nothing for an intercept to fit.
    pub fn within_levels(sums: LevelSums, intercept: bool, ridge: f64) -> Self {
        let features = sums.features();
        let (origin, absorbed) = sums.finish(intercept, ridge);
        let absorbed = Some(Arc::new(absorbed));
        Self { intercept: intercept && ridge > 0.0, features, origin, absorbed }
    }

    /// The heaviest row of each of a few stretches, with its share of their weight.
    fn sample(rows: &Rows<'_>) -> Vec<(usize, f64)> {
        let stretch = rows.len().div_ceil(16).max(1);
        let heaviest = |start: usize| match rows.weights {
            None => start,
            Some(weights) => (start..rows.len().min(start + stretch))
                .fold(start, |best, row| if weights[row] > weights[best] { row } else { best }),
        };
        let mut sample: Vec<_> = (0..rows.len())
            .step_by(stretch)
            .map(heaviest)
            .map(|row| (row, rows.weight(row)))
            .filter(|&(_, weight)| weight > 0.0)
            .collect();
        let total: f64 = sample.iter().map(|(_, weight)| weight).sum();
        sample.iter_mut().for_each(|(_, weight)| *weight /= total);
        sample
    }

    /// Columns of the design, the intercept's among them.
    pub fn design(&self) -> usize {
        self.features + usize::from(self.intercept)
    }

    pub fn responses(&self) -> usize {
        self.origin.len() - self.features
    }

    pub fn columns(&self) -> usize {
        self.design() + self.responses()
    }

    /// The largest number that is subtracted from each column of a tile.
    pub fn largest_shift(&self, column: usize) -> f64 {
        let shift = self.column_origin(column).abs();
        match (&self.absorbed, column.checked_sub(usize::from(self.intercept))) {
            (Some(absorbed), Some(index)) => {
                let origins = absorbed.origins.iter().skip(index).step_by(self.origin.len());
                origins.fold(shift, |largest, origin| largest.max(origin.abs()))
            }
            _ => shift,
        }
    }

    /// The origin of one of these rows.
    pub fn origin_of(&self, rows: &Rows<'_>, row: usize) -> &[f64] {
        let (width, level) = (self.origin.len(), self.absorbed.as_ref().zip(rows.levels));
        let own = level.and_then(|(absorbed, levels)| {
            absorbed.origins.chunks_exact(width).nth(levels[row] as usize)
        });
        own.unwrap_or(&self.origin)
    }

    /// The origin of each column of a tile.
    pub fn column_origin(&self, column: usize) -> f64 {
        column.checked_sub(usize::from(self.intercept)).map_or(0.0, |index| self.origin[index])
    }
}

fn refuse<S: Serializer>(_: &Option<Arc<Absorbed>>, _: S) -> Result<S::Ok, S::Error> {
    Err(serde::ser::Error::custom("a fit with an absorbed category is saved as a SavedFit"))
}
