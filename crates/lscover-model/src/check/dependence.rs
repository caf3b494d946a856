//! Do rows that share a repeated id share their errors?

use lscover_columns::Kind;
use rustc_hash::FxHashMap;

use super::evidence::{Errors, Evidence, Inspected};
use super::finding::{FALSE_ALARMS, Finding, FindingKind};
use super::rank_tests::{between_cells, serial};
use crate::roles::hints::{id_hint, suggests_time};
use crate::words::argument;

/// Fewer values than this are a category that the model lacks, and not subjects.
const FEWEST_IDS: usize = 5;
const MATTERING_CORRELATION: f64 = 0.05;
/// A feature whose name is no id's must show more, since a curve that the model lacks shows too.
const UNNAMED_CORRELATION: f64 = 0.3;

/// The columns that could hold ids, and the one that shows the most with its finding.
pub(super) fn check(
    evidence: &Evidence<'_>,
    errors: &Errors,
) -> (Vec<String>, Option<(String, Finding)>) {
    let columns =
        evidence.columns.iter().enumerate().filter(|(index, _)| Some(*index) != evidence.time);
    let candidates: Vec<_> =
        columns.filter_map(|(_, own)| Some((own, repeated_ids(own)?))).collect();
    let sign = |(own, ids): &(&Inspected<'_>, Vec<Option<usize>>)| {
        let test = between_cells(&errors.signed_ranks, ids);
        let matters = match is_plainly_id(own) {
            true => test.share >= MATTERING_CORRELATION,
            false => test.share >= UNNAMED_CORRELATION && !is_smooth(&errors.signed_ranks, ids),
        };
        matters.then(|| (own.column.name.clone(), test))
    };
    let strongest =
        candidates.iter().filter_map(sign).min_by(|a, b| a.1.p_value.total_cmp(&b.1.p_value));
    let finding = strongest.map(|(name, test)| {
        let message = format!(
            "Rows with the same {name} share their errors (a correlation of {:.2}), so nothing is promised for the rows of a new {name}: for those, give --group {}.",
            test.share,
            argument(&name),
        );
        let p_value = test.p_value * candidates.len() as f64;
        (name, Finding { kind: FindingKind::Dependence, p_value, message })
    });
    let finding = finding.filter(|(_, finding)| finding.p_value < FALSE_ALARMS);
    let is_found =
        |own: &Inspected<'_>| finding.as_ref().is_some_and(|found| found.0 == own.column.name);
    let ids =
        candidates.iter().map(|(own, _)| own).filter(|own| is_plainly_id(own) || is_found(own));
    (ids.map(|own| own.column.name.clone()).collect(), finding)
}

fn is_plainly_id(own: &Inspected<'_>) -> bool {
    own.column.kind != Kind::Number || id_hint(&own.column.name).is_some()
}

/// Each row's id, numbered in increasing order, if another row has it too.
fn repeated_ids(own: &Inspected<'_>) -> Option<Vec<Option<usize>>> {
    let can_be_ids = match own.column.kind {
        // A category among the features has its own coefficients, which take up what rows share.
        Kind::Category | Kind::Text => !own.is_feature,
        Kind::Number => {
            !suggests_time(&own.column.name)
                && own.cells.iter().all(|c| c.is_nan() || c.fract() == 0.0)
        }
        Kind::Time => false,
    };
    if !can_be_ids {
        return None;
    }
    let mut counts: FxHashMap<i64, usize> = FxHashMap::default();
    own.cells
        .iter()
        .filter(|cell| !cell.is_nan())
        .for_each(|&cell| *counts.entry(cell as i64).or_default() += 1);
    let mut repeated: Vec<i64> =
        counts.into_iter().filter(|(_, count)| *count > 1).map(|(id, _)| id).collect();
    repeated.sort_unstable();
    let number =
        |&cell: &f64| repeated.binary_search(&(cell as i64)).ok().filter(|_| !cell.is_nan());
    let fewest = if is_plainly_id(own) { FEWEST_IDS } else { 2 * FEWEST_IDS };
    (repeated.len() >= fewest).then(|| own.cells.iter().map(number).collect())
}

/// Whether near values have like errors, as on a curve and unlike those of subjects.
fn is_smooth(scores: &[f64], ids: &[Option<usize>]) -> bool {
    let mut sums = vec![(0.0, 0.0); ids.iter().flatten().max().map_or(0, |last| last + 1)];
    for (id, score) in ids.iter().zip(scores).filter_map(|(id, score)| Some(((*id)?, score))) {
        sums[id] = (sums[id].0 + score, sums[id].1 + 1.0);
    }
    serial(&sums.iter().map(|(sum, count)| sum / count).collect::<Vec<_>>()).share > 0.16
}
