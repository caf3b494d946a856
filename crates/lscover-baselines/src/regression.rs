//! The usual prediction intervals for least squares.

use lscover::fit::Fit;
use lscover::ranking::order_statistic;
use lscover::{Blocks, Level, Model, Rows};
use ndarray::Array1;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::{Error, Result};

const WHOLE_LINE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

/// Split conformal: fits the first half of the observations, and ranks the costs of the rest.
///
/// The observations must be in random order, as independent draws are.
#[derive(Clone, Debug)]
pub struct SplitConformal {
    /// The fit to the first half.
    pub fit: Fit,
    costs: Vec<f64>,
}

impl SplitConformal {
    /// Fails on fewer than two observations, and as [`Model::fit`] does.
    pub fn new(model: Model, blocks: &Blocks<'_>) -> Result<Self> {
        if blocks.len() < 2 {
            return Err(Error::TooFew { needed: 2, found: blocks.len() });
        }
        let fitted = blocks.len() - Self::held_out(blocks.len());
        let members: Vec<usize> = (0..fitted).flat_map(|b| blocks.members(b)).copied().collect();
        let fit = model.fit(&blocks.rows().select(&members).view()?)?;
        let costs = fit.block_costs(blocks)?.split_off(fitted);
        Ok(Self { fit, costs })
    }

    /// How many of the observations are ranked and not fitted.
    pub fn held_out(observations: usize) -> usize {
        observations / 2
    }

    /// A bound on the next cost at this fit; infinite if the held-out half is too small.
    pub fn threshold(&self, level: Level) -> f64 {
        order_statistic(&mut self.costs.clone(), level.order(self.costs.len()))
    }
}

/// The coverage that jackknife+ guarantees: `1 − 2α`, not the `1 − α` asked for.
///
/// ```
/// let guarantee = lscover_baselines::jackknife_plus_guarantee(lscover::Level::new(0.9)?);
/// assert!((guarantee - 0.8).abs() < 1e-15);
/// # Ok::<(), lscover::Error>(())
/// ```
pub fn jackknife_plus_guarantee(level: Level) -> f64 {
    (2.0 * level.value() - 1.0).max(0.0)
}

/// The jackknife+ interval (Barber, Candès, Ramdas and Tibshirani, 2021) of each new row, from
/// `fit`, the fit to `rows`. Takes `O(N d)` time a row. Fails unless there is one response.
pub fn jackknife_plus(
    fit: &Fit,
    rows: &Rows<'_>,
    new: &Rows<'_>,
    level: Level,
) -> Result<Vec<(f64, f64)>> {
    let (whitened, order) = (fit.whiten(rows)?, level.order(rows.len()));
    let left_out = fit.spectra(rows)?.leave_one_out_costs();
    let sizes: Vec<f64> = left_out.iter().map(|cost| cost.sqrt()).collect();
    let signed = |(size, residual): (&f64, f64)| {
        if size.is_finite() { size.copysign(residual) } else { 0.0 }
    };
    let pulls: Array1<f64> = sizes.iter().zip(residuals(fit, rows)?).map(signed).collect();
    around_predictions(fit, new, |whitened_new| {
        // Leaving a row out moves the prediction by its coupling times its leave-one-out residual.
        let shifts = whitened.dot(&whitened_new) * &pulls;
        let end = |side: f64| {
            let ends = shifts.iter().zip(&sizes).map(|(shift, size)| size - side * shift);
            side * order_statistic(&mut ends.collect::<Vec<_>>(), order)
        };
        (end(-1.0), end(1.0))
    })
}

/// The textbook interval `ŷ ± t s √(1 + h)` of each new row, from `fit`, the unpenalised fit to
/// `rows`. It is the whole line with no degrees of freedom. Fails unless there is one response.
pub fn gaussian_intervals(
    fit: &Fit,
    rows: &Rows<'_>,
    new: &Rows<'_>,
    level: Level,
) -> Result<Vec<(f64, f64)>> {
    let freedom = rows.len().saturating_sub(fit.rank()) as f64;
    let deviation = (residuals(fit, rows)?.pow2().sum() / freedom).sqrt();
    let quantile = student_quantile(level.value().midpoint(1.0), freedom);
    around_predictions(fit, new, |whitened| {
        quantile.map_or(WHOLE_LINE, |quantile| {
            let half_width = quantile * deviation * (1.0 + whitened.dot(&whitened)).sqrt();
            (-half_width, half_width)
        })
    })
}

/// A quantile of Student's t; `None` with no degrees of freedom.
fn student_quantile(probability: f64, freedom: f64) -> Option<f64> {
    if freedom < 500.0 {
        return Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(probability));
    }
    // statrs' iteration stops short at many degrees of freedom, just where the expansion in their
    // inverse is good to ten digits (Abramowitz and Stegun, 26.7.5).
    let z = Normal::standard().inverse_cdf(probability);
    let s = z * z;
    let terms = [
        1.0,
        (s + 1.0) / 4.0,
        ((5.0 * s + 16.0) * s + 3.0) / 96.0,
        (((3.0 * s + 19.0) * s + 17.0) * s - 15.0) / 384.0,
        ((((79.0 * s + 776.0) * s + 1482.0) * s - 1920.0) * s - 945.0) / 92160.0,
    ];
    Some(z * terms.iter().rev().fold(0.0, |rest, term| term + rest / freedom))
}

/// The weighted residuals of the one response.
fn residuals(fit: &Fit, rows: &Rows<'_>) -> Result<Array1<f64>> {
    let (found, fitted) = (rows.y().ncols(), fit.predict(rows.x())?);
    if found != 1 || fitted.ncols() != 1 {
        return Err(Error::Dimension { what: "responses", expected: 1, found });
    }
    let residual = |row| rows.weight(row).sqrt() * (rows.y()[(row, 0)] - fitted[(row, 0)]);
    Ok((0..rows.len()).map(residual).collect())
}

/// `offsets` takes a whitened new row to the ends of its weighted residual.
fn around_predictions(
    fit: &Fit,
    new: &Rows<'_>,
    offsets: impl Fn(ndarray::ArrayView1<'_, f64>) -> (f64, f64),
) -> Result<Vec<(f64, f64)>> {
    let (predictions, whitened) = (fit.predict(new.x())?, fit.whiten(new)?);
    let spanned = fit.spans(new.x())?;
    let interval = |row: usize| {
        let (centre, root_weight) = (predictions[(row, 0)], new.weight(row).sqrt());
        if !spanned[row] || root_weight == 0.0 {
            return WHOLE_LINE;
        }
        let (below, above) = offsets(whitened.row(row));
        (centre + below / root_weight, centre + above / root_weight)
    };
    Ok((0..new.len()).map(interval).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn student_quantiles_are_scipy_s_at_any_degrees_of_freedom() {
        let cases = [
            (1.0, [0.15838444032453658, 6.313751514675037, 63661.977231105084]),
            (30.0, [0.1267296131320737, 1.697260886593957, 5.299451342151471]),
            (499.0, [0.12572531464151349, 1.6479129840597124, 4.462978205229218]),
            (500.0, [0.125725186671953, 1.6479068539295105, 4.462885766227959]),
            (1e7, [0.12566135004621512, 1.6448537793284017, 4.417175678531211]),
            (1e9, [0.12566134688698552, 1.6448536284752415, 4.417173436118231]),
        ];
        for (freedom, quantiles) in cases {
            for (probability, expected) in [0.55, 0.95, 0.999995].into_iter().zip(quantiles) {
                let found = super::student_quantile(probability, freedom).unwrap();
                assert!((found / expected - 1.0).abs() < 1e-9, "{freedom}: {found}, {expected}");
            }
        }
    }
}
