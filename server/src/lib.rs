//! irlens shows what each function compiles to in WebAssembly. `docs/architecture.md` is the map.
//!
//! The product is the `irlens` command. This library exports only its entry point.

mod analysis;
mod base;
mod cli;
mod code;
mod compare;
mod config;
mod debuginfo;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod inputs;
mod language;
mod lsp;
mod model;
mod render;
mod report;
mod toolchain;

pub use cli::main;
