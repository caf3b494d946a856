//! The order of the rows decides nothing, and neither does any one row.

use lscover_columns::{Kind, Notation, Want};
use lscover_table::ReadOptions;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::*;

/// `#` stands for a number that varies.
const FORMS: [&str; 27] = [
    "#",
    "#",
    "#.5",
    "#,5",
    "#.234",
    "#,234",
    "1,234.#",
    "1.234,#",
    "$#",
    "#%",
    "# km",
    "# mi",
    "#m",
    "#km",
    "#+",
    "a#",
    "yes",
    "no",
    "",
    "NA",
    ".",
    "inf",
    "(#)",
    "2024-01-#",
    "#/1/2024",
    "1/#/2024",
    "#. A",
];

struct Maker {
    forms: Vec<&'static str>,
    values: usize,
}

impl Maker {
    fn new(random: &mut Random) -> Self {
        let forms = (0..3).map(|_| *FORMS.choose(random).unwrap()).collect();
        Self { forms, values: *[1, 2, 4, 5, 12, 13, 14, 21, 28].choose(random).unwrap() }
    }

    fn cell(&self, form: usize, random: &mut Random) -> String {
        self.forms[form].replace('#', &random.random_range(1..=self.values).to_string())
    }

    /// Mostly of the first form, with none, a few or many of the others.
    fn column(&self, rows: usize, random: &mut Random) -> Vec<String> {
        let mut count = || *[0, 0, 1, 1, 2, 3, rows / 3, rows / 2].choose(random).unwrap();
        let (second, third) = (count(), count());
        let form = |row| usize::from(row < second + third) + usize::from(row < third);
        let mut cells: Vec<_> = (0..rows).map(|row| self.cell(form(row), random)).collect();
        cells.reverse();
        cells
    }
}

type Reading = Vec<(Kind, Notation, Vec<String>)>;

/// How columns `a` and `b` are read; `None` if they are refused.
fn reading(delimiter: char, rows: &[[String; 2]]) -> Option<Reading> {
    let line = |[a, b]: &[String; 2]| match (a.contains(delimiter), b.contains(delimiter)) {
        (false, false) => format!("{a}{delimiter}{b}{delimiter}1\n"),
        _ => format!("\"{a}\"{delimiter}\"{b}\"{delimiter}1\n"),
    };
    let text = format!("a{delimiter}b{delimiter}y\n") + &rows.iter().map(line).collect::<String>();
    let table = try_read(text).ok()?;
    let read = |name| {
        (column(&table, name).kind, column(&table, name).notation.clone(), shown(&table, name))
    };
    Some(["a", "b"].map(read).into())
}

fn random_table(rows: usize, random: &mut Random) -> (char, [Maker; 2], Vec<[String; 2]>) {
    let makers = [Maker::new(random), Maker::new(random)];
    let [a, b] = makers.each_ref().map(|maker| maker.column(rows, random));
    let delimiter = *[',', ';', '\t'].choose(random).unwrap();
    (delimiter, makers, a.into_iter().zip(b).map(Into::into).collect())
}

#[test]
fn shuffled_rows_are_read_alike() {
    let mut accepted = 0;
    for seed in 0..600 {
        let random = &mut Random::seed_from_u64(seed);
        // The rare forms come last, after the rows from which the first guess is made.
        let (delimiter, _, rows) = random_table(450, random);
        let mut order: Vec<usize> = (0..rows.len()).rev().collect();
        if seed % 2 == 0 {
            order.shuffle(random);
        }
        let moved = |cells: &[String]| order.iter().map(|&row| cells[row].clone()).collect();
        let expected = reading(delimiter, &rows).map(|columns| {
            columns
                .into_iter()
                .map(|(kind, notation, cells)| (kind, notation, moved(&cells)))
                .collect()
        });
        let rows: Vec<_> = order.iter().map(|&row| rows[row].clone()).collect();
        assert!(reading(delimiter, &rows) == expected, "seed {seed}");
        accepted += usize::from(expected.is_some());
    }
    assert!((100..500).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn tables_that_differ_in_one_row_are_read_alike_or_refused() {
    let (mut compared, mut refused) = (0, 0);
    for seed in 0..3000 {
        let random = &mut Random::seed_from_u64(seed);
        let (delimiter, makers, mut rows) = random_table(40, random);
        let Some(before) = reading(delimiter, &rows) else { continue };
        for _ in 0..4 {
            rows[39] = makers.each_ref().map(|maker| maker.cell(random.random_range(0..3), random));
            let Some(after) = reading(delimiter, &rows) else {
                refused += 1;
                continue;
            };
            for ((kind, _, cells), (new_kind, _, new_cells)) in before.iter().zip(&after) {
                // Neither dates nor unlisted text are features, and nor is a lone cell.
                let is_unused = |kind| matches!(kind, Kind::Time | Kind::Text);
                let is_lone = cells[..39].iter().all(String::is_empty)
                    && new_cells[..39].iter().all(String::is_empty);
                let is_alike = kind == new_kind && cells[..39] == new_cells[..39];
                assert!(
                    is_alike || is_lone || is_unused(*kind) && is_unused(*new_kind),
                    "seed {seed}: {kind:?} {cells:?}, then {new_kind:?} {new_cells:?}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 2000 && refused > 500, "{compared} compared, {refused} refused");
}

#[test]
fn late_rows_overturn_the_first_guess() {
    let late = |early: &str, late: &str| [cycled(300_000, early), cycled(4, late)].concat();
    let table = read(table_of(';', &late("0", "1,234")));
    assert_eq!(cells(&table, "x")[300_000], 1.234);
    let table = read(table_of(';', &late("1.234", "2,5")));
    assert_eq!(cells(&table, "x")[0], 1234.0);
    assert_refused(
        try_read(table_of(';', &late("0", "1.234"))),
        "line 300002: the mark in \"1.234\"",
    );
    let table = read(table_of(',', &late("", "a|b")));
    assert_eq!(column(&table, "x").labels, ["a", "b"]);
    let table = read(table_of(',', &late("01|2", "3+")));
    assert_eq!(column(&table, "x").labels, ["01", "2", "3+"]);
}

#[test]
#[cfg(unix)]
fn a_pipe_can_be_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let text = table_of(';', &[cycled(1_200_000, "1.234"), cycled(2, "2,5")].concat());
    let table = std::thread::scope(|scope| {
        scope.spawn(|| std::fs::write(&pipe, &text).unwrap());
        read_with(&pipe, &ReadOptions::default(), Want::Any).unwrap()
    });
    assert!(cells(&table, "x") == [vec![1234.0; 1_200_000], vec![2.5; 2]].concat());
}
