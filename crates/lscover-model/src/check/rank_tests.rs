//! Tests that assume only that every order of some scores is equally likely.

use lscover::Level;
use statrs::distribution::{ChiSquared, ContinuousCDF, DiscreteCDF, Hypergeometric, Normal};

/// A test's p-value, and the share of the scores' variance that the pattern explains.
#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub p_value: f64,
    pub share: f64,
}

impl Test {
    const NOTHING: Self = Self { p_value: 1.0, share: 0.0 };
}

/// Each value's rank, scaled to lie between 0 and 1. Ties share their mean rank.
pub(super) fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        let rank = (below as f64 + (tied.len() + 1) as f64 / 2.0) / (values.len() + 1) as f64;
        tied.iter().for_each(|&(_, index)| ranks[index] = rank);
        below += tied.len();
    }
    ranks
}

fn centred(values: &[f64]) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| value - mean).collect()
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// Kruskal and Wallis' test that the cells differ, over the scores that have a cell. The share is
/// what remains after that of chance, so for many small cells it is their intraclass correlation.
pub(super) fn between_cells(scores: &[f64], cells: &[Option<usize>]) -> Test {
    let (cells, scores): (Vec<usize>, Vec<f64>) =
        cells.iter().zip(scores).filter_map(|(&cell, &score)| Some((cell?, score))).unzip();
    let scores = centred(&scores);
    let mut sums = vec![(0.0, 0.0); cells.iter().max().map_or(0, |last| last + 1)];
    for (&cell, score) in cells.iter().zip(&scores) {
        sums[cell] = (sums[cell].0 + score, sums[cell].1 + 1.0);
    }
    sums.retain(|(_, count)| *count > 0.0);
    let (freedom, others) = (sums.len() as f64 - 1.0, scores.len() as f64 - 1.0);
    let explained =
        sums.iter().map(|(sum, count)| sum * sum / count).sum::<f64>() / dot(&scores, &scores);
    match ChiSquared::new(freedom) {
        Ok(chance) if explained > 0.0 && others > freedom => Test {
            p_value: chance.sf(others * explained),
            share: (others * explained - freedom) / (others - freedom),
        },
        _ => Test::NOTHING,
    }
}

/// The test that scores rise or fall along their order.
pub(super) fn trend(scores: &[f64]) -> Test {
    let places: Vec<f64> = (0..scores.len()).map(|place| place as f64).collect();
    let (scores, places) = (centred(scores), centred(&places));
    let share = dot(&scores, &places).powi(2) / (dot(&scores, &scores) * dot(&places, &places));
    let z = (share * (scores.len() as f64 - 1.0)).sqrt();
    if z > 0.0 { Test { p_value: 2.0 * Normal::standard().sf(z), share } } else { Test::NOTHING }
}

/// The test that each score is like the one before. The share is the square of their correlation.
pub(super) fn serial(scores: &[f64]) -> Test {
    let (scores, count) = (centred(scores), scores.len() as f64);
    let correlation = dot(&scores, scores.get(1..).unwrap_or_default()) / dot(&scores, &scores);
    match correlation > 0.0 {
        true => Test {
            p_value: Normal::standard().sf((correlation + 1.0 / count) * count.sqrt()),
            share: correlation * correlation,
        },
        false => Test::NOTHING,
    }
}

/// The chance that `rows` of `all_rows`, drawn at random, hold at least `misses` of `all_misses`.
pub(super) fn as_many_misses(
    misses: usize,
    rows: usize,
    all_misses: usize,
    all_rows: usize,
) -> f64 {
    let chance = Hypergeometric::new(all_rows as u64, all_misses as u64, rows as u64);
    match (chance, misses.checked_sub(1)) {
        (Ok(chance), Some(fewer)) => chance.sf(fewer as u64).clamp(0.0, 1.0),
        _ => 1.0,
    }
}

/// The chance that at most 0, 1, … `rows` new rows are covered, by an order statistic of `ranked`
/// exchangeable ones. The coverage is a beta variable, so the count is beta-binomial.
pub(super) fn covered_by_chance(rows: usize, ranked: usize, level: Level) -> Vec<f64> {
    let order = level.order(ranked).min(ranked).max(1) as f64;
    let (rest, total) = ((ranked as f64 + 1.0 - order).max(1.0), rows as f64);
    let steps = (0..rows).map(|count| {
        let count = count as f64;
        ((total - count) * (count + order) / ((count + 1.0) * (total - count - 1.0 + rest))).ln()
    });
    let logs: Vec<f64> = running_sums([0.0].into_iter().chain(steps));
    let peak = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let sums = running_sums(logs.iter().map(|log| (log - peak).exp()));
    sums.iter().map(|sum| sum / sums[rows]).collect()
}

fn running_sums(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let add = |sum: &mut f64, value| {
        *sum += value;
        Some(*sum)
    };
    values.scan(0.0, add).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tests_give_their_textbook_values() {
        assert_eq!(ranks(&[5.0, 1.0, 5.0]), [0.625, 0.25, 0.625]);
        // Ranks 1 to 6 in two halves have H = 27/7.
        let scores = ranks(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        let halves = between_cells(&scores, &[0, 0, 0, 1, 1, 1].map(Some));
        assert!((halves.p_value - 0.049_534_6).abs() < 1e-6, "{halves:?}");
        assert!((as_many_misses(2, 2, 2, 5) - 0.1).abs() < 1e-12);
        // One new row lies above the greatest of 19 with probability 1/20.
        let chances = covered_by_chance(1, 19, Level::new(0.95).unwrap());
        assert!((chances[0] - 0.05).abs() < 1e-12 && chances[1] == 1.0);
    }
}
