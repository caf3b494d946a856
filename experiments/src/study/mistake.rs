//! A mistake in a study file, with its place.

use std::ops::Range;

use anyhow::anyhow;
use toml::Spanned;

pub(super) type List<T> = Spanned<Vec<Spanned<T>>>;

/// Where in the text, and what is wrong.
pub(super) struct Mistake(Option<Range<usize>>, String);

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        Self(error.span(), error.message().replace("unknown variant", "unknown choice"))
    }
}

impl Mistake {
    /// With the line of `text` that it is on.
    pub fn in_file(self, name: &str, text: &str) -> anyhow::Error {
        let Self(span, message) = self;
        // A missing key is placed at the whole document.
        let Some(span) =
            span.filter(|span| span.start > 0 || !message.starts_with("missing field"))
        else {
            return anyhow!("{name}: {message}");
        };
        let line = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        let source = text.lines().nth(line).unwrap_or_default().trim();
        anyhow!("{name}, line {}: {message}\n  {source:.200}", line + 1)
    }
}

pub(super) fn at<T>(place: &Spanned<T>, message: impl ToString) -> Mistake {
    Mistake(Some(place.span()), message.to_string())
}

pub(super) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known = lscover_columns::text::list(known.map(|known| format!("`{known}`")), 40);
    format!("unknown {what} `{name}`, expected one of {known}")
}

/// The keys of a list that must have entries, all different.
pub(super) fn distinct<T, K: PartialEq + std::fmt::Display>(
    list: &List<T>,
    key: impl Fn(&T) -> K,
) -> Result<Vec<K>, Mistake> {
    let mut keys = Vec::new();
    for item in list.get_ref() {
        let key = key(item.get_ref());
        if keys.contains(&key) {
            return Err(at(item, format!("`{key}` is listed twice")));
        }
        keys.push(key);
    }
    if keys.is_empty() { Err(at(list, "expected at least one entry")) } else { Ok(keys) }
}
