//! What the text of one cell can mean. Which meaning holds is for its column to say.

pub(crate) mod number;
mod time;

use lscover_columns::Decimal;
use number::Amount;

/// Stands before a number that a workbook stores as one, whose point is beyond doubt.
pub(crate) const STORED: char = '\u{1}';

/// Spelt out, since `Na` and `Nan` are names.
const USUAL_MARKS: [&str; 14] = [
    "NA", "na", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "null", "NULL", "?", "n.a.", "N.A.",
    "\\N",
];
const SPREADSHEET_ERRORS: [&str; 9] =
    ["#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Missing,
    /// Punctuation alone, such as `.` or `***`: missing among numbers, and a label among labels.
    Gap,
    Number(Amount<'a>),
    /// Seconds since 1970 if the day comes before the month, and if it comes after.
    Time([Option<f64>; 2]),
    Word,
}

/// How the cells of one column are told apart.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lexicon {
    /// What stands for a missing cell, besides nothing at all; `None` for the usual marks.
    marks: Option<Vec<String>>,
    /// Those of the marks that are numbers, so that `-999` also stands for `-999.0`.
    pub numeric_marks: Vec<f64>,
    /// Usual marks that are labels in this column.
    pub labels: Vec<String>,
    /// Whether `1:02:03` is a duration and not a time of day.
    pub has_durations: bool,
    /// Whether `true` and `false` are 1 and 0, as for a model that was fitted to them as numbers.
    pub has_flags: bool,
    /// Whether `01234` is a code. It is in a workbook, which would have stored a number without it.
    pub has_padded_codes: bool,
}

impl Lexicon {
    pub fn with_marks(marks: Option<&[String]>) -> Self {
        let marks = marks.map(|marks| marks.iter().map(|mark| trim(mark).to_owned()).collect());
        let value = |mark: &String| number::plain(mark.as_bytes(), Decimal::Point);
        let numeric_marks = marks.iter().flatten().filter_map(value).collect();
        Self { marks, numeric_marks, ..Self::default() }
    }

    /// `text` has been through [`trim`].
    pub fn classify<'a>(&self, text: &'a str) -> Cell<'a> {
        let is_mark = match &self.marks {
            Some(marks) => marks.iter().any(|mark| mark == text),
            None => is_usual_mark(text) && !self.labels.iter().any(|label| label == text),
        };
        if text.is_empty() || is_mark {
            return Cell::Missing;
        }
        if self.has_padded_codes && matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) {
            return time::parse(text).map_or(Cell::Word, Cell::Time);
        }
        let stored = text.strip_prefix(STORED).and_then(|digits| digits.parse().ok());
        let exact = stored.or_else(|| time::duration(text, self.has_durations));
        let flag = || ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word));
        let exact = exact.or_else(|| flag().filter(|_| self.has_flags).map(|flag| flag as f64));
        let is_marked = |value: &f64| self.numeric_marks.contains(value);
        match exact.map(Amount::exact).or_else(|| number::parse(text)) {
            Some(amount) if amount.values[0].is_some_and(f64::is_nan) => Cell::Gap,
            Some(amount) if amount.values.iter().flatten().any(is_marked) => Cell::Missing,
            Some(amount) => Cell::Number(amount),
            None if !text.contains(char::is_alphanumeric) => Cell::Gap,
            None => time::parse(text).map_or(Cell::Word, Cell::Time),
        }
    }
}

pub(crate) fn is_usual_mark(text: &str) -> bool {
    USUAL_MARKS.contains(&text) || SPREADSHEET_ERRORS.contains(&text)
}

/// A cell by the usual marks, for finding the table in a file.
pub(crate) fn classify(text: &str) -> Cell<'_> {
    Lexicon::default().classify(text)
}

/// Whether a cell is a number, with at most a currency or a per cent sign. `10 min` may be a name.
pub(crate) fn looks_numeric(text: &str) -> bool {
    matches!(classify(text), Cell::Number(amount) if !amount.unit.is_word())
}

pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}')
}

/// A cell as the user sees it.
pub(crate) fn shown(text: &str) -> &str {
    text.strip_prefix(STORED).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_under_each_decimal_mark() {
        let cases = [
            ("1,234", [Some(1234.0), Some(1.234)], ""),
            ("−1.234,5", [None, Some(-1234.5)], ""),
            ("1\u{a0}234\u{a0}567.5e1", [Some(12_345_675.0), None], ""),
            ("1,23,456", [Some(123_456.0), None], ""),
            ("0,123", [None, Some(0.123)], ""),
            ("７．２６", [Some(7.26), None], ""),
            ("3504.", [Some(3504.0), None], ""),
            ("-$1,200.50", [Some(-1200.5), None], "$"),
            ("($1,200.50)", [Some(-1200.5), None], "$"),
            ("R$ -7", [Some(-7.0); 2], "R$"),
            ("USD 35", [Some(35.0); 2], "USD"),
            ("1.200,50 €", [None, Some(1200.5)], "€"),
            (".5%", [Some(0.5), None], "%"),
            ("6.5 km/h", [Some(6.5), None], "km/h"),
            ("12eggs", [Some(12.0); 2], "eggs"),
            ("1 days 00:01:32.5", [Some(86_492.5); 2], ""),
            ("-1 days +23:00:00", [Some(-3600.0); 2], ""),
            ("PT1H2M", [Some(3720.0); 2], ""),
        ];
        for (text, values, unit) in cases {
            let Cell::Number(amount) = classify(text) else { panic!("{text}") };
            assert_eq!((amount.values, amount.unit.name), (values, unit), "{text}");
        }
    }

    #[test]
    fn labels_with_digits_are_words() {
        let labels = ["1 2", "4O1.5", "1,2,3", "10²", "1.2,3", "2. Married", "10am", "3+", "1st"];
        let more = ["May", "Market 10", "10-19", "N1A1", "Q1", "ABC 12", "1.2.3", "--5", "5-"];
        for text in labels.into_iter().chain(more) {
            assert_eq!(classify(text), Cell::Word, "{text}");
        }
    }

    #[test]
    fn dates_and_times_have_their_values() {
        const DAY: f64 = 1_706_659_200.0;
        let cases = [
            ("2024-01-31", DAY),
            ("2024/1/31", DAY),
            ("20240131T000010", DAY + 10.0),
            ("2024-01-31T01:00:00.5+01:00", DAY + 0.5),
            ("2024-01-31 9:30 UTC", DAY + 34_200.0),
            ("31.01.2024", DAY),
            ("31JAN2024", DAY),
            ("Wed, 31 Jan 2024 00:00:00 -0100", DAY + 3600.0),
            ("January 31st, 2024", DAY),
            ("31-Jan-24", DAY),
            ("2024-02", DAY + 86_400.0),
            ("Feb 2024", DAY + 86_400.0),
            ("12:30 AM", 1800.0),
        ];
        for (text, seconds) in cases {
            assert_eq!(classify(text), Cell::Time([Some(seconds); 2]), "{text}");
        }
        assert_eq!(classify("1/31/24 1:00 pm"), Cell::Time([None, Some(DAY + 46_800.0)]));
        assert_eq!(classify("2024-02-30"), Cell::Time([None; 2]));
    }
}
