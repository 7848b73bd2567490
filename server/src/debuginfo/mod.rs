//! What compilers leave beside the code: DWARF, mangled symbols, and the archives that hold objects.

pub mod archive;
mod demangle;
pub mod dwarf;

pub use demangle::{Funclet, demangle, is_symbol_of, without_clone_suffix};
