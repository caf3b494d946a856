//! The volume of a set: on a grid in low dimension, and by importance sampling above.

use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::cell::Cell;
use super::tree::Probe;
use super::{Kernel, KernelSet, Region};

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
        if self.needed == 0 || (self.is_whole_space() && region != Region::Inner) {
            return Volume { value: f64::INFINITY, standard_error: 0.0 };
        }
        // With a floor of 0 only the inner set is bounded, and the cells cannot be drawn around it.
        let (value, standard_error) =
            if self.dimension() <= GRID_DIMENSIONS && !self.is_whole_space() {
                self.on_grid(region, samples.max(16))
            } else {
                self.by_sampling(region, samples.max(16))
            };
        let unit = self.whitening.unit_volume();
        Volume { value: value * unit, standard_error: standard_error * unit }
    }

    fn on_grid(&self, region: Region, samples: usize) -> (f64, f64) {
        let mut cells = vec![Cell::around(self)];
        // Empty cells are dropped as the grid is refined, so an outlier costs few samples.
        for _ in 0..60 * self.dimension() {
            if 3 * cells.len() >= samples {
                break;
            }
            let halves = self.map(cells.len(), |index| {
                cells[index].halves().map(|half| self.holds(half.probe(), region).then_some(half))
            });
            cells = halves.into_iter().flatten().flatten().collect();
        }
        let hits = self.map(cells.len(), |index| {
            let (Cell { centre, half_widths }, mut random) = (&cells[index], stream(index));
            let mut hit = || {
                let draw = |(c, half): (&f64, &f64)| c + half * random.random_range(-1.0..1.0);
                let point: Vec<f64> = centre.iter().zip(half_widths).map(draw).collect();
                usize::from(self.holds(Probe::point(&point), region))
            };
            hit() + hit()
        });
        let size = |cell: &Cell| cell.half_widths.iter().map(|half| 2.0 * half).product();
        let share = cells.first().map_or(0.0, size) / 2.0;
        // One more than were seen, since with few cells on the boundary none may disagree.
        let disagreements = 1 + hits.iter().filter(|&&hits| hits == 1).count();
        (share * hits.iter().sum::<usize>() as f64, share * (disagreements as f64).sqrt())
    }

    fn by_sampling(&self, region: Region, samples: usize) -> (f64, f64) {
        let (count, dimension) = (self.tree.len(), self.dimension() as f64);
        // Draws from one point's Gaussian then land about as far out as the set reaches from it.
        let reach = self.kernel.fades_at(self.floor.max(1e-12));
        let variance = match self.kernel {
            Kernel::Gaussian => (reach / dimension).max(1.0),
            Kernel::Epanechnikov => reach / dimension,
        };
        let mass = count as f64 * (std::f64::consts::TAU * variance).powf(dimension / 2.0);
        let weights = self.map(samples, |sample| {
            let mut random = stream(sample);
            let mut point = self.tree.point(random.random_range(0..count));
            for coordinate in &mut point {
                *coordinate += variance.sqrt() * random.sample::<f64, _>(StandardNormal);
            }
            let (probe, everywhere) = (Probe::point(&point), f64::INFINITY);
            if !self.holds(probe, region) {
                return 0.0;
            }
            mass / self
                .tree
                .sum(probe, Kernel::Gaussian, variance.recip(), everywhere, everywhere)
                .value
        });
        let weights = ndarray::Array1::from(weights);
        (weights.sum() / samples as f64, weights.std(1.0) / (samples as f64).sqrt())
    }
}

fn stream(index: usize) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(index as u64)
}
