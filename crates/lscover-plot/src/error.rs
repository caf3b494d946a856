//! What can go wrong in drawing.

use plotters::drawing::DrawingAreaErrorKind;

/// A figure could not be drawn.
#[derive(Debug, thiserror::Error)]
#[error("cannot draw the figure: {0}")]
pub struct Error(pub(crate) String);

impl<E: std::error::Error + Send + Sync> From<DrawingAreaErrorKind<E>> for Error {
    fn from(error: DrawingAreaErrorKind<E>) -> Self {
        Self(error.to_string())
    }
}

impl From<contour::Error> for Error {
    fn from(error: contour::Error) -> Self {
        Self(error.to_string())
    }
}
