//! A file of new rows, in the design of the fitted one.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::cell::loose_label;
use crate::dataset::{check_grouped_size, in_batches};
use crate::design::{Batch, Design, Target};
use crate::records::Records;
use crate::source::Source;
use crate::{Dataset, LetterCase, Progress, ReadOptions, Result};

/// The rows to predict. None is dropped.
pub struct NewData {
    path: PathBuf,
    description: String,
    records: Records,
    design: Design,
    /// For each field and code, whether the fitted file has that label.
    seen: Vec<Vec<bool>>,
}

/// New rows, with zeros standing in for whatever they lack.
pub struct NewBatch {
    /// The rows.
    pub batch: Batch,
    /// Why each row has no prediction, if it has none.
    pub obstacles: Vec<Option<Obstacle>>,
    /// Whether each row has all its responses.
    pub has_response: Vec<bool>,
}

/// Why a new row has no prediction.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Obstacle {
    #[error("column {column} is missing")]
    Missing { column: String },
    #[error("unseen category {label} in column {column}")]
    Unseen { column: String, label: String },
}

impl Dataset {
    /// Reads new rows from `path`. Columns are matched by name, and the responses may be absent.
    pub fn read_new(
        &self,
        path: &Path,
        options: &ReadOptions,
        progress: Progress<'_>,
    ) -> Result<NewData> {
        let fitted = &self.records;
        let read = || {
            let expected: Vec<String> =
                fitted.layout.fields.iter().map(|f| f.name.clone()).collect();
            // Names that are numbers cannot be told from data, so the first line must hold them.
            let is_numbered =
                self.names.has_header && expected.iter().all(|name| name.parse::<u8>().is_ok());
            let options = &ReadOptions {
                header: options.header.or(is_numbered.then_some(1)),
                ..options.clone()
            };
            let source = Source::open(path, options, &expected)?;
            let description = source.sample.description.clone();
            let layout = fitted.layout.for_new_rows(&self.names, &source.sample.names)?;
            let mut records = Records::read(source, layout, options, true, progress)?;
            if records.layout.group.is_some() {
                records.settle_letter_case(self.letter_case)?;
            }
            let (mut design, mut seen) = (self.design.clone(), Vec::new());
            for (position, (own, known)) in records.labels.iter().zip(&fitted.labels).enumerate() {
                let folded =
                    known.iter().enumerate().map(|(code, label)| (loose_label(label), code));
                let folded: HashMap<_, _> =
                    folded.filter(|_| self.letter_case != Some(LetterCase::Keep)).collect();
                let find = |label: &String| {
                    known.get_index_of(label).or_else(|| folded.get(&loose_label(label)).copied())
                };
                let codes: Vec<Option<usize>> = own.iter().map(find).collect();
                if let Some(Target::Levels(columns)) = design.targets.get_mut(position) {
                    *columns = codes.iter().map(|code| columns[(*code)?]).collect();
                }
                seen.push(codes.iter().map(Option::is_some).collect());
            }
            check_grouped_size(&records, &design)?;
            Ok(NewData { path: path.into(), description, records, design, seen })
        };
        read().map_err(|problem: crate::Problem| problem.in_file(path))
    }
}

impl NewData {
    /// As [`Dataset::description`].
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.records.kept
    }

    /// Whether the file has the columns of the responses.
    pub fn has_responses(&self) -> bool {
        self.records.layout.fields[self.records.layout.features].column.is_some()
    }

    /// The label of the group whose code is [`Batch::group`], and whether it was fitted.
    pub fn group(&self, code: usize) -> Option<(&str, bool)> {
        let position = self.records.layout.group?;
        Some((self.records.labels[position].get_index(code)?, self.seen[position][code]))
    }

    /// The rows in `span`.
    pub fn batch(&self, span: Range<usize>) -> Result<NewBatch> {
        let (layout, mut values) = (&self.records.layout, Vec::new());
        self.records.load(span, &mut values).map_err(|problem| problem.in_file(&self.path))?;
        let (mut obstacles, mut has_response) = (Vec::new(), Vec::new());
        for record in values.chunks_exact_mut(layout.width()) {
            let obstacle = |(position, field): (usize, &crate::layout::Field)| {
                let (value, column) = (record[position], || field.name.clone());
                if value.is_nan() {
                    return (!layout.response_span().contains(&position))
                        .then(|| Obstacle::Missing { column: column() });
                }
                let is_unseen = field.is_label
                    && position < layout.features
                    && !self.seen[position][value as usize];
                is_unseen.then(|| Obstacle::Unseen {
                    column: column(),
                    label: self.records.labels[position][value as usize].clone(),
                })
            };
            obstacles.push(layout.fields.iter().enumerate().find_map(obstacle));
            has_response.push(!record[layout.response_span()].iter().any(|value| value.is_nan()));
            for (position, value) in record.iter_mut().enumerate().filter(|(_, v)| v.is_nan()) {
                // A missing group gets a code of its own.
                *value = self.records.labels[position].len() as f64;
            }
        }
        Ok(NewBatch { batch: self.design.expand(layout, values), obstacles, has_response })
    }

    /// As [`Dataset::for_each_batch`].
    pub fn for_each_batch<T: Send, E: From<crate::Error> + Send>(
        &self,
        work: impl Fn(&NewBatch) -> Result<T, E> + Sync,
        take: impl FnMut(Range<usize>, T) -> Result<(), E>,
    ) -> Result<(), E> {
        in_batches(&self.records, &self.design, |span| work(&self.batch(span)?), take)
    }
}
