//! Cells to records, for one part of a file. Every format feeds this.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::cell::{self, Decimal};
use crate::layout::Layout;
use crate::source::Sample;
use crate::spool::{Spool, Stored};
use crate::{MAX_GROUPED_CELLS, MAX_LEVELS, Problem, ReadOptions};

/// What becomes of one of the file's columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Slot {
    Unused,
    Number { position: usize, decimal: Decimal },
    Label { position: usize },
}

pub(crate) struct Plan<'a> {
    pub slots: Vec<Slot>,
    layout: &'a Layout,
    /// New rows each get an answer, so they are kept even with cells missing.
    is_new: bool,
    spool: &'a Spool,
}

impl<'a> Plan<'a> {
    pub fn new(
        layout: &'a Layout,
        sample: &Sample,
        options: &ReadOptions,
        is_new: bool,
        spool: &'a Spool,
    ) -> Result<Self, Problem> {
        let numeric = || layout.fields.iter().filter(|f| !f.is_label).filter_map(|f| f.column);
        let of_file =
            std::cell::LazyCell::new(|| numeric().find_map(|c| sample.profile(c).decimal()));
        let mut slots = vec![Slot::Unused; sample.names.shown.len()];
        for (position, field) in layout.fields.iter().enumerate() {
            let Some(column) = field.column else { continue };
            slots[column] = match options.decimal {
                _ if field.is_label => Slot::Label { position },
                Some(decimal) => Slot::Number { position, decimal },
                None => Slot::Number { position, decimal: sample.decimal(column, || *of_file)? },
            };
        }
        Ok(Self { slots, layout, is_new, spool })
    }
}

/// A parsed stretch of a file. Labels are codes into the part's own lists.
pub(crate) struct Part {
    pub stored: Stored,
    pub kept: usize,
    /// The data rows, the dropped ones among them.
    pub rows: usize,
    /// For each field, the rows that lack it.
    pub missing: Vec<usize>,
    /// For each field, its labels, and whether a kept row has them.
    pub labels: Vec<Vec<(Vec<u8>, bool)>>,
}

pub(crate) struct Decoder<'a> {
    plan: &'a Plan<'a>,
    values: Vec<f64>,
    /// The row being read; NaN for a missing cell.
    pub record: Vec<f64>,
    rows: usize,
    missing: Vec<usize>,
    labels: Vec<IndexMap<Vec<u8>, bool, FxBuildHasher>>,
    label_positions: Vec<usize>,
}

impl<'a> Decoder<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        let fields = &plan.layout.fields;
        Self {
            plan,
            values: Vec::new(),
            record: vec![f64::NAN; fields.len()],
            rows: 0,
            missing: vec![0; fields.len()],
            labels: vec![IndexMap::default(); fields.len()],
            label_positions: (0..fields.len()).filter(|&p| fields[p].is_label).collect(),
        }
    }

    pub fn text(&mut self, slot: Slot, cell: &[u8]) -> Result<(), Problem> {
        let cell = cell.trim_ascii();
        match slot {
            Slot::Unused => {}
            Slot::Number { position, .. } | Slot::Label { position } if cell::is_missing(cell) => {
                self.record[position] = f64::NAN;
            }
            Slot::Number { position, decimal } => match cell::number(cell, decimal) {
                Some(value) if !value.is_infinite() => self.record[position] = value,
                None if cell::is_missing(cell::tidy(cell).as_bytes()) => {
                    self.record[position] = f64::NAN
                }
                value => return Err(self.not_number(position, cell, value.is_some())),
            },
            Slot::Label { position } => {
                let labels = &mut self.labels[position];
                let code = labels
                    .get_index_of(cell)
                    .unwrap_or_else(|| labels.insert_full(cell.to_vec(), false).0);
                self.record[position] = code as f64;
            }
        }
        Ok(())
    }

    /// Takes a number that the file stores as one.
    pub fn number(&mut self, position: usize, value: f64) -> Result<(), Problem> {
        if value.is_infinite() {
            return Err(self.not_number(position, value.to_string().as_bytes(), true));
        }
        self.record[position] = value;
        Ok(())
    }

    #[cold]
    fn not_number(&self, position: usize, cell: &[u8], is_infinite: bool) -> Problem {
        let column = self.plan.layout.fields[position].name.clone();
        let value = String::from_utf8_lossy(cell).chars().take(60).collect();
        let advice = match position < self.plan.layout.features && !self.plan.is_new {
            true => "; correct the cell, or give the column to --categorical or --ignore",
            false => "",
        };
        match is_infinite {
            true => Problem::NotFinite { column, value },
            false => Problem::NotNumber { column, value, advice },
        }
    }

    /// Returns whether the row is kept.
    #[inline]
    pub fn end_row(&mut self) -> Result<bool, Problem> {
        let (layout, record) = (self.plan.layout, &self.record);
        self.rows += 1;
        if let Some(position) = layout.weight.filter(|&position| record[position] < 0.0) {
            let column = layout.fields[position].name.clone();
            return Err(Problem::NegativeWeight { column, value: record[position] });
        }
        if record.iter().fold(false, |any, value| any | value.is_nan()) {
            self.missing
                .iter_mut()
                .zip(record)
                .for_each(|(count, v)| *count += usize::from(v.is_nan()));
            if !self.plan.is_new {
                return Ok(false);
            }
        }
        for &position in self.label_positions.iter().filter(|&&p| !record[p].is_nan()) {
            self.labels[position][record[position] as usize] = true;
        }
        self.values.extend_from_slice(record);
        self.values.push(self.rows as f64);
        Ok(true)
    }

    /// Stores the rows read so far, and starts afresh.
    pub fn finish(&mut self) -> Result<Part, Problem> {
        let Plan { layout, spool, is_new, .. } = *self.plan;
        let labels: Vec<Vec<_>> =
            self.labels.iter_mut().map(|labels| labels.drain(..).collect()).collect();
        // Spellings may still merge, so this is only the quick refusal of a column of ids.
        let is_crowded =
            |&p: &usize| labels[p].iter().filter(|(_, kept)| *kept).count() > 4 * MAX_LEVELS;
        if let Some(position) = (0..layout.features).find(is_crowded).filter(|_| !is_new) {
            return Err(Problem::TooManyLevels(layout.fields[position].name.clone()));
        }
        if layout.group.is_some() && spool.len() + self.values.len() > MAX_GROUPED_CELLS {
            return Err(Problem::TooLargeToGroup);
        }
        let part = Part {
            stored: spool.store(&self.values)?,
            kept: self.values.len() / layout.width(),
            rows: std::mem::take(&mut self.rows),
            missing: self.missing.iter_mut().map(std::mem::take).collect(),
            labels,
        };
        self.values.clear();
        Ok(part)
    }
}
