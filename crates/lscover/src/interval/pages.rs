//! Fitted rows in order of score, fetched a page at a time and kept for later new rows.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::Result;
use crate::fit::Fit;
use crate::interval::directions::Directions;
use crate::interval::fitted_rows::{FittedRows, sort_by_key};
use crate::interval::limit::Studentised;

/// Fitted rows of up to this many numbers stay in memory, once they are fetched.
const MAX_WHOLE: usize = 1 << 26;
/// Pages of more are seldom used again, and are dropped once they hold this many.
const MAX_HELD: usize = 3 << 23;
/// The most numbers that one reading should add to them.
const MAX_FETCHED: usize = 1 << 23;

/// Each page that has been fetched: its design rows times their gains. They are not whitened, since
/// it is cheaper to take the fewer new rows through `R⁻¹` twice.
pub(super) type Loaded = [OnceLock<Directions>];

pub(super) struct Pages {
    pub rows_each: usize,
    /// The pages, and how many numbers have been put in them.
    held: Mutex<(Arc<Loaded>, usize)>,
}

impl Pages {
    pub fn new(fit: &Fit) -> Self {
        let rows_each = (fit.centering.design() / 2).clamp(16, 192);
        Self { rows_each, held: Mutex::new((Arc::new([]), 0)) }
    }

    /// The pages that hold these positions.
    pub fn holding(&self, positions: &Range<usize>) -> Range<usize> {
        match positions.is_empty() {
            true => 0..0,
            false => positions.start / self.rows_each..positions.end.div_ceil(self.rows_each),
        }
    }

    /// The positions on a page, of `count` in all.
    pub fn span(&self, page: usize, count: usize) -> Range<usize> {
        page * self.rows_each..count.min((page + 1) * self.rows_each)
    }

    /// Fills the pages that hold the `wanted` positions of `rows`, in one reading of the source.
    /// `None` if that would take much memory, and the caller `can_ask_less`.
    pub fn load<'a>(
        &self,
        fitted: FittedRows<'_>,
        rows: &[Studentised],
        gain: impl Fn(Studentised) -> f64,
        wanted: impl Iterator<Item = &'a Range<usize>>,
        can_ask_less: bool,
    ) -> Result<Option<Arc<Loaded>>> {
        let lock = || self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let columns = fitted.fit.centering.columns();
        let is_bounded = rows.len() * columns > MAX_WHOLE;
        let pages = {
            let mut held = lock();
            if held.0.is_empty() || (is_bounded && held.1 > MAX_HELD) {
                *held = (rows.chunks(self.rows_each).map(|_| OnceLock::new()).collect(), 0);
            }
            Arc::clone(&held.0)
        };
        let mut missing: Vec<usize> =
            wanted.flat_map(|positions| self.holding(positions)).collect();
        missing.dedup();
        missing.retain(|&page| pages[page].get().is_none());
        sort_by_key(&mut missing, |&page| page);
        missing.dedup();

        if is_bounded && can_ask_less && missing.len() * self.rows_each * columns > MAX_FETCHED {
            return Ok(None);
        }

        let places = missing.iter().enumerate().flat_map(|(slot, &page)| {
            self.span(page, rows.len()).map(move |position| (rows[position].row, slot, position))
        });
        let mut places: Vec<_> = places.collect();
        sort_by_key(&mut places, |&(row, ..)| row);
        let blank =
            |&page: &usize| Directions::zeros(fitted.fit, self.span(page, rows.len()).len());
        let mut filled: Vec<Directions> = missing.iter().map(blank).collect();
        let indices: Vec<usize> = places.iter().map(|&(row, ..)| row).collect();
        fitted.for_each_direction(&indices, false, |place, fetched, row| {
            let (_, slot, position) = places[place];
            filled[slot].set(position % self.rows_each, fetched, row, gain(rows[position]));
        })?;
        for (page, directions) in missing.into_iter().zip(filled) {
            pages[page].get_or_init(|| directions);
        }
        lock().1 += indices.len() * columns;
        Ok(Some(pages))
    }
}
