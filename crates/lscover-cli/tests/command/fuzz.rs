//! Mutated files, from bytes to a threshold and to new rows. Any may be refused, and none may
//! panic. `LSCOVER_FUZZ_CASES` sets how many are tried.

use std::path::Path;
use std::sync::Arc;

use lscover_model::{Options, Plan};
use lscover_table::{ReadOptions, Source};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::*;

const TOKENS: [&str; 38] = [
    ",",
    ";",
    "\t",
    " ",
    "|",
    "\"",
    "\"\"",
    "\n",
    "\r",
    "\r\n",
    "\0",
    ".",
    "-",
    "e308",
    "e-320",
    "inf",
    "NA",
    "\u{feff}",
    "é",
    "−",
    "\u{a0}",
    "Total",
    "minutes",
    "2024-01-31",
    "1,234",
    "# ",
    " km",
    "VAN",
    "$",
    "%",
    "(",
    "\nSource: ",
    " 9:30 pm",
    "1 days 0:00:",
    "７",
    "\u{1}",
    "0",
    "\nData:",
];

const CONTAINERS: [&str; 5] =
    ["sites.xls", "sites.ods", "sites.feather", "sites.arrows", "plain.csv.gz"];

fn mutated(random: &mut Random) -> Vec<u8> {
    let short: String = DELIVERIES.split_inclusive('\n').take(random.random_range(1..14)).collect();
    let mut bytes = match random.random_range(0..12) {
        0 => PARQUET.to_vec(),
        1 => WORKBOOK.to_vec(),
        2 => short.replace(',', ";").replace('.', ",").into_bytes(),
        3 => format!("NIST/ITL StRD\nData: {}", short.replace(',', "  ")).into_bytes(),
        4 => short.replace(',', "\t").into_bytes(),
        5 => std::fs::read(fixture_path(CONTAINERS.choose(random).unwrap())).unwrap(),
        _ => short.into_bytes(),
    };
    for _ in 0..random.random_range(1..6) {
        let start = random.random_range(0..=bytes.len());
        let end = bytes.len().min(start + random.random_range(0..30));
        let (span, with) = match random.random_range(0..8) {
            0 => (start..end, Vec::new()),
            1 => (start..start, bytes[start..end].repeat(2)),
            2 | 3 => (start..end.min(start + 1), vec![random.random()]),
            4 if bytes.len() < 1000 => (start..bytes.len(), Vec::new()),
            _ => (start..start, TOKENS.choose(random).unwrap().as_bytes().to_vec()),
        };
        bytes.splice(span, with);
    }
    bytes
}

fn try_all(path: &Path, new: &Path, random: &mut Random) -> anyhow::Result<()> {
    let mut maybe = |name: &str| random.random_bool(0.2).then(|| name.to_owned());
    let model = Options {
        responses: vec![maybe("1").unwrap_or("minutes".into())],
        categorical: maybe("stops").into_iter().collect(),
        group: maybe("vehicle"),
        weight: maybe("2"),
        ..Options::default()
    };
    let header = random.random_bool(0.1).then(|| random.random_range(0..4));
    let options = ReadOptions { header, ..ReadOptions::default() };
    let source = Source::open(path, &options, &model.expected_names())?;
    let plan = Plan::new(&model, source.names())?;
    let table = Arc::new(source.read(plan.needs(), &|_, _| {})?);
    let fitted = plan.fit(table, "", Arc::new(|_, _, _| true))?;
    assert!(fitted.summary()?.starts_with("Data"));
    let source =
        Source::open_new_rows(new, &options, &fitted.expected_names(), fitted.had_header())?;
    let request = fitted.request(source.names(), &[])?;
    let table = Arc::new(source.read(request.needs(), &|_, _| {})?);
    request.new_rows(table).answer(&fitted.question(), drop, anyhow::Ok)?;
    Ok(())
}

#[test]
fn no_mutated_file_causes_a_panic() {
    let cases = std::env::var("LSCOVER_FUZZ_CASES").map_or(4000, |cases| cases.parse().unwrap());
    let mut accepted = 0;
    for case in 0..cases {
        let mut random = Random::seed_from_u64(case);
        let table = mutated(&mut random);
        let new = if case % 2 == 0 { table.clone() } else { mutated(&mut random) };
        let folder = Folder::with(&table).and("new.csv", &new);
        let (path, new_path) = (folder.path("t.csv"), folder.path("new.csv"));
        let outcome =
            std::panic::catch_unwind(move || try_all(&path, &new_path, &mut random).is_ok());
        let shown = || format!("{}\n{}", table.escape_ascii(), new.escape_ascii());
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("case {case}:\n{}", shown())));
    }
    assert!(accepted > cases / 200, "only {accepted} files reached the end");
}
