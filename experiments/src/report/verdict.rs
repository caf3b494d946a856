//! Whether any method fell below its guarantee by more than chance allows.
//!
//! Let `c` be the share of fresh observations that a replicate covers, and `g` the guarantee. If
//! the mean of `c` is at least `g`, a bettor whose wealth is multiplied by `1 + λ (g − c)` at each
//! replicate expects no gain. By Markov's inequality the wealth reaches `w` with probability at
//! most `1/w`, for any number of replicates and with no normal approximation.

use std::io::Write;

use anyhow::Result;

use crate::run::Shares;

/// The chance that a study of valid methods fails, shared equally among its judged rows.
pub const FALSE_ALARM_RATE: f64 = 0.001;
/// The stakes `λ` that share the bettor's first unit: a half of the most possible, a quarter…
const STAKES: i32 = 20;

pub struct Verdict {
    pub judged: usize,
    /// A description of each row that fell short.
    pub failures: Vec<String>,
}

/// Whether coverage is below `claim`, in a study with `judged` such tests.
pub fn falls_short(shares: &Shares, claim: f64, judged: usize) -> bool {
    let wealth = |halvings: i32| {
        // A claim of 1 allows any stake, and one miss refutes it.
        let stake = 0.5_f64.powi(halvings) / (1.0 - claim).max(1e-300);
        let growth = |(share, count): (f64, f64)| count * (stake * (claim - share)).ln_1p();
        shares.counted().map(growth).sum::<f64>().exp()
    };
    (1..=STAKES).map(wealth).sum::<f64>() / f64::from(STAKES) >= judged as f64 / FALSE_ALARM_RATE
}

impl Verdict {
    /// Prints the verdict, and returns whether it is a pass.
    pub fn announce(&self, name: &str) -> Result<bool> {
        let (mut out, name) = (std::io::stdout(), lscover_columns::text::printable(name));
        let (judged, failed) = (self.judged, self.failures.len());
        let rate = format!("false-alarm rate {FALSE_ALARM_RATE} over the study");
        match (judged, failed) {
            (0, _) => writeln!(out, "{name}: no row has a guarantee to test")?,
            (_, 0) => writeln!(
                out,
                "{name}: pass; none of {judged} rows is below its guarantee ({rate})"
            )?,
            _ => writeln!(
                out,
                "{name}: FAIL; {failed} of {judged} rows are below their guarantee ({rate})"
            )?,
        }
        for failure in &self.failures {
            writeln!(out, "  {}", lscover_columns::text::printable(failure))?;
        }
        Ok(failed == 0)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::scenario::Random;

    /// How many of 300 studies fail, when each replicate covers all of its points or none.
    fn alarms(coverage: f64, replicates: usize) -> usize {
        let mut random = Random::seed_from_u64(1);
        let fails = |_: &usize| {
            let mut shares = Shares::default();
            (0..replicates).for_each(|_| shares.add(usize::from(random.random_bool(coverage)), 1));
            falls_short(&shares, 0.95, 1)
        };
        (0..300).filter(fails).count()
    }

    #[test]
    fn a_tight_guarantee_raises_no_alarm_and_a_broken_one_does() {
        assert_eq!([3, 100, 10_000].map(|replicates| alarms(0.95, replicates)), [0; 3]);
        assert_eq!(alarms(0.93, 10_000), 300);
    }

    #[test]
    fn one_miss_refutes_certain_coverage() {
        let mut shares = Shares::default();
        shares.add(10, 10);
        assert!(!falls_short(&shares, 1.0, 1000));
        shares.add(9, 10);
        assert!(falls_short(&shares, 1.0, 1000));
    }
}
