//! The answers of lscover's predictor, under each of its guarantees.

use anyhow::Result;
use lscover::predictor::Per;
use lscover::{Interval, Level, Predictor, Settings, Side};
use rand::{Rng, SeedableRng};

use super::data_set::{Answer, DataSet, Part};
use super::outcome::{Outcome, Share};
use crate::method::Exact;
use crate::scenario::Random;

impl DataSet<'_> {
    pub(super) fn exact(&self, kind: Exact, outcomes: &mut Vec<Outcome>) -> Result<()> {
        let (cell, plain) =
            (self.cell, Settings { seed: self.seed(), ..self.cell.form.model.into() });
        let (side, settings) = match kind {
            Exact::TwoSided | Exact::ByBin | Exact::Joint => (Side::Both, plain),
            Exact::Upper => (Side::Upper, plain),
            Exact::Lower => (Side::Lower, plain),
            Exact::EqualTails => (Side::EqualTails, plain),
            Exact::WithConfidence => {
                (Side::Both, Settings { confidence: Some(cell.study.confidence()), ..plain })
            }
            Exact::PerRow => (Side::Both, Settings { per: Per::Row, ..plain }),
        };
        let segments = (kind == Exact::ByBin).then(|| self.bins.split_at(cell.n)).unzip();
        let groups = self.fitted.groups();
        let fitted = self.fitted.rows.in_segments(segments.0)?.in_groups(groups.as_deref())?;
        let fresh = self.fresh.rows.in_segments(segments.1)?;
        let mut shared = None;
        for &level in &cell.levels {
            // Rows that are held out are as many as the level needs, so each level has its own fit.
            let pilot =
                settings.holds_out().then(|| settings.default_pilot(cell.n, level, side, 1));
            let predictor = match shared.take().filter(|_| pilot.is_none()) {
                Some(predictor) => predictor,
                None => Predictor::fit(fitted, Settings { pilot, ..settings.clone() })?,
            };
            outcomes.push(self.judge(kind, level, &predictor.intervals(&fresh, level, side)?)?);
            shared = Some(predictor);
        }
        Ok(())
    }

    fn judge(&self, kind: Exact, level: Level, intervals: &[Interval]) -> Result<Outcome> {
        let (rows, y) = (&self.fresh.rows, self.fresh.rows.y());
        let answer = |row: usize| self.answer(row, &[(intervals[row].lower, intervals[row].upper)]);
        let of_every_row =
            || self.of_answers(level, &(0..rows.len()).map(answer).collect::<Vec<_>>());
        let inside_span = || -> Result<Share> {
            let spanned = self.fit.spans(rows.x())?;
            Ok((0..rows.len())
                .filter(|&row| spanned[row])
                .map(|row| answer(row).is_covered)
                .collect())
        };
        Ok(match kind {
            Exact::TwoSided => of_every_row().with_parts([inside_span()?]),
            Exact::ByBin | Exact::WithConfidence => of_every_row(),
            // The open end makes every length infinite, so only the other says if it is unbounded.
            Exact::Upper | Exact::Lower => {
                let is_unbounded =
                    2 * intervals.iter().filter(|i| i.infinite.is_some()).count() > intervals.len();
                Outcome {
                    threshold: None,
                    is_unbounded,
                    ..of_every_row().with_parts([inside_span()?])
                }
            }
            Exact::EqualTails => {
                let pairs = || intervals.iter().zip(y);
                let tails = [
                    pairs().map(|(i, &y)| i.lower <= y).collect(),
                    pairs().map(|(i, &y)| y <= i.upper).collect(),
                ];
                of_every_row().with_parts(tails)
            }
            Exact::PerRow => {
                let (mut random, blocks) =
                    (Random::seed_from_u64(self.seed()), self.fresh.blocks.iter());
                let groups = blocks.flat_map(|all| (0..all.len()).map(|group| all.members(group)));
                let answers: Vec<_> =
                    groups.map(|rows| answer(rows[random.random_range(0..rows.len())])).collect();
                self.of_answers(level, &answers)
            }
            // A box's length is that of the side of a cube of its volume.
            Exact::Joint => {
                let of_box = |(row, sides): (usize, &[Interval])| Answer {
                    is_covered: sides
                        .iter()
                        .zip(y.row(row))
                        .all(|(side, y)| (side.lower..=side.upper).contains(y)),
                    length: sides
                        .iter()
                        .map(|side| (side.upper - side.lower).powf(1.0 / sides.len() as f64))
                        .product(),
                    ..self.answer(row, &[(sides[0].lower, sides[0].upper)])
                };
                let outcome = self.of_answers(
                    level,
                    &intervals.chunks(y.ncols()).enumerate().map(of_box).collect::<Vec<_>>(),
                );
                Outcome { at_points: outcome.at_points.filter(|_| y.ncols() == 1), ..outcome }
            }
        })
    }
}

impl Part<'_> {
    /// The observation that each row belongs to, if those are groups.
    pub(super) fn groups(&self) -> Option<Vec<u32>> {
        let blocks = self.blocks.as_ref()?;
        Some(
            (0..blocks.len())
                .flat_map(|group| blocks.members(group).iter().map(move |_| group as u32))
                .collect(),
        )
    }
}
