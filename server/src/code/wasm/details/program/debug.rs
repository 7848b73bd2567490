//! What DWARF says of a function: its receiver, and the line of each operator.

use std::sync::OnceLock;

use super::Subject;
use crate::debuginfo::dwarf::{DebugInfo, LineTable, Receiver, SourceMap, Subprogram};

#[derive(Default)]
pub(super) struct UnitDebug {
    info: OnceLock<DebugInfo>,
    lines: OnceLock<LineTable>,
}

impl<'p> Subject<'p> {
    /// Nothing if DWARF does not cover the function.
    pub fn source_map(self) -> Option<SourceMap<'p>> {
        let subprogram = self.subprogram()?;
        let lines = self.part().debug.lines.get_or_init(|| self.module().line_table());
        Some(SourceMap::new(subprogram, lines))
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

    pub(super) fn subprogram(self) -> Option<&'p Subprogram> {
        // A body assembled from text stands apart from its module, and has no address there.
        if self.code()?.reader().range().start == 0 {
            return None;
        }
        let section = |name: &str| self.module().content_of(name);
        let info = self.part().debug.info.get_or_init(|| DebugInfo::read_on_one_core(section));
        info.subprogram_at(self.module().address_of(self.body()))
    }
}
