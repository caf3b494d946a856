//! The true highest-density region: the smallest set with a given probability.

use lscover::Level;

use super::Areas;
use crate::scenario::Density;

/// Cells along each axis of the grid on which the density is integrated.
const GRID: usize = 1500;

/// The regions of a known density, one for each level.
pub struct Oracle<'a>(Vec<DenseRegion<'a>>);

pub struct DenseRegion<'a> {
    density: &'a dyn Density,
    cutoff: f64,
    /// Each column of the grid: its `x`, and its area within the region.
    columns: Vec<(f64, f64)>,
}

impl<'a> Oracle<'a> {
    pub fn new(density: &'a dyn Density, levels: &[Level]) -> Self {
        let window = density.window();
        let steps = window.map(|(low, high)| (high - low) / GRID as f64);
        let centre = |axis: usize, cell: usize| window[axis].0 + (cell as f64 + 0.5) * steps[axis];
        let values: Vec<f64> = (0..GRID * GRID)
            .map(|i| density.at(centre(0, i / GRID), centre(1, i % GRID)))
            .collect();
        let mut descending = values.clone();
        descending.sort_unstable_by(|a, b| b.total_cmp(a));
        let cell = steps[0] * steps[1];
        let region = |level: &Level| {
            let mut mass = 0.0;
            let cutoff = descending.iter().copied().find(|value| {
                mass += value * cell;
                mass >= level.value()
            });
            let cutoff = cutoff.unwrap_or(0.0);
            let area =
                |column: &[f64]| cell * column.iter().filter(|&&v| v >= cutoff).count() as f64;
            let columns = values.chunks(GRID).enumerate().map(|(i, c)| (centre(0, i), area(c)));
            DenseRegion { density, cutoff, columns: columns.collect() }
        };
        Self(levels.iter().map(region).collect())
    }

    pub fn region(&self, level: usize) -> &DenseRegion<'a> {
        &self.0[level]
    }
}

impl DenseRegion<'_> {
    pub fn contains(&self, x: f64, y: f64) -> bool {
        self.density.at(x, y) >= self.cutoff
    }

    pub fn areas(&self, (left, right): (f64, f64)) -> Areas {
        let within = self.columns.iter().filter(|(x, _)| (left..=right).contains(x));
        Areas {
            whole: self.columns.iter().map(|(_, area)| area).sum(),
            strip: within.map(|(_, area)| area).sum(),
        }
    }
}
