//! The p-value of a new response, by the same score as the exact interval.
//!
//! Only the fitted rows whose brackets hold the new score need a product with the new row. In order
//! of score those rows lie together, so they are fetched in pages that later new rows use again.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::interval::directions::Directions;
use crate::interval::fitted_rows::{FittedRows, Whitened, sort_by_key};
use crate::interval::limit::{Studentised, limits};
use crate::interval::lone::LoneRows;
use crate::interval::new_rows::NewRows;
use crate::interval::pages::{Loaded, Pages};
use crate::kernels::vector::vectorised;
use crate::score::residual::Score;

/// New rows of like score that meet a page together.
const BLOCK: usize = 256;
/// From this width on, a page meets its new rows in one matrix product.
const BY_PRODUCTS: usize = 48;
/// Rows are compared for repeats once this many have one score.
const TIES: usize = 8;

/// The ranked rows of every segment in order of one response's score.
pub(crate) struct ScoreIndex {
    response: usize,
    score: Score,
    segments: Vec<SegmentIndex>,
    /// Band after band. One row stands for all that are identical to it.
    rows: Vec<Studentised>,
    /// How many rows come before each of those, and last how many there are.
    before: Vec<usize>,
    pages: Pages,
}

struct SegmentIndex {
    ranked: usize,
    bands: Vec<Band>,
    lone: LoneRows,
}

/// Rows of like leverage, so that a few high leverages widen no other search.
struct Band {
    rows: Range<usize>,
    greatest_root_odds: f64,
}

/// A new row, and the score of its response.
#[derive(Clone, Copy)]
struct Question {
    row: usize,
    score: f64,
    /// Whether the response lies below the prediction, where residuals are ranked by size.
    is_mirrored: bool,
}

/// An order-preserving key for a number.
fn key(value: f64) -> i64 {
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
            before: vec![0],
            pages: Pages::new(fitted.fit),
        };
        for (bands, lone) in banded {
            let ranked = bands.values().map(Vec::len).sum();
            let bands =
                bands.into_values().map(|rows| index.push(fitted, &whitened, &rows)).collect();
            index.segments.push(SegmentIndex { ranked, bands, lone });
        }
        Ok(index)
    }

    fn gain(&self, fitted: FittedRows<'_>, row: Studentised) -> f64 {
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
        Band { rows: start..self.rows.len(), greatest_root_odds }
    }

    fn push_row(&mut self, row: Studentised, count: usize) {
        self.before.push(self.before[self.rows.len()] + count);
        self.rows.push(row);
    }

    /// The p-value of each new row, given its weighted residual; 1 for a row that is not ranked.
    pub fn p_values(
        &self,
        fitted: FittedRows<'_>,
        new: &NewRows,
        residual: impl Fn(usize) -> f64,
    ) -> Result<Vec<f64>> {
        let question = |row: usize| Question {
            row,
            score: new.rows[row].score(self.score.of(residual(row))),
            is_mirrored: self.score == Score::Size && residual(row) < 0.0,
        };
        let segment = |question: &Question| new.rows[question.row].segment;
        let is_ranked = |&row: &usize| {
            new.rows[row].obstacle().is_none() && new.rows[row].segment < self.segments.len()
        };
        let mut questions: Vec<_> = (0..new.rows.len()).filter(is_ranked).map(question).collect();
        sort_by_key(&mut questions, |question| {
            (segment(question), key(question.score), question.row)
        });
        let by_segment = questions.chunk_by(|a, b| segment(a) == segment(b));
        let blocks: Vec<&[Question]> = by_segment.flat_map(|same| same.chunks(BLOCK)).collect();

        let undecided = map_blocks(&blocks, |_, block| self.undecided(new, block));
        let gain = |row| self.gain(fitted, row);
        let pages = self.pages.load(fitted, &self.rows, gain, undecided.iter().flatten())?;
        let plain = new.for_plain_rows(fitted.fit);
        let answers =
            map_blocks(&blocks, |i, block| self.answer(new, &plain, block, &undecided[i], &pages));
        let mut p_values = vec![1.0; new.rows.len()];
        for (question, p_value) in questions.iter().zip(answers.into_iter().flatten()) {
            p_values[question.row] = p_value;
        }
        Ok(p_values)
    }

    /// Band after band, the rows whose brackets may hold each question's score.
    fn undecided(&self, new: &NewRows, block: &[Question]) -> Vec<Range<usize>> {
        let in_band = |band: &Band, question: &Question| {
            // A limit is within a factor of the row's score, so that is within it of the new score.
            let coupling = band.greatest_root_odds * new.rows[question.row].pull;
            let (one, other) = limits(question.score, coupling);
            let rows = &self.rows[band.rows.clone()];
            let start = rows.partition_point(|row| row.score < one.min(other));
            let end = start + gallop(&rows[start..], one.max(other));
            band.rows.start + start..band.rows.start + end
        };
        let bands = self.segments[new.rows[block[0].row].segment].bands.iter();
        bands.flat_map(|band| block.iter().map(move |question| in_band(band, question))).collect()
    }

    fn answer(
        &self,
        new: &NewRows,
        plain: &Directions,
        block: &[Question],
        undecided: &[Range<usize>],
        pages: &Loaded,
    ) -> Vec<f64> {
        let segment = &self.segments[new.rows[block[0].row].segment];
        let mut at_least = vec![0; block.len()];
        // Each page, and a question that it has undecided rows for.
        let mut meetings = Vec::new();
        for (b, band) in segment.bands.iter().enumerate() {
            for (q, rows) in undecided[b * block.len()..][..block.len()].iter().enumerate() {
                at_least[q] += self.before[band.rows.end] - self.before[rows.end];
                meetings.extend(self.pages.holding(rows).map(|page| (page, q, rows)));
            }
        }
        if plain.columns >= BY_PRODUCTS {
            meetings.sort_unstable_by_key(|&(page, q, _)| (page, q));
        }
        let mut couplings = vec![0.0; self.pages.rows_each];
        for same in meetings.chunk_by(|a, b| a.0 == b.0) {
            let (page, directions) =
                (self.pages.span(same[0].0, self.rows.len()), &pages[same[0].0]);
            let directions = directions.get().expect("every undecided row's page was loaded");
            let within = |rows: &Range<usize>| {
                rows.start.max(page.start) - page.start..rows.end.min(page.end) - page.start
            };
            let mut count = |&(_, q, rows): &(usize, usize, &Range<usize>), couplings: &[f64]| {
                let rows = within(rows);
                at_least[q] += self.count(block[q], page.start + rows.start, &couplings[rows]);
            };
            if plain.columns >= BY_PRODUCTS {
                let chosen: Vec<usize> = same.iter().map(|&(_, q, _)| block[q].row).collect();
                plain.for_each_product(&chosen, directions, page.len(), |i, all| {
                    count(&same[i], all)
                });
                continue;
            }
            for meeting in same {
                vectorised(
                    #[inline(always)]
                    || {
                        for row in within(meeting.2) {
                            couplings[row] = plain.product(block[meeting.1].row, directions, row);
                        }
                    },
                );
                count(meeting, &couplings);
            }
        }
        let chosen: Vec<usize> = block.iter().map(|question| question.row).collect();
        let lone = segment.lone.limits(self.score, new, &chosen);
        let p_value = |((question, at_least), lone): ((&Question, usize), Vec<f64>)| {
            let tied = lone.iter().filter(|&&limit| limit >= question.score).count();
            (1 + at_least + tied) as f64 / (1 + segment.ranked + lone.len()) as f64
        };
        block.iter().zip(at_least).zip(lone).map(p_value).collect()
    }

    /// How many of the rows from `first` on, which have these couplings, score at least as much.
    fn count(&self, question: Question, first: usize, couplings: &[f64]) -> usize {
        let (rows, before) = (&self.rows[first..], self.before[first..].windows(2));
        vectorised(
            #[inline(always)]
            || {
                let mut count = 0;
                for ((&coupling, row), before) in couplings.iter().zip(rows).zip(before) {
                    let (below, above) = limits(row.score, coupling);
                    let limit = if question.is_mirrored { below } else { above };
                    count += usize::from(limit >= question.score) * (before[1] - before[0]);
                }
                count
            },
        )
    }
}

/// How many of the sorted rows score at most `score`, where those are expected to be few.
fn gallop(rows: &[Studentised], score: f64) -> usize {
    let mut end = 16;
    while end < rows.len() && rows[end].score <= score {
        end *= 4;
    }
    rows[..end.min(rows.len())].partition_point(|row| row.score <= score)
}

fn map_blocks<T: Send>(
    blocks: &[&[Question]],
    work: impl Fn(usize, &[Question]) -> T + Sync,
) -> Vec<T> {
    match blocks {
        [] => Vec::new(),
        [only] => vec![work(0, only)],
        _ => blocks.par_iter().enumerate().map(|(i, block)| work(i, block)).collect(),
    }
}
