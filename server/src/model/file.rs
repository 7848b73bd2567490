//! What is known about one file.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Function, Location, MirStatus, Problem, State};
use crate::code::{CodeKind, wasm};

#[derive(Clone, Default)]
pub struct FileAnalysis {
    /// Absent if nothing of it was compiled or could be read. A function of a header may be of another kind.
    pub code: Option<CodeKind>,
    /// In the order of the file.
    pub functions: Vec<Function>,
    pub problems: Vec<Problem>,
    /// How many modules the functions' `module` numbers run over.
    pub modules: usize,
    /// The programs of a WebAssembly file, whether or not they have functions.
    pub wasm_programs: Vec<Arc<wasm::Program>>,
    /// The tools that a binary says made it.
    pub tools: BTreeSet<String>,
    /// Of a source file's compiled counts.
    pub provenance: Option<Arc<Provenance>>,
    /// Why a source file's counts are missing or cannot catch up, in full.
    pub obstacle: Option<String>,
    pub mir: MirStatus,
}

/// How a source file's bodies were made, as far as that is known.
#[derive(Clone, Default)]
pub struct Provenance {
    pub compiler: Option<String>,
    pub target: Option<String>,
    pub optimization: Option<String>,
    pub command: Vec<String>,
    pub rustc_flags: Vec<String>,
    pub target_origin: TargetOrigin,
    /// Why the numbers are only approximate.
    pub note: Option<String>,
    /// The build made elsewhere that they were read from.
    pub artifact: Option<PathBuf>,
    /// Bodies were joined to functions by their names alone.
    pub is_by_name: bool,
    /// The Rust crate that was compiled.
    pub crate_name: Option<String>,
}

/// Why a file is compiled for the target that it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum TargetOrigin {
    /// The command line, the editor or `irlens.toml` names it, or the numbers come from an artifact.
    #[default]
    Named,
    /// None is named, and the project is meant for WebAssembly.
    MeantForWasm,
    /// None is named, and nothing speaks for WebAssembly. So the user may well want native code.
    Default,
    /// None is named, and native code stands in because WebAssembly gives no numbers.
    Fallback { reason: String },
}

impl Provenance {
    /// Why native code stands in for WebAssembly, if it does.
    pub fn fallback(&self) -> Option<&str> {
        match &self.target_origin {
            TargetOrigin::Fallback { reason } => Some(reason),
            _ => None,
        }
    }
}

impl FileAnalysis {
    pub fn unreadable(message: String) -> Self {
        Self { problems: vec![Problem::error(Location::File, message)], ..Self::default() }
    }

    /// Whether it is no part of what ships, such as a test or a build script.
    pub fn is_left_out(&self) -> bool {
        let is_unbuilt = |function: &Function| matches!(function.state(), State::Unbuilt { .. });
        self.obstacle.is_some() && self.problems.is_empty() && self.functions.iter().all(is_unbuilt)
    }

    /// The function that `function` is, where that comes from the same text compiled for another target.
    pub fn counterpart_of(&self, function: &Function) -> Option<&Function> {
        self.functions.iter().find(|own| own.name == function.name && own.place == function.place)
    }

    pub fn has_failed_build(&self) -> bool {
        self.functions.iter().any(|function| matches!(function.state(), State::Failed { .. }))
    }
}
