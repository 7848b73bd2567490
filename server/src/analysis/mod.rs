//! Turns files into measured functions. Lenses, hovers and reports all read what is made here.

mod attribution;
mod binary;
mod inputs;
mod model;
mod source;
mod wat_file;
mod wat_module;
mod workspace;

pub use attribution::{generic_name, module_name};
pub use inputs::{Input, InputKind, find_inputs};
pub use model::{Compiled, FileAnalysis, Function, Instance, Location, Place, Problem, Provenance, Severity, State};
pub use source::{Absence, Builder, Evidence, Measurement, SourceText, describe};
pub use wat_file::WatFile;
pub use workspace::{Monitor, Workspace};
