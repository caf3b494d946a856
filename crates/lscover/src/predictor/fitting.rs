//! Factors the rows that are fitted, in as few passes as their form allows. The first also takes
//! the census.

use std::ops::Range;

use crate::data::OwnedRows;
use crate::data::absorbed::LevelSums;
use crate::data::centering::Centering;
use crate::data::rows::{check_columns, check_present, code_limit};
use crate::data::source::{Source, Step, for_each_batch, spans, spans_of};
use crate::error::Input;
use crate::fit::factor::{QrFactor, check_width};
use crate::fit::gram::Gram;
use crate::kernels::sizes::{WIDE, task_rows};
use crate::predictor::census::{Census, Counter, Part, position};
use crate::predictor::settings::Settings;
use crate::{Error, Model, Result, Rows};

/// Rows that are fetched to learn the form of a source, and a point among its data.
const SAMPLE: usize = 16;

pub(super) struct Passes<'a> {
    source: &'a dyn Source,
    settings: &'a Settings,
    counter: Counter,
}

impl<'a> Passes<'a> {
    pub fn new(source: &'a dyn Source, settings: &'a Settings) -> Self {
        Self { source, settings, counter: Counter::new(source) }
    }

    /// The factor, with the penalty in it.
    pub fn factor(&mut self) -> Result<QrFactor> {
        let (count, model) = (self.source.len(), self.settings.model);
        if count <= self.source.batch_rows() {
            return self.merged(spans(self.source), |_, rows| model.penalised_factor(rows));
        }
        let indices: Vec<usize> = (0..count).step_by(count.div_ceil(SAMPLE)).collect();
        let sample = self.source.fetch(&indices)?;
        // A pass will place any fault of these rows in the whole.
        let sample = OwnedRows { weights: None, ..sample };
        let sample = sample.view()?;
        check_width(&sample)?;
        let is_wide = sample.x.ncols() >= WIDE;
        let centering = match sample.levels {
            Some(_) => self.within_levels(&sample)?,
            None if is_wide => {
                let mut centering = Centering::around(&sample, model.intercept);
                centering.origin.iter_mut().filter(|o| !o.is_finite()).for_each(|o| *o = 0.0);
                centering
            }
            None => {
                let penalty =
                    |is_first| Model { ridge: if is_first { model.ridge } else { 0.0 }, ..model };
                return self.merged(spans(self.source), |is_first, rows| {
                    check_present(Input::Levels, false, rows.levels.is_some())?;
                    penalty(is_first).penalised_factor(rows)
                });
            }
        };
        if is_wide && let Some(factor) = self.by_one_gram_matrix(&centering)? {
            return Ok(factor.with_level_penalty());
        }
        // Merging costs as much as factoring d rows, so a batch should have many more.
        let size = self.source.batch_rows().max(4 * centering.design());
        let factor = self.merged(spans_of(count, size), |is_first, rows| {
            check_form(&centering, rows)?;
            QrFactor::about(centering.clone(), rows, if is_first { model.ridge } else { 0.0 })
        })?;
        Ok(factor.with_level_penalty())
    }

    /// The census and, for groups, spans of rows that part none of them.
    pub fn finish(mut self) -> Result<(Census, Vec<Range<usize>>)> {
        if !self.counter.is_started() {
            self.run(true, spans(self.source), |_, _| Ok(()), |()| Ok(()))?;
        }
        self.counter.finish()
    }

    fn within_levels(&mut self, sample: &Rows<'_>) -> Result<Centering> {
        let mut sums = LevelSums::new(sample, code_limit(self.source.len()));
        let copy = |_, rows: &Rows<'_>| match rows
            .x
            .iter()
            .chain(&rows.y)
            .all(|value| value.is_finite())
        {
            true => Ok(rows.select(&(0..rows.len()).collect::<Vec<_>>())),
            false => Err(rows.explain_non_finite()),
        };
        self.run(true, spans(self.source), copy, |rows| sums.add(&rows.view()?))?;
        Ok(Centering::within_levels(sums, self.settings.model.intercept, self.settings.model.ridge))
    }

    /// A batch of a wide design may have fewer rows than columns, so only the sum of the batches'
    /// Gram matrices can be factored. `None` if even that would lose accuracy.
    fn by_one_gram_matrix(&mut self, centering: &Centering) -> Result<Option<QrFactor>> {
        let (mut total, counts) = (None::<Gram>, !self.counter.is_started());
        let gram =
            |_, rows: &Rows<'_>| check_form(centering, rows).map(|()| Gram::of(rows, centering));
        let spans: Vec<_> = spans_of(self.source.len(), task_rows(centering.columns())).collect();
        // One large matrix a thread.
        for spans in spans.chunks(rayon::current_num_threads()) {
            self.run(counts, spans.iter().cloned(), gram, |gram| {
                total =
                    Some(total.take().into_iter().fold(gram, |gram, earlier| earlier.merge(&gram)));
                Ok(())
            })?;
        }
        let ridge = self.settings.model.ridge;
        Ok(total.and_then(|gram| QrFactor::from_gram(gram, centering.clone(), ridge).ok()))
    }

    fn merged(
        &mut self,
        spans: impl Iterator<Item = Range<usize>>,
        factor: impl Fn(bool, &Rows<'_>) -> Result<QrFactor> + Sync,
    ) -> Result<QrFactor> {
        let mut total = None::<QrFactor>;
        self.run(!self.counter.is_started(), spans, factor, |factor| {
            total = Some(
                total
                    .take()
                    .into_iter()
                    .try_fold(factor, |factor, earlier| earlier.merge(factor))?,
            );
            Ok(())
        })?;
        total.ok_or(Error::NoObservations)
    }

    /// Runs `work` on the fitted rows of each span, and tells it which is the first. If it `counts`,
    /// all the rows go into the census.
    fn run<T: Send>(
        &mut self,
        counts: bool,
        spans: impl Iterator<Item = Range<usize>>,
        work: impl Fn(bool, &Rows<'_>) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let (settings, limits) = (self.settings, self.counter.limits);
        let both = |first: usize, rows: &Rows<'_>| {
            let part = counts.then(|| Part::of(settings, limits, first, rows)).transpose()?;
            if !settings.holds_out() {
                return Ok((part, work(first == 0, rows)?));
            }
            let is_fitted = |&row: &usize| settings.is_in_pilot(position(first, rows, row));
            let pilot = rows.select(&(0..rows.len()).filter(is_fitted).collect::<Vec<_>>());
            match work(first == 0, &pilot.view()?) {
                // Its row is counted among the pilot's.
                Err(Error::NonFinite { .. }) => Err(rows.explain_non_finite()),
                result => Ok((part, result?)),
            }
        };
        for_each_batch(self.source, Step::Fitting, spans, both, |_, (part, result)| {
            part.map_or(Ok(()), |part| self.counter.add(part, settings))?;
            take(result)
        })
    }
}

fn check_form(centering: &Centering, rows: &Rows<'_>) -> Result<()> {
    check_present(Input::Levels, centering.absorbed.is_some(), rows.levels.is_some())?;
    check_columns(Input::X, centering.features, rows.x.ncols())?;
    check_columns(Input::Y, centering.responses(), rows.y.ncols())
}
