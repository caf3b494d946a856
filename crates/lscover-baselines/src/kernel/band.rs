//! The kernel set as a method of regression (Lei and Wasserman, 2014).

use std::sync::Arc;

use lscover::Level;
use ndarray::{ArrayView1, ArrayView2, Axis, concatenate};

use super::density::{Density, check_points};
use super::pilot::Pilot;
use super::set::{KernelSet, Region};
use super::shape::{Bandwidth, Kernel};
use crate::error::{Error, Result};

/// With more features than this, a density estimate needs more rows than a band can be run on.
pub const MAX_BAND_FEATURES: usize = 5;
const MAX_BINS: usize = 32;
/// A bin is meant to have this many of the pilot's rows, and this multiple of the rows that the
/// level needs, so that chance seldom leaves it too few.
const PILOT_ROWS_PER_BIN: usize = 12;
const SPARE_ROWS: usize = 6;

/// Where a band's level holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Validity {
    /// On average over `x`. Where `x` is rare the band is narrow, or empty.
    #[default]
    Marginal,
    /// Within each bin of `x`. A pilot cuts the features into boxes of about equal probability, and
    /// a new row is ranked among those of its own box.
    Local,
}

/// For each new `x`, the slice of the kernel set of the points `(x, y)`: a union of intervals.
///
/// ```
/// use lscover_baselines::{Kernel, KernelBand, Validity};
/// use ndarray::{Array1, Array2, array};
///
/// // The response is near −5 or near 5, whatever the feature.
/// let x = Array2::from_shape_fn((300, 1), |(i, _)| (i / 2) as f64);
/// let y = Array1::from_shape_fn(300, |i| [-5.0, 5.0][i % 2] + (i as f64).sin());
/// let (kernel, level) = (Kernel::Gaussian, lscover::Level::new(0.9)?);
/// let band = KernelBand::new(x.view(), y.view(), kernel, None, level, Validity::Local, 0)?;
/// assert_eq!(band.slices(array![[70.0]].view())?[0].len(), 2);
/// # Ok::<(), lscover_baselines::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KernelBand {
    bins: Bins,
    /// One for each bin. They share one density estimate, of all the rows.
    sets: Vec<KernelSet>,
}

#[derive(Clone, Debug)]
enum Bins {
    One(usize),
    Cut { feature: usize, at: f64, sides: Box<[Bins; 2]> },
}

impl KernelBand {
    /// A `bandwidth` is of the features and then the response, and must not depend on the rows.
    /// Without one, a pilot chooses it. The `seed` draws the pilot, which is not ranked.
    ///
    /// Fails on more than [`MAX_BAND_FEATURES`] features, and as [`KernelSet::new`] does.
    pub fn new(
        x: ArrayView2<'_, f64>,
        y: ArrayView1<'_, f64>,
        kernel: Kernel,
        bandwidth: Option<Bandwidth>,
        level: Level,
        validity: Validity,
        seed: u64,
    ) -> Result<Self> {
        let (rows, features) = x.dim();
        if features > MAX_BAND_FEATURES {
            return Err(Error::TooMany {
                what: "features",
                most: MAX_BAND_FEATURES,
                found: features,
            });
        }
        let points = concatenate(Axis(1), &[x.view(), y.view().insert_axis(Axis(1))])
            .or(Err(Error::Dimension { what: "a response", expected: rows, found: y.len() }))?;
        check_points(points.view(), 1)?;
        let pilot = Pilot::draw(points.view(), level, seed);
        let size = pilot.points.nrows();
        let count = match validity {
            Validity::Local if features > 0 => {
                ((rows - size) / SPARE_ROWS / level.least_observations() as usize)
                    .min(size / PILOT_ROWS_PER_BIN)
                    .clamp(1, MAX_BINS)
            }
            Validity::Local | Validity::Marginal => 1,
        };
        let uses_pilot = bandwidth.is_none() || count > 1;
        let bandwidth = bandwidth.unwrap_or_else(|| pilot.regression_bandwidth(kernel));
        let density = Arc::new(Density::new(points.view(), kernel, bandwidth)?);
        let bins = Bins::cut(pilot.points.rows().into_iter().collect(), 0..count, 0);
        let set = |bin: usize| {
            KernelSet::ranking(density.clone(), level, 1, |row| {
                !(uses_pilot && pilot.is_member[row]) && bins.of(x.row(row)) == bin
            })
        };
        Ok(Self { sets: (0..count).map(set).collect(), bins })
    }

    /// As [`KernelSet::slices`]. A bin with too few rows for the level gives the whole line.
    pub fn slices(&self, x: ArrayView2<'_, f64>) -> Result<Vec<Vec<(f64, f64)>>> {
        self.sets[0].check_features(x)?;
        let slice =
            |row: usize| self.sets[self.bins.of(x.row(row))].slice(x.row(row), Region::Exact);
        Ok(self.sets[0].density.map(x.nrows(), slice))
    }

    /// For each row of `x`, the bin within which the level holds, from 0.
    pub fn bins(&self, x: ArrayView2<'_, f64>) -> Result<Vec<usize>> {
        self.sets[0].check_features(x)?;
        Ok(x.rows().into_iter().map(|row| self.bins.of(row)).collect())
    }

    /// The bandwidth, as given or as chosen.
    pub fn bandwidth(&self) -> &Bandwidth {
        self.sets[0].bandwidth()
    }
}

impl Bins {
    /// Shares `points` equally among these bins, cutting each feature in turn.
    fn cut(
        mut points: Vec<ArrayView1<'_, f64>>,
        bins: std::ops::Range<usize>,
        depth: usize,
    ) -> Self {
        if bins.len() == 1 {
            return Self::One(bins.start);
        }
        let (feature, middle) = (depth % (points[0].len() - 1), bins.start + bins.len() / 2);
        points.sort_by(|a, b| a[feature].total_cmp(&b[feature]));
        let above = points.split_off(points.len() * (bins.len() / 2) / bins.len());
        let at = above[0][feature];
        let sides = [(points, bins.start..middle), (above, middle..bins.end)];
        let sides = Box::new(sides.map(|(points, bins)| Self::cut(points, bins, depth + 1)));
        Self::Cut { feature, at, sides }
    }

    fn of(&self, x: ArrayView1<'_, f64>) -> usize {
        match self {
            Self::One(bin) => *bin,
            Self::Cut { feature, at, sides } => sides[usize::from(x[*feature] >= *at)].of(x),
        }
    }
}
