//! Boxes in whitened coordinates, which the searches over a set cut in halves.

use super::density::FAINTEST;
use super::set::KernelSet;
use super::tree::{Probe, widest};

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub centre: Vec<f64>,
    pub half_widths: Vec<f64>,
}

impl Cell {
    /// A box around every region that is not the whole space.
    pub fn around(set: &KernelSet) -> Self {
        let reach = set
            .density
            .kernel
            .fades_at(0.5 * set.floor.max(FAINTEST) / set.density.tree.len() as f64)
            .sqrt();
        let axis = |&(low, high): &(f64, f64)| (low.midpoint(high), (high - low) / 2.0 + reach);
        let (centre, half_widths) = set.density.tree.extents().iter().map(axis).unzip();
        Self { centre, half_widths }
    }

    pub fn probe(&self) -> Probe<'_> {
        Probe { centre: &self.centre, half_widths: &self.half_widths, except: None }
    }

    pub fn halves(&self) -> [Self; 2] {
        let axis = widest(self.half_widths.iter().copied());
        [-1.0, 1.0].map(|side| {
            let mut half = self.clone();
            half.half_widths[axis] /= 2.0;
            half.centre[axis] += side * half.half_widths[axis];
            half
        })
    }
}
