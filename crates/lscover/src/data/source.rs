//! Fitted rows that can be read again: from memory, or a batch at a time from a file.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::data::rows::{OwnedRows, check_rows};
use crate::error::Input;
use crate::{Blocks, Error, Result, Rows};

/// The rows that a [`Predictor`](crate::Predictor) fits.
///
/// It reads them once to fit and once to score, and then fetches the few that intervals and
/// p-values need. Every reading must give the same values.
#[allow(clippy::len_without_is_empty, reason = "an empty source is only ever an error")]
pub trait Source: Send + Sync {
    /// The number of rows.
    fn len(&self) -> usize;

    /// The rows in `span`. Several threads may call this at once.
    fn read(&self, span: Range<usize>) -> Result<Batch<'_>>;

    /// The rows at `indices`, which increase.
    fn fetch(&self, indices: &[usize]) -> Result<OwnedRows>;

    /// One more than the greatest code of a group, if the rows are in groups.
    fn groups(&self) -> Option<usize> {
        None
    }

    /// How many rows to read at a time. It must not depend on the number of threads, since it
    /// sets the order of the sums.
    fn batch_rows(&self) -> usize {
        1 << 14
    }

    /// Whether these are the caller's own arrays, which are cheap to read and might be changed.
    /// They are scored as soon as they are fitted, and read again before the first interval.
    fn is_in_memory(&self) -> bool {
        false
    }

    /// Is told, on the calling thread, how many rows of a step are done. An error, such as
    /// [`Error::Cancelled`], stops the work.
    fn progress(&self, _step: Step, _done: usize, _total: usize) -> Result<()> {
        Ok(())
    }
}

/// Why a [`Source`] is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// To fit the rows.
    Fitting,
    /// To measure their residuals and leverages.
    Scoring,
    /// For the rows that intervals or p-values need.
    Fetching,
}

/// Consecutive rows of a [`Source`].
#[derive(Clone, Debug)]
pub enum Batch<'a> {
    /// Rows that were in memory already.
    Borrowed(Rows<'a>),
    /// Rows that were made for this reading.
    Owned(OwnedRows),
}

impl Batch<'_> {
    /// The rows. Fails as [`OwnedRows::view`] does.
    pub fn rows(&self) -> Result<Rows<'_>> {
        match self {
            Self::Borrowed(rows) => Ok(*rows),
            Self::Owned(rows) => rows.view(),
        }
    }
}

/// The rows of a source in spans of its batch size.
pub(crate) fn spans(source: &dyn Source) -> impl Iterator<Item = Range<usize>> + use<> {
    spans_of(source.len(), source.batch_rows().max(1))
}

pub(crate) fn spans_of(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(size).map(move |start| start..count.min(start.saturating_add(size)))
}

/// Runs `work` on the rows of each span, on all threads, and hands the results to `take` in order.
/// Both get the index of the span's first row.
pub(crate) fn for_each_batch<T: Send, E: From<Error>>(
    source: &dyn Source,
    step: Step,
    mut spans: impl Iterator<Item = Range<usize>>,
    work: impl Fn(usize, &Rows<'_>) -> Result<T> + Sync,
    mut take: impl FnMut(usize, T) -> Result<(), E>,
) -> Result<(), E> {
    let run = |span: &Range<usize>| {
        let batch = source.read(span.clone())?;
        let worked = batch.rows().and_then(|rows| {
            check_rows(Input::X, span.len(), rows.len())?;
            work(span.start, &rows)
        });
        worked.map_err(|error| error.offset_rows(span.start))
    };
    let mut finish = |span: &Range<usize>, result: Result<T>| -> Result<(), E> {
        take(span.start, result?)?;
        Ok(source.progress(step, span.end, source.len())?)
    };
    while let Some(span) = spans.next() {
        // A lone batch must not wake the threads: a simulation fits millions of them.
        let Some(second) = spans.next() else { return finish(&span, run(&span)) };
        let more = spans.by_ref().take(4 * rayon::current_num_threads() - 2);
        let wave: Vec<_> = [span, second].into_iter().chain(more).collect();
        let results: Vec<_> = wave.par_iter().with_max_len(1).map(run).collect();
        wave.iter().zip(results).try_for_each(|(span, result)| finish(span, result))?;
    }
    Ok(())
}

macro_rules! in_memory {
    ($type:ty, $this:ident => $rows:expr, $len:expr, $groups:expr) => {
        impl Source for $type {
            fn len(&self) -> usize {
                let $this = self;
                $len
            }

            fn read(&self, span: Range<usize>) -> Result<Batch<'_>> {
                let $this = self;
                let rows: Rows<'_> = $rows;
                Ok(Batch::Borrowed(if span.len() == rows.len() { rows } else { rows.slice(span) }))
            }

            fn fetch(&self, indices: &[usize]) -> Result<OwnedRows> {
                let $this = self;
                Ok($rows.select(indices))
            }

            fn groups(&self) -> Option<usize> {
                let $this = self;
                $groups
            }

            fn batch_rows(&self) -> usize {
                usize::MAX
            }

            fn is_in_memory(&self) -> bool {
                true
            }
        }
    };
}

fn count_codes(codes: &[u32]) -> usize {
    codes.iter().max().map_or(0, |&code| code as usize + 1)
}

in_memory!(Rows<'_>, rows => *rows, rows.x.nrows(), rows.groups.map(count_codes));
in_memory!(OwnedRows, rows => rows.view()?, rows.x.nrows(), rows.groups.as_deref().map(count_codes));
in_memory!(Blocks<'_>, blocks => blocks.grouped_rows(), blocks.rows.len(), Some(Blocks::len(blocks)));

macro_rules! through_pointer {
    ($($pointer:ty),*) => {$(
        impl<S: Source + ?Sized> Source for $pointer {
            fn len(&self) -> usize {
                S::len(self)
            }

            fn read(&self, span: Range<usize>) -> Result<Batch<'_>> {
                S::read(self, span)
            }

            fn fetch(&self, indices: &[usize]) -> Result<OwnedRows> {
                S::fetch(self, indices)
            }

            fn groups(&self) -> Option<usize> {
                S::groups(self)
            }

            fn batch_rows(&self) -> usize {
                S::batch_rows(self)
            }

            fn is_in_memory(&self) -> bool {
                S::is_in_memory(self)
            }

            fn progress(&self, step: Step, done: usize, total: usize) -> Result<()> {
                S::progress(self, step, done, total)
            }
        }
    )*};
}

through_pointer!(&S, Box<S>, Arc<S>);
