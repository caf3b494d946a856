//! Column names, and finding the column that a user means.

use std::collections::HashMap;

use crate::label::fold;
use crate::{Error, Result};

/// The columns of a file or a frame.
#[derive(Clone, Debug)]
pub struct Names {
    /// As the header has them; all empty if there is none.
    pub written: Vec<String>,
    /// Distinct and not empty.
    pub shown: Vec<String>,
    /// Whether the source names its columns.
    pub has_header: bool,
    /// The columns that the source declares to be its index.
    pub index: Vec<usize>,
}

impl Names {
    /// `width` columns, under a header that may be shorter.
    pub fn new(header: Option<Vec<String>>, width: usize) -> Self {
        let has_header = header.is_some();
        let mut written = header.unwrap_or_default();
        written.resize(width, String::new());
        let mut uses: HashMap<&str, usize> = HashMap::new();
        written.iter().for_each(|name| *uses.entry(name).or_default() += 1);
        let show = |(index, name): (usize, &String)| match name.as_str() {
            "" => format!("column_{}", index + 1),
            _ if uses[name.as_str()] > 1 => format!("{name} (column {})", index + 1),
            _ => name.clone(),
        };
        Self {
            shown: written.iter().enumerate().map(show).collect(),
            written,
            has_header,
            index: Vec::new(),
        }
    }

    /// Whether a column is the index that pandas or R wrote, and so no feature.
    pub fn is_row_label(&self, column: usize) -> bool {
        let name = fold(&self.written[column]);
        let is_named_so = (column == 0
            && matches!(name.as_str(), "rownames" | "row.names" | "...1"))
            || name.starts_with("unnamed:0");
        let is_unnamed = self.has_header && self.written[..=column].iter().all(String::is_empty);
        let is_declared =
            self.index.contains(&column) || self.written[column].starts_with("__index_level_");
        is_named_so || is_unnamed || is_declared
    }

    /// The column of this name, exactly or but for letter case and spacing.
    pub fn by_name(&self, name: &str) -> Result<Option<usize>> {
        if let Some(column) = self.shown.iter().position(|shown| shown == name.trim()) {
            return Ok(Some(column));
        }
        let folded = fold(name);
        let mut alike = (0..self.shown.len()).filter(|&c| {
            !folded.is_empty()
                && [&self.written[c], &self.shown[c]].into_iter().any(|n| fold(n) == folded)
        });
        match (alike.next(), alike.next()) {
            (Some(first), Some(_)) => {
                Err(Error::AmbiguousColumn { name: name.into(), position: first + 1 })
            }
            (found, _) => Ok(found),
        }
    }

    /// The column of this name, or else at this position from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let position = || fold(name).trim_start_matches("column").parse::<usize>().ok();
        let by_position = || position()?.checked_sub(1).filter(|&column| column < self.shown.len());
        self.by_name(name)?.or_else(by_position).ok_or_else(|| self.not_found(name))
    }

    /// The columns of lists such as `a,b`. A name that has a comma in it is tried whole first.
    pub fn find_all(&self, lists: &[String]) -> Result<Vec<usize>> {
        let mut columns = indexmap::IndexSet::new();
        for list in lists {
            if let Some(column) = self.by_name(list)? {
                columns.insert(column);
                continue;
            }
            for name in list.split(',') {
                columns.insert(self.find(name)?);
            }
        }
        Ok(columns.into_iter().collect())
    }

    /// The error for a name that no column has, with the nearest that one does.
    pub fn not_found(&self, name: &str) -> Error {
        let likeness =
            |shown: &&String| strsim::normalized_damerau_levenshtein(&fold(shown), &fold(name));
        let nearest = self.shown.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let count = self.shown.len();
        let advice = match nearest {
            _ if !self.has_header => {
                format!("it has no header, so name a column by its position, 1 to {count}")
            }
            Some(nearest) if likeness(&nearest) >= 0.4 => format!("did you mean {nearest:?}?"),
            _ if count > 12 => {
                format!("the first of its {count} columns are {:?}", &self.shown[..12])
            }
            _ => format!("its columns are {:?}", self.shown),
        };
        Error::NoColumn { name: name.into(), advice }
    }
}
