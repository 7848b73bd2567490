//! A body's details in a few short lines without zeros, for the view and the report's table.

use crate::base::wording::quantity;
use crate::code::details::{Details, Flag};
use crate::code::machine::details::{Accesses, Frame};
use crate::code::wasm::details::Addresses;
use crate::code::{machine, wasm};

/// How users' names are written, and how many of them.
#[derive(Clone, Copy)]
pub struct NameStyle {
    pub write: fn(&str) -> String,
    pub limit: usize,
}

/// Each line is a label and its text.
pub fn digest(details: &Details, names: NameStyle) -> Vec<(&'static str, String)> {
    let pattern = details.flags().iter().map(|&flag| flag_words(flag).to_owned()).collect();
    let mut lines = vec![("Call pattern", pattern), ("Callees", callees(details, names))];
    match details {
        Details::Wasm(own) => lines.extend(wasm_lines(own)),
        Details::Machine(own) => lines.extend(machine_lines(own)),
    }
    lines.push(("Inlining", inlining(details, names)));
    lines.into_iter().filter(|(_, items)| !items.is_empty()).map(|(label, items)| (label, items.join(", "))).collect()
}

/// Such as `malloc ×2 (allocates)`, and last the calls whose callee is not known.
pub fn callees(details: &Details, names: NameStyle) -> Vec<String> {
    let mut callees = names.list(details.callees(), |callee, name| {
        let mark = callee.mark.map(|mark| format!(" ({})", mark.name())).unwrap_or_default();
        format!("{} ×{}{mark}", name(&callee.name), callee.sites)
    });
    callees.extend(nonzero([("indirect", details.indirect_calls())]));
    callees
}

fn flag_words(flag: Flag) -> &'static str {
    match flag {
        Flag::Leaf => "makes no calls",
        Flag::LeafCaller => "calls only functions that make no calls",
        Flag::Recursive => "calls itself",
        Flag::InCycle => "is called back by what it calls",
        Flag::ChainCall => "cannot return without making all its calls",
    }
}

fn wasm_lines(details: &wasm::details::Details) -> [(&'static str, Vec<String>); 3] {
    let Addresses { pure, mixed, folded_offsets, global, local, this, param, other, .. } = details.address;
    let mut accesses = nonzero([
        ("to static data", global),
        ("to the stack", local),
        ("through this or self", this),
        ("through a parameter", param),
        ("through another pointer", other),
    ]);
    accesses.extend(nonzero([("of them at a constant offset", folded_offsets)]));
    [
        ("Address ops", nonzero([("only for addresses", pure), ("with other uses too", mixed)])),
        ("Memory accesses (a guess)", accesses),
        ("weval", details.weval.map(|intrinsics| nonzero(intrinsics.rows())).unwrap_or_default()),
    ]
}

fn machine_lines(details: &machine::details::Details) -> [(&'static str, Vec<String>); 3] {
    let accesses = |Accesses { loads, stores }| {
        let counts = [(loads, "load"), (stores, "store")].into_iter().filter(|&(count, _)| count > 0);
        Vec::from_iter(counts.map(|(count, noun)| quantity(count, noun)))
    };
    let (all, frame) = (details.memory, details.frame);
    let others = Accesses { loads: all.loads - frame.accesses.loads, stores: all.stores - frame.accesses.stores };
    let mut loops = Vec::new();
    if let Some(deepest) = details.loops.iter().map(|found| found.depth).max() {
        let outermost = details.loops.iter().filter(|found| found.depth == 1);
        let insts = quantity(outermost.map(|found| found.cost.insts).sum(), "inst");
        loops.push(format!("{} with {insts}", details.loops.len()));
        loops.extend((deepest > 1).then(|| format!("nested {deepest} deep")));
        loops.extend(nonzero([("irreducible", details.loops.iter().filter(|found| found.irreducible).count() as u64)]));
    }
    [
        ("Frame", frame_size(frame).into_iter().chain(accesses(frame.accesses)).collect()),
        ("Other memory", accesses(others)),
        ("Loops", loops),
    ]
}

/// Nothing for a function that has no frame.
fn frame_size(frame: Frame) -> Option<String> {
    match frame.bytes {
        None if frame.shared => Some("that of its function".to_owned()),
        None => Some("of unknown size".to_owned()),
        Some(bytes) if frame.dynamic => Some(format!("{} and more at run time", quantity(bytes, "byte"))),
        Some(0) => None,
        Some(bytes) => Some(quantity(bytes, "byte")),
    }
}

/// Such as `3 stack reads`.
pub fn nonzero(counts: impl IntoIterator<Item = (&'static str, u64)>) -> Vec<String> {
    let phrase = |(key, count): (&str, u64)| format!("{count} {}", key.replace('_', " "));
    counts.into_iter().filter(|&(_, count)| count > 0).map(phrase).collect()
}

/// A reason as a sentence of its own.
pub fn sentence(reason: &str) -> String {
    let mut letters = reason.chars();
    format!("{}{}.", letters.next().unwrap_or_default().to_uppercase(), letters.as_str())
}

impl NameStyle {
    pub fn list<T>(self, items: &[T], phrase: impl Fn(&T, fn(&str) -> String) -> String) -> Vec<String> {
        let more = items.len().saturating_sub(self.limit);
        let shown = items.iter().take(self.limit).map(|item| phrase(item, self.write));
        shown.chain((more > 0).then(|| format!("{more} more"))).collect()
    }
}

fn inlining(details: &Details, names: NameStyle) -> Vec<String> {
    let Some(inlining) = details.inlining().filter(|inlining| inlining.inlined_insts > 0) else {
        return Vec::new();
    };
    let with_insts = &inlining.callees[..inlining.callees.partition_point(|callee| callee.insts > 0)];
    let fewer = NameStyle { limit: names.limit / 2, ..names };
    let callees = fewer.list(with_insts, |callee, name| format!("{} {}", name(&callee.name), callee.insts));
    let inlined = format!("at least {} from inlined calls ({})", inlining.inlined_insts, callees.join(", "));
    vec![format!("{} of its own", quantity(inlining.own_insts, "inst")), inlined]
}
