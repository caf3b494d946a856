//! Are some rows covered less often than others? The guarantee never promised that they are not.

use std::collections::BTreeMap;

use lscover::ranking::order_statistic;
use lscover_columns::Kind;
use lscover_columns::text::significant;

use super::evidence::{Errors, Evidence, Inspected};
use super::finding::{FALSE_ALARMS, Finding, FindingKind, MATTERING_MISSES};
use super::rank_tests::{as_many_misses, between_cells, ranks};
use crate::words::{argument, exact_percent, in_formula, percent};

/// A part with fewer rows says too little of its coverage.
const FEWEST_ROWS: usize = 20;
const MOST_FEATURES: usize = 40;

/// Some of the fitted rows, and how many of them an interval from the others would cover.
#[derive(Clone, Debug)]
pub struct Part {
    /// What its rows have in the column that parts them, such as `Fair` or `over 2`.
    pub values: String,
    /// How many there are.
    pub rows: usize,
    /// How many are covered.
    pub covered: usize,
}

impl Part {
    /// The share that is covered.
    pub fn share(&self) -> f64 {
        self.covered as f64 / self.rows as f64
    }

    /// Wilson's 95% interval for that share.
    pub fn range(&self) -> (f64, f64) {
        let (share, pull) = (self.share(), 1.96_f64.powi(2) / self.rows as f64);
        let margin = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
        ((share + pull / 2.0 - margin) / (1.0 + pull), (share + pull / 2.0 + margin) / (1.0 + pull))
    }
}

/// The rows parted by one column, or by the prediction.
#[derive(Clone, Debug)]
pub struct Split {
    /// The column; `None` for the prediction.
    pub column: Option<String>,
    /// Whether the parts are categories.
    pub is_category: bool,
    /// The parts that have enough rows.
    pub parts: Vec<Part>,
    /// The chance of as uneven a split, were the errors' size the same in every part.
    pub p_value: f64,
    /// The part that falls furthest short of the level, if one does by enough to matter.
    worst: Option<usize>,
}

impl Split {
    /// Which rows a part holds, such as `cut is Fair`.
    pub fn describe(&self, part: &Part) -> String {
        format!("{} is {}", self.column.as_deref().unwrap_or("the prediction"), part.values)
    }
}

/// The splits, that of the prediction first and then the most uneven; and a finding on them.
pub(super) fn check(evidence: &Evidence<'_>, errors: &Errors) -> (Vec<Split>, Option<Finding>) {
    let back = evidence.fitted.design.original_units(errors.response);
    let predictions: Vec<f64> =
        evidence.predictions.column(errors.response).iter().map(|&z| back(z)).collect();
    let by_column = |own: &Inspected<'_>| {
        let (name, is_category) = (&own.column.name, own.column.kind == Kind::Category);
        let parting = match is_category {
            true => {
                let cells = own.cells.iter().map(|&code| (code >= 0.0).then_some(code as usize));
                (cells.collect(), own.labels.to_vec())
            }
            false => fifths(&own.cells),
        };
        Split { column: Some(name.clone()), is_category, ..split(evidence, errors, parting) }
    };
    let features = evidence.columns.iter().filter(|own| own.is_feature).take(MOST_FEATURES);
    let mut splits = vec![split(evidence, errors, fifths(&predictions))];
    splits.extend(features.map(by_column).filter(|split| split.parts.len() > 1));
    splits[1..].sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    let uneven = splits.iter().filter(|split| {
        split.worst.is_some() && split.p_value * (splits.len() as f64) < FALSE_ALARMS
    });
    // With enough rows every p-value is 0, so the choice goes by the misses beyond the level. A
    // category wins a near tie, since its remedy is exact.
    let excess = |split: &Split| {
        let level = evidence.level.value();
        let beyond = |part: &Part| (level * part.rows as f64 - part.covered as f64).max(0.0);
        split.parts.iter().map(beyond).sum::<f64>() * if split.is_category { 1.2 } else { 1.0 }
    };
    let finding = uneven.max_by(|a, b| excess(a).total_cmp(&excess(b))).map(|split| {
        let part = &split.parts[split.worst.unwrap_or_default()];
        let message = format!(
            "Coverage is uneven: the level of {} is an average, and where {} only {} of the {} rows checked are covered ({} to {}); {}.",
            exact_percent(evidence.level.value()),
            split.describe(part),
            percent(part.share()),
            part.rows,
            percent(part.range().0),
            percent(part.range().1),
            remedy(evidence, errors.response, split, &splits[0]),
        );
        Finding { kind: FindingKind::UnevenCoverage, p_value: split.p_value * splits.len() as f64, message }
    });
    (splits, finding)
}

/// Each row's part, and each part's label.
type Parting = (Vec<Option<usize>>, Vec<String>);

fn fifths(values: &[f64]) -> Parting {
    let mut known: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    let (count, most) = (known.len(), known.iter().copied().fold(f64::NEG_INFINITY, f64::max));
    let mut cuts: Vec<f64> =
        (1..5).map(|fifth| order_statistic(&mut known, count * fifth / 5)).collect();
    cuts.dedup();
    cuts.retain(|cut| cut.is_finite() && *cut < most);
    let shown = |cut: usize| significant(cuts[cut], 4);
    let label = |part: usize| match (part.checked_sub(1), part < cuts.len()) {
        (None, true) => format!("up to {}", shown(part)),
        (Some(below), true) => format!("over {} to {}", shown(below), shown(part)),
        (Some(below), false) => format!("over {}", shown(below)),
        (None, false) => "anything".into(),
    };
    let part =
        |value: &f64| value.is_finite().then(|| cuts.iter().filter(|cut| *cut < value).count());
    (values.iter().map(part).collect(), (0..=cuts.len()).map(label).collect())
}

fn split(evidence: &Evidence<'_>, errors: &Errors, (mut cells, labels): Parting) -> Split {
    let mut parts: Vec<Part> =
        labels.into_iter().map(|values| Part { values, rows: 0, covered: 0 }).collect();
    for (cell, &is_missed) in
        cells.iter().zip(&errors.missed).filter_map(|(cell, missed)| Some(((*cell)?, missed)))
    {
        parts[cell].rows += 1;
        parts[cell].covered += usize::from(!is_missed);
    }
    cells.iter_mut().for_each(|cell| *cell = cell.filter(|&cell| parts[cell].rows >= FEWEST_ROWS));
    let kept: Vec<usize> =
        (0..parts.len()).filter(|&part| parts[part].rows >= FEWEST_ROWS).collect();
    parts.retain(|part| part.rows >= FEWEST_ROWS);
    let all_misses = errors.missed.iter().filter(|&&is_missed| is_missed).count();
    let allowed = MATTERING_MISSES * (1.0 - evidence.level.value());
    let worst = (0..parts.len())
        .filter(|&part| 1.0 - parts[part].share() > allowed)
        .min_by(|&a, &b| parts[a].range().1.total_cmp(&parts[b].range().1));
    let chance = |part: &Part| {
        as_many_misses(part.rows - part.covered, part.rows, all_misses, evidence.len())
    };
    let of_misses = worst.map_or(1.0, |part| chance(&parts[part]));
    // The errors' sizes show a pattern sooner than the few misses do, but the misses must agree.
    let mut of_sizes = between_cells(&errors.size_ranks, &cells).p_value;
    let worst = worst
        .filter(|&part| of_misses < 0.1 && is_beyond_the_fit(evidence, errors, &cells, kept[part]));
    if worst.is_some() {
        of_sizes = of_sizes.max(between_cells(&spread_ranks(errors, &cells), &cells).p_value);
    }
    let p_value = (2.0 * of_sizes.min(of_misses * parts.len() as f64)).min(1.0);
    Split { column: None, is_category: false, parts, p_value, worst }
}

/// The fit's own error moves all the residuals of a part one way, which changes their sizes if the
/// noise is skewed. Distances from each part's median do not move (Fligner and Killeen's test).
fn spread_ranks(errors: &Errors, cells: &[Option<usize>]) -> Vec<f64> {
    let mut members = BTreeMap::<_, Vec<f64>>::new();
    cells
        .iter()
        .zip(&errors.signed)
        .for_each(|(cell, &error)| members.entry(cell).or_default().push(error));
    let median = |(cell, mut own): (_, Vec<f64>)| {
        let middle = own.len().div_ceil(2);
        (cell, order_statistic(&mut own, middle))
    };
    let medians: BTreeMap<_, f64> = members.into_iter().map(median).collect();
    ranks(
        &cells
            .iter()
            .zip(&errors.signed)
            .map(|(cell, error)| (error - medians[cell]).abs())
            .collect::<Vec<_>>(),
    )
}

/// Whether a part still misses too often if each prediction may be two standard errors off. With
/// noise of few values, the slightest error in the fit decides which of the tied rows are missed.
fn is_beyond_the_fit(
    evidence: &Evidence<'_>,
    errors: &Errors,
    cells: &[Option<usize>],
    part: usize,
) -> bool {
    let missed = || (0..cells.len()).filter(|&row| errors.missed[row]);
    let end = missed().map(|row| errors.signed[row].abs()).fold(f64::INFINITY, f64::min);
    let variance =
        errors.signed.iter().map(|error| error * error).sum::<f64>() / cells.len() as f64;
    let is_clear = |&row: &usize| {
        cells[row] == Some(part)
            && errors.signed[row].abs() >= end + 2.0 * (variance * evidence.leverages[row]).sqrt()
    };
    let rows = cells.iter().filter(|&&cell| cell == Some(part)).count();
    missed().filter(is_clear).count() as f64 > (1.0 - evidence.level.value()) * rows as f64
}

fn remedy(
    evidence: &Evidence<'_>,
    response: usize,
    split: &Split,
    by_prediction: &Split,
) -> String {
    let fitted = evidence.fitted;
    let grows = by_prediction.worst.is_some_and(|part| part + 1 == by_prediction.parts.len());
    let is_positive = fitted
        .ranges
        .get(fitted.design.schema.features + response)
        .is_some_and(|range| range[0] > 0.0);
    match &split.column {
        Some(column) if split.is_category => {
            format!("--by {} makes it hold for each", argument(column))
        }
        _ if fitted.is_learned() => {
            "--by a column that marks those rows makes it hold for them".into()
        }
        _ if grows && is_positive && !fitted.design.is_transformed(response) => format!(
            "the errors grow with the prediction, so try a log response, --formula {}, or --learn, which finds curves too",
            argument(&format!("log({}) ~ .", in_formula(fitted.responses()[response])))
        ),
        _ => "--learn makes the intervals follow the spread".into(),
    }
}
