//! Counts the observations that each segment ranks, and finds where groups can be parted.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::rows::{check_codes, code_limit};
use crate::data::source::Source;
use crate::error::Input;
use crate::fit::{Fit, QrFactor};
use crate::predictor::settings::Settings;
use crate::{Error, Result, Rows};

/// What was fitted, in counts. An observation is a row, or a group if there are groups.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Census {
    /// All the rows.
    pub rows: usize,
    /// The observations of positive weight, those of the pilot among them.
    pub observations: usize,
    /// The observations of weight 0, which count for nothing.
    pub weightless: usize,
    /// How many observations each segment ranks. Without segments there is one count.
    pub ranked: Vec<usize>,
    /// Whether the rows had weights.
    pub weighted: bool,
    /// Whether they had segments.
    pub segmented: bool,
    /// Whether they had groups.
    pub grouped: bool,
    /// Whether they had the levels of an absorbed category.
    pub absorbed: bool,
}

/// Consecutive rows of one group and segment, all of positive weight or all of none.
struct Run {
    start: usize,
    group: usize,
    segment: usize,
    has_weight: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Unseen,
    Weightless,
    In(u32),
}

/// The groups met so far.
#[derive(Default)]
struct Roll {
    groups: Vec<Group>,
    last: Option<usize>,
    is_scattered: bool,
    /// Rows at which a group starts, about a batch apart.
    cuts: Vec<usize>,
}

/// What one batch adds to a census.
pub(super) struct Part(Census, Vec<Run>);

impl Part {
    pub fn of(
        settings: &Settings,
        limits: [usize; 2],
        first: usize,
        rows: &Rows<'_>,
    ) -> Result<Self> {
        check_codes(Input::Segments, rows.segments, limits[0])?;
        check_codes(Input::Groups, rows.groups, limits[1])?;
        Ok(Self(Census::of_batch(settings, first, rows), runs(first, rows)))
    }
}

/// A census that is being taken.
pub(super) struct Counter {
    census: Census,
    roll: Roll,
    batch_rows: usize,
    grouped: bool,
    /// What the codes of segments, and those of groups, must be below.
    pub limits: [usize; 2],
}

impl Counter {
    pub fn new(source: &dyn Source) -> Self {
        let groups = source.groups();
        Self {
            census: Census::default(),
            roll: Roll { groups: vec![Group::Unseen; groups.unwrap_or(0)], ..Roll::default() },
            batch_rows: source.batch_rows(),
            grouped: groups.is_some(),
            limits: [code_limit(source.len()), groups.unwrap_or(0)],
        }
    }

    pub fn is_started(&self) -> bool {
        self.census.rows > 0
    }

    pub fn add(&mut self, Part(census, runs): Part, settings: &Settings) -> Result<()> {
        self.census.add(census)?;
        runs.iter()
            .try_for_each(|run| self.roll.add(run, settings, self.batch_rows, &mut self.census))
    }

    /// The census and, for groups, spans of rows that part none of them.
    pub fn finish(self) -> Result<(Census, Vec<Range<usize>>)> {
        let whole_groups = self.roll.spans(self.census.rows);
        match self.census.rows {
            0 => Err(Error::NoObservations),
            _ if self.census.grouped != self.grouped => Err(Error::RowsChanged),
            _ => Ok((self.census, whole_groups)),
        }
    }
}

/// The number of positions that a pilot is drawn from.
pub(super) fn positions(source: &dyn Source) -> Result<usize> {
    match (source.groups(), code_limit(source.len())) {
        (Some(groups), limit) if groups > limit => {
            Err(Error::Code { input: Input::Groups, limit, found: groups - 1 })
        }
        (groups, _) => Ok(groups.unwrap_or(source.len())),
    }
}

/// The position of a row's observation, for the pilot.
pub(super) fn position(first: usize, rows: &Rows<'_>, row: usize) -> usize {
    rows.groups.map_or(first + row, |codes| codes[row] as usize)
}

fn runs(first: usize, rows: &Rows<'_>) -> Vec<Run> {
    let Some(groups) = rows.groups else { return Vec::new() };
    let kind =
        |row: usize| (groups[row] as usize, rows.segment(row) as usize, rows.weight(row) > 0.0);
    let run = |row: usize| {
        let (group, segment, has_weight) = kind(row);
        Run { start: first + row, group, segment, has_weight }
    };
    (0..rows.len()).filter(|&row| row == 0 || kind(row) != kind(row - 1)).map(run).collect()
}

impl Census {
    /// Groups are left to the [`Roll`], since one may span several batches.
    fn of_batch(settings: &Settings, first: usize, rows: &Rows<'_>) -> Self {
        let last_segment =
            rows.segments.and_then(|codes| codes.iter().max()).map_or(0, |&code| code);
        let ranked = vec![0; last_segment as usize + 1];
        let mut census = Self { rows: rows.len(), ranked, ..Self::of_form(rows) };
        if census.grouped {
            return census;
        }
        if census.ranks_all_together(settings) {
            (census.observations, census.ranked[0]) = (rows.len(), rows.len());
            return census;
        }
        for row in (0..rows.len()).filter(|&row| rows.weight(row) > 0.0) {
            census.observations += 1;
            census.ranked[rows.segment(row) as usize] +=
                usize::from(!settings.is_in_pilot(first + row));
        }
        census.weightless = rows.len() - census.observations;
        census
    }

    pub(super) fn ranks_all_together(&self, settings: &Settings) -> bool {
        !self.weighted && !self.segmented && settings.pilot.is_none()
    }

    /// No counts, and the form of these rows.
    pub(super) fn of_form(rows: &Rows<'_>) -> Self {
        Self {
            weighted: rows.weights.is_some(),
            segmented: rows.segments.is_some(),
            grouped: rows.groups.is_some(),
            absorbed: rows.levels.is_some(),
            ..Self::default()
        }
    }

    pub(super) fn form(&self) -> [bool; 4] {
        [self.weighted, self.segmented, self.grouped, self.absorbed]
    }

    /// The fit of these observations, or of their pilot.
    pub(super) fn solve(&self, factor: QrFactor, ridge: f64) -> Result<Fit> {
        factor.solve(ridge).map_err(|error| match error {
            Error::NoObservations | Error::ZeroWeights if self.observations > 0 => {
                Error::EmptyPilot
            }
            error => error,
        })
    }

    pub(super) fn add(&mut self, later: Self) -> Result<()> {
        if self.rows == 0 {
            *self = later;
            return Ok(());
        }
        self.rows += later.rows;
        self.observations += later.observations;
        self.weightless += later.weightless;
        self.ranked.resize(self.ranked.len().max(later.ranked.len()), 0);
        self.ranked.iter_mut().zip(&later.ranked).for_each(|(count, more)| *count += more);
        if self.form() == later.form() { Ok(()) } else { Err(Error::RowsChanged) }
    }
}

impl Roll {
    fn add(
        &mut self,
        run: &Run,
        settings: &Settings,
        batch: usize,
        census: &mut Census,
    ) -> Result<()> {
        let group = &mut self.groups[run.group];
        if self.last.replace(run.group) != Some(run.group) {
            self.is_scattered |= *group != Group::Unseen;
            if self.cuts.last().is_none_or(|&cut| run.start - cut >= batch) {
                self.cuts.push(run.start);
            }
        }
        if *group == Group::Unseen {
            *group = Group::Weightless;
            census.weightless += 1;
        }
        let is_new = match *group {
            _ if !run.has_weight => false,
            Group::In(segment) if segment as usize == run.segment => false,
            Group::In(_) => return Err(Error::GroupAcrossSegments { row: run.start }),
            _ => {
                *group = Group::In(run.segment as u32);
                census.weightless -= 1;
                census.observations += 1;
                true
            }
        };
        census.ranked[run.segment] += usize::from(is_new && !settings.is_in_pilot(run.group));
        Ok(())
    }

    fn spans(mut self, rows: usize) -> Vec<Range<usize>> {
        if self.is_scattered {
            self.cuts.truncate(1);
        }
        let ends = self.cuts.iter().skip(1).chain([&rows]);
        self.cuts.iter().zip(ends).map(|(&start, &end)| start..end).collect()
    }
}
