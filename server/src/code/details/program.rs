//! What a kind of code must say of its functions, and what follows from it for each of them.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::Serialize;

use super::inlining::InlineHosts;
use super::reach::PathFromRoot;
use super::{CallGraph, Identity, Limit, Node};
use crate::code::references::{Contents, References};
use crate::debuginfo::dwarf::{SourceMap, Subprogram};

/// The functions of one linked file, or of all the objects of one build, by their nodes in its call graph.
pub trait Program {
    /// The first call may walk every body.
    fn call_graph(&self) -> &CallGraph;

    /// Its calls, its data and the addresses in both. This walks every body again, on all cores.
    fn contents(&self) -> Contents;

    fn identity(&self, node: usize) -> &Identity;

    /// What the debug information says of a function with a body.
    fn subprogram(&self, node: usize) -> Option<&Subprogram>;

    fn source_map(&self, node: usize) -> Option<SourceMap<'_>>;

    fn inline_hosts(&self) -> &InlineHosts;

    fn limit(&self, node: usize) -> Option<Limit>;
}

/// A function of a program.
#[derive(Clone, Copy)]
pub struct Member<'p> {
    pub program: &'p dyn Program,
    pub node: usize,
    /// Its program is the standalone build, whose call graph is not that of the real one.
    pub is_standalone: bool,
}

/// How a function stands to the others of its program.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Relations {
    /// Those with the most call sites first.
    pub callers: Vec<Caller>,
    /// Absent if no root reaches it.
    pub path: Option<PathFromRoot>,
    pub retained_bytes: Option<u64>,
    /// Why `callers` and `path` may lack something, and `retained_bytes` may be absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_graph_limit: Option<&'static str>,
    /// Absent without debug information.
    pub inlined_into: Option<Vec<Arc<str>>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Caller {
    pub name: Arc<str>,
    pub sites: u32,
}

impl Relations {
    pub fn of(member: Member) -> Self {
        let graph = member.program.call_graph();
        let mut callers = Vec::new();
        for caller in &graph.callers[member.node] {
            callers.push(Caller { name: Arc::clone(member.other(caller.node).name()), sites: caller.count });
        }
        callers.sort_by_key(|caller| Reverse(caller.sites));
        Self {
            callers,
            path: if member.is_standalone { None } else { graph.reach().path_to(member) },
            retained_bytes: Member::retained_bytes(&[member]),
            call_graph_limit: member.limit().map(Limit::reason),
            inlined_into: member.inlined_into(),
        }
    }
}

impl<'p> Member<'p> {
    pub fn name(self) -> &'p Arc<str> {
        &self.identity().name
    }

    pub fn identity(self) -> &'p Identity {
        self.program.identity(self.node)
    }

    /// Another function of the same program.
    pub fn other(self, node: usize) -> Self {
        Self { node, ..self }
    }

    /// The graph of its program, with the data.
    ///
    /// The first call takes no lock while it works, since a waiting rayon thread runs other jobs, which may ask too.
    pub fn references(self) -> &'p References {
        let graph = self.program.call_graph();
        if let Some(references) = graph.references.get() {
            return references;
        }
        let references = References::new(&graph.nodes, self.program.contents());
        graph.references.get_or_init(|| references)
    }

    /// Why its program does not say what keeps a function alive, if it does not.
    pub fn obstacle_to_references(self) -> Option<&'static str> {
        self.limit().filter(|limit| !limit.allows_retained_bytes()).map(Limit::reason)
    }

    /// The bytes of the code and the data that would go with these functions, their own included. Absent where the
    /// call graph is not that of a real, whole program.
    pub fn retained_bytes(all: &[Self]) -> Option<u64> {
        if all.is_empty() || all.iter().any(|member| member.obstacle_to_references().is_some()) {
            return None;
        }
        let mut bytes = 0;
        for member in all {
            let references = member.references();
            let is_retained_by_another =
                all.len() > 1 && references.dominators(member.node).any(|node| all.contains(&member.other(node)));
            if !is_retained_by_another {
                bytes += references.retained_bytes(member.node);
            }
        }
        Some(bytes)
    }

    pub(super) fn in_graph(self) -> &'p Node {
        &self.program.call_graph().nodes[self.node]
    }

    /// Each with its number of call sites.
    pub(super) fn direct_callees(self) -> impl Iterator<Item = (Self, u32)> {
        self.in_graph().callees().iter().map(move |callee| (self.other(callee.node), callee.count))
    }

    fn limit(self) -> Option<Limit> {
        if self.is_standalone { Some(Limit::Standalone) } else { self.program.limit(self.node) }
    }
}

impl PartialEq for Member<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self.program, other.program) && self.node == other.node
    }
}

impl Eq for Member<'_> {}

impl Hash for Member<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.node.hash(state);
    }
}
