//! Figures and LaTeX tables, made from the CSVs in a folder of results and from nothing else.

mod latex;
mod marks;
mod measure;
mod plane;
mod study;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use lscover_output::OutputFile;
use lscover_plot::{Figure, ImageFormat};
use rayon::prelude::*;

use crate::tables::{Slice, Table, figure_files, read_plans};

/// A width and a font size in points, which replace each figure's own.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub width: Option<f64>,
    pub font_size: Option<f64>,
}

/// The least width of a panel, in font sizes; names along its side need more.
const PANEL_WIDTH: f64 = 19.0;
const NAMED_PANEL_WIDTH: f64 = 30.0;
/// The points of a page's height that are left beside a legend and a caption. Panels are flattened
/// to fit in them, down to this many font sizes.
const PAGE_HEIGHT: f64 = 440.0;
const PANEL_HEIGHT: f64 = 14.0;

impl Size {
    /// Stacks the panels so that each keeps room for its words.
    fn apply(self, figure: Figure) -> Result<Figure> {
        let (width, font_size) =
            (self.width.unwrap_or(figure.width), self.font_size.unwrap_or(figure.font_size));
        Figure::check_size(width, font_size)?;
        let names = figure.panels.iter().map(|panel| panel.y.categories.len()).max().unwrap_or(0);
        let (room, least) =
            (width / font_size, if names > 0 { NAMED_PANEL_WIDTH } else { PANEL_WIDTH });
        let columns = figure.columns.min((room / least) as usize).max(1);
        // Heights are in font sizes: a line for each name, or else a box that is wider than high.
        let panel_width = room / columns as f64;
        let share_of_page = PAGE_HEIGHT / font_size / figure.panels.len().div_ceil(columns) as f64;
        let box_height = (11.0 + 0.38 * panel_width).min(share_of_page.max(PANEL_HEIGHT));
        let height = if names > 0 { 1.5 * (4.5 + names as f64) } else { box_height };
        Ok(Figure { width, font_size, columns, aspect: height / panel_width, ..figure })
    }
}

/// Draws the figures of the results in `folder`, and returns how many there are.
pub fn redraw(folder: &Path, size: Size) -> Result<usize> {
    let mut figures = Vec::new();
    for plan in read_plans(folder)? {
        let size = Size {
            width: size.width.or(plan.width.map(|width| width.0)),
            font_size: size.font_size.or(plan.font_size.map(|size| size.0)),
        };
        let marks = marks::Marks::read(folder, &plan)?;
        figures.push((plan.name.clone(), size.apply(study::figure(&marks))?, latex::table(&marks)));
    }
    if folder.join(Slice::FILE).exists() {
        for (name, figure) in plane::figures(folder)? {
            figures.push((name, size.apply(figure)?, None));
        }
    }
    figures.par_iter().try_for_each(|(name, figure, table)| {
        figure_files(name).par_iter().map(|file| folder.join(file)).try_for_each(
            |path| -> Result<()> {
                let image =
                    ImageFormat::of(&path).map(|format| figure.render(format)).transpose()?;
                let bytes = image.as_deref().or(table.as_deref().map(str::as_bytes));
                Ok(bytes.map_or(Ok(()), |bytes| OutputFile::save(&path, bytes))?)
            },
        )
    })?;
    Ok(figures.len())
}

/// Redraws `folder` and the folders in it.
pub fn redraw_all(folder: &Path, size: Size) -> Result<()> {
    let entries = std::fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let folders: Vec<_> =
        entries.flatten().map(|entry| entry.path()).chain([folder.into()]).collect();
    let drawn: usize = folders.par_iter().map(|folder| redraw(folder, size)).sum::<Result<_>>()?;
    ensure!(drawn > 0, "{} holds no results to draw", folder.display());
    Ok(())
}
