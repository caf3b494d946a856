//! What a partition says of its columns, and of its usable rows.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use indexmap::IndexMap;
use lscover_columns::Table;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::records::Records;
use crate::roles::plan::Plan;
use crate::roles::screening::Tally;
use crate::roles::selection::{Screened, Selection, decide, tally};

/// A partition's counts of each column that may be left out, and a hash of each of its labels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tallies(Vec<(usize, Tally, Vec<u64>)>);

/// Which columns are left out as ids, dates and the like.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub(super) screened: Screened,
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

/// A partition's rows in counts, and the levels that they hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Roll {
    pub(super) rows: usize,
    pub(super) observations: usize,
    pub(super) incomplete: usize,
    pub(super) weightless: usize,
    /// As [`Account::missing`](crate::assessment::Account::missing).
    pub(super) missing: Vec<(String, usize, bool)>,
    /// For each of the table's columns that is read: any levels, and whether a usable row lacks it.
    pub(super) columns: HashMap<usize, (Option<Vec<String>>, bool)>,
    /// A hash of each group's label.
    pub(super) groups: Vec<u64>,
}

impl Plan {
    /// Whether any column is left for [`Self::verdict`] to take or leave. Under `learn` the pilot does.
    pub fn needs_verdict(&self) -> bool {
        let mut used = self.formula.terms.iter().flatten();
        !self.options.learn && used.any(|&atom| self.formula.atoms[atom].is_implied)
    }

    /// The tallies of one partition.
    pub fn tallies(&self, table: Arc<dyn Table>) -> Result<Tallies> {
        let own = tally(self, &Records::new(table.clone(), Vec::new()), None)?;
        let with_labels = |(atom, tally): (usize, Tally)| {
            let columns =
                self.formula.atoms[atom].expression.variables().map(|need| &table.columns()[need]);
            let labels = columns.flat_map(|column| &column.labels);
            (atom, tally, labels.map(|label| hash(label)).collect())
        };
        Ok(Tallies(own.into_iter().map(with_labels).collect()))
    }

    /// Judges the counts of all the partitions together. One row changes each by at most 1, so the
    /// dead bands keep the guarantee, as they do on one machine.
    pub fn verdict(&self, all: Vec<Tallies>) -> Result<Verdict> {
        let mut merged = IndexMap::<usize, (Tally, HashSet<u64>)>::new();
        for (atom, tally, labels) in all.into_iter().flat_map(|own| own.0) {
            let entry = merged.entry(atom).and_modify(|known| known.0 = known.0.merge(tally));
            entry.or_insert((tally, HashSet::new())).1.extend(labels);
        }
        let whole = merged
            .into_iter()
            .map(|(atom, (tally, labels))| (atom, tally.with_labels(labels.len())));
        Ok(Verdict { screened: decide(self, whole.collect(), false)? })
    }

    /// The roll of one partition.
    pub fn roll(&self, table: Arc<dyn Table>, verdict: &Verdict) -> Result<Roll> {
        let selection = self.usable_rows(&table, verdict)?;
        let (schema, account) = (&selection.schema, self.account(&selection, &verdict.screened));
        let labels = schema.group.map_or(&[][..], |variable| schema.levels(variable));
        let others = schema.variables.iter().enumerate().filter(|(v, _)| Some(*v) != schema.group);
        let columns = others.map(|(variable, own)| {
            (selection.records.table_column(variable), (own.levels.clone(), own.has_gaps))
        });
        Ok(Roll {
            rows: account.rows,
            observations: schema.group.map_or(account.rows, |_| labels.len()),
            incomplete: account.incomplete_rows,
            weightless: account.weightless_rows,
            missing: account.missing,
            columns: columns.collect(),
            groups: labels.iter().map(|label| hash(&schema.letter_case.key(label))).collect(),
        })
    }

    /// Under `learn` it has no features, since the pilot has yet to judge them.
    pub(super) fn usable_rows(
        &self,
        table: &Arc<dyn Table>,
        verdict: &Verdict,
    ) -> Result<Selection> {
        let is_used = |atom| !self.options.learn && !verdict.screened.contains_key(&atom);
        Selection::of_any_size(self, table, is_used, None)
    }
}
