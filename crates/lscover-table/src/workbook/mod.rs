//! A workbook's sheet as text, so that titles, headers and notes are found as in any other file.

mod archive;
mod grid;

use std::fs::File;
use std::io::{Cursor, Read, Seek};

use archive::{Format, damaged};
use calamine::{Data, Dimensions, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx};
use grid::Grid;

use crate::error::{Problem, guard};

pub(crate) struct Sheet {
    /// A line for each row, with tabs between the cells.
    pub text: Vec<u8>,
    pub name: String,
    /// The other visible sheets, if none was asked for.
    pub others: Vec<String>,
}

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub(crate) fn read(mut file: File, is_zip: bool, wanted: Option<&str>) -> Result<Sheet, Problem> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    guard("a workbook", || {
        let format = is_zip.then(|| archive::format(&bytes)).transpose()?;
        let mut workbook = open(&bytes, format).map_err(|error| match format {
            None => Problem::damaged("xls, which an encrypted workbook also looks like", error),
            Some(_) => damaged(error),
        })?;
        let all = workbook.sheets_metadata();
        let tables = all.iter().enumerate().filter(|(_, sheet)| {
            sheet.typ == SheetType::WorkSheet
                && (wanted.is_some() || sheet.visible == SheetVisible::Visible)
        });
        let mut sheets: Vec<String> = tables.clone().map(|(_, sheet)| sheet.name.clone()).collect();
        let is_wanted =
            |name: &str| wanted.is_none_or(|wanted| wanted.to_lowercase() == name.to_lowercase());
        let Some((position, sheet)) = tables.into_iter().find(|(_, sheet)| is_wanted(&sheet.name))
        else {
            return Err(Problem::NoSheet { name: wanted.unwrap_or_default().into(), sheets });
        };
        let name = sheet.name.clone();
        // Each of the three reads the whole sheet, and the cells take as long as the other two.
        let (grid, merged) = rayon::join(
            || cells(&mut workbook, &name).map_err(damaged),
            || {
                is_zip.then(|| archive::verify(&bytes)).transpose()?;
                merged(&bytes, format, (position, &name)).map_err(damaged)
            },
        );
        let (merged, grid) = (merged?, grid?);
        sheets.retain(|other| wanted.is_none() && *other != name);
        Ok(Sheet { text: grid.into_text(&merged).map_err(damaged)?, name, others: sheets })
    })
}

fn merged(
    bytes: &[u8],
    format: Option<Format>,
    (position, name): (usize, &str),
) -> Result<Vec<Dimensions>, Box<dyn std::error::Error>> {
    let file = Cursor::new(bytes);
    Ok(match format {
        None => Xls::new(file)?.merge_cells_by_sheet_name(name)?,
        Some(Format::Xlsx) => Xlsx::new(file)?.merge_cells_by_sheet_name(name)?,
        Some(Format::Xlsb) => Xlsb::new(file)?.merge_cells_by_sheet_name(name)?,
        Some(Format::Ods) => archive::merged_in_ods(bytes, position)?,
    })
}

fn open(bytes: &[u8], format: Option<Format>) -> Result<Workbook<'_>, calamine::Error> {
    let file = Cursor::new(bytes);
    Ok(match format {
        None => Sheets::Xls(Xls::new(file)?),
        Some(Format::Xlsx) => Sheets::Xlsx(Xlsx::new(file)?),
        Some(Format::Xlsb) => Sheets::Xlsb(Xlsb::new(file)?),
        Some(Format::Ods) => Sheets::Ods(Ods::new(file)?),
    })
}

fn cells(workbook: &mut Workbook<'_>, sheet: &str) -> Result<Grid, calamine::Error> {
    let mut grid = Grid::default();
    if let Sheets::Xlsx(workbook) = workbook {
        // Cell by cell: a whole range is dense, and one stray cell far away would fill the memory.
        let mut cells = workbook.worksheet_cells_reader(sheet)?;
        while let Some(cell) = cells.next_cell()? {
            grid.add(cell.get_position(), &Data::from(cell.get_value().clone()));
        }
    } else {
        let range = workbook.worksheet_range(sheet)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            grid.add((top + row as u32, left + column as u32), value);
        }
    }
    Ok(grid)
}
