//! The interval of a typical row: the one of median width, among rows like the fitted ones.

use std::collections::BTreeMap;

use lscover::predictor::Method;
use lscover::ranking::order_statistic;
use lscover::{Level, Side};

use crate::Result;
use crate::check::evidence::Evidence;

/// The rows of a segment that are tried.
const TRIED: usize = 101;
/// Beyond this, exact intervals would take memory for every row, and barely differ from a quantile.
const MOST_EXACT_ROWS: usize = 50_000;
/// So it is beyond this many rows × columns², the cost of one more pass, given five rows a column.
const MOST_EXACT_WORK: usize = 1 << 33;

/// A prediction and its ends, in the units of the table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Typical {
    /// The prediction.
    pub prediction: f64,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

impl Typical {
    /// From end to end; or if one end is open, from the prediction to the other.
    pub fn width(&self) -> f64 {
        let closed = |end: f64| if end.is_finite() { end } else { self.prediction };
        closed(self.upper) - closed(self.lower)
    }
}

/// For each segment that has rows in the evidence, one interval for each response.
pub(super) fn by_segment(
    evidence: &Evidence<'_>,
    level: Level,
) -> Result<BTreeMap<u32, Vec<Option<Typical>>>> {
    let design = &evidence.fitted.design;
    let signed: Vec<_> =
        (0..design.responses.len()).map(|response| evidence.studentised(response)).collect();
    let of_segment = |(code, members): (u32, Vec<usize>)| {
        let tried: Vec<usize> =
            members.iter().copied().step_by(members.len().div_ceil(TRIED)).collect();
        let median = |(response, mut finite): (usize, Vec<[f64; 3]>)| {
            let back = design.original_units(response);
            let mut all: Vec<Typical> = finite
                .drain(..)
                .map(|ends| ends.map(&back))
                .map(|[prediction, lower, upper]| Typical { prediction, lower, upper })
                .collect();
            all.sort_by(|a, b| a.width().total_cmp(&b.width()));
            all.get(tried.len() / 2).copied()
        };
        Ok((
            code,
            finite_intervals(evidence, &signed, &members, &tried, level)?
                .into_iter()
                .enumerate()
                .map(median)
                .collect(),
        ))
    };
    evidence.segments().into_iter().map(of_segment).collect()
}

/// For each response, the prediction and ends of those of `tried` whose interval is finite.
fn finite_intervals(
    evidence: &Evidence<'_>,
    signed: &[Vec<f64>],
    members: &[usize],
    tried: &[usize],
    level: Level,
) -> Result<Vec<Vec<[f64; 3]>>> {
    let (predictor, side) = (&evidence.fitted.predictor, evidence.fitted.side);
    let responses = evidence.predictions.ncols();
    let (rows, width) = (predictor.census().rows, evidence.fitted.design.width());
    let is_large =
        rows > MOST_EXACT_ROWS || (rows >= 5 * width && rows * width * width > MOST_EXACT_WORK);
    if predictor.method() != Method::Exact || !is_large {
        let intervals =
            predictor.intervals(&evidence.rows.view()?.select(tried).view()?, level, side)?;
        let own = |response| {
            intervals
                .iter()
                .skip(response)
                .step_by(responses)
                .filter(|ends| ends.infinite.is_none())
        };
        return Ok((0..responses)
            .map(|response| own(response).map(|i| [i.prediction, i.lower, i.upper]).collect())
            .collect());
    }
    let level = level.split(responses * if side == Side::EqualTails { 2 } else { 1 });
    let own = |response: usize| {
        let signed = &signed[response];
        let quantile = |score: fn(f64) -> f64| {
            let mut scores: Vec<f64> = members.iter().map(|&row| score(signed[row])).collect();
            order_statistic(&mut scores, level.order(members.len()))
        };
        let (below, above) = match side {
            Side::Both => (quantile(f64::abs), quantile(f64::abs)),
            _ => (quantile(|error| -error), quantile(|error| error)),
        };
        let ends = |&row: &usize| {
            let scale = (1.0 + evidence.leverages[row]).sqrt() / evidence.root_weight(row);
            let centre = evidence.predictions[(row, response)];
            let lower =
                if side == Side::Upper { f64::NEG_INFINITY } else { centre - scale * below };
            [
                centre,
                lower,
                if side == Side::Lower { f64::INFINITY } else { centre + scale * above },
            ]
        };
        tried.iter().filter(|_| above.is_finite()).map(ends).collect()
    };
    Ok((0..responses).map(own).collect())
}
