//! One look for every figure, as SVG, PNG and PDF.
//!
//! A [`Figure`] is plain data. The colours are Okabe and Ito's, which colour-blind readers can tell
//! apart, and each has its own marker and dash. The legend sits below the panels, clear of the data. Points
//! that are not finite are left out, but for a curve's infinite values.
//!
//! ```
//! use lscover_plot::{Axis, Figure, Panel, Shape, Style};
//!
//! let mut panel = Panel::new("", Axis::new("N"), Axis::new("cost < 1"));
//! panel.add(Shape::Line(vec![(1.0, 2.0), (2.0, f64::INFINITY)]), Style::series(0), "mirror");
//! assert!(Figure::new(vec![panel]).svg()?.contains("cost &lt; 1"));
//! # Ok::<(), lscover_plot::Error>(())
//! ```

mod error;
mod figure;
mod image;
mod layout;
mod marker;
mod marks;
mod pdf;
mod scale;
mod text;

pub use error::Error;
pub use figure::{Axis, Figure, Panel, Point, Shape, Style};
pub use image::ImageFormat;
