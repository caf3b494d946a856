//! Intervals from an outside program, for a batch of replicates.

use anyhow::{Result, ensure};
use lscover_table::CsvText;

use crate::program::Program;
use crate::scenario::Sample;
use crate::study::Cell;

/// The ends of an answer that holds no value.
const EMPTY: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);

/// The ends for each sample, then each level, then each fresh row. The program never sees a fresh
/// row's response.
pub(super) fn intervals(
    program: &Program,
    cell: &Cell<'_>,
    first_replicate: u64,
    samples: &[Sample],
) -> Result<Vec<(f64, f64)>> {
    let (features, n) = (cell.form.features, cell.n);
    let names = (1..=features).map(|number| format!("x{number}"));
    let names = names.chain(cell.form.weighted.then(|| "weight".into()));
    let mut request = CsvText::with_header(
        ["replicate", "seed", "level", "y"].map(String::from).into_iter().chain(names),
    );
    for (replicate, sample) in (first_replicate..).zip(samples) {
        let fresh = |level: &lscover::Level| {
            let level = Some(level.value());
            (n..n + cell.test_points).map(move |row| (row, level))
        };
        for (row, level) in (0..n).map(|row| (row, None)).chain(cell.levels.iter().flat_map(fresh))
        {
            request.count(replicate as usize).count(cell.seeds(replicate)[1] as usize);
            request.number(level).number(level.is_none().then_some(sample.y[row]));
            for &value in
                sample.x[row * features..][..features].iter().chain(sample.weights.get(row))
            {
                request.number(value);
            }
            request.end_row();
        }
    }
    let rows = samples.len() * cell.levels.len() * cell.test_points;
    program.ask(&[], request.as_bytes(), (rows, 2), |answer| {
        let end = |name| answer.numbers(name, "a number, inf or -inf", |value| !value.is_nan());
        let ends: Vec<_> = end("lower")?.into_iter().zip(end("upper")?).collect();
        for (row, &(lower, upper)) in (1..).zip(&ends) {
            // Ends at the same infinity differ by NaN, and are refused too.
            ensure!(
                upper - lower >= 0.0 || (lower, upper) == EMPTY,
                "expected an interval from `lower` up to `upper` in row {row}, found {lower:?} and {upper:?}; an empty answer is written inf,-inf"
            );
        }
        Ok(ends)
    })
}
