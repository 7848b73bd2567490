//! What was inlined into a function, from DWARF. Compilers leave records out, so these are lower bounds.
//!
//! An inlined inst goes to the call that the function makes itself, with all that was inlined into that.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::flow::Flow;
use crate::code::wasm::details::program::Subject;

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

impl Inlining {
    pub fn of(flow: &Flow, subject: Subject) -> Option<Self> {
        let inlined = subject.inlined_calls()?;
        let mut insts = vec![0; inlined.outermost.len()];
        for position in flow.insts.iter().filter_map(|(_, inst)| inlined.position_at(inst.bytes.start)) {
            insts[position] += 1;
        }
        let mut by_name: FxHashMap<String, (u64, u64)> = FxHashMap::default();
        for (call, insts) in inlined.outermost.iter().zip(&insts) {
            let row = by_name.entry(call.declaration.display_name()).or_default();
            *row = (row.0 + 1, row.1 + insts);
        }
        let mut callees: Vec<_> =
            by_name.into_iter().map(|(name, (sites, insts))| InlinedCallee { name, sites, insts }).collect();
        callees.sort_by(|a, b| (Reverse(a.insts), &a.name).cmp(&(Reverse(b.insts), &b.name)));
        let inlined_insts = insts.iter().sum();
        Some(Self {
            own_insts: flow.insts.len() as u64 - inlined_insts,
            inlined_insts,
            inlined_calls: inlined.at_any_depth as u64,
            callees,
        })
    }
}
