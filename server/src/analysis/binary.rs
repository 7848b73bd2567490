//! Measures every function of a binary.

use std::sync::Arc;

use rayon::prelude::*;

use super::model::{Compiled, FileAnalysis, Function, Location, Place, Problem, Severity, State};
use crate::wasm::{Binary, BinaryError, Body, Bytes, Module, Names};

pub fn analyse_binary(bytes: &Bytes) -> FileAnalysis {
    let binary = Binary::decode(bytes);
    let mut analysis = FileAnalysis { modules: binary.modules.len(), ..FileAnalysis::default() };
    for (number, module) in binary.modules.iter().enumerate() {
        for (function, problem) in analyse_module(module, number) {
            analysis.functions.push(function);
            analysis.problems.extend(problem);
        }
    }
    analysis.problems.extend(binary.errors.into_iter().map(to_problem));
    let warnings = binary.warnings.into_iter().map(to_problem);
    analysis.problems.extend(warnings.map(|problem| Problem { severity: Severity::Warning, ..problem }));
    analysis
}

fn analyse_module(module: &Module, number: usize) -> Vec<(Function, Option<Problem>)> {
    let analyse = |function: &crate::wasm::Function| {
        let name: Arc<str> = module.names.function(function.index).into();
        let failed = |reason: &str| State::Failed { reason: reason.into() };
        let (state, compiled, problem) = match function.body.clone().map(|body| measure(body, &module.names)) {
            Some(Ok(compiled)) => (State::Measured, Some(compiled), None),
            Some(Err(problem)) => {
                (failed(&problem.message), None, Some(Problem { function: Some(Arc::clone(&name)), ..problem }))
            }
            // The module's own error says why, once for all of them.
            None => (failed("the file is damaged before this function's end"), None, None),
        };
        (Function { name, module: number, index: function.index, place: Place::None, state, compiled }, problem)
    };
    module.functions.par_iter().map(analyse).collect()
}

fn measure(body: Body, names: &Arc<Names>) -> Result<Arc<Compiled>, Problem> {
    let start = body.reader().range().start as usize;
    let valid = body.validate().map_err(to_problem)?;
    Compiled::new(valid, names).map_err(|error| Problem::error(Location::Byte(start), error.to_string()))
}

fn to_problem(error: BinaryError) -> Problem {
    Problem::error(Location::Byte(error.offset), error.message)
}
