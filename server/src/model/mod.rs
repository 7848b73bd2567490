//! What is known about a file and its functions. Lenses, hovers and reports all read this.

mod brief;
mod file;
mod home;
mod naming;

pub use brief::Brief;
pub use file::{
    Compiled, FileAnalysis, Function, Instance, InstanceKind, Location, Origin, Place, Problem, Provenance, Severity,
    State,
};
pub use home::{Home, LazyProgram};
pub use naming::{is_index, is_short_for};
