//! The p-value of a new response, by the same score as the exact interval.
//!
//! Only the fitted rows whose brackets hold the new score need a product with the new row. In order
//! of score those rows lie together, so they are fetched in pages that later new rows use again.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::interval::directions::Directions;
use crate::interval::fitted_rows::{FittedRows, sort_by_key};
use crate::interval::limit::limits;
use crate::interval::new_rows::NewRows;
use crate::interval::pages::Loaded;
use crate::interval::score_index::{Band, ScoreIndex, key};
use crate::kernels::prefetch::prefetch;
use crate::kernels::vector::vectorised;
use crate::score::residual::Score;

/// New rows of like score that meet a page together.
const BLOCK: usize = 256;
/// Among millions of rows each page comes from main memory, so it is asked for this far ahead.
const AHEAD: usize = 8;
/// From this width on, a page meets its new rows in one matrix product.
const BY_PRODUCTS: usize = 48;

/// A new row, and the score of its response.
#[derive(Clone, Copy)]
struct Question {
    row: usize,
    score: f64,
    /// Whether the response lies below the prediction, where residuals are ranked by size.
    is_mirrored: bool,
}

/// Some of the rows on one page that are undecided for one question.
struct Meeting<'a> {
    page: usize,
    question: usize,
    directions: &'a Directions,
    /// Counted from the start of the page.
    rows: Range<usize>,
}

impl ScoreIndex {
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
        let plain = new.for_plain_rows(fitted.fit);
        let mut p_values = vec![1.0; new.rows.len()];
        let mut waiting = vec![&questions[..]];
        while let Some(questions) = waiting.pop() {
            let by_segment = questions.chunk_by(|a, b| segment(a) == segment(b));
            let blocks: Vec<&[Question]> = by_segment.flat_map(|same| same.chunks(BLOCK)).collect();
            let undecided = map_blocks(&blocks, |_, block| self.undecided(new, block));
            let (gain, wanted) = (|row| self.gain(fitted, row), undecided.iter().flatten());
            let Some(pages) =
                self.pages.load(fitted, &self.rows, gain, wanted, questions.len() > 1)?
            else {
                // Questions of like score need the same pages, so each half needs about half of them.
                let (lower, higher) = questions.split_at(questions.len() / 2);
                waiting.extend([higher, lower]);
                continue;
            };
            let answers = map_blocks(&blocks, |i, block| {
                self.answer(new, &plain, block, &undecided[i], &pages)
            });
            for (question, p_value) in questions.iter().zip(answers.into_iter().flatten()) {
                p_values[question.row] = p_value;
            }
        }
        Ok(p_values)
    }

    /// Band after band, the rows whose brackets may hold each question's score.
    fn undecided(&self, new: &NewRows, block: &[Question]) -> Vec<Range<usize>> {
        let in_band = |band: &Band| {
            // A limit is within a factor of the row's score, so that is within it of the new score.
            let bounds = |question: &Question| {
                let coupling = band.greatest_root_odds * new.rows[question.row].pull;
                let (one, other) = limits(question.score, coupling);
                (one.min(other), one.max(other))
            };
            self.within(band, &block.iter().map(bounds).collect::<Vec<_>>())
        };
        self.segments[new.rows[block[0].row].segment].bands.iter().flat_map(in_band).collect()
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
        let mut meetings = Vec::new();
        for (band, undecided) in segment.bands.iter().zip(undecided.chunks(block.len())) {
            for (question, rows) in undecided.iter().enumerate() {
                at_least[question] += self.count(rows.end..band.rows.end);
                meetings.extend(self.pages.holding(rows).map(|page| {
                    let span = self.pages.span(page, self.rows.len());
                    let rows = rows.start.max(span.start) - span.start
                        ..rows.end.min(span.end) - span.start;
                    let directions =
                        pages[page].get().expect("every undecided row's page was loaded");
                    Meeting { page, question, directions, rows }
                }));
            }
        }
        self.for_each_coupling(plain, block, meetings, |meeting, couplings| {
            let first = meeting.page * self.pages.rows_each + meeting.rows.start;
            at_least[meeting.question] +=
                self.count_at_least(block[meeting.question], first, couplings);
        });
        let chosen: Vec<usize> = block.iter().map(|question| question.row).collect();
        let lone = segment.lone.limits(self.score, new, &chosen);
        let p_value = |((question, at_least), lone): ((&Question, usize), Vec<f64>)| {
            let tied = lone.iter().filter(|&&limit| limit >= question.score).count();
            (1 + at_least + tied) as f64 / (1 + segment.ranked + lone.len()) as f64
        };
        block.iter().zip(at_least).zip(lone).map(p_value).collect()
    }

    /// Calls `visit` with each meeting and the couplings of its rows.
    fn for_each_coupling(
        &self,
        plain: &Directions,
        block: &[Question],
        mut meetings: Vec<Meeting<'_>>,
        mut visit: impl FnMut(&Meeting<'_>, &[f64]),
    ) {
        if plain.columns >= BY_PRODUCTS {
            meetings.sort_by_key(|meeting| meeting.page);
            for same in meetings.chunk_by(|a, b| a.page == b.page) {
                let chosen: Vec<usize> =
                    same.iter().map(|meeting| block[meeting.question].row).collect();
                let count = self.pages.span(same[0].page, self.rows.len()).len();
                plain.for_each_product(&chosen, same[0].directions, count, |i, couplings| {
                    visit(&same[i], &couplings[same[i].rows.clone()]);
                });
            }
            return;
        }
        let mut couplings = vec![0.0; self.pages.rows_each];
        for (i, Meeting { question, directions, rows, .. }) in meetings.iter().enumerate() {
            if let Some(Meeting { directions, rows, .. }) = meetings.get(i + AHEAD) {
                prefetch(
                    &directions.values[rows.start * plain.columns..rows.end * plain.columns],
                    0,
                );
            }
            vectorised(
                #[inline(always)]
                || {
                    for (coupling, row) in couplings.iter_mut().zip(rows.clone()) {
                        *coupling = plain.product(block[*question].row, directions, row);
                    }
                },
            );
            visit(&meetings[i], &couplings[..rows.len()]);
        }
    }

    /// How many of the rows from `first` on, which have these couplings, score at least as much.
    fn count_at_least(&self, question: Question, first: usize, couplings: &[f64]) -> usize {
        vectorised(
            #[inline(always)]
            || {
                let mut count = 0;
                for (row, (&coupling, &score)) in
                    (first..).zip(couplings.iter().zip(&self.scores[first..]))
                {
                    let (below, above) = limits(score, coupling);
                    let limit = if question.is_mirrored { below } else { above };
                    count += usize::from(limit >= question.score) * self.count(row..row + 1);
                }
                count
            },
        )
    }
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
