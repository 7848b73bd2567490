//! Turns files into measured functions. Lenses, hovers and reports all read what is made here.

mod binary;
mod inputs;
mod model;
mod wat_file;
mod wat_module;
mod workspace;

pub use inputs::{InputKind, find_inputs};
pub use model::{Compiled, FileAnalysis, Function, Location, Place, Problem, Severity, State};
pub use wat_file::WatFile;
pub use workspace::{Monitor, analyse_all};
