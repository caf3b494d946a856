//! Are new rows covered as often as they should be?

use lscover::data::OwnedRows;
use lscover::fit::QrFactor;
use lscover::{Level, Rows};
use ndarray::Axis;

use super::evidence::{Evidence, Stretches};
use super::finding::{FALSE_ALARMS, Finding, FindingKind, MATTERING_MISSES};
use super::rank_tests::{as_many_misses, between_cells, covered_by_chance, ranks};
use crate::Result;
use crate::answer::new_rows::NewRows;
use crate::answer::outcome::Coverage;
use crate::data::records::spans;
use crate::fit::fitted::Fitted;
use crate::words::percent;

/// How a table of new rows was covered, beside what chance allows.
#[derive(Clone, Debug)]
pub struct Observed {
    /// The segment; `None` for all the rows.
    pub segment: Option<String>,
    /// What was seen.
    pub coverage: Coverage,
    /// The coverage of so many exchangeable rows lies in this range 99 times in 100. Ties, a
    /// confidence and groups can raise it beyond.
    pub chance: (f64, f64),
    /// The chance of as low a coverage.
    pub(crate) p_value: f64,
    level: Level,
}

impl Observed {
    /// `segment` is a code of the predictor's.
    pub(crate) fn new(
        fitted: &Fitted,
        segment: Option<u32>,
        coverage: Coverage,
        level: Level,
    ) -> Self {
        let (all_ranked, (rows, covered)) =
            (&fitted.predictor.census().ranked, coverage.independent);
        let ranked = segment.map_or(all_ranked.iter().sum(), |code| {
            all_ranked.get(code as usize).copied().unwrap_or(0)
        });
        let chances = covered_by_chance(rows, ranked, level);
        let share = |tail: f64| {
            chances.partition_point(|&chance| chance < tail) as f64 / rows.max(1) as f64
        };
        let name = |code: u32| {
            fitted.segments().get(code as usize).map_or("(unseen)", |name| name).to_owned()
        };
        Self {
            segment: segment.map(name),
            coverage,
            chance: (share(0.005), share(0.995)),
            p_value: chances[covered],
            level,
        }
    }

    /// Whether the coverage is below the level by more than chance, and by enough to matter.
    pub fn falls_short(&self) -> bool {
        self.p_value < FALSE_ALARMS
            && 1.0 - self.coverage.share() > MATTERING_MISSES * (1.0 - self.level.value())
    }
}

pub(super) fn check(
    evidence: &Evidence<'_>,
    new: &NewRows<'_>,
    observed: &Observed,
) -> Result<Option<Finding>> {
    if !observed.falls_short() {
        return Ok(None);
    }
    // Where the fit itself is uncertain, coverage varies more than an order statistic's does.
    let p_value = observed.p_value.max(pooled_test(evidence, &some_of(new)?)?);
    let message = format!(
        "The new rows are unlike the fitted ones: {} of {} are covered, where chance allows {} to {}, so the guarantee does not apply to them: fit rows like these.",
        percent(observed.coverage.share()),
        observed.coverage.rows,
        percent(observed.chance.0),
        percent(observed.chance.1),
    );
    Ok((p_value < FALSE_ALARMS).then_some(Finding { kind: FindingKind::Shift, p_value, message }))
}

/// Complete new rows, chosen by position; of a group, its first.
fn some_of(new: &NewRows<'_>) -> Result<Vec<OwnedRows>> {
    let width = new.fitted.design.width();
    let (stretches, mut groups) =
        (Stretches::of(new.len(), width, false), std::collections::HashSet::new());
    let mut part = |span: std::ops::Range<usize>| {
        let batch = new.batch(span.clone())?;
        let mut rows = new.complete(&batch);
        let codes = batch.rows.groups.as_ref().filter(|_| new.has_groups());
        rows.retain(|&row| {
            stretches.contains(span.start + row)
                && codes.is_none_or(|codes| groups.insert(codes[row]))
        });
        Ok(batch.rows.view()?.select(&rows))
    };
    spans(new.len(), width).into_iter().map(&mut part).collect()
}

/// One fit to the fitted and the new rows together treats them all alike. So if they are
/// exchangeable, the ranks of the new rows' residuals and leverages are a random draw.
fn pooled_test(evidence: &Evidence<'_>, new: &[OwnedRows]) -> Result<f64> {
    let model = evidence.fitted.predictor.settings().model;
    let parts: Vec<Rows<'_>> =
        [&evidence.rows].into_iter().chain(new).map(OwnedRows::view).collect::<Result<_, _>>()?;
    let mut factor = QrFactor::new(&parts[0], model.intercept)?;
    for part in &parts[1..] {
        factor = factor.merge(QrFactor::new(part, model.intercept)?)?;
    }
    let fit = factor.solve(model.ridge)?;
    let (mut sums, mut costs, mut leverages) = (Vec::new(), Vec::new(), Vec::new());
    for part in &parts {
        sums.extend((&part.y() - &fit.predict(part.x())?).sum_axis(Axis(1)));
        let spectra = fit.spectra(part)?;
        costs.extend(spectra.costs());
        leverages.extend(spectra.leverages());
    }
    let (fitted, all) = (evidence.len(), costs.len());
    let is_new: Vec<_> = (0..all).map(|row| Some(usize::from(row >= fitted))).collect();
    let scores = [&sums, &costs, &leverages].map(|values| ranks(values));
    let misses =
        |ranks: &[f64]| ranks.iter().filter(|&&rank| rank > evidence.level.value()).count();
    let of_misses =
        as_many_misses(misses(&scores[1][fitted..]), all - fitted, misses(&scores[1]), all);
    let least = scores
        .iter()
        .map(|scores| between_cells(scores, &is_new).p_value)
        .fold(of_misses, f64::min);
    Ok(least * (scores.len() + 1) as f64)
}
