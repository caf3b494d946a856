//! A sheet of an xlsx workbook as text, so that titles and headers are found as in any other file.

use std::fs::File;
use std::io::{BufReader, Write};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};

use crate::Problem;
use crate::error::guard;

/// The size of a sheet.
const LAST_CELL: (u32, u32) = (1 << 20, 1 << 14);

/// A line for each row, with tabs between the cells; the name of the sheet; and, if none
/// was asked for, those of the other visible ones.
pub(crate) fn to_text(
    file: File,
    wanted: Option<&str>,
) -> Result<(Vec<u8>, String, Vec<String>), Problem> {
    let damaged = |reason: String| Problem::Damaged { format: "xlsx", reason };
    guard("xlsx", || {
        let mut workbook = Xlsx::new(BufReader::new(file)).map_err(|e| damaged(e.to_string()))?;
        let all = workbook.sheets_metadata().iter();
        let visible =
            all.filter(|sheet| wanted.is_some() || sheet.visible == SheetVisible::Visible);
        let mut sheets: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
        let is_wanted =
            |sheet: &&String| wanted.is_none_or(|name| name.to_lowercase() == sheet.to_lowercase());
        let Some(sheet) = sheets.iter().find(is_wanted).cloned() else {
            return Err(Problem::NoSheet { name: wanted.unwrap_or_default().into(), sheets });
        };
        // Cell by cell: a whole range is dense, and one stray cell far away would fill the memory.
        let mut cells =
            workbook.worksheet_cells_reader(&sheet).map_err(|e| damaged(e.to_string()))?;
        let (mut text, mut at) = (Vec::new(), (0, 0));
        while let Some(cell) = cells.next_cell().map_err(|e| damaged(e.to_string()))? {
            let (row, column) = cell.get_position();
            if *cell.get_value() == DataRef::Empty {
                continue;
            }
            if (row, column) < at || row >= LAST_CELL.0 || column >= LAST_CELL.1 {
                return Err(damaged("a cell is out of place".into()));
            }
            text.extend((at.0..row).map(|_| b'\n'));
            text.extend((if row > at.0 { 0 } else { at.1 }..column).map(|_| b'\t'));
            at = (row, column);
            write_cell(&mut text, cell.get_value())?;
        }
        sheets.retain(|other| wanted.is_none() && *other != sheet);
        Ok((text, sheet, sheets))
    })
}

fn write_cell(text: &mut Vec<u8>, value: &DataRef<'_>) -> std::io::Result<()> {
    let mut words = |words: &str| {
        write!(text, "\"{}\"", words.replace(['\t', '\r', '\n'], " ").replace('"', "\"\""))
    };
    match value {
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => {
            words(value)
        }
        DataRef::SharedString(value) => words(value),
        DataRef::DateTime(value) => {
            words(&value.as_datetime().map_or(String::new(), |at| at.to_string()))
        }
        DataRef::Int(value) => write!(text, "{value}"),
        DataRef::Float(value) => write!(text, "{value}"),
        DataRef::Bool(value) => write!(text, "{value}"),
        DataRef::Error(error) => write!(text, "{error}"),
        DataRef::Empty => Ok(()),
    }
}
