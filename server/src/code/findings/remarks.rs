//! What a compiler has said of the loops that it did not vectorize, and of the calls that it did not inline.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::debuginfo::dwarf::{Declaration, SourceLine};

#[derive(Default, Serialize, Deserialize)]
pub struct Remarks {
    pub loops: Vec<LoopRemark>,
    /// By line, and then in the order in which they were made. A compiler may think again about a call.
    pub calls: Vec<CallRemark>,
}

#[derive(Serialize, Deserialize)]
pub struct LoopRemark {
    pub host: Host,
    /// Where the loop was written, which may be in a library function that was inlined.
    pub place: RemarkPlace,
    /// The operation in the loop that the reason is about.
    pub cause: Option<RemarkPlace>,
    pub reason: Reason,
}

#[derive(Serialize, Deserialize)]
pub struct CallRemark {
    /// gcc does not say.
    pub host: Option<Host>,
    pub place: RemarkPlace,
    /// Demangled, or as gcc prints a declaration.
    pub callee: String,
    pub reason: Reason,
    /// The call was inlined in the compile that made the remark, which then differs from the real one.
    pub was_inlined: bool,
}

/// The function that a remark was made in. Its symbol would not do: rustc mangles otherwise when it is asked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Host {
    pub declared: RemarkPlace,
    /// As the debug information has it, which tells the instances of a generic apart. gcc does not say.
    pub name: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RemarkPlace {
    /// Only the end of the path, since a remark spells its start otherwise than the debug information does.
    pub file: PathBuf,
    pub line: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    /// A clause in plain words, such as `it is recursive`.
    pub words: String,
    /// Nobody would have expected otherwise, as when a function is marked `noinline`.
    pub is_routine: bool,
}

impl Host {
    pub fn is(&self, declaration: &Declaration) -> bool {
        declaration.line == Some(self.declared.line)
            && declaration.file.as_ref().is_some_and(|file| file.ends_with(&self.declared.file))
            && (self.name.is_none() || self.name == declaration.name)
    }
}

impl RemarkPlace {
    pub fn new(file: &Path, line: u32) -> RemarkPlace {
        const KEPT_COMPONENTS: usize = 2;
        let from_the_end = file.components().rev().take_while(|part| matches!(part, Component::Normal(_)));
        let kept: Vec<Component> = from_the_end.take(KEPT_COMPONENTS).collect();
        RemarkPlace { file: kept.into_iter().rev().collect(), line }
    }

    pub fn is(&self, line: &SourceLine) -> bool {
        self.line == line.line && line.file.ends_with(&self.file)
    }
}
