//! The levels of a category, and which labels mean the same one.

use std::collections::HashMap;

use lscover_columns::label;
use serde::{Deserialize, Serialize};

/// The cell of a record whose label is no known level.
pub(crate) const UNSEEN: f64 = -1.0;

/// What to make of labels such as `male` and `Male`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LetterCase {
    /// They are one level, as are labels that differ in spacing or a final full stop.
    #[default]
    Ignore,
    /// They differ.
    Keep,
}

impl LetterCase {
    /// Equal for the labels of one level. It reads one label alone, so the guarantee is kept.
    pub(crate) fn key(self, label: &str) -> String {
        let level = label::level(label);
        if self == Self::Keep { level } else { label::loose(&level) }
    }

    /// The levels of the labels whose count is positive, each under its commonest spelling, and the
    /// other spellings. They are sorted, so that the order of the rows does not choose the first.
    pub(crate) fn levels(self, labels: &[String], counts: &[usize]) -> (Vec<String>, Vec<String>) {
        let used = labels.iter().zip(counts).filter(|(_, count)| **count > 0);
        let mut spellings: Vec<_> = used
            .map(|(label, &count)| (self.key(label), std::cmp::Reverse(count), label::level(label)))
            .collect();
        spellings.sort_unstable();
        let (mut levels, mut merged) = (Vec::new(), Vec::new());
        for alike in spellings.chunk_by(|a, b| a.0 == b.0) {
            let name = &alike[0].2;
            let others = alike.iter().filter(|other| other.2 != *name);
            merged.extend(others.map(|other| format!("{:?} as {name:?}", other.2)));
            levels.push((name.parse().unwrap_or(f64::INFINITY), name.clone()));
        }
        levels.sort_unstable_by(|a: &(f64, String), b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        merged.dedup();
        (levels.into_iter().map(|(_, name)| name).collect(), merged)
    }

    /// For each label, the position of its level, or [`UNSEEN`].
    pub(crate) fn codes(self, labels: &[String], levels: &[String]) -> Vec<f64> {
        let known: HashMap<String, usize> =
            levels.iter().enumerate().map(|(code, level)| (self.key(level), code)).collect();
        let code = |label: &String| known.get(&self.key(label)).map_or(UNSEEN, |&code| code as f64);
        labels.iter().map(code).collect()
    }
}
