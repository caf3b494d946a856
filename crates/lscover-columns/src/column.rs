//! What a column holds.

use serde::{Deserialize, Serialize};

/// What the cells of a column stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Finite numbers. A duration is its seconds.
    Number,
    /// Positions in [`Column::labels`].
    Category,
    /// Dates and times, as seconds since 1970. A time of day alone is seconds since midnight.
    Time,
    /// Text too varied to list, or cells of no usable type. Equal cells get equal numbers.
    Text,
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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

/// How a column's numbers were written, so that new rows are read in the same way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notation {
    /// `None` if nothing showed it.
    pub decimal: Option<Decimal>,
    /// The unit beside every number, such as `$`, `%` or `km`.
    pub unit: Option<String>,
}

/// All that is known of a column without reading its cells.
#[derive(Clone, Debug)]
pub struct Column {
    /// As [`Names`](crate::Names) shows it.
    pub name: String,
    /// What its cells stand for.
    pub kind: Kind,
    /// For a category, the label of each code, in any order. Some may be unused, or the same.
    pub labels: Vec<String>,
    /// Whether its source declares it a category, so that it is never taken for an id.
    pub is_declared_category: bool,
    /// How many of its cells are missing.
    pub missing: usize,
    /// How its numbers were written.
    pub notation: Notation,
}

impl Column {
    /// A column with no labels and nothing missing.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        let (labels, notation) = Default::default();
        Self { name: name.into(), kind, labels, is_declared_category: false, missing: 0, notation }
    }

    /// A cell as people write it; nothing for a missing one.
    pub fn show(&self, cell: f64) -> String {
        let moment = || jiff::Timestamp::from_millisecond((1000.0 * cell).round() as i64).ok();
        match (self.kind, moment()) {
            _ if cell.is_nan() => String::new(),
            (Kind::Category, _) => self.labels[cell as usize].clone(),
            (Kind::Time, Some(moment)) => {
                moment.to_string().replace("T00:00:00Z", "").replace('T', " ").replace('Z', "")
            }
            _ => cell.to_string(),
        }
    }
}
