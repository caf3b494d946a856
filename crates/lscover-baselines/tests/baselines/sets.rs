//! Kernel sets against their definition and their guarantee.

use lscover::Level;
use lscover_baselines::{Bandwidth, Error, Kernel, KernelSet, Region};
use ndarray::{Array2, ArrayView1, Axis, array, s};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::*;

fn plain_set(points: &Array2<f64>, kernel: Kernel, width: f64, level: Level) -> KernelSet {
    KernelSet::new(points.view(), kernel, Bandwidth::Scalar(width), level).unwrap()
}

fn without(points: &Array2<f64>, left_out: usize) -> Array2<f64> {
    points.select(Axis(0), &(0..points.nrows()).filter(|&i| i != left_out).collect::<Vec<_>>())
}

/// Checks a set against the literal definition, given the inverse of its bandwidth matrix.
fn check_definition(
    points: &Array2<f64>,
    kernel: Kernel,
    bandwidth: Bandwidth,
    inverse: &Array2<f64>,
) {
    let at = |a: ArrayView1<'_, f64>, b: ArrayView1<'_, f64>| {
        let squared = (&a - &b).dot(&inverse.dot(&(&a - &b)));
        if kernel == Kernel::Gaussian { (-squared / 2.0).exp() } else { (1.0 - squared).max(0.0) }
    };
    let density = |z: ArrayView1<'_, f64>| points.rows().into_iter().map(|p| at(z, p)).sum::<f64>();
    let densities: Vec<f64> = points.rows().into_iter().map(density).collect();
    let needed = points.nrows() + 1 - level(0.8).order(points.nrows());
    let floor = lscover::ranking::order_statistic(&mut densities.clone(), needed);

    let set = KernelSet::new(points.view(), kernel, bandwidth, level(0.8)).unwrap();
    let candidates = gaussian(99, points.nrows().max(400), points.ncols()) * 1.3;
    let [inner, exact, outer] = [Region::Inner, Region::Exact, Region::Outer]
        .map(|region| set.contains(candidates.view(), region).unwrap());
    let p_values = set.p_values(candidates.view()).unwrap();
    for (i, z) in candidates.rows().into_iter().enumerate() {
        let own = density(z);
        let below = |&j: &usize| densities[j] + at(z, points.row(j)) <= own + 1.0 + 1e-12;
        let count = (0..points.nrows()).filter(below).count();
        assert_eq!(
            (inner[i], exact[i], outer[i]),
            (own >= floor, count >= needed, own >= floor - 1.0)
        );
        assert_eq!(p_values[i], (1 + count) as f64 / (1 + points.nrows()) as f64);
        assert!(inner[i] <= exact[i] && exact[i] <= outer[i]);
    }
    assert!(inner != outer && exact.contains(&true) && exact.contains(&false));
}

#[test]
fn the_three_sets_and_the_p_values_match_the_definition() {
    for (kernel, unit) in [(Kernel::Gaussian, 0.3_f64), (Kernel::Epanechnikov, 0.9)] {
        for (count, dimension) in [(30, 1), (99, 2), (700, 2), (1600, 2), (99, 1), (500, 4)] {
            let width = unit * (dimension as f64 / 2.0).max(1.0);
            let inverse = Array2::eye(dimension) / (width * width);
            check_definition(
                &gaussian(1, count, dimension),
                kernel,
                Bandwidth::Scalar(width),
                &inverse,
            );
        }
        let (points, square) = (gaussian(2, 300, 2), unit * unit);
        let per_axis = Bandwidth::PerAxis(vec![unit, 2.0 * unit]);
        check_definition(&points, kernel, per_axis, &(array![[1.0, 0.0], [0.0, 0.25]] / square));
        let matrix = Bandwidth::Matrix(array![[2.0, 1.0], [1.0, 1.0]] * square);
        check_definition(&points, kernel, matrix, &(array![[1.0, -1.0], [-1.0, 2.0]] / square));
    }
}

/// Lattices, twins, far outliers and large means.
fn hostile(seed: u64) -> Array2<f64> {
    let (count, dimension) = (3 + seed as usize % 20, 1 + seed as usize % 3);
    let points = gaussian(seed, count, dimension);
    let points = match seed % 4 {
        0 => points.round() * 0.1,
        1 => Array2::from_shape_fn((count, dimension), |(i, j)| [i % 4, i / 4, 0][j] as f64 * 0.1),
        2 => points.select(Axis(0), &(0..count).map(|i| i / 2).collect::<Vec<_>>()) * 0.2,
        _ => points.mapv(|value| 0.1 / value.powi(3)),
    };
    points + if seed.is_multiple_of(7) { 1e6 } else { 0.0 }
}

/// `build` makes a set from the points without one of them.
fn assert_counting_test(
    points: &Array2<f64>,
    held_out: &[usize],
    build: impl Fn(usize, Level) -> KernelSet,
) {
    let count = held_out.len();
    for k in 1..count {
        let missed = |&&i: &&usize| {
            let (set, own) = (
                build(i, Level::ratio(k as u64, count as u64).unwrap()),
                points.slice(s![i..=i, ..]),
            );
            let inside = set.contains(own, Region::Exact).unwrap()[0];
            assert!(inside <= set.contains(own, Region::Outer).unwrap()[0]);
            assert_eq!(
                inside,
                (set.p_values(own).unwrap()[0] * count as f64).round() as usize > count - k
            );
            !inside
        };
        assert!(held_out.iter().filter(missed).count() <= count - k, "order {k} of {points}");
    }
}

#[test]
fn fixed_bandwidths_pass_the_counting_test_on_ties() {
    for seed in 0..150 {
        let (points, width) = (hostile(seed), [0.1, 0.2, 0.35][seed as usize / 3 % 3]);
        let everyone: Vec<usize> = (0..points.nrows()).collect();
        for kernel in KERNELS {
            assert_counting_test(&points, &everyone, |i, level| {
                plain_set(&without(&points, i), kernel, width, level)
            });
        }
    }
}

#[test]
fn tuned_bandwidths_pass_the_counting_test() {
    let candidates = [0.12, 0.3].map(Bandwidth::Scalar);
    for seed in [4, 6, 9, 10, 11, 13] {
        let (points, kernel) = (hostile(seed), KERNELS[seed as usize % 2]);
        let everyone: Vec<usize> = (0..points.nrows()).collect();
        assert_counting_test(&points, &everyone, |i, level| {
            KernelSet::tuned_by_bonferroni(without(&points, i).view(), kernel, &candidates, level)
                .unwrap()
        });

        // The tuning half stays put, while the last point trades places with each of the others.
        let last = points.nrows() - 1;
        let mut order: Vec<usize> = (0..last).collect();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let exchangeable = [&order[last / 2..], &[last]].concat();
        assert_counting_test(&points, &exchangeable, |i, level| {
            let rest: Vec<usize> = (0..last).map(|j| if j == i { last } else { j }).collect();
            KernelSet::tuned_by_split(
                points.select(Axis(0), &rest).view(),
                kernel,
                None,
                level,
                seed,
            )
            .unwrap()
        });
    }
}

#[test]
fn tuning_avoids_bandwidths_that_are_far_off() {
    let clusters =
        gaussian(0, 600, 2) + Array2::from_shape_fn((600, 2), |(i, _)| (i % 2) as f64 * 12.0);
    let candidates = [0.02, 0.8, 30.0].map(Bandwidth::Scalar);
    let (points, kernel) = (clusters.view(), Kernel::Gaussian);
    let split =
        KernelSet::tuned_by_split(points, kernel, Some(&candidates), level(0.9), 0).unwrap();
    let bonferroni =
        KernelSet::tuned_by_bonferroni(points, kernel, &candidates, level(0.9)).unwrap();
    assert_eq!([split.bandwidth(), bonferroni.bandwidth()], [&candidates[1]; 2]);
    assert_eq!([split.coverage(), bonferroni.coverage()], [271.0 / 301.0, 541.0 / 601.0]);
}

/// With nineteen points at the origin and one at a distance `r`, only that one has to be outscored,
/// and the exact set is the ball of radius `r`.
fn ball(dimension: usize, radius: f64, kernel: Kernel, width: f64) -> KernelSet {
    let mut points = Array2::zeros((20, dimension));
    points[(0, 0)] = radius;
    plain_set(&points, kernel, width, level(0.95))
}

#[test]
fn volumes_lie_within_their_error_of_a_ball() {
    use std::f64::consts::PI;
    let unit_balls =
        [(1, 2.0), (2, PI), (3, 4.0 * PI / 3.0), (4, PI * PI / 2.0), (6, PI.powi(3) / 6.0)];
    for (dimension, unit_ball) in unit_balls {
        for (kernel, width) in [(Kernel::Gaussian, 0.5), (Kernel::Epanechnikov, 2.0)] {
            let set = ball(dimension, 1.5, kernel, width);
            let volume = set.volume(Region::Exact, 20_000);
            let error = volume.value - unit_ball * 1.5_f64.powi(dimension as i32);
            assert!(error.abs() < 4.0 * volume.standard_error, "{dimension}: {volume:?}");
            assert!(volume.standard_error < 0.03 * volume.value, "{dimension}: {volume:?}");
            assert!(set.volume(Region::Inner, 2000).value < set.volume(Region::Outer, 2000).value);
        }
    }
}

#[test]
fn the_cost_supremum_over_a_disc_is_known() {
    let supremum = ball(2, 1.5, Kernel::Gaussian, 0.5).cost_supremum(0.3, -2.0).unwrap();
    let ratio = supremum / (0.3 + 1.5 * 5_f64.sqrt()).powi(2);
    assert!((1.0..1.0001).contains(&ratio), "{ratio}");
}

#[test]
fn no_point_of_a_tilted_set_passes_its_supremum() {
    let points = gaussian(3, 99, 2) + 5.0;
    let bandwidth = Bandwidth::Matrix(array![[0.2, -0.1], [-0.1, 0.3]]);
    let set = KernelSet::new(points.view(), Kernel::Gaussian, bandwidth, level(0.9)).unwrap();
    let grid =
        Array2::from_shape_fn((640_000, 2), |(i, j)| 1.0 + [i / 800, i % 800][j] as f64 * 0.01);
    let inside = set.contains(grid.view(), Region::Exact).unwrap();
    let costs = grid.rows().into_iter().zip(inside).filter(|(_, inside)| *inside);
    let greatest = costs.map(|(z, _)| (z[1] - 1.0 - 0.7 * z[0]).powi(2)).fold(0.0, f64::max);
    let ratio = set.cost_supremum(1.0, 0.7).unwrap() / greatest;
    assert!((1.0..1.005).contains(&ratio), "{ratio}");
}

#[test]
fn isolated_or_few_points_give_the_whole_space() {
    let far = array![[1e308, -1e308]];
    let isolated = ball(2, 5.0, Kernel::Epanechnikov, 1.0);
    for set in [&isolated, &plain_set(&gaussian(0, 18, 2), Kernel::Gaussian, 1.0, level(0.95))] {
        assert!(set.is_whole_space() && set.contains(far.view(), Region::Exact).unwrap()[0]);
        assert_eq!(set.volume(Region::Exact, 100).value, f64::INFINITY);
        assert_eq!(set.cost_supremum(0.0, 1.0), Ok(f64::INFINITY));
    }
    assert!(isolated.volume(Region::Inner, 100).value.is_finite());
    assert!(!ball(2, 1.0, Kernel::Gaussian, 0.5).contains(far.view(), Region::Outer).unwrap()[0]);
}

#[test]
fn bad_input_gives_typed_errors() {
    let failure = |points: Array2<f64>, bandwidth| {
        KernelSet::new(points.view(), Kernel::Gaussian, bandwidth, level(0.5)).unwrap_err()
    };
    let (points, unit) = (gaussian(0, 5, 2), Bandwidth::Scalar(1.0));
    assert_eq!(failure(Array2::zeros((0, 2)), unit.clone()), Error::TooFew { needed: 1, found: 0 });
    assert_eq!(failure(Array2::zeros((3, 0)), unit.clone()), Error::NoCoordinates);
    let message = failure(Array2::zeros((30, 50_000)), unit.clone()).to_string();
    assert_eq!(message, "expected at most 1000 coordinates a point, found 50000");
    let message = failure(array![[0.0, f64::INFINITY]], unit).to_string();
    assert_eq!(message, "expected a finite number at row 0, column 1, found inf");
    let matrices = [array![[1.0, 2.0], [2.0, 1.0]], array![[1.0, 0.5], [0.0, 1.0]]];
    let scalars = [0.0, -1.0, f64::NAN, f64::INFINITY].map(Bandwidth::Scalar);
    for bandwidth in scalars.into_iter().chain(matrices.map(Bandwidth::Matrix)) {
        assert_eq!(failure(points.clone(), bandwidth), Error::Bandwidth);
    }
    assert!(matches!(
        failure(points.clone(), Bandwidth::PerAxis(vec![1.0])),
        Error::Dimension { .. }
    ));
    assert_eq!(failure(points.clone(), Bandwidth::Scalar(1e-200)), Error::Overflow);
    let set = plain_set(&points, Kernel::Gaussian, 1.0, level(0.5));
    assert!(set.contains(gaussian(0, 1, 3).view(), Region::Exact).is_err());
    let none = KernelSet::tuned_by_bonferroni(points.view(), Kernel::Gaussian, &[], level(0.5));
    assert_eq!(none.unwrap_err(), Error::NoCandidates);
}

#[test]
fn a_gaussian_set_stays_bounded_around_points_whose_neighbours_add_less_than_rounding() {
    // The last point's support is exp(−200), so the set reaches 20 bandwidths from any other.
    let points = ndarray::array![[0.0], [15.0], [35.0]];
    let set = plain_set(&points, Kernel::Gaussian, 1.0, level(0.75));
    let candidates = ndarray::array![[-19.99], [-20.01], [100.0]];
    assert_eq!(set.contains(candidates.view(), Region::Exact).unwrap(), [true, false, false]);
    assert_eq!(set.p_values(candidates.view()).unwrap(), [0.5, 0.25, 0.25]);
}

#[test]
fn a_ball_much_narrower_than_the_kernel_has_its_volume_in_high_dimension() {
    // The 60 points ±eᵢ lie on the set's edge, which so wide a kernel makes the unit sphere.
    let points =
        Array2::from_shape_fn((60, 30), |(i, j)| if i / 2 == j { [1.0, -1.0][i % 2] } else { 0.0 });
    let found =
        plain_set(&points, Kernel::Gaussian, 10.0, level(0.9)).volume(Region::Inner, 40_000);
    let ball: f64 = (1..=15).map(|half| std::f64::consts::PI / f64::from(half)).product();
    assert!(
        (found.value - ball).abs() < 4.0 * found.standard_error
            && found.standard_error < 0.25 * ball,
        "{found:?}, {ball}"
    );
}
