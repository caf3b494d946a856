//! The ranked rows in order of score, so that those near a new score can be found.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Result;
use crate::interval::fitted_rows::{FittedRows, Whitened, sort_by_key};
use crate::interval::limit::Studentised;
use crate::interval::lone::LoneRows;
use crate::interval::pages::Pages;
use crate::kernels::prefetch::prefetch;
use crate::score::residual::Score;

/// Rows are compared for repeats once this many have one score.
const TIES: usize = 8;
/// Rows from one signpost to the next.
const STRIDE: usize = 32;

/// The ranked rows of every segment in order of one response's score.
pub(crate) struct ScoreIndex {
    pub(super) response: usize,
    pub(super) score: Score,
    pub(super) segments: Vec<SegmentIndex>,
    /// Band after band. One row stands for all that are identical to it.
    pub(super) rows: Vec<Studentised>,
    /// Their scores alone, which a search reads.
    pub(super) scores: Vec<f64>,
    /// How many rows come before each of those, and last how many there are; empty if none repeats.
    before: Vec<usize>,
    pub(super) pages: Pages,
}

pub(super) struct SegmentIndex {
    pub(super) ranked: usize,
    pub(super) bands: Vec<Band>,
    pub(super) lone: LoneRows,
}

/// Rows of like leverage, so that a few high leverages widen no other search.
pub(super) struct Band {
    pub(super) rows: Range<usize>,
    pub(super) greatest_root_odds: f64,
    /// Evenly spaced scores.
    signposts: Vec<f64>,
}

/// An order-preserving key for a number.
pub(super) fn key(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

impl ScoreIndex {
    pub fn new(fitted: FittedRows<'_>, response: usize, score: Score) -> Result<Self> {
        let (mut banded, mut needed) = (Vec::new(), Vec::new());
        for segment in fitted.segments(response, score)? {
            let mut bands: BTreeMap<i32, Vec<Studentised>> = BTreeMap::new();
            for row in segment.rows {
                bands.entry(row.root_odds.log2().max(-30.0) as i32).or_default().push(row);
            }
            for rows in bands.values_mut() {
                sort_by_key(rows, |row| (key(row.score), row.row));
                let tied = rows.chunk_by(|a, b| a.score == b.score).filter(|run| run.len() >= TIES);
                needed.extend(tied.flatten().map(|row| row.row));
            }
            banded.push((bands, segment.lone));
        }
        let whitened = fitted.whiten(needed)?;
        let mut index = Self {
            response,
            score,
            segments: Vec::new(),
            rows: Vec::new(),
            scores: Vec::new(),
            before: vec![0],
            pages: Pages::new(fitted.fit),
        };
        for (bands, lone) in banded {
            let ranked = bands.values().map(Vec::len).sum();
            let bands =
                bands.into_values().map(|rows| index.push(fitted, &whitened, &rows)).collect();
            index.segments.push(SegmentIndex { ranked, bands, lone });
        }
        if index.before.last() == Some(&index.rows.len()) {
            index.before = Vec::new();
        }
        Ok(index)
    }

    pub fn gain(&self, fitted: FittedRows<'_>, row: Studentised) -> f64 {
        row.gain(self.score, fitted.residual(row.row, self.response))
    }

    /// Adds rows that are in order of score.
    fn push(&mut self, fitted: FittedRows<'_>, whitened: &Whitened, rows: &[Studentised]) -> Band {
        let start = self.rows.len();
        for run in rows.chunk_by(|a, b| a.score == b.score) {
            if run.len() < TIES {
                run.iter().for_each(|&row| self.push_row(row, 1));
                continue;
            }
            let merged = whitened.merge_repeats(run, |row| self.gain(fitted, row));
            merged.into_iter().for_each(|(row, count)| self.push_row(row, count));
        }
        let greatest_root_odds = rows.iter().map(|row| row.root_odds).fold(0.0, f64::max);
        let signposts = self.scores[start..].iter().step_by(STRIDE).copied().collect();
        Band { rows: start..self.rows.len(), greatest_root_odds, signposts }
    }

    fn push_row(&mut self, row: Studentised, count: usize) {
        self.before.push(self.before[self.rows.len()] + count);
        self.rows.push(row);
        self.scores.push(row.score);
    }

    /// How many rows the entries at these positions stand for.
    #[inline(always)]
    pub fn count(&self, positions: Range<usize>) -> usize {
        if self.before.is_empty() {
            positions.len()
        } else {
            self.before[positions.end] - self.before[positions.start]
        }
    }

    /// For each pair of scores, the positions of the band's rows that score within them.
    pub(super) fn within(&self, band: &Band, bounds: &[(f64, f64)]) -> Vec<Range<usize>> {
        // The signposts stay in the cache. The scores that they point to are then on their way
        // for all the searches at once.
        let scores = &self.scores[band.rows.clone()];
        let stretch = |&(low, _): &(f64, f64)| {
            let start =
                band.signposts.partition_point(|&score| score < low).saturating_sub(1) * STRIDE;
            prefetch(&scores[start..scores.len().min(start + 2 * STRIDE)], 0);
            start
        };
        let stretches: Vec<usize> = bounds.iter().map(stretch).collect();
        let positions = |(&(low, high), from): (&(f64, f64), usize)| {
            let start = from + gallop(&scores[from..], |score| score < low);
            let end = start + gallop(&scores[start..], |score| score <= high);
            band.rows.start + start..band.rows.start + end
        };
        bounds.iter().zip(stretches).map(positions).collect()
    }
}

/// How many of the first scores pass the test, where those are expected to be few.
fn gallop(scores: &[f64], passes: impl Fn(f64) -> bool) -> usize {
    let mut end = STRIDE;
    while end < scores.len() && passes(scores[end]) {
        end *= 4;
    }
    scores[..end.min(scores.len())].partition_point(|&score| passes(score))
}
