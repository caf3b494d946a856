//! The learner through its public interface.

mod hostile;
mod maps;
mod quality;
mod ridge;
mod saved;
mod support;
