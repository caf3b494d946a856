//! What the text of one cell means.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl std::str::FromStr for Decimal {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "point" => Ok(Self::Point),
            "comma" => Ok(Self::Comma),
            _ => Err("expected point or comma"),
        }
    }
}

/// Spelt out, since `Na` and `Nan` are names.
const MISSING: [&str; 13] =
    ["", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL", "?"];

pub(crate) fn is_missing(cell: &[u8]) -> bool {
    cell.len() <= 4 && MISSING.iter().any(|spelling| spelling.as_bytes() == cell)
}

/// The one spelling of text that looks the same: composed accents, plain spaces, none at the ends.
pub(crate) fn tidy(cell: &[u8]) -> String {
    let text = String::from_utf8_lossy(cell);
    let text = if text.is_ascii() { text } else { text.nfkc().collect() };
    text.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}').to_owned()
}

/// A category's name. The code 3 is also written `3.0`, by any program that met a missing value.
pub(crate) fn label(cell: &[u8]) -> String {
    let mut text = tidy(cell);
    if let Some((whole, zeros)) = text.split_once(['.', ','])
        && whole.parse::<i64>().is_ok()
        && matches!(zeros, "0" | "00")
    {
        text.truncate(whole.len());
    }
    text
}

/// What labels have in common that differ only in letter case, spacing or a final full stop.
pub(crate) fn loose_label(label: &str) -> String {
    label.trim_end_matches('.').to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The unit of a cell such as `6.5 km`.
pub(crate) fn unit(cell: &str) -> Option<&str> {
    let (amount, unit) = cell.split_at(cell.rfind(|c: char| c.is_ascii_digit())? + 1);
    (!unit.is_empty() && looks_numeric(amount)).then_some(unit.trim())
}

/// Reads a number, with any separators between its thousands. It may be infinite or NaN.
pub(crate) fn number(cell: &[u8], decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { (b'.', b',') } else { (b',', b'.') };
    let mut buffer = [0_u8; 32];
    let plain = match (decimal, buffer.get_mut(..cell.len())) {
        (Decimal::Comma, Some(swapped)) => {
            let swap = |&byte: &u8| {
                if byte == mark {
                    other
                } else if byte == other {
                    mark
                } else {
                    byte
                }
            };
            swapped.iter_mut().zip(cell).for_each(|(target, byte)| *target = swap(byte));
            swapped
        }
        (Decimal::Comma, None) => &[][..],
        (Decimal::Point, _) => cell,
    };
    if let Ok(value) = fast_float2::parse(plain) {
        return Some(value);
    }
    // NFKC would turn `10²` into 102, so only spaces and the minus sign are unified here.
    let text = std::str::from_utf8(cell).ok()?.trim().replace('−', "-");
    let (whole, fraction) = text.split_once(char::from(mark)).unwrap_or((&text, ""));
    let mut groups = whole.split([char::from(other), ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let mut digits = groups.next()?.to_owned();
    let leading = digits.trim_start_matches(['-', '+']);
    let can_lead = (1..=3).contains(&leading.len()) && !leading.starts_with('0');
    let mut groups = groups.peekable();
    while let Some(group) = groups.next() {
        // India writes 1,23,456.
        let is_pair = decimal == Decimal::Point
            && whole.contains(',')
            && group.len() == 2
            && groups.peek().is_some();
        if !(can_lead
            && (group.len() == 3 || is_pair)
            && group.bytes().all(|byte| byte.is_ascii_digit()))
        {
            return None;
        }
        digits += group;
    }
    fast_float2::parse(if fraction.is_empty() { digits } else { format!("{digits}.{fraction}") })
        .ok()
}

/// Whether a cell is meant as a number, if perhaps one with a currency sign, a per cent sign or
/// an accountant's brackets.
pub(crate) fn looks_numeric(cell: &str) -> bool {
    let amount = cell
        .split_once('$')
        .filter(|(code, _)| code.len() <= 2 && code.bytes().all(|b| b.is_ascii_uppercase()));
    let signs = ['$', '€', '£', '¥', '₹', '%', ' ', '\u{a0}', '-', '(', ')'];
    let bare = amount.map_or(cell, |(_, amount)| amount).trim_matches(signs).as_bytes();
    bare.iter().any(u8::is_ascii_digit)
        && [Decimal::Point, Decimal::Comma].into_iter().any(|mark| number(bare, mark).is_some())
}

pub(crate) fn looks_like_date(cell: &str) -> bool {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let month = "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?\
            |sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)";
        let forms = [
            r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}",
            r"\d{4}[-/][01]\d$",
            r"\d{1,2}:\d\d",
            &format!(r"\d\d?\.?[ -]{month}[ ,-]+\d\d"),
            &format!(r"{month}\.?[ -]\d\d"),
            &format!(r"{month}\.? \d,? \d\d"),
        ];
        Regex::new(&format!("(?i-u)^({})", forms.join("|"))).expect("a fixed pattern")
    });
    cell.bytes().any(|byte| byte.is_ascii_digit()) && DATE.is_match(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_their_convention_says() {
        let read =
            |text: &str| [Decimal::Point, Decimal::Comma].map(|mark| number(text.as_bytes(), mark));
        assert_eq!(read("1,234"), [Some(1234.0), Some(1.234)]);
        assert_eq!(read("−1.234,5"), [None, Some(-1234.5)]);
        assert_eq!(read("1\u{a0}234\u{a0}567.5e1"), [Some(12_345_675.0), None]);
        assert_eq!(read("1,23,456"), [Some(123_456.0), None]);
        assert_eq!(read("0,123"), [None, Some(0.123)]);
        for text in ["1 2", "1O", "1,2,3", "31.01.2024", "10²", ".", "1..", "-", "1.2,3"] {
            assert_eq!(read(text), [None, None], "{text}");
        }
    }

    #[test]
    fn dates_are_recognised_in_their_usual_spellings() {
        for date in ["2024-01-31", "1/31/24", "31.01.2024", "31 Jan 2024", "March 5, 2024", "9:30"]
        {
            assert!(looks_like_date(date) && !looks_numeric(date), "{date}");
        }
        assert!(!["May", "Market 10", "10-19", "N1A1", "2007"].into_iter().any(looks_like_date));
    }
}
