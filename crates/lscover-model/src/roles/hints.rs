//! What a column's name says of it.

/// How surely a name marks a column of ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IdHint {
    /// Such as `order` or `no`, which also name counts and measurements.
    Possible,
    /// Such as `stone_id`.
    Sure,
}

const SURE_IDS: &[&str] =
    &["id", "ids", "pid", "uid", "uuid", "guid", "idx", "ident", "identifier"];
const POSSIBLE_IDS: &[&str] = &[
    "case",
    "code",
    "entry",
    "index",
    "key",
    "line",
    "no",
    "nr",
    "num",
    "number",
    "obs",
    "observation",
    "order",
    "participant",
    "patient",
    "record",
    "ref",
    "row",
    "rownames",
    "rownum",
    "sample",
    "seq",
    "sequence",
    "serial",
    "sno",
    "srno",
    "subj",
    "subject",
];
/// Words that end as `userid` does.
const NOT_IDS: &[&str] = &[
    "acid", "aid", "bid", "covid", "fluid", "grid", "humid", "hybrid", "kid", "lipid", "liquid",
    "mid", "oid", "rapid", "solid", "valid",
];
const TIMES: &[&str] = &[
    "date",
    "datetime",
    "day",
    "month",
    "period",
    "quarter",
    "season",
    "time",
    "timestamp",
    "wave",
    "week",
    "year",
];

/// The words of `stone_id`, `StoneID` or `stone.id`, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_uppercase() && last.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        last = letter;
    }
    spaced
        .split(|c: char| !c.is_alphabetic())
        .filter(|w| !w.is_empty())
        .map(str::to_owned)
        .collect()
}

pub(crate) fn id_hint(name: &str) -> Option<IdHint> {
    let words = words(name);
    let Some((first, last)) = words.first().zip(words.last()) else {
        return (name == "#").then_some(IdHint::Possible);
    };
    if SURE_IDS.contains(&last.as_str()) || first == "id" {
        return Some(IdHint::Sure);
    }
    let ends_in_id = last.ends_with("id") && !NOT_IDS.iter().any(|word| last.ends_with(word));
    (ends_in_id || POSSIBLE_IDS.contains(&last.as_str())).then_some(IdHint::Possible)
}

/// Whether a column of numbers may be left out of a model for its name, as an id or an index.
pub fn may_be_no_feature(names: &lscover_columns::Names, column: usize) -> bool {
    names.is_row_label(column) || id_hint(&names.shown[column]).is_some()
}

pub(crate) fn suggests_time(name: &str) -> bool {
    words(name).iter().any(|word| TIMES.contains(&word.as_str()))
}
