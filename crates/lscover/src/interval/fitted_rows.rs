//! The fitted rows as intervals need them: all their scores, and the directions of a few.

use std::hash::{BuildHasher, Hasher};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::data::rows::check_rows;
use crate::data::source::{Source, Step};
use crate::error::Input;
use crate::fit::Fit;
use crate::interval::limit::Studentised;
use crate::interval::lone::LoneRows;
use crate::interval::side::Score;
use crate::score::scored::Scored;
use crate::{Error, Result, Rows};

/// A fit, the scores of all its rows, and where to read those rows again.
#[derive(Clone, Copy)]
pub(crate) struct FittedRows<'a> {
    pub fit: &'a Fit,
    pub scored: &'a Scored,
    pub source: &'a dyn Source,
    /// How many rows each segment ranks.
    pub ranked: &'a [usize],
}

/// The ranked rows of one segment.
pub(crate) struct Segment {
    pub rows: Vec<Studentised>,
    /// Each row of leverage 1, and a bound on the size of its residual.
    pub lone: Vec<(usize, f64)>,
}

/// Some of the fitted rows times `R⁻¹`. Discrete data tie in their thousands, so identical rows
/// share an entry.
pub(crate) struct Whitened {
    design: usize,
    /// In increasing order.
    rows: Vec<usize>,
    entries: Vec<usize>,
    values: Vec<f64>,
}

impl FittedRows<'_> {
    pub fn residual(&self, row: usize, response: usize) -> f64 {
        self.scored.misfits[row * self.scored.width + response]
    }

    fn slack(&self, row: usize) -> f64 {
        self.fit.rounding.slack(self.scored.leverages[row], self.scored.root_weight(row))
    }

    pub fn segments(&self, response: usize, score: Score) -> Vec<Segment> {
        let empty = |&count: &usize| Segment { rows: Vec::with_capacity(count), lone: Vec::new() };
        let mut segments: Vec<Segment> = self.ranked.iter().map(empty).collect();
        for (row, segment) in self.scored.ranked() {
            let (residual, slack) = (self.residual(row, response), self.slack(row));
            let (misfit, leverage) = (score.of(residual) + slack, self.scored.leverages[row]);
            match Studentised::new(row, misfit, leverage, &self.fit.rounding) {
                Some(studentised) => segments[segment].rows.push(studentised),
                None => segments[segment].lone.push((row, residual.abs() + slack)),
            }
        }
        segments
    }

    /// Fetches these rows in increasing order, and calls `visit` with each one's position among
    /// them and its whitened values. Fails if one is not what was fitted.
    pub fn for_each_whitened(
        &self,
        rows: &[usize],
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        /// Numbers in one fetch.
        const ROOM: usize = 1 << 21;
        let (design, columns) = (self.fit.centering.design(), self.fit.centering.columns());
        let mut done = 0;
        for indices in rows.chunks((ROOM / columns).max(1)) {
            let fetched = self.source.fetch(indices)?;
            let fetched = fetched.view()?;
            check_rows(Input::X, indices.len(), fetched.len())?;
            self.check_unchanged(&fetched, |row| indices[row])?;
            let whitened = self.fit.whiten(&fetched)?.into_raw_vec_and_offset().0;
            (0..indices.len())
                .for_each(|row| visit(done + row, &whitened[row * design..][..design]));
            done += indices.len();
            self.source.progress(Step::Fetching, done, rows.len())?;
        }
        Ok(())
    }

    pub fn whiten(&self, mut rows: Vec<usize>) -> Result<Whitened> {
        sort_by_key(&mut rows, |&row| row);
        rows.dedup();
        let design = self.fit.centering.design();
        let (mut entries, mut values) = (Vec::with_capacity(rows.len()), Vec::new());
        let (mut known, mut count) = (FxHashMap::default(), 0);
        self.for_each_whitened(&rows, |_, whitened| {
            let mut hasher = FxBuildHasher.build_hasher();
            whitened.iter().for_each(|value| hasher.write_u64(value.to_bits()));
            let earlier = *known.entry(hasher.finish()).or_insert(count);
            if earlier < count && values[earlier * design..][..design] == *whitened {
                entries.push(earlier);
            } else {
                entries.push(count);
                values.extend_from_slice(whitened);
                count += 1;
            }
        })?;
        Ok(Whitened { design, rows, entries, values })
    }

    /// Fails unless each of `rows` has the cost that was scored at its `index`.
    pub fn check_unchanged(&self, rows: &Rows<'_>, index: impl Fn(usize) -> usize) -> Result<()> {
        let is_same = |(row, cost): (usize, f64)| {
            let scored = self.scored.cost(index(row));
            cost == scored
                || cost.max(scored)
                    <= self.fit.rounding.pad(cost.min(scored), self.slack(index(row)))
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

    pub fn values(&self, entry: usize) -> &[f64] {
        &self.values[entry * self.design..][..self.design]
    }

    pub fn lone_rows(&self, lone: &[(usize, f64)]) -> LoneRows {
        LoneRows {
            residuals: lone.iter().map(|&(_, residual)| residual).collect(),
            whitened: lone
                .iter()
                .flat_map(|&(row, _)| self.values(self.entry(row)))
                .copied()
                .collect(),
        }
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
