//! The prediction set for one regressor and one response, slice by slice.
//!
//! A candidate's whitened design row `z`, over `√(1 + ‖z‖²)`, is `(base × cos θ, sin θ)`. The angle
//! runs over a closed interval as `x` runs over the whole line, which is how the search for the
//! supremum covers both tails.

use crate::error::Input;
use crate::fit::Fit;
use crate::fit::workspace::Workspace;
use crate::kernels::tile::tiles;
use crate::ranking::order_statistic;
use crate::score::excess::Excess;
use crate::{Bound, Error, Level, Model, Result, Rows};

/// The paper's prediction set in the `(x, y)` plane, exactly.
///
/// ```
/// use lscover::Level;
/// use lscover::set::PlaneSet;
///
/// let x: Vec<f64> = (0..30).map(f64::from).collect();
/// let y: Vec<f64> = x.iter().map(|x| x + x % 3.0).collect();
/// let set = PlaneSet::new(&x, &y, true, Level::new(0.9)?)?;
/// assert!(set.contains(10.0, 11.0)? && !set.contains(10.0, 13.0)?);
/// let (low, high) = set.slice(10.0)?[0];
/// assert!(high - low <= 2.0 * set.supremum().sqrt());
/// # Ok::<(), lscover::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PlaneSet {
    pub(super) fit: Fit,
    pub(super) points: Vec<Point>,
    /// How many observations must score at least as high as a candidate: `N + 1 − k`.
    pub(super) needed: usize,
    /// The `refined` threshold, which the supremum never exceeds.
    pub(super) refined: f64,
    /// The intercept's whitened coordinate, `1/√N`; 0 without an intercept.
    constant: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    residual: f64,
    slack: f64,
    leverage: f64,
    /// The regressor's whitened coordinate.
    position: f64,
}

/// A closed interval of numbers.
pub(super) type Span = (f64, f64);

/// The candidates whose angle lies in some range within one quadrant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arc {
    pub cosine: Span,
    pub sine: Span,
}

/// On one side of the fitted line, an observation scores at least as high as a candidate whose
/// distance from the line is at most `near`, or at least `far`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    /// The least and the greatest over the arc.
    pub near: Span,
    /// The least over the arc.
    pub far: f64,
}

impl PlaneSet {
    /// The set of the points `(x[i], y[i])`, for a line with or without an intercept.
    ///
    /// Fails on empty, mismatched or non-finite input, or if `x` determines no slope.
    pub fn new(x: &[f64], y: &[f64], intercept: bool, level: Level) -> Result<Self> {
        let x = ndarray::aview1(x).insert_axis(ndarray::Axis(1));
        let rows = Rows::new(x, ndarray::aview1(y))?;
        let certificate = Model { intercept, ridge: 0.0 }.certify(&rows, Bound::Refined)?;
        let fit = certificate.fit().clone();
        if !fit.aliases.is_empty() {
            return Err(Error::NoSlope);
        }
        let (design, mut work) = (fit.centering.design(), Workspace::default());
        let mut points = Vec::with_capacity(rows.len());
        for (start, part) in tiles(&rows) {
            work.tile.load(&part, &fit.centering);
            work.subtract_fit(&fit);
            work.whiten(&fit);
            points.extend((0..part.len()).map(|row| {
                let leverage = certificate.scores().leverages[start + row];
                Point {
                    residual: work.tile.column(design)[row],
                    slack: fit.rounding.slack(leverage, 1.0),
                    leverage,
                    position: work.whitened.column(design - 1)[row],
                }
            }));
        }
        Ok(Self {
            needed: rows.len() + 1 - level.order(rows.len()),
            refined: certificate.threshold(level).value(),
            constant: if intercept { (rows.len() as f64).sqrt().recip() } else { 0.0 },
            fit,
            points,
        })
    }

    /// The fit to the points.
    pub fn fit(&self) -> &Fit {
        &self.fit
    }

    /// The `y` for which `(x, y)` is in the set: disjoint closed intervals, in increasing order.
    /// There is one unless an observation has very high leverage. Fails unless `x` is finite.
    pub fn slice(&self, x: f64) -> Result<Vec<(f64, f64)>> {
        let row = [[x]];
        let candidate = Rows::unlabelled(ndarray::aview2(&row));
        let centre = self.fit.predict(candidate.x)?[(0, 0)];
        let mut work = Workspace::default();
        work.tile.load(&candidate, &self.fit.centering);
        work.whiten(&self.fit);
        let position = work.whitened.column(self.fit.centering.design() - 1)[0];
        let base = self.constant.hypot(1.0);
        let (cosine, sine) = (base / base.hypot(position), position / base.hypot(position));
        let arc = Arc { cosine: (cosine, cosine), sine: (sine, sine) };
        let slack = self.fit.rounding.slack(1.0, 1.0) * (1.0 + position.abs());

        let mut pieces: Vec<Span> = Vec::new();
        for side in [-1.0, 1.0] {
            let reaches: Vec<Reach> =
                self.points.iter().map(|p| self.reach(p, arc, side)).collect();
            for (from, to) in distances(&reaches, self.needed) {
                let ends = [centre + side * (from - slack), centre + side * (to + slack)];
                pieces.push((ends[0].min(ends[1]), ends[0].max(ends[1])));
            }
        }
        pieces.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        pieces.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
            overlaps
        });
        Ok(pieces)
    }

    /// Whether `(x, y)` is in the set. Fails unless both are finite.
    pub fn contains(&self, x: f64, y: f64) -> Result<bool> {
        if !y.is_finite() {
            return Err(Error::NonFinite { input: Input::Y, row: 0, column: 0, value: y });
        }
        Ok(self.slice(x)?.iter().any(|&(low, high)| (low..=high).contains(&y)))
    }

    /// The area of the set between two values of `x`, by the midpoint rule on 256 exact slices.
    /// The whole set is an endless band, so its area is infinite.
    pub fn area_between(&self, left: f64, right: f64) -> Result<f64> {
        const SLICES: u32 = 256;
        let step = (right - left) / f64::from(SLICES);
        let mut total = 0.0;
        for slice in 0..SLICES {
            let pieces = self.slice(left + (f64::from(slice) + 0.5) * step)?;
            total += pieces.iter().map(|(low, high)| high - low).sum::<f64>();
        }
        Ok(if step == 0.0 { 0.0 } else { total * step.abs() })
    }

    /// A candidate at distance `D` moves the observation's residual to `r − cD`, and scores no
    /// higher while `ρ D ≤ |r − cD|`. This bounds the coupling `c` and the ratio `ρ` over the arc.
    pub(super) fn reach(&self, point: &Point, arc: Arc, side: f64) -> Reach {
        let rounding = &self.fit.rounding;
        let base = self.constant.hypot(1.0);
        // `1/√(1 + h)`, and the observation's whitened row times the candidate's over `√(1 + h)`.
        let shrink = (arc.cosine.0 / base, arc.cosine.1 / base);
        let along = product(arc.sine, (point.position, point.position));
        let offset = self.constant * self.constant;
        let overlap = (along.0 + offset * shrink.0, along.1 + offset * shrink.1);
        let (least_square, greatest_square) = product(overlap, overlap);

        let own_weight = |shrink: f64| (2.0 - shrink.powi(4)).sqrt();
        let other_weight = |leverage: f64| (1.0 + leverage * Excess::SET.at(leverage)).sqrt();
        let ratio = (
            own_weight(shrink.1)
                / other_weight(rounding.up(point.leverage) - least_square.max(0.0)),
            own_weight(shrink.0) / other_weight((point.leverage - greatest_square).max(0.0)),
        );
        let sign = side * point.residual.signum();
        let mut coupling = product(product(overlap, shrink), (sign, sign));
        let size = point.residual.abs();
        if size <= point.slack {
            coupling = product(coupling, (-1.0, 1.0));
        }
        let quotient =
            |top: f64, bottom: f64| if bottom > 0.0 { top / bottom } else { f64::INFINITY };
        let margin = 4.0 * rounding.relative;
        Reach {
            near: (
                quotient(size, ratio.1 + coupling.1),
                quotient(size + point.slack, ratio.0 + coupling.0 - margin),
            ),
            far: quotient((size - point.slack).max(0.0), coupling.1 - ratio.0 + margin),
        }
    }
}

fn product(left: Span, right: Span) -> Span {
    let corners = [left.0 * right.0, left.0 * right.1, left.1 * right.0, left.1 * right.1];
    corners.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), v| (a.min(v), b.max(v)))
}

/// The distances from the line at which `needed` observations may reach a candidate, as intervals
/// that may overlap. The last one ends farthest.
pub(super) fn distances(reaches: &[Reach], needed: usize) -> Vec<Span> {
    let has_gap = |reach: &Reach| reach.far > reach.near.1;
    let mut near: Vec<f64> =
        reaches.iter().map(|r| if has_gap(r) { r.near.1 } else { f64::INFINITY }).collect();
    let mut starts = vec![0.0];
    starts.extend(reaches.iter().filter(|r| has_gap(r) && r.far.is_finite()).map(|r| r.far));
    starts.sort_unstable_by(f64::total_cmp);
    // Past each far distance, one observation fewer is needed from the near ones.
    let piece = |(returned, start): (usize, f64)| {
        let order = (reaches.len() + 1 + returned).saturating_sub(needed);
        let end = order_statistic(&mut near, order);
        (start <= end).then_some((start, end))
    };
    starts.into_iter().enumerate().filter_map(piece).collect()
}
