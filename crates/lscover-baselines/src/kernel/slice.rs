//! The values of the last coordinate that a set holds, once the others are given.

use ndarray::{ArrayView1, ArrayView2};

use super::cell::Cell;
use super::density::check_finite;
use super::set::{KernelSet, Region};
use crate::error::{Error, Result};

/// In bandwidths: the widest gap that may be filled, and the most by which an end lies too far out.
const GAP: f64 = 0.5;
const PRECISION: f64 = 1e-3;
/// A piece wider than this many cells, as around a far outlier, is searched for wider gaps only.
const MAX_CELLS: usize = 4096;

impl KernelSet {
    /// For each row of `x`, the disjoint intervals of `y`, in order, for which `(x, y)` is in the
    /// region. There may be none.
    ///
    /// They err outward, and so keep the guarantee: ends by about a thousandth of a bandwidth, and
    /// a gap under a bandwidth wide may be filled. Fails unless `x` lacks just the last coordinate.
    pub fn slices(&self, x: ArrayView2<'_, f64>, region: Region) -> Result<Vec<Vec<(f64, f64)>>> {
        self.check_features(x)?;
        Ok(self.density.map(x.nrows(), |row| self.slice(x.row(row), region)))
    }

    pub(super) fn check_features(&self, x: ArrayView2<'_, f64>) -> Result<()> {
        let (expected, found) = (self.dimension() - 1, x.ncols());
        if found != expected {
            return Err(Error::Dimension { what: "features", expected, found });
        }
        check_finite(x)
    }

    pub(super) fn slice(&self, x: ArrayView1<'_, f64>, region: Region) -> Vec<(f64, f64)> {
        if self.is_everything(region) {
            return vec![(f64::NEG_INFINITY, f64::INFINITY)];
        }
        // Whitening is triangular, so a slice is still a line along the last axis.
        let (whitened, last) = (self.density.whiten(x), x.len());
        let mut line = Cell::around(self);
        line.centre[..last].copy_from_slice(&whitened);
        line.half_widths[..last].fill(0.0);

        let mut cells = vec![line];
        while cells.len() <= MAX_CELLS && cells.first().is_some_and(|cell| width(cell) > GAP) {
            let halves = cells.iter().flat_map(Cell::halves);
            cells = halves.filter(|half| self.holds(half.probe(), region)).collect();
        }
        let whitening = &self.density.whitening;
        let shift: f64 = (0..last).map(|j| whitening.root[(last, j)] * whitened[j]).sum();
        let y = |at: f64| whitening.centre[last] + shift + whitening.root[(last, last)] * at;
        let touch = |a: &Cell, b: &Cell| b.centre[last] - a.centre[last] < 1.5 * width(a);
        let piece = |run: &[Cell]| {
            let low = run.iter().find_map(|cell| self.end(cell, region, -1.0))?;
            let high = run.iter().rev().find_map(|cell| self.end(cell, region, 1.0))?;
            Some((y(low).next_down(), y(high).next_up()))
        };
        cells.chunk_by(touch).filter_map(piece).collect()
    }

    /// The farthest that the set may reach within a cell: upward if `side` is 1, downward if −1.
    fn end(&self, cell: &Cell, region: Region, side: f64) -> Option<f64> {
        let centre = cell.centre[cell.centre.len() - 1];
        if width(cell) <= PRECISION.max(1e-9 * centre.abs()) {
            return Some(centre + side * width(cell));
        }
        let [lower, upper] = cell.halves();
        let outer_first = if side < 0.0 { [lower, upper] } else { [upper, lower] };
        let mut possible = outer_first.iter().filter(|half| self.holds(half.probe(), region));
        possible.find_map(|half| self.end(half, region, side))
    }
}

fn width(cell: &Cell) -> f64 {
    2.0 * cell.half_widths[cell.half_widths.len() - 1]
}
