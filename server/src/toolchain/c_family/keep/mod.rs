//! The standalone build, which gives a body to the functions that the real build inlines or drops.

pub mod clang;
pub mod gcc;
