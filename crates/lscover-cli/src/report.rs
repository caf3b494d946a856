//! The result of `fit`, for people.

use lscover::Threshold;
use lscover_columns::text::{printable, significant};

use crate::model::Fitted;

/// Longer lists are cut; `--json` has them whole.
const SHOWN: usize = 24;
const WIDEST_COLUMN: usize = 48;

/// What was fitted, and to which columns.
pub fn model(fitted: &Fitted) -> String {
    let (dataset, model) = (&fitted.dataset, fitted.model);
    let mut data = counted(dataset.rows(), "row");
    if let Some((group, count)) = dataset.group().zip(dataset.groups()) {
        data += &format!(" in {} of {group}", counted(count, "group"));
    }
    let feature = |(name, levels): (&str, Option<usize>)| match levels {
        Some(levels) => format!("{name} ({})", counted(levels, "level")),
        None => name.to_owned(),
    };
    let used = model
        .intercept
        .then(|| "intercept".to_owned())
        .into_iter()
        .chain(dataset.features().map(feature));
    let lacking = list(dataset.missing().map(|(name, count)| format!("{name} ({count})")));
    let note = |is_needed: bool, text: String| if is_needed { text } else { String::new() };
    let advice = if dataset.dropped_rows() > dataset.rows() {
        "; --ignore a column to keep its rows"
    } else {
        ""
    };
    let aliased = list(fitted.aliased());
    let lines = [
        ("Data", format!("{data}; {}", dataset.description())),
        ("Response", list(dataset.responses())),
        ("Used", list(used)),
        ("Weights", dataset.weight().unwrap_or_default().to_owned()),
        ("Ridge", note(model.ridge > 0.0, model.ridge.to_string())),
        (
            "Aliased",
            note(
                !aliased.is_empty(),
                format!("{aliased} (fixed by the earlier columns, so set to 0)"),
            ),
        ),
        ("Ignored", list(dataset.left_out().iter().map(|(name, why)| format!("{name} ({why})")))),
        (
            "Dropped",
            note(
                !lacking.is_empty(),
                format!(
                    "{} with cells missing in {lacking}{advice}",
                    counted(dataset.dropped_rows(), "row")
                ),
            ),
        ),
    ];
    let filled = lines.iter().filter(|(_, text)| !text.is_empty());
    filled.map(|(heading, text)| paragraph(&format!("{heading:<10}"), text)).collect()
}

pub fn coefficients(fitted: &Fitted) -> String {
    const RESPONSES: usize = 6;
    let responses = fitted.dataset.responses();
    let header =
        ["Term"].into_iter().chain(responses.iter().copied().take(RESPONSES)).map(printable);
    let mut table: Vec<Vec<String>> = vec![header.collect()];
    for (term, values) in fitted.coefficients().take(SHOWN) {
        let values = values.into_iter().take(RESPONSES).map(|&value| significant(value, 6));
        table.push([printable(term)].into_iter().chain(values).collect());
    }
    let width = |column: usize| {
        table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    let mut text = String::from("\n");
    for row in &table {
        text += &format!("{:<1$}", row[0], width(0));
        text.extend((1..row.len()).map(|column| format!("  {:>1$}", row[column], width(column))));
        text.push('\n');
    }
    if fitted.coefficients().count() > SHOWN || responses.len() > RESPONSES {
        text += "(--json gives all the coefficients)\n";
    }
    text
}

/// The bound in the response's units, its probability and its assumption; or why there is none.
pub fn answer(fitted: &Fitted, threshold: &Threshold, reason: Option<&str>) -> String {
    let (dataset, level) = (&fitted.dataset, fitted.level);
    let percent = significant(100.0 * level.value(), 15);
    if let Some(reason) = reason {
        return paragraph("\n", &format!("The error is unbounded at {percent}%: {reason}."));
    }
    let (cost, radius) = (rounded_up(threshold.value()), rounded_up(threshold.value().sqrt()));
    let responses = list(dataset.responses());
    let radius = dataset.weight().map_or(radius.clone(), |weight| format!("{radius} / √{weight}"));
    let claim = match (dataset.group(), dataset.responses().len()) {
        (Some(group), _) => format!(
            "the {}squared errors of {responses} in the next {group} add up to at most {cost}, so none of its rows is off by more than {radius}",
            if dataset.weight().is_some() { "weighted " } else { "" },
        ),
        (None, 1) => format!("the next {responses} is within ±{radius} of its prediction"),
        (None, _) => {
            format!("the next ({responses}) is within a distance of {radius} of its prediction")
        }
    };
    let (unit, observations) = (fitted.unit(), fitted.observations());
    let complete =
        if dataset.dropped_rows() > 0 { " It speaks of complete rows only." } else { "" };
    paragraph("\n", &format!("With probability at least {percent}%, {claim}."))
        + &paragraph(
            "\n",
            &format!(
                "This assumes only that the {unit}s and the next one are independent draws from one distribution. \
             The probability is an average over such data sets, not a promise for this one or for given features.{complete} \
             (Threshold {cost} on the squared error; {} bound; order {} of {observations}.)",
                fitted.bound,
                level.order(observations),
            ),
        )
}

/// Four digits, and never less than the bound but for the allowance for rounding that it holds.
fn rounded_up(value: f64) -> String {
    let step = 10_f64.powf(value.log10().floor() - 3.0);
    if value < 1e-300 {
        "0".into()
    } else {
        significant((value / step * (1.0 - 1e-10)).ceil() * step, 4)
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn list(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    let mut items = items.into_iter().map(Into::into);
    let shown = items.by_ref().take(SHOWN).collect::<Vec<String>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A line of the report. The terminal wraps it, so that a search for a phrase finds it whole.
pub fn paragraph(start: &str, text: &str) -> String {
    format!("{start}{}\n", printable(text))
}
