//! Numbers, lists and users' text, for people to read.

/// Text from a user's file, with no control characters that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A number to this many significant digits, for people to read.
///
/// ```
/// let shown = [1234.5678, 0.5, 1.25e-7].map(|value| lscover_columns::text::significant(value, 4));
/// assert_eq!(shown, ["1235", "0.5", "1.25e-7"]);
/// ```
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value);
    let is_plain = rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs());
    if is_plain { rounded.to_string() } else { format!("{rounded:e}") }
}

/// `1 row`, `2 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` items between commas, and how many more there are.
pub fn list(items: impl IntoIterator<Item = impl Into<String>>, most: usize) -> String {
    let mut items = items.into_iter().map(Into::into);
    let shown = items.by_ref().take(most).collect::<Vec<String>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
