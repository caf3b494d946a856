//! The volume of a set: on a grid in low dimension, and by importance sampling above.

use std::ops::RangeInclusive;

use rand::Rng;

use super::cell::Cell;
use super::proposal::{PILOT, Proposal, stream};
use super::set::{KernelSet, Region};
use super::tree::Probe;

/// The highest dimension in which a grid beats sampling.
const GRID_DIMENSIONS: usize = 3;

/// An unbiased estimate of a volume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    /// The estimate; infinite for the whole space.
    pub value: f64,
    /// Its standard error.
    pub standard_error: f64,
}

impl KernelSet {
    /// The volume of a region, from about `samples` tests of membership. The draws are seeded, so
    /// the same call gives the same estimate.
    ///
    /// Up to three dimensions it tests two random points in each cell of a grid over the set; 4,000
    /// samples give about 0.3% in the plane. Above, it draws from a widened density estimate.
    pub fn volume(&self, region: Region, samples: usize) -> Volume {
        self.volumes_within(region, samples, [(f64::MIN, f64::MAX)])[0]
    }

    /// As [`Self::volume`], of the parts whose first coordinate lies in each of `ranges`, from the
    /// same draws. Every part of the whole space counts as infinite.
    pub fn volumes_within<const K: usize>(
        &self,
        region: Region,
        samples: usize,
        ranges: [(f64, f64); K],
    ) -> [Volume; K] {
        if self.is_everything(region) {
            return [Volume { value: f64::INFINITY, standard_error: 0.0 }; K];
        }
        let (origin, scale) =
            (self.density.whitening.centre[0], self.density.whitening.root[(0, 0)]);
        let ranges = ranges.map(|(low, high)| (low - origin) / scale..=(high - origin) / scale);
        // With a floor of 0 only the inner set is bounded, and the cells cannot be drawn around it.
        let estimates = if self.dimension() <= GRID_DIMENSIONS && !self.is_whole_space() {
            self.on_grid(region, samples.max(16), ranges)
        } else {
            self.by_sampling(region, samples.max(16), ranges)
        };
        let unit = self.density.whitening.unit_volume();
        estimates.map(|(value, error)| Volume { value: value * unit, standard_error: error * unit })
    }

    fn on_grid<const K: usize>(
        &self,
        region: Region,
        samples: usize,
        ranges: [RangeInclusive<f64>; K],
    ) -> [(f64, f64); K] {
        let mut cells = vec![Cell::around(self)];
        // Empty cells are dropped as the grid is refined, so an outlier costs few samples.
        for _ in 0..60 * self.dimension() {
            if 3 * cells.len() >= samples {
                break;
            }
            let halves = self.density.map(cells.len(), |index| {
                cells[index].halves().map(|half| self.holds(half.probe(), region).then_some(half))
            });
            cells = halves.into_iter().flatten().flatten().collect();
        }
        let hits = self.density.map(cells.len(), |index| {
            let (Cell { centre, half_widths }, mut random) = (&cells[index], stream(index));
            let mut hit = || {
                let draw = |(c, half): (&f64, &f64)| c + half * random.random_range(-1.0..1.0);
                let point: Vec<f64> = centre.iter().zip(half_widths).map(draw).collect();
                self.holds(Probe::point(&point), region).then_some(point[0])
            };
            [hit(), hit()]
        });
        let size = |cell: &Cell| cell.half_widths.iter().map(|half| 2.0 * half).product();
        let share = cells.first().map_or(0.0, size) / 2.0;
        ranges.map(|range| {
            let count = |pair: &[Option<f64>; 2]| {
                pair.iter().flatten().filter(|at| range.contains(at)).count()
            };
            // One more than were seen, since with few cells on the boundary none may disagree.
            let disagreements = 1 + hits.iter().filter(|pair| count(pair) == 1).count();
            (
                share * hits.iter().map(count).sum::<usize>() as f64,
                share * (disagreements as f64).sqrt(),
            )
        })
    }

    fn by_sampling<const K: usize>(
        &self,
        region: Region,
        samples: usize,
        ranges: [RangeInclusive<f64>; K],
    ) -> [(f64, f64); K] {
        let proposal = Proposal::fitted_to(self, region);
        let draws = self.density.map(samples, |sample| {
            let point = proposal.draw(PILOT + sample);
            let is_inside = self.holds(Probe::point(&point), region);
            (point[0], if is_inside { proposal.density(&point).recip() } else { 0.0 })
        });
        ranges.map(|range| {
            let weight = |(at, weight): &(f64, f64)| if range.contains(at) { *weight } else { 0.0 };
            let weights: ndarray::Array1<f64> = draws.iter().map(weight).collect();
            (weights.sum() / samples as f64, weights.std(1.0) / (samples as f64).sqrt())
        })
    }
}
