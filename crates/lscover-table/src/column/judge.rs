//! From the tallies of a file's columns to how each must be read.

use lscover_columns::{Decimal, Notation, Want};

use crate::cell;
use crate::column::decimal;
use crate::column::field::{Context, Field, Reading};
use crate::column::kind::{Case, Holds};
use crate::column::tally::{Seen, Tally};
use crate::error::Problem;

pub(crate) type Verdict = (Reading, Notation);

/// A first guess, from a few rows. It only decides how often the file is read.
pub(crate) fn guess(fields: &[Field], rows: &[&[String]], context: Context) -> Vec<Reading> {
    let tally = |field: &Field| {
        let mut tally = Tally::default();
        for text in rows.iter().filter_map(|row| row.get(field.column)) {
            let seen = Seen { text, count: 1, first_line: 0 };
            tally.add(field.lexicon.classify(cell::trim(text)), seen);
        }
        tally
    };
    let tallies: Vec<Tally> = fields.iter().map(tally).collect();
    let cases = cases(fields, tallies.iter(), context);
    let reading = |(&case, verdict): (&Case<'_>, Result<Verdict, _>)| {
        verdict.map_or(Reading::Numbers(decimal::likelier(case)), |(reading, _)| reading)
    };
    cases.iter().zip(judge(&cases)).map(reading).collect()
}

/// The verdict on each column, after a pass that used these `readings`.
pub(crate) fn review<'a>(
    fields: &'a [Field],
    readings: &[Reading],
    tallies: impl Iterator<Item = &'a Tally>,
    context: Context,
) -> Result<Vec<Verdict>, Problem> {
    let cases = cases(fields, tallies, context);
    let review = |((case, verdict), used): ((&Case<'_>, Result<Verdict, _>), &Reading)| {
        let undecodable = &case.tally.undecodable;
        // Plain numbers are only counted, so a survey has to find the cell to blame, if any is.
        let needs_survey = matches!(used, Reading::Numbers(_)) && case.tally.bare.count > 0;
        match verdict {
            _ if undecodable.count > 0 && case.field.want != Want::IfReadable => {
                let encoding = context.encoding.name();
                Err(case.at(undecodable, |_, value| Problem::Undecodable { value, encoding }))
            }
            Err(_) if needs_survey || case.field.want == Want::IfReadable => {
                Ok((Reading::Hashes, Notation::default()))
            }
            verdict => verdict,
        }
    };
    cases.iter().zip(judge(&cases)).zip(readings).map(review).collect()
}

fn cases<'a>(
    fields: &'a [Field],
    tallies: impl Iterator<Item = &'a Tally>,
    context: Context,
) -> Vec<Case<'a>> {
    fields.iter().zip(tallies).map(|(field, tally)| Case { field, tally, context }).collect()
}

fn judge(cases: &[Case<'_>]) -> Vec<Result<Verdict, Problem>> {
    let kinds: Vec<_> = cases.iter().map(|case| case.holds()).collect();
    let numeric =
        cases.iter().zip(&kinds).filter(|(_, kind)| matches!(kind, Ok(Holds::Numbers { .. })));
    let shown = numeric.map(|(&case, _)| decimal::told(case));
    let in_file = shown.fold([0; 2], |most, own| [most[0].max(own[0]), most[1].max(own[1])]);
    let verdict = |(&case, kind): (&Case<'_>, Result<Holds, Problem>)| match kind? {
        Holds::Other(reading) => Ok((reading, Notation::default())),
        Holds::Numbers { unit } => {
            let decimal = decimal::settle(case, in_file)?;
            Ok((Reading::Numbers(decimal.unwrap_or(Decimal::Point)), Notation { decimal, unit }))
        }
    };
    cases.iter().zip(kinds).map(verdict).collect()
}
