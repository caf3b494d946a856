//! The columns that a model reads, and the part that each plays.

use lscover_columns::{Error, Names, Need, Notation, Result, Want};
use serde::{Deserialize, Serialize};

use super::levels::LetterCase;

/// A column that the model reads. A *record* holds one cell of each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Variable {
    pub name: String,
    /// Its place in the fitted table, from 0, by which a table with no header is matched.
    pub position: usize,
    pub notation: Notation,
    /// For a category, the levels that its cells count.
    pub levels: Option<Vec<String>>,
    /// Whether the rows that lack it are fitted, and some were.
    pub has_gaps: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Schema {
    /// Those that the features read come first, and then the responses.
    pub variables: Vec<Variable>,
    pub features: usize,
    pub responses: usize,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub segment: Option<usize>,
    /// Whether a row may lack features, or its segment.
    pub keeps_missing: bool,
    pub letter_case: LetterCase,
    /// The number of columns of the fitted table, if it had no header.
    pub headerless_width: Option<usize>,
}

impl Schema {
    pub fn response_span(&self) -> std::ops::Range<usize> {
        self.features..self.features + self.responses
    }

    /// Whether a row that lacks this variable cannot be fitted.
    pub fn requires(&self, variable: usize) -> bool {
        !(self.keeps_missing && (variable < self.features || Some(variable) == self.segment))
    }

    pub fn name(&self, variable: Option<usize>) -> Option<&str> {
        variable.map(|variable| self.variables[variable].name.as_str())
    }

    pub fn levels(&self, variable: usize) -> &[String] {
        self.variables[variable].levels.as_deref().unwrap_or_default()
    }

    /// The name of each segment; none if the rows are not segmented.
    pub fn segments(&self) -> Vec<&str> {
        let Some(variable) = self.segment else { return Vec::new() };
        let gap = self.variables[variable].has_gaps.then_some("(missing)");
        self.levels(variable).iter().map(String::as_str).chain(gap).collect()
    }

    /// The position in [`Self::segments`] of a record's cell, or one beyond them all.
    pub fn segment_code(&self, cell: f64) -> u32 {
        let count = self.segment.map_or(0, |variable| self.levels(variable).len() as u32);
        if cell >= 0.0 { cell as u32 } else { count + u32::from(!cell.is_nan()) }
    }

    /// What each variable that `is_read` needs of a table of new rows, which may lack the groups,
    /// and all of the responses.
    pub fn needs(
        &self,
        names: &Names,
        is_read: impl Fn(usize) -> bool,
    ) -> Result<Vec<Option<Need>>> {
        let responses = &self.variables[self.response_span()];
        let width = self.headerless_width.filter(|_| !names.has_header);
        // With no header on either side, a narrower table is the same one without its responses.
        let lacks_responses = width == Some(names.shown.len() + self.responses);
        if !(names.has_header || lacks_responses || width == Some(names.shown.len())) {
            let advice = "give it a header, or the columns of the fitted table".into();
            return Err(Error::NoColumn { name: self.variables[0].name.clone(), advice });
        }
        let find = |variable: &Variable| match lacks_responses {
            true if responses.iter().any(|r| r.position == variable.position) => Ok(None),
            true => {
                let earlier = responses.iter().filter(|r| r.position < variable.position).count();
                Ok(variable.position.checked_sub(earlier).filter(|&c| c < names.shown.len()))
            }
            // A feature `Y` does not stand in for a response `y` that the table lacks.
            false => Ok(names.by_name(&variable.name)?.filter(|&column| {
                let found = &names.shown[column];
                *found == variable.name || self.variables.iter().all(|other| other.name != *found)
            })),
        };
        let columns: Vec<_> = self.variables.iter().map(find).collect::<Result<_>>()?;
        let has_responses = columns[self.response_span()].iter().any(Option::is_some);
        let need = |(index, variable): (usize, &Variable)| match columns[index] {
            _ if !is_read(index) => Ok(None),
            Some(column) if variable.levels.is_some() => {
                Ok(Some(Need { column, want: Want::Category }))
            }
            Some(column) => {
                Ok(Some(Need { column, want: Want::Number(variable.notation.clone()) }))
            }
            None if Some(index) == self.group => Ok(None),
            None if !has_responses && self.response_span().contains(&index) => Ok(None),
            None => Err(names.not_found(&variable.name)),
        };
        self.variables.iter().enumerate().map(need).collect()
    }

    /// Whether every position points at a variable of the right kind.
    pub fn is_valid(&self) -> bool {
        let is = |variable: usize, category: bool| {
            self.variables.get(variable).is_some_and(|v| v.levels.is_some() == category)
        };
        self.responses > 0
            && self.features.saturating_add(self.responses) <= self.variables.len()
            && self.response_span().chain(self.weight).all(|variable| is(variable, false))
            && self.group.into_iter().chain(self.segment).all(|variable| is(variable, true))
    }
}
