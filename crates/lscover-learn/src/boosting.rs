//! Gradient boosting, once for each fold left out, until the held-out rows stop gaining.

use faer::Mat;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::growing::{Binned, Grower, Loss};
use crate::pilot::{FOLDS, Folds};
use crate::trees::{Tree, Trees};

/// Trees are added this many at a time, between looks at the held-out loss.
const ROUND: usize = 16;
const MAX_ROUNDS: usize = 25;

/// The mean of the folds' ensembles, and each row's prediction by the one that never saw it.
pub(crate) fn boost(
    x: &Mat<f64>,
    targets: &[f64],
    weights: &[f64],
    (loss, folds, seed): (Loss, &Folds, u64),
    proceed: &dyn Fn(f64) -> bool,
) -> Result<(Trees, Vec<f64>)> {
    let columns: Vec<Binned> =
        (0..x.ncols()).into_par_iter().filter_map(|j| Binned::new(j, x.col_as_slice(j))).collect();
    let single = |values: &[f64]| values.iter().map(|&value| value as f32).collect::<Vec<_>>();
    let (targets, weights) = (single(targets), single(weights));
    let grower = |fold: usize| {
        let seed = seed.wrapping_add(fold as u64);
        Grower::new(loss, &columns, folds.split(fold), [&targets, &weights], seed)
    };
    let mut growers: Vec<Grower<'_>> = (0..FOLDS).into_par_iter().map(grower).collect();

    let (mut held_out, mut kept) = (vec![0.0; targets.len()], 0);
    let mut least = loss.of(&targets, &held_out, &weights);
    for round in (1..=MAX_ROUNDS).take_while(|_| !columns.is_empty()) {
        if !proceed(round as f64 / MAX_ROUNDS as f64) {
            return Err(Error::Cancelled);
        }
        growers.par_iter_mut().for_each(|grower| (0..ROUND).for_each(|_| grower.grow()));
        let mut fits = vec![0.0; targets.len()];
        growers.iter().flat_map(Grower::held_out_fits).for_each(|(row, fit)| fits[row] = fit);
        let gain = least - loss.of(&targets, &fits, &weights);
        if gain > 0.0 {
            (least, held_out, kept) = (least - gain, fits, round * ROUND);
        }
        if gain < loss.pace().least_gain {
            break;
        }
    }
    let mut trees: Vec<Tree> =
        growers.into_iter().flat_map(|grower| grower.trees.into_iter().take(kept)).collect();
    trees.iter_mut().flat_map(|tree| &mut tree.leaves).for_each(|leaf| *leaf /= FOLDS as f32);
    Ok((Trees(trees), held_out.into_iter().map(f64::from).collect()))
}
