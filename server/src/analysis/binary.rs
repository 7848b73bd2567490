//! Measures every function of a binary, or of the objects in an archive.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::attribution::CompiledBody;
use crate::base::panics::contain;
use crate::code::wasm::count::Counter;
use crate::code::wasm::details::Unit;
use crate::code::wasm::{self, Binary, BinaryError, Body, Bytes, Module};
use crate::debuginfo::archive;
use crate::debuginfo::dwarf::{DebugInfo, Subprogram};
use crate::model::{Brief, Compiled, FileAnalysis, Function, Home, LazyProgram, Location, Origin, Problem};

/// Large functions often stand together. Small jobs share them out.
const FUNCTIONS_PER_JOB: usize = 64;

pub struct BinaryAnalysis {
    pub file: FileAnalysis,
    /// The compilers that the debug information names.
    pub producers: Vec<String>,
    modules: Vec<(Arc<Module>, DebugInfo)>,
}

/// Turns each function into a row as soon as it is measured.
struct Reader<R> {
    to_row: fn(Function) -> R,
    rows: Vec<R>,
    program: Arc<LazyProgram>,
    /// All but its functions.
    analysis: BinaryAnalysis,
}

impl BinaryAnalysis {
    pub fn new(bytes: &Bytes) -> Self {
        let Reader { rows: functions, program, mut analysis, .. } = Reader::read(bytes, |function| function);
        let mut compiled = functions.iter().map(|function| Some(Arc::clone(&function.instances.first()?.compiled)));
        let with_bodies = |(module, _): &(Arc<Module>, _)| {
            (Arc::clone(module), compiled.by_ref().take(module.functions.len()).collect())
        };
        let modules: Vec<(_, Vec<_>)> = analysis.modules.iter().map(with_bodies).collect();
        program.set_units(move || {
            let body = |compiled: &Option<Arc<Compiled>>| Some(compiled.as_ref()?.body.clone());
            let unit = |(module, bodies): &(_, Vec<_>)| Unit {
                module: Arc::clone(module),
                bodies: bodies.iter().map(body).collect(),
            };
            modules.iter().map(unit).collect()
        });
        analysis.file.functions = functions;
        analysis.file.programs.push(program);
        analysis
    }

    /// For a reader that needs no details: the analysis without its functions, and those in brief.
    pub fn in_brief(bytes: &Bytes) -> (FileAnalysis, Vec<Brief>) {
        let reader = Reader::read(bytes, Brief::new);
        (reader.analysis.file, reader.rows)
    }

    /// What tells where each function came from, in the order of `file.functions`.
    pub fn compiled_bodies(&self) -> Vec<CompiledBody> {
        let bodies = self.modules.iter().flat_map(|(module, debug)| {
            module.functions.iter().map(|function| CompiledBody {
                symbols: module.names.symbols_and_aliases(function.index),
                debug: subprogram(function, module, debug).cloned(),
            })
        });
        bodies.collect()
    }
}

impl<R: Send> Reader<R> {
    fn read(bytes: &Bytes, to_row: fn(Function) -> R) -> Self {
        let analysis = BinaryAnalysis { file: FileAnalysis::default(), producers: Vec::new(), modules: Vec::new() };
        let mut reader = Self { to_row, rows: Vec::new(), program: Arc::default(), analysis };
        if archive::is_archive(bytes) {
            reader.add_archive(bytes);
        } else {
            reader.add_binary(bytes);
        }
        reader
    }

    fn add_archive(&mut self, bytes: &Bytes) {
        let errors = archive::read(bytes).map_or_else(
            |error| vec![error],
            |archive| {
                archive.objects.iter().for_each(|member| self.add_member(member));
                archive.errors
            },
        );
        self.problems().extend(errors.iter().map(|error| Problem::error(Location::File, error.to_string())));
    }

    fn add_member(&mut self, member: &archive::Member) {
        let earlier = self.problems().len();
        self.add_binary(&Arc::new(member.bytes.to_vec()));
        for problem in &mut self.problems()[earlier..] {
            problem.message.push_str(&format!(" (in the member `{}`)", member.name));
        }
    }

    fn add_binary(&mut self, bytes: &Bytes) {
        let binary = Binary::decode(bytes);
        binary.modules.into_iter().for_each(|module| self.add_module(module));
        self.problems().extend(binary.errors.into_iter().map(to_problem));
        let warnings = binary.warnings.into_iter();
        self.problems()
            .extend(warnings.map(|warning| Problem::warning(Location::Byte(warning.offset), warning.message)));
    }

    fn add_module(&mut self, module: Module) {
        let BinaryAnalysis { file, producers, modules } = &mut self.analysis;
        let mut debug = module.debug_info();
        let problems = Mutex::new(BTreeMap::new());
        let row = |counter: &mut Counter, declared: &wasm::Function| {
            let name: Arc<str> = module.names.function(declared.index).into();
            let with = |body| Function::in_module(&name, Home::new(&self.program, file.modules, declared.index), body);
            let function = match declared.body.clone().map(|body| measure(body, counter)) {
                Some(Ok(compiled)) => with(Ok(compiled)),
                Some(Err(problem)) => {
                    let named = Problem { function: Some(Arc::clone(&name)), ..problem.clone() };
                    problems.lock().expect("nothing panics while it is held").insert(declared.index, named);
                    with(Err(&problem.message))
                }
                // The module's own error says why, once for all of them.
                None => with(Err("the file is damaged before this function's end")),
            };
            let origin = subprogram(declared, &module, &debug).and_then(|Subprogram { declaration, .. }| {
                Some(Origin { path: declaration.file.clone()?, line: declaration.line? })
            });
            (self.to_row)(Function { module: file.modules, origin, ..function })
        };
        let functions = module.functions.par_iter().with_max_len(FUNCTIONS_PER_JOB);
        self.rows.par_extend(functions.map_init(Counter::default, row));

        file.problems.extend(problems.into_inner().expect("nothing panics while it is held").into_values());
        file.problems.extend(debug.errors.first().map(|error| Problem::warning(Location::File, error.to_string())));
        file.modules += 1;
        file.tools.extend(module.tools());
        debug.producers.retain(|name| !producers.contains(name));
        producers.append(&mut debug.producers);
        modules.push((Arc::new(module), debug));
    }

    fn problems(&mut self) -> &mut Vec<Problem> {
        &mut self.analysis.file.problems
    }
}

fn subprogram<'d>(function: &wasm::Function, module: &Module, debug: &'d DebugInfo) -> Option<&'d Subprogram> {
    debug.subprogram_at(module.address_of(function.body.as_ref()?))
}

fn measure(body: Body, counter: &mut Counter) -> Result<Arc<Compiled>, Problem> {
    let start = body.reader().range().start as usize;
    let at_start = |message| Problem::error(Location::Byte(start), message);
    let work = || {
        let (body, counts) = counter.validate_and_count(body).map_err(to_problem)?;
        Ok(Compiled::new(body, counts.map_err(|error| at_start(error.to_string()))?))
    };
    contain(work).unwrap_or_else(|panic| Err(at_start(panic.to_string())))
}

fn to_problem(error: BinaryError) -> Problem {
    Problem::error(Location::Byte(error.offset), error.message)
}
