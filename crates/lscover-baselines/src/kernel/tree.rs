//! A k-d tree of whitened points, for kernel sums that skip what cannot matter.

use super::shape::Kernel;

const LEAF: usize = 64;
const LANES: usize = 8;

/// A box, by its centre and half-widths; a point if it has no half-widths.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub centre: &'a [f64],
    pub half_widths: &'a [f64],
    /// A point of the tree that sums leave out.
    pub except: Option<usize>,
}

impl<'a> Probe<'a> {
    pub fn point(centre: &'a [f64]) -> Self {
        Self { centre, half_widths: &[], except: None }
    }

    #[inline(always)]
    fn half_width(&self, axis: usize) -> f64 {
        self.half_widths.get(axis).copied().unwrap_or(0.0)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    /// One vector for each axis, in the tree's order.
    axes: Vec<Vec<f64>>,
    /// The row that each point was given as.
    rows: Vec<usize>,
    nodes: Vec<Node>,
    /// For each node and axis, the least and the greatest coordinate.
    bounds: Vec<(f64, f64)>,
}

/// A node's first child follows it.
#[derive(Clone, Copy, Debug)]
struct Node {
    start: usize,
    end: usize,
    second_child: Option<usize>,
}

/// A kernel sum, and the number of points that went into it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    pub value: f64,
    pub terms: usize,
}

impl Tree {
    /// There must be at least one point.
    pub fn new(points: Vec<Vec<f64>>) -> Self {
        let mut points: Vec<_> = points.into_iter().enumerate().collect();
        let mut tree = Self::default();
        tree.grow(&mut points, 0);
        let axis = |a: usize| points.iter().map(|(_, point)| point[a]).collect();
        tree.axes = (0..points[0].1.len()).map(axis).collect();
        tree.rows = points.iter().map(|(row, _)| *row).collect();
        tree
    }

    fn grow(&mut self, points: &mut [(usize, Vec<f64>)], start: usize) {
        let extent = |axis: usize| {
            let widen = |(low, high): (f64, f64), (_, p): &(usize, Vec<f64>)| {
                (low.min(p[axis]), high.max(p[axis]))
            };
            points.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
        };
        let extents: Vec<_> = (0..points[0].1.len()).map(extent).collect();
        let index = self.nodes.len();
        self.nodes.push(Node { start, end: start + points.len(), second_child: None });
        self.bounds.extend(&extents);
        if points.len() > LEAF {
            let axis = widest(extents.iter().map(|(low, high)| high - low));
            let middle = (points.len() / 2).next_multiple_of(LANES);
            points.select_nth_unstable_by(middle, |a, b| a.1[axis].total_cmp(&b.1[axis]));
            let (first, second) = points.split_at_mut(middle);
            self.grow(first, start);
            self.nodes[index].second_child = Some(self.nodes.len());
            self.grow(second, start + middle);
        }
    }

    pub fn len(&self) -> usize {
        self.nodes[0].end
    }

    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    pub fn row(&self, index: usize) -> usize {
        self.rows[index]
    }

    pub fn point(&self, index: usize) -> Vec<f64> {
        self.axes.iter().map(|axis| axis[index]).collect()
    }

    /// The least and the greatest coordinate on each axis.
    pub fn extents(&self) -> &[(f64, f64)] {
        &self.bounds[..self.dimension()]
    }

    /// The mean and the variance on each axis.
    pub fn moments(&self) -> Vec<(f64, f64)> {
        let axes = self.axes.iter().map(|axis| ndarray::aview1(axis));
        axes.map(|axis| (axis.sum() / axis.len() as f64, axis.var(0.0))).collect()
    }

    pub fn squared_distance(&self, probe: Probe<'_>, index: usize) -> f64 {
        let gap = |(a, axis): (usize, &Vec<f64>)| {
            excess((axis[index] - probe.centre[a]).abs(), probe.half_width(a))
        };
        self.axes.iter().enumerate().map(gap).map(|gap| gap * gap).sum()
    }

    #[inline(always)]
    fn squared_gap(&self, probe: Probe<'_>, node: usize) -> f64 {
        let bounds = &self.bounds[node * self.dimension()..][..self.dimension()];
        let mut total = 0.0;
        for (axis, ((low, high), centre)) in bounds.iter().zip(probe.centre).enumerate() {
            total += excess((low - centre).max(centre - high), probe.half_width(axis)).powi(2);
        }
        total
    }

    /// `Σ κ(scale × u²)`, with `u` each point's least distance from the probe. Skips nodes whose
    /// `scale × u²` passes `cutoff`, goes nearest first, and stops once the sum reaches `enough`.
    pub fn sum(
        &self,
        probe: Probe<'_>,
        kernel: Kernel,
        scale: f64,
        cutoff: f64,
        enough: f64,
    ) -> Sum {
        lscover::kernels::vectorised(
            #[inline(always)]
            || {
                let mut sum = Sum::default();
                // Halving keeps the depth, and so the stack, below the bits of a length.
                let (mut stack, mut depth) = ([0_usize; 64], 0);
                depth += usize::from(scale * self.squared_gap(probe, 0) <= cutoff);
                while depth > 0 && sum.value < enough {
                    depth -= 1;
                    let (index, node) = (stack[depth], self.nodes[stack[depth]]);
                    let Some(second) = node.second_child else {
                        sum.value += self.leaf_sum(probe, node, kernel, scale);
                        sum.terms += node.end - node.start;
                        continue;
                    };
                    let first = (index + 1, self.squared_gap(probe, index + 1));
                    let second = (second, self.squared_gap(probe, second));
                    for (child, gap) in
                        if first.1 < second.1 { [second, first] } else { [first, second] }
                    {
                        stack[depth] = child;
                        depth += usize::from(scale * gap <= cutoff);
                    }
                }
                sum
            },
        )
    }

    #[inline(always)]
    fn leaf_sum(&self, probe: Probe<'_>, node: Node, kernel: Kernel, scale: f64) -> f64 {
        let count = node.end - node.start;
        let mut values = [0.0; LEAF];
        for (a, axis) in self.axes.iter().enumerate() {
            let (centre, half_width) = (probe.centre[a], probe.half_width(a));
            for (value, coordinate) in values.iter_mut().zip(&axis[node.start..node.end]) {
                let gap = excess((coordinate - centre).abs(), half_width);
                *value += gap * gap;
            }
        }
        let used = values[..count].iter_mut();
        // A loop for each kernel, so that each is vectorised.
        match kernel {
            Kernel::Gaussian => used.for_each(|u| *u = Kernel::Gaussian.at(scale * *u)),
            Kernel::Epanechnikov => used.for_each(|u| *u = Kernel::Epanechnikov.at(scale * *u)),
        }
        if let Some(index) = probe.except.filter(|index| (node.start..node.end).contains(index)) {
            values[index - node.start] = 0.0;
        }
        let mut sums = [0.0; LANES];
        for chunk in values.as_chunks::<LANES>().0 {
            sums.iter_mut().zip(chunk).for_each(|(sum, value)| *sum += value);
        }
        sums.iter().sum()
    }
}

#[inline(always)]
fn excess(value: f64, allowance: f64) -> f64 {
    let excess = value - allowance;
    if excess > 0.0 { excess } else { 0.0 }
}

/// The position of the greatest width.
pub(crate) fn widest(widths: impl Iterator<Item = f64>) -> usize {
    widths.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(axis, _)| axis)
}
