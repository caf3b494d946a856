//! Strictly increasing maps of the whole line onto itself, for the response and for numeric inputs.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Result, intact};
use crate::matrix::{least, mean, moments, sorted};

/// The `tail` of a map from many values.
const TAIL: f64 = 0.25;
/// How many tails past either end the map stays straight.
const MARGIN: f64 = 1.5;
/// How much skewness a curvature must remove, for each unit of `|ln(1 + curvature)|`.
const CURVATURE_COST: f64 = 0.1;
/// How much steeper the map is beyond an end at which values pile up.
const WALL: f64 = 100.0;
/// A value is wild if it lies this many times the range of the bulk away from the bulk.
const WILD: f64 = 5.0;

/// A shifted logarithm, or a straight line, that is standardised and has its far tails drawn in.
///
/// With `u = (y − low) / range`, the map is `(v − centre) / scale`, where
/// `v = ln(1 + curvature·u) / ln(1 + curvature)` for `u` from 0 to 1. Beyond either end, `v` goes on
/// straight for one and a half times `tail`, and then grows as `tail · asinh`, like a logarithm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warp {
    /// The pilot's least value, wild ones excepted.
    low: f64,
    /// From there to its greatest.
    range: f64,
    /// Above −1. Positive draws in the right tail, negative the left, and 0 is a straight line.
    curvature: f64,
    /// How soon past either end, in units of `v`, the map turns logarithmic.
    tail: f64,
    /// The factor on the slope below the range, and above it. Where values pile up at an end, as
    /// counts do at 0, a steep map keeps the intervals from reaching far past it.
    steepness: [f64; 2],
    /// The pilot's mean of `v`.
    centre: f64,
    /// The pilot's standard deviation of `v`.
    scale: f64,
}

impl Warp {
    /// The straight map that standardises these values.
    pub(crate) fn straight(values: &[f64]) -> Self {
        let mut distinct = sorted(values.iter().map(|value| value.clamp(-4e307, 4e307)));
        let count = distinct.len() as f64;
        distinct.dedup();
        let trimmed = if distinct.len() < 10 { 0 } else { distinct.len().div_ceil(50) };
        if trimmed > 0 {
            let (low, high) = (distinct[trimmed], distinct[distinct.len() - 1 - trimmed]);
            let margin = WILD * (high - low);
            distinct.retain(|value| (low - margin..=high + margin).contains(value));
        }
        let (low, high) = (*distinct.first().unwrap_or(&0.0), *distinct.last().unwrap_or(&0.0));
        let range = [high - low, low.abs(), 1.0].into_iter().find(|&r| r > 1e-300).unwrap_or(1.0);
        // A few values say little about the range, and a single one nothing.
        let tail = if high > low { TAIL + (20.0 / count).powi(2) } else { 1e6 };
        let line =
            Self { low, range, curvature: 0.0, tail, steepness: [1.0; 2], centre: 0.0, scale: 1.0 };
        line.curved(0.0, values)
    }

    /// The map of the same range with another curvature, standardised on the values.
    pub(crate) fn curved(&self, curvature: f64, values: &[f64]) -> Self {
        let mut warp = Self { curvature, centre: 0.0, scale: 1.0, ..*self };
        let (centre, scale) = moments(&warp.tamed(values));
        (warp.centre, warp.scale) = (centre, if scale > 1e-6 { scale } else { 1.0 });
        warp
    }

    /// The same map, made steep beyond each end at which the values pile up.
    pub(crate) fn walled(self, values: &[f64]) -> Self {
        let steepness = [0.0, 1.0].map(|end| {
            let ties = values.iter().filter(|&&value| self.position(value) == end).count();
            let piled = ties >= (values.len() / 50).max(5) && ties < values.len();
            if piled { WALL } else { 1.0 }
        });
        Self { steepness, ..self }
    }

    /// Curvatures worth trying: none, then ever stronger ones of either sign.
    pub(crate) fn curvatures(&self) -> Vec<f64> {
        let right = [1.0, 3.0, 8.0, 20.0, 60.0, 200.0, 1000.0];
        let left = right[..4].iter().map(|c| -c / (1.0 + c));
        let logarithm = Some(self.range / self.low).filter(|c| (0.1..1e6).contains(c));
        [0.0].into_iter().chain(logarithm).chain(right).chain(left).collect()
    }

    /// The curvature that leaves the values least skewed.
    pub(crate) fn symmetric(&self, values: &[f64]) -> Self {
        let few: Vec<f64> = values.iter().copied().filter(|v| !v.is_nan()).take(400).collect();
        let skewness = |curvature: f64| {
            let bent = Self { curvature, ..*self }.tamed(&few);
            let (centre, scale) = moments(&bent);
            let skewness = mean(bent.iter().map(|z| ((z - centre) / scale.max(1e-9)).powi(3)));
            (skewness.abs() + CURVATURE_COST * curvature.ln_1p().abs(), curvature)
        };
        self.curved(least(self.curvatures().into_iter().map(skewness)).1, values)
    }

    /// The map of each value that is not missing, with wild ones moved to the nearest end.
    pub(crate) fn tamed(&self, values: &[f64]) -> Vec<f64> {
        let (present, bend) = (values.iter().filter(|value| !value.is_nan()), self.bend());
        present
            .map(|&y| (bend(self.position(y).clamp(0.0, 1.0)) - self.centre) / self.scale)
            .collect()
    }

    /// The map of each of an input's values, which stays level far outside the range. Missing is 0.
    pub(crate) fn bounded<'a>(&self, values: impl Iterator<Item = &'a f64>) -> Vec<f64> {
        let bend = self.bend();
        values.map(|&x| if x.is_nan() { 0.0 } else { self.map(x, &bend, 1e3) }).collect()
    }

    /// Maps a value. Only an infinite value has an infinite image.
    pub fn forward(&self, y: f64) -> f64 {
        if y.is_finite() { self.map(y, &self.bend(), 1e300) } else { y }
    }

    fn map(&self, y: f64, bend: &impl Fn(f64) -> f64, limit: f64) -> f64 {
        let u = self.position(y);
        let inside = u.clamp(0.0, 1.0);
        let mut v = bend(inside);
        if u != inside {
            let beyond = (u - inside) * self.slope_beyond(inside) / self.tail;
            v += self.tail * past_margin(beyond.clamp(-limit, limit), f64::asinh);
        }
        (v - self.centre) / self.scale
    }

    /// The inverse of [`Self::forward`].
    pub fn back(&self, z: f64) -> f64 {
        self.inverse()(z)
    }

    /// [`Self::back`] for many values.
    pub(crate) fn inverse(&self) -> impl Fn(f64) -> f64 {
        let whole = self.curvature.ln_1p();
        move |z| {
            let v = z * self.scale + self.centre;
            let inside = v.clamp(0.0, 1.0);
            let u = if v != inside {
                inside
                    + past_margin((v - inside) / self.tail, f64::sinh) * self.tail
                        / self.slope_beyond(inside)
            } else if self.curvature == 0.0 {
                v
            } else {
                ((v * whole).exp_m1() / self.curvature).min(1.0)
            };
            self.low + u * self.range
        }
    }

    /// Widens an interval on the mapped scale by the rounding of the map and its inverse. A response
    /// whose image is exactly an end, as happens with tied rows, is then inside the ends taken back.
    pub fn outward(&self, lower: f64, upper: f64) -> [f64; 2] {
        let margin =
            |z: f64| if z.is_finite() { 1e-14 * (z.abs() + 1.0 / self.scale) } else { 0.0 };
        [lower - margin(lower), upper + margin(upper)]
    }

    pub(crate) fn is_logarithm(&self) -> bool {
        self.curvature > 0.0 && self.curvature == self.range / self.low
    }

    /// Whether the map is a straight line over the pilot's range.
    pub fn is_straight(&self) -> bool {
        self.curvature == 0.0
    }

    /// The map over the pilot's range, but for its units: `price`, `log(price + 12)` and the like.
    pub fn describe(&self, name: impl fmt::Display) -> String {
        if self.is_straight() {
            return name.to_string();
        }
        let pole = self.low - self.range / self.curvature;
        let short = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
        match (self.curvature > 0.0, pole) {
            (false, _) => format!("-log({} - {name})", short(pole)),
            (true, _) if self.is_logarithm() => format!("log({name})"),
            (true, ..0.0) => format!("log({name} + {})", short(-pole)),
            (true, _) => format!("log({name} - {})", short(pole)),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let usual = |value: &f64| (1e-9..1e12).contains(value);
        let [below, above] = self.steepness;
        let sound = self.low.is_finite()
            && (1e-300..f64::INFINITY).contains(&self.range)
            && (self.curvature == 0.0 || usual(&self.curvature.abs()))
            && [1.0 + self.curvature, self.tail, below, above, self.scale].iter().all(usual)
            && (-1.0..2.0).contains(&self.centre);
        intact("map of a column", sound)
    }

    fn position(&self, y: f64) -> f64 {
        (y - self.low) / self.range
    }

    /// From `u` to `v`, within the range.
    fn bend(&self) -> impl Fn(f64) -> f64 + use<> {
        let (curvature, whole) = (self.curvature, self.curvature.ln_1p());
        move |u| if curvature == 0.0 { u } else { (curvature * u).ln_1p() / whole }
    }

    /// The slope of `v` just beyond the end where `u` is 0 or 1.
    fn slope_beyond(&self, end: f64) -> f64 {
        let c = self.curvature;
        let slope = if self.is_straight() { 1.0 } else { c / (1.0 + c * end) / c.ln_1p() };
        slope * self.steepness[usize::from(end > 0.0)]
    }
}

/// The value itself up to [`MARGIN`] either way, and from there on `curve` of the excess.
fn past_margin(value: f64, curve: fn(f64) -> f64) -> f64 {
    let within = value.clamp(-MARGIN, MARGIN);
    within + curve(value - within)
}
