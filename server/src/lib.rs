//! irlens shows what each function compiles to in WebAssembly. `docs/architecture.md` is the map.
//!
//! The product is the `irlens` command. This library exports only its entry point.

mod analysis;
mod cli;
mod config;
mod count;
mod details;
mod execute;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
#[cfg(test)]
mod generated;
mod lsp;
mod panics;
mod report;
mod ssa;
mod syntax;
mod text;
mod toolchain;
mod wasm;
mod wat;

pub use cli::main;
