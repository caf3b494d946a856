//! The choice of the response's map, by the intervals that it would give the pilot's own rows.

use rayon::prelude::*;

use crate::matrix::{from_columns, least, mean, quantile, sorted};
use crate::pilot::Sample;
use crate::ridge::RidgePath;
use crate::warp::Warp;

/// The levels whose intervals are judged. The choice must not depend on the level that is asked for.
const LEVELS: [f64; 3] = [0.8, 0.9, 0.95];
const JUDGED_ROWS: usize = 3000;
const BIN_ROWS: usize = 60;
/// The straight map and the plain logarithm are the easiest to explain, and win a near tie.
const FAVOUR: f64 = 0.997;

/// The map under which the regression's held-out intervals have the least interval score.
pub(crate) fn choose_map(straight: &Warp, path: &RidgePath, penalty: f64, sample: &Sample) -> Warp {
    let curved = |curvature| straight.curved(curvature, &sample.y);
    let maps: Vec<Warp> = straight.curvatures().into_par_iter().map(curved).collect();
    let responses: Vec<Vec<f64>> = maps.par_iter().map(|map| map.tamed(&sample.y)).collect();
    let held_out = path.held_out(from_columns(sample.len(), &responses).as_ref(), penalty);
    let rows = sample.len().min(JUDGED_ROWS);
    let score = |(j, map): (usize, Warp)| {
        let (z, errors) = (&responses[j][..rows], &held_out.errors.col_as_slice(j)[..rows]);
        let mut spreads: Vec<f64> =
            (0..rows).map(|i| (held_out.room[i] * sample.weights[i]).sqrt().recip()).collect();
        follow_the_mean(&mut spreads, z, errors);
        let favour = if map.is_straight() || map.is_logarithm() { FAVOUR } else { 1.0 };
        (favour * Intervals { map: &map, z, errors, spreads: &spreads }.score(), map)
    };
    least(maps.into_par_iter().enumerate().map(score).collect::<Vec<_>>()).1
}

/// Multiplies the spreads by the mean size of the errors among rows with much the same prediction: a
/// quick stand-in for the spread that is fitted later, so that the map need not do that job.
fn follow_the_mean(spreads: &mut [f64], z: &[f64], errors: &[f64]) {
    let mut order: Vec<usize> = (0..z.len()).collect();
    order.sort_by(|&a, &b| (z[a] - errors[a]).total_cmp(&(z[b] - errors[b])));
    let bins = (z.len() / BIN_ROWS).clamp(1, 10);
    for bin in order.chunks(z.len().div_ceil(bins)) {
        let size = mean(bin.iter().map(|&row| errors[row].abs() / spreads[row])).max(1e-9);
        bin.iter().for_each(|&row| spreads[row] *= size);
    }
}

/// Intervals around held-out predictions, in proportion to the spreads, and mapped back.
pub(crate) struct Intervals<'a> {
    pub map: &'a Warp,
    /// The mapped responses.
    pub z: &'a [f64],
    pub errors: &'a [f64],
    pub spreads: &'a [f64],
}

impl Intervals<'_> {
    /// The mean width at level 0.9 without the widest hundredth, in which one wild row could decide it.
    pub fn usual_width(&self) -> f64 {
        let radius = quantile(&self.sizes(), 0.9);
        let widths = sorted(self.ends(radius).map(|[lower, upper]| upper - lower));
        mean(widths[..widths.len() - widths.len() / 100].iter().copied())
    }

    /// The errors in units of their spreads, in increasing order of size.
    fn sizes(&self) -> Vec<f64> {
        sorted(self.errors.iter().zip(self.spreads).map(|(error, spread)| error.abs() / spread))
    }

    fn ends(&self, radius: f64) -> impl Iterator<Item = [f64; 2]> {
        let (rows, back) = (self.errors.iter().zip(self.spreads).zip(self.z), self.map.inverse());
        rows.map(move |((error, spread), z)| {
            [-radius, radius].map(|reach| back(z - error + reach * spread))
        })
    }

    fn score(&self) -> f64 {
        let responses: Vec<f64> = self.z.iter().copied().map(self.map.inverse()).collect();
        let sizes = self.sizes();
        mean(LEVELS.map(|level| {
            mean(self.ends(quantile(&sizes, level)).zip(&responses).map(|([lower, upper], y)| {
                upper - lower + 2.0 / (1.0 - level) * (lower - y).max(y - upper).max(0.0)
            }))
        }))
    }
}
