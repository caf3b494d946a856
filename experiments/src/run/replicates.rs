//! Single replicates, as rows of `replicates.csv` and as data.

use std::ops::Range;

use anyhow::Result;
use indexmap::IndexSet;
use lscover::Level;
use lscover_table::CsvText;

use crate::study::{Cell, Study, Variant};
use crate::trial::{Outcome, Scratch, Trials};

/// The first columns of every table of results.
pub const KEY_COLUMNS: [&str; 5] = ["scenario", "n", "method", "bandwidth", "level"];
const COLUMNS: [&str; 7] =
    ["replicate", "coverage", "threshold", "area", "strip_area", "mean_length", "interval_score"];

pub fn start_row(text: &mut CsvText, cell: &Cell<'_>, variant: &Variant, level: Level) {
    text.text(&cell.entry.label).count(cell.n).text(&variant.name);
    text.number(variant.bandwidth).number(level.value());
}

pub fn replicates_header() -> CsvText {
    CsvText::with_header(KEY_COLUMNS.into_iter().chain(COLUMNS))
}

pub(super) fn add_replicate(
    text: &mut CsvText,
    cell: &Cell<'_>,
    replicate: u64,
    outcomes: &[Outcome],
) {
    for ((variant, level), outcome) in cell.rows().zip(outcomes) {
        let (areas, at_points) = (outcome.set.map(|set| set.areas), outcome.at_points.as_ref());
        start_row(text, cell, variant, level);
        text.count(replicate as usize).number(outcome.covered as f64 / cell.test_points as f64);
        text.number(outcome.threshold)
            .number(areas.map(|a| a.whole))
            .number(areas.map(|a| a.strip));
        text.number(at_points.map(|found| found.mean_length));
        text.number(at_points.map(|found| found.interval_score)).end_row();
    }
}

/// Rows of format 1 with the last two columns added, empty; `None` unless they are all there.
pub(super) fn widen_format_1(rows: &[u8], cell: &Cell<'_>, span: &Range<u64>) -> Option<Vec<u8>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(rows);
    let (mut record, mut widened, mut start, mut count) =
        (csv::ByteRecord::new(), Vec::new(), 0, 0);
    while reader.read_byte_record(&mut record).ok()? {
        let end = reader.position().byte() as usize;
        widened.extend([rows[start..end].strip_suffix(b"\n")?, b",,\n"].concat());
        (start, count) = (end, count + 1);
    }
    (count == (span.end - span.start) * cell.rows().count() as u64).then_some(widened)
}

/// The header and the rows of one replicate, as in `replicates.csv`.
pub fn replay(study: &Study, replicate: u64) -> Result<CsvText> {
    let (mut text, mut scratch) = (replicates_header(), Scratch::default());
    for cell in &study.cells() {
        Trials::new(cell)?.run(replicate..replicate + 1, &mut scratch, |_, outcomes| {
            add_replicate(&mut text, cell, replicate, outcomes);
        })?;
    }
    Ok(text)
}

/// The rows that one replicate draws in every cell. A column that a scenario lacks is left empty.
pub fn replay_data(study: &Study, replicate: u64) -> Result<CsvText> {
    let mut drawn = Vec::new();
    for cell in study.cells() {
        let mut samples = Vec::new();
        Trials::draw(&cell, replicate..replicate + 1, cell.test_points, &mut samples)?;
        let (sample, form) = (&samples[0], cell.form);
        let column = |all: &[f64], at: usize, width: usize| {
            all.iter().skip(at).step_by(width).copied().collect()
        };
        let features = (0..form.features)
            .map(|j| (format!("x{}", j + 1), column(&sample.x, j, form.features)));
        let responses = (0..form.responses).map(|j| {
            (
                if j == 0 { "y".into() } else { format!("y{}", j + 1) },
                column(&sample.y, j, form.responses),
            )
        });
        let others = [("weight", &sample.weights), ("spread", &sample.spreads)]
            .map(|(name, all)| (name.to_owned(), all.clone()));
        let columns: indexmap::IndexMap<String, Vec<f64>> =
            features.chain(responses).chain(others).filter(|(_, all)| !all.is_empty()).collect();
        let sizes =
            if form.blocks { sample.sizes.clone() } else { vec![1; cell.n + cell.test_points] };
        drawn.push((cell, sizes, columns));
    }
    let names: IndexSet<&str> =
        drawn.iter().flat_map(|(.., columns)| columns.keys()).map(String::as_str).collect();
    let mut text =
        CsvText::with_header(["scenario", "n", "observation", "role"].iter().chain(&names));
    for (cell, sizes, columns) in &drawn {
        let observations =
            sizes.iter().enumerate().flat_map(|(at, &size)| std::iter::repeat_n(at, size));
        for (row, observation) in observations.enumerate() {
            text.text(&cell.entry.label).count(cell.n).count(observation);
            text.text(if observation < cell.n { "fitted" } else { "fresh" });
            for &name in &names {
                text.number(columns.get(name).map(|column| column[row]));
            }
            text.end_row();
        }
    }
    Ok(text)
}
