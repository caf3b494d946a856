//! Laying a figure out, and writing it as SVG or PNG.

use std::path::Path;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::{tiny_skia, usvg};

use crate::figure::Mark;
use crate::marks::{Canvas, INK, Pen, swatch};
use crate::scale::Scale;
use crate::{Axis, Figure, Panel, Point, Style};

/// The backend's whole-number coordinates to a typographic point.
pub(crate) const UNIT: f64 = 10.0;
/// The figure's width in points: the text width of a journal page.
const WIDTH: f64 = 480.0;
const DOTS_PER_INCH: f64 = 300.0;
const FONT: &str = "DejaVu Sans, Verdana, sans-serif";
/// The type size, and the mean width of a character at it.
const TEXT: f64 = 7.5;
const CHARACTER: f64 = 4.5;
const LINE: f64 = 12.0;

/// A figure could not be drawn.
#[derive(Debug, thiserror::Error)]
#[error("cannot draw the figure: {0}")]
pub struct Error(String);

impl<E: std::error::Error + Send + Sync> From<DrawingAreaErrorKind<E>> for Error {
    fn from(error: DrawingAreaErrorKind<E>) -> Self {
        Self(error.to_string())
    }
}

impl From<contour::Error> for Error {
    fn from(error: contour::Error) -> Self {
        Self(error.to_string())
    }
}

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// Vector graphics, with text as text.
    Svg,
    /// Pixels, at 300 dots an inch.
    Png,
}

impl ImageFormat {
    /// The format that a file's extension names, if it names one.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "svg" => Some(Self::Svg),
            "png" => Some(Self::Png),
            _ => None,
        }
    }
}

/// DejaVu Sans for all text, so that no system font is needed.
struct BundledFont;

impl usvg::FontResolver for BundledFont {
    fn select_font(&self, _: &usvg::Font) -> Option<usvg::FontKey> {
        Some(usvg::FontKey(0))
    }

    fn select_fallback(
        &self,
        _: char,
        _: &usvg::Font,
        _: &[usvg::FontKey],
    ) -> Option<usvg::FontKey> {
        None
    }

    fn load(&self, _: usvg::FontKey) -> Option<usvg::FontData> {
        Some(usvg::FontData::new(dejavu::sans::regular(), 0))
    }
}

fn units(points: f64) -> i32 {
    (points * UNIT) as i32
}

fn font(size: f64) -> TextStyle<'static> {
    // The SVG backend divides every size by 1.24.
    (FONT, size * UNIT * 1.24).into_font().color(&INK)
}

/// Text cut to `room` points, without the characters that XML forbids. The backend escapes the rest.
fn fitted(text: &str, room: f64) -> String {
    let most = (room / (0.9 * CHARACTER)) as usize;
    let clean = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    if clean.chars().count() <= most {
        clean
    } else {
        clean.chars().take(most.saturating_sub(1)).chain(['…']).collect()
    }
}

impl Figure {
    /// The bytes of an image file.
    pub fn render(&self, format: ImageFormat) -> Result<Vec<u8>, Error> {
        let svg = self.svg()?;
        if format == ImageFormat::Svg {
            return Ok(svg.into_bytes());
        }
        let resolvers = usvg::Resolvers { font: &BundledFont, ..Default::default() };
        let tree = usvg::Tree::from_str(&svg, &usvg::Options::default(), &resolvers)
            .map_err(|error| Error(error.to_string()))?;
        let zoom = (WIDTH / 72.0 * DOTS_PER_INCH) as f32 / tree.size().width();
        let size = tree.size().scale_by(zoom).map(|size| size.to_int_size());
        let pixmap = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
        let mut pixmap = pixmap.ok_or_else(|| Error("it has no area".into()))?;
        pixmap.fill(tiny_skia::Color::WHITE);
        resvg::render(&tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut pixmap.as_mut());
        pixmap.encode_png().map_err(|error| Error(error.to_string()))
    }

    /// The figure as an SVG document.
    pub fn svg(&self) -> Result<String, Error> {
        let columns = self.columns.max(1);
        let rows = self.panels.len().div_ceil(columns).max(1);
        let panel_size = (WIDTH / columns as f64, WIDTH / columns as f64 * self.aspect);
        let legend = self.legend();
        let panels_height = panel_size.1 * rows as f64;
        let height = (panels_height + LINE * legend.len() as f64 + 4.0).ceil();
        let size = (units(WIDTH) as u32, units(height) as u32);

        let mut svg = String::new();
        {
            let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            canvas.fill(&WHITE)?;
            let areas =
                canvas.split_vertically(units(panels_height)).0.split_evenly((rows, columns));
            for (panel, area) in self.panels.iter().zip(&areas) {
                draw_panel(&canvas, area, panel, panel_size)?;
            }
            for (row, entries) in legend.iter().enumerate() {
                draw_legend_row(&canvas, entries, panels_height + LINE * (row as f64 + 0.5))?;
            }
            canvas.present()?;
        }
        let in_units = format!(r#"width="{}" height="{}""#, size.0, size.1);
        Ok(svg.replacen(&in_units, &format!(r#"width="{WIDTH}pt" height="{height}pt""#), 1))
    }

    /// The first mark of each label, series before references, in rows that fit the figure.
    fn legend(&self) -> Vec<Vec<&Mark>> {
        let mut rows: Vec<Vec<&Mark>> = Vec::new();
        let mut marks: Vec<&Mark> = self.panels.iter().flat_map(|panel| &panel.marks).collect();
        marks.sort_by_key(|mark| mark.style == Style::NEUTRAL);
        for mark in marks {
            if mark.label.is_empty() || rows.iter().flatten().any(|other| other.label == mark.label)
            {
                continue;
            }
            match rows.last_mut() {
                Some(row) if row_width(row) + row_width(&[mark]) <= WIDTH => row.push(mark),
                _ => rows.push(vec![mark]),
            }
        }
        rows
    }
}

fn row_width(marks: &[&Mark]) -> f64 {
    marks.iter().map(|mark| 30.0 + 0.9 * CHARACTER * mark.label.chars().count() as f64).sum()
}

fn draw_legend_row(canvas: &Canvas<'_>, marks: &[&Mark], middle: f64) -> Result<(), Error> {
    let unit_range = Scale::new(&Axis::new("").between(0.0, 1.0), [].into_iter(), true, 0);
    let mut left = ((WIDTH - row_width(marks)) / 2.0).max(0.0) + 6.0;
    for &mark in marks {
        let to_pixel = |(x, y): Point| (units(left + 14.0 * x), units(middle + 3.5 - 7.0 * y));
        let pen = Pen { canvas, x: &unit_range, y: &unit_range, to_pixel: &to_pixel };
        pen.draw(&swatch(&mark.shape), mark.style)?;
        let style = font(TEXT).pos(Pos::new(HPos::Left, VPos::Center));
        canvas.draw_text(
            &fitted(&mark.label, WIDTH - 30.0),
            &style,
            (units(left + 18.0), units(middle)),
        )?;
        left += row_width(&[mark]);
    }
    Ok(())
}

fn draw_panel(
    canvas: &Canvas<'_>,
    area: &Canvas<'_>,
    panel: &Panel,
    (width, height): (f64, f64),
) -> Result<(), Error> {
    let extent: Vec<Point> = panel.marks.iter().flat_map(|mark| mark.shape.extent()).collect();
    let y = Scale::new(&panel.y, extent.iter().map(|point| point.1), true, 0);
    let title_room = if panel.y.label.is_empty() { 0.0 } else { LINE };
    let left = (title_room + 7.0 + CHARACTER * y.longest_label().max(4) as f64).min(width / 2.0);
    let x = Scale::new(
        &panel.x,
        extent.iter().map(|point| point.0),
        false,
        ((width - left) / CHARACTER) as usize - 3,
    );
    let top = if panel.title.is_empty() { 6.0 } else { 16.0 };
    let mut chart = ChartBuilder::on(area)
        .margin_top(units(top))
        .margin_right(units(10.0))
        .margin_left(units(3.0))
        .margin_bottom(units(4.0))
        .x_label_area_size(units(24.0))
        .y_label_area_size(units(left))
        .build_cartesian_2d(x.clone(), y.clone())?;
    chart
        .configure_mesh()
        .bold_line_style(RGBColor(232, 232, 232).stroke_width(units(0.4) as u32))
        .axis_style(INK.stroke_width(units(0.6) as u32))
        .set_all_tick_mark_size(units(2.0))
        .y_label_formatter(&|&value| fitted(&y.label(value), left - title_room))
        .label_style(font(TEXT - 0.5))
        .axis_desc_style(font(TEXT))
        .x_desc(fitted(&panel.x.label, width - 20.0))
        .y_desc(fitted(&panel.y.label, height - 10.0))
        .draw()?;
    let centred = font(TEXT + 0.5).pos(Pos::new(HPos::Center, VPos::Center));
    if !panel.title.is_empty() {
        let shift = if panel.title.chars().count() as f64 * CHARACTER < width - left {
            left - 7.0
        } else {
            0.0
        };
        area.draw_text(
            &fitted(&panel.title, width - 10.0),
            &centred,
            (units((width + shift) / 2.0), units(9.0)),
        )?;
    }
    let pen = Pen { canvas, x: &x, y: &y, to_pixel: &|point| chart.backend_coord(&point) };
    panel.marks.iter().try_for_each(|mark| pen.draw(&mark.shape, mark.style))
}
