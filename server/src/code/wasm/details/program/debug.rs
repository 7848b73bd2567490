//! What DWARF says of a function: its receiver, what was inlined where, and the line of each operator.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Program, Subject};
use crate::debuginfo::dwarf::{DebugInfo, Declaration, InlinedCall, LineTable, Receiver, SourceLine, Subprogram};

#[derive(Default)]
pub(super) struct UnitDebug {
    info: OnceLock<DebugInfo>,
    lines: OnceLock<LineTable>,
}

/// The nodes whose bodies hold a copy of each function.
pub(super) type InlinedInto = FxHashMap<Arc<Declaration>, Vec<usize>>;

pub struct InlinedCalls<'p> {
    /// Those that the function makes itself.
    pub outermost: Vec<&'p InlinedCall>,
    pub at_any_depth: usize,
    /// Offsets in the body, ascending, each with a position in `outermost`.
    ranges: Vec<(Range<u64>, usize)>,
}

/// Where the code at an offset in a body came from.
pub struct Origins<'p> {
    /// Where the function is declared.
    pub file: Option<&'p Path>,
    address: u64,
    lines: &'p LineTable,
    inlined: Option<InlinedCalls<'p>>,
    /// At any depth, each before those inside it.
    all_inlined: &'p [InlinedCall],
}

impl<'p> Subject<'p> {
    /// Nothing if DWARF does not cover the function.
    pub fn origins(self) -> Option<Origins<'p>> {
        let Subprogram { declaration, address, inlined: all_inlined, .. } = self.subprogram()?;
        let read = || LineTable::read(|name| Some(self.module().custom_section(name)?.0));
        let lines = self.part().debug.lines.get_or_init(read);
        Some(Origins {
            file: declaration.file.as_deref(),
            address: *address,
            lines,
            inlined: self.inlined_calls(),
            all_inlined,
        })
    }

    pub(in crate::code::wasm::details) fn inlined_calls(self) -> Option<InlinedCalls<'p>> {
        let Subprogram { address, inlined, .. } = self.subprogram()?;
        let outermost: Vec<_> = inlined.iter().filter(|call| call.depth == 0).collect();
        let mut ranges = Vec::new();
        for (position, call) in outermost.iter().enumerate() {
            let in_body =
                |range: &Range<u64>| Some(range.start.checked_sub(*address)?..range.end.checked_sub(*address)?);
            ranges.extend(call.ranges.iter().filter_map(in_body).map(|range| (range, position)));
        }
        ranges.sort_by_key(|(range, _)| range.start);
        Some(InlinedCalls { outermost, at_any_depth: inlined.len(), ranges })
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

impl InlinedCalls<'_> {
    /// The position in `outermost` of the call that holds an offset in the body.
    pub fn position_at(&self, offset: u32) -> Option<usize> {
        let following = self.ranges.partition_point(|(range, _)| range.start <= offset.into());
        self.ranges[..following]
            .last()
            .filter(|(range, _)| range.contains(&offset.into()))
            .map(|&(_, position)| position)
    }
}

impl<'p> Origins<'p> {
    /// Inlined code goes to the line of its call, which the function's author can change, and names its callee.
    pub fn at(&self, offset: u32) -> (Option<&'p SourceLine>, Option<&'p Declaration>) {
        let call = self.inlined.as_ref().and_then(|inlined| Some(inlined.outermost[inlined.position_at(offset)?]));
        match call {
            Some(call) => (call.site.as_ref(), Some(&call.declaration)),
            None => (self.lines.at(self.address + u64::from(offset)), None),
        }
    }

    /// For each of some ascending offsets, the innermost line that led to it and is in a file that `is_wanted`.
    pub fn innermost(
        &self,
        offsets: &[u32],
        mut is_wanted: impl FnMut(&SourceLine) -> bool,
    ) -> Vec<Option<&'p SourceLine>> {
        let mut found = vec![None; offsets.len()];
        let position = |address: u64| offsets.partition_point(|&offset| self.address + u64::from(offset) < address);
        for call in self.all_inlined.iter().filter(|call| call.site.as_ref().is_some_and(&mut is_wanted)) {
            for range in &call.ranges {
                found[position(range.start)..position(range.end.max(range.start))].fill(call.site.as_ref());
            }
        }
        for (found, &offset) in found.iter_mut().zip(offsets) {
            *found = self.lines.at(self.address + u64::from(offset)).filter(|line| is_wanted(line)).or(*found);
        }
        found
    }
}

fn inlined_into(program: &Program) -> InlinedInto {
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
