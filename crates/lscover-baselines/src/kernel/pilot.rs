//! A pilot: a few points, chosen by position, that may choose a bandwidth and are then not ranked.

use lscover::Level;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::shape::{Bandwidth, Kernel, exp_of_negative};

/// The pilot is a fifth of the points, but no more than this.
const MOST: usize = 200;

pub(super) struct Pilot {
    pub points: Array2<f64>,
    /// For each of all the points, whether it is in the pilot.
    pub is_member: Vec<bool>,
}

impl Pilot {
    /// It shrinks to leave the points that `level` needs, but never below the two that give a scale.
    pub fn draw(points: ArrayView2<'_, f64>, level: Level, seed: u64) -> Self {
        let count = points.nrows();
        let spare = count.saturating_sub(level.least_observations() as usize);
        let size = (count / 5).min(spare).clamp(2, MOST).min(count);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let members = rand::seq::index::sample(&mut random, count, size).into_vec();
        let mut is_member = vec![false; count];
        members.iter().for_each(|&row| is_member[row] = true);
        Self { points: points.select(Axis(0), &members), is_member }
    }

    /// Scott's rule, for all the points.
    pub fn bandwidth(&self, kernel: Kernel) -> Bandwidth {
        Bandwidth::PerAxis(scott(self.points.view(), self.is_member.len(), kernel).to_vec())
    }

    /// Scott's rule is too wide along a response that the features explain. This scales the
    /// features' widths and the response's apart, to best predict each response from the others.
    pub fn regression_bandwidth(&self, kernel: Kernel) -> Bandwidth {
        let (size, last) = (self.points.nrows(), self.points.ncols() - 1);
        let scaled = &self.points / &scott(self.points.view(), size, Kernel::Gaussian);
        let gap = |i: usize, j: usize, axis: usize| (scaled[(i, axis)] - scaled[(j, axis)]).powi(2);
        let in_x = Array2::from_shape_fn((size, size), |(i, j)| match i == j {
            true => f64::INFINITY,
            false => (0..last).map(|axis| gap(i, j, axis)).sum(),
        });
        let in_y = Array2::from_shape_fn((size, size), |(i, j)| gap(i, j, last));
        let kernels = |squares: &Array2<f64>, width: f64| {
            (width, squares.mapv(|square| exp_of_negative(0.5 * square / (width * width))))
        };
        let along_y = [1.4, 1.0, 0.7, 0.5, 0.35, 0.25, 0.12].map(|width| kernels(&in_y, width));
        let mut best = (f64::NEG_INFINITY, 1.0, 1.0);
        for (x_width, near) in [1.0, 2.0, 0.7, 0.5, 0.3].map(|width| kernels(&in_x, width)) {
            let totals = near.sum_axis(Axis(1));
            for (y_width, alike) in &along_y {
                let density = |i: usize| near.row(i).dot(&alike.row(i)) / totals[i] / y_width;
                let mut logs: Vec<f64> = (0..size).map(|i| density(i).ln()).collect();
                logs.sort_by(f64::total_cmp);
                // A band may miss a few points, so the least likely must not widen it.
                let likelihood: f64 = logs[size / 20..].iter().sum();
                if likelihood > best.0 {
                    best = (likelihood, x_width, *y_width);
                }
            }
        }
        let mut widths = scott(self.points.view(), self.is_member.len(), kernel);
        widths.indexed_iter_mut().for_each(|(i, w)| *w *= if i < last { best.1 } else { best.2 });
        Bandwidth::PerAxis(widths.to_vec())
    }
}

/// Scott's rule for `count` points that are spread as these are.
pub(super) fn scott(points: ArrayView2<'_, f64>, count: usize, kernel: Kernel) -> Array1<f64> {
    let dimension = points.ncols() as f64;
    let rule = (count as f64).powf(-1.0 / (dimension + 4.0))
        * match kernel {
            Kernel::Gaussian => 1.0,
            // The radius at which it has the Gaussian's variance.
            Kernel::Epanechnikov => (dimension + 4.0).sqrt(),
        };
    // An axis on which the points agree still has the scale of their value.
    let scale = |axis: ndarray::ArrayView1<'_, f64>| {
        [axis.std(0.0), axis[0].abs()].into_iter().find(|&scale| scale > 0.0).unwrap_or(1.0)
    };
    points.map_axis(Axis(0), scale) * rule
}
