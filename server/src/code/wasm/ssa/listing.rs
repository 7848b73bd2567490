//! The SSA form as text.

use super::ir::{Block, Edge, SsaFunction, Step, Terminator, Value};
use crate::code::wasm::{Names, operator_text};

pub fn header_text(function: &SsaFunction, id: usize) -> String {
    format!("block{id}({}):", definitions(function, &function.blocks[id].params))
}

pub fn step_text(function: &SsaFunction, step: &Step, names: &Names) -> String {
    match step {
        Step::Inst(inst) => {
            let mut text = operator_text(&inst.operator, names);
            if !inst.args.is_empty() {
                text = format!("{text} {}", uses(&inst.args));
            }
            assignment(function, &inst.results, text)
        }
        Step::Default(value) => assignment(function, &[*value], "default".to_owned()),
        Step::Unwind { payload, target, .. } => assignment(function, payload, format!("unwind {}", edge(target))),
    }
}

/// Nothing for a block that its last inst leaves.
pub fn terminator_text(block: &Block) -> Option<String> {
    Some(match &block.terminator {
        Terminator::Br(target) => format!("br {}", edge(target)),
        Terminator::If { condition, then, otherwise } => {
            format!("if v{}, {}, {}", condition.0, edge(then), edge(otherwise))
        }
        Terminator::Table { index, targets } => {
            format!("br_table v{}, {}", index.0, targets.iter().map(edge).collect::<Vec<_>>().join(", "))
        }
        Terminator::Return(values) => format!("return {}", uses(values)).trim_end().to_owned(),
        Terminator::Unreachable => "unreachable".to_owned(),
        Terminator::Left => return None,
    })
}

fn assignment(function: &SsaFunction, results: &[Value], text: String) -> String {
    if results.is_empty() { text } else { format!("{} = {text}", definitions(function, results)) }
}

fn edge(edge: &Edge) -> String {
    format!("block{}({})", edge.block.0, uses(&edge.args))
}

fn uses(values: &[Value]) -> String {
    values.iter().map(|value| format!("v{}", value.0)).collect::<Vec<_>>().join(", ")
}

fn definitions(function: &SsaFunction, values: &[Value]) -> String {
    let definition = |value: &Value| format!("v{}: {}", value.0, function.types[value.index()].name());
    values.iter().map(definition).collect::<Vec<_>>().join(", ")
}
