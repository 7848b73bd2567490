//! Which functions of a unit use which, from their words and from the last build.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::source::preview::subject::{FunctionId, Subject};
use crate::code::details::{CallGraph, Member, Root};
use crate::debuginfo::dwarf::SourceLine;
use crate::language::skeleton::{FunctionShape, Scope};
use crate::language::{Language, SourceFunction};
use crate::model::{Instance, InstanceKind, Outcome};
use crate::toolchain::Variant;

/// Functions are known by their index in `functions`, and files by theirs in the subject.
pub struct Graph<'a> {
    pub functions: Vec<Function<'a>>,
    /// The words that each macro stands for, in any of its definitions.
    macros: FxHashMap<&'a str, Vec<&'a str>>,
}

pub struct Function<'a> {
    pub file: usize,
    pub position: usize,
    pub source: &'a SourceFunction,
    pub shape: &'a FunctionShape,
    pub linkage: Linkage,
    /// Whether it is emitted only where it is used, whatever its linkage.
    pub is_inline: bool,
    pub is_address_taken: bool,
    real_bodies: &'a [Instance],
    /// In the last build of the subject's variant.
    pub bodies: &'a [Instance],
    /// What it calls or has inlined.
    pub callees: Vec<usize>,
    pub callers: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    /// Other units may call it, so it is always emitted and its callers cannot change it.
    Global,
    /// The compiler sees all its callers, and may fit it to them.
    Local,
    /// Each unit that uses it has a copy, as with a template.
    Shared,
}

const INLINE_WORDS: [&str; 8] = [
    "inline",
    "__inline",
    "__inline__",
    "__forceinline",
    "always_inline",
    "__always_inline__",
    "constexpr",
    "consteval",
];

/// A function of so few insts may be inlined without a trace in the debug information.
const TRACELESS_INSTS: u64 = 12;

impl<'a> Graph<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        let mut graph = Graph { functions: Vec::new(), macros: FxHashMap::default() };
        for definition in subject.files.iter().flat_map(|file| &file.source.skeleton().macros) {
            graph.macros.entry(&definition.name).or_default().extend(definition.words.iter().map(String::as_str));
        }
        for file in 0..subject.files.len() {
            graph.add_functions_of(file, subject);
        }
        graph.add_compiled_calls();
        graph.add_named_calls(subject.files.iter().all(|file| file.source.outline.language == Language::C));
        for caller in 0..graph.functions.len() {
            let mut callees = std::mem::take(&mut graph.functions[caller].callees);
            callees.retain(|&callee| callee != caller);
            callees.sort_unstable();
            callees.dedup();
            for &callee in &callees {
                graph.functions[callee].callers.push(caller);
            }
            graph.functions[caller].callees = callees;
        }
        graph
    }

    pub fn index_of(&self, id: &FunctionId, subject: &Subject) -> Option<usize> {
        let file = subject.files.iter().position(|file| file.path == id.path)?;
        self.functions.iter().position(|function| (function.file, function.position) == (file, id.position))
    }

    /// The words themselves, and all that the macros among them stand for.
    pub fn expand(&self, words: impl IntoIterator<Item = &'a String>) -> FxHashSet<&'a str> {
        let mut pending: Vec<&str> = words.into_iter().map(String::as_str).collect();
        let mut expanded = FxHashSet::default();
        while let Some(word) = pending.pop() {
            if expanded.insert(word) {
                pending.extend(self.macros.get(word).into_iter().flatten());
            }
        }
        expanded
    }

    fn add_functions_of(&mut self, file: usize, subject: &'a Subject) {
        let bodies_of = |outcome: Option<&'a Outcome>| outcome.map_or(&[][..], |outcome| &outcome.instances[..]);
        let known = &subject.files[file];
        for (position, source) in known.source.outline.functions.iter().enumerate() {
            let shape = &known.source.skeleton().functions[position];
            let real_bodies = bodies_of(known.real[position]);
            let specifiers = self.expand(&shape.specifiers);
            let is_inline = source.is_generic
                || shape.scope == Scope::Class
                || INLINE_WORDS.iter().any(|word| specifiers.contains(word));
            let is_static = shape.scope == Scope::AnonymousNamespace
                || (shape.scope == Scope::Open && specifiers.contains("static"));
            let linkage = match real_bodies.iter().any(|body| root_of(body).is_some_and(|root| root <= Root::Symbol)) {
                true => Linkage::Global,
                false if is_inline && !is_static => Linkage::Shared,
                false => Linkage::Local,
            };
            self.functions.push(Function {
                file,
                position,
                source,
                shape,
                linkage,
                is_inline,
                is_address_taken: false,
                real_bodies,
                bodies: match subject.variant {
                    Variant::Real => real_bodies,
                    Variant::Standalone => bodies_of(known.standalone[position]),
                },
                callees: Vec::new(),
                callers: Vec::new(),
            });
        }
    }

    /// These take in what no word shows, such as operators, destructors and the right one of several overloads.
    fn add_compiled_calls(&mut self) {
        let mut by_node: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        let mut by_line: FxHashMap<SourceLine, Vec<usize>> = FxHashMap::default();
        for (index, function) in self.functions.iter().enumerate() {
            for member in function.members() {
                by_node.entry(member.node).or_default().push(index);
                if let Some(line) = member.program.subprogram(member.node).and_then(|debug| debug.declared_at()) {
                    by_line.entry(line).or_default().push(index);
                }
            }
        }
        let any_member = self.functions.iter().flat_map(Function::members).next();
        let addressed = any_member.map(|member| addressed_nodes(member.program.call_graph())).unwrap_or_default();
        for function in &mut self.functions {
            function.is_address_taken = function.members().any(|member| addressed.contains(&member.node));
            // The way to a callee may lead through the library's templates.
            let mut pending: Vec<Member> = function.members().collect();
            let mut seen = FxHashSet::default();
            while let Some(member) = pending.pop() {
                for call in member.program.subprogram(member.node).iter().flat_map(|debug| debug.inlined.iter()) {
                    let inlined = call.declaration.place().and_then(|line| by_line.get(&line));
                    function.callees.extend(inlined.into_iter().flatten());
                }
                for callee in member.program.call_graph().nodes[member.node].callees() {
                    match by_node.get(&callee.node) {
                        Some(owners) => function.callees.extend(owners),
                        None if seen.insert(callee.node) => pending.push(member.other(callee.node)),
                        None => {}
                    }
                }
            }
        }
    }

    /// In C a name means one function. In C++ it may mean many, and is followed only where that costs little.
    fn add_named_calls(&mut self, is_c: bool) {
        let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, function) in self.functions.iter().enumerate() {
            if is_c || function.bodies.is_empty() || function.may_leave_no_trace() {
                by_name.entry(function.last_name()).or_default().push(index);
            }
        }
        for index in 0..self.functions.len() {
            for word in self.expand(&self.functions[index].shape.words) {
                self.functions[index].callees.extend(by_name.get(word).into_iter().flatten());
            }
        }
    }
}

impl<'a> Function<'a> {
    /// Whether cutting it out saves the compiler work.
    pub fn is_worth_cutting(&self) -> bool {
        self.shape.cut.is_some() && !self.is_inline && !self.real_bodies.is_empty()
    }

    /// Without its scopes.
    pub fn last_name(&self) -> &'a str {
        self.source.name.rsplit("::").next().unwrap_or_default()
    }

    pub fn insts(&self) -> u64 {
        self.bodies.iter().map(|body| body.body.counts().insts).sum()
    }

    /// The names of its own bodies in the real build.
    pub fn symbols(&self) -> impl Iterator<Item = &'a Arc<str>> + use<'a> {
        let own = self.real_bodies.iter().filter(|body| body.kind == InstanceKind::Function);
        own.map(|body| body.body.member().name())
    }

    /// Whether gcc has made a special copy of it for its callers.
    pub fn has_clones(&self) -> bool {
        self.symbols().any(|name| [".isra", ".constprop", ".part"].iter().any(|suffix| name.contains(suffix)))
    }

    /// The nodes of the bodies that it calls, and that would go if nothing called them. Most are the library's.
    pub fn removable_callees(&self) -> Vec<usize> {
        let mut removable = Vec::new();
        for member in self.members() {
            let nodes = &member.program.call_graph().nodes;
            let callees = nodes[member.node].callees().iter().map(|callee| callee.node);
            removable.extend(callees.filter(|&node| nodes[node].body.is_some() && nodes[node].root.is_none()));
        }
        removable
    }

    fn members(&self) -> impl Iterator<Item = Member<'a>> + use<'a> {
        self.bodies.iter().map(|body| body.body.member())
    }

    fn may_leave_no_trace(&self) -> bool {
        self.insts() <= TRACELESS_INSTS && self.bodies.iter().all(|body| body.body.counts().calls == 0)
    }
}

/// The functions whose address is in data, or in code that does not call them.
fn addressed_nodes(graph: &CallGraph) -> FxHashSet<usize> {
    let mut addressed = FxHashSet::default();
    for (index, node) in graph.nodes.iter().enumerate() {
        if matches!(node.root, Some(Root::Table | Root::Data)) {
            addressed.insert(index);
        }
        // A part that was split off jumps back into its function.
        for body in node.body.iter().filter(|body| !body.is_split) {
            addressed
                .extend(body.references.iter().filter(|&&other| body.callees.iter().all(|call| call.node != other)));
        }
    }
    addressed
}

fn root_of(body: &Instance) -> Option<Root> {
    let member = body.body.member();
    member.program.call_graph().nodes[member.node].root
}
