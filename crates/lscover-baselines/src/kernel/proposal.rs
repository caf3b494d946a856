//! The distribution from which a volume is estimated in high dimension.

use std::f64::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::density::FAINTEST;
use super::set::{KernelSet, Region};
use super::shape::Kernel;
use super::tree::Probe;

/// Trial draws, which choose the noise and are then set aside.
pub(super) const PILOT: usize = 128;

/// An even mixture of the points and of one Gaussian with their moments, both plus noise. The first
/// follows any shape; the second fills the hollow that points leave in high dimension.
pub(super) struct Proposal<'a> {
    set: &'a KernelSet,
    /// The points' mean and variance on each axis.
    moments: Vec<(f64, f64)>,
    /// The noise's variance.
    noise: f64,
}

impl<'a> Proposal<'a> {
    /// With the widest noise at which two in five trial draws land in the region. Draws lie on a thin
    /// shell, and a wider one would miss the region altogether.
    pub fn fitted_to(set: &'a KernelSet, region: Region) -> Self {
        let reach = set
            .density
            .kernel
            .fades_at(0.5 * set.floor.max(FAINTEST) / set.density.tree.len() as f64);
        let mut proposal = Self {
            set,
            moments: set.density.tree.moments(),
            noise: reach / set.dimension() as f64,
        };
        for _ in 0..100 {
            let hits = set
                .density
                .map(PILOT, |sample| set.holds(Probe::point(&proposal.draw(sample)), region));
            let share =
                |half: usize| hits.iter().skip(half).step_by(2).filter(|&&hit| hit).count() * 2;
            if 5 * share(0).max(share(1)) >= 2 * PILOT {
                break;
            }
            proposal.noise *= 0.8;
        }
        proposal
    }

    /// Even samples come from the points, and odd ones from the Gaussian.
    pub fn draw(&self, sample: usize) -> Vec<f64> {
        let (mut random, tree) = (stream(sample), &self.set.density.tree);
        let mut point = tree.point(random.random_range(0..tree.len()));
        for (coordinate, &(mean, variance)) in point.iter_mut().zip(&self.moments) {
            let (centre, variance) =
                if sample.is_multiple_of(2) { (*coordinate, 0.0) } else { (mean, variance) };
            *coordinate =
                centre + (variance + self.noise).sqrt() * random.sample::<f64, _>(StandardNormal);
        }
        point
    }

    pub fn density(&self, point: &[f64]) -> f64 {
        let (tree, all) = (&self.set.density.tree, f64::INFINITY);
        let near =
            tree.sum(Probe::point(point), Kernel::Gaussian, self.noise.recip(), all, all).value;
        let mass = tree.len() as f64 * (TAU * self.noise).powf(point.len() as f64 / 2.0);
        let along = |(coordinate, (mean, variance)): (&f64, &(f64, f64))| {
            let variance = variance + self.noise;
            (coordinate - mean).powi(2) / variance + (TAU * variance).ln()
        };
        let broad = (-0.5 * point.iter().zip(&self.moments).map(along).sum::<f64>()).exp();
        (near / mass).midpoint(broad)
    }
}

pub(super) fn stream(index: usize) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(index as u64)
}
