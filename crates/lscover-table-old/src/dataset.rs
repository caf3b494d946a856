//! A file to be fitted, as batches of design rows that can be visited any number of times.

use std::ops::Range;
use std::path::{Path, PathBuf};

use lscover::data::OwnedRows;
use lscover::interval::RowSource;
use rayon::prelude::*;

use crate::design::{Batch, Design, Term};
use crate::layout::Layout;
use crate::names::Names;
use crate::records::Records;
use crate::source::Source;
use crate::{
    LeftOut, LetterCase, MAX_GROUPED_CELLS, Problem, Progress, ReadOptions, Request, Result,
};

/// The complete rows of a file. Its text is parsed once; past 64 MB the numbers wait on disk.
pub struct Dataset {
    path: PathBuf,
    description: String,
    pub(crate) names: Names,
    pub(crate) letter_case: Option<LetterCase>,
    pub(crate) records: Records,
    pub(crate) design: Design,
}

impl Dataset {
    /// Reads the file at `path`, or standard input for `-`.
    pub fn read(
        path: &Path,
        options: &ReadOptions,
        request: &Request,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let read = || {
            let source = Source::open(path, options, &request.names())?;
            let (names, description) =
                (source.sample.names.clone(), source.sample.description.clone());
            let layout = Layout::new(request, &source.sample)
                .map_err(|problem| problem.in_sheet(source.sheets.clone()))?;
            let mut records = Records::read(source, layout, options, false, progress)?;
            if records.kept == 0 {
                let worst = records
                    .layout
                    .fields
                    .iter()
                    .zip(&records.missing)
                    .max_by_key(|(_, count)| **count);
                return Err(worst.map_or(Problem::Empty, |(field, &count)| {
                    Problem::NoCompleteRows { column: field.name.clone(), count }
                }));
            }
            crate::totals::check_sums(&records)?;
            records.settle_letter_case(request.letter_case)?;
            let design = Design::new(&records, request.model)?;
            check_grouped_size(&records, &design)?;
            Ok(Self {
                path: path.into(),
                description,
                names,
                letter_case: request.letter_case,
                records,
                design,
            })
        };
        read().map_err(|problem| problem.in_file(path))
    }

    /// How the file was read: its separator or sheet, and where its header is.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The number of complete rows.
    pub fn rows(&self) -> usize {
        self.records.kept
    }

    /// The number of rows that lack a cell that the model needs.
    pub fn dropped_rows(&self) -> usize {
        self.records.dropped
    }

    /// The columns with cells missing, and in how many rows.
    pub fn missing(&self) -> impl Iterator<Item = (&str, usize)> {
        let counts = self.records.layout.fields.iter().zip(&self.records.missing);
        counts.filter(|(_, count)| **count > 0).map(|(field, &count)| (field.name.as_str(), count))
    }

    /// The name of each feature, with its number of levels if it is a category.
    pub fn features(&self) -> impl Iterator<Item = (&str, Option<usize>)> {
        let fields = self.records.layout.fields.iter().zip(&self.records.labels);
        let features = fields.take(self.records.layout.features);
        features
            .map(|(field, labels)| (field.name.as_str(), field.is_label.then_some(labels.len())))
    }

    /// The columns of the design, the intercept aside.
    pub fn terms(&self) -> &[Term] {
        &self.design.terms
    }

    /// The names of the responses.
    pub fn responses(&self) -> Vec<&str> {
        self.records.layout.response_span().map(|position| self.name(position)).collect()
    }

    /// The name of the column of weights.
    pub fn weight(&self) -> Option<&str> {
        self.records.layout.weight.map(|position| self.name(position))
    }

    /// The name of the column of groups.
    pub fn group(&self) -> Option<&str> {
        self.records.layout.group.map(|position| self.name(position))
    }

    /// The number of groups, if the rows are grouped.
    pub fn groups(&self) -> Option<usize> {
        self.records.layout.group.map(|position| self.records.labels[position].len())
    }

    /// The label of the group whose code is [`Batch::group`].
    pub fn group_label(&self, code: usize) -> &str {
        self.records.layout.group.map_or("", |position| &self.records.labels[position][code])
    }

    /// The columns that are not in the model, and why.
    pub fn left_out(&self) -> &[(String, LeftOut)] {
        &self.records.layout.left_out
    }

    fn name(&self, position: usize) -> &str {
        &self.records.layout.fields[position].name
    }

    /// All the complete rows, in memory.
    pub fn all(&self) -> Result<Batch> {
        self.batch(std::iter::once(0..self.rows()))
    }

    /// The complete rows in `spans`, in that order.
    pub fn batch(&self, spans: impl IntoIterator<Item = Range<usize>>) -> Result<Batch> {
        let mut values = Vec::new();
        for span in spans {
            self.records.load(span, &mut values).map_err(|problem| problem.in_file(&self.path))?;
        }
        Ok(self.design.expand(&self.records.layout, values))
    }

    /// Runs `work` on the batches, on all threads, and hands the results to `take` in order, each
    /// with its span. The batches do not depend on the number of threads or the file's format.
    pub fn for_each_batch<T: Send, E: From<crate::Error> + Send>(
        &self,
        work: impl Fn(&Batch) -> Result<T, E> + Sync,
        take: impl FnMut(Range<usize>, T) -> Result<(), E>,
    ) -> Result<(), E> {
        in_batches(&self.records, &self.design, |span| work(&self.batch([span])?), take)
    }
}

pub(crate) fn in_batches<T: Send, E: Send>(
    records: &Records,
    design: &Design,
    work: impl Fn(Range<usize>) -> Result<T, E> + Sync,
    mut take: impl FnMut(Range<usize>, T) -> Result<(), E>,
) -> Result<(), E> {
    let width = records.layout.width().max(design.terms.len());
    // Small enough for the cache, but long enough that merging costs less than factoring.
    let size = ((1 << 17) / width).max((8 * width).min((1 << 24) / width));
    let spans: Vec<_> = (0..records.kept)
        .step_by(size)
        .map(|start| start..records.kept.min(start + size))
        .collect();
    // A wave's results wait in memory, and a wide design's are large.
    let wave = rayon::current_num_threads() * if width < 100 { 8 } else { 1 };
    for spans in spans.chunks(wave) {
        let results: Vec<_> =
            spans.par_iter().with_max_len(1).map(|span| work(span.clone())).collect();
        for (span, result) in spans.iter().zip(results) {
            take(span.clone(), result?)?;
        }
    }
    Ok(())
}

pub(crate) fn check_grouped_size(records: &Records, design: &Design) -> Result<(), Problem> {
    match records.layout.group {
        Some(_) if records.kept * design.terms.len() > MAX_GROUPED_CELLS => {
            Err(Problem::TooLargeToGroup)
        }
        _ => Ok(()),
    }
}

impl RowSource for Dataset {
    fn fetch(&self, indices: &[usize]) -> lscover::Result<OwnedRows> {
        let batch = self.batch(indices.iter().map(|&index| index..index + 1));
        let batch = batch.map_err(|error| lscover::Error::Source { reason: error.to_string() })?;
        Ok(batch.rows()?.select(&(0..batch.len()).collect::<Vec<_>>()))
    }
}
