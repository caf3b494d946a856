//! The guarantee, with the reader's choices inside it. Of N + 1 rows, each is left out in turn and
//! predicted from the others. At most N + 1 − k may be missed, whatever the rows are.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::*;

/// A table whose column `c` has these cells, which shift the response by their length.
fn rows(count: usize, cell: impl Fn(usize) -> String) -> Vec<String> {
    let random = &mut Random::seed_from_u64(0);
    let row = |row| {
        let (c, x, noise) = (cell(row), random.random::<f64>(), random.random::<f64>());
        format!("{c}\t{x:.4}\t{:.4}", x + c.len() as f64 + noise.powi(3))
    };
    (0..count).map(row).collect()
}

fn file<'a>(rows: impl IntoIterator<Item = &'a String>) -> String {
    rows.into_iter().fold("c\tx\ty\n".into(), |text, row| text + row + "\n")
}

/// The rows that are missed at level 0.9 and those that get a finite interval. A refusal promises
/// nothing.
fn misses_and_answers(rows: &[String]) -> (usize, usize) {
    let (mut misses, mut answers) = (0, 0);
    for (left_out, row) in rows.iter().enumerate() {
        let others = rows[..left_out].iter().chain(&rows[left_out + 1..]);
        let folder = Folder::with(file(others)).and("new.csv", file([row]));
        let output =
            folder.command("predict t.csv new.csv --response y --level 0.9").output().unwrap();
        if !output.status.success() {
            assert_refused(&output, "column \"c\"");
            continue;
        }
        let answer = table(&String::from_utf8(output.stdout).unwrap());
        let [lower, upper] = ["lower", "upper"].map(|end| numbers(&answer, end)[0]);
        let response: f64 = row.rsplit('\t').next().unwrap().parse().unwrap();
        misses += usize::from(!(lower..=upper).contains(&response));
        answers += usize::from((upper - lower).is_finite());
    }
    (misses, answers)
}

#[test]
fn no_more_rows_are_missed_than_the_level_allows() {
    let late = |count: usize, late: &'static str| {
        rows(40, move |row| if row < count { late.into() } else { (row % 3).to_string() })
    };
    // Each with the fewest finite answers that it must get, so that refusing all is no way to pass.
    let cases = [
        ("numbers", late(0, ""), 40),
        ("two words among codes", late(2, "3+"), 38),
        ("one word among codes", late(1, "3+"), 0),
        ("12 lengths", rows(40, |row| format!("{}m", 5 * (row % 12))), 40),
        (
            "one more length",
            rows(40, |row| format!("{}m", if row == 0 { 999 } else { row % 12 })),
            0,
        ),
        (
            "two cells show the mark",
            rows(40, |row| if row < 2 { "1,5".into() } else { format!("{row}.250") }),
            38,
        ),
    ];
    for (name, rows, fewest) in cases {
        let (misses, answers) = misses_and_answers(&rows);
        assert!(misses <= 4 && answers >= fewest, "{name}: {misses} missed of {answers}");
    }
}

/// With about half as many labels as rows, leaving out a single one could tip the column from ids
/// to a category. The four single rows would then miss that model's threshold, and up to six more the
/// threshold of the other.
#[test]
fn a_choice_that_one_row_could_flip_costs_no_coverage() {
    let mut answers = 0;
    for labels in 29..=32 {
        let rows = rows(60, |row| match row {
            0..4 => format!("single label {row}"),
            _ => "n".repeat(1 + row % (labels - 4)),
        });
        let mut misses = 0;
        for left_out in 0..rows.len() {
            let folder = Folder::with(file(rows[..left_out].iter().chain(&rows[left_out + 1..])));
            let output =
                folder.command("fit t.csv --response y --level 0.9 --json").output().unwrap();
            let Ok(fit) = serde_json::from_slice::<serde_json::Value>(&output.stdout) else {
                assert_refused(&output, "one row away");
                continue;
            };
            let cells: Vec<&str> = rows[left_out].split('\t').collect();
            let [x, y] = [cells[1], cells[2]].map(|cell| cell.parse::<f64>().unwrap());
            let term = |name: &str| fit["coefficients"]["y"][name].as_f64().unwrap_or(0.0);
            let prediction = term("intercept") + term("x") * x + term(&format!("c={}", cells[0]));
            misses += usize::from((y - prediction).powi(2) > threshold(&fit));
            answers += usize::from(threshold(&fit).is_finite());
        }
        assert!(misses <= 6, "{labels} labels: {misses} missed");
    }
    assert!(answers >= 120, "{answers}");
}

#[test]
fn the_order_of_the_rows_does_not_change_the_fit() {
    let late = |early: &'static str, late: [&'static str; 2]| {
        rows(4000, move |row| if row < 2100 { early } else { late[row % 2] }.into())
    };
    let tables = [
        late("0", ["1,234", "2,5"]),
        late("1.234", ["2,5", "3"]),
        late("1", ["2", "3+"]),
        late("2. Married", ["1. Never Married", "3. Widowed"]),
        late(".", ["1", "2.5"]),
        late("$1", ["$2", "$1,000.5"]),
        rows(4400, |row| if row < 2100 { "" } else { ["a", "bb"][row % 2] }.into()),
    ];
    let random = &mut Random::seed_from_u64(0);
    for mut rows in tables {
        let sorted = Folder::with(file(&rows)).json("--response y");
        assert!(sorted["design_rank"].as_u64().unwrap() >= 3, "{}", rows[0]);
        let reversed = Folder::with(file(rows.iter().rev())).json("--response y");
        rows.shuffle(random);
        for found in [reversed, Folder::with(file(&rows)).json("--response y")] {
            assert_close(&[threshold(&found)], &[threshold(&sorted)]);
            for key in ["rows", "design_rank", "ignored"] {
                assert_eq!(found[key], sorted[key]);
            }
        }
    }
}
