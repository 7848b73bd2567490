//! What each opcode is to the tables, read off its name in the text format.

use std::sync::LazyLock;

use super::ops::OpKind;
use crate::code::Family;
use crate::code::wasm::{Opcode, Role};

pub struct Class {
    pub family: Family,
    pub state: StateUse,
    pub op: Option<OpKind>,
    /// For a scalar multiplication, division or remainder: the name of its row when it is by a constant.
    pub by_constant: Option<String>,
}

/// What an operator does to memories, tables, globals and heap objects. A call's depends on its callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateUse {
    None,
    Reads,
    Writes,
}

impl Class {
    #[inline]
    pub fn of(opcode: Opcode) -> &'static Self {
        static CLASSES: LazyLock<Vec<Class>> = LazyLock::new(|| Opcode::ALL.iter().copied().map(classify).collect());
        &CLASSES[opcode as usize]
    }
}

fn classify(opcode: Opcode) -> Class {
    let name = opcode.name();
    let (prefix, rest) = name.split_once('.').unwrap_or(("", name));
    let verb = rest.split(['_', '.']).next().unwrap_or(rest);
    let family = family(opcode, prefix, verb);
    let computes = matches!(verb, "add" | "sub" | "mul" | "div" | "rem" | "shl" | "shr" | "and" | "or" | "xor");
    let op = match prefix {
        _ if !computes => None,
        "i32" => Some(OpKind::Integer32),
        "i64" => Some(OpKind::Integer64),
        "f32" => Some(OpKind::Float32),
        "f64" => Some(OpKind::Float64),
        _ => Some(OpKind::Vector),
    };
    let scales = family == Family::Arithmetic && matches!(verb, "mul" | "div" | "rem") && opcode.proposal() == "mvp";
    Class { family, state: state(family, prefix, verb), op, by_constant: scales.then(|| format!("{name} by constant")) }
}

fn family(opcode: Opcode, prefix: &str, verb: &str) -> Family {
    match (prefix, verb) {
        _ if opcode.role() == Role::Call => Family::Call,
        (_, "const") | ("ref", "null" | "func") => Family::Constant,
        ("atomic", _) | (_, "atomic") => Family::Atomic,
        _ if verb.starts_with("load") => Family::Load,
        _ if verb.starts_with("store") => Family::Store,
        ("", "br" | "if" | "else" | "return" | "unreachable") => Family::Branch,
        ("", "try" | "catch" | "delegate" | "throw" | "rethrow") => Family::Exception,
        ("", "select") => Family::Select,
        ("", _) => Family::Structure,
        ("local", _) => Family::Local,
        ("global", _) => Family::Global,
        ("memory" | "data", _) => Family::Memory,
        ("table" | "elem", _) => Family::Table,
        ("ref" | "struct" | "array" | "i31" | "any" | "extern", _) => Family::Reference,
        _ if !matches!(prefix, "i32" | "i64" | "f32" | "f64") => Family::Vector,
        (_, "eq" | "eqz" | "ne" | "lt" | "le" | "gt" | "ge") => Family::Comparison,
        // Without an operand type, `trunc` rounds a float.
        _ if matches!(opcode, Opcode::F32Trunc | Opcode::F64Trunc) => Family::Arithmetic,
        (_, "wrap" | "trunc" | "convert" | "demote" | "promote" | "reinterpret") => Family::Conversion,
        _ if verb.starts_with("extend") => Family::Conversion,
        _ => Family::Arithmetic,
    }
}

fn state(family: Family, prefix: &str, verb: &str) -> StateUse {
    match family {
        Family::Load => StateUse::Reads,
        Family::Store | Family::Atomic => StateUse::Writes,
        Family::Exception if verb.ends_with("throw") => StateUse::Writes,
        _ if !matches!(prefix, "global" | "memory" | "data" | "table" | "elem" | "struct" | "array") => StateUse::None,
        _ if matches!(verb, "get" | "size" | "len" | "new") => StateUse::Reads,
        _ => StateUse::Writes,
    }
}
