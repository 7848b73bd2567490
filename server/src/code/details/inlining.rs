//! What was inlined into a function, from DWARF. Compilers leave records out, so these are lower bounds.
//!
//! An inlined inst goes to the call that the function makes itself, with all that was inlined into that.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Member, Program};
use crate::debuginfo::dwarf::{Declaration, InlinedCalls};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Inlining {
    pub own_insts: u64,
    pub inlined_insts: u64,
    /// At any depth.
    pub inlined_calls: u64,
    /// Those with the most insts first.
    pub callees: Vec<InlinedCallee>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct InlinedCallee {
    pub name: String,
    pub sites: u64,
    pub insts: u64,
}

/// The nodes whose bodies hold a copy of each function.
pub struct InlineHosts(FxHashMap<Arc<Declaration>, Vec<usize>>);

impl Inlining {
    /// `offsets` are those of its insts in its body.
    pub fn of(member: Member, offsets: impl Iterator<Item = u32>) -> Option<Self> {
        let inlined = InlinedCalls::new(member.program.subprogram(member.node)?);
        let mut own_insts = 0;
        let mut insts = vec![0; inlined.outermost.len()];
        for offset in offsets {
            match inlined.position_at(offset) {
                Some(position) => insts[position] += 1,
                None => own_insts += 1,
            }
        }
        let mut by_name: FxHashMap<String, InlinedCallee> = FxHashMap::default();
        for (call, insts) in inlined.outermost.iter().zip(&insts) {
            let callee = by_name.entry(call.declaration.display_name()).or_default();
            callee.sites += 1;
            callee.insts += insts;
        }
        let mut callees = Vec::from_iter(by_name.into_iter().map(|(name, callee)| InlinedCallee { name, ..callee }));
        callees.sort_by(|a, b| (Reverse(a.insts), &a.name).cmp(&(Reverse(b.insts), &b.name)));
        let inlined_insts = insts.iter().sum();
        Some(Self { own_insts, inlined_insts, inlined_calls: inlined.at_any_depth as u64, callees })
    }
}

impl InlineHosts {
    pub fn new(program: &dyn Program, nodes: usize) -> Self {
        let mut hosts: FxHashMap<Arc<Declaration>, Vec<usize>> = FxHashMap::default();
        for host in 0..nodes {
            for call in program.subprogram(host).into_iter().flat_map(|subprogram| subprogram.inlined.iter()) {
                let known = hosts.entry(Arc::clone(&call.declaration)).or_default();
                if known.last() != Some(&host) {
                    known.push(host);
                }
            }
        }
        Self(hosts)
    }
}

impl Member<'_> {
    /// The functions that were inlined into this one, at any depth.
    pub fn inlined_names(self) -> Vec<String> {
        let calls = self.program.subprogram(self.node).into_iter().flat_map(|subprogram| subprogram.inlined.iter());
        calls.map(|call| call.declaration.display_name()).collect()
    }

    /// The other functions that hold a copy of this one. Nothing without debug information.
    pub fn inlined_into(self) -> Option<Vec<Arc<str>>> {
        let declaration = &self.program.subprogram(self.node)?.declaration;
        let hosts = self.program.inline_hosts().0.get(declaration);
        let others = hosts.into_iter().flatten().filter(|&&host| host != self.node);
        Some(others.map(|&host| Arc::clone(self.other(host).name())).collect())
    }
}
