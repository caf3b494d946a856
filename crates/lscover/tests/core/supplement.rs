//! The steps of the supplement's proof, checked on random matrices.

use faer::Mat;
use lscover::score::BlockBound;
use lscover::{Blocks, Model};
use rand::Rng;

use crate::data::{random, regression, select_blocks, without};
use crate::oracle::{Problem, eigenvalues, inverse, largest_eigenvalue};

const MODEL: Model = Model { intercept: false, ridge: 0.0 };
const OBSERVED: usize = 12;

/// Calls `check` with thirteen random blocks, the last of which is new and of any scale.
fn for_random_problems(mut check: impl FnMut(&Blocks<'_>, &Problem)) {
    for seed in 0..300 {
        let random = &mut random(seed);
        let sizes: Vec<usize> = (0..=OBSERVED).map(|_| random.random_range(1..5)).collect();
        let (rows, columns) = (sizes.iter().sum(), random.random_range(1..5));
        let mut data = regression(random, rows, columns, 1);
        let mut new_rows = data.x.slice_mut(ndarray::s![rows - sizes[OBSERVED].., ..]);
        new_rows *= 10_f64.powf(random.random_range(-2.0..1.0));
        let blocks = Blocks::from_sizes(data.view().unwrap(), &sizes).unwrap();
        check(&blocks, &Problem::new(&blocks, MODEL));
    }
}

/// Calls `check` with `V(K)` and `Z(K)` of (s.5) and (s.6), for each observation with `γ < 1/√2`.
fn for_each_pair(mut check: impl FnMut(&Problem, usize, Mat<f64>, Mat<f64>)) {
    let mut checked = 0;
    for_random_problems(|_, everyone| {
        let (observed, new) =
            (everyone.without(OBSERVED), everyone.observations[OBSERVED].curvature());
        for i in (0..OBSERVED).filter(|&i| observed.odds(i) < 0.5_f64.sqrt()) {
            let own = observed.observations[i].curvature();
            let identity = Mat::<f64>::identity(own.nrows(), own.nrows());
            let step = identity + inverse(&everyone.without(i).curvature()) * &own;
            let v = 2.0 * (step.transpose() * &own * &step) - &own;
            check(&observed, i, v, 2.0 * observed.curvature() + &new);
            checked += 1;
        }
    });
    assert!(checked > 2500);
}

#[test]
fn fact_1_the_quadratic_form_is_negative_definite() {
    for_each_pair(|_, _, v, z| assert!(largest_eigenvalue(&(v - z)) < 0.0));
}

#[test]
fn fact_2_its_premises_and_its_conclusion_hold() {
    for_each_pair(|observed, i, v, z| {
        let at_most = |small: &Mat<f64>, large: Mat<f64>| {
            eigenvalues(&(&large - small))[0] > -1e-10 * large.norm_max()
        };
        let w = observed.widened(i);
        assert!(at_most(&v, w.clone()) && at_most(&w, 2.0 * observed.curvature()));
        assert!(at_most(&(&v - &v * inverse(&(&v - z)) * &v), observed.refined_curvature(i)));
    });
}

#[test]
fn the_score_comparison_implies_the_refined_bound() {
    let (mut compared, mut closest) = (0, 0.0_f64);
    for_random_problems(|blocks, everyone| {
        let (rest, sizes) = select_blocks(blocks, &without(OBSERVED + 1, OBSERVED));
        let rest = Blocks::from_sizes(rest.view().unwrap(), &sizes).unwrap();
        let certificate = MODEL.certify_blocks(&rest, BlockBound::Refined).unwrap();
        let cost = everyone.observations[OBSERVED].cost(&everyone.without(OBSERVED).fit());
        let own_score = everyone.score(OBSERVED);
        for i in (0..OBSERVED).filter(|&i| own_score <= everyone.score(i)) {
            closest = closest.max(cost / certificate.scores().inflated_costs[i]);
            compared += 1;
        }
    });
    assert!(compared > 1000 && 0.9 < closest && closest <= 1.0, "{compared}, {closest}");
}
