//! Are new rows covered as often as they should be?

use lscover::data::OwnedRows;

use lscover::{Level, Predictor, Settings};

use super::evidence::{Evidence, Stretches};
use super::finding::{FALSE_ALARMS, Finding, FindingKind, MATTERING_MISSES};
use super::rank_tests::{as_many_misses, between_cells, covered_by_chance, ranks};
use crate::Result;
use crate::answer::new_rows::NewRows;
use crate::answer::outcome::Coverage;
use crate::data::draws::one_of_each_group;
use crate::data::records::spans;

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
    /// `ranked` counts the fitted observations behind the intervals.
    pub(crate) fn new(
        segment: Option<&str>,
        ranked: usize,
        coverage: Coverage,
        level: Level,
    ) -> Self {
        let (trials, covered) = coverage.independent;
        let chances = covered_by_chance(trials, ranked, level);
        let share =
            |tail: f64| chances.partition_point(|&chance| chance < tail) as f64 / trials as f64;
        let chance = if trials > 0 { (share(0.005), share(0.995)) } else { (0.0, 1.0) };
        Self {
            segment: segment.map(str::to_owned),
            coverage,
            chance,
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
    let p_value = observed.p_value.max(pooled_test(evidence, some_of(new)?)?);
    let message = format!(
        "The new rows are unlike the fitted ones: {} of {} are covered, where chance allows {} to {}, so the guarantee does not apply to them: fit rows like these.",
        percent(observed.coverage.share()),
        observed.coverage.rows,
        percent(observed.chance.0),
        percent(observed.chance.1),
    );
    Ok((p_value < FALSE_ALARMS).then_some(Finding { kind: FindingKind::Shift, p_value, message }))
}

/// Complete new rows, chosen by position; of a group, one.
fn some_of(new: &NewRows<'_>) -> Result<OwnedRows> {
    let stretches = Stretches::of(new.len(), &new.fitted.design, false);
    let mut all = new.batch(0..0)?.rows;
    for span in spans(new.len(), new.fitted.design.width()) {
        let batch = new.batch(span.clone())?;
        let mut rows = new.complete(&batch);
        rows.retain(|&row| stretches.contains(span.start + row));
        all.append(batch.rows.view()?.select(&rows))?;
    }
    match all.groups.as_ref().filter(|_| new.has_groups()) {
        Some(codes) => Ok(all.view()?.select(&one_of_each_group(0..codes.len(), codes))),
        None => Ok(all),
    }
}

/// One fit to the fitted and the new rows together treats them all alike. So if they are
/// exchangeable, the ranks of the new rows' residuals and leverages are a random draw.
fn pooled_test(evidence: &Evidence<'_>, new: OwnedRows) -> Result<f64> {
    let mut pool =
        OwnedRows { segments: None, groups: None, unseen: None, ..evidence.rows.clone() };
    pool.append(new)?;
    // Every unseen level has one code, far beyond the others.
    let unseen = pool
        .levels
        .iter()
        .flatten()
        .filter(|&&code| code < u32::MAX)
        .max()
        .map_or(0, |last| last + 1);
    pool.levels.iter_mut().flatten().for_each(|code| *code = unseen.min(*code));
    let predictor =
        Predictor::fit(&pool, Settings::from(evidence.fitted.predictor.settings().model))?;
    let scored = predictor.scores()?;
    let signed: Vec<f64> = (0..scored.len()).filter_map(|row| scored.residual(row, 0)).collect();
    let (costs, leverages) = (scored.costs(), scored.leverages());
    let (fitted, all) = (evidence.len(), costs.len());
    let is_new: Vec<_> = (0..all).map(|row| Some(usize::from(row >= fitted))).collect();
    let scores = [&signed, &costs, leverages].map(ranks);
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
