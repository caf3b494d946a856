//! Bins of about equal probability, in which local coverage is measured.

use anyhow::{Result, ensure};

use crate::scenario::Sample;
use crate::study::{BinBy, Cell};

/// The edges come from this many observations, drawn apart from every replicate. So a bin is a
/// fixed function of the row, as a guarantee within it needs.
const DRAWS: usize = 4000;

pub struct Bins {
    by: BinBy,
    features: usize,
    /// A value on an edge is in the bin below.
    pub edges: Vec<f64>,
}

impl Bins {
    pub fn draws(cell: &Cell<'_>) -> usize {
        cell.form.population.map_or(DRAWS, |population| DRAWS.min(population - cell.n))
    }

    /// From the fresh observations of `sample`.
    pub fn new(cell: &Cell<'_>, by: BinBy, sample: &Sample) -> Result<Self> {
        let mut bins = Self { by, features: cell.form.features, edges: Vec::new() };
        let mut values: Vec<f64> = bins.values(sample)?.skip(cell.n).collect();
        values.sort_by(f64::total_cmp);
        let count = cell.study.bin_count();
        bins.edges = (1..count).map(|bin| values[(values.len() - 1) * bin / count]).collect();
        bins.edges.dedup();
        Ok(bins)
    }

    /// The bin of each row.
    pub fn of(&self, sample: &Sample) -> Result<Vec<u32>> {
        let bin = |value: f64| self.edges.iter().filter(|&&edge| edge < value).count() as u32;
        Ok(self.values(sample)?.map(bin).collect())
    }

    fn values<'a>(&self, sample: &'a Sample) -> Result<impl Iterator<Item = f64> + use<'a>> {
        let (all, step) = match self.by {
            BinBy::Feature(feature) => (&sample.x[feature..], self.features),
            BinBy::Spread => (&sample.spreads[..], 1),
        };
        ensure!(!all.is_empty(), "bin_by = \"spread\" needs a column `spread` from the scenario");
        Ok(all.iter().step_by(step).copied())
    }
}
