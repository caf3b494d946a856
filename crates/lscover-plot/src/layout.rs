//! Laying a figure out, as SVG.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::Error;
use crate::figure::{Axis, Figure, Mark, Panel, Point, Style};
use crate::marks::{Canvas, Pen, swatch};
use crate::scale::Scale;
use crate::text::{CHARACTER, INK, LINE, TEXT, fitted, font, two_lines, units};

/// The least width, in letters' sizes, that leaves room for a panel's axes and names.
const LEAST_WIDTH: f64 = 16.0;

impl Figure {
    /// Fails unless a figure can be drawn at this width and font size, both in points.
    pub fn check_size(width: f64, font_size: f64) -> Result<(), Error> {
        if font_size > 0.0 && (LEAST_WIDTH..=1000.0).contains(&(width / font_size)) {
            return Ok(());
        }
        Err(Error(format!(
            "expected a width of {LEAST_WIDTH} to 1000 times the font size, found {width:.0} pt and {font_size} pt"
        )))
    }

    /// The figure as an SVG document.
    pub fn svg(&self) -> Result<String, Error> {
        Self::check_size(self.width, self.font_size)?;
        // It is laid out at one type size, and then scaled as a whole.
        let zoom = self.font_size / TEXT;
        let width = self.width / zoom;
        let columns = self.columns.max(1);
        let rows = self.panels.len().div_ceil(columns).max(1);
        let panel_size = (width / columns as f64, width / columns as f64 * self.aspect);
        let legend = self.legend(width);
        let panels_height = panel_size.1 * rows as f64;
        let height = (panels_height + LINE * legend.len() as f64 + 4.0).ceil();
        let size = (units(width) as u32, units(height) as u32);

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
                draw_legend_row(
                    &canvas,
                    entries,
                    width,
                    panels_height + LINE * (row as f64 + 0.5),
                )?;
            }
            canvas.present()?;
        }
        let in_units = format!(r#"width="{}" height="{}""#, size.0, size.1);
        Ok(svg.replacen(
            &in_units,
            &format!(r#"width="{:.2}pt" height="{:.2}pt""#, self.width, height * zoom),
            1,
        ))
    }

    /// The first mark of each label, series before references, in rows that fit the figure.
    fn legend(&self, width: f64) -> Vec<Vec<&Mark>> {
        let mut rows: Vec<Vec<&Mark>> = Vec::new();
        let mut marks: Vec<&Mark> = self.panels.iter().flat_map(|panel| &panel.marks).collect();
        marks.sort_by_key(|mark| mark.style == Style::NEUTRAL);
        for mark in marks {
            if mark.label.is_empty() || rows.iter().flatten().any(|other| other.label == mark.label)
            {
                continue;
            }
            match rows.last_mut() {
                Some(row) if row_width(row) + row_width(&[mark]) <= width => row.push(mark),
                _ => rows.push(vec![mark]),
            }
        }
        rows
    }
}

fn row_width(marks: &[&Mark]) -> f64 {
    marks.iter().map(|mark| 36.0 + 0.9 * CHARACTER * mark.label.chars().count() as f64).sum()
}

fn draw_legend_row(
    canvas: &Canvas<'_>,
    marks: &[&Mark],
    width: f64,
    middle: f64,
) -> Result<(), Error> {
    let unit_range = Scale::new(&Axis::new("").between(0.0, 1.0), [].into_iter(), true, 0);
    let mut left = ((width - row_width(marks)) / 2.0).max(0.0) + 6.0;
    for &mark in marks {
        let to_pixel = |(x, y): Point| (units(left + 22.0 * x), units(middle + 3.5 - 7.0 * y));
        let pen = Pen { canvas, x: &unit_range, y: &unit_range, to_pixel: &to_pixel };
        pen.draw(&swatch(&mark.shape), mark.style)?;
        let style = font(TEXT).pos(Pos::new(HPos::Left, VPos::Center));
        canvas.draw_text(
            &fitted(&mark.label, width - 36.0),
            &style,
            (units(left + 25.0), units(middle)),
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
    let extent = panel.extent();
    let y = Scale::new(&panel.y, extent.iter().map(|point| point.1), true, 0);
    let top = if panel.title.is_empty() { 6.0 } else { 16.0 };
    // The name is centred on the axis, which lies above the panel's middle.
    let name_room = height - 24.0 + top - 4.0;
    let (name, rest_of_name) = two_lines(&panel.y.label, name_room);
    let title_room = if name.is_empty() { 0.0 } else { LINE }
        + if rest_of_name.is_empty() { 0.0 } else { TEXT + 1.0 };
    let left = (title_room + 7.0 + CHARACTER * y.longest_label().max(4) as f64).min(0.6 * width);
    let x = Scale::new(
        &panel.x,
        extent.iter().map(|point| point.0),
        false,
        (((width - left) / CHARACTER) as usize).saturating_sub(3),
    );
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
        .y_desc(fitted(name, name_room))
        .draw()?;
    if !rest_of_name.is_empty() {
        let upright =
            font(TEXT).transform(FontTransform::Rotate270).pos(Pos::new(HPos::Center, VPos::Top));
        let at = (units(TEXT + 4.0), units(top.midpoint(height - 28.0)));
        area.draw_text(&fitted(rest_of_name, name_room), &upright, at)?;
    }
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
