//! A table and its fit: the part that `fit` and `predict` share.

use anyhow::{Context, Result};
use lscover::fit::{Fit, QrFactor};
use lscover::ranking::Tail;
use lscover::score::{BlockBound, Scores};
use lscover::{Bound, Level, Model, Threshold};
use lscover_table::{Batch, Dataset};
use ndarray::{ArrayView1, Axis};

use crate::arguments::ModelArguments;
use crate::progress::Progress;

pub struct Fitted {
    pub dataset: Dataset,
    pub model: Model,
    pub bound: Bound,
    pub level: Level,
    pub fit: Fit,
}

/// The scores of some consecutive observations.
pub struct Scored {
    pub scores: Scores,
    /// Each one's row number, or the code of its group.
    pub ids: Vec<usize>,
}

impl Fitted {
    pub fn new(arguments: &ModelArguments) -> Result<Self> {
        let (bound, model) = (arguments.bound()?, arguments.model());
        let reading = Progress::new("reading");
        let show = move |done, total| reading.show(done, total);
        let dataset =
            Dataset::read(&arguments.file, &arguments.read_options(), &arguments.request(), &show)?;
        drop(show);

        let mut total: Option<QrFactor> = None;
        let factor = |batch: &Batch| Ok(QrFactor::new(&batch.rows()?, model.intercept)?);
        visit(&dataset, "fitting", factor, |_, factor| {
            total = Some(match total.take() {
                Some(earlier) => earlier.merge(factor)?,
                None => factor,
            });
            Ok(())
        })?;
        let fit = total.context("there are no rows")?.solve(model.ridge)?;
        Ok(Self { dataset, model, bound, level: arguments.level, fit })
    }

    /// `N`: the rows, or the groups.
    pub fn observations(&self) -> usize {
        self.dataset.groups().unwrap_or(self.dataset.rows())
    }

    /// What one observation is.
    pub fn unit(&self) -> &'static str {
        if self.dataset.groups().is_some() { "group" } else { "row" }
    }

    /// Each term's name, the intercept first, and its coefficient for each response.
    pub fn coefficients(&self) -> impl Iterator<Item = (&str, ArrayView1<'_, f64>)> {
        let intercept = self.model.intercept.then(|| ("intercept", self.fit.intercepts()));
        let names = self.dataset.terms().iter().map(|term| term.name.as_str());
        intercept.into_iter().chain(
            names.zip((0..).map(|term| self.fit.coefficients().index_axis_move(Axis(0), term))),
        )
    }

    pub fn aliased(&self) -> Vec<&str> {
        self.fit
            .aliased()
            .into_iter()
            .map(|term| self.dataset.terms()[term].name.as_str())
            .collect()
    }

    /// Scores every observation, and returns the threshold. On the way `work` sees each batch of
    /// scores, on any thread, and `take` gets its results in order.
    pub fn certify<T: Send>(
        &self,
        work: impl Fn(&Scored) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<Threshold> {
        let mut tail = Tail::new(self.level, self.observations());
        let finish = |scored: Scored| (work(&scored), scored.scores.inflated_costs);
        let mut collect = |first: usize, (result, inflated_costs): (T, Vec<f64>)| {
            tail.push(first, &inflated_costs);
            take(result)
        };
        if self.dataset.groups().is_some() {
            let batch = self.dataset.all()?;
            let blocks = batch.blocks()?;
            let scores = self.fit.score_blocks(&blocks, BlockBound::try_from(self.bound)?)?;
            let ids =
                (0..blocks.len()).map(|block| batch.group(blocks.members(block)[0])).collect();
            collect(0, finish(Scored { scores, ids }))?;
        } else {
            let score = |batch: &Batch| {
                let scores = self.fit.spectra(&batch.rows()?)?.into_scores(self.bound);
                let ids = (0..batch.len()).map(|row| batch.row_number(row)).collect();
                Ok(finish(Scored { scores, ids }))
            };
            visit(&self.dataset, "scoring", score, collect)?;
        }
        Ok(tail.threshold()?)
    }
}

/// [`Dataset::for_each_batch`] with a progress bar. `take` gets the index of a batch's first row.
pub fn visit<T: Send>(
    dataset: &Dataset,
    step: &'static str,
    work: impl Fn(&Batch) -> Result<T> + Sync,
    mut take: impl FnMut(usize, T) -> Result<()>,
) -> Result<()> {
    let progress = Progress::new(step);
    dataset.for_each_batch(work, |span, result| {
        progress.show(span.end as u64, Some(dataset.rows() as u64));
        take(span.start, result)
    })
}
