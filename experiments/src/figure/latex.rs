//! A figure's estimates as a LaTeX table, each with its standard error.

use lscover_columns::text::significant;

use super::marks::{Mark, Marks};
use super::measure::Bar;
use crate::study::Against;

/// A table with more lines than this may need to break across pages.
const LINES_ON_A_PAGE: usize = 45;
/// A table of this many measures is set tighter, so that it fits the width of a page.
const MANY_MEASURES: usize = 3;
/// Its headings then break at about the length of an estimate with its error.
const HEADING_LETTERS: usize = 14;

/// `None` for a distribution, whose percentiles are no table to print.
pub(super) fn table(marks: &Marks<'_>) -> Option<String> {
    let plan = marks.plan;
    let first =
        marks.panels.values().flatten().next().filter(|_| plan.against != Against::Distribution)?;
    let has_places = plan.against != Against::Method;
    let measures = plan.show.iter().map(|&measure| marks.name(measure));
    let place_name =
        if plan.against == Against::Bin { "bin".into() } else { marks.axis_name(first) };
    let header =
        ["method".into()].into_iter().chain(has_places.then_some(place_name)).chain(measures);
    let is_tight = plan.show.len() >= MANY_MEASURES;
    let header: Vec<String> =
        header.map(|name| if is_tight { stacked(&name) } else { text(&name) }).collect();

    let row = |mark: &Mark| {
        let place = match marks.categories.get(mark.at as usize) {
            Some(category) => text(category),
            None if mark.at.fract() == 0.0 => number(mark.at.to_string()),
            None => number(significant(mark.at, 4)),
        };
        let cells =
            [text(&mark.label_with_bandwidth())].into_iter().chain(has_places.then_some(place));
        cells.chain(mark.bars.iter().map(estimate)).collect::<Vec<_>>().join(" & ") + r" \\"
    };
    let mut lines = vec![r"\toprule".into(), header.join(" & ") + r" \\"];
    for (title, own) in &marks.panels {
        lines.push(r"\midrule".into());
        if !title.is_empty() {
            lines.push(format!(
                r"\multicolumn{{{}}}{{l}}{{\itshape {}}} \\",
                header.len(),
                text(title)
            ));
        }
        lines.extend(own.iter().map(row));
    }
    let (kind, packages) = if lines.len() > LINES_ON_A_PAGE {
        ("longtable", "booktabs,longtable")
    } else {
        ("tabular", "booktabs")
    };
    let (open, close) =
        if is_tight { ("{\\footnotesize\\setlength{\\tabcolsep}{4pt}%\n", "}") } else { ("", "") };
    Some(format!(
        "% Needs \\usepackage{{{packages}}}. Standard errors are in brackets.\n{open}\\begin{{{kind}}}{{l{}}}\n{}\n\\bottomrule\n\\end{{{kind}}}{close}\n",
        "r".repeat(header.len() - 1),
        lines.join("\n"),
    ))
}

fn stacked(heading: &str) -> String {
    let lines: Vec<_> = textwrap::wrap(heading, HEADING_LETTERS).iter().map(|l| text(l)).collect();
    match &lines[..] {
        [line] => line.clone(),
        _ => format!(r"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{}\end{{tabular}}", lines.join(r"\\")),
    }
}

/// The error to two digits, and the value to the same place.
fn estimate(&Bar { value, error, .. }: &Bar) -> String {
    if !(value.is_finite() && error.is_normal()) {
        return number(significant(value, 4));
    }
    let places = (1.0 - error.log10().floor()).clamp(0.0, 12.0) as usize;
    format!("${value:.places$}$ ({error:.places$})")
}

fn number(digits: String) -> String {
    match (digits.as_str(), digits.split_once('e')) {
        ("NaN", _) => "--".into(),
        ("inf", _) => r"$\infty$".into(),
        (_, Some((lead, power))) => format!(r"${lead} \times 10^{{{power}}}$"),
        _ => format!("${digits}$"),
    }
}

/// Words that LaTeX prints as they are.
fn text(words: &str) -> String {
    let escape = |letter: char| match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!(r"\{letter}"),
        // After a line's end these would be read as its options.
        '[' | ']' | '*' => format!("{{{letter}}}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${letter}$"),
        '−' => "$-$".into(),
        '÷' => r"$\div$".into(),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    words.chars().map(escape).collect()
}
