//! The cells of a sheet, written as text that keeps their types.

use std::fmt::Write;
use std::ops::Range;

use calamine::{Data, Dimensions};

use crate::cell::STORED;

/// The rows and columns of a sheet.
const SIZE: (u32, u32) = (1 << 20, 1 << 14);
/// Merged ranges cost a file nothing, and may not multiply its cells beyond this.
const MAX_FILLED: usize = 10_000_000;

#[derive(Default)]
pub(crate) struct Grid {
    /// The row and column of each cell, and where its text is.
    cells: Vec<((u32, u32), Range<usize>)>,
    text: String,
}

impl Grid {
    pub fn add(&mut self, position: (u32, u32), value: &Data) {
        let (start, text) = (self.text.len(), &mut self.text);
        // Writing to a string cannot fail.
        let _ = match value {
            Data::Empty => return,
            Data::Int(number) => write!(text, "{STORED}{number}"),
            Data::Float(number) => write!(text, "{STORED}{number}"),
            Data::Bool(truth) => write!(text, "{truth}"),
            Data::Error(_) => write!(text, "\"\""),
            Data::DateTime(span) if span.is_duration() => {
                write!(text, "{STORED}{}", (span.as_f64() * 86_400e3).round() / 1e3)
            }
            Data::DateTime(moment) => match moment.as_datetime() {
                Some(at) if (0.0..1.0).contains(&moment.as_f64()) => write!(text, "{}", at.time()),
                Some(at) => write!(text, "{}", at.to_string().trim_end_matches(" 00:00:00")),
                None => Ok(()),
            },
            Data::String(words) | Data::DateTimeIso(words) | Data::DurationIso(words) => {
                let words = words.replace(['\t', '\r', '\n', STORED], " ").replace('"', "\"\"");
                write!(text, "\"{words}\"")
            }
        };
        self.cells.push((position, start..self.text.len()));
    }

    /// A line for each row, with tabs between the cells. A merged cell is on each of its rows, and
    /// in its first column only, so that a title across the table does not look like a header.
    pub fn into_text(mut self, merged: &[Dimensions]) -> Result<Vec<u8>, &'static str> {
        self.cells.sort_by_key(|(position, _)| *position);
        let last_row = self.cells.last().map_or(0, |((row, _), _)| *row);
        if self.cells.iter().any(|((row, column), _)| *row >= SIZE.0 || *column >= SIZE.1) {
            return Err("a cell is out of place");
        }
        let mut filled = Vec::new();
        let find = |position| self.cells.binary_search_by_key(&position, |(at, _)| *at).ok();
        let is_blank =
            |found: usize| matches!(&self.text[self.cells[found].1.clone()], "" | "\"\"");
        for &Dimensions { start: (top, left), end: (bottom, _) } in merged {
            if let Some(found) = find((top, left)) {
                // Some programs write ranges that overlap, so one ends at the next filled cell.
                let rows = top + 1..=bottom.min(last_row);
                let rows = rows.take_while(|&row| find((row, left)).is_none_or(is_blank));
                filled.extend(rows.map(|row| ((row, left), self.cells[found].1.clone())));
            }
            if filled.len() > MAX_FILLED {
                return Err("its merged ranges hold over ten million cells");
            }
        }
        // A merged value prevails over the blank cells that it hides.
        self.cells.splice(..0, filled);
        self.cells.sort_by_key(|(position, _)| *position);
        self.cells.dedup_by_key(|(position, _)| *position);

        let (mut text, mut at) = (String::new(), (0, 0));
        for ((row, column), span) in self.cells {
            for _ in at.0..row {
                // The tab keeps an empty row from being a blank line, which is never a row.
                text += if text.ends_with('\n') { "\t\n" } else { "\n" };
            }
            text.extend((if row > at.0 { 0 } else { at.1 }..column).map(|_| '\t'));
            text += &self.text[span];
            at = (row, column);
        }
        Ok(text.into_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merged_range_ends_at_the_next_filled_cell() {
        let mut grid = Grid::default();
        for (row, label) in [(0, "a"), (1, ""), (2, "b"), (4, "c")] {
            grid.add((row, 0), &Data::String(label.into()));
        }
        let merged = [Dimensions::new((0, 0), (3, 0)), Dimensions::new((2, 0), (4, 0))];
        let text = String::from_utf8(grid.into_text(&merged).unwrap()).unwrap();
        assert_eq!(text.replace('"', ""), "a\na\nb\nb\nc");
    }
}
