//! What costs most in a function: its lines, its bodies, its instructions and its calls.

use std::cmp::Reverse;

use super::{LINE_BREAK, NAMES, name};
use crate::analysis::type_arguments;
use crate::base::wording::quantity;
use crate::code::findings::Findings;
use crate::debuginfo::without_clone_suffix;
use crate::model::{Function, Instance, InstanceKind};
use crate::render::digest::{NameStyle, callees};
use crate::render::function_view::largest_first;

const MAX_LINES: usize = 3;
const MAX_OPCODES: usize = 4;
const MAX_BODIES: usize = 3;

pub(super) fn paragraphs(function: &Function, findings: Option<&Findings>) -> Vec<String> {
    let mut lines = Vec::from_iter(findings.and_then(costliest_lines));
    match function.instances() {
        [only] if !only.made_by.is_empty() => lines.push(format!("Its only instance is {}", body_item(only, function))),
        [] | [_] => {}
        several => lines.push(body_list("The counts are the sum of", several, function)),
    }
    let mut paragraphs = Vec::from_iter((!lines.is_empty()).then(|| lines.join(LINE_BREAK)));
    let requested = &function.outcome().requested;
    if !requested.is_empty() {
        paragraphs.push(body_list("Not in the counts, and compiled only for `irlens.toml`:", requested, function));
    }
    paragraphs
}

/// What a function with one body is made of.
pub(super) fn contents(function: &Function) -> Vec<String> {
    let [only] = function.instances() else { return Vec::new() };
    commonest_instructions(only).into_iter().chain(calls(only)).collect()
}

/// Nothing if all its code is on one line.
fn costliest_lines(findings: &Findings) -> Option<String> {
    let mut lines = Vec::from_iter(findings.lines.iter().filter(|cost| cost.insts > 0));
    if lines.len() < 2 {
        return None;
    }
    lines.sort_by_key(|cost| Reverse(cost.insts));
    let all: u64 = lines.iter().map(|cost| cost.insts).sum();
    let mut items = Vec::new();
    for cost in lines.iter().take(MAX_LINES) {
        let unit = if items.is_empty() { " of the instructions" } else { "" };
        items.push(format!("line {} ({:.0}%{unit})", cost.line, 100.0 * cost.insts as f64 / all as f64));
    }
    Some(format!("**Costs most:** {}", items.join(", ")))
}

fn commonest_instructions(instance: &Instance) -> Option<String> {
    let opcodes = instance.body.opcodes().commonest_insts();
    let items = Vec::from_iter(opcodes.iter().take(MAX_OPCODES).map(|(opcode, count)| format!("`{opcode}` ×{count}")));
    (!items.is_empty()).then(|| format!("Commonest instructions: {}", items.join(", ")))
}

fn calls(instance: &Instance) -> Option<String> {
    if instance.body.counts().calls == 0 {
        return None;
    }
    Some(match instance.body.details() {
        Ok(details) => format!("Calls: {}", callees(&details, NameStyle { limit: 2, ..NAMES }).join(", ")),
        Err(reason) => format!("Its calls are not listed, since {reason}."),
    })
}

fn body_list(heading: &str, bodies: &[Instance], function: &Function) -> String {
    let mut list = heading.to_owned();
    // A row that counts the rest might as well show the last one.
    let shown = if bodies.len() > MAX_BODIES + 1 { MAX_BODIES } else { bodies.len() };
    for body in largest_first(bodies).into_iter().take(shown) {
        list += &format!("\n- {}", body_item(body, function));
    }
    if shown < bodies.len() {
        list += &format!("\n- {} smaller ones", bodies.len() - shown);
    }
    list
}

/// Such as `` `largest<u32>`: 59 insts, made by `stats (bin)` ``.
fn body_item(instance: &Instance, function: &Function) -> String {
    // A closure or a part that was split off has the arguments of its function, so only its whole name tells it apart.
    let is_whole = instance.kind == InstanceKind::Function && without_clone_suffix(&instance.name) == &*instance.name;
    let label = match (function.source(), type_arguments(&instance.name)) {
        (Some(source), Some(arguments)) if is_whole && source.is_generic => {
            format!("{}{arguments}", source.name.rsplit("::").next().unwrap_or_default())
        }
        _ => instance.name.to_string(),
    };
    let mut item = format!("{}: {}", name(&label), quantity(instance.body.counts().insts, "inst"));
    if !instance.made_by.is_empty() {
        item += &format!(", made by {}", NAMES.list(&instance.made_by, |maker, name| name(maker)).join(", "));
    }
    item
}
