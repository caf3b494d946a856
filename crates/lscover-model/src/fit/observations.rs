//! A table's design rows, made batch by batch whenever the predictor asks for them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use lscover::data::{Batch, OwnedRows, Source, Step};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::extent::Extent;
use crate::data::records::{Records, spans};
use crate::design::Design;
use crate::design::factor::OutsideDomain;
use crate::{Error, Result};

/// Told a step's name, how much of it is done, and its whole. Returning `false` cancels the work.
pub type Progress = Arc<dyn Fn(&'static str, usize, usize) -> bool + Send + Sync>;

/// A learnt design is costly to make, so one of up to this many numbers is made only once.
const KEPT_CELLS: usize = 1 << 25;

/// Says where a bad value is, given the record that each row at hand stands for.
pub(crate) fn locate(
    records: &Records,
    record: impl Fn(usize) -> usize,
) -> impl Fn(OutsideDomain) -> Error {
    move |OutsideDomain { row, message }| Error::Cell {
        place: records.place(record(row)),
        problem: message,
    }
}

pub(crate) struct Observations {
    pub records: Records,
    design: Arc<Design>,
    /// For the records that a learner saw, their place among its rows.
    pilot_rows: HashMap<usize, usize>,
    kept: Option<OwnedRows>,
    /// Gathered from the batches of the first pass, to spare a file one more.
    extents: Mutex<Option<Vec<(usize, Extent)>>>,
    progress: Progress,
}

impl Observations {
    pub fn new(
        records: Records,
        design: Arc<Design>,
        pilot: &[usize],
        progress: Progress,
    ) -> Result<Self> {
        let pilot_rows = pilot.iter().enumerate().map(|(place, &record)| (record, place)).collect();
        let extents = Mutex::new(Some(Vec::new()));
        let mut this = Self { records, design, pilot_rows, kept: None, extents, progress };
        if this.design.learned().is_some() && this.len() * this.design.width() <= KEPT_CELLS {
            this.kept = Some(this.all()?);
        }
        Ok(this)
    }

    fn all(&self) -> Result<OwnedRows> {
        const ROWS: usize = 256;
        let mut x = Array2::zeros((self.len(), self.design.width()));
        let targets: Vec<_> = x.axis_chunks_iter_mut(Axis(0), ROWS).collect();
        let parts = targets.into_par_iter().enumerate().map(|(index, mut target)| {
            let mut part = self.span(index * ROWS..index * ROWS + target.nrows())?;
            target.assign(&std::mem::take(&mut part.x));
            Ok(part)
        });
        let mut parts = parts.collect::<Vec<Result<OwnedRows>>>().into_iter();
        let mut all = parts.next().ok_or(Error::NoRows)??;
        parts.try_for_each(|part| Ok::<_, Error>(all.append(part?)?))?;
        Ok(OwnedRows { x, ..all })
    }

    fn span(&self, span: Range<usize>) -> Result<OwnedRows> {
        let cells = self.records.load(span.clone())?;
        let is_first_pass = self.extents.lock().is_ok_and(|extents| extents.is_some());
        let mut extent = is_first_pass.then(|| Extent::of_cells(cells.view()));
        let rows = self.expand(cells, |row| span.start + row)?;
        extent.iter_mut().for_each(|extent| extent.measure_responses(&rows));
        let mut extents = self.extents.lock().unwrap_or_else(PoisonError::into_inner);
        extents.iter_mut().zip(extent).for_each(|(all, extent)| all.push((span.start, extent)));
        Ok(rows)
    }

    fn expand(&self, cells: Array2<f64>, record: impl Fn(usize) -> usize) -> Result<OwnedRows> {
        let place = |row| self.pilot_rows.get(&record(row)).copied();
        let places: Option<Vec<_>> =
            self.design.learned().map(|_| (0..cells.nrows()).map(place).collect());
        self.design.rows(cells, places.as_deref()).map_err(locate(&self.records, &record))
    }

    /// The extent of all the rows, once the first pass is over.
    pub fn take_extent(&self) -> Extent {
        let mut parts =
            self.extents.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_default();
        parts.sort_by_key(|(start, _)| *start);
        parts.dedup_by_key(|(start, _)| *start);
        parts.into_iter().map(|(_, extent)| extent).reduce(Extent::merge).unwrap_or_default()
    }

    /// The core can only say that a source failed. This finds the first row that makes it fail.
    pub fn explain(&self, error: lscover::Error) -> Error {
        let mut spans =
            spans(self.len(), self.records.width().max(self.design.width())).into_iter();
        match error {
            lscover::Error::Source { .. } => spans.find_map(|span| self.span(span).err()),
            _ => None,
        }
        .unwrap_or(Error::Fit(error))
    }
}

fn failed(error: Error) -> lscover::Error {
    lscover::Error::Source { reason: error.to_string() }
}

impl Source for Observations {
    fn len(&self) -> usize {
        self.records.len()
    }

    fn read(&self, span: Range<usize>) -> lscover::Result<Batch<'_>> {
        match &self.kept {
            Some(kept) => kept.read(span),
            None => self.span(span).map(Batch::Owned).map_err(failed),
        }
    }

    fn fetch(&self, records: &[usize]) -> lscover::Result<OwnedRows> {
        match &self.kept {
            Some(kept) => kept.fetch(records),
            None => {
                let cells = self.records.fetch(records).map_err(Error::from);
                cells.and_then(|cells| self.expand(cells, |row| records[row])).map_err(failed)
            }
        }
    }

    fn groups(&self) -> Option<usize> {
        self.design.schema.group.map(|variable| self.design.schema.levels(variable).len())
    }

    fn batch_rows(&self) -> usize {
        let width = self.records.width().max(self.design.width()) + 1;
        match self.kept {
            Some(_) => self.len(),
            // Small enough for the cache, but long enough that merging costs less than factoring.
            None => ((1 << 17) / width).max((8 * width).min((1 << 24) / width)),
        }
    }

    fn progress(&self, step: Step, done: usize, total: usize) -> lscover::Result<()> {
        let name = match step {
            Step::Fitting => "fitting",
            Step::Scoring | Step::Fetching => "scoring",
        };
        (self.progress)(name, done, total).then_some(()).ok_or(lscover::Error::Cancelled)
    }
}
