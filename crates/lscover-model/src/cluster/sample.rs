//! The pilot, shared out among the partitions, and those of its rows that travel.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use lscover::ranking::Pilot;
use lscover_columns::{Column, Frame, Kind, Table};
use serde::{Deserialize, Serialize};

use super::roll::{Roll, Verdict};
use crate::data::records::Records;
use crate::design::curve::CurveRequest;
use crate::fit::pilot::{Draw, codes};
use crate::formula::Shape;
use crate::roles::plan::Plan;
use crate::{Error, Result};

/// The observations that give a curve its scale, where any scale gives the same fit.
const SCALING: usize = 1000;

/// One partition's share of the pilot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    /// The number of observations in earlier partitions.
    pub(super) first: usize,
    pub(super) pilot: Option<Pilot>,
    /// Its observations in the sample, each with its turn among all of those.
    turns: Vec<(usize, usize)>,
    /// The most rows that the whole sample keeps.
    most_rows: usize,
    /// Its records in the sample, each with its place there.
    pub(super) places: Vec<(usize, usize)>,
}

impl Share {
    /// Whether some of its rows must travel.
    pub fn is_sampled(&self) -> bool {
        !self.turns.is_empty()
    }
}

type LabelledCells = Vec<(f64, String)>;

/// The rows of one partition that choose the model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    /// Each row's turn, and its record.
    rows: Vec<(usize, usize)>,
    /// Each column's kind, whether it is a declared category, and its cells with their labels.
    columns: Vec<(Kind, bool, LabelledCells)>,
}

impl Plan {
    /// Draws the pilot as one machine would, though with no care for small segments. Fails if there
    /// are no rows, or a group has rows in two partitions.
    pub fn shares(&self, rolls: &[Roll]) -> Result<Vec<Share>> {
        let mut seen = HashSet::new();
        if !rolls.iter().flat_map(|roll| &roll.groups).all(|group| seen.insert(group)) {
            let advice = "expected each group to lie in one partition; shuffle the frame on its \
                          column of groups, and persist it";
            return Err(Error::Options(advice.into()));
        }
        let rows: usize = rolls.iter().map(|roll| roll.rows).sum();
        let observations = rolls.iter().map(|roll| roll.observations).sum();
        if rows == 0 {
            return Err(Error::Options(
                "no partition has a complete row of positive weight".into(),
            ));
        }
        let chooses = !self.left_to_pilot().is_empty();
        let draw = self
            .has_pilot()
            .then(|| Draw::new(&self.options, observations, self.formula.responses.len()));
        let sampled = match &draw {
            Some(draw) if chooses || self.scales_a_curve() => draw.pilot.sample(draw.choosing),
            None if self.scales_a_curve() => Pilot::new(observations, SCALING, 0).sample(SCALING),
            _ => Vec::new(),
        };
        let mut turns: Vec<(usize, usize)> = sampled.into_iter().zip(0..).collect();
        turns.sort_unstable();
        let (mut shares, mut first, mut rest) = (Vec::new(), 0, &turns[..]);
        for &Roll { observations: count, .. } in rolls {
            let own = |Draw { pilot, .. }: &Draw| {
                Pilot::from_members(count, (0..count).filter(|i| pilot.contains(first + i)), 0)
            };
            let (turns, later) = rest.split_at(rest.partition_point(|turn| turn.0 < first + count));
            shares.push(Share {
                first,
                pilot: draw.as_ref().map(own).transpose()?,
                turns: turns.iter().map(|&(member, turn)| (member - first, turn)).collect(),
                most_rows: draw.as_ref().map_or(usize::MAX, |draw| draw.most_rows),
                places: Vec::new(),
            });
            (first, rest) = (first + count, later);
        }
        Ok(shares)
    }

    fn scales_a_curve(&self) -> bool {
        self.formula.terms.iter().flatten().any(|&atom| match &self.formula.atoms[atom].shape {
            Shape::Curve(request) => !matches!(request, CurveRequest::Given(_)),
            _ => false,
        })
    }

    /// The sample of one partition.
    pub fn sample(
        &self,
        table: Arc<dyn Table>,
        verdict: &Verdict,
        share: &Share,
    ) -> Result<Sample> {
        let selection = self.usable_rows(&table, verdict)?;
        let groups = selection.schema.group.map(|v| codes(&selection, v, |cell| cell as u32));
        let groups = groups.transpose()?;
        let turn = |record: usize| {
            let observation = groups.as_ref().map_or(record, |codes| codes[record] as usize);
            let at = share.turns.binary_search_by_key(&observation, |turn| turn.0).ok()?;
            Some((share.turns[at].1, record))
        };
        let rows: Vec<_> = (0..selection.records.len()).filter_map(turn).collect();
        let all: Records = selection.records.in_columns((0..table.columns().len()).collect());
        let cells = all.fetch(&rows.iter().map(|row| row.1).collect::<Vec<_>>())?;
        let column = |(column, cells): (&Column, ndarray::ArrayView1<'_, f64>)| {
            let label = |cell| {
                if column.kind == Kind::Category { column.show(cell) } else { String::new() }
            };
            (
                column.kind,
                column.is_declared_category,
                cells.iter().map(|&c| (c, label(c))).collect(),
            )
        };
        Ok(Sample {
            rows,
            columns: table.columns().iter().zip(cells.columns()).map(column).collect(),
        })
    }

    /// The samples as one table, in the order of their turns. It tells each share its places.
    pub(super) fn pooled(&self, samples: &[Sample], shares: &mut [Share]) -> Result<Frame> {
        let mut order = Vec::new();
        for (partition, sample) in samples.iter().enumerate() {
            order.extend(sample.rows.iter().enumerate().map(|(row, own)| (own.0, partition, row)));
        }
        order.sort_unstable();
        order.truncate(shares.first().map_or(0, |share| share.most_rows));
        for (place, &(_, partition, row)) in order.iter().enumerate() {
            shares[partition].places.push((samples[partition].rows[row].1, place));
        }
        let mut frame = Frame::with_rows(order.len());
        for (index, need) in self.needs().iter().enumerate() {
            // A partition in which a column is empty takes it for numbers.
            let mut parts = samples.iter().filter_map(|sample| sample.columns.get(index));
            let typed = parts.find(|part| part.0 != Kind::Number);
            let (kind, is_declared_category) = typed.map_or((Kind::Number, false), |p| (p.0, p.1));
            let mut labels = IndexSet::new();
            let cell = |&(_, partition, row): &(usize, usize, usize)| match &samples[partition]
                .columns[index]
                .2[row]
            {
                (cell, _) if kind != Kind::Category || cell.is_nan() => *cell,
                (_, label) => labels.insert_full(label.clone()).0 as f64,
            };
            let cells = order.iter().map(cell).collect();
            let (name, labels) = (&self.names.shown[need.column], labels.into_iter().collect());
            frame = frame
                .with(Column { labels, is_declared_category, ..Column::new(name, kind) }, cells)?;
        }
        Ok(frame)
    }
}
