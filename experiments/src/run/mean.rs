//! A mean whose bits do not depend on the order in which its terms arrive.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Of numbers that are not negative, and may be infinite.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mean {
    pub count: u64,
    values: ExactSum,
    squares: ExactSum,
}

/// For each 16 binary exponents, the sum of the significands as a whole number. A term has at most
/// 68 bits, so 2⁶⁰ of them fit.
#[derive(Clone, Default, Serialize, Deserialize)]
struct ExactSum(BTreeMap<u8, u128>);

impl Mean {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        self.values.add(value);
        self.squares.add(value * value);
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.values.merge(&other.values);
        self.squares.merge(&other.squares);
    }

    /// The mean, and its standard error, which is NaN if there is none.
    pub fn estimate(&self) -> (f64, f64) {
        let count = self.count as f64;
        let mean = self.values.total() / count;
        let variance = self.squares.total() / count - mean * mean;
        (mean, (variance.clamp(0.0, f64::INFINITY) / (count - 1.0)).sqrt())
    }
}

impl ExactSum {
    /// Infinity reads as 2¹⁰²⁴, and so makes the total infinite.
    fn add(&mut self, value: f64) {
        let bits = value.abs().to_bits();
        let (exponent, fraction) = (bits >> 52, bits & ((1 << 52) - 1));
        let significand = if exponent == 0 { fraction << 1 } else { fraction | 1 << 52 };
        *self.0.entry((exponent / 16) as u8).or_default() +=
            u128::from(significand) << (exponent % 16);
    }

    fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&key, sum)| *self.0.entry(key).or_default() += sum);
    }

    fn total(&self) -> f64 {
        let value = |(&key, &sum): (&u8, &u128)| {
            sum as f64 * f64::EPSILON / 2.0 * 2_f64.powi(16 * i32::from(key) - 1022)
        };
        self.0.iter().map(value).sum()
    }
}

#[cfg(test)]
mod tests {
    fn estimate(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
        let mut mean = super::Mean::default();
        values.into_iter().for_each(|value| mean.add(value));
        mean.estimate()
    }

    #[test]
    fn it_is_the_mean_in_any_order() {
        assert_eq!(estimate([0.0, 0.5, 4.0, 3.5]), (2.0, (12.5_f64 / 12.0).sqrt()));
        let values = || (1..1000).map(|i| f64::from(i).powi(-3) * 1e9);
        assert_eq!(estimate(values()), estimate(values().rev()));
        assert_eq!(estimate([1.0, f64::INFINITY]).0, f64::INFINITY);
    }
}
