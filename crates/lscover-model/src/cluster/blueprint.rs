//! The design on which all the partitions agree, and their rows in it.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use lscover::data::OwnedRows;
use lscover::predictor::cluster::Part;
use lscover::ranking::Pilot;
use lscover::{Model, Settings};
use lscover_columns::Table;
use lscover_columns::text::counted;
use serde::{Deserialize, Serialize};

use super::roll::{Roll, Verdict};
use super::sample::{Sample, Share};
use crate::data::schema::Variable;
use crate::design::Design;
use crate::fit::choices;
use crate::fit::extent::Extent;
use crate::fit::fitted::{Account, Fitted, Origin};
use crate::fit::observations::{Progress, locate};
use crate::roles::plan::Plan;
use crate::roles::selection::{Screened, Selection, screen};
use crate::{Error, Result};

/// The most numbers in a piece of a partition's design, unless it has groups.
const PIECE_CELLS: usize = 1 << 23;

/// All that a partition needs to make its design rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blueprint {
    design: Design,
    model: Model,
    screened: Screened,
}

/// Some design rows of one partition, as the core's steps take them.
pub struct Piece {
    /// The rows.
    pub rows: OwnedRows,
    /// With their share of the pilot.
    pub settings: Settings,
    /// The number of observations before them, in all the partitions.
    pub first: usize,
}

/// The least and the greatest cell of each variable.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ranges(Vec<[f64; 2]>);

impl Ranges {
    /// Those of the rows of both.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        let both = self.0.iter().zip(&other.0).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]);
        let both: Vec<_> = both.collect();
        Self([both, self.0, other.0].into_iter().find(|own| !own.is_empty()).unwrap_or_default())
    }
}

impl Plan {
    /// Settles the design, with a roll, a share and a sample for each partition.
    pub fn blueprint(
        &self,
        verdict: Verdict,
        rolls: &[Roll],
        shares: &mut [Share],
        samples: &[Sample],
        progress: &Progress,
    ) -> Result<(Blueprint, Account)> {
        let table: Arc<dyn Table> = Arc::new(self.pooled(samples, shares)?);
        let (all, learns) = ((0..table.rows()).collect::<Vec<_>>(), self.options.learn);
        let screened = match learns {
            true => screen(self, &self.usable_rows(&table, &verdict)?.records, Some(&all))?,
            false => verdict.screened,
        };
        let is_used = |atom| !screened.contains_key(&atom);
        let mut selection = Selection::of_any_size(self, &table, is_used, None)?;
        let mut variables = selection.schema.variables.clone();
        // A learner knows only the levels of its pilot.
        let known = if learns { selection.schema.features } else { 0 };
        for (index, variable) in variables.iter_mut().enumerate().skip(known) {
            let column = selection.records.table_column(index);
            let own = || rolls.iter().filter_map(|roll| roll.columns.get(&column));
            let labels: Vec<String> = own().flat_map(|own| own.0.clone()).flatten().collect();
            let levels = self.options.letter_case.levels(&labels, &vec![1; labels.len()]).0;
            let is_category =
                own().any(|own| own.0.is_some()) || Some(index) == selection.schema.group;
            variable.levels = is_category.then_some(levels);
            variable.has_gaps = own().any(|own| own.1);
        }
        adopt(&mut selection, &variables)?;
        let has_pilot = shares.iter().any(|share| share.pilot.is_some());
        let (options, pilot) = (&self.options, has_pilot.then_some(&all[..]));
        let (design, model) =
            choices::settle(&selection, options, self.formula.intercept, pilot, progress)?;
        // The core absorbs a category only where all its rows are in one place.
        let mut design = design.unabsorbed();
        design.schema.variables = variables;
        let account = self.account_of(rolls, self.account(&selection, &screened));
        Ok((Blueprint { design, model, screened }, account))
    }

    fn account_of(&self, rolls: &[Roll], of_sample: Account) -> Account {
        let total = |count: fn(&Roll) -> usize| rolls.iter().map(count).sum();
        let mut missing = IndexMap::<_, usize>::new();
        for (name, count, is_kept) in rolls.iter().flat_map(|roll| &roll.missing) {
            *missing.entry((name.clone(), *is_kept)).or_default() += count;
        }
        Account {
            read_as: counted(rolls.len(), "partition"),
            rows: total(|roll| roll.rows),
            incomplete_rows: total(|roll| roll.incomplete),
            weightless_rows: total(|roll| roll.weightless),
            missing: missing.into_iter().map(|((name, kept), count)| (name, count, kept)).collect(),
            left_out: of_sample.left_out,
            ..Account::default()
        }
    }

    /// Gives `take` one partition's design rows, in at least one piece.
    pub fn for_each_piece(
        &self,
        table: Arc<dyn Table>,
        Blueprint { design, model, screened }: &Blueprint,
        share: &Share,
        mut take: impl FnMut(Piece) -> lscover::Result<()>,
    ) -> Result<Ranges> {
        let mut selection =
            Selection::of_any_size(self, &table, |atom| !screened.contains_key(&atom), None)?;
        adopt(&mut selection, &design.schema.variables)?;
        let (records, is_grouped) = (&selection.records, design.schema.group.is_some());
        let places: HashMap<usize, usize> = share.places.iter().copied().collect();
        let size = if is_grouped { records.len() } else { PIECE_CELLS / (design.width() + 1) };
        let mut ranges = Ranges::default();
        for start in (0..records.len().max(1)).step_by(size.max(1)) {
            let span = start..records.len().min(start + size);
            let cells = records.load(span.clone())?;
            ranges = ranges.merge(Ranges(Extent::of_cells(cells.view()).ranges));
            let own: Vec<_> = span.clone().map(|record| places.get(&record).copied()).collect();
            let rows =
                design.rows(cells, Some(&own)).map_err(locate(records, |row| start + row))?;
            let within = |pilot: &Pilot| match is_grouped {
                true => Ok(pilot.clone()),
                false => {
                    let members = (0..span.len()).filter(|row| pilot.contains(start + row));
                    Pilot::from_members(span.len(), members, 0)
                }
            };
            let pilot = share.pilot.as_ref().map(within).transpose()?;
            let settings = Settings { model: *model, pilot, ..self.options.settings() };
            take(Piece { rows, settings, first: share.first + start })?;
        }
        Ok(ranges)
    }

    /// The model. It answers at a level once its predictor has accepted the evidence for that.
    pub fn assemble(
        &self,
        blueprint: Blueprint,
        account: Account,
        part: Part,
        ranges: Ranges,
    ) -> Result<Fitted> {
        Ok(Fitted {
            design: Arc::new(blueprint.design),
            predictor: part
                .solve(Settings { model: blueprint.model, ..self.options.settings() })?,
            levels: self.options.levels.clone(),
            side: self.options.side,
            ranges: ranges.0,
            origin: Origin::Cluster(Box::new(account)),
            reading: None,
        })
    }
}

/// Gives a selection the levels of the whole table. Its groups keep their own numbers.
fn adopt(selection: &mut Selection, variables: &[Variable]) -> Result<()> {
    let Selection { schema, records, .. } = selection;
    for (index, whole) in variables.iter().enumerate().filter(|(v, _)| Some(*v) != schema.group) {
        let own = std::mem::replace(&mut schema.variables[index], whole.clone());
        match (&own.levels, &whole.levels) {
            (Some(own), Some(all)) => records.recode(index, schema.letter_case.codes(own, all)),
            (None, None) => {}
            _ if records.column(index).missing == records.table.rows() => {}
            _ => {
                return Err(Error::Options(format!(
                    "expected column {:?} to hold numbers in all partitions, or text in all",
                    own.name
                )));
            }
        }
    }
    Ok(())
}
