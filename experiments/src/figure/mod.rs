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

/// Draws the figures of the results in `folder`, and returns how many there are.
pub fn redraw(folder: &Path, size: Size) -> Result<usize> {
    let resize = |own: Size| {
        let width = size.width.or(own.width).unwrap_or(Figure::WIDTH);
        let font_size = size.font_size.or(own.font_size).unwrap_or(Figure::FONT_SIZE);
        Figure::check_size(width, font_size).map(|()| (width, font_size))
    };
    let mut figures = Vec::new();
    for plan in read_plans(folder)? {
        let own = Size { width: plan.width.map(|w| w.0), font_size: plan.font_size.map(|s| s.0) };
        let marks = marks::Marks::read(folder, &plan)?;
        figures.push((
            plan.name.clone(),
            study::figure(&marks, resize(own)?),
            latex::table(&marks),
        ));
    }
    if folder.join(Slice::FILE).exists() {
        let (width, font_size) = resize(Size::default())?;
        let sized = |(name, figure)| (name, Figure { width, font_size, ..figure }, None);
        figures.extend(plane::figures(folder)?.into_iter().map(sized));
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
