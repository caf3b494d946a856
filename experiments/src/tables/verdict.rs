//! Whether each method kept what it promises, and what was left unjudged.

use std::fmt::Write;

use lscover::Level;
use lscover_columns::text::{counted, significant};
use statrs::distribution::{Binomial, Discrete};

use super::betting::Bet;
use crate::method::{Procedure, Promise, Sense};
use crate::run::{PartShares, Tally};
use crate::study::{Cell, Variant};

/// The chance that a study of valid methods fails, shared equally among its judged rows.
pub const FALSE_ALARM_RATE: f64 = 0.001;
/// The chance that a data set which does cover the level seems not to, on its test points.
const MISJUDGED_DATA_SETS: f64 = 0.01;

#[derive(Default)]
pub struct Verdict {
    pub(super) judged: usize,
    controls: usize,
    /// Each row that fell short, and each control that did, in words.
    failures: Vec<String>,
    caught: Vec<String>,
    /// The rows of data that are not exchangeable, and those of methods that promise nothing.
    unjudged: [Unjudged; 2],
}

#[derive(Default)]
struct Unjudged {
    rows: usize,
    /// The greatest shortfall from the level, and its row in words.
    worst: Option<(f64, String)>,
}

/// What the verdict says of one row.
#[derive(Default)]
pub(super) struct Ruling {
    pub word: &'static str,
    /// Of the things promised, the one with the least to spare: its estimate, error and claim.
    pub closest: Option<((f64, f64), f64)>,
}

/// What a row is held to, and whether it is a control.
fn claim(cell: &Cell<'_>, variant: &Variant, level: Level) -> Option<(Promise, bool)> {
    let is_control = cell.study.controls.contains(&variant.name);
    if is_control || cell.study.conjectures.contains(&variant.name) {
        return Some((Promise { coverage: level.value(), sense: Sense::OnAverage }, is_control));
    }
    cell.promise(variant, level).map(|promise| (promise, false))
}

/// Everything that a promise implies of a row's tally.
fn bets(cell: &Cell<'_>, tally: &Tally, Promise { coverage, sense }: Promise) -> Vec<Bet> {
    let (test_points, covered) = (cell.test_points, &tally.overall.covered);
    let bet = |shares: &PartShares, claim: f64| Bet { shares: shares.clone(), test_points, claim };
    let (parts, claim) = match sense {
        Sense::OnAverage => (&[][..], coverage),
        Sense::InsideSpan => (&tally.at_points.parts[..], coverage),
        Sense::InEachBin => (&tally.at_points.bins[..], coverage),
        Sense::InEachTail => (&tally.at_points.parts[..], coverage.midpoint(1.0)),
        Sense::WithConfidence => {
            // A data set's coverage is seen only through its test points, so it passes with any
            // count that the level could well give.
            let binomial = Binomial::new(coverage, test_points as u64).expect("a probability");
            let mut below = 0.0;
            let least = (0..test_points).find(|&count| {
                below += binomial.pmf(count as u64);
                below > MISJUDGED_DATA_SETS
            });
            let shares = (&covered.reaching(least.unwrap_or(test_points))).into();
            let claim = cell.study.confidence().value() * (1.0 - MISJUDGED_DATA_SETS);
            return vec![Bet { shares, test_points: 1, claim }];
        }
    };
    parts.iter().map(|part| bet(part, claim)).chain([bet(&covered.into(), coverage)]).collect()
}

impl Verdict {
    pub(super) fn new(cells: &[Cell<'_>]) -> Self {
        let claims = cells
            .iter()
            .flat_map(|cell| cell.rows().filter_map(|(v, level)| claim(cell, v, level)));
        let (controls, judged): (Vec<_>, Vec<_>) = claims.partition(|&(_, is_control)| is_control);
        Self { judged: judged.len(), controls: controls.len(), ..Self::default() }
    }

    pub(super) fn judge(
        &mut self,
        cell: &Cell<'_>,
        variant: &Variant,
        level: Level,
        tally: &Tally,
    ) -> Ruling {
        let row = |coverage: f64| {
            let (label, coverage) = (&cell.entry.label, significant(coverage, 4));
            format!(
                "{label}, n = {}, {} at level {level}: coverage {coverage}",
                cell.n, variant.name
            )
        };
        let Some((promise, is_control)) = claim(cell, variant, level) else {
            let unjudged = &mut self.unjudged[usize::from(cell.form.exchangeable)];
            unjudged.rows += 1;
            let coverage = tally.overall.covered.mean().unwrap_or(0.0);
            let shortfall = level.value() - coverage;
            // The checks' findings are no misses.
            if variant.procedure != Procedure::Checks
                && shortfall > unjudged.worst.as_ref().map_or(0.0, |worst| worst.0)
            {
                unjudged.worst = Some((shortfall, row(coverage)));
            }
            return Ruling::default();
        };
        let bets = bets(cell, tally, promise);
        let rows = if is_control { self.controls } else { self.judged };
        let rate = FALSE_ALARM_RATE / (rows * bets.len()) as f64;
        let refuted: Vec<&Bet> = bets.iter().filter(|bet| bet.refutes(rate)).collect();
        let closest = if refuted.is_empty() { bets.iter().collect() } else { refuted.clone() }
            .into_iter()
            .filter_map(|bet| Some((bet.shares.estimate()?, bet.claim)))
            .min_by(|a, b| (a.0.0 - a.1).total_cmp(&(b.0.0 - b.1)));
        let Some(((coverage, _), claim)) = closest.filter(|_| !refuted.is_empty()) else {
            return Ruling { word: if is_control { "not caught" } else { "pass" }, closest };
        };
        let list = if is_control { &mut self.caught } else { &mut self.failures };
        list.push(format!("{}, below {} {}", row(coverage), significant(claim, 5), promise.sense));
        Ruling { word: if is_control { "caught" } else { "fail" }, closest }
    }

    pub fn is_pass(&self) -> bool {
        self.failures.is_empty()
    }

    /// A line of judgement, and then what it did and did not rest on.
    pub fn in_words(&self) -> Result<String, std::fmt::Error> {
        let Self { judged, controls, failures, caught, unjudged } = self;
        let all = judged + controls + unjudged[0].rows + unjudged[1].rows;
        let rate = format!("(false-alarm rate {FALSE_ALARM_RATE})");
        let mut text = match (*judged, failures.len()) {
            (0, _) => "no row has a guarantee to test\n".into(),
            (_, 0) if *judged == all => {
                format!("pass; none of {} is below its guarantee {rate}\n", counted(all, "row"))
            }
            (_, 0) if unjudged[0].rows == 0 => {
                format!("pass for the {judged} of {all} rows that have a guarantee {rate}\n")
            }
            (_, 0) => format!(
                "no guarantee applies to {} of {all} rows; the {judged} with one pass {rate}\n",
                all - judged - controls
            ),
            (_, failed) => {
                format!("FAIL; {failed} of {judged} judged rows are below their guarantee {rate}\n")
            }
        };
        failures.iter().try_for_each(|failure| writeln!(text, "  {failure}"))?;
        if *controls > 0 {
            writeln!(
                text,
                "  controls, which should fall short: {} of {controls} were caught",
                caught.len()
            )?;
        }
        caught.iter().try_for_each(|control| writeln!(text, "    {control}"))?;
        let reasons = ["whose data are not exchangeable", "of methods that promise nothing there"];
        for (Unjudged { rows, worst }, reason) in
            unjudged.iter().zip(reasons).filter(|(u, _)| u.rows > 0)
        {
            writeln!(text, "  not judged: {} {reason}", counted(*rows, "row"))?;
            worst.iter().try_for_each(|(_, row)| writeln!(text, "    the lowest is {row}"))?;
        }
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Tallies;
    use crate::study::Study;
    use crate::trial::{Scratch, Trials};

    #[test]
    fn the_plain_interval_is_caught_if_it_is_held_to_more_than_it_promises() {
        let text = "seed = 1\nreplicates = 300\ntest_points = 2000\nn = [39]\nlevels = [0.9]\n\
                    methods = ['exact']\nscenario = { name = 'regression', noise = 'heteroscedastic' }";
        let study = Study::parse("", text, "".as_ref()).unwrap();
        let cell = &study.cells()[0];
        let mut tallies = Tallies::new(cell);
        let add = |_, outcomes: &[_]| tallies.add(cell, outcomes);
        Trials::new(cell).unwrap().run(0..300, &mut Scratch::default(), add).unwrap();
        let is_caught = |sense: Sense| {
            let bets = bets(cell, &tallies.0[0], Promise { coverage: 0.9, sense });
            bets.iter().any(|bet| bet.refutes(FALSE_ALARM_RATE))
        };
        assert!(!is_caught(Sense::OnAverage) && !is_caught(Sense::InsideSpan));
        assert!(
            [Sense::InEachBin, Sense::InEachTail, Sense::WithConfidence].map(is_caught)
                == [true; 3]
        );
    }
}
