//! Records to design rows: each level of a category gets a column of its own.

use std::collections::HashSet;

use lscover::{Blocks, Model, Rows};
use ndarray::{Array2, ArrayView2, s};

use crate::layout::Layout;
use crate::records::Records;
use crate::{MAX_LEVELS, MAX_TERMS, Problem};

/// A column of the design.
#[derive(Clone, Debug)]
pub struct Term {
    /// The feature's name, or `feature=level`. No two are the same, and none is `intercept`.
    pub name: String,
    /// The position of the feature that it comes from.
    pub feature: usize,
}

/// Where a feature goes in a design row.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    Number(usize),
    /// For each code, its column; none for the level that the others are measured from.
    Levels(Vec<Option<usize>>),
}

#[derive(Clone, Debug)]
pub(crate) struct Design {
    pub terms: Vec<Term>,
    pub targets: Vec<Target>,
}

impl Design {
    pub fn new(records: &Records, model: Model) -> Result<Self, Problem> {
        let (mut terms, mut targets) = (Vec::new(), Vec::new());
        let mut taken = HashSet::from(["intercept".to_owned()]);
        let mut add = |mut name: String, feature: usize| {
            while !taken.insert(name.clone()) {
                name += " (column)";
            }
            terms.push(Term { name, feature });
            terms.len() - 1
        };
        let mut has_constant = model.intercept;
        for (feature, field) in records.layout.fields[..records.layout.features].iter().enumerate()
        {
            let labels = &records.labels[feature];
            if !field.is_label {
                targets.push(Target::Number(add(field.name.clone(), feature)));
                continue;
            }
            if labels.len() > MAX_LEVELS {
                return Err(Problem::TooManyLevels(field.name.clone()));
            }
            // In sorted order, so that the order of the rows does not choose the first level.
            let mut order: Vec<usize> = (0..labels.len()).collect();
            let size = |code: usize| labels[code].parse().unwrap_or(f64::INFINITY);
            order.sort_by(|&a, &b| size(a).total_cmp(&size(b)).then(labels[a].cmp(&labels[b])));
            // Under ridge a level with no column would go unpenalised.
            let skipped = usize::from(has_constant && model.ridge == 0.0);
            let mut columns = vec![None; labels.len()];
            for &code in order.iter().skip(skipped) {
                columns[code] = Some(add(format!("{}={}", field.name, labels[code]), feature));
            }
            targets.push(Target::Levels(columns));
            has_constant = true;
        }
        if terms.len() > MAX_TERMS {
            return Err(Problem::TooManyTerms(terms.len()));
        }
        Ok(Self { terms, targets })
    }

    /// The design rows of `records`, which must have nothing missing.
    pub fn expand(&self, layout: &Layout, records: Vec<f64>) -> Batch {
        let shape = (records.len() / layout.width(), layout.width());
        let records = Array2::from_shape_vec(shape, records).expect("whole records");
        let has_levels = self.targets.iter().any(|target| matches!(target, Target::Levels(_)));
        let expanded = has_levels.then(|| {
            let mut x = Array2::zeros((shape.0, self.terms.len()));
            for (mut row, record) in x.rows_mut().into_iter().zip(records.rows()) {
                for (target, &value) in self.targets.iter().zip(record) {
                    match target {
                        Target::Number(column) => row[*column] = value,
                        Target::Levels(columns) => {
                            if let Some(&Some(column)) = columns.get(value as usize) {
                                row[column] = 1.0;
                            }
                        }
                    }
                }
            }
            x
        });
        let responses = layout.response_span();
        Batch { records, expanded, responses, weight: layout.weight, group: layout.group }
    }
}

/// Some consecutive rows of a file, ready to fit.
pub struct Batch {
    records: Array2<f64>,
    /// The regressors, if they are not simply the records' first columns.
    expanded: Option<Array2<f64>>,
    responses: std::ops::Range<usize>,
    weight: Option<usize>,
    group: Option<usize>,
}

impl Batch {
    /// The regressors, responses and weights.
    pub fn rows(&self) -> lscover::Result<Rows<'_>> {
        let plain = self.records.slice(s![.., ..self.responses.start]);
        let x: ArrayView2<'_, f64> = self.expanded.as_ref().map_or(plain, |x| x.view());
        let weights = self.weight.map(|position| self.records.column(position));
        Rows::new(x, self.records.slice(s![.., self.responses.clone()]))?.weighted(weights)
    }

    /// The rows by group.
    pub fn blocks(&self) -> lscover::Result<Blocks<'_>> {
        Blocks::from_labels(self.rows()?, (0..self.len()).map(|row| self.group(row)))
    }

    /// A row's place among the file's data rows, from 1. Dropped rows count.
    pub fn row_number(&self, row: usize) -> usize {
        self.records[(row, self.records.ncols() - 1)] as usize
    }

    /// The code of a row's group; 0 if there are no groups.
    pub fn group(&self, row: usize) -> usize {
        self.group.map_or(0, |position| self.records[(row, position)] as usize)
    }

    /// Rows in the batch.
    pub fn len(&self) -> usize {
        self.records.nrows()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
