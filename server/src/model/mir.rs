//! The MIR of a Rust function. It stands apart from the outcomes, so no total, budget or comparison of those meets it.

use std::path::Path;
use std::sync::Arc;

use crate::code::mir;

#[derive(Clone)]
pub struct FunctionMir {
    pub measured: Arc<MeasuredMir>,
    /// It comes from an older text.
    pub stale: bool,
    /// The function is an `async fn`, and its compiled counts are only of the stub that makes its future.
    pub replaces_stub: bool,
}

pub struct MeasuredMir {
    pub code: mir::Function,
    /// The function's own file, as the MIR spells it.
    pub own_file: Arc<str>,
    /// Where the MIR's relative paths start.
    pub folder: Arc<Path>,
}

/// Whether the functions of a file have been given their MIR.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum MirStatus {
    /// It is not Rust, or nothing has needed it.
    #[default]
    NotAsked,
    /// A function that has none is not in the crate, or the crate does not build.
    Asked,
    /// The crate builds, but rustc gave no MIR.
    Failed { message: String },
}

impl FunctionMir {
    pub fn tally(&self) -> &mir::Tally {
        &self.measured.code.tally
    }
}
