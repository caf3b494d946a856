//! A test of whether coverage is below a claim by more than chance allows.
//!
//! Of a replicate's `m` test points let `t` be in the part that is judged, and `c` of those be
//! covered. If the claim `g` holds, `g t − c` has a mean of at most 0, so a bettor whose wealth is
//! multiplied by `1 + λ (g t − c) / m` at each replicate expects no gain. By Markov's inequality the
//! wealth reaches `w` with probability at most `1/w`, for any number of replicates and with no
//! normal approximation.

use crate::run::PartShares;

/// The stakes `λ` that share the bettor's first unit: a half of the most possible, a quarter…
const STAKES: i32 = 20;

pub(super) struct Bet {
    pub shares: PartShares,
    pub test_points: usize,
    pub claim: f64,
}

impl Bet {
    /// If the claim holds, this is true with a probability of at most `false_alarms`.
    pub fn refutes(&self, false_alarms: f64) -> bool {
        let wealth = |halvings: i32| {
            // A claim of 1 allows any stake, and one miss refutes it.
            let stake = 0.5_f64.powi(halvings) / (1.0 - self.claim).max(1e-300);
            let growth = |(covered, of, count): (f64, f64, f64)| {
                count * (stake * ((self.claim * of - covered) / self.test_points as f64)).ln_1p()
            };
            self.shares.counted().map(growth).sum::<f64>().exp()
        };
        (1..=STAKES).map(wealth).sum::<f64>() / f64::from(STAKES) >= false_alarms.recip()
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::scenario::Random;
    use crate::trial::Share;

    /// How many of 300 studies fail, when each replicate covers all of a part's points or none.
    fn alarms(coverage: f64, replicates: usize) -> usize {
        let mut random = Random::seed_from_u64(1);
        let fails = |_: &usize| {
            let mut shares = PartShares::default();
            for _ in 0..replicates {
                let of = random.random_range(3..=4);
                shares.add(Share { covered: of * u32::from(random.random_bool(coverage)), of }, 1);
            }
            Bet { shares, test_points: 4, claim: 0.95 }.refutes(0.001)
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
        let mut bet = Bet { shares: PartShares::default(), test_points: 10, claim: 1.0 };
        bet.shares.add(Share { covered: 10, of: 10 }, 1);
        assert!(!bet.refutes(1e-6));
        bet.shares.add(Share { covered: 9, of: 10 }, 1);
        assert!(bet.refutes(1e-6));
    }
}
