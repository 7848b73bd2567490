//! What one call does.
//!
//! Whether the compiler has inlined `push` or `unwrap` must not change what their caller is told. So a call of the
//! standard library counts as an allocation if that leads to one without leaving the library. A library function
//! that merely can panic, such as `sort`, is no finding, unless checking is its whole job. The trails report it.

use std::collections::VecDeque;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::Finding;
use super::chain::Chain;
use super::names::Name;
use super::runtime::Effect;
use super::stack::Outgoing;
use super::survey::Target;
use crate::code::FunctionName;
use crate::code::details::{Member, NodeBody};
use crate::debuginfo::without_clone_suffix;

/// The library's functions that take an index or a range, and fail if it is bad.
const INDEXERS: [&str; 8] =
    ["index", "index_mut", "split_at", "split_at_mut", "at", "operator[]", "_M_range_check", "_M_check"];
/// Those that take a value out of its wrapper, and fail if there is none.
const UNWRAPPERS: [&str; 5] = ["unwrap", "expect", "unwrap_err", "expect_err", "value"];
/// Those that fail if two lengths do not fit each other.
const LENGTH_CHECKERS: [&str; 4] = ["copy_from_slice", "clone_from_slice", "swap_with_slice", "copy_within"];

/// What has been worked out about one function of a program.
pub struct Memo {
    pub(super) name: Name,
    /// What a call does, if the name alone tells.
    pub(super) by_name: Option<Effect>,
    effect: OnceLock<Option<Effect>>,
    pub(super) outgoing: OnceLock<Option<Outgoing>>,
}

/// One call in one body.
#[derive(Clone, Copy)]
pub struct Site<'p> {
    pub caller: Member<'p>,
    pub offset: u32,
    pub target: Target,
}

impl<'p> Member<'p> {
    pub(super) fn memo(self) -> &'p Memo {
        let identity = self.identity();
        identity.findings.get_or_init(|| {
            let name = Name::of_symbol(&identity.name);
            let by_name = Effect::of_name(identity, &name);
            Box::new(Memo { name, by_name, effect: OnceLock::new(), outgoing: OnceLock::new() })
        })
    }

    /// As a trail spells it.
    pub(super) fn short_name(self) -> &'p str {
        let name = &self.memo().name;
        if FunctionName::index_in(self.name()).is_some() || name.is_anonymous() { self.name() } else { name.short() }
    }

    pub(super) fn is_library(self) -> bool {
        self.memo().name.is_library
    }

    /// Its name without arguments, which its instances and parts share.
    pub(super) fn path(self) -> &'p str {
        &self.memo().name.path
    }

    /// The functions that were inlined at an offset of its body, the outermost first.
    pub(super) fn inlined_at(self, offset: u32) -> Vec<Name> {
        let Some(subprogram) = self.program.subprogram(self.node) else { return Vec::new() };
        let address = subprogram.address + u64::from(offset);
        let mut names = Vec::new();
        for call in subprogram.inlined.iter() {
            if call.ranges.iter().any(|range| range.contains(&address)) {
                names.push(Name::of_inlined(&call.declaration));
            }
        }
        names
    }

    pub(super) fn body_in_graph(self) -> Option<&'p NodeBody> {
        self.program.call_graph().nodes[self.node].body.as_ref()
    }

    /// What any call of it does.
    fn effect(self) -> Option<Effect> {
        let memo = self.memo();
        memo.by_name.or_else(|| *memo.effect.get_or_init(|| self.effect_of_body()))
    }

    fn effect_of_body(self) -> Option<Effect> {
        let (body, name) = (self.body_in_graph()?, &self.memo().name);
        if body.always_traps {
            let never_returns = |callee: Member| callee.body_in_graph().is_some_and(|body| body.always_traps);
            return match self.search(never_returns, Effect::is_failure) {
                Some(Effect::BadIndex) if !name.is_library => Some(Effect::Panic),
                Some(failure) => Some(failure),
                // Otherwise it may end in `exit` or `longjmp`, which is no failure.
                None if FunctionName::index_in(self.name()).is_some() => Some(Effect::Trap),
                None => (body.callees.is_empty() && !body.calls_indirectly).then_some(Effect::Trap),
            };
        }
        if body.grows_memory {
            return Some(Effect::Allocation);
        }
        if name.is_library { self.effect_in_library(name) } else { None }
    }

    /// Of a library function that can return.
    fn effect_in_library(self, name: &Name) -> Option<Effect> {
        let reaches = |is_wanted: fn(Effect) -> bool| self.search(|callee| callee.is_library(), is_wanted);
        let allocation = || reaches(|effect| effect == Effect::Allocation);
        if is_indexer(name) {
            let check = reaches(|effect| matches!(effect, Effect::BadIndex | Effect::Assertion));
            check.map(|_| Effect::BadIndex).or_else(allocation)
        } else if UNWRAPPERS.contains(&name.last()) || INDEXERS.contains(&name.last()) {
            reaches(Effect::is_failure).or_else(allocation)
        } else if LENGTH_CHECKERS.contains(&name.last()) {
            allocation().or_else(|| reaches(Effect::is_failure))
        } else if name.last() == "swap" {
            // Only that of a slice takes indices.
            reaches(|effect| effect == Effect::BadIndex).or_else(allocation)
        } else {
            allocation()
        }
    }

    /// The nearest wanted effect among the runtime's functions that it reaches through those that `may_pass`.
    fn search(self, may_pass: impl Fn(Member) -> bool, is_wanted: impl Fn(Effect) -> bool) -> Option<Effect> {
        let mut seen = FxHashSet::from_iter([self.node]);
        let mut pending = VecDeque::from([self]);
        while let Some(caller) = pending.pop_front() {
            let Some(body) = caller.body_in_graph() else { continue };
            let cold_parts = body.references.iter().copied().filter(|&node| body.is_split && caller.is_part(node));
            for node in body.callees.iter().map(|callee| callee.node).chain(cold_parts) {
                let callee = self.other(node);
                match callee.memo().by_name {
                    Some(effect) if is_wanted(effect) => return Some(effect),
                    None if may_pass(callee) && seen.insert(node) => pending.push_back(callee),
                    _ => {}
                }
            }
        }
        None
    }

    /// Whether the compiler has split one of the two off the other.
    fn is_part(self, node: usize) -> bool {
        let (own, other) = (self.name(), self.other(node).name());
        own != other && without_clone_suffix(own) == without_clone_suffix(other)
    }
}

impl Site<'_> {
    /// Nothing if the call is no finding.
    pub fn effect(self) -> Option<Effect> {
        let effect = match self.target {
            Target::Function(node) => {
                // What a part of the function does is found in that part.
                self.caller.other(node).effect().filter(|_| !self.caller.is_part(node))?
            }
            Target::Indirect => return None,
            Target::Throw => Effect::Throw,
            Target::GrowMemory => Effect::Allocation,
        };
        if self.is_unwinding() { None } else { self.in_context(effect) }
    }

    /// Whether its callee is known by name.
    pub fn calls_runtime(self) -> bool {
        matches!(self.target, Target::Function(node) if self.caller.other(node).memo().by_name.is_some())
    }

    /// Whether it only passes on a panic or an exception that began elsewhere.
    pub fn is_unwinding(self) -> bool {
        let Target::Function(node) = self.target else { return false };
        let callee = self.caller.other(node).memo();
        if callee.name.path == "__cxa_rethrow" {
            // A container cleans up in `catch (...)`, and throws again.
            let innermost = self.caller.inlined_at(self.offset).pop();
            return innermost.as_ref().unwrap_or(&self.caller.memo().name).is_library;
        }
        callee.by_name == Some(Effect::Unwinding)
    }

    /// A general handler means a bad index if the library calls it for one.
    fn in_context(self, effect: Effect) -> Option<Effect> {
        let inlined = self.caller.inlined_at(self.offset);
        let in_library = &inlined[inlined.iter().rposition(|name| !name.is_library).map_or(0, |last| last + 1)..];
        if let Some(thrower) = in_library.iter().find(|name| name.last().starts_with("__throw_")) {
            // Making the exception is a part of throwing it.
            return Effect::of_path(&thrower.path).filter(|_| effect.is_failure());
        }
        let is_indexing = in_library.first().is_some_and(is_indexer);
        Some(if is_indexing && matches!(effect, Effect::Panic | Effect::Assertion) { Effect::BadIndex } else { effect })
    }

    /// Without its line.
    pub fn finding(self) -> Option<Finding> {
        let effect = self.effect()?;
        let mut chain = Chain::default();
        chain.add(self);
        chain.end_with(self);
        Some(Finding::of_call(effect, &chain.text()))
    }

    pub fn callee_name(&self) -> &str {
        match self.target {
            Target::Function(node) => self.caller.other(node).short_name(),
            Target::Indirect => "an indirect call",
            Target::Throw => "throw",
            Target::GrowMemory => "memory.grow",
        }
    }
}

/// A Rust map has `index` too, but a missing key has nothing to do with bounds.
fn is_indexer(name: &Name) -> bool {
    let is_of_map = name.path.contains("::hash::map::") || name.path.contains("::btree::map::");
    INDEXERS.contains(&name.last()) && !is_of_map
}
