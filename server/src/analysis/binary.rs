//! Measures every function of a binary, or of the objects in an archive.

use std::sync::Arc;

use rayon::prelude::*;

use super::attribution::CompiledBody;
use super::home::{Home, LazyProgram};
use super::model::{Compiled, FileAnalysis, Function, Location, Origin, Problem};
use crate::details::Unit;
use crate::panics::contain;
use crate::wasm::dwarf::Subprogram;
use crate::wasm::{Binary, BinaryError, Body, Bytes, Module, Names, archive};

#[derive(Default)]
pub struct BinaryAnalysis {
    pub file: FileAnalysis,
    /// The compilers that the debug information names.
    pub producers: Vec<String>,
    /// For each function, its module's names and its debug information.
    facts: Vec<(Arc<Names>, Option<Subprogram>)>,
    program: Arc<LazyProgram>,
    units: Vec<Unit>,
}

impl BinaryAnalysis {
    pub fn new(bytes: &Bytes) -> Self {
        let mut analysis = Self::default();
        if archive::is_archive(bytes) {
            analysis.add_archive(bytes);
        } else {
            analysis.add_binary(bytes);
        }
        let units = std::mem::take(&mut analysis.units);
        analysis.program.set_units(move || units.clone());
        analysis.file.programs.push(Arc::clone(&analysis.program));
        analysis
    }

    /// What tells where each function came from, in the order of `file.functions`.
    pub fn compiled_bodies(&self) -> Vec<CompiledBody> {
        let body = |(function, (names, debug)): (&Function, &(Arc<Names>, Option<Subprogram>))| CompiledBody {
            symbols: function.index.map(|index| names.symbols_and_aliases(index)).unwrap_or_default(),
            debug: debug.clone(),
        };
        self.file.functions.iter().zip(&self.facts).map(body).collect()
    }

    fn add_archive(&mut self, bytes: &Bytes) {
        let errors = archive::read(bytes).map_or_else(
            |error| vec![error],
            |archive| {
                archive.objects.iter().for_each(|member| self.add_member(member));
                archive.errors
            },
        );
        self.file.problems.extend(errors.iter().map(|error| Problem::error(Location::File, error.to_string())));
    }

    fn add_member(&mut self, member: &archive::Member) {
        let earlier = self.file.problems.len();
        self.add_binary(&Arc::new(member.bytes.to_vec()));
        for problem in &mut self.file.problems[earlier..] {
            problem.message.push_str(&format!(" (in the member `{}`)", member.name));
        }
    }

    fn add_binary(&mut self, bytes: &Bytes) {
        let binary = Binary::decode(bytes);
        binary.modules.into_iter().for_each(|module| self.add_module(module));
        self.file.problems.extend(binary.errors.into_iter().map(to_problem));
        let warnings = binary.warnings.into_iter();
        self.file
            .problems
            .extend(warnings.map(|warning| Problem::warning(Location::Byte(warning.offset), warning.message)));
    }

    fn add_module(&mut self, module: Module) {
        let home = |index| Home::new(&self.program, self.units.len(), index);
        let (debug, measured): (_, Vec<_>) = rayon::join(
            || module.debug_info(),
            || {
                module
                    .functions
                    .par_iter()
                    .map(|function| measure_function(function, &module.names, home(function.index)))
                    .collect()
            },
        );
        let body = |(function, _): &(Function, _)| Some(function.instances.first()?.compiled.body.clone());
        let bodies = measured.iter().map(body).collect();
        for ((function, problem), declared) in measured.into_iter().zip(&module.functions) {
            let subprogram = declared.body.as_ref().and_then(|body| debug.subprogram_at(module.address_of(body)));
            let origin = subprogram.and_then(|Subprogram { declaration, .. }| {
                Some(Origin { path: declaration.file.clone()?, line: declaration.line? })
            });
            self.file.functions.push(Function { module: self.file.modules, origin, ..function });
            self.file.problems.extend(problem);
            self.facts.push((Arc::clone(&module.names), subprogram.cloned()));
        }
        self.file.modules += 1;
        self.file.tools.extend(module.tools());
        self.units.push(Unit { module: Arc::new(module), bodies });
        self.file
            .problems
            .extend(debug.errors.first().map(|error| Problem::warning(Location::File, error.to_string())));
        let new_producers: Vec<String> =
            debug.producers.into_iter().filter(|name| !self.producers.contains(name)).collect();
        self.producers.extend(new_producers);
    }
}

fn measure_function(function: &crate::wasm::Function, names: &Names, home: Home) -> (Function, Option<Problem>) {
    let name: Arc<str> = names.function(function.index).into();
    let with = |body| Function::in_module(&name, home, body);
    match function.body.clone().map(measure) {
        Some(Ok(compiled)) => (with(Ok(compiled)), None),
        Some(Err(problem)) => {
            (with(Err(&problem.message)), Some(Problem { function: Some(Arc::clone(&name)), ..problem.clone() }))
        }
        // The module's own error says why, once for all of them.
        None => (with(Err("the file is damaged before this function's end")), None),
    }
}

fn measure(body: Body) -> Result<Arc<Compiled>, Problem> {
    let start = body.reader().range().start as usize;
    let at_start = |message| Problem::error(Location::Byte(start), message);
    let work = || Compiled::new(body.validate().map_err(to_problem)?).map_err(|error| at_start(error.to_string()));
    contain(work).unwrap_or_else(|panic| Err(at_start(panic.to_string())))
}

fn to_problem(error: BinaryError) -> Problem {
    Problem::error(Location::Byte(error.offset), error.message)
}
