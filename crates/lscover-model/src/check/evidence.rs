//! The fitted rows that the checks look at: all that are ranked, or on a large table some of them.

use std::collections::BTreeMap;

use lscover::data::{OwnedRows, Source};
use lscover::{Level, Side};
use lscover_columns::Column;
use ndarray::Array2;

use super::rank_tests::ranks;
use crate::Result;
use crate::data::draws::one_of_each_group;
use crate::design::Design;
use crate::fit::fitted::Fitted;

/// Consecutive rows are taken together, so that neighbours can be compared.
const STRETCH: usize = 50;

/// Which of `rows` rows are looked at. It goes by position alone, which keeps the tests exact.
#[derive(Clone, Copy)]
pub(crate) struct Stretches {
    period: usize,
    rows: usize,
}

impl Stretches {
    pub fn of(rows: usize, design: &Design, is_thorough: bool) -> Self {
        let (least, cells) = if is_thorough { (100_000, 1 << 24) } else { (10_000, 1 << 20) };
        let affordable =
            ((1 << 24) / design.width().max(1)).min(cells / design.schema.variables.len().max(1));
        // Two rows of one subject are both seen about as often at any size.
        let wanted = (12 * rows.isqrt()).max(least).min(affordable.max(2000));
        Self { period: (STRETCH * rows).div_ceil(wanted).max(STRETCH), rows }
    }

    /// Counted from the end, so that the latest rows are seen.
    pub fn contains(self, row: usize) -> bool {
        (self.rows - 1 - row) % self.period < STRETCH
    }

    pub fn members(self) -> Vec<usize> {
        let ends = (1..=self.rows).rev().step_by(self.period);
        let mut members: Vec<usize> =
            ends.flat_map(|end| (end.saturating_sub(STRETCH)..end).rev()).collect();
        members.reverse();
        members
    }
}

/// A column, and its cell in each row of the evidence.
pub(crate) struct Inspected<'a> {
    pub column: &'a Column,
    pub cells: Vec<f64>,
    pub is_feature: bool,
    /// For a category, the name of each code.
    pub labels: &'a [String],
}

pub(crate) struct Evidence<'a> {
    pub fitted: &'a Fitted,
    pub level: Level,
    /// Positions among the usable rows, in increasing order.
    pub records: Vec<usize>,
    pub rows: OwnedRows,
    pub predictions: Array2<f64>,
    /// 0 where it is not known, as in a group.
    pub leverages: Vec<f64>,
    /// The features, and then the columns that the model does not use.
    pub columns: Vec<Inspected<'a>>,
    /// Which of those the user named as the time.
    pub time: Option<usize>,
}

/// One response's errors in the evidence.
pub(crate) struct Errors {
    pub response: usize,
    /// Studentised residuals.
    pub signed: Vec<f64>,
    pub signed_ranks: Vec<f64>,
    /// The rank of each error's size within its segment.
    pub size_ranks: Vec<f64>,
    /// Whether an interval from the other rows would have missed the row.
    pub missed: Vec<bool>,
}

impl<'a> Evidence<'a> {
    /// `measured` holds the record and the leverage of each ranked row that is to be looked at.
    pub fn of_rows(fitted: &'a Fitted, measured: Vec<(usize, f64)>) -> Result<Self> {
        let (table, schema) = (fitted.table()?, &fitted.design.schema);
        let (records, leverages): (Vec<usize>, Vec<f64>) = measured.into_iter().unzip();
        let (all, rows) = (&table.observations.records, table.observations.fetch(&records)?);
        let (cells, unused) = (all.fetch(&records)?, all.in_columns(table.unused.clone()));
        let feature = |variable: usize| Inspected {
            column: all.column(variable),
            cells: cells.column(variable).to_vec(),
            is_feature: true,
            labels: schema.levels(variable),
        };
        let mut columns: Vec<_> = (0..schema.features).map(feature).collect();
        if !table.unused.is_empty() {
            for (&index, cells) in table.unused.iter().zip(unused.fetch(&records)?.columns()) {
                let column = &all.table.columns()[index];
                columns.push(Inspected {
                    column,
                    cells: cells.to_vec(),
                    is_feature: false,
                    labels: &column.labels,
                });
            }
        }
        let is_time = |own: &Inspected<'_>| {
            table.time.is_some_and(|t| std::ptr::eq(own.column, &all.table.columns()[t]))
        };
        let time = columns.iter().position(is_time);
        if let Some(own) = time.map(|time| &mut columns[time]).filter(|own| !own.labels.is_empty())
        {
            let mut sorted: Vec<&String> = own.labels.iter().collect();
            sorted.sort_unstable();
            for cell in own.cells.iter_mut().filter(|cell| **cell >= 0.0 && !own.is_feature) {
                *cell = sorted.partition_point(|label| **label < own.labels[*cell as usize]) as f64;
            }
        }
        let predictions = fitted.predictor.least_squares().predict_rows(&rows.view()?)?;
        Ok(Self {
            fitted,
            level: fitted.levels[0],
            records,
            rows,
            predictions,
            leverages,
            columns,
            time,
        })
    }

    /// Those of `records` that belong to a ranked group.
    pub fn of_groups(fitted: &'a Fitted, group: usize, records: &[usize]) -> Result<Self> {
        let cells = fitted.table()?.observations.records.fetch(records)?;
        let pilot = fitted.predictor.settings().pilot.as_ref();
        let is_ranked = |code: f64| pilot.is_none_or(|pilot| !pilot.contains(code as usize));
        let ranked = records.iter().zip(cells.column(group)).filter(|(_, code)| is_ranked(**code));
        Self::of_rows(fitted, ranked.map(|(&record, _)| (record, 0.0)).collect())
    }

    /// The rows that are exchangeable: all, or one of each group.
    pub fn exchangeable(self) -> Result<Self> {
        let Some(codes) = &self.rows.groups else { return Ok(self) };
        let drawn = one_of_each_group(0..self.len(), codes).into_iter();
        Self::of_rows(self.fitted, drawn.map(|row| (self.records[row], 0.0)).collect())
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn root_weight(&self, row: usize) -> f64 {
        self.rows.weights.as_ref().map_or(1.0, |weights| weights[row].sqrt())
    }

    /// The rows of each segment.
    pub fn segments(&self) -> BTreeMap<u32, Vec<usize>> {
        let mut members: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for row in 0..self.len() {
            members
                .entry(self.rows.segments.as_ref().map_or(0, |codes| codes[row]))
                .or_default()
                .push(row);
        }
        members
    }

    /// A residual's variance over that of the noise, were the noise even.
    pub fn residual_variance(&self, row: usize) -> f64 {
        let is_held_out = self.fitted.predictor.settings().holds_out();
        if is_held_out { 1.0 + self.leverages[row] } else { 1.0 - self.leverages[row] }
    }

    pub fn studentised(&self, response: usize) -> Vec<f64> {
        let residual =
            |row: usize| self.rows.y[(row, response)] - self.predictions[(row, response)];
        (0..self.len())
            .map(|row| residual(row) * self.root_weight(row) / self.residual_variance(row).sqrt())
            .collect()
    }

    /// `None` for a perfect fit, whose residuals are only rounding.
    pub fn errors(&self, response: usize) -> Option<Errors> {
        let signed = self.studentised(response);
        let is_real = |row: usize| {
            signed[row].abs() > 1e-10 * self.rows.y[(row, response)].abs() * self.root_weight(row)
        };
        if 2 * (0..self.len()).filter(|&row| is_real(row)).count() <= self.len() {
            return None;
        }
        let (mut size_ranks, level) = (vec![0.0; self.len()], self.level.value());
        let mut missed = vec![false; self.len()];
        for members in self.segments().into_values() {
            let within = |score: fn(f64) -> f64| {
                ranks(&members.iter().map(|&row| score(signed[row])).collect::<Vec<_>>())
            };
            let sizes = within(f64::abs);
            let extremity: Vec<f64> = match self.fitted.side {
                Side::Both => sizes.clone(),
                Side::Upper => within(|error| error),
                Side::Lower => within(|error| -error),
                Side::EqualTails => {
                    within(|error| error).iter().map(|rank| (2.0 * rank - 1.0).abs()).collect()
                }
            };
            for ((&row, size), extremity) in members.iter().zip(sizes).zip(extremity) {
                (size_ranks[row], missed[row]) = (size, extremity > level);
            }
        }
        Some(Errors { response, signed_ranks: ranks(&signed), signed, size_ranks, missed })
    }
}
