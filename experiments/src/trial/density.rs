//! The true highest-density region: the smallest set with a given probability.

use lscover::Level;

use super::outcome::Areas;
use crate::scenario::Density;

/// Cells along each axis of the grid on which the density is integrated.
const GRID: usize = 1500;

/// The regions of a known density, one for each level.
pub struct Oracle<'a>(Vec<DenseRegion<'a>>);

pub struct DenseRegion<'a> {
    density: &'a dyn Density,
    cutoff: f64,
    /// Each column of the grid: its `x`, and the intervals of `y` within the region.
    columns: Vec<(f64, Vec<(f64, f64)>)>,
    column_width: f64,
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
            let pieces = |column: &[f64]| {
                let inside: Vec<bool> = column.iter().map(|&value| value >= cutoff).collect();
                runs(&inside, |edge| window[1].0 + edge as f64 * steps[1])
            };
            let columns = values.chunks(GRID).enumerate().map(|(i, c)| (centre(0, i), pieces(c)));
            DenseRegion { density, cutoff, columns: columns.collect(), column_width: steps[0] }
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

    /// The slice through the nearest column.
    pub fn slice(&self, x: f64) -> Vec<(f64, f64)> {
        let nearest = self.columns.partition_point(|(at, _)| at + self.column_width / 2.0 < x);
        self.columns[nearest.min(GRID - 1)].1.clone()
    }

    pub fn areas(&self, strip: (f64, f64)) -> Areas {
        let area = |(left, right): (f64, f64)| {
            let within = self.columns.iter().filter(|(x, _)| (left..=right).contains(x));
            let lengths = within.flat_map(|(_, pieces)| pieces).map(|(low, high)| high - low);
            self.column_width * lengths.sum::<f64>()
        };
        Areas { whole: area((f64::MIN, f64::MAX)), strip: area(strip) }
    }
}

/// The ends of each run of cells that are inside, given where each edge between cells lies.
pub fn runs(inside: &[bool], at: impl Fn(usize) -> f64) -> Vec<(f64, f64)> {
    let mut end = 0;
    let piece = |run: &[bool]| {
        end += run.len();
        run[0].then(|| (at(end - run.len()), at(end)))
    };
    inside.chunk_by(|a, b| a == b).filter_map(piece).collect()
}
