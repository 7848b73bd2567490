//! The bodies of one build, with the source functions that went into each.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::CrateFacts;
use super::cut::MARKER;
use super::functions::{FunctionNumber, Functions};
use crate::analysis::source::measurement::Measurement;
use crate::analysis::source::preview::edit::positions_in;
use crate::analysis::source::text::SourceText;
use crate::base::paths::real_path;
use crate::code::details::{CallGraph, Member, Root};
use crate::debuginfo::dwarf::Declaration;
use crate::model::InstanceKind;

pub struct Graph<'a> {
    /// Any one function of the build's program.
    member: Member<'a>,
    facts: &'a CrateFacts,
    pub calls: &'a CallGraph,
    /// By node of the call graph.
    pub bodies: Vec<CompiledBody<'a>>,
    /// For each function, the nodes of its instances and closures.
    pub nodes_of: Vec<Vec<usize>>,
}

#[derive(Default)]
pub struct CompiledBody<'a> {
    pub symbol: Option<&'a str>,
    /// The functions that it is an instance of. There are several if the compiler has merged them.
    pub owners: Vec<FunctionNumber>,
    /// Those, the function around a closure, and all that are known to be inlined.
    pub sources: FxHashSet<FunctionNumber>,
    /// These may be of any crate.
    pub inlined_symbols: FxHashSet<&'a str>,
}

/// A file as a build compiled it.
struct CompiledFile<'a> {
    source: &'a SourceText,
    /// For each of its functions, the same in the present text.
    numbers: Vec<Option<FunctionNumber>>,
}

impl<'a> Graph<'a> {
    /// `None` if the build gave no function a body.
    pub fn of(build: &'a Measurement, functions: &Functions) -> Option<Self> {
        let outcomes = build.files.values().flat_map(|file| &file.outlined);
        let member = outcomes.flat_map(|outcome| &outcome.instances).next()?.body.member();
        let calls = member.program.call_graph();
        let mut graph = Self {
            member,
            facts: &build.crate_facts,
            calls,
            bodies: calls.nodes.iter().map(|_| CompiledBody::default()).collect(),
            nodes_of: vec![Vec::new(); functions.all.len()],
        };
        let mut files = FxHashMap::default();
        for file in &functions.files {
            let Some(measured) = build.files.get(file.path) else { continue };
            let mut numbers = vec![None; measured.outlined.len()];
            for (position, compiled) in positions_in(&measured.source, file.source).into_iter().enumerate() {
                let (Some(compiled), function) = (compiled, file.first + position) else { continue };
                numbers[compiled] = Some(function);
                for instance in &measured.outlined[compiled].instances {
                    let node = instance.body.member().node;
                    graph.nodes_of[function].push(node);
                    graph.bodies[node].sources.insert(function);
                    if instance.kind == InstanceKind::Function {
                        graph.bodies[node].owners.push(function);
                    }
                }
            }
            files.insert(file.path.to_owned(), CompiledFile { source: &measured.source, numbers });
        }
        graph.add_inlined_calls(&files);
        Some(graph)
    }

    /// False for Microsoft's targets, whose debug information is not read.
    pub fn knows_what_was_inlined(&self) -> bool {
        self.bodies.iter().any(|body| body.symbol.is_some())
    }

    pub fn bytes(&self, node: usize) -> u64 {
        self.calls.nodes[node].body.as_ref().map_or(0, |body| body.bytes)
    }

    /// Whether the optimiser had to assume callers that it could not see. Otherwise it may have fitted the function
    /// to the callers that it has.
    pub fn is_shared(&self, node: usize) -> bool {
        matches!(self.calls.nodes[node].root, Some(Root::Export | Root::Symbol))
            && !self.bodies[node].symbol.is_some_and(|symbol| self.facts.promoted_symbols.contains(symbol))
    }

    pub fn is_hidden(&self, node: usize) -> bool {
        self.bodies[node].symbol.is_some_and(|symbol| self.facts.hidden_symbols.contains(symbol))
    }

    /// The symbols of those nodes of which none of the hosts has a copy inlined.
    pub fn symbols_not_inlined(&self, nodes: Vec<usize>, hosts: impl Iterator<Item = usize>) -> BTreeSet<String> {
        let inlined: FxHashSet<&str> = hosts.flat_map(|host| &self.bodies[host].inlined_symbols).copied().collect();
        let symbols = nodes.into_iter().filter_map(|node| self.bodies[node].symbol);
        symbols.filter(|symbol| !inlined.contains(symbol)).map(str::to_owned).collect()
    }

    /// The bodies that call a node, hold its address or have a copy of it inlined. The smallest come first.
    pub fn users_of(&self, node: usize) -> Vec<usize> {
        let references = self.member.references();
        let (mut users, mut seen) = (Vec::new(), FxHashSet::from_iter([node]));
        let mut pending = references.users_of(node);
        while let Some(vertex) = pending.pop() {
            if !seen.insert(vertex) {
                continue;
            }
            if references.is_function(vertex) {
                users.push(vertex);
            } else {
                // Data, such as the table of a trait object.
                pending.extend(references.users_of(vertex));
            }
        }
        if let Some(symbol) = self.bodies[node].symbol {
            let is_host = |host: &usize| self.bodies[*host].inlined_symbols.contains(symbol) && !seen.contains(host);
            users.extend((0..self.bodies.len()).filter(is_host));
        }
        users.sort_by_key(|&user| (self.bytes(user), user));
        users
    }

    /// The shortest chain of users from a node up to one for which `is_end` holds. That end comes first.
    pub fn chain_of_users(&self, start: usize, is_end: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
        let mut used_by_user = FxHashMap::from_iter([(start, None)]);
        let mut pending = VecDeque::from([start]);
        while let Some(node) = pending.pop_front() {
            if is_end(node) {
                return Some(std::iter::successors(Some(node), |node| used_by_user[node]).collect());
            }
            for user in self.users_of(node) {
                used_by_user.entry(user).or_insert_with(|| {
                    pending.push_back(user);
                    Some(node)
                });
            }
        }
        None
    }

    /// In a partial build, the sources of the bodies that call the marker, among those that the wanted functions
    /// reach. The stubs are among them. `None` if no stub is reached.
    pub fn reached_stubs(&self, wanted: &[FunctionNumber]) -> Option<Vec<FunctionNumber>> {
        let own = Vec::from_iter(wanted.iter().flat_map(|&function| &self.nodes_of[function]).copied());
        let mut reached: Option<Vec<FunctionNumber>> = None;
        for node in self.calls.with_callees(&own) {
            let mut callees = self.calls.nodes[node].callees().iter();
            if callees.any(|callee| self.member.other(callee.node).name().contains(MARKER)) {
                reached.get_or_insert_default().extend(&self.bodies[node].sources);
            }
        }
        reached
    }

    fn add_inlined_calls(&mut self, files: &FxHashMap<PathBuf, CompiledFile>) {
        let mut by_spelling: FxHashMap<&Path, Option<&CompiledFile>> = FxHashMap::default();
        let mut function_of = |declaration: &'a Declaration| {
            let path = declaration.file.as_deref()?;
            let file = (*by_spelling.entry(path).or_insert_with(|| files.get(&real_path(path))))?;
            file.function_at(declaration.line?)
        };
        let program = self.member.program;
        for (node, body) in self.bodies.iter_mut().enumerate() {
            let Some(subprogram) = self.calls.nodes[node].body.as_ref().and_then(|_| program.subprogram(node)) else {
                continue;
            };
            body.symbol = subprogram.declaration.linkage_name.as_deref().or(subprogram.declaration.name.as_deref());
            for call in subprogram.inlined.iter() {
                let symbol = call.declaration.linkage_name.as_deref();
                if symbol.is_none_or(|symbol| body.inlined_symbols.insert(symbol)) {
                    body.sources.extend(function_of(&call.declaration));
                }
            }
        }
    }
}

impl CompiledFile<'_> {
    /// The innermost.
    fn function_at(&self, line: u32) -> Option<FunctionNumber> {
        let SourceText { functions, outline, .. } = self.source;
        let started = functions.partition_point(|function| outline.line_of(function.range.start) <= line);
        self.numbers[functions[..started].iter().rposition(|function| outline.line_of(function.range.end) >= line)?]
    }
}
