//! What every layer needs: texts, paths, unsaved buffers, cancellation and the containment of panics.

pub mod cancel;
pub mod digest;
pub mod escape;
pub mod log;
pub mod name_table;
pub mod overlay;
pub mod panics;
pub mod parts;
pub mod paths;
pub mod problem;
#[cfg(test)]
pub mod seeded;
pub mod slots;
pub mod text;
pub mod threads;
pub mod wording;
