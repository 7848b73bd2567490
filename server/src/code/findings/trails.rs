//! How a function can panic or allocate through what it calls, and where the search for that had to stop.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Site;
use super::chain::{Chain, quoted};
use super::runtime::Effect;
use super::stack::Outgoing;
use super::{DeepestChain, Target};
use crate::base::panics::{Panic, contain};
use crate::code::Body;
use crate::code::details::Member;

pub struct Trails {
    /// For a panic of any kind, an abort or a throw.
    pub failures: Search,
    pub allocations: Search,
    pub deepest: DeepestChain,
}

#[derive(Default)]
pub struct Search {
    /// The function has such a finding itself.
    pub is_in_body: bool,
    /// Such as ``can panic through `parse` → `expect` ``. The shortest come first, and each starts at another call.
    pub trails: IndexSet<String>,
    pub gaps: Gaps,
}

/// Where trails end without an answer. The names are Markdown code spans.
#[derive(Default)]
pub struct Gaps {
    /// The functions that call indirectly.
    pub indirect: IndexSet<String>,
    /// The functions without a body in this build.
    pub unseen: IndexSet<String>,
    /// The functions with an instruction that traps, which may stand for a panic or an abort.
    pub trapping: IndexSet<String>,
    /// These two matter only for the stack.
    pub recursive: IndexSet<String>,
    pub unknown_frames: IndexSet<String>,
}

/// How the search came to a function.
#[derive(Clone, Copy)]
struct Arrival<'p> {
    site: Site<'p>,
    /// The function that holds the site, or whose cold part does.
    caller: usize,
    /// The callee of the searched function through which it came.
    first: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Failure,
    Allocation,
}

impl Trails {
    /// Of the bodies of one function. This may read every body of their program. Nothing if there are none.
    pub fn of(bodies: &[&Body]) -> Result<Option<Self>, Panic> {
        contain(|| {
            let (mut failures, mut allocations) = (Search::default(), Search::default());
            let mut deepest: Option<DeepestChain> = None;
            for body in bodies {
                failures.run(body, bodies, Goal::Failure);
                allocations.run(body, bodies, Goal::Allocation);
                let mut chain = DeepestChain::of(body);
                if let Some(mut known) = deepest.take() {
                    if known.bytes >= chain.bytes {
                        std::mem::swap(&mut known, &mut chain);
                    }
                    chain.gaps.add(known.gaps);
                }
                deepest = Some(chain);
            }
            Some(Self { failures, allocations, deepest: deepest? })
        })
    }
}

impl Search {
    pub fn has_found(&self) -> bool {
        self.is_in_body || !self.trails.is_empty()
    }

    /// A search in breadth. The function's `own` bodies each get a search of their own.
    fn run(&mut self, body: &Body, own: &[&Body], goal: Goal) {
        let root = body.member();
        let own = own.iter().map(|body| body.member()).filter(|member| *member == root.other(member.node));
        let own: FxHashSet<usize> = own.map(|member| member.node).collect();
        let mut arrivals: FxHashMap<usize, Arrival> = FxHashMap::default();
        let mut answered = FxHashSet::default();
        let mut out_of_memory = None;
        let mut pending = VecDeque::from([root]);
        while let Some(caller) = pending.pop_front() {
            let first = arrivals.get(&caller.node).map(|arrival| arrival.first);
            let Some(outgoing) = Outgoing::of(body, caller) else {
                self.gaps.add_unseen(caller);
                continue;
            };
            if outgoing.has_trap && goal == Goal::Failure {
                self.gaps.trapping.insert(quoted(caller.short_name()));
            }
            for site in outgoing.calls.iter().map(|call| call.site(root)) {
                match (site.effect(), site.target) {
                    (Some(effect), _) if effect.is_failure() == (goal == Goal::Failure) => match first {
                        None => self.is_in_body = true,
                        // Nearly all that allocates can fail in this way, so any other way says more.
                        Some(_) if effect == Effect::OutOfMemory => {
                            out_of_memory.get_or_insert_with(|| trail(site, caller.node, &arrivals, effect));
                        }
                        Some(first) if answered.insert(first) => {
                            self.trails.insert(trail(site, caller.node, &arrivals, effect));
                        }
                        Some(_) => {}
                    },
                    // What the runtime allocates for a panic is of no interest. Another callee may do more than fail.
                    (Some(effect), _) if effect.is_failure() && site.calls_runtime() => {}
                    (_, Target::Indirect) => self.gaps.add_indirect(caller),
                    (_, Target::Function(node)) => {
                        if !own.contains(&node) && !arrivals.contains_key(&node) && !site.is_unwinding() {
                            arrivals.insert(node, Arrival { site, caller: caller.node, first: first.unwrap_or(node) });
                            pending.push_back(root.other(node));
                        }
                    }
                    (_, Target::Throw | Target::GrowMemory) => {}
                }
            }
        }
        if !self.has_found() {
            self.trails.extend(out_of_memory);
        }
    }
}

fn trail(last: Site, mut caller: usize, arrivals: &FxHashMap<usize, Arrival>, effect: Effect) -> String {
    let mut sites = vec![last];
    while let Some(arrival) = arrivals.get(&caller) {
        sites.push(arrival.site);
        caller = arrival.caller;
    }
    let mut chain = Chain::default();
    for site in sites.into_iter().rev() {
        chain.add(site);
    }
    let (before, after) = if effect == Effect::BadIndex { ("can panic", ", on a bad index") } else { effect.words() };
    format!("{before} through {}{after}", chain.text())
}

impl Gaps {
    pub(super) fn add_unseen(&mut self, callee: Member) {
        self.unseen.insert(quoted(callee.short_name()));
    }

    pub(super) fn add_indirect(&mut self, caller: Member) {
        self.indirect.insert(quoted(caller.short_name()));
    }

    fn add(&mut self, other: Self) {
        self.indirect.extend(other.indirect);
        self.unseen.extend(other.unseen);
        self.trapping.extend(other.trapping);
        self.recursive.extend(other.recursive);
        self.unknown_frames.extend(other.unknown_frames);
    }
}
