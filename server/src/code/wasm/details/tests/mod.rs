//! Every expected value here was worked out from the definitions, on the function beside it.

mod addresses;
mod arithmetic;
mod blocks;
mod calls;
mod invariants;
mod tables;

use std::sync::Arc;

use serde_json::Value;

use super::{FullDetails, ProgramAnalysis, Unit};
use crate::code::Bytes;
use crate::code::wasm::Binary;

/// Holds the details of the function `$f` against those keys that `expected` has.
/// A list must match in length, and an empty object only matches an empty one.
#[track_caller]
fn check(fields: &str, expected: Value) {
    check_in(&[assemble(&format!("(module {fields})"))], "f", expected);
}

#[track_caller]
fn check_in(modules: &[Bytes], name: &str, expected: Value) {
    let (program, indices) = program(modules);
    let mut subjects = indices.into_iter().filter_map(|index| program.subject(0, index));
    let subject = subjects.find(|subject| &**subject.name() == name).expect("the function is defined");
    let found = serde_json::to_value(FullDetails::of(subject).unwrap()).unwrap();
    assert_eq!(narrow(&found, &expected), expected, "in {name}");
}

fn narrow(found: &Value, like: &Value) -> Value {
    match (found, like) {
        (Value::Object(found), Value::Object(like)) if !like.is_empty() => {
            let field = |(key, like): (&String, _)| (key.clone(), narrow(found.get(key).unwrap_or(&Value::Null), like));
            like.iter().map(field).collect::<serde_json::Map<_, _>>().into()
        }
        (Value::Array(found), Value::Array(like)) if found.len() == like.len() => {
            found.iter().zip(like).map(|(found, like)| narrow(found, like)).collect()
        }
        _ => found.clone(),
    }
}

/// A module in `tests/cases`.
fn case(name: &str) -> Bytes {
    assemble(&std::fs::read_to_string(format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap())
}

fn assemble(text: &str) -> Bytes {
    let buffer = wast::parser::ParseBuffer::new(text).unwrap();
    Arc::new(wast::parser::parse::<wast::Wat>(&buffer).unwrap().encode().unwrap())
}

/// With the indices of the first module's functions.
pub fn program(modules: &[Bytes]) -> (ProgramAnalysis, Vec<u32>) {
    let unit = |bytes| {
        let mut binary = Binary::decode(bytes);
        assert_eq!(binary.errors, []);
        let module = binary.modules.remove(0);
        let bodies = module.functions.iter().map(|function| Some(function.body.clone()?.validate().unwrap())).collect();
        Unit { module: Arc::new(module), bodies }
    };
    let units: Vec<Unit> = modules.iter().map(unit).collect();
    let indices = units[0].module.functions.iter().map(|function| function.index).collect();
    (ProgramAnalysis::new(units), indices)
}
