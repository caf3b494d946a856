//! What a figure shows.

/// A position in the data's coordinates.
pub type Point = (f64, f64);

/// Panels in a grid, above one legend.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The panels, row by row.
    pub panels: Vec<Panel>,
    /// Panels in a row.
    pub columns: usize,
    /// A panel's height over its width.
    pub aspect: f64,
    /// The whole figure's width, in points.
    pub width: f64,
    /// The size of its type, in points. Lines and markers scale with it.
    pub font_size: f64,
}

impl Figure {
    /// The text width of a journal page, in points.
    pub const WIDTH: f64 = 480.0;
    /// A type size that suits it.
    pub const FONT_SIZE: f64 = 7.5;

    /// Lays the panels out in up to three columns.
    pub fn new(panels: Vec<Panel>) -> Self {
        let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
        let aspect = if columns == 1 { 0.55 } else { 0.85 };
        Self { panels, columns, aspect, width: Self::WIDTH, font_size: Self::FONT_SIZE }
    }
}

/// One pair of axes, and what is drawn on them.
#[derive(Clone, Debug)]
pub struct Panel {
    /// Shown above the axes, unless empty.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    pub(crate) marks: Vec<Mark>,
    /// Points of other panels that the axes must also cover.
    shared: Vec<Point>,
}

#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub shape: Shape,
    pub style: Style,
    pub label: String,
}

impl Panel {
    /// An empty panel.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, marks: Vec::new(), shared: Vec::new() }
    }

    /// Draws a shape above the earlier ones. Its label goes in the legend, unless empty.
    pub fn add(&mut self, shape: Shape, style: Style, label: impl Into<String>) {
        self.marks.push(Mark { shape, style, label: label.into() });
    }

    /// Gives the panels the same ranges, so that they can be compared by eye.
    pub fn share_axes(panels: &mut [Self]) {
        let all: Vec<Point> = panels.iter().flat_map(Self::extent).collect();
        panels.iter_mut().for_each(|panel| panel.shared.clone_from(&all));
    }

    pub(crate) fn extent(&self) -> Vec<Point> {
        let own = self.marks.iter().flat_map(|mark| mark.shape.extent());
        own.chain(self.shared.iter().copied()).collect()
    }
}

/// An axis: linear and fitted to the data, unless told otherwise.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    /// What it measures.
    pub label: String,
    /// Whether it is logarithmic.
    pub log: bool,
    /// Its ends.
    pub range: Option<(f64, f64)>,
    /// The values to label, in increasing order; round numbers if there are none.
    pub ticks: Vec<f64>,
    /// Names for the positions 0, 1, 2…, which run downward on a vertical axis.
    pub categories: Vec<String>,
}

impl Axis {
    /// A linear axis.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// The axis with these ends.
    #[must_use]
    pub fn between(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }
}

/// Something to draw.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A solid line.
    Line(Vec<Point>),
    /// A line in the style's own dash, with its marker at each point, or at some if there are many.
    /// An infinite value is marked at the top edge.
    Curve(Vec<Point>),
    /// Small words, each just above its point.
    Notes(Vec<(Point, String)>),
    /// A dashed line.
    Dashed(Vec<Point>),
    /// Small dots, for data.
    Dots(Vec<Point>),
    /// The style's marker, for estimates.
    Markers(Vec<Point>),
    /// A shaded band through `(x, low, high)`.
    Band(Vec<(f64, f64, f64)>),
    /// Separate segments, for error bars.
    Segments(Vec<[Point; 2]>),
    /// A dashed line across the panel at this `x`.
    Vertical(f64),
    /// A dashed line across the panel at this `y`.
    Horizontal(f64),
    /// A shaded and outlined set, given on a grid that covers the panel, whose axes need ranges.
    /// It is left open where it meets the frame.
    Region {
        /// Whether the centre of each cell is in the set, row by row from the bottom.
        inside: Vec<bool>,
        /// Cells in a row.
        columns: usize,
    },
}

/// A colour, a marker and a dash. The first [`Self::MARKERS`] differ in marker, and so in grey.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style(pub(crate) Option<usize>);

impl Style {
    /// Dark grey, for data and reference lines.
    pub const NEUTRAL: Self = Self(None);

    /// How many series have colours of their own.
    pub const COLOURS: usize = 9;

    /// How many series have markers of their own.
    pub const MARKERS: usize = 40;

    /// The style of the series with this index.
    pub fn series(index: usize) -> Self {
        Self(Some(index))
    }
}

impl Shape {
    /// The points that the axes must cover; NaN for a coordinate that does not matter.
    pub(crate) fn extent(&self) -> Vec<Point> {
        match self {
            Self::Line(points)
            | Self::Curve(points)
            | Self::Dashed(points)
            | Self::Dots(points)
            | Self::Markers(points) => points.clone(),
            Self::Band(rows) => {
                rows.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]).collect()
            }
            Self::Segments(segments) => segments.concat(),
            Self::Vertical(x) => vec![(*x, f64::NAN)],
            Self::Horizontal(y) => vec![(f64::NAN, *y)],
            Self::Notes(_) | Self::Region { .. } => Vec::new(),
        }
    }
}
