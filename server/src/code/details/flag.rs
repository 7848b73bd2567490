//! A function's shape in the call graph, after libFirm.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Member;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flag {
    /// It has no calls.
    Leaf,
    /// It has calls, all direct and to defined leaves.
    LeafCaller,
    /// It calls itself directly.
    Recursive,
    /// It lies on a call-graph cycle with other functions.
    InCycle,
    /// It is neither a leaf nor recursive, and every call lies on every path to a return.
    ChainCall,
}

impl Flag {
    pub const ALL: [Self; 5] = [Self::Leaf, Self::LeafCaller, Self::Recursive, Self::InCycle, Self::ChainCall];

    /// `calls_dominate_exit` says whether each call lies on every path to a return.
    pub fn all_of(member: Member, calls_dominate_exit: impl Fn() -> bool) -> Vec<Self> {
        let node = member.in_graph();
        let calls_indirectly = node.body.as_ref().is_some_and(|body| body.calls_indirectly);
        let is_whole_caller = !node.is_leaf() && node.body.as_ref().is_some_and(|body| !body.is_split);
        let is_recursive = member.direct_callees().any(|(callee, _)| callee == member);
        let calls_only_leaves = || member.direct_callees().all(|(callee, _)| callee.in_graph().is_leaf());
        let holds = |flag: &Self| match flag {
            Self::Leaf => node.is_leaf(),
            Self::LeafCaller => is_whole_caller && !calls_indirectly && calls_only_leaves(),
            Self::Recursive => is_recursive,
            Self::InCycle => member.program.call_graph().is_in_cycle(member.node),
            Self::ChainCall => is_whole_caller && !is_recursive && calls_dominate_exit(),
        };
        Self::ALL.into_iter().filter(holds).collect()
    }

    /// For counting how many functions have each.
    pub fn zeros() -> BTreeMap<Self, u64> {
        Self::ALL.into_iter().map(|flag| (flag, 0)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Leaf => "leaf",
            Self::LeafCaller => "leaf_caller",
            Self::Recursive => "recursive",
            Self::InCycle => "in_cycle",
            Self::ChainCall => "chain_call",
        }
    }
}

impl Serialize for Flag {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
