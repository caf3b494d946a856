//! Gaussian kernel sums at all `N` points in time linear in `N`, in up to three dimensions.
//!
//! A Gaussian is the convolution of two narrower ones. On each axis,
//!
//! ```text
//! exp(−(a − b)²/2) = √(2/π) ∫ exp(−(a − u)²) exp(−(b − u)²) du,
//! ```
//!
//! and a sum over nodes `u` a step `h` apart gives the integral to a relative `2 exp(−π²/2h²)`. So
//! each point `b` is spread once onto the nodes near it, and the sum at `a` is gathered from the
//! nodes near `a`. The terms that this leaves out are positive, so they can only lower a support,
//! which is the safe side, and by under 10⁻¹² each.

use super::shape::exp_of_negative;
use super::tree::Tree;

const STEP: f64 = 0.4;
/// Nodes on each axis that a point touches: those within 5.4 bandwidths.
const WINDOW: usize = 28;
/// The most nodes on each axis, by dimension. Points beyond them are summed directly.
const MOST_NODES: [usize; 3] = [1 << 20, 2048, 200];

#[derive(Debug)]
pub(super) struct Lattice {
    axes: Vec<Nodes>,
    /// The last axis varies fastest.
    masses: Vec<f64>,
}

/// The nodes `first`, `first + 1`… of one axis, in steps from the points' median.
#[derive(Debug)]
struct Nodes {
    first: f64,
    count: usize,
}

impl Lattice {
    /// The most by which a sum can be too high, relatively, before rounding.
    pub const ERROR: f64 = 3e-13;

    pub fn terms_per_point(dimension: usize) -> usize {
        if dimension <= MOST_NODES.len() { WINDOW.pow(dimension as u32) } else { usize::MAX }
    }

    pub fn new(tree: &Tree) -> Option<Self> {
        let most = (MOST_NODES.get(tree.dimension() - 1)? / 2) as f64;
        let nodes = |&(low, high): &(f64, f64)| {
            let [below, above] =
                [-low, high].map(|end| (end / STEP + 1.5 * WINDOW as f64 + 2.0).ceil().min(most));
            Nodes { first: -below, count: (below + above) as usize }
        };
        let axes: Vec<Nodes> = tree.extents().iter().map(nodes).collect();
        let mut masses = vec![0.0; axes.iter().map(|axis| axis.count).product()];
        for index in 0..tree.len() {
            for_each_line(&axes, &tree.point(index), 0, |start, weight, line| {
                let masses = masses[start..][..WINDOW].iter_mut();
                masses.zip(line).for_each(|(mass, term)| *mass += weight * term);
            });
        }
        Some(Self { axes, masses })
    }

    /// The sum of all the kernels at `point`, unless a neighbour of it could be off the lattice.
    pub fn sum(&self, point: &[f64]) -> Option<f64> {
        let mut sums = [0.0; WINDOW];
        let is_inside = for_each_line(&self.axes, point, WINDOW, |start, weight, line| {
            let terms = self.masses[start..][..WINDOW].iter().zip(line);
            sums.iter_mut().zip(terms).for_each(|(sum, (mass, term))| *sum += weight * mass * term);
        });
        let constant = (STEP * std::f64::consts::FRAC_2_PI.sqrt()).powi(point.len() as i32);
        is_inside.then(|| constant * sums.iter().sum::<f64>())
    }
}

/// Visits the nodes near `point`, a line along the last axis at a time: where the line starts, its
/// weight on the other axes, and the weights along it. Returns `false`, having visited none, if
/// they come within `margin` nodes of the edge.
fn for_each_line(
    axes: &[Nodes],
    point: &[f64],
    margin: usize,
    mut visit: impl FnMut(usize, f64, &[f64; WINDOW]),
) -> bool {
    lscover::kernels::vectorised(
        #[inline(always)]
        || {
            // With fewer than three axes, each missing one has a single node of weight 1.
            let (mut weights, mut lengths) = ([[1.0; WINDOW]; 3], [1; 3]);
            let (mut start, mut strides, mut stride) = (0, [0; 3], 1);
            for (slot, (axis, &at)) in axes.iter().zip(point).rev().enumerate() {
                let lowest = (at / STEP).floor() + 1.0 - (WINDOW / 2) as f64;
                let offset = lowest - axis.first;
                if offset < margin as f64 || offset + (WINDOW + margin) as f64 > axis.count as f64 {
                    return false;
                }
                for (node, weight) in (0..).zip(&mut weights[slot]) {
                    *weight = exp_of_negative((at - (lowest + f64::from(node)) * STEP).powi(2));
                }
                (lengths[slot], strides[slot]) = (WINDOW, stride);
                start += offset as usize * stride;
                stride *= axis.count;
            }
            for (i, outer) in weights[2][..lengths[2]].iter().enumerate() {
                for (j, inner) in weights[1][..lengths[1]].iter().enumerate() {
                    visit(start + i * strides[2] + j * strides[1], outer * inner, &weights[0]);
                }
            }
            true
        },
    )
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use ndarray_rand::RandomExt;
    use ndarray_rand::rand_distr::StudentT;
    use rand::SeedableRng;

    use super::super::shape::Kernel;
    use super::super::tree::Probe;
    use super::*;

    #[test]
    fn sums_match_the_direct_ones_even_beside_points_off_the_lattice() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for dimension in 1..=3 {
            let points =
                Array2::random_using((400, dimension), StudentT::new(1.0).unwrap(), &mut random);
            let tree = Tree::new(points.rows().into_iter().map(|row| row.to_vec()).collect());
            let (lattice, all) = (Lattice::new(&tree).unwrap(), f64::INFINITY);
            let ratios: Vec<f64> = (0..400)
                .map(|index| tree.point(index))
                .filter_map(|point| {
                    let direct = tree.sum(Probe::point(&point), Kernel::Gaussian, 1.0, all, all);
                    Some(lattice.sum(&point)? / direct.value - 1.0)
                })
                .collect();
            assert!(ratios.len() > 300);
            assert!(ratios.iter().all(|r| (-1e-11..Lattice::ERROR).contains(r)), "{ratios:?}");
        }
    }
}
