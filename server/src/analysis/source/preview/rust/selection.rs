//! Chooses the functions that keep their bodies, so that the wanted ones compile as they do in the whole crate.
//!
//! - All that they call or inline is kept, at any depth, because the optimiser looks into callees.
//! - A function that had a global symbol is **pinned**: a static holds its address. It is then compiled without any
//!   caller, and is not fitted to the few callers that are left.
//! - A generic or private function that is wanted keeps a chain of its real callers instead.
//! - What was called and not inlined must not be inlined now. LLVM inlines almost any function that has one caller.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::functions::{FunctionNumber, Functions};
use super::graph::Graph;
use crate::analysis::source::preview::subject::Width;
use crate::language::rust_text::Mention;
use crate::model::State;
use crate::toolchain::{Pin, Variant};

pub struct Selection<'a> {
    functions: &'a Functions<'a>,
    graph: &'a Graph<'a>,
    variant: Variant,
    /// Only outermost functions.
    kept: FxHashSet<FunctionNumber>,
    pinned: FxHashSet<FunctionNumber>,
    /// The nodes of the wanted functions and of all that those call.
    callees: FxHashSet<usize>,
    /// The nodes that are kept only for their calls.
    callers: FxHashSet<usize>,
}

/// A partial build pays if it keeps at most one part in so many of the code, or if it is tiny anyway.
const MIN_SAVING: u64 = 5;
const TINY_BYTES: u64 = 8 << 10;

/// A name that more functions have says too little of which one is called.
const MAX_NAMESAKES: usize = 3;

/// How many more callers a wide build keeps for each wanted body.
const MAX_MORE_CALLERS: usize = 3;

impl<'a> Selection<'a> {
    pub fn new(functions: &'a Functions, graph: &'a Graph, variant: Variant, width: Width) -> Self {
        let mut selection = Self {
            functions,
            graph,
            variant,
            kept: FxHashSet::default(),
            pinned: FxHashSet::default(),
            callees: FxHashSet::default(),
            callers: FxHashSet::default(),
        };
        for &function in &functions.wanted {
            selection.keep_with_callees(function);
        }
        for node in selection.wanted_nodes() {
            selection.keep_alive(node);
            if width == Width::Wide && !selection.is_pinned_node(node) {
                for user in graph.users_of(node).into_iter().take(MAX_MORE_CALLERS) {
                    selection.keep_caller(user);
                    selection.keep_alive(user);
                }
            }
        }
        selection.keep_edits();
        selection.keep_small_trait_methods();
        selection
    }

    pub fn keeps(&self, function: FunctionNumber) -> bool {
        self.kept.contains(&self.functions.all[function].outermost)
    }

    pub fn pin_of(&self, function: FunctionNumber) -> Option<Pin> {
        let is_hidden = self.graph.nodes_of[function].iter().all(|&node| self.graph.is_hidden(node));
        let pin = if is_hidden && self.variant == Variant::Real { Pin::Hiding } else { Pin::Exporting };
        self.pinned.contains(&function).then_some(pin)
    }

    pub fn pays(&self) -> bool {
        let all: u64 = (0..self.graph.bodies.len()).map(|node| self.graph.bytes(node)).sum();
        let kept: u64 = self.callees.union(&self.callers).map(|&node| self.graph.bytes(node)).sum();
        kept <= TINY_BYTES || kept * MIN_SAVING <= all
    }

    /// Keeps those that had a stub. False if none had.
    pub fn widen(&mut self, reached: &[FunctionNumber]) -> bool {
        let stubs = Vec::from_iter(reached.iter().copied().filter(|&function| !self.keeps(function)));
        for &function in &stubs {
            self.keep_unforeseen(function);
        }
        !stubs.is_empty()
    }

    pub fn never_inlined(&self) -> BTreeSet<String> {
        let Graph { bodies, calls, .. } = self.graph;
        let mut called = self.wanted_nodes();
        called.extend(&self.callers);
        for &caller in &self.callees {
            called.extend(calls.nodes[caller].callees().iter().map(|callee| callee.node));
        }
        let mut symbols = self.graph.symbols_not_inlined(called, self.callees.iter().copied());
        // An edit may add the only call of a function that has many in the whole crate.
        let much_called = (0..bodies.len()).filter(|&node| calls.callers[node].len() > 1).collect();
        symbols.append(&mut self.graph.symbols_not_inlined(much_called, 0..bodies.len()));
        symbols
    }

    fn wanted_nodes(&self) -> Vec<usize> {
        self.functions.wanted.iter().flat_map(|&function| &self.graph.nodes_of[function]).copied().collect()
    }

    /// Keeps a function, and the small ones that it names.
    fn keep(&mut self, function: FunctionNumber) {
        let knows_what_was_inlined = self.graph.knows_what_was_inlined();
        let mut pending = vec![function];
        while let Some(function) = pending.pop() {
            let outermost = self.functions.all[function].outermost;
            if !self.kept.insert(outermost) {
                continue;
            }
            for mention in self.functions.all[outermost].mentions() {
                let mut meant = self.functions.meant_by(mention);
                // Without a record of inlining, any call may have left no trace.
                if knows_what_was_inlined || meant.len() > MAX_NAMESAKES {
                    meant.retain(|&other| self.may_leave_no_trace(other, mention));
                }
                pending.extend(meant);
            }
        }
    }

    /// Whether the last build may lack all signs of a call to it. A call of a merged function names the other one.
    /// A larger function that was inlined rarely leaves none, so it is kept only if the mention says which one it is.
    fn may_leave_no_trace(&self, function: FunctionNumber, mention: Mention) -> bool {
        let function = &self.functions.all[function];
        match function.real.map(|real| &real.state) {
            Some(State::Merged { .. }) => true,
            Some(State::NotEmitted | State::Inlined { .. }) if mention.named_type().is_some() => true,
            _ => function.is_small(),
        }
    }

    fn keep_with_callees(&mut self, function: FunctionNumber) {
        let graph = self.graph;
        self.keep(function);
        for node in graph.calls.with_callees(&graph.nodes_of[function]) {
            if self.callees.insert(node) {
                graph.bodies[node].sources.iter().for_each(|&source| self.keep(source));
                // The standalone build has pinned every function.
                if graph.is_shared(node) || self.variant == Variant::Standalone {
                    self.pin_owners(node);
                }
            }
        }
    }

    /// Sees to it that a body is compiled at all.
    fn keep_alive(&mut self, node: usize) {
        if self.is_pinned_node(node) {
            return;
        }
        let is_end = |user: usize| user != node && self.pinnable_owners(user).next().is_some();
        let chain = self.graph.chain_of_users(node, is_end).unwrap_or_else(|| vec![node]);
        self.pin_owners(chain[0]);
        chain.into_iter().for_each(|user| self.keep_caller(user));
    }

    fn keep_caller(&mut self, node: usize) {
        let graph = self.graph;
        if !self.callees.contains(&node) && self.callers.insert(node) {
            graph.bodies[node].sources.iter().for_each(|&source| self.keep(source));
        }
    }

    fn pinnable_owners(&self, node: usize) -> impl Iterator<Item = FunctionNumber> + use<'a> {
        let functions = self.functions;
        self.graph.bodies[node].owners.iter().copied().filter(|&owner| functions.all[owner].can_be_pinned())
    }

    fn pin_owners(&mut self, node: usize) {
        self.pinned.extend(self.pinnable_owners(node));
    }

    fn is_pinned_node(&self, node: usize) -> bool {
        self.graph.bodies[node].owners.iter().any(|owner| self.pinned.contains(owner))
    }

    /// The last build knows nothing of the calls that the edits have added.
    fn keep_edits(&mut self) {
        let functions = self.functions;
        for (number, function) in functions.all.iter().enumerate() {
            let Some(new_mentions) = &function.new_mentions else { continue };
            self.keep(number);
            for &mention in new_mentions {
                let meant = functions.meant_by(mention);
                if meant.len() <= MAX_NAMESAKES {
                    meant.into_iter().for_each(|callee| self.keep_unforeseen(callee));
                }
            }
        }
    }

    /// Keeps a function that the wanted ones did not reach in the last build.
    fn keep_unforeseen(&mut self, function: FunctionNumber) {
        let (functions, graph) = (self.functions, self.graph);
        let (mut pending, mut seen) = (vec![function], FxHashSet::default());
        while let Some(function) = pending.pop() {
            if !seen.insert(function) {
                continue;
            }
            self.keep_with_callees(function);
            // It has callers besides the new one, so it must not be inlined for having only one.
            let is_used = graph.bodies.iter().any(|body| body.sources.contains(&function));
            if is_used && functions.all[function].can_be_pinned() && !functions.all[function].is_small() {
                self.pinned.insert(function);
            }
            // Without a body of its own, only its text says what it calls.
            if graph.nodes_of[function].is_empty() {
                let meant = functions.all[function].mentions().into_iter().map(|mention| functions.meant_by(mention));
                pending.extend(meant.filter(|meant| meant.len() <= MAX_NAMESAKES).flatten());
            }
        }
    }

    /// Operators, `?`, `for` and generic code call these without naming them. One that the real build gave no body
    /// costs no code unless it is called.
    fn keep_small_trait_methods(&mut self) {
        for (number, function) in self.functions.all.iter().enumerate() {
            let is_bodiless = function.real.is_some_and(|real| real.state.is_bodiless());
            let is_outermost = function.outermost == number;
            if function.definition.trait_name.is_some() && is_outermost && is_bodiless && function.is_small() {
                self.kept.insert(number);
            }
        }
    }
}
