//! A figure's paths as one page of PDF. Letters are outlines, so no font has to be embedded.

use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref};
use resvg::tiny_skia::{PathSegment, Point};
use resvg::usvg::{Group, Node, Paint, Path, Tree};

/// The SVG's pixels to a point.
const PIXEL: f32 = 72.0 / 96.0;

pub(crate) fn document(tree: &Tree) -> Vec<u8> {
    let (width, height) = (tree.size().width() * PIXEL, tree.size().height() * PIXEL);
    let mut page = Page { content: Content::new(), opacities: Vec::new() };
    page.content.transform([PIXEL, 0.0, 0.0, -PIXEL, 0.0, height]);
    page.group(tree.root(), 1.0);

    let [catalog, pages, only_page, stream] = [1, 2, 3, 4].map(Ref::new);
    let states = || (5..).map(Ref::new).zip(&page.opacities).enumerate();
    let mut pdf = Pdf::new();
    // The oldest with transparency, which every LaTeX includes without a warning.
    pdf.set_version(1, 4);
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([only_page]).count(1);
    {
        let mut only_page = pdf.page(only_page);
        only_page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(stream);
        let mut resources = only_page.resources();
        let mut names = resources.ext_g_states();
        for (index, (state, _)) in states() {
            names.pair(Name(state_name(index).as_bytes()), state);
        }
    }
    for (_, (state, &opacity)) in states() {
        pdf.ext_graphics(state).non_stroking_alpha(opacity).stroking_alpha(opacity);
    }
    let content = miniz_oxide::deflate::compress_to_vec_zlib(&page.content.finish(), 3);
    pdf.stream(stream, &content).filter(Filter::FlateDecode);
    pdf.finish()
}

fn state_name(index: usize) -> String {
    format!("opacity{index}")
}

struct Page {
    content: Content,
    opacities: Vec<f32>,
}

impl Page {
    /// A group that is not opaque holds one shape, so its opacity can pass to that.
    fn group(&mut self, group: &Group, opacity: f32) {
        let (t, opacity) = (group.transform(), opacity * group.opacity().get());
        self.content.save_state().transform([t.sx, t.ky, t.kx, t.sy, t.tx, t.ty]);
        for node in group.children() {
            match node {
                Node::Group(inner) => self.group(inner, opacity),
                Node::Text(text) => self.group(text.flattened(), opacity),
                Node::Path(path) => self.path(path, opacity),
                Node::Image(_) => {}
            }
        }
        self.content.restore_state();
    }

    fn path(&mut self, path: &Path, opacity: f32) {
        if let Some(fill) = path.fill() {
            let [red, green, blue] = self.ink(fill.paint(), opacity * fill.opacity().get());
            self.content.set_fill_rgb(red, green, blue);
            self.trace(path).fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            let [red, green, blue] = self.ink(stroke.paint(), opacity * stroke.opacity().get());
            self.content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width().get());
            self.trace(path).stroke();
        }
    }

    /// Sets the opacity, and returns the colour.
    fn ink(&mut self, paint: &Paint, opacity: f32) -> [f32; 3] {
        let index =
            self.opacities.iter().position(|&known| known == opacity).unwrap_or_else(|| {
                self.opacities.push(opacity);
                self.opacities.len() - 1
            });
        self.content.set_parameters(Name(state_name(index).as_bytes()));
        let Paint::Color(colour) = paint else { return [0.0; 3] };
        [colour.red, colour.green, colour.blue].map(|part| f32::from(part) / 255.0)
    }

    fn trace(&mut self, path: &Path) -> &mut Content {
        // A tenth of the backend's unit is far below what print shows, and keeps the file small.
        let short = |at: Point| [at.x, at.y].map(|value| (value * 10.0).round() / 10.0);
        let mut from = Point::zero();
        for segment in path.data().segments() {
            let between = |a: Point, b: Point| {
                Point::from_xy((a.x + 2.0 * b.x) / 3.0, (a.y + 2.0 * b.y) / 3.0)
            };
            let mut curve = |points: [Point; 3]| {
                let [a, b, c] = points.map(short);
                self.content.cubic_to(a[0], a[1], b[0], b[1], c[0], c[1]);
                points[2]
            };
            from = match segment {
                PathSegment::QuadTo(pull, to) => {
                    curve([between(from, pull), between(to, pull), to])
                }
                PathSegment::CubicTo(first, second, to) => curve([first, second, to]),
                PathSegment::MoveTo(to) => {
                    self.content.move_to(short(to)[0], short(to)[1]);
                    to
                }
                PathSegment::LineTo(to) => {
                    self.content.line_to(short(to)[0], short(to)[1]);
                    to
                }
                PathSegment::Close => {
                    self.content.close_path();
                    from
                }
            };
        }
        &mut self.content
    }
}
