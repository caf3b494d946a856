//! Several small symmetric matrices at once, one in each lane of a vector: their reduction to
//! tridiagonal form, and their largest eigenvalues. One such matrix alone is too small for vectors.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

pub(crate) const LANES: usize = 8;

/// One number of each matrix.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    const ONE: Self = Self([1.0; LANES]);

    #[inline(always)]
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self(from_fn(|lane| function(self.0[lane])))
    }

    #[inline(always)]
    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        Self(from_fn(|lane| function(self.0[lane], other.0[lane])))
    }

    /// The reciprocal; 0 for a number so small that what it scales is negligible.
    #[inline(always)]
    fn recip_or_zero(self) -> Self {
        (Self::ONE / self).zip(self, |recip, value| if value > 1e-200 { recip } else { 0.0 })
    }
}

macro_rules! lane_by_lane {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

#[inline(always)]
pub(crate) fn dot(left: &[Lanes], right: &[Lanes]) -> Lanes {
    let (left_pairs, left_odd) = left.as_chunks::<2>();
    let (right_pairs, right_odd) = right[..left.len()].as_chunks::<2>();
    let mut sums = [Lanes::ZERO; 2];
    for (left, right) in left_pairs.iter().zip(right_pairs) {
        sums = [sums[0] + left[0] * right[0], sums[1] + left[1] * right[1]];
    }
    for (&left, &right) in left_odd.iter().zip(right_odd) {
        sums[0] = sums[0] + left * right;
    }
    sums[0] + sums[1]
}

/// Positive semi-definite matrices of one order, each with some vectors.
#[derive(Default)]
pub(crate) struct Matrices {
    pub order: usize,
    /// Row after row. Only the entries up to the diagonal are used.
    pub entries: Vec<Lanes>,
    /// One after another. The reduction takes them to its own basis.
    pub vectors: Vec<Lanes>,
    /// The diagonal, once reduced.
    pub diagonal: Vec<Lanes>,
    /// The entry before each of those, and so first 0.
    pub beside: Vec<Lanes>,
    image: Vec<Lanes>,
}

impl Matrices {
    pub fn clear(&mut self, order: usize, vectors: usize) {
        self.order = order;
        let parts = [
            &mut self.entries,
            &mut self.vectors,
            &mut self.diagonal,
            &mut self.beside,
            &mut self.image,
        ];
        for (part, count) in parts.into_iter().zip([order, vectors, 1, 1, 1]) {
            part.clear();
            part.resize(count * order, Lanes::ZERO);
        }
    }

    /// Reduces the matrices by Householder reflections, and returns their largest eigenvalues.
    #[inline(always)]
    pub fn reduce(&mut self) -> Lanes {
        let order = self.order;
        let trace =
            self.entries.iter().step_by(order + 1).fold(Lanes::ZERO, |sum, &entry| sum + entry);
        // At trace 1 no square that matters underflows.
        let scale = trace.recip_or_zero();
        for i in 0..order {
            self.entries[i * order..][..=i].iter_mut().for_each(|entry| *entry = *entry * scale);
        }
        for i in (0..order).rev() {
            self.diagonal[i] = self.entries[i * order + i];
            match i {
                0 => {}
                1 => self.beside[i] = self.entries[order],
                _ => self.reflect(i),
            }
        }
        let largest = self.largest_eigenvalue();
        self.diagonal.iter_mut().chain(&mut self.beside).for_each(|entry| *entry = *entry * trace);
        largest * trace
    }

    /// Clears row `i` but for the entry beside the diagonal.
    #[inline(always)]
    fn reflect(&mut self, i: usize) {
        let (order, image) = (self.order, &mut self.image[..i]);
        let (earlier, row) = self.entries.split_at_mut(i * order);
        let normal = &mut row[..i];
        let (squares, last) = (dot(normal, normal), normal[i - 1]);
        let length = squares.map(f64::sqrt).zip(last, f64::copysign);
        let strength = (squares + length * last).recip_or_zero();
        (self.beside[i], normal[i - 1]) = (Lanes::ZERO - length, last + length);
        for j in 0..i {
            let (row, along) = (&earlier[j * order..][..=j], normal[j]);
            image[j] = dot(row, normal);
            image[..j]
                .iter_mut()
                .zip(row)
                .for_each(|(image, &entry)| *image = *image + entry * along);
        }
        let overlap = dot(image, normal) * strength.map(|strength| 0.5 * strength);
        image
            .iter_mut()
            .zip(&*normal)
            .for_each(|(image, &n)| *image = (*image - overlap * n) * strength);
        for j in 0..i {
            let (along, across) = (normal[j], image[j]);
            for ((entry, &n), &image) in
                earlier[j * order..][..=j].iter_mut().zip(&*normal).zip(&*image)
            {
                *entry = *entry - (along * image + across * n);
            }
        }
        for vector in self.vectors.chunks_exact_mut(order) {
            let step = dot(normal, vector) * strength;
            vector.iter_mut().zip(&*normal).for_each(|(entry, &n)| *entry = *entry - step * n);
        }
    }

    /// Laguerre's iteration on the characteristic polynomial. From above it never passes the root,
    /// so wherever it stops it leaves an upper bound.
    #[inline(always)]
    fn largest_eigenvalue(&self) -> Lanes {
        const MAX_STEPS: usize = 200;
        let count = self.order as f64;
        let squares = dot(&self.diagonal, &self.diagonal)
            + dot(&self.beside, &self.beside).map(|sum| 2.0 * sum);
        let mut bound = squares.map(f64::sqrt);
        for _ in 0..MAX_STEPS {
            // The sums of 1 / (x − λ) and of its square, from the pivots of x − T. A pivot's first two
            // derivatives are held as ratios to it.
            let (mut first, mut second, mut least) = (Lanes::ZERO, Lanes::ZERO, Lanes::ONE);
            let (mut recip, mut slope, mut bend) = (Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);
            for (&diagonal, &beside) in self.diagonal.iter().zip(&self.beside) {
                let carried = beside * beside * recip;
                let pivot = bound - diagonal - carried;
                recip = Lanes::ONE / pivot;
                bend = carried * (bend - (slope + slope) * slope) * recip;
                slope = (Lanes::ONE + carried * slope) * recip;
                (first, second) = (first + slope, second + slope * slope - bend);
                least = least.zip(pivot, |least, pivot| if pivot < least { pivot } else { least });
            }
            // The allowance is for the cancellation where all the eigenvalues are equal.
            let spread = second.map(|second| count * second * (1.0 + 1e-13)) - first * first;
            let step = (first + spread.map(|spread| ((count - 1.0) * spread).abs().sqrt()))
                .map(|sum| count / sum);
            let step =
                step.zip(least, |step, least| if least > 0.0 && step > 0.0 { step } else { 0.0 });
            bound = bound - step;
            if (0..LANES).fold(true, |done, lane| done & (step.0[lane] <= 1e-13 * bound.0[lane])) {
                break;
            }
        }
        bound
    }
}
