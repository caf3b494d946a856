//! Whether a column holds numbers, dates or labels.

use lscover_columns::{Notation, Want};

use crate::cell::number::{Form, Unit};
use crate::column::field::{Context, Declared, Field, Reading};
use crate::column::tally::{Sightings, Tally};
use crate::error::Problem;

/// So many different cells such as `100m` are labels. One more is in doubt, and beyond that they
/// are measurements.
const ATTACHED_LABELS: usize = 12;
/// So many different numbers may be codes beside any words, as in `1`, `2`, `3`, `more`.
const FEW_CODES: usize = 4;
/// So many may be beside as many words, or beside words with digits such as `10+`.
const MANY_CODES: usize = 20;
/// More different words than this, in a tenth as many rows as the numbers, are no slips.
const SLIPS: usize = 10;

pub(crate) enum Holds {
    /// Their decimal mark is still to be settled.
    Numbers {
        unit: Option<String>,
    },
    Other(Reading),
}

const LABELS: Holds = Holds::Other(Reading::Labels);

/// A column before its judge.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub field: &'a Field,
    pub tally: &'a Tally,
    pub context: Context,
}

/// The numbers of one unit, and the other cells that have a letter or a digit.
struct Division<'a> {
    unit: Unit<&'a str>,
    numbers: &'a Sightings,
    /// Numbers of other units.
    rivals: Sightings,
    /// Those, and words and dates.
    others: Sightings,
}

impl<'a> Case<'a> {
    pub fn holds(self) -> Result<Holds, Problem> {
        let takes_times = matches!(self.field.want, Want::Any | Want::IfReadable);
        match (&self.field.want, self.field.declared) {
            (Want::Category | Want::Verbatim, _) => Ok(LABELS),
            (Want::Number(notation), _) => self.as_numbers(notation),
            (_, Declared::Number) => self.finite(""),
            (_, Declared::Time) if takes_times => {
                Ok(Holds::Other(Reading::Times { is_month_first: false }))
            }
            (_, Declared::Unusable) if takes_times => Ok(Holds::Other(Reading::Hashes)),
            (_, Declared::Time | Declared::Unusable | Declared::Category) => Ok(LABELS),
            (_, Declared::String | Declared::Nothing) => {
                match takes_times.then(|| self.as_times()).transpose()?.flatten() {
                    Some(reading) => Ok(Holds::Other(reading)),
                    None if self.field.declared == Declared::String => Ok(LABELS),
                    None => self.numbers_or_labels(),
                }
            }
        }
    }

    /// Dates, or text with no use if most cells are dates and not all can be read.
    fn as_times(self) -> Result<Option<Reading>, Problem> {
        let Tally { times, day_order: order, words, bare, amounts, .. } = self.tally;
        let rest = words.count + bare.count + amounts.count;
        if times.count < rest.max(1) {
            return Ok(None);
        }
        if rest + self.tally.gaps.count > 0 && times.count < rest + 2 {
            return Err(self.in_doubt(times, "dates or labels", ""));
        }
        let [is_day_first, is_month_first] = order.only.each_ref().map(|cells| cells.count > 0);
        let is_settled = is_day_first != is_month_first || !(is_day_first || order.is_in_doubt());
        let is_readable = is_settled && rest + order.neither.count == 0;
        Ok(Some(if is_readable { Reading::Times { is_month_first } } else { Reading::Hashes }))
    }

    /// Numbers need every cell to be one, and labels beside numbers need two cells that are not.
    /// The one cell between is the dead band, and is also how a mistyped number looks.
    fn numbers_or_labels(self) -> Result<Holds, Problem> {
        let tally = self.tally;
        let Division { unit, numbers, rivals, others } = self.divide(None);
        let is_attached = unit.form == Form::Attached && numbers.count > rivals.count.min(1);
        let may_be_attached = unit.is_word() && tally.spaced < numbers.count.min(2);
        if numbers.count == 0 && others.count + tally.gaps.count > 0
            || is_attached && numbers.distinct() <= ATTACHED_LABELS
        {
            return Ok(LABELS);
        }
        if others.count == 0 {
            return if may_be_attached && numbers.distinct() <= ATTACHED_LABELS + 1 {
                Err(self.in_doubt(numbers, "measurements or labels", ", or remove the unit"))
            } else if tally.gaps.count > 0 && numbers.distinct() == 1 {
                let advice = ", or name that mark with --na";
                Err(self.in_doubt(&tally.gaps, "labels, or one number and missing cells", advice))
            } else {
                self.finite(unit.name)
            };
        }
        let words = tally.words.clone().and(&tally.times);
        let words = if tally.units().is_some() { words } else { words.and(&tally.amounts) };
        let has = |form| tally.units().into_iter().flatten().any(|(unit, _)| unit.form == form);
        let has_measurements = has(Form::Sign) || has(Form::Spaced);
        let most_codes = match unit.form {
            _ if has(Form::Sign) && words.count == 0 => 0,
            Form::Bare if !tally.has_plain_words && !has_measurements => MANY_CODES,
            _ => words.distinct().clamp(FEW_CODES, MANY_CODES),
        };
        let are_meant =
            others.count >= 2 && others.count > others.distinct().min(numbers.count - 1);
        let is_text = words.distinct() > SLIPS && 10 * words.count >= numbers.count + rivals.count;
        if is_text || are_meant && numbers.distinct() <= most_codes {
            return Ok(LABELS);
        }
        let advice = "; correct the cell, name it with --na, or give the column to --categorical or --ignore";
        Err(self.not_number(&others, unit.name, advice))
    }

    /// New rows may leave out the unit of the fitted ones. Not so `%`: `0.05` may be five of them.
    fn as_numbers(self, fitted: &'a Notation) -> Result<Holds, Problem> {
        let is_fixed = self.context.is_new || fitted.unit.is_some();
        let unit = match fitted.unit.as_deref().unwrap_or_default() {
            unit if self.tally.amounts.count == 0 && !unit.starts_with(['%', '‰']) => "",
            unit => unit,
        };
        let Division { unit: found, others, .. } = self.divide(is_fixed.then_some(unit));
        match others.count {
            0 => self.finite(if is_fixed {
                fitted.unit.as_deref().unwrap_or("")
            } else {
                found.name
            }),
            _ => Err(self.not_number(&others, found.name, "")),
        }
    }

    /// By the unit that is `wanted`, or else the commonest.
    fn divide(self, wanted: Option<&'a str>) -> Division<'a> {
        static NONE: std::sync::LazyLock<Sightings> = std::sync::LazyLock::new(Sightings::default);
        let tally = self.tally;
        let named = tally.units().into_iter().flatten();
        let named = named.map(|(unit, cells)| (Unit { name: &*unit.name, form: unit.form }, cells));
        let all = named.chain([(Unit::default(), &tally.bare)]);
        let (unit, numbers) = match wanted {
            Some(name) => all.clone().find(|(unit, _)| unit.name == name),
            None => all.clone().max_by_key(|&(unit, cells)| (cells.count, unit)),
        }
        .unwrap_or((Unit { name: wanted.unwrap_or_default(), form: Form::Bare }, &NONE));
        let rivals = all.filter(|(other, _)| other.name != unit.name);
        let rivals = rivals.fold(Sightings::default(), |sum, (_, cells)| sum.and(cells));
        let others = rivals.clone().and(&tally.words).and(&tally.times);
        let others = if tally.units().is_some() { others } else { others.and(&tally.amounts) };
        Division { unit, numbers, rivals, others }
    }

    fn finite(self, unit: &str) -> Result<Holds, Problem> {
        let Tally { infinite, decimals, .. } = self.tally;
        if infinite.count > 0 {
            Err(self.unexpected(
                infinite,
                "a finite number",
                "; to leave it out, name it with --na",
            ))
        } else if decimals.neither.count > 0 {
            Err(self.not_number(
                &decimals.neither,
                unit,
                "; write a negative one with a minus sign",
            ))
        } else {
            Ok(Holds::Numbers { unit: (!unit.is_empty()).then(|| unit.to_owned()) })
        }
    }

    fn not_number(self, cells: &Sightings, unit: &str, advice: &'static str) -> Problem {
        let is_name = cells.first.as_ref().is_some_and(|(_, text)| *text == self.field.name);
        let advice = if is_name { "; remove this row if it is a second header" } else { advice };
        match unit {
            "" => self.unexpected(cells, "a number", advice),
            unit => self.unexpected(cells, &format!("a number with the unit {unit:?}"), advice),
        }
    }

    pub fn unexpected(self, cells: &Sightings, expected: &str, advice: &'static str) -> Problem {
        let expected = expected.into();
        self.at(cells, |column, value| Problem::Cell { expected, column, value, advice })
    }

    fn in_doubt(self, cells: &Sightings, either: &'static str, advice: &'static str) -> Problem {
        self.at(cells, |column, value| Problem::AmbiguousKind { column, value, either, advice })
    }

    /// A problem, made of the column's name and the first of `cells`, at that cell's line.
    pub fn at(self, cells: &Sightings, problem: impl FnOnce(String, String) -> Problem) -> Problem {
        let (line, value) = cells.first.clone().unwrap_or_default();
        problem(self.field.name.clone(), value).at(self.context.place, line)
    }
}
