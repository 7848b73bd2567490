//! What is known about a file and its functions. Lenses, hovers and reports all read this.

mod cause;
mod compiled_source;
mod file;
mod function;
mod matching;
mod message;
mod mir;
mod naming;
mod outcome;
mod state;
mod words;

pub use cause::Cause;
pub use compiled_source::CompiledSource;
pub use file::{FileAnalysis, Provenance, TargetOrigin};
pub use function::{Definition, Function, Place};
pub use matching::{Groups, Identity, Matcher, Overload, Side};
pub use message::Message;
pub use mir::{FunctionMir, MeasuredMir, MirStatus};
pub use naming::{is_index, is_short_for};
pub use outcome::{Copies, Instance, InstanceKind, Outcome};
pub use state::{State, StateKind};

pub use crate::base::problem::{Location, Problem, Severity};

/// Of the JSON forms of reports and diffs. Adding a key does not raise it.
pub const JSON_VERSION: u32 = 1;
