//! The one path from typed columns to a fitted model.

use std::sync::Arc;

use lscover::{Predictor, Settings};
use lscover_columns::{Column, Frame, Kind, Table};

use super::fitted::{Account, Fitted, FittedTable, Origin};
use super::observations::{Observations, Progress};
use super::{choices, pilot};
use crate::data::records::Records;
use crate::design::Design;
use crate::design::curve::CurveRequest;
use crate::formula::Shape;
use crate::options::Ridge;
use crate::roles::plan::Plan;
use crate::roles::screening::LeftOut;
use crate::roles::selection::{Screened, Selection, screen};
use crate::{Error, Options, Result};

impl Fitted {
    /// Fits a table in memory. Fails as [`Plan::new`] and [`Plan::fit`] do.
    pub fn new(options: &Options, frame: &Frame) -> Result<Self> {
        let plan = Plan::new(options, &frame.names())?;
        plan.fit(Arc::new(frame.select(plan.needs())?), "", Arc::new(|_, _, _| true))
    }
}

impl Plan {
    /// Fits `table`, which must hold the columns of [`Self::needs`]. `read_as` says, for the
    /// report, how it was read.
    ///
    /// Fails if no row is usable, a value lies outside a function's domain, or the design is too wide.
    pub fn fit(&self, table: Arc<dyn Table>, read_as: &str, progress: Progress) -> Result<Fitted> {
        self.fit_or_attach(table, read_as, progress, None)
    }

    /// A saved model with its rows again, so that it answers all that it did before it was saved.
    /// Nothing is learnt or fitted. Fails unless this plan and `table` are those of the model.
    pub fn attach(&self, saved: Fitted, table: Arc<dyn Table>) -> Result<Fitted> {
        self.fit_or_attach(table, "", Arc::new(|_, _, _| true), Some(saved))
    }

    /// The rows that may choose features under [`Options::pilot_share`], in random order. `table`
    /// needs no features, but a later fit must drop no row for lack of one.
    pub fn pilot_rows(&self, table: Arc<dyn Table>) -> Result<Vec<usize>> {
        let rows = Selection::new(self, &table, |_| false, None)?;
        let chosen = pilot::choose(&rows, &self.options, true)?.into_iter();
        Ok(chosen.flat_map(|chosen| chosen.rows).map(|row| rows.records.table_row(row)).collect())
    }

    fn fit_or_attach(
        &self,
        table: Arc<dyn Table>,
        read_as: &str,
        progress: Progress,
        saved: Option<Fitted>,
    ) -> Result<Fitted> {
        let (options, chosen_by_pilot) = (&self.options, self.left_to_pilot());
        if table.rows() == 0 {
            return Err(Error::NoRows);
        }
        let time = self.time.map(|column| &table.columns()[column]);
        if let Some(Column { name, .. }) = time.filter(|time| !tells_time(time)) {
            return Err(Error::Options(format!(
                "expected dates or numbers in {name:?}, the time, found text"
            )));
        }
        let select = |screened: &Screened, pilot: Option<&[usize]>| {
            Selection::new(self, &table, |atom| !screened.contains_key(&atom), pilot)
        };
        let (screened, selection, chosen) = if options.learn {
            // Which rows are usable does not depend on the features, so the pilot can judge those.
            let rows = Selection::new(self, &table, |_| false, None)?;
            let chosen = pilot::choose(&rows, options, true)?;
            let pilot = chosen.as_ref().map(|chosen| &chosen.rows[..]);
            let screened = screen(self, &rows.records, pilot)?;
            let selection = select(&screened, pilot)?;
            (screened, selection, chosen)
        } else {
            let screened = screen(self, &Records::new(table.clone(), Vec::new()), None)?;
            let selection = select(&screened, None)?;
            let chosen = pilot::choose(&selection, options, !chosen_by_pilot.is_empty())?;
            (screened, selection, chosen)
        };
        let pilot_rows = chosen.as_ref().map(|chosen| &chosen.rows[..]);
        let (design, model) = match &saved {
            None => {
                choices::settle(&selection, options, self.formula.intercept, pilot_rows, &progress)?
            }
            Some(saved) => {
                let design =
                    Design { schema: selection.schema.clone(), ..Design::clone(&saved.design) };
                if !(design.is_valid() && design.width() == saved.design.width()) {
                    return Err(lscover::Error::RowsChanged.into());
                }
                (design, saved.predictor.settings().model)
            }
        };
        let design = Arc::new(design);
        let account = Account {
            read_as: read_as.into(),
            chosen_by_pilot,
            ..self.account(&selection, &screened)
        };
        let unused =
            (0..table.columns().len()).filter(|&column| !selection.records.reads(column)).collect();

        let observations = Observations::new(
            selection.records,
            design.clone(),
            pilot_rows.unwrap_or_default(),
            progress,
        );
        let observations = Arc::new(observations?);
        let settings =
            Settings { model, pilot: chosen.map(|chosen| chosen.pilot), ..options.settings() };
        let predictor = match saved {
            None => Predictor::fit(observations.clone(), settings),
            Some(saved) => saved.predictor.attach(observations.clone()),
        };
        let predictor = predictor.map_err(|error| observations.explain(error))?;
        let extent = observations.take_extent();
        let variation = (extent.squares, extent.weight);
        let table = FittedTable { observations, account, variation, unused, time: self.time };
        Ok(Fitted {
            design,
            predictor,
            levels: options.levels.clone(),
            side: options.side,
            ranges: extent.ranges,
            origin: Origin::Table(Box::new(table)),
            reading: None,
        })
    }

    /// Whether some rows are set aside by their positions, so that the rows' order matters.
    pub fn has_pilot(&self) -> bool {
        !self.left_to_pilot().is_empty() || self.options.settings().holds_out()
    }

    pub(crate) fn left_to_pilot(&self) -> Vec<&'static str> {
        let is_smooth =
            |&atom: &usize| self.formula.atoms[atom].shape == Shape::Curve(CurveRequest::Smooth);
        let choices = [
            (self.options.learn, "the model"),
            (self.options.pilot_share.is_some(), "the features"),
            (
                !self.options.learn && self.formula.terms.iter().flatten().any(is_smooth),
                "the knots",
            ),
            (self.options.ridge == Ridge::Auto, "the penalty"),
        ];
        choices.into_iter().filter(|(is_left, _)| *is_left).map(|(_, choice)| choice).collect()
    }

    pub(crate) fn account(&self, selection: &Selection, screened: &Screened) -> Account {
        let Selection { schema, records, .. } = selection;
        let column_of =
            |atom: usize| Some(self.needs()[self.formula.atoms[atom].expression.bare()?].column);
        let judged =
            screened.iter().filter_map(|(&atom, &reason)| Some((column_of(atom)?, reason)));
        let mut left_out: Vec<(usize, LeftOut)> =
            self.left_out.iter().copied().chain(judged).collect();
        // Spreadsheets pad a table with columns that have neither a name nor a value.
        left_out.retain(|&(column, reason)| {
            reason != LeftOut::Empty || !self.names.written[column].is_empty()
        });
        left_out.retain(|&(column, _)| {
            schema.variables.iter().all(|variable| variable.position != column)
        });
        left_out.sort_by_key(|(column, _)| *column);
        let gaps = |variable: usize| {
            let column = records.column(variable);
            (column.missing > 0)
                .then(|| (column.name.clone(), column.missing, !schema.requires(variable)))
        };
        let missing: indexmap::IndexSet<_> = (0..records.width()).filter_map(gaps).collect();
        Account {
            rows: records.len(),
            incomplete_rows: records.table.rows() - records.len() - selection.weightless,
            weightless_rows: selection.weightless,
            missing: missing.into_iter().collect(),
            left_out: left_out
                .into_iter()
                .map(|(column, why)| (self.names.shown[column].clone(), why))
                .collect(),
            merged: selection.merged.clone(),
            ..Account::default()
        }
    }
}

/// Labels such as `2024Q1` do too, since they sort in order of time.
fn tells_time(column: &Column) -> bool {
    let starts_with_year =
        |label: &String| label.get(..4).is_some_and(|year| year.parse::<u16>().is_ok());
    column.kind != Kind::Text && column.labels.iter().all(starts_with_year)
}
