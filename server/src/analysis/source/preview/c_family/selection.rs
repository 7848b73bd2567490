//! Chooses the functions that stay in a partial build, and what must be marked as used.
//!
//! A function's code depends on all that it calls, through inlining and through what the compiler infers of a
//! callee. It also depends on the other users of the static functions and variables among those: a function with
//! one caller left is inlined, and a variable that nothing writes becomes a constant. A narrow build only marks
//! these as used. A wide build keeps their users.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::graph::{Function, Graph, Linkage};
use crate::analysis::source::preview::edit::positions_in;
use crate::analysis::source::preview::subject::{Subject, Width};
use crate::language::skeleton::{Replacement, Scope, Variable};
use crate::toolchain::Variant;

pub struct Selection<'a> {
    graph: &'a Graph<'a>,
    subject: &'a Subject<'a>,
    /// One for each function of the graph.
    roles: Vec<Role>,
    /// The words of the functions that do not stay.
    lost_words: FxHashSet<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Unneeded,
    /// It stays as a user of something that is needed. Its own code does not matter.
    User,
    /// A wanted function reaches it.
    Needed,
    Wanted,
}

/// A narrow build keeps the callers of a wanted static function if they are at most this part of the unit.
const AFFORDABLE_PART: u64 = 6;

/// So few insts are compiled quickly, whatever part of their unit they are.
const FEW_INSTS: u64 = 1000;

impl<'a> Selection<'a> {
    pub fn new(graph: &'a Graph<'a>, subject: &'a Subject<'a>, also_needed: &[usize]) -> Self {
        let roles = vec![Role::Unneeded; graph.functions.len()];
        let mut selection = Self { graph, subject, roles, lost_words: FxHashSet::default() };
        let wanted: Vec<usize> = subject.wanted.iter().filter_map(|id| graph.index_of(id, subject)).collect();
        selection.keep_with_callees([&wanted[..], also_needed].concat());
        for index in wanted {
            selection.roles[index] = Role::Wanted;
            selection.keep_rivals_for_new_callees(index);
        }
        if subject.width == Width::Wide {
            selection.keep_users_of_variables();
        }
        for index in 0..graph.functions.len() {
            if selection.depends_on_callers(index) {
                selection.keep_callers_of(index);
            }
        }
        if subject.provenance().and_then(|build| build.compiler.as_ref()).is_some_and(|name| name.starts_with("gcc")) {
            selection.keep_rivals_for_calls();
        }
        let lost = selection.functions_where(|role| role == Role::Unneeded);
        selection.lost_words = graph.expand(lost.flat_map(|function| &function.shape.words));
        selection
    }

    /// Whether enough is cut out for the partial build to end well before the real one.
    pub fn pays(&self) -> bool {
        let kept: u64 = self.functions_where(|role| role != Role::Unneeded).map(Function::insts).sum();
        kept <= FEW_INSTS || kept * 3 <= self.insts_of_unit() * 2
    }

    pub fn is_cut(&self, index: usize) -> bool {
        self.roles[index] == Role::Unneeded && self.graph.functions[index].is_worth_cutting()
    }

    pub fn replacements_in(&self, file: usize) -> Vec<Replacement> {
        let mut replacements = Vec::new();
        for (index, function) in self.graph.functions.iter().enumerate().filter(|(_, function)| function.file == file) {
            if self.is_cut(index) {
                replacements.extend(function.shape.cut.clone());
            } else if self.needs_mark(index) {
                replacements.push(Replacement::mark_as_used(function.shape.attribute_place));
            }
        }
        for variable in self.static_variables_in(file) {
            if is_named(variable, &self.lost_words) {
                replacements.push(Replacement::mark_as_used(variable.attribute_place));
            }
        }
        replacements
    }

    fn keep_with_callees(&mut self, mut pending: Vec<usize>) {
        while let Some(index) = pending.pop() {
            if self.roles[index] < Role::Needed {
                self.roles[index] = Role::Needed;
                pending.extend(&self.graph.functions[index].callees);
            }
        }
    }

    /// A large static function is inlined only while it has one caller. If an edit gives it another, the first must
    /// stay. No control can show that.
    fn keep_rivals_for_new_callees(&mut self, edited: usize) {
        let (graph, function) = (self.graph, &self.graph.functions[edited]);
        let file = &self.subject.files[function.file];
        let Some(built) = self.subject.last.real.files.get(file.path).map(|built| &built.source) else { return };
        let Some(position) = positions_in(built, &file.source)[function.position] else { return };
        let words_before = graph.expand(&built.skeleton().functions[position].words);
        for &index in &function.callees {
            let callee = &graph.functions[index];
            if callee.linkage == Linkage::Local
                && callee.bodies.is_empty()
                && !words_before.contains(callee.last_name())
            {
                self.keep_callers_of(index);
            }
        }
    }

    /// gcc inlines a function if that lets it drop the body, and the library's functions cannot be marked as used. So
    /// a call stays a call only while the callee has another caller. The smallest ones serve.
    fn keep_rivals_for_calls(&mut self) {
        let functions = &self.graph.functions;
        let (least_role, enough) =
            if self.subject.width == Width::Wide { (Role::Needed, 4) } else { (Role::Wanted, 2) };
        let mut callers_of: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        for (index, function) in functions.iter().enumerate() {
            for node in function.removable_callees() {
                callers_of.entry(node).or_default().insert(index);
            }
        }
        for callers in callers_of.into_values() {
            if callers.iter().all(|&caller| self.roles[caller] < least_role) {
                continue;
            }
            let mut callers = Vec::from_iter(callers.into_iter().filter(|&caller| self.can_stand_alone(caller)));
            callers.sort_by_key(|&caller| (self.roles[caller] == Role::Unneeded, functions[caller].insts()));
            for caller in callers.into_iter().take(enough) {
                self.roles[caller] = self.roles[caller].max(Role::User);
            }
        }
    }

    fn keep_users_of_variables(&mut self) {
        let graph = self.graph;
        let needed = self.functions_where(|role| role >= Role::Needed);
        let needed_words = graph.expand(needed.flat_map(|function| &function.shape.words));
        let mut variables: Vec<&Variable> = Vec::new();
        for file in 0..self.subject.files.len() {
            variables.extend(self.static_variables_in(file).filter(|variable| is_named(variable, &needed_words)));
        }
        for (index, function) in graph.functions.iter().enumerate() {
            let words = graph.expand(&function.shape.words);
            if self.roles[index] == Role::Unneeded && variables.iter().any(|variable| is_named(variable, &words)) {
                self.roles[index] = Role::User;
                if !self.can_stand_alone(index) {
                    self.keep_callers_of(index);
                }
            }
        }
    }

    fn depends_on_callers(&self, index: usize) -> bool {
        let (function, role) = (&self.graph.functions[index], self.roles[index]);
        if role < Role::Needed {
            return false;
        }
        // Its callers make its instances.
        if role == Role::Wanted && function.source.is_generic {
            return true;
        }
        if !self.is_fitted_to_callers(index) {
            return false;
        }
        let insts_of_callers =
            || function.callers.iter().map(|&caller| self.graph.functions[caller].insts()).sum::<u64>();
        let is_known_to_be_fitted = role == Role::Wanted || function.has_clones();
        self.subject.width == Width::Wide
            || (is_known_to_be_fitted && insts_of_callers() * AFFORDABLE_PART <= self.insts_of_unit())
    }

    /// Whether the compiler may have changed its body or its parameters to suit its callers.
    fn is_fitted_to_callers(&self, index: usize) -> bool {
        let function = &self.graph.functions[index];
        self.subject.variant == Variant::Real
            && function.linkage == Linkage::Local
            && !function.is_address_taken
            && !function.bodies.is_empty()
    }

    /// Goes up as far as functions that are emitted without a caller.
    fn keep_callers_of(&mut self, callee: usize) {
        let mut pending = self.graph.functions[callee].callers.clone();
        let mut seen = FxHashSet::default();
        while let Some(index) = pending.pop() {
            if !seen.insert(index) {
                continue;
            }
            self.roles[index] = self.roles[index].max(Role::User);
            if !self.can_stand_alone(index) || (self.subject.width == Width::Wide && self.is_fitted_to_callers(index)) {
                pending.extend(&self.graph.functions[index].callers);
            }
        }
    }

    /// Whether it is emitted as it was, at least if it is marked as used.
    fn can_stand_alone(&self, index: usize) -> bool {
        let function = &self.graph.functions[index];
        !function.bodies.is_empty() && !function.source.is_generic
    }

    /// Whether it would otherwise lose its body, or be fitted to fewer callers than it has.
    fn needs_mark(&self, index: usize) -> bool {
        let (function, role) = (&self.graph.functions[index], self.roles[index]);
        if role == Role::Unneeded || function.linkage == Linkage::Global {
            return false;
        }
        if !self.can_stand_alone(index) {
            return role == Role::Wanted && self.subject.variant == Variant::Standalone;
        }
        let has_all_callers =
            !function.callers.is_empty() && function.callers.iter().all(|&caller| self.roles[caller] != Role::Unneeded);
        !(self.is_fitted_to_callers(index) && has_all_callers)
    }

    fn static_variables_in(&self, file: usize) -> impl Iterator<Item = &'a Variable> + use<'a> {
        let (graph, subject) = (self.graph, self.subject);
        subject.files[file].source.skeleton().variables.iter().filter(move |variable| {
            variable.scope == Scope::AnonymousNamespace || graph.expand(&variable.specifiers).contains("static")
        })
    }

    fn functions_where(&self, is_chosen: impl Fn(Role) -> bool) -> impl Iterator<Item = &'a Function<'a>> {
        let with_roles = self.graph.functions.iter().zip(&self.roles);
        with_roles.filter(move |(_, role)| is_chosen(**role)).map(|(function, _)| function)
    }

    fn insts_of_unit(&self) -> u64 {
        self.graph.functions.iter().map(Function::insts).sum()
    }
}

fn is_named(variable: &Variable, words: &FxHashSet<&str>) -> bool {
    variable.names.iter().any(|name| words.contains(name.as_str()))
}
