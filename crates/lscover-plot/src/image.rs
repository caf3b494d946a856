//! A figure as a file of SVG, PNG or PDF.

use std::path::Path;

use resvg::{tiny_skia, usvg};

use crate::error::Error;
use crate::figure::Figure;

const DOTS_PER_INCH: f64 = 300.0;

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// Vector graphics, with text as text.
    Svg,
    /// Pixels, at 300 dots an inch.
    Png,
    /// Vector graphics for a paper, with text as outlines.
    Pdf,
}

impl ImageFormat {
    /// The format that a file's extension names, if it names one.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "svg" => Some(Self::Svg),
            "png" => Some(Self::Png),
            "pdf" => Some(Self::Pdf),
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
        if format == ImageFormat::Pdf {
            return Ok(crate::pdf::document(&tree));
        }
        let zoom = (self.width / 72.0 * DOTS_PER_INCH) as f32 / tree.size().width();
        let size = tree.size().scale_by(zoom).map(|size| size.to_int_size());
        let pixmap = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
        let mut pixmap = pixmap.ok_or_else(|| Error("it has no area".into()))?;
        pixmap.fill(tiny_skia::Color::WHITE);
        resvg::render(&tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut pixmap.as_mut());
        pixmap.encode_png().map_err(|error| Error(error.to_string()))
    }
}
