//! Numbers, names and paragraphs as a report writes them.

use lscover_columns::text::{printable, significant};

/// Longer lists are cut; the JSON has them whole.
pub(crate) const SHOWN: usize = 12;
const WIDEST_COLUMN: usize = 40;

/// A share as a percentage, with a decimal near either end, where it tells.
pub(crate) fn percent(share: f64) -> String {
    let digits = if share < 0.9 { 2 } else { 3 };
    format!("{}%", significant(100.0 * share, digits))
}

/// A level as a percentage, with all its digits.
pub(crate) fn exact_percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 12))
}

/// Four digits, and never less than the bound but for the allowance for rounding that it holds.
pub(crate) fn rounded_up(value: f64) -> String {
    let step = 10_f64.powf(value.log10().floor() - 3.0);
    if value < 1e-300 {
        "0".into()
    } else {
        significant((value / step * (1.0 - 1e-10)).ceil() * step, 4)
    }
}

fn is_one_word(name: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c))
}

/// A column's name as a shell takes it for one word, and runs none of it.
pub(crate) fn argument(name: &str) -> String {
    if is_one_word(name) { name.to_owned() } else { format!("'{}'", name.replace('\'', r"'\''")) }
}

/// A column's name as a formula writes it.
pub(crate) fn in_formula(name: &str) -> String {
    if is_one_word(name) && name.parse::<f64>().is_err() {
        name.to_owned()
    } else {
        format!("`{name}`")
    }
}

/// One line of a report, under a heading that may be empty; nothing if there is no text.
pub(crate) fn line(heading: &str, text: &str) -> String {
    match (heading, text) {
        (_, "") => String::new(),
        ("", _) => format!("{}\n", printable(text)),
        _ => format!("{heading:<10}{}\n", printable(text)),
    }
}

/// Rows in columns: the first to the left, and cut if it is long, and the others to the right.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    let width_of = |text: &str| textwrap::core::display_width(text);
    let shortened = |cell: &String| {
        let letters: Vec<char> = printable(cell).chars().collect();
        match letters.len() > WIDEST_COLUMN {
            // The end of a long term holds its level, which tells it from its neighbours.
            true => [
                &letters[..WIDEST_COLUMN / 2 - 1],
                &['…'],
                &letters[letters.len() - WIDEST_COLUMN / 2..],
            ]
            .concat(),
            false => letters,
        }
    };
    let rows: Vec<Vec<String>> = rows
        .iter()
        .map(|row| row.iter().map(|c| String::from_iter(shortened(c))).collect())
        .collect();
    let width = |column: usize| rows.iter().map(|row| width_of(&row[column])).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let mut text = String::new();
    for row in &rows {
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let padding = " ".repeat(width - width_of(cell));
            text += &if column == 0 {
                format!("{cell}{padding}")
            } else {
                format!("  {padding}{cell}")
            };
        }
        text.push('\n');
    }
    text
}

/// Breaks a report's long lines at word ends. What follows a heading stays clear of the headings.
pub fn wrapped(report: &str, width: usize) -> String {
    let wrap = |line: &str| {
        let is_headed = line.get(..10).is_some_and(|start| start.ends_with("  "));
        // Only a table has gaps between its words, and its rows stay whole.
        if line[if is_headed { 10 } else { 0 }..].trim_start().contains("  ") {
            return format!("{line}\n");
        }
        let indent = if is_headed { 10 } else { line.len() - line.trim_start().len() };
        let indent = " ".repeat(indent);
        let options =
            textwrap::Options::new(width.max(40)).subsequent_indent(&indent).break_words(false);
        textwrap::fill(line, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
    };
    report.lines().map(wrap).collect()
}
