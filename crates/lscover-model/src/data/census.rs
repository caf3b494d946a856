//! One pass over a table, to find its usable rows and the labels that they hold.

use lscover_columns::{Kind, Result};
use rayon::prelude::*;

use super::records::{Records, spans};
use super::schema::Schema;

pub(crate) struct Census {
    /// The rows that lack a cell that the model needs, or have weight 0, in increasing order.
    pub dropped: Vec<usize>,
    /// How many of those are complete, but have weight 0.
    pub weightless: usize,
    /// For each variable, how many usable rows have each label.
    pub counts: Vec<Vec<usize>>,
    /// For each variable, how many usable rows lack it.
    pub gaps: Vec<usize>,
}

impl Census {
    /// `records` must hold every row of the table, with its own codes.
    pub fn of(records: &Records, schema: &Schema) -> Result<Self> {
        let is_plain = |variable| {
            let column = records.column(variable);
            column.kind == Kind::Number && column.missing == 0 && Some(variable) != schema.weight
        };
        let examined: Vec<usize> = (0..records.width()).filter(|&v| !is_plain(v)).collect();
        let empty = || Self::empty(records);
        if examined.is_empty() {
            return Ok(empty());
        }
        let required: Vec<usize> =
            examined.iter().copied().filter(|&v| schema.requires(v)).collect();
        let count = |mut census: Self, span: std::ops::Range<usize>| {
            for (record, row) in records.load(span.clone())?.rows().into_iter().zip(span) {
                let weight = schema.weight.map_or(1.0, |variable| record[variable]);
                let is_complete = required.iter().all(|&variable| !record[variable].is_nan());
                if !is_complete || weight == 0.0 {
                    census.weightless += usize::from(is_complete);
                    census.dropped.push(row);
                    continue;
                }
                examined.iter().for_each(|&variable| census.count(variable, record[variable]));
            }
            Ok(census)
        };
        // Each share of the work has its own counts of every label, so there must be few.
        let spans = spans(records.len(), records.width());
        let shares = spans.par_chunks(spans.len().div_ceil(16).max(1));
        let counted = shares.map(|spans| spans.iter().cloned().try_fold(empty(), count));
        counted.try_reduce(empty, |earlier, later| Ok(earlier.merge(later)))
    }

    /// The labels and the gaps of these usable rows alone.
    pub fn of_some(records: &Records, rows: &[usize]) -> Result<Self> {
        let mut census = Self::empty(records);
        for ((_, variable), &cell) in records.fetch(rows)?.indexed_iter() {
            census.count(variable, cell);
        }
        Ok(census)
    }

    fn empty(records: &Records) -> Self {
        let counts =
            (0..records.width()).map(|v| vec![0; records.column(v).labels.len()]).collect();
        Self { dropped: Vec::new(), weightless: 0, counts, gaps: vec![0; records.width()] }
    }

    fn count(&mut self, variable: usize, cell: f64) {
        if cell.is_nan() {
            self.gaps[variable] += 1;
        } else if let Some(count) = self.counts[variable].get_mut(cell as usize) {
            *count += 1;
        }
    }

    fn merge(mut self, later: Self) -> Self {
        self.dropped.extend(later.dropped);
        self.weightless += later.weightless;
        let own = self.counts.iter_mut().flatten().chain(&mut self.gaps);
        own.zip(later.counts.iter().flatten().chain(&later.gaps)).for_each(|(a, b)| *a += b);
        self
    }
}
