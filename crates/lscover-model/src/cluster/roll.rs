//! What a partition says of its columns, and of its usable rows.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use lscover_columns::Table;
use serde::{Deserialize, Serialize};

use crate::data::records::Records;
use crate::roles::plan::Plan;
use crate::roles::selection::{Screened, Selection, screen_part};
use crate::{Error, Result};

/// Which columns one partition takes for ids, dates and the like, or why it cannot tell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    rows: usize,
    pub(super) screened: Screened,
    doubt: Option<String>,
}

impl Verdict {
    /// The largest partition speaks for all, since to count the different ids of the whole table
    /// would move them all. Its dead band keeps the guarantee, as it does on one machine.
    pub fn of_largest(all: Vec<Self>) -> Result<Self> {
        let largest = all.into_iter().rev().max_by_key(|verdict| verdict.rows).unwrap_or_default();
        largest.doubt.clone().map_or(Ok(largest), |doubt| Err(Error::Options(doubt)))
    }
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
    /// Whether any column is left for [`Self::judge`] to take or leave. Under `learn` the pilot does.
    pub fn needs_verdict(&self) -> bool {
        let mut used = self.formula.terms.iter().flatten();
        !self.options.learn && used.any(|&atom| self.formula.atoms[atom].is_implied)
    }

    /// The verdict of one partition.
    pub fn judge(&self, table: Arc<dyn Table>) -> Verdict {
        let rows = table.rows();
        match screen_part(self, &Records::new(table, Vec::new()), None, false) {
            Ok(screened) => Verdict { rows, screened, doubt: None },
            Err(error) => Verdict { rows, doubt: Some(error.to_string()), ..Verdict::default() },
        }
    }

    /// The roll of one partition.
    pub fn roll(&self, table: Arc<dyn Table>, verdict: &Verdict) -> Result<Roll> {
        let selection = self.usable_rows(&table, verdict)?;
        let (schema, account) = (&selection.schema, self.account(&selection, &verdict.screened));
        let labels = schema.group.map_or(&[][..], |variable| schema.levels(variable));
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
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
            groups: labels
                .iter()
                .map(|label| hasher.hash_one(schema.letter_case.key(label)))
                .collect(),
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
