//! A table of new rows, in the design of the fitted one. No row is dropped.

use std::ops::Range;
use std::sync::Arc;

use lscover::data::OwnedRows;
use lscover_columns::{Frame, Names, Need, Table, Want};
use ndarray::Array2;

use crate::Result;
use crate::data::levels::UNSEEN;
use crate::data::records::Records;
use crate::fit::fitted::Fitted;
use crate::fit::observations::locate;

/// The columns that a model needs of a table of new rows.
pub struct Request<'a> {
    fitted: &'a Fitted,
    needs: Vec<Need>,
    /// The variables that the table has. The columns to be kept follow theirs.
    present: Vec<usize>,
}

/// What new rows are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// These need the features alone.
    Predictions,
    /// These need any weights and segments too.
    Ends,
    /// The responses and the groups are read as well, if they are there.
    Everything,
}

impl Fitted {
    /// Matches a table's columns to the model's by name. It may lack the responses and the groups.
    /// The columns in `keep` are copied to the answers as they were typed.
    pub fn request(&self, names: &Names, keep: &[String]) -> Result<Request<'_>> {
        self.request_for(Purpose::Everything, names, keep)
    }

    /// As [`Self::request`], for only the columns that one purpose needs.
    pub fn request_for(
        &self,
        purpose: Purpose,
        names: &Names,
        keep: &[String],
    ) -> Result<Request<'_>> {
        let schema = &self.design.schema;
        let is_read = |variable: usize| match purpose {
            Purpose::Predictions => variable < schema.features,
            Purpose::Ends => {
                !schema.response_span().contains(&variable) && Some(variable) != schema.group
            }
            Purpose::Everything => true,
        };
        let needs = schema.needs(names, is_read)?.into_iter().enumerate();
        let (present, mut needs): (Vec<_>, Vec<_>) =
            needs.filter_map(|(v, need)| Some((v, need?))).unzip();
        needs.extend(
            names.find_all(keep)?.into_iter().map(|column| Need { column, want: Want::Verbatim }),
        );
        Ok(Request { fitted: self, needs, present })
    }

    /// The new rows of a table in memory.
    pub fn new_rows(&self, frame: &Frame, keep: &[String]) -> Result<NewRows<'_>> {
        let request = self.request(&frame.names(), keep)?;
        let table = Arc::new(frame.select(request.needs())?);
        Ok(request.new_rows(table))
    }

    /// The names that the header of a table of new rows should hold.
    pub fn expected_names(&self) -> Vec<String> {
        self.design.schema.variables.iter().map(|variable| variable.name.clone()).collect()
    }

    /// Whether the fitted table named its columns.
    pub fn had_header(&self) -> bool {
        self.design.schema.headerless_width.is_none()
    }
}

impl<'a> Request<'a> {
    /// The columns to read, in this order.
    pub fn needs(&self) -> &[Need] {
        &self.needs
    }

    /// `table` must hold the columns of [`Self::needs`].
    pub fn new_rows(self, table: Arc<dyn Table>) -> NewRows<'a> {
        let Self { fitted, needs, present } = self;
        let (schema, case) = (&fitted.design.schema, fitted.design.schema.letter_case);
        let typed = Records::new(table, (0..needs.len()).collect());
        let mut records = typed.in_columns((0..present.len()).collect());
        let mut groups = Vec::new();
        for (column, &variable) in present.iter().enumerate() {
            let labels = &typed.column(column).labels;
            if Some(variable) == schema.group {
                let own = case.levels(labels, &vec![1; labels.len()]).0;
                records.recode(column, case.codes(labels, &own));
                let fitted_codes = case.codes(&own, schema.levels(variable));
                groups = own
                    .into_iter()
                    .zip(fitted_codes)
                    .map(|(label, code)| (label, code != UNSEEN))
                    .collect();
            } else if let Some(levels) = &schema.variables[variable].levels {
                records.recode(column, case.codes(labels, levels));
            }
        }
        NewRows { fitted, typed, records, present, groups }
    }
}

/// New rows, ready to be answered.
pub struct NewRows<'a> {
    pub(crate) fitted: &'a Fitted,
    /// Every column, with the table's own codes.
    typed: Records,
    records: Records,
    present: Vec<usize>,
    /// Each new group's label, and whether a fitted group has it too.
    pub(crate) groups: Vec<(String, bool)>,
}

/// Some new rows.
pub(crate) struct NewBatch {
    pub span: Range<usize>,
    /// One cell for each of the model's variables; NaN for those that the table lacks.
    pub cells: Array2<f64>,
    pub rows: OwnedRows,
}

impl NewBatch {
    pub fn segment(&self, row: usize) -> u32 {
        self.rows.segments.as_ref().map_or(0, |codes| codes[row])
    }
}

impl NewRows<'_> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the table has the columns of the responses.
    pub fn has_responses(&self) -> bool {
        self.present.contains(&self.fitted.design.schema.features)
    }

    pub(crate) fn has_groups(&self) -> bool {
        self.fitted.design.schema.group.is_some_and(|variable| self.present.contains(&variable))
    }

    pub(crate) fn batch(&self, span: Range<usize>) -> Result<NewBatch> {
        let design = &self.fitted.design;
        let (mut cells, width) = (self.records.load(span.clone())?, design.schema.variables.len());
        if self.present.len() < width {
            let given =
                std::mem::replace(&mut cells, Array2::from_elem((span.len(), width), f64::NAN));
            for (mut record, given) in cells.rows_mut().into_iter().zip(given.rows()) {
                self.present
                    .iter()
                    .zip(given)
                    .for_each(|(&variable, &cell)| record[variable] = cell);
            }
        }
        let rows =
            design.rows(cells.clone(), None).map_err(locate(&self.records, |row| span.start + row));
        let mut rows = rows?;
        // A plain design is the cells themselves, and a row that lacks one gets no answer anyway.
        rows.x.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value });
        Ok(NewBatch { span, cells, rows })
    }

    /// The first variable, other than a response, without which a row gets no answer.
    pub(crate) fn lacks(&self, batch: &NewBatch, row: usize) -> Option<usize> {
        let schema = &self.fitted.design.schema;
        self.present.iter().copied().find(|&variable| {
            batch.cells[(row, variable)].is_nan()
                && schema.requires(variable)
                && !schema.response_span().contains(&variable)
        })
    }

    /// A row's label for a variable, as it was typed.
    pub(crate) fn label(&self, row: usize, variable: usize) -> Result<String> {
        let column = self.present.binary_search(&variable).unwrap_or_default();
        Ok(self.typed.column(column).show(self.typed.load(row..row + 1)?[(0, column)]))
    }

    /// The name and the cells of each column to be kept.
    pub(crate) fn kept(&self, span: Range<usize>) -> Result<Vec<(String, Vec<String>)>> {
        let kept = self.typed.in_columns((self.present.len()..self.typed.width()).collect());
        if kept.width() == 0 {
            return Ok(Vec::new());
        }
        let cells = kept.load(span)?;
        let column = |index: usize| {
            let column = kept.column(index);
            (
                column.name.clone(),
                cells.column(index).iter().map(|&cell| column.show(cell)).collect(),
            )
        };
        Ok((0..kept.width()).map(column).collect())
    }
}
