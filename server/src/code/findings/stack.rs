//! The deepest chain of frames below a function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Site;
use super::chain::{arrows, quoted};
use super::trails::Gaps;
use super::{FrameSize, Target};
use crate::code::Body;
use crate::code::details::Member;

/// A function's frame, and the calls that it and its cold parts make.
pub struct Outgoing {
    frame: FrameSize,
    pub has_trap: bool,
    pub calls: Vec<OutgoingCall>,
}

#[derive(Clone, Copy)]
pub struct OutgoingCall {
    /// The function or the cold part that holds it.
    node: usize,
    offset: u32,
    pub target: Target,
    is_tail: bool,
}

pub struct DeepestChain {
    pub bytes: u64,
    /// Such as `` `parse` 48 → `next` 16 ``, from the function itself on.
    pub text: String,
    /// How many functions it has.
    pub length: usize,
    /// Why the stack may get deeper.
    pub gaps: Gaps,
}

#[derive(Clone, Copy)]
struct Depth {
    bytes: u64,
    /// The part of `bytes` that is its own frame. `None` if it has given that up by a tail call.
    own: Option<u64>,
    next: Option<usize>,
}

impl Outgoing {
    /// Of any function in the program of `body`. Nothing for one without a body.
    pub fn of<'p>(body: &Body, member: Member<'p>) -> Option<&'p Self> {
        let read = || {
            let survey = body.survey(member.node)?;
            let mut outgoing = Self { frame: survey.frame, has_trap: false, calls: Vec::new() };
            let mut parts = Vec::from_iter(survey.cold_parts.iter().map(|&node| (node, body.survey(node))));
            parts.insert(0, (member.node, Some(survey)));
            for (node, survey) in parts {
                let survey = survey?;
                outgoing.has_trap |= survey.has_trap;
                for call in &survey.calls {
                    // Any callee that is not seen ends a trail by itself.
                    if let Target::Function(callee) = call.target
                        && survey.calls_before_traps.binary_search(&call.step).is_ok()
                    {
                        outgoing.has_trap |=
                            member.other(callee).body_in_graph().is_some_and(|seen| !seen.always_traps);
                    }
                    let offset = survey.steps[call.step].offset;
                    outgoing.calls.push(OutgoingCall { node, offset, target: call.target, is_tail: call.is_tail });
                }
            }
            Some(outgoing)
        };
        member.memo().outgoing.get_or_init(read).as_ref()
    }
}

impl OutgoingCall {
    /// `member` is any function of the same program.
    pub fn site(self, member: Member) -> Site {
        Site { caller: member.other(self.node), offset: self.offset, target: self.target }
    }
}

impl DeepestChain {
    /// A search in depth, which keeps its own stack since chains can be very long.
    pub fn of(body: &Body) -> Self {
        let root = body.member();
        let mut gaps = Gaps::default();
        let mut depths: FxHashMap<usize, Depth> = FxHashMap::default();
        let mut open = FxHashSet::from_iter([root.node]);
        // Each function on the present chain, with the position of its next call.
        let mut chain = vec![(root, 0)];
        while let Some((caller, position)) = chain.pop() {
            let Some(outgoing) = Outgoing::of(body, caller) else {
                gaps.add_unseen(caller);
                open.remove(&caller.node);
                continue;
            };
            let Some(call) = outgoing.calls.get(position) else {
                let frame = outgoing.frame;
                // The frame of the function itself is told apart.
                if caller != root && !frame.is_shared && (frame.is_dynamic || frame.bytes.is_none()) {
                    gaps.unknown_frames.insert(quoted(caller.short_name()));
                }
                depths.insert(caller.node, Depth::of(outgoing, &depths));
                open.remove(&caller.node);
                continue;
            };
            chain.push((caller, position + 1));
            match call.target {
                Target::Function(node) if depths.contains_key(&node) => {}
                Target::Function(node) if open.insert(node) => chain.push((root.other(node), 0)),
                Target::Function(node) => _ = gaps.recursive.insert(quoted(root.other(node).short_name())),
                Target::Indirect => gaps.add_indirect(caller),
                Target::Throw | Target::GrowMemory => {}
            }
        }

        let mut links = Vec::new();
        let mut next = Some(root.node);
        while let Some(node) = next
            && let Some(depth) = depths.get(&node)
        {
            let own = depth.own.map_or_else(|| "by a tail call".to_owned(), |bytes| bytes.to_string());
            links.push(format!("{} {own}", quoted(root.other(node).short_name())));
            next = depth.next;
        }
        let bytes = depths.get(&root.node).map_or(0, |depth| depth.bytes);
        Self { bytes, length: links.len(), text: arrows(links), gaps }
    }
}

impl Depth {
    /// `known` has those of its callees, but for the ones that lead back to it.
    fn of(outgoing: &Outgoing, known: &FxHashMap<usize, Self>) -> Self {
        let frame = outgoing.frame.bytes.unwrap_or(0);
        let mut deepest = Self { bytes: frame, own: Some(frame), next: None };
        for call in &outgoing.calls {
            let Target::Function(node) = call.target else { continue };
            let Some(below) = known.get(&node) else { continue };
            let own = (!call.is_tail).then_some(frame);
            let bytes = own.unwrap_or(0).saturating_add(below.bytes);
            if bytes > deepest.bytes {
                deepest = Self { bytes, own, next: Some(node) };
            }
        }
        deepest
    }
}
