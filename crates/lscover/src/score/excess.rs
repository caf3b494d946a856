//! How a block's cost grows along a direction of leverage `λ`: by the factor `1 + λ × excess(λ)`.

use crate::score::bound::BlockBound;

/// `weight / (pole − λ)`, or `weight / (pole − λ)²`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fraction {
    pub weight: f64,
    pub pole: f64,
    pub is_squared: bool,
}

/// An excess in partial fractions, so that a block needs linear systems and no eigenvectors. It
/// increases up to the first fraction's pole, and is infinite from there on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Excess(pub [Fraction; 2]);

impl Excess {
    /// Leaving a block out multiplies its cost by `1 / (1 − λ)²`.
    pub const LEFT_OUT: Self = Self::left_out_times(1.0);
    /// The prediction set's score is the cost times `2 / (1 − λ)² − 1`.
    pub const SET: Self = Self::left_out_times(2.0);

    const fn left_out_times(weight: f64) -> Self {
        let simple = Fraction { weight, pole: 1.0, is_squared: false };
        Self([simple, Fraction { is_squared: true, ..simple }])
    }

    /// That of a bound, in a block whose largest leverage is within the bound's limit.
    #[inline]
    pub fn of_bound(bound: BlockBound, largest: f64) -> Self {
        let simple = |weight, pole| Fraction { weight, pole, is_squared: false };
        match bound {
            BlockBound::Theorem1 => Self([simple(6.0, 1.0), simple(0.0, 1.0)]),
            BlockBound::Refined => {
                // The excess is (2c + 3 + cλ) / (2 − 3λ − cλ²).
                let c = 3.0 + 2.0 * largest / (1.0 - largest);
                let root = (9.0 + 8.0 * c).sqrt();
                let fraction = |root: f64| {
                    let pole = (root - 3.0) / (2.0 * c);
                    simple((2.0 * c + 3.0 + c * pole) / root, pole)
                };
                Self([fraction(root), fraction(-root)])
            }
        }
    }

    /// The excess at `factor × λ`, to round the leverages up or down.
    #[inline]
    pub fn stretched(self, factor: f64) -> Self {
        let scale = factor.recip();
        Self(self.0.map(|Fraction { weight, pole, is_squared }| {
            let weight = weight * if is_squared { scale * scale } else { scale };
            Fraction { weight, pole: pole * scale, is_squared }
        }))
    }

    #[inline]
    pub fn at(&self, leverage: f64) -> f64 {
        let value = |f: &Fraction| {
            f.weight / (f.pole - leverage) / if f.is_squared { f.pole - leverage } else { 1.0 }
        };
        if leverage < self.0[0].pole { self.0.iter().map(value).sum() } else { f64::INFINITY }
    }
}
