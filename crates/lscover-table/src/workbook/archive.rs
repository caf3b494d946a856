//! What a workbook's zip archive says, and the workbook library does not look at.

use std::error::Error;
use std::io::{self, BufReader, Cursor};

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::error::Problem;

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Xlsx,
    Xlsb,
    Ods,
}

fn open(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, Problem> {
    ZipArchive::new(Cursor::new(bytes)).map_err(damaged)
}

pub(super) fn damaged(error: impl ToString) -> Problem {
    Problem::damaged("a workbook", error)
}

pub(super) fn format(bytes: &[u8]) -> Result<Format, Problem> {
    let archive = open(bytes)?;
    let has = |name| archive.index_for_name(name).is_some();
    match () {
        () if has("xl/workbook.bin") => Ok(Format::Xlsb),
        () if has("[Content_Types].xml") || has("xl/workbook.xml") => Ok(Format::Xlsx),
        () if has("content.xml") => Ok(Format::Ods),
        () => Err(Problem::Format("a zip archive; unpack it first")),
    }
}

/// Checksums are only compared at the end of a member, which a reader of its cells never reaches.
pub(super) fn verify(bytes: &[u8]) -> Result<(), Problem> {
    let mut archive = open(bytes)?;
    for index in 0..archive.len() {
        let mut member = archive.by_index(index).map_err(damaged)?;
        io::copy(&mut member, &mut io::sink()).map_err(damaged)?;
    }
    Ok(())
}

/// The ranges that span several rows in the sheet at this position.
pub(crate) fn merged_in_ods(bytes: &[u8], sheet: usize) -> Result<Vec<Dimensions>, Box<dyn Error>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(archive.by_name("content.xml")?));
    let count = |element: &BytesStart<'_>, name: &str| -> Result<u32, Box<dyn Error>> {
        Ok(element.try_get_attribute(name)?.map_or(Ok(1), |found| found.value.parse())?)
    };
    let (mut buffer, mut merged, mut sheets) = (Vec::new(), Vec::new(), 0);
    let (mut row, mut next_row, mut column) = (0_u32, 0_u32, 0_u32);
    loop {
        buffer.clear();
        let element = match xml.read_event_into(&mut buffer)? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return Ok(merged),
            _ => continue,
        };
        match element.name().0 {
            "table:table" => sheets += 1,
            _ if sheets != sheet + 1 => {}
            "table:table-row" => {
                (row, column) = (next_row, 0);
                next_row = row.saturating_add(count(&element, "table:number-rows-repeated")?);
            }
            "table:table-cell" | "table:covered-table-cell" => {
                if let rows @ 2.. = count(&element, "table:number-rows-spanned")? {
                    let bottom = row.saturating_add(rows - 1);
                    merged.push(Dimensions::new((row, column), (bottom, column)));
                }
                column = column.saturating_add(count(&element, "table:number-columns-repeated")?);
            }
            _ => {}
        }
    }
}
