//! What DWARF says of a function: its receiver, what was inlined where, and the line of each operator.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{ProgramAnalysis, Subject};
use crate::debuginfo::dwarf::{DebugInfo, Declaration, InlinedCalls, LineTable, Receiver, SourceMap, Subprogram};

#[derive(Default)]
pub(super) struct UnitDebug {
    info: OnceLock<DebugInfo>,
    lines: OnceLock<LineTable>,
}

/// The nodes whose bodies hold a copy of each function.
pub(super) type InlinedInto = FxHashMap<Arc<Declaration>, Vec<usize>>;

impl<'p> Subject<'p> {
    /// Nothing if DWARF does not cover the function.
    pub fn source_map(self) -> Option<SourceMap<'p>> {
        let subprogram = self.subprogram()?;
        let lines = self.part().debug.lines.get_or_init(|| self.module().line_table());
        Some(SourceMap::new(subprogram, lines))
    }

    pub(in crate::code::wasm::details) fn inlined_calls(self) -> Option<InlinedCalls<'p>> {
        self.subprogram().map(InlinedCalls::new)
    }

    /// The functions that were inlined into this one, at any depth.
    pub fn inlined_names(self) -> Vec<String> {
        let calls = self.subprogram().into_iter().flat_map(|subprogram| subprogram.inlined.iter());
        calls.map(|call| call.declaration.display_name()).collect()
    }

    /// The other functions that hold a copy of this one. Nothing without debug information.
    pub fn inlined_into(self) -> Option<Vec<Arc<str>>> {
        let declaration = &self.subprogram()?.declaration;
        let hosts = self.program.inlined_into.get_or_init(|| inlined_into(self.program)).get(declaration);
        let others = hosts.into_iter().flatten().filter(|&&host| host != self.node);
        Some(others.map(|&host| Arc::clone(self.program.at(host).name())).collect())
    }

    /// The index of the parameter that is `this` or `self`.
    pub(in crate::code::wasm::details) fn receiver(self) -> Option<u32> {
        match self.subprogram().and_then(|subprogram| subprogram.receiver).or(self.receiver)? {
            Receiver::Local(index) => Some(index),
            Receiver::First { has_result, parameters } => {
                let ty = self.body().func_type();
                // With fewer than were declared, the receiver may be the one that was dropped.
                let surplus = ty.params().len().checked_sub(parameters)?;
                // A result that fits no WebAssembly type goes through a pointer, which comes first.
                Some(u32::from(has_result && ty.results().is_empty() && surplus > 0))
            }
        }
    }

    fn subprogram(self) -> Option<&'p Subprogram> {
        // A body assembled from text stands apart from its module, and has no address there.
        if self.body().reader().range().start == 0 {
            return None;
        }
        let info = self.part().debug.info.get_or_init(|| self.module().debug_info());
        info.subprogram_at(self.module().address_of(self.body()))
    }
}

fn inlined_into(program: &ProgramAnalysis) -> InlinedInto {
    let mut hosts = InlinedInto::default();
    for host in program.subjects().filter(|subject| subject.code().is_some()) {
        for call in host.subprogram().into_iter().flat_map(|subprogram| subprogram.inlined.iter()) {
            let known = hosts.entry(Arc::clone(&call.declaration)).or_default();
            if known.last() != Some(&host.node) {
                known.push(host.node);
            }
        }
    }
    hosts
}
