//! Why a threshold is unbounded, and what would help.

use ndarray::Array1;

use crate::data::source::{Step, for_each_batch, spans};
use crate::interval::Directions;
use crate::kernels::vector::{add_squares, dot};
use crate::predictor::census::position;
use crate::predictor::state::Predictor;
use crate::ranking::Unbounded;
use crate::{Error, Level, Result, Rows};

/// This many of the observations are enough to find the columns behind their leverage.
const EXAMINED: usize = 200;

/// The facts behind an unbounded threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// The observations with too much leverage for the bound, or held out and outside the span, as
    /// indices of rows or codes of
    /// groups, in increasing order. Empty if there are simply too few observations.
    pub observations: Vec<usize>,
    /// How many such observations the level can leave out.
    pub allowed: usize,
    /// Each regressor's share of their leverage, given the earlier ones, and last that of an absorbed
    /// category; the rest is the intercept's.
    /// Empty if there are no such observations, if they are held out, or if the
    /// rows cannot be read.
    pub shares: Vec<f64>,
    /// The highest level, rounded down to a short decimal, at which the threshold is finite. Per
    /// row, with rows outside the span, a higher one may do too.
    pub highest_level: Option<Level>,
}

impl Predictor<'_> {
    /// Examines the threshold of a segment, which is 0 if there are none. `None` if it is finite,
    /// or there is no such segment.
    pub fn diagnose(&self, level: Level, segment: u32) -> Result<Option<Diagnosis>> {
        let (thresholds, segment) = (self.shared_thresholds(level)?, segment as usize);
        let (observations, allowed) = match thresholds.get(segment).and_then(|t| t.unbounded()) {
            None => return Ok(None),
            Some(Unbounded::TooFewObservations { .. }) => (Vec::new(), 0),
            Some(Unbounded::HighLeverage { observations, allowed }) => {
                (observations.clone(), *allowed)
            }
        };
        let ranked = self.census.ranked[segment];
        let infinite = match self.summary() {
            Ok(summary) if observations.is_empty() => {
                summary.infinite.get(segment).copied().unwrap_or(0)
            }
            _ => observations.len(),
        };
        Ok(Some(Diagnosis {
            shares: self.leverage_shares(&observations[..observations.len().min(EXAMINED)])?,
            highest_level: self.highest_level(ranked.saturating_sub(infinite), ranked),
            observations,
            allowed,
        }))
    }

    fn leverage_shares(&self, observations: &[usize]) -> Result<Vec<f64>> {
        let Some(source) = self
            .source
            .as_deref()
            .filter(|_| !observations.is_empty() && !self.settings.holds_out())
        else {
            return Ok(Vec::new());
        };
        let fit = &self.fit;
        let parts = |rows: &Rows<'_>| {
            let Directions { columns, values, along_levels, .. } =
                Directions::of_rows(fit, rows, true)?;
            let mut parts = vec![0.0; columns];
            values.chunks_exact(columns.max(1)).for_each(|row| add_squares(&mut parts, row));
            parts.extend(rows.levels.map(|_| dot(&along_levels, &along_levels)));
            Ok(Array1::from(parts))
        };
        let levels = usize::from(fit.centering.absorbed.is_some());
        let mut total = Array1::zeros(fit.centering.design() + levels);
        if self.census.grouped {
            let of_members = |first: usize, rows: &Rows<'_>| {
                let is_member =
                    |&row: &usize| observations.binary_search(&position(first, rows, row)).is_ok();
                parts(&rows.select(&(0..rows.len()).filter(is_member).collect::<Vec<_>>()).view()?)
            };
            for_each_batch(source, Step::Fetching, spans(source), of_members, |_, part| {
                total += &part;
                Ok::<_, Error>(())
            })?;
        } else {
            total = parts(&source.fetch(observations)?.view()?)?;
        }
        let sum = total.sum();
        Ok(total.iter().skip(usize::from(fit.centering.intercept)).map(|part| part / sum).collect())
    }

    fn highest_level(&self, finite: usize, ranked: usize) -> Option<Level> {
        let scale = 10_u64.pow(((ranked as u64 + 1).ilog10() + 2).min(18));
        // Bisection: the order grows with the level.
        let (mut supported, mut too_high) = (0, scale);
        while too_high - supported > 1 {
            let middle = supported.midpoint(too_high);
            match self.settings.target(Level::ratio(middle, scale).ok()?).order(ranked) <= finite {
                true => supported = middle,
                false => too_high = middle,
            }
        }
        Level::ratio(supported, scale).ok()
    }
}
