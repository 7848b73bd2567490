//! What every layer needs: texts, paths, unsaved buffers, cancellation and the containment of panics.

pub mod cancel;
pub mod escape;
pub mod overlay;
pub mod panics;
pub mod paths;
pub mod problem;
#[cfg(test)]
pub mod seeded;
pub mod text;
pub mod wording;
