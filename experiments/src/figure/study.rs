//! The figure of a plan: a panel for each measure and setting, and a series for each method.

use indexmap::IndexMap;
use lscover_plot::{Axis, Figure, Panel, Shape, Style};

use super::marks::{Mark, Marks};
use crate::study::Against;
use crate::trial::extent;

/// A figure with more panels than this shows the first ones.
const MAX_PANELS: usize = 48;
/// Series are moved apart by this share of the axis, so that their bars do not hide each other.
const DODGE: f64 = 0.011;
/// With at most this many points, a series is moved so, and has a tick at each.
const FEW_POINTS: usize = 12;

pub(super) fn figure(marks: &Marks<'_>) -> Figure {
    let plan = marks.plan;
    let mut panels = Vec::new();
    for measure in 0..plan.show.len() {
        let first = panels.len();
        for (title, own) in marks.panels.iter().take(MAX_PANELS - first) {
            let drawing = Drawing { all: marks, measure, title, marks: own };
            panels.push(match plan.against {
                Against::Method => drawing.by_method(),
                Against::Distribution => drawing.distribution(),
                Against::N
                | Against::Level
                | Against::Bin
                | Against::Area
                | Against::StripArea
                | Against::Parameter(_) => drawing.curves(),
            });
        }
        Panel::share_axes(&mut panels[first..]);
    }
    let mut figure = Figure::new(panels);
    if plan.show.len() > 1 && (2..=3).contains(&marks.panels.len()) {
        figure.columns = marks.panels.len();
    }
    figure
}

/// One panel.
struct Drawing<'a> {
    all: &'a Marks<'a>,
    /// Its position among the plan's.
    measure: usize,
    title: &'a str,
    marks: &'a [Mark],
}

impl Drawing<'_> {
    fn axis(&self) -> Axis {
        let (plan, measure) = (self.all.plan, self.all.plan.show[self.measure]);
        Axis { log: plan.log.contains(&measure.to_string()), ..Axis::new(self.all.name(measure)) }
    }

    fn baseline(&self, mark: &Mark) -> Option<(f64, &'static str)> {
        self.all.plan.show[self.measure].baseline(mark.key.level)
    }

    /// Against an area, a method's bandwidths make one curve. Otherwise each makes its own.
    fn series(&self) -> Vec<Vec<&Mark>> {
        let mut series = IndexMap::<_, Vec<&Mark>>::new();
        for mark in self.marks {
            let bandwidth = mark.key.bandwidth.filter(|_| !self.is_against_area());
            series.entry((&mark.key.method, bandwidth.map(f64::to_bits))).or_default().push(mark);
        }
        let order =
            |mark: &Mark| mark.key.bandwidth.filter(|_| self.is_against_area()).unwrap_or(mark.at);
        series.values_mut().for_each(|marks| marks.sort_by(|a, b| order(a).total_cmp(&order(b))));
        series.into_values().collect()
    }

    fn is_against_area(&self) -> bool {
        matches!(self.all.plan.against, Against::Area | Against::StripArea)
    }

    fn by_method(&self) -> Panel {
        let name = |mark: &Mark| {
            mark.label_with_bandwidth()
                + if mark.bars[self.measure].value.is_infinite() { " (∞)" } else { "" }
        };
        let names = Axis { categories: self.marks.iter().map(name).collect(), ..Axis::new("") };
        let mut panel = Panel::new(self.title, self.axis(), names);
        if let Some((value, name)) = self.baseline(&self.marks[0]) {
            panel.add(Shape::Vertical(value), Style::NEUTRAL, name);
        }
        for (line, mark) in (0..).map(f64::from).zip(self.marks) {
            let bar = mark.bars[self.measure];
            panel.add(Shape::Segments(vec![[(bar.low, line), (bar.high, line)]]), mark.style, "");
            panel.add(Shape::Markers(vec![(bar.value, line)]), mark.style, "");
        }
        panel
    }

    fn distribution(&self) -> Panel {
        let shares = Axis::new(self.all.axis_name(&self.marks[0])).between(0.0, 1.0);
        let mut panel = Panel::new(self.title, self.axis(), shares);
        let measure = self.all.plan.show[self.measure].to_string();
        if let Some((value, name)) = self.baseline(&self.marks[0]) {
            panel.add(Shape::Vertical(value), Style::NEUTRAL, name);
        }
        let mut placed = Vec::new();
        for (index, series) in self.series().iter().enumerate() {
            let points: Vec<_> =
                series.iter().map(|mark| (mark.bars[self.measure].value, mark.at)).collect();
            let (first, noted) = (series[0], points[(25 + 17 * index) % points.len()]);
            panel.add(Shape::Curve(points), first.style, self.label(first));
            panel.add(Shape::Notes(self.note(first, noted).into_iter().collect()), first.style, "");
            let published = self
                .all
                .published
                .iter()
                .filter(|row| row.key == first.key && row.values.measure == measure);
            placed.extend(published.map(|row| (row.values.value, row.values.share_below)));
        }
        if !placed.is_empty() {
            panel.add(Shape::Markers(placed), Style::NEUTRAL, "published value");
        }
        panel
    }

    fn curves(&self) -> Panel {
        let (plan, all_series) = (self.all.plan, self.series());
        let log = plan.against == Against::N || plan.log.contains(&plan.against.to_string());
        let categories = match plan.against {
            Against::Bin => (1..=extent(self.marks.iter().map(|mark| &mark.at)).1 as usize)
                .map(|bin| bin.to_string())
                .collect(),
            _ => self.all.categories.clone(),
        };
        // Categories are at 0, 1, 2…, and bins are numbered from 1.
        let place = |mark: &Mark| mark.at - f64::from(plan.against == Against::Bin);
        let is_sweep = !self.is_against_area() && all_series[0].len() <= FEW_POINTS;
        let ticks = all_series[0].iter().filter(|_| is_sweep).map(|mark| mark.at).collect();
        let axis = Axis { log, ticks, categories, ..Axis::new(self.all.axis_name(&self.marks[0])) };
        let mut panel = Panel::new(self.title, axis, self.axis());
        match self.baseline(&self.marks[0]) {
            Some((_, name)) if plan.against == Against::Level => {
                let line =
                    all_series[0].iter().filter_map(|mark| Some((mark.at, self.baseline(mark)?.0)));
                panel.add(Shape::Dashed(line.collect()), Style::NEUTRAL, name);
            }
            Some((value, name)) => panel.add(Shape::Horizontal(value), Style::NEUTRAL, name),
            None => {}
        }
        let (least, most) = extent(self.marks.iter().map(|mark| &mark.at));
        let mut curves = Vec::new();
        for (index, series) in all_series.iter().enumerate() {
            let shift =
                f64::from(is_sweep) * DODGE * (index as f64 - (all_series.len() - 1) as f64 / 2.0);
            let x = |mark: &Mark| {
                if log {
                    place(mark) * (most / least).powf(shift).min(2.0)
                } else {
                    place(mark) + shift * (most - least).min(f64::MAX)
                }
            };
            let point = |mark: &Mark| (x(mark), mark.bars[self.measure].value);
            let bar = |&mark: &&Mark| {
                [mark.bars[self.measure].low, mark.bars[self.measure].high].map(|y| (x(mark), y))
            };
            panel.add(Shape::Segments(series.iter().map(bar).collect()), series[0].style, "");
            let noted = if self.is_against_area() {
                &series[..]
            } else {
                std::slice::from_ref(&series[index % series.len()])
            };
            let notes = noted.iter().filter_map(|mark| self.note(mark, point(mark))).collect();
            curves.push((series.iter().map(|mark| point(mark)).collect(), notes, series[0]));
        }
        for (points, notes, first) in curves {
            panel.add(Shape::Curve(points), first.style, self.label(first));
            panel.add(Shape::Notes(notes), first.style, "");
        }
        panel
    }

    /// A method looks the same at every bandwidth. So if it has several, each is written beside its
    /// curve, and if it has one, that is in the legend.
    fn note(&self, mark: &Mark, at: (f64, f64)) -> Option<((f64, f64), String)> {
        mark.key.bandwidth.filter(|_| self.has_bandwidths(mark)).map(|h| (at, format!("h = {h}")))
    }

    fn label(&self, mark: &Mark) -> String {
        if self.has_bandwidths(mark) { mark.label.clone() } else { mark.label_with_bandwidth() }
    }

    fn has_bandwidths(&self, Mark { key, .. }: &Mark) -> bool {
        self.marks
            .iter()
            .any(|other| other.key.method == key.method && other.key.bandwidth != key.bandwidth)
    }
}
