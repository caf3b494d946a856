//! Slices, bands, and the bandwidths that a pilot chooses.

use lscover_baselines::{Bandwidth, Kernel, KernelBand, KernelSet, Region, Validity};
use ndarray::{Array2, Axis, array, s};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::*;

fn holds(pieces: &[(f64, f64)], y: f64) -> bool {
    pieces.iter().any(|&(low, high)| (low..=high).contains(&y))
}

/// For each of the first `count` rows outside the pilot of seed 0, and for the row after them: all
/// the rows without it, the last one taking its place so that the pilot stays as it is.
fn hold_outs(points: &Array2<f64>) -> impl Iterator<Item = (Array2<f64>, Array2<f64>)> {
    let last = points.nrows() - 1;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let pilot = rand::seq::index::sample(&mut random, last, last / 5).into_vec();
    (0..=last).filter(move |i| !pilot.contains(i)).map(move |i| {
        let rest: Vec<usize> = (0..last).map(|j| if j == i { last } else { j }).collect();
        (points.select(Axis(0), &rest), points.select(Axis(0), &[i]))
    })
}

#[test]
fn a_slice_holds_the_set_s_members_and_little_else() {
    let branches = Array2::from_shape_fn((200, 2), |(i, j)| (i % 2 * j) as f64 * 12.0);
    let points = gaussian(1, 200, 2) + branches;
    let tilted = Bandwidth::Matrix(array![[1.0, 0.4], [0.4, 1.0]]);
    for (kernel, bandwidth) in KERNELS.into_iter().zip([Bandwidth::Scalar(0.6), tilted]) {
        let set = KernelSet::new(points.view(), kernel, bandwidth, level(0.8)).unwrap();
        let slices = set.slices(array![[0.3], [-0.5], [40.0]].view(), Region::Exact).unwrap();
        assert_eq!(slices.iter().map(Vec::len).collect::<Vec<_>>(), [2, 2, 0]);
        for (x, pieces) in [0.3, -0.5].into_iter().zip(&slices) {
            let line = Array2::from_shape_fn((20_000, 2), |(i, j)| [x, i as f64 / 1e3 - 4.0][j]);
            let inside = set.contains(line.view(), Region::Exact).unwrap();
            let pairs = || line.column(1).into_iter().zip(&inside);
            assert!(pairs().all(|(&y, &is_inside)| is_inside <= holds(pieces, y)));
            assert!(pairs().filter(|&(&y, &is_inside)| is_inside != holds(pieces, y)).count() < 12);
        }
    }
}

#[test]
fn a_local_band_passes_the_counting_test_in_each_bin_and_a_marginal_one_only_overall() {
    // The spread grows steeply with the first feature, and rounding makes ties.
    let mut points = (gaussian(2, 201, 3) * 8.0).round() / 8.0;
    points.rows_mut().into_iter().for_each(|mut row| row[2] *= (1.5 * row[0]).exp());
    let mut counts = std::collections::BTreeMap::<usize, [usize; 3]>::new();
    for (rest, own) in hold_outs(&points) {
        let (x, y, new) = (rest.slice(s![.., ..2]), rest.column(2), own.slice(s![.., ..2]));
        let bands = [Validity::Local, Validity::Marginal].map(|validity| {
            KernelBand::new(x, y, Kernel::Gaussian, None, level(0.8), validity, 0).unwrap()
        });
        let count = counts.entry(bands[0].bins(new).unwrap()[0]).or_default();
        count[2] += 1;
        for (misses, band) in count.iter_mut().zip(&bands) {
            *misses += usize::from(!holds(&band.slices(new).unwrap()[0], own[(0, 2)]));
        }
    }
    assert_eq!(counts.len(), 3);
    assert!(counts.values().all(|&[local, _, rows]| 0 < local && 5 * local <= rows), "{counts:?}");
    assert!(counts.values().any(|&[_, marginal, rows]| 5 * marginal > rows), "{counts:?}");
    assert!(5 * counts.values().map(|count| count[1]).sum::<usize>() <= 161);
}

#[test]
fn the_default_bandwidth_follows_the_units_and_passes_the_counting_test() {
    let carats_and_prices = gaussian(3, 101, 2).exp() * array![0.5, 4000.0];
    let build = |points: &Array2<f64>| {
        KernelSet::scaled_by_pilot(points.view(), Kernel::Gaussian, level(0.9), 0).unwrap()
    };
    let volume = |points: &Array2<f64>| build(points).volume(Region::Exact, 2000).value;
    let ratio = volume(&carats_and_prices) / volume(&(&carats_and_prices / &array![1.0, 1024.0]));
    assert!((ratio / 1024.0 - 1.0).abs() < 1e-9, "{ratio}");
    let missed = |(rest, own): &(Array2<f64>, Array2<f64>)| {
        !build(rest).contains(own.view(), Region::Exact).unwrap()[0]
    };
    assert_eq!(hold_outs(&carats_and_prices).filter(missed).count(), 81 / 10);
}

#[test]
fn a_band_states_its_limit_and_takes_any_few_rows() {
    let band = |rows: usize, features: usize| {
        let points = gaussian(0, rows, features + 1);
        let (x, y) = (points.slice(s![.., 1..]), points.column(0));
        KernelBand::new(x, y, Kernel::Gaussian, None, level(0.9), Validity::Local, 0)?.slices(x)
    };
    assert_eq!(band(50, 6).unwrap_err().to_string(), "expected at most 5 features, found 6");
    assert_eq!(band(1, 2).unwrap(), [[(f64::NEG_INFINITY, f64::INFINITY)]]);
    assert!([0, 5].iter().all(|&d| band(80, d).unwrap().concat().iter().all(|p| p.1.is_finite())));
}
