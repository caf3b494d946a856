//! Coverage over many replicates, kept as counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::trial::Share;

/// How many replicates covered 0, 1, 2… of their fresh observations; empty if there were none.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Shares(Vec<u64>);

/// The same for a part of the fresh observations, such as a bin, whose size varies.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PartShares(BTreeMap<Share, u64>);

impl Shares {
    #[inline]
    pub fn add(&mut self, covered: usize, test_points: usize) {
        self.0.resize(test_points + 1, 0);
        self.0[covered] += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own += other);
    }

    /// Each share that occurred, in increasing order, and how often.
    pub fn counted(&self) -> impl Iterator<Item = (f64, f64)> {
        let share = |(covered, &count)| (covered as f64 / self.test_points(), count as f64);
        self.0.iter().enumerate().filter(|(_, count)| **count > 0).map(share)
    }

    fn test_points(&self) -> f64 {
        self.0.len() as f64 - 1.0
    }

    fn replicates(&self) -> f64 {
        self.0.iter().sum::<u64>() as f64
    }

    pub fn mean(&self) -> Option<f64> {
        let covered =
            self.0.iter().zip(0_u128..).map(|(&count, covered)| covered * u128::from(count));
        (!self.0.is_empty())
            .then(|| covered.sum::<u128>() as f64 / (self.replicates() * self.test_points()))
    }

    fn variance(&self) -> Option<f64> {
        let mean = self.mean().filter(|_| self.replicates() > 1.0)?;
        let squares: f64 =
            self.counted().map(|(share, count)| count * (share - mean).powi(2)).sum();
        Some(squares / (self.replicates() - 1.0))
    }

    /// From the replicates, since the fresh observations of one share its data set.
    pub fn standard_error(&self) -> Option<f64> {
        Some((self.variance()? / self.replicates()).sqrt())
    }

    /// The standard deviation of a data set's own coverage, less the noise of testing it on few
    /// points. Those are drawn from `remaining` observations, if they can run out.
    pub fn spread(&self, remaining: Option<usize>) -> Option<f64> {
        let points = Some(self.test_points()).filter(|&points| points > 1.0)?;
        let binomial: f64 =
            self.counted().map(|(share, count)| count * share * (1.0 - share)).sum();
        let untested = remaining.map_or(1.0, |remaining| 1.0 - points / remaining as f64);
        let noise = untested * binomial / self.replicates() / (points - 1.0);
        Some((self.variance()? - noise).max(0.0).sqrt())
    }

    /// The standard error of [`Self::spread`], from that of the replicates' variance.
    pub fn spread_error(&self, remaining: Option<usize>) -> Option<f64> {
        let (mean, variance) = (self.mean()?, self.variance()?);
        let deviation =
            |(share, count): (f64, f64)| count * ((share - mean).powi(2) - variance).powi(2);
        let of_variance = self.counted().map(deviation).sum::<f64>().sqrt() / self.replicates();
        self.spread(remaining)
            .filter(|&spread| spread > 0.0)
            .map(|spread| of_variance / (2.0 * spread))
    }

    /// Whether each replicate covered at least `least` of its fresh observations.
    pub fn reaching(&self, least: usize) -> Self {
        let (below, above) = self.0.split_at(least.min(self.0.len()));
        Self(vec![below.iter().sum(), above.iter().sum()])
    }

    pub fn quantile(&self, probability: f64) -> Option<f64> {
        let (wanted, mut passed) = (probability * self.replicates(), 0.0);
        let found = self.counted().find(|(_, count)| {
            passed += count;
            passed >= wanted
        });
        found.map(|(share, _)| share)
    }
}

impl From<&Shares> for PartShares {
    fn from(Shares(counts): &Shares) -> Self {
        let of = counts.len().saturating_sub(1) as u32;
        let shares = (0..).zip(counts).map(|(covered, &count)| (Share { covered, of }, count));
        Self(shares.filter(|&(_, count)| count > 0).collect())
    }
}

impl PartShares {
    pub fn add(&mut self, share: Share, replicates: u64) {
        if share.of > 0 {
            *self.0.entry(share).or_default() += replicates;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&share, &count)| self.add(share, count));
    }

    /// How many points were covered, of how many, in how many replicates.
    pub fn counted(&self) -> impl Iterator<Item = (f64, f64, f64)> {
        self.0.iter().map(|(share, &count)| (share.covered.into(), share.of.into(), count as f64))
    }

    pub fn points(&self) -> f64 {
        self.counted().map(|(_, of, count)| of * count).sum()
    }

    /// The share covered of all the part's points, and its standard error as a ratio of two sums.
    pub fn estimate(&self) -> Option<(f64, f64)> {
        let points = Some(self.points()).filter(|&points| points > 0.0)?;
        let ratio = self.counted().map(|(covered, _, count)| covered * count).sum::<f64>() / points;
        let squares =
            self.counted().map(|(covered, of, count)| count * (covered - ratio * of).powi(2));
        let replicates = self.0.values().sum::<u64>() as f64;
        Some((ratio, (squares.sum::<f64>() * replicates / (replicates - 1.0)).sqrt() / points))
    }

    /// The least estimate among some parts.
    pub fn worst(parts: &[Self]) -> Option<(f64, f64)> {
        parts.iter().filter_map(Self::estimate).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
