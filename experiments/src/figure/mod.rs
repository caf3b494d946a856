//! Figures, drawn from the CSVs in a folder of results and from nothing else.

mod plan;
mod plane;
mod records;
mod study;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use lscover_output::OutputFile;
use lscover_plot::{Figure, ImageFormat};
pub use plan::{Measure, Plan};
pub use plane::PLANE_FIGURES;
use rayon::prelude::*;

pub fn file_names(name: &str) -> [String; 2] {
    ["svg", "png"].map(|extension| format!("{name}.{extension}"))
}

/// Draws the figures of the results in `folder`, and returns how many there are.
pub fn redraw(folder: &Path) -> Result<usize> {
    let mut figures: Vec<(String, Figure)> = Vec::new();
    if folder.join("figures.csv").exists() {
        figures.extend(study::figures(folder)?);
    }
    if folder.join("slices.csv").exists() {
        figures.extend(plane::figures(folder)?);
    }
    figures.par_iter().try_for_each(|(name, figure)| -> Result<()> {
        for (file, format) in file_names(name).iter().zip([ImageFormat::Svg, ImageFormat::Png]) {
            OutputFile::save(&folder.join(file), &figure.render(format)?)?;
        }
        Ok(())
    })?;
    Ok(figures.len())
}

/// Redraws `folder` and the folders in it.
pub fn redraw_all(folder: &Path) -> Result<()> {
    let entries = std::fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let folders: Vec<_> =
        entries.flatten().map(|entry| entry.path()).chain([folder.into()]).collect();
    let drawn: usize = folders.par_iter().map(|folder| redraw(folder)).sum::<Result<_>>()?;
    ensure!(drawn > 0, "{} holds no results to draw", folder.display());
    Ok(())
}
