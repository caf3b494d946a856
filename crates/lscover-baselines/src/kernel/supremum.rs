//! The greatest cost of a fitted line over a set in the plane, by branch and bound.

use std::collections::BinaryHeap;

use super::cell::Cell;
use super::set::{KernelSet, Region};
use super::tree::Probe;
use crate::{Error, Result};

/// The search stops when its bounds on the distance agree to this.
const TOLERANCE: f64 = 5e-5;
/// Past this many cells it gives the upper bound that it has, which is still a valid threshold.
const MAX_CELLS: usize = 100_000;

impl KernelSet {
    /// The supremum of `(y − intercept − slope × x)²` over the exact set: a threshold with the
    /// set's guarantee, for any line. It is an upper bound, within 10⁻⁴ of the supremum relatively.
    ///
    /// Fails unless the set is in the plane and the line is finite.
    pub fn cost_supremum(&self, intercept: f64, slope: f64) -> Result<f64> {
        if self.dimension() != 2 {
            return Err(Error::Dimension { what: "a set", expected: 2, found: self.dimension() });
        }
        super::density::check_finite(ndarray::aview2(&[[intercept, slope]]))?;
        if self.is_whole_space() {
            return Ok(f64::INFINITY);
        }
        // The residual is linear in the whitened coordinates.
        let (root, centre) = (&self.density.whitening.root, &self.density.whitening.centre);
        let gradient = [root[(1, 0)] - slope * root[(0, 0)], root[(1, 1)]];
        let offset = centre[1] - intercept - slope * centre[0];
        let distance = |at: &[f64]| (offset + gradient[0] * at[0] + gradient[1] * at[1]).abs();
        let ceiling = |cell: &Cell| {
            let spread = gradient.iter().zip(&cell.half_widths).map(|(g, half)| g.abs() * half);
            distance(&cell.centre) + spread.sum::<f64>()
        };

        let mut cells = vec![Cell::around(self)];
        // The bits of numbers that are not negative sort as the numbers do.
        let mut queue = BinaryHeap::from([(ceiling(&cells[0]).to_bits(), 0)]);
        let mut attained = 0.0_f64;
        let farthest = loop {
            let Some((top, index)) = queue.pop() else { break attained };
            let top = f64::from_bits(top);
            if top <= attained * (1.0 + TOLERANCE) || cells.len() > MAX_CELLS {
                break top.max(attained);
            }
            if !self.holds(cells[index].probe(), Region::Exact) {
                continue;
            }
            let at_centre = distance(&cells[index].centre);
            if at_centre > attained && self.holds(Probe::point(&cells[index].centre), Region::Exact)
            {
                attained = at_centre;
            }
            // A cell this small that may hold a tie is as good as attained.
            if top <= at_centre * (1.0 + 1e-4 * TOLERANCE) {
                break top;
            }
            for half in cells[index].halves() {
                queue.push((ceiling(&half).to_bits(), cells.len()));
                cells.push(half);
            }
        };
        let terms = farthest + centre[1].abs() + intercept.abs() + (slope * centre[0]).abs();
        Ok((farthest + 16.0 * f64::EPSILON * terms).powi(2))
    }
}
