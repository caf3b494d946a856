//! Which decimal mark a column of numbers has.
//!
//! `1,234` is read by what the other cells of its column show, or else the other columns, or else
//! by custom. One cell may confirm the likelier mark, and it takes two to overturn it. So a change
//! of one row can lead to an error, and never from one mark to the other.

use lscover_columns::{Decimal, Want};

use crate::cell::number::DECIMALS;
use crate::column::kind::Case;
use crate::error::Problem;

/// For each mark, the most cells of one column that only it can read. A row adds one at most.
pub(crate) type Shown = [usize; 2];

fn shown(case: Case<'_>) -> Shown {
    case.tally.decimals.only.each_ref().map(|cells| cells.count)
}

/// What a column tells the others. New rows that keep their fitted mark tell nothing, since the
/// fitted columns may have had different ones.
pub(crate) fn told(case: Case<'_>) -> Shown {
    DECIMALS.map(|mark| if fitted(case) == Some(mark) { 0 } else { shown(case)[mark as usize] })
}

/// The mark of the fitted rows, or the one that goes with the separator.
pub(crate) fn likelier(case: Case<'_>) -> Decimal {
    let has_semicolons = case.context.delimiter == Some(b';');
    let usual = if has_semicolons { Decimal::Comma } else { Decimal::Point };
    case.context.decimal.or(fitted(case)).unwrap_or(usual)
}

fn fitted(case: Case<'_>) -> Option<Decimal> {
    if let Want::Number(notation) = &case.field.want { notation.decimal } else { None }
}

/// Whether new rows have a separator of their own that casts doubt on the fitted mark.
fn suggests_other_mark(case: Case<'_>, fitted: Decimal) -> bool {
    case.context.has_own_delimiter
        && match case.context.delimiter {
            Some(b';') => fitted == Decimal::Point,
            Some(b',') => fitted == Decimal::Comma,
            // The rest go with either mark, so a cell with the other one need not be thousands.
            _ => case.tally.decimals.either[1 - fitted as usize].count > 0,
        }
}

/// `None` if nothing shows the mark, and nothing depends on it.
pub(crate) fn settle(case: Case<'_>, in_file: Shown) -> Result<Option<Decimal>, Problem> {
    let (evidence, own, likelier) = (&case.tally.decimals, shown(case), likelier(case));
    let commoner = match own {
        [0, 0] => None,
        [points, commas] => Some(if commas > points { Decimal::Comma } else { Decimal::Point }),
    };
    if let Some(mark) = case.context.decimal.or(commoner) {
        let (others, expected) = match mark {
            Decimal::Point => (&evidence.only[1], "a number with a decimal point"),
            Decimal::Comma => (&evidence.only[0], "a number with a decimal comma"),
        };
        if others.count > 0 {
            return Err(case.unexpected(others, expected, ""));
        }
        if case.context.decimal.is_some() || own[mark as usize] >= 2 || !evidence.is_in_doubt() {
            return Ok(Some(mark));
        }
    }
    let is_shown = |&mark: &Decimal| {
        in_file[1 - mark as usize] == 0 && in_file[mark as usize] > usize::from(mark != likelier)
    };
    let of_file = DECIMALS.into_iter().find(is_shown);
    if of_file.is_some() || !evidence.is_in_doubt() {
        return Ok(of_file.or(fitted(case)));
    }
    let [with_point, with_comma] = &evidence.either;
    let by_custom = match case.context.delimiter {
        _ if fitted(case).is_some() => own != [0, 0] || !suggests_other_mark(case, likelier),
        Some(b';') => with_comma.count > 0,
        // Where spreadsheets write decimal commas, they write 1.200 for twelve hundred.
        Some(b'\t') if case.tally.has_whole_numbers => false,
        _ => with_comma.count == 0,
    };
    if by_custom && in_file == [0, 0] {
        return Ok(Some(likelier));
    }
    let in_doubt = if with_comma.count > 0 { with_comma } else { with_point };
    Err(case.at(in_doubt, |column, value| Problem::AmbiguousNumber { column, value }))
}
