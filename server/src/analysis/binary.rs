//! The analysis of a binary, or of the objects in an archive.

use crate::code::{self, BinaryFile, BinaryFunction, BinaryInfo, Body, BodySummary, CodeKind, MeasuredBinary, Symbols};
use crate::model::{Definition, FileAnalysis, Function, Instance, Outcome, Place};

/// All that a plain report needs of a binary's function. It does not keep the binary's bytes in memory.
pub type FunctionSummary = BinaryFunction<BodySummary>;

pub fn analyse_binary(file: impl Into<BinaryFile>) -> FileAnalysis {
    let MeasuredBinary { functions, info, .. } = code::read(file, Symbols::Skip);
    let functions = functions.into_iter().map(|function| to_function(function, info.kind)).collect();
    FileAnalysis { functions, ..without_functions(info) }
}

/// For a reader that needs no details: the analysis without its functions, and a summary of each.
pub fn summarize_binary(file: impl Into<BinaryFile>) -> (FileAnalysis, Vec<FunctionSummary>) {
    let MeasuredBinary { functions, info, .. } = code::summarize(file);
    (without_functions(info), functions)
}

fn without_functions(info: BinaryInfo) -> FileAnalysis {
    let BinaryInfo { kind, problems, modules, tools, wasm_program, .. } = info;
    let code = (modules > 0).then_some(kind);
    FileAnalysis {
        code,
        problems,
        modules,
        tools,
        wasm_programs: Vec::from_iter(wasm_program),
        ..FileAnalysis::default()
    }
}

fn to_function(function: BinaryFunction<Body>, kind: CodeKind) -> Function {
    let BinaryFunction { name, module, index, origin, body } = function;
    let outcome = match body {
        Ok(body) => Outcome::measured(kind, Instance::new(name.clone(), body)),
        Err(error) => Outcome::failed(kind, error.message),
    };
    Function::new(name, Definition::Module { module, index, origin }, Place::None, outcome)
}
