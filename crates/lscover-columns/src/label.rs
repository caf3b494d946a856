//! When two pieces of text are the same name, or the same category.

use unicode_normalization::UnicodeNormalization;

/// The one spelling of text that looks the same: composed accents, plain spaces, none at the ends.
pub fn tidy(text: &str) -> String {
    let is_padding = |c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}';
    match text.is_ascii() {
        true => text.trim_matches(is_padding).to_owned(),
        false => text.nfkc().collect::<String>().trim_matches(is_padding).to_owned(),
    }
}

/// A column's name without its letter case, spaces and underscores.
pub fn fold(name: &str) -> String {
    tidy(name).to_lowercase().replace(|c: char| c.is_whitespace() || c == '_', "")
}

/// A category's name. The code 3 is also written `3.0`, by any program that met a missing value.
pub fn level(label: &str) -> String {
    let mut text = tidy(label);
    if let Some((whole, zeros)) = text.split_once(['.', ','])
        && whole.parse::<i64>().is_ok()
        && matches!(zeros, "0" | "00")
    {
        text.truncate(whole.len());
    }
    text
}

/// What levels have in common that differ only in letter case, spacing or a final full stop.
pub fn loose(level: &str) -> String {
    level.trim_end_matches('.').to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}
