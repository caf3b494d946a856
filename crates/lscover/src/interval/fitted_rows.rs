//! The fitted rows as intervals need them: all their scores, and the directions of a few.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::data::rows::check_rows;
use crate::data::source::{Source, Step};
use crate::error::Input;
use crate::fit::Fit;
use crate::interval::directions::Directions;
use crate::interval::limit::Studentised;
use crate::interval::lone::LoneRows;
use crate::kernels::sizes::TILE_ROWS;
use crate::score::residual::Score;
use crate::score::scored::Scored;
use crate::{Error, Result, Rows};

/// A fit, the scores of all its rows, and where to read those rows again.
#[derive(Clone, Copy)]
pub(crate) struct FittedRows<'a> {
    pub fit: &'a Fit,
    pub scored: &'a Scored,
    pub source: &'a dyn Source,
    /// For each segment, about how many rows it ranks.
    pub ranked: &'a [usize],
}

/// The ranked rows of one segment.
pub(crate) struct Segment {
    pub rows: Vec<Studentised>,
    pub lone: LoneRows,
}

/// Some of the fitted rows times `R⁻¹`. Discrete data tie in their thousands, so identical rows
/// share an entry.
pub(crate) struct Whitened {
    /// In increasing order.
    rows: Vec<usize>,
    entries: Vec<usize>,
    pub directions: Directions,
}

/// Each ranked row's index and segment, and its studentised score unless it has leverage 1.
pub(crate) fn studentise(
    fit: &Fit,
    scored: &Scored,
    response: usize,
    score: Score,
) -> impl Iterator<Item = (usize, usize, Option<Studentised>)> {
    scored.ranked().map(move |(row, segment)| {
        let misfit =
            score.of(scored.misfits[row * scored.width + response]) + scored.slack(fit, row);
        (row, segment, Studentised::new(row, misfit, scored.leverages[row], &fit.rounding))
    })
}

impl FittedRows<'_> {
    pub fn residual(&self, row: usize, response: usize) -> f64 {
        self.scored.misfits[row * self.scored.width + response]
    }

    pub fn segments(&self, response: usize, score: Score) -> Result<Vec<Segment>> {
        let empty = |&count: &usize| Segment {
            rows: Vec::with_capacity(count),
            lone: LoneRows::none(self.fit),
        };
        let (mut segments, mut lone) =
            (self.ranked.iter().map(empty).collect::<Vec<_>>(), Vec::new());
        for (row, segment, studentised) in studentise(self.fit, self.scored, response, score) {
            match studentised {
                Some(studentised) => segments[segment].rows.push(studentised),
                None => lone.push(row),
            }
        }
        self.for_each_direction(&lone, true, |position, directions, entry| {
            let row = lone[position];
            let residual = self.residual(row, response).abs() + self.scored.slack(self.fit, row);
            if let Some(segment) = self.scored.segment(row) {
                segments[segment as usize].lone.push(residual, directions, entry);
            }
        })?;
        segments.iter_mut().for_each(|segment| segment.lone.only_rows.sort_by_key(|row| row.level));
        Ok(segments)
    }

    /// Fetches these rows, which increase, and calls `visit` with each one's position among them and
    /// with where to find its design row, times `R⁻¹` if `whitened`. Fails if one is not what was fitted.
    pub fn for_each_direction(
        &self,
        rows: &[usize],
        whitened: bool,
        mut visit: impl FnMut(usize, &Directions, usize),
    ) -> Result<()> {
        /// Numbers in one fetch.
        const ROOM: usize = 1 << 20;
        let at_once = (ROOM / self.fit.centering.columns()).max(4 * TILE_ROWS);
        let mut done = 0;
        for indices in rows.chunks(at_once) {
            let fetched = self.source.fetch(indices)?;
            let fetched = fetched.view()?;
            check_rows(Input::X, indices.len(), fetched.len())?;
            self.check_unchanged(&fetched, |row| indices[row])?;
            let directions = Directions::of_rows(self.fit, &fetched, whitened)?;
            (0..indices.len()).for_each(|row| visit(done + row, &directions, row));
            done += indices.len();
            self.source.progress(Step::Fetching, done, rows.len())?;
        }
        Ok(())
    }

    pub fn whiten(&self, mut rows: Vec<usize>) -> Result<Whitened> {
        sort_by_key(&mut rows, |&row| row);
        rows.dedup();
        let (mut entries, mut directions) = (Vec::new(), Directions::with_room(self.fit, 0));
        let (mut known, mut count) = (FxHashMap::default(), 0);
        self.for_each_direction(&rows, true, |_, fetched, row| {
            let earlier = *known.entry(FxBuildHasher.hash_one(fetched.bits(row))).or_insert(count);
            if earlier < count && directions.bits(earlier) == fetched.bits(row) {
                entries.push(earlier);
            } else {
                entries.push(count);
                directions.push(fetched, row, 1.0);
                count += 1;
            }
        })?;
        Ok(Whitened { rows, entries, directions })
    }

    /// Fails unless each of `rows` has the cost that was scored at its `index`.
    pub fn check_unchanged(&self, rows: &Rows<'_>, index: impl Fn(usize) -> usize) -> Result<()> {
        let is_same = |(row, cost): (usize, f64)| {
            let scored = self.scored.cost(index(row));
            cost == scored
                || cost.max(scored)
                    <= self
                        .fit
                        .rounding
                        .pad(cost.min(scored), self.scored.slack(self.fit, index(row)))
        };
        let costs = self.fit.costs(rows).map_err(|_| Error::RowsChanged)?;
        if costs.into_iter().enumerate().all(is_same) { Ok(()) } else { Err(Error::RowsChanged) }
    }
}

impl Whitened {
    /// The same for identical rows. `row` must be among those that were whitened.
    pub fn entry(&self, row: usize) -> usize {
        self.entries[self.rows.partition_point(|&known| known < row)]
    }

    /// One of each kind of row among `rows`, with the number of rows that have the same limits.
    pub fn merge_repeats(
        &self,
        rows: &[Studentised],
        gain: impl Fn(Studentised) -> f64,
    ) -> Vec<(Studentised, usize)> {
        let kind = |row: Studentised| (self.entry(row.row), row.score.to_bits(), gain(row) > 0.0);
        let mut kinds: Vec<_> = rows.iter().map(|&row| (kind(row), row)).collect();
        kinds.sort_by_key(|&(kind, _)| kind);
        kinds.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].1, same.len())).collect()
    }
}

/// Sorts on all threads only where that pays.
pub(crate) fn sort_by_key<T: Send, K: Ord>(values: &mut [T], key: impl Fn(&T) -> K + Sync) {
    if values.len() < 1 << 15 {
        values.sort_unstable_by_key(key);
    } else {
        values.par_sort_unstable_by_key(key);
    }
}
