//! Do the errors depend on time?

use std::collections::HashSet;

use lscover::data::OwnedRows;
use lscover::{Predictor, Settings};
use lscover_columns::Kind;
use lscover_columns::label::fold;

use super::evidence::{Errors, Evidence, Inspected};
use super::finding::{FALSE_ALARMS, Finding, FindingKind, MATTERING_MISSES, MATTERING_SHARE};
use super::rank_tests::{Test, as_many_misses, between_cells, serial, trend};
use crate::Result;
use crate::data::draws::scrambled;
use crate::roles::hints::suggests_time;
use crate::words::{argument, exact_percent, percent};

/// Neighbours that are less alike than this barely change what an interval covers.
const MATTERING_CORRELATION: f64 = 0.2;

/// The errors in order of time.
#[derive(Clone, Debug, Default)]
pub struct Drift {
    /// The column that orders the rows; `None` for the table's own order.
    pub time: Option<String>,
    /// Each row's time, or its number, and its studentised error. A date is in years.
    pub errors: Vec<(f64, f64)>,
    /// The share of the latest quarter that intervals from the earlier rows cover, if they are finite.
    pub backtest: Option<f64>,
    /// The column by which the table is sorted, if there is no time and it is.
    pub sorted_by: Option<String>,
}

/// `shared_id` is the column of a finding of dependence. The backtest refits, so it is run only if
/// there is a finding or the check `is_thorough`.
pub(super) fn check(
    evidence: &Evidence<'_>,
    errors: &Errors,
    shared_id: Option<&str>,
    is_thorough: bool,
) -> Result<(Drift, Option<Finding>)> {
    let time = time_column(evidence);
    let when = |row: usize| time.map_or(evidence.records[row] as f64 + 1.0, |time| time.cells[row]);
    let mut order: Vec<usize> = (0..evidence.len()).filter(|&row| when(row).is_finite()).collect();
    // Rows of one date may lie sorted by anything, so their order is scrambled.

    order.sort_unstable_by(|&a, &b| {
        when(a).total_cmp(&when(b)).then_with(|| scrambled(a).cmp(&scrambled(b)))
    });
    let is_date = time.is_some_and(|time| time.column.kind == Kind::Time);
    let shown = |row| if is_date { 1970.0 + when(row) / 31_556_952.0 } else { when(row) };
    let mut drift = Drift {
        time: time.map(|time| time.column.name.clone()),
        errors: order.iter().map(|&row| (shown(row), errors.signed[row])).collect(),
        ..Drift::default()
    };
    let mut sign =
        strongest_sign(errors, &order, evidence.level.value()).filter(|(p, _)| *p < FALSE_ALARMS);
    if time.is_none() && (sign.is_some() || is_thorough) {
        drift.sorted_by = sorting_column(evidence, errors.response);
    }
    // Such an order must show in the errors. A rising feature, though, may be time by another name.
    let response = evidence.fitted.responses()[errors.response];
    let is_explained =
        drift.sorted_by.as_deref().is_some_and(|by| by == response || Some(by) == shared_id);
    if let Some((&(p_value, _), name)) =
        sign.as_ref().filter(|_| is_explained).zip(numbering(evidence, errors.response))
    {
        let message = format!(
            "The rows are sorted by {response}, and {name} counts up with them; if they were numbered after sorting, {name} gives {response} away and nothing is promised for new rows: give --ignore {}.",
            argument(name)
        );
        return Ok((drift, Some(Finding { kind: FindingKind::Drift, p_value, message })));
    }
    sign = sign.filter(|_| !is_explained);
    if (sign.is_some() || is_thorough) && !is_explained {
        drift.backtest = backtest(evidence, &order, errors.response)?;
    }
    let finding = sign.map(|(p_value, pattern)| {
        let level = exact_percent(evidence.level.value());
        let size = drift.backtest.map_or(String::new(), |covered| {
            let link = if covered < evidence.level.value() - 0.01 { "and" } else { "though" };
            let covered = percent(covered);
            format!(", {link} intervals from the earlier rows covered {covered} of the latest quarter at level {level}")
        });
        let advice = "nothing is promised for later rows: add a feature that follows the change, or fit recent rows only";
        let sorted = drift.sorted_by.as_ref().map_or(String::new(), |column| format!(" by {column}"));
        let message = match &drift.time {
            Some(time) => format!("The errors depend on {time} ({pattern}){size}; so {advice}."),
            None => format!(
                "The errors depend on the order of the rows ({pattern}){size}; if the table is merely sorted{sorted} that does no harm, but if its order is that of time, {advice}."
            ),
        };
        Finding { kind: FindingKind::Drift, p_value, message }
    });
    Ok((drift, finding))
}

fn time_column<'a>(evidence: &'a Evidence<'a>) -> Option<&'a Inspected<'a>> {
    let varies = |own: &&Inspected<'_>| {
        let mut known = own.cells.iter().filter(|cell| !cell.is_nan());
        2 * known.clone().count() > own.cells.len()
            && known.next().is_some_and(|first| known.any(|cell| cell != first))
    };
    let dates = || evidence.columns.iter().filter(|own| own.column.kind == Kind::Time).find(varies);
    let numbers = |name: &str| {
        let mut named = evidence
            .columns
            .iter()
            .filter(|own| own.column.kind == Kind::Number && fold(&own.column.name) == name);
        named.find(varies)
    };
    let named = evidence.time.map(|time| &evidence.columns[time]);
    named.or_else(dates).or_else(|| ["timestamp", "date", "year"].into_iter().find_map(numbers))
}

/// The least p-value among the patterns that are large enough to matter, allowing for them all.
fn strongest_sign(errors: &Errors, order: &[usize], level: f64) -> Option<(f64, String)> {
    let in_order = |ranks: &[f64]| order.iter().map(|&row| ranks[row]).collect::<Vec<_>>();
    let (signed, sizes, count) =
        (in_order(&errors.signed_ranks), in_order(&errors.size_ranks), order.len());
    let periods: Vec<_> =
        (0..count).map(|place| Some(place * (count / 25).clamp(3, 12) / count)).collect();
    let sign = |test: Test, pattern: &str| {
        (test.share >= MATTERING_SHARE).then(|| (test.p_value, pattern.to_owned()))
    };
    let latest = |parts: usize| {
        let misses = |rows: &[usize]| rows.iter().filter(|&&row| errors.missed[row]).count();
        let late = &order[count - count / parts..];
        let matters = misses(late) as f64 > MATTERING_MISSES * (1.0 - level) * late.len() as f64;
        matters.then(|| {
            (
                as_many_misses(misses(late), late.len(), misses(order), count),
                "the largest are the latest".into(),
            )
        })
    };
    let neighbours = serial(&signed);
    let alike = format!(
        "each is like the one before, with a correlation of {:.2}",
        neighbours.share.sqrt()
    );
    let signs = [
        sign(trend(&signed), "they rise or fall with it"),
        sign(trend(&sizes), "their size changes with it"),
        sign(between_cells(&signed, &periods), "their level moves"),
        sign(between_cells(&sizes, &periods), "their size changes with it"),
        sign(neighbours, &alike).filter(|_| neighbours.share.sqrt() >= MATTERING_CORRELATION),
        latest(4),
        latest(20),
    ];
    let tests = signs.len() as f64;
    signs
        .into_iter()
        .flatten()
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(p, pattern)| (tests * p, pattern))
}

/// The response, a feature or a label by which the rows are sorted, unless it tells the time.
fn sorting_column(evidence: &Evidence<'_>, response: usize) -> Option<String> {
    // A few long runs may as well be periods, and a run for each row is a mere count.
    let lies_in_runs = |cells: &[f64]| {
        let mut seen = HashSet::new();
        cells.chunk_by(|a, b| a == b).all(|run| seen.insert(run[0].to_bits()))
            && (5..=cells.len() / 2).contains(&seen.len())
    };
    let is_count = |cells: &[f64]| {
        let step = |at: usize| {
            (cells[at + 1] - cells[at]) / (evidence.records[at + 1] - evidence.records[at]) as f64
        };
        (1..cells.len().saturating_sub(1))
            .all(|at| (step(at) - step(0)).abs() <= 1e-6 * step(0).abs())
    };
    let sorts = |own: &&Inspected<'_>| {
        let is_by_size =
            own.is_feature && own.column.kind == Kind::Number && is_monotone(&own.cells);
        !suggests_time(&own.column.name)
            && ((is_by_size && !is_count(&own.cells)) || lies_in_runs(&own.cells))
    };
    let name = evidence.fitted.responses()[response].to_owned();
    let by_response = is_monotone(&evidence.rows.y.column(response).to_vec()).then_some(name);
    by_response.or_else(|| evidence.columns.iter().find(sorts).map(|own| own.column.name.clone()))
}

/// A feature that may be a row number, though its name does not say so.
fn numbering<'a>(evidence: &'a Evidence<'a>, response: usize) -> Option<&'a str> {
    let counts_up = |cells: &[f64]| {
        cells.is_sorted_by(|a, b| a < b) && cells.iter().all(|cell| cell.fract() == 0.0)
    };
    let is_candidate = |own: &&Inspected<'_>| {
        own.is_feature && own.labels.is_empty() && !suggests_time(&own.column.name)
    };
    let found = evidence.columns.iter().filter(is_candidate).find(|own| counts_up(&own.cells))?;
    is_monotone(&evidence.rows.y.column(response).to_vec()).then_some(&found.column.name)
}

fn is_monotone(cells: &[f64]) -> bool {
    let cells: Vec<f64> = cells.iter().copied().filter(|cell| !cell.is_nan()).collect();
    cells.first() != cells.last() && (cells.is_sorted() || cells.iter().rev().is_sorted())
}

fn backtest(evidence: &Evidence<'_>, order: &[usize], response: usize) -> Result<Option<f64>> {
    let (earlier, latest) = order.split_at(order.len() - order.len() / 4);
    if latest.is_empty() {
        return Ok(None);
    }
    let plain = |rows: &[usize]| -> Result<OwnedRows> {
        let own = evidence.rows.view()?.select(rows);
        let y = own.y.select(ndarray::Axis(1), &[response]);
        Ok(OwnedRows { y, segments: None, groups: None, ..own })
    };
    let predictor = Predictor::fit(
        plain(earlier)?,
        Settings::from(evidence.fitted.predictor.settings().model),
    )?;
    let latest = plain(latest)?;
    let intervals = predictor.intervals(&latest.view()?, evidence.level, evidence.fitted.side)?;
    let finite: Vec<_> =
        intervals.iter().zip(&latest.y).filter(|(ends, _)| ends.infinite.is_none()).collect();
    let covered = finite.iter().filter(|(ends, y)| (ends.lower..=ends.upper).contains(y)).count();
    Ok((2 * finite.len() > intervals.len()).then(|| covered as f64 / finite.len() as f64))
}
