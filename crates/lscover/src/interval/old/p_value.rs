//! The p-value of a new response, by the same score as the exact interval.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::{Query, RowSource, Studentised, Term, reaches};
use crate::data::rows::check_rows;
use crate::error::Input;
use crate::kernels::vector::dot;
use crate::{Result, Rows};

/// Conformal p-values. A response lies in the interval of order `k` when its p-value exceeds
/// `1 − k / (N + 1)`.
#[derive(Clone, Debug)]
pub struct IntervalTest {
    studentised: Studentised,
    strata: Vec<Stratum>,
}

/// Rows of like leverage in order of size, so that a few high leverages widen no other search.
#[derive(Clone, Debug, Default)]
struct Stratum {
    root_odds: f64,
    /// One row stands for all that are identical to it.
    indices: Vec<usize>,
    /// How many rows come before each of those, and last how many there are.
    before: Vec<usize>,
}

impl Stratum {
    /// Discrete data tie in their thousands, and a p-value must not visit each of them.
    fn merge_repeats(&mut self, terms: &[Term], source: &dyn RowSource) -> Result<()> {
        let sorted = std::mem::take(&mut self.indices);
        self.before.push(0);
        for tied in sorted.chunk_by(|&a, &b| terms[a].size == terms[b].size) {
            if tied.len() < 8 {
                self.indices.extend(tied);
                self.before.extend(tied.iter().map(|_| 1));
                continue;
            }
            let mut entries: HashMap<Vec<u64>, usize> = HashMap::new();
            for indices in tied.chunks(4096) {
                let fetched = source.fetch(indices)?;
                let rows = fetched.view()?;
                check_rows(Input::X, indices.len(), rows.len())?;
                for (row, &index) in indices.iter().enumerate() {
                    let values = fetched.x.row(row).into_iter().chain(fetched.y.row(row)).copied();
                    let bits = values.chain([rows.weight(row)]).map(f64::to_bits).collect();
                    let entry = *entries.entry(bits).or_insert_with(|| {
                        self.indices.push(index);
                        self.before.push(0);
                        self.indices.len()
                    });
                    self.before[entry] += 1;
                }
            }
        }
        (1..self.before.len()).for_each(|entry| self.before[entry] += self.before[entry - 1]);
        Ok(())
    }
}

impl Studentised {
    /// Sorts the rows once, so that a p-value reads only those whose bracket holds its residual.
    pub fn test(self, source: &dyn RowSource) -> Result<IntervalTest> {
        self.check_complete()?;
        let mut strata: BTreeMap<i32, Stratum> = BTreeMap::new();
        for (index, term) in self.terms.iter().enumerate() {
            let stratum = strata.entry(term.root_odds.log2().max(-30.0) as i32).or_default();
            stratum.root_odds = stratum.root_odds.max(term.root_odds);
            stratum.indices.push(index);
        }
        let mut strata: Vec<Stratum> = strata.into_values().collect();
        for stratum in &mut strata {
            stratum.indices.par_sort_unstable_by_key(|&index| self.terms[index].size.to_bits());
            stratum.merge_repeats(&self.terms, source)?;
        }
        Ok(IntervalTest { studentised: self, strata })
    }
}

impl IntervalTest {
    /// The p-value of each new row's response; 1 for a row outside the span of the fitted ones.
    ///
    /// Fails on a wrong width, a value that is not finite, or a source whose rows have changed.
    pub fn p_values(&self, source: &dyn RowSource, new: &Rows<'_>) -> Result<Vec<f64>> {
        let fit = &self.studentised.fit;
        fit.costs(new)?;
        let mut p_values = vec![Ok(1.0); new.len()];
        fit.for_each_tile(new, [&mut p_values], |work, _, [p_values]| {
            work.subtract_fit(fit);
            work.whiten(fit);
            let mut direction = Vec::new();
            for (row, p_value) in p_values.iter_mut().enumerate() {
                if let Some(query) = Query::new(fit, work, row, &mut direction) {
                    let residual = work.tile.column(fit.centering.design())[row];
                    *p_value = self.p_value(source, &query, &direction, residual);
                }
            }
        });
        p_values.into_iter().collect()
    }

    fn p_value(
        &self,
        source: &dyn RowSource,
        query: &Query,
        direction: &[f64],
        residual: f64,
    ) -> Result<f64> {
        let terms = &self.studentised.terms;
        let score = (residual.abs() - query.slack) / query.spread;
        let (mut reaching, mut undecided, mut repeats) = (0, Vec::new(), Vec::new());
        for &Stratum { root_odds, ref indices, ref before } in &self.strata {
            let widest = |index: usize| Term { root_odds, ..terms[index] }.bracket(query.pull);
            let start = indices.partition_point(|&index| widest(index).1 < score);
            let end = indices.partition_point(|&index| widest(index).0 < score);
            reaching += before[indices.len()] - before[end];
            for entry in start..end {
                let (index, count) = (indices[entry], before[entry + 1] - before[entry]);
                let (low, high) = terms[index].bracket(query.pull);
                if low >= score {
                    reaching += count;
                } else if high >= score {
                    undecided.push(index);
                    repeats.push(count);
                }
            }
        }
        let mut repeats = repeats.into_iter();
        self.studentised.visit_directions(source, &undecided, |size, fitted| {
            let (below, above) = reaches(size, dot(fitted, direction));
            let is_reached = score <= if residual < 0.0 { below } else { above };
            reaching += repeats.next().filter(|_| is_reached).unwrap_or(0);
        })?;
        Ok((1 + reaching) as f64 / (1 + terms.len()) as f64)
    }
}
