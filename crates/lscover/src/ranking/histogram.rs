//! Quantiles of any number of results, in bounded memory.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, Serializer};

/// Dropping these bits leaves ten of the mantissa, so a bin is at most 0.1% wide.
const DROPPED_BITS: u32 = 42;

/// Counts of values, in bins 0.1% wide. Infinity has a bin of its own.
///
/// It does not depend on the order in which values are added or histograms merged.
///
/// ```
/// let mut thresholds = lscover::ranking::Histogram::default();
/// [f64::INFINITY, 1.0].into_iter().for_each(|value| thresholds.add(value));
/// assert_eq!([0.5, 0.9].map(|p| thresholds.quantile(p)), [Some(1.0), Some(f64::INFINITY)]);
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Histogram {
    /// The count of each bin, and its greatest value.
    #[serde(serialize_with = "in_order")]
    bins: FxHashMap<u32, (u64, f64)>,
}

/// So that equal histograms give equal bytes.
fn in_order<S: Serializer>(bins: &FxHashMap<u32, (u64, f64)>, to: S) -> Result<S::Ok, S::Error> {
    bins.iter().collect::<std::collections::BTreeMap<_, _>>().serialize(to)
}

impl Histogram {
    /// Counts a value.
    #[inline]
    pub fn add(&mut self, value: f64) {
        self.add_bin((value.to_bits() >> DROPPED_BITS) as u32, (1, value));
    }

    #[inline]
    fn add_bin(&mut self, key: u32, (count, greatest): (u64, f64)) {
        let bin = self.bins.entry(key).or_insert((0, greatest));
        *bin = (bin.0 + count, bin.1.max(greatest));
    }

    /// Adds the counts of another.
    pub fn merge(&mut self, other: &Self) {
        other.bins.iter().for_each(|(&key, &bin)| self.add_bin(key, bin));
    }

    /// The greatest value of each bin, in order, with the exact count of values up to it.
    pub fn cumulative(&self) -> Vec<(f64, u64)> {
        let mut bins: Vec<_> = self.bins.values().map(|&(count, value)| (value, count)).collect();
        bins.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        (1..bins.len()).for_each(|bin| bins[bin].1 += bins[bin - 1].1);
        bins
    }

    /// The number of values.
    pub(crate) fn count(&self) -> usize {
        self.bins.values().map(|&(count, _)| count as usize).sum()
    }

    /// Two numbers between which the `order`-th smallest value lies. Order 0 is at minus infinity,
    /// and any past the last at infinity.
    pub(crate) fn bounds(&self, order: usize) -> (f64, f64) {
        let bins = self.cumulative();
        match bins.get(bins.partition_point(|&(_, count)| count < order as u64)) {
            _ if order == 0 => (f64::NEG_INFINITY, f64::NEG_INFINITY),
            Some(&(top, _)) if top.is_finite() => {
                (top - top.abs() / 1000.0 - f64::MIN_POSITIVE, top)
            }
            _ => (f64::INFINITY, f64::INFINITY),
        }
    }

    /// A counted value, within 0.1% above the least one that `share` of them do not exceed.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        self.quantiles(&[share])[0]
    }

    /// [`Self::quantile`] of each share.
    pub fn quantiles(&self, shares: &[f64]) -> Vec<Option<f64>> {
        let bins = self.cumulative();
        let quantile = |share: &f64| {
            let wanted = share * bins.last()?.1 as f64;
            let bin = bins.partition_point(|&(_, count)| (count as f64) < wanted);
            bins.get(bin).map(|&(value, _)| value)
        };
        shares.iter().map(quantile).collect()
    }
}
