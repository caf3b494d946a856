//! An axis's range, ticks and their labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::figure::Axis;

/// Values beyond this are drawn as infinite, so that no range overflows.
const HUGE: f64 = 1e290;

#[derive(Clone)]
pub(crate) struct Scale {
    pub low: f64,
    pub high: f64,
    log: bool,
    downward: bool,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    /// `room` is about how many characters of tick labels fit along the axis.
    pub fn new(
        axis: &Axis,
        values: impl Iterator<Item = f64>,
        vertical: bool,
        room: usize,
    ) -> Self {
        let (log, named) = (axis.log, !axis.categories.is_empty());
        let mut scale =
            Self { low: 0.0, high: 1.0, log, downward: vertical && named, ticks: Vec::new() };
        let shown = values.filter(|&value| scale.shows(value)).map(|value| scale.stretch(value));
        let (least, most) = shown.fold((HUGE, -HUGE), |(a, b), value| (a.min(value), b.max(value)));
        let (least, most) = if least > most { (0.0, 1.0) } else { (least, most) };
        let size = least.abs().max(most.abs());
        let margin = if most - least > 1e-12 * size + 1e-290 {
            0.05 * (most - least)
        } else {
            (0.05 * size).max(if size < 1e-280 { 1.0 } else { 0.0 })
        };
        let restore = |value: f64| if log { 10_f64.powf(value) } else { value };
        (scale.low, scale.high) = match axis.range {
            _ if named => (-0.6, axis.categories.len() as f64 - 0.4),
            Some((low, high)) if low < high && scale.shows(low) && scale.shows(high) => (low, high),
            _ => (restore(least - margin), restore(most + margin)),
        };
        scale.ticks = match named {
            true => axis
                .categories
                .iter()
                .enumerate()
                .map(|(i, name)| (i as f64, name.clone()))
                .collect(),
            false if !axis.ticks.is_empty() => scale.labelled(axis.ticks.clone()),
            false => (2..=if vertical { 7 } else { 9 })
                .rev()
                .map(|most| scale.numeric_ticks(most))
                .find(|ticks| {
                    vertical
                        || ticks.iter().map(|(_, label)| label.len() + 2).sum::<usize>() <= room
                })
                .unwrap_or_default(),
        };
        if !vertical && !named {
            scale.drop_crowded_ticks(room);
        }
        scale
    }

    /// Ticks that are not evenly spaced may collide, though their labels fit in all.
    fn drop_crowded_ticks(&mut self, room: usize) {
        let (mut ticks, mut taken) = (std::mem::take(&mut self.ticks), f64::NEG_INFINITY);
        ticks.retain(|(value, label)| {
            let (middle, half) =
                (self.share(*value) * room as f64, label.chars().count() as f64 / 2.0);
            let is_clear = self.contains(*value) && middle - half >= taken;
            taken = if is_clear { middle + half + 0.5 } else { taken };
            is_clear
        });
        self.ticks = ticks;
    }

    /// How far along the axis a value is, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        let (low, high) = (self.stretch(self.low), self.stretch(self.high));
        (self.stretch(value.clamp(self.low, self.high)) - low) / (high - low)
    }

    fn numeric_ticks(&self, most: usize) -> Vec<(f64, String)> {
        let decades = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
        let at_multiples = |multiples: &[f64], step: usize| -> Vec<f64> {
            let all = decades
                .clone()
                .step_by(step)
                .flat_map(|d| multiples.iter().map(move |m| m * 10_f64.powi(d)));
            all.filter(|value| (self.low..=self.high).contains(value)).collect()
        };
        let values = if self.log && self.high > 12.0 * self.low {
            let choices = [(&[1.0, 2.0, 5.0][..], 1), (&[1.0, 3.0], 1)]
                .into_iter()
                .chain((1..600).map(|step| (&[1.0][..], step)));
            choices
                .map(|(multiples, step)| at_multiples(multiples, step))
                .find(|ticks| ticks.len() <= most)
                .unwrap_or_default()
        } else {
            RangedCoordf64::from(self.low..self.high).key_points(most)
        };
        self.labelled(values)
    }

    fn labelled(&self, values: Vec<f64>) -> Vec<(f64, String)> {
        let label = |value: f64| {
            // Twelve digits hide the error of stepping in binary.
            let value =
                if value.abs() < 1e-9 * (self.high - self.low) && !self.log { 0.0 } else { value };
            let value: f64 = format!("{value:.11e}").parse().unwrap_or(value);
            let is_plain = value == 0.0 || (1e-4..1e6).contains(&value.abs());
            if is_plain { value.to_string() } else { format!("{value:e}") }.replace('-', "−")
        };
        values.into_iter().map(|value| (value, label(value))).collect()
    }

    fn stretch(&self, value: f64) -> f64 {
        if self.log { value.log10() } else { value }
    }

    pub fn shows(&self, value: f64) -> bool {
        value.abs() < HUGE && (!self.log || value > 1.0 / HUGE)
    }

    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn label(&self, value: f64) -> String {
        self.ticks
            .iter()
            .find(|(tick, _)| *tick == value)
            .map_or(String::new(), |(_, label)| label.clone())
    }

    pub fn longest_label(&self) -> usize {
        self.ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0)
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let share = self.share(*value);
        let share = if self.downward { 1.0 - share } else { share };
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks
            .iter()
            .map(|(tick, _)| *tick)
            .filter(|_| !hint.weight().allow_light_points())
            .collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        self.label(*value)
    }
}
