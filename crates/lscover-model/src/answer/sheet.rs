//! A table of answers, for a front end to write out.

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// NaN where there is no value.
    Numbers(Vec<f64>),
    /// Empty where there is nothing to say.
    Text(Vec<String>),
}

/// One row for each new row. docs/command.md describes the columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    /// The number of rows.
    pub rows: usize,
    /// Each column's name and cells. No two names are the same.
    pub columns: Vec<(String, Cells)>,
}

impl Answers {
    /// The numbers in the column of this name.
    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find_map(|(own, cells)| match cells {
            Cells::Numbers(numbers) if own == name => Some(&numbers[..]),
            _ => None,
        })
    }

    pub(crate) fn add_numbers(&mut self, name: String, numbers: impl IntoIterator<Item = f64>) {
        self.columns.push((name, Cells::Numbers(numbers.into_iter().collect())));
    }

    /// Adds the rows of a later batch.
    pub fn append(&mut self, later: Self) {
        if self.columns.is_empty() {
            *self = later;
            return;
        }
        self.rows += later.rows;
        for ((_, own), (_, later)) in self.columns.iter_mut().zip(later.columns) {
            match (own, later) {
                (Cells::Numbers(own), Cells::Numbers(later)) => own.extend(later),
                (Cells::Text(own), Cells::Text(later)) => own.extend(later),
                _ => unreachable!("every batch has the same columns"),
            }
        }
    }
}
