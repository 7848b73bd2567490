//! The shortest path of direct calls and references to each function.
//!
//! It knows no data, so every function that a table or data holds is a *root* here, as an export is.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Serialize;

use super::{Member, Node};

pub struct Reach {
    /// By node.
    steps: Vec<Option<Step>>,
}

/// The shortest path from an export, or else from the next kind of root that has one.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PathFromRoot {
    pub root: Root,
    /// From the root to the function itself. A long path lacks its middle.
    pub functions: Vec<Arc<str>>,
    pub length: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Root {
    Export,
    Symbol,
    Start,
    Entry,
    Table,
    Data,
}

/// How the search first came to a function.
#[derive(Clone, Copy)]
struct Step {
    root: Root,
    first: usize,
    previous: Option<usize>,
    length: usize,
}

/// Keeps the paths of all functions together linear in their number.
const LONGEST_PATH_SHOWN: usize = 64;

impl Reach {
    pub fn new(nodes: &[Node]) -> Self {
        let mut reach = Self { steps: vec![None; nodes.len()] };
        for root in Root::ALL {
            reach.search_from(root, nodes);
        }
        reach
    }

    /// Breadth first, so each path is a shortest one.
    fn search_from(&mut self, root: Root, nodes: &[Node]) {
        let mut queue = VecDeque::new();
        for first in (0..nodes.len()).filter(|&node| nodes[node].root == Some(root)) {
            queue.push_back((first, Step { root, first, previous: None, length: 1 }));
        }
        while let Some((node, step)) = queue.pop_front() {
            if self.steps[node].is_none() {
                self.steps[node] = Some(step);
                let next = Step { previous: Some(node), length: step.length + 1, ..step };
                queue.extend(kept_alive(&nodes[node]).map(|successor| (successor, next)));
            }
        }
    }

    pub fn path_to(&self, member: Member) -> Option<PathFromRoot> {
        let last = self.steps[member.node]?;
        let backward = std::iter::successors(Some(member.node), |&node| self.steps[node]?.previous);
        let mut nodes: Vec<usize> = backward.take(LONGEST_PATH_SHOWN).collect();
        *nodes.last_mut()? = last.first;
        let functions = nodes.into_iter().rev().map(|node| Arc::clone(member.other(node).name())).collect();
        Some(PathFromRoot { root: last.root, functions, length: last.length })
    }
}

impl Root {
    const ALL: [Self; 6] = [Self::Export, Self::Symbol, Self::Start, Self::Entry, Self::Table, Self::Data];

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Export => "an export",
            Self::Symbol => "a global symbol",
            Self::Start => "the start function",
            Self::Entry => "the entry point",
            Self::Table => "a table",
            Self::Data => "a pointer in data",
        }
    }
}

fn kept_alive(node: &Node) -> impl Iterator<Item = usize> {
    let references = node.body.iter().flat_map(|body| &body.references).copied();
    node.callees().iter().map(|callee| callee.node).chain(references)
}
