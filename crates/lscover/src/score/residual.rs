//! The three ways to rank residuals.

/// What residuals are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Score {
    Size,
    Excess,
    Shortfall,
}

impl Score {
    #[inline(always)]
    pub fn of(self, residual: f64) -> f64 {
        match self {
            Self::Size => residual.abs(),
            Self::Excess => residual,
            Self::Shortfall => -residual,
        }
    }
}
