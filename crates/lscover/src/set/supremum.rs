//! The greatest cost in the prediction set, by branch and bound over the candidate's angle.

use std::collections::BinaryHeap;

use super::plane::{Arc, PlaneSet, Reach, Span, distances};

/// The search stops when its bounds on the distance agree to this.
const TOLERANCE: f64 = 1e-8;
/// Past this many splits it gives the upper bound that it has, which is still a valid threshold.
const MAX_SPLITS: usize = 200_000;

/// Candidates on one side of the line, with `tan(θ/2)` in a span that does not cross 0.
struct Cell {
    side: f64,
    span: Span,
    /// The observations that can still decide the cell's distance, and how many must reach.
    active: Vec<usize>,
    needed: usize,
}

impl PlaneSet {
    /// The supremum of `(y − fit)²` over the whole set: a threshold with the set's guarantee.
    ///
    /// The result is an upper bound, and within 2·10⁻⁸ of the supremum, relatively. It is infinite
    /// if the set is unbounded across the line.
    pub fn supremum(&self) -> f64 {
        let mut cells: Vec<Option<Cell>> = Vec::new();
        let mut queue = BinaryHeap::new();
        let mut attained = 0.0_f64;
        let everyone: Vec<usize> = (0..self.points.len()).collect();
        let mut fresh: Vec<Cell> = [(-1.0, -1.0), (-1.0, 0.0), (1.0, -1.0), (1.0, 0.0)]
            .map(|(side, from)| Cell {
                side,
                span: (from, from + 1.0),
                active: everyone.clone(),
                needed: self.needed,
            })
            .into();
        let distance = loop {
            for mut cell in fresh.drain(..) {
                let middle = cell.span.0.midpoint(cell.span.1);
                attained =
                    attained.max(farthest(&self.reaches(&cell, (middle, middle)), cell.needed));
                let ceiling = self.narrow(&mut cell, attained);
                // The bits of numbers that are not negative sort as the numbers do.
                queue.push((ceiling.to_bits(), cells.len()));
                cells.push(Some(cell));
            }
            let Some((ceiling, index)) = queue.pop() else { break attained };
            let ceiling = f64::from_bits(ceiling);
            if ceiling <= attained * (1.0 + TOLERANCE) || cells.len() > 2 * MAX_SPLITS {
                break ceiling.max(attained);
            }
            if let Some(cell) = cells[index].take() {
                let (from, to) = cell.span;
                let middle = from.midpoint(to);
                fresh.push(Cell { span: (from, middle), active: cell.active.clone(), ..cell });
                fresh.push(Cell { span: (middle, to), ..cell });
            }
        };
        let rounding = &self.fit.rounding;
        rounding.pad(distance * distance, rounding.slack(1.0, 1.0)).min(self.refined)
    }

    fn reaches(&self, cell: &Cell, (from, to): Span) -> Vec<Reach> {
        let cosine = |tangent: f64| (1.0 - tangent * tangent) / (1.0 + tangent * tangent);
        let sine = |tangent: f64| 2.0 * tangent / (1.0 + tangent * tangent);
        let ends = [cosine(from), cosine(to)];
        let arc = Arc {
            cosine: (ends[0].min(ends[1]), ends[0].max(ends[1])),
            sine: (sine(from), sine(to)),
        };
        cell.active.iter().map(|&index| self.reach(&self.points[index], arc, cell.side)).collect()
    }

    /// An upper bound on the cell's distance. Sets aside the observations that surely reach that
    /// far, and those that surely fall short of what is attained already.
    fn narrow(&self, cell: &mut Cell, attained: f64) -> f64 {
        let reaches = self.reaches(cell, cell.span);
        let ceiling = farthest(&reaches, cell.needed);
        let mut reaches = reaches.iter();
        cell.active.retain(|_| {
            reaches.next().is_some_and(|reach| {
                let always = reach.near.0 > ceiling;
                cell.needed -= usize::from(always);
                !always && (reach.near.1 >= attained || reach.far.is_finite())
            })
        });
        ceiling
    }
}

fn farthest(reaches: &[Reach], needed: usize) -> f64 {
    distances(reaches, needed).last().map_or(0.0, |&(_, end)| end)
}
