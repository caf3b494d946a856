//! What the cells of a column could mean, added up over its rows in any order.

use crate::cell::Cell;
use crate::cell::number::{Amount, Form, Unit};
use crate::column::labels::hashed;

/// No rule asks for more distinct values than this.
const COUNTED_DISTINCT: usize = 24;
/// With more units than this, they are the tails of labels such as the seat `12A`.
const MAX_UNITS: usize = 4;

/// Cells that have the same text.
#[derive(Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub text: &'a str,
    pub count: usize,
    pub first_line: usize,
}

/// The cells of one sort.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sightings {
    pub count: usize,
    /// Stand-ins for the first few different ones.
    distinct: Vec<f64>,
    /// The line and text of the earliest, for a message.
    pub first: Option<(usize, String)>,
}

impl Sightings {
    pub fn add(&mut self, seen: Seen<'_>) {
        self.count += seen.count;
        if self.first.as_ref().is_none_or(|(line, _)| seen.first_line < *line) {
            self.first = Some((seen.first_line, seen.text.chars().take(60).collect()));
        }
    }

    pub fn add_value(&mut self, value: f64) {
        if self.distinct.len() < COUNTED_DISTINCT && !self.distinct.contains(&value) {
            self.distinct.push(value);
        }
    }

    fn add_label(&mut self, seen: Seen<'_>) {
        self.add(seen);
        self.add_value(hashed(seen.text.as_bytes()));
    }

    /// How many differ, up to a couple of dozen.
    pub fn distinct(&self) -> usize {
        self.distinct.len()
    }

    /// These and others, which are different cells.
    pub fn and(mut self, other: &Self) -> Self {
        self.count += other.count;
        self.distinct.extend(&other.distinct);
        self.first = self.first.into_iter().chain(other.first.clone()).min();
        self
    }
}

/// What cells show about two conventions: the decimal marks, or the orders of day and month.
#[derive(Debug, Default)]
pub(crate) struct Evidence {
    /// Cells that only the first can read, and only the second.
    pub only: [Sightings; 2],
    /// Cells that the two read differently, such as `1.234` and `1,234`: the first has less value
    /// under the first convention, and the second under the second.
    pub either: [Sightings; 2],
    /// Cells that neither can read.
    pub neither: Sightings,
}

impl Evidence {
    fn add(&mut self, values: [Option<f64>; 2], seen: Seen<'_>) {
        match values {
            [Some(first), Some(second)] if first == second => {}
            [Some(first), Some(second)] => {
                self.either[usize::from(first.abs() > second.abs())].add(seen);
            }
            [None, None] => self.neither.add(seen),
            [first, _] => self.only[usize::from(first.is_none())].add(seen),
        }
    }

    pub fn is_in_doubt(&self) -> bool {
        self.either.iter().any(|cells| cells.count > 0)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub gaps: Sightings,
    pub words: Sightings,
    /// Whether a word has no digit, as `unknown` has none and `3+` has one.
    pub has_plain_words: bool,
    pub times: Sightings,
    pub day_order: Evidence,
    /// Numbers with no unit.
    pub bare: Sightings,
    /// Numbers with any unit.
    pub amounts: Sightings,
    /// How many of them have a space before a word.
    pub spaced: usize,
    /// The same by unit, until there are too many.
    units: Vec<(Unit<String>, Sightings)>,
    pub decimals: Evidence,
    /// Whether a number has no mark at all.
    pub has_whole_numbers: bool,
    pub infinite: Sightings,
    /// Cells whose bytes are not text in the file's encoding.
    pub undecodable: Sightings,
}

impl Tally {
    pub fn add(&mut self, cell: Cell<'_>, seen: Seen<'_>) {
        match cell {
            Cell::Missing => {}
            Cell::Gap => self.gaps.add(seen),
            Cell::Word => {
                self.words.add_label(seen);
                self.has_plain_words |= !seen.text.bytes().any(|byte| byte.is_ascii_digit());
            }
            Cell::Time(values) => {
                self.times.add_label(seen);
                self.day_order.add(values, seen);
            }
            Cell::Number(amount) => self.add_number(amount, seen),
        }
    }

    fn add_number(&mut self, Amount { values, unit }: Amount<'_>, seen: Seen<'_>) {
        self.decimals.add(values, seen);
        self.has_whole_numbers |= !seen.text.contains(['.', ',']);
        // A plain number's value, under either mark, is the smaller of the two.
        let smaller = values.into_iter().flatten().min_by(|a, b| a.abs().total_cmp(&b.abs()));
        let value = smaller.unwrap_or_else(|| hashed(seen.text.as_bytes()));
        if value.is_infinite() {
            self.infinite.add(seen);
        }
        let numbers = if unit.form == Form::Bare {
            &mut self.bare
        } else {
            self.amounts.add_label(seen);
            self.spaced += if unit.form == Form::Spaced { seen.count } else { 0 };
            let known = self.units.iter().position(|(known, _)| known.name == unit.name);
            let position = known.unwrap_or(self.units.len());
            if known.is_none() && position <= MAX_UNITS {
                let unit = Unit { name: unit.name.to_owned(), form: unit.form };
                self.units.push((unit, Sightings::default()));
            }
            let Some((known, numbers)) = self.units.get_mut(position) else { return };
            known.form = known.form.min(unit.form);
            numbers
        };
        numbers.add(seen);
        numbers.add_value(value);
    }

    /// The numbers of each unit; `None` if there are too many for them to be units.
    pub fn units(&self) -> Option<&[(Unit<String>, Sightings)]> {
        (self.units.len() <= MAX_UNITS).then_some(&self.units)
    }
}
