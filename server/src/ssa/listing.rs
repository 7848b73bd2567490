//! The SSA form as text.

use super::ir::{Block, Edge, Function, Step, Terminator, Type, Value};
use crate::wasm::{Names, operator_text};

/// One line for each block header, step and terminator.
pub fn listing(function: &Function, names: &Names) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, block) in function.blocks.iter().enumerate() {
        lines.push(format!("block{id}({}):", definitions(function, &block.params)));
        lines.extend(block.steps.iter().map(|step| format!("  {}", step_text(function, step, names))));
        lines.extend(terminator_text(block).map(|text| format!("  {text}")));
    }
    lines
}

fn step_text(function: &Function, step: &Step, names: &Names) -> String {
    match step {
        Step::Inst(inst) => {
            let mut text = operator_text(&inst.operator, names);
            if !inst.args.is_empty() {
                text = format!("{text} {}", uses(&inst.args));
            }
            assignment(function, &inst.results, text)
        }
        Step::Default(value) => assignment(function, &[*value], "default".to_owned()),
        Step::Unwind { payload, target } => assignment(function, payload, format!("unwind {}", edge(target))),
    }
}

fn terminator_text(block: &Block) -> Option<String> {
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

fn assignment(function: &Function, results: &[Value], text: String) -> String {
    if results.is_empty() { text } else { format!("{} = {text}", definitions(function, results)) }
}

fn edge(edge: &Edge) -> String {
    format!("block{}({})", edge.block.0, uses(&edge.args))
}

fn uses(values: &[Value]) -> String {
    values.iter().map(|value| format!("v{}", value.0)).collect::<Vec<_>>().join(", ")
}

fn definitions(function: &Function, values: &[Value]) -> String {
    let definition = |value: &Value| format!("v{}: {}", value.0, type_name(function.types[value.0 as usize]));
    values.iter().map(definition).collect::<Vec<_>>().join(", ")
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::I32 => "i32",
        Type::I64 => "i64",
        Type::F32 => "f32",
        Type::F64 => "f64",
        Type::V128 => "v128",
        Type::Ref => "ref",
    }
}
