//! A function's own details together with those that a hover does without.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::Serialize;

use super::function::Details;
use super::program::{PathFromRoot, Specialized, Subject};
use crate::code::wasm::count::Ops;
use crate::code::wasm::ssa::{self, Optimized, Unavailable};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FullDetails {
    #[serde(flatten)]
    pub own: Arc<Details>,
    /// Those with the most call sites first.
    pub callers: Vec<Caller>,
    /// Absent if no root reaches it.
    pub path: Option<PathFromRoot>,
    pub retained_bytes: Option<u64>,
    /// Why `callers` and `path` may lack something, and `retained_bytes` may be absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_graph_limit: Option<&'static str>,
    pub ops_with_callees: OpsWithCallees,
    /// Absent without debug information.
    pub inlined_into: Option<Vec<Arc<str>>>,
    /// Absent unless weval has specialised it.
    pub specialized: Option<Specialized>,
    pub optimize: Option<Optimized>,
    /// Why `optimize` is absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optimize_reason: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Caller {
    pub name: Arc<str>,
    pub sites: u32,
}

/// The function's own ops and those of every function that it reaches by direct calls, each once.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OpsWithCallees {
    #[serde(flatten)]
    pub ops: Ops,
    /// False where an indirect call or an import ends a trail.
    pub complete: bool,
}

impl FullDetails {
    pub fn of(subject: Subject) -> Result<Self, Unavailable> {
        let own = subject.details()?;
        let mut callers: Vec<_> =
            subject.callers().map(|(caller, sites)| Caller { name: Arc::clone(caller.name()), sites }).collect();
        callers.sort_by_key(|caller| Reverse(caller.sites));
        let (ops, complete) = subject.ops_with_callees();
        let optimize = ssa::optimize(subject.body());
        Ok(Self {
            own,
            callers,
            path: subject.path_from_root(),
            retained_bytes: Subject::retained_bytes_of(&[subject]),
            call_graph_limit: subject.call_graph_limit(),
            ops_with_callees: OpsWithCallees { ops, complete },
            inlined_into: subject.inlined_into(),
            specialized: Specialized::of(subject),
            optimize_reason: optimize.as_ref().err().map(ToString::to_string),
            optimize: optimize.ok(),
        })
    }
}
