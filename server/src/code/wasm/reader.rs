//! Measures every function of WebAssembly modules, components and objects.

use std::sync::Arc;

use rayon::prelude::*;

use super::count::Counter;
use super::module::DefinedFunction;
use super::{Binary, EncodedBody, MeasuredBody, Module, ModuleBodies, Program};
use crate::base::panics::contain;
use crate::base::problem::{Location, Problem};
use crate::code::binary::{BodyError, Object, Reader};
use crate::code::inventory::Found;
use crate::code::{
    BinaryFile, BinaryFunction, BinaryInfo, Body, BodySummary, BodySymbols, Bytes, CodeKind, MeasuredBinary, Symbols,
};
use crate::debuginfo::dwarf::{DebugInfo, Depth, Subprogram};

/// Large functions often stand together. Small jobs share them out.
const FUNCTIONS_PER_JOB: usize = 64;

pub struct WasmReader;

/// Keeps what `keep` makes of each body, as soon as the body is measured.
struct Reading<B> {
    keep: fn(MeasuredBody) -> B,
    symbols: Symbols,
    binary: MeasuredBinary<B>,
    modules: Vec<Module>,
}

impl Reader for WasmReader {
    fn recognizes(&self, bytes: &[u8]) -> bool {
        bytes.starts_with(Binary::MAGIC)
    }

    fn read(&self, objects: &[Object], symbols: Symbols) -> MeasuredBinary<Body> {
        let Reading { binary, modules, .. } = Reading::of(objects, symbols, Arc::new);
        let MeasuredBinary { functions, symbols, mut info } = binary;
        let program = program_of(modules, &functions);
        let functions = functions.into_iter().map(|function| {
            let (module, index) = (function.module, function.index);
            function.map_body(|measured| program.body(module, index, measured))
        });
        let functions = functions.collect();
        info.wasm_program = Some(program);
        MeasuredBinary { functions, symbols, info }
    }

    fn summarize(&self, objects: &[Object]) -> MeasuredBinary<BodySummary> {
        Reading::of(objects, Symbols::Skip, |body| body.summary()).binary
    }

    fn find_contents(&self, file: &BinaryFile) -> Result<Found, String> {
        super::inventory::find(file)
    }

    fn linked_code(&self, bytes: &Bytes) -> Option<CodeKind> {
        let binary = Binary::decode(bytes);
        (binary.errors.is_empty() && !binary.modules.iter().any(super::inventory::is_object)).then_some(CodeKind::Wasm)
    }

    fn declarations(&self, object: &Bytes) -> Vec<BodySymbols> {
        let mut declarations = Vec::new();
        for module in Binary::decode(object).modules {
            let section = |name: &str| module.content_of(name);
            declarations.extend(symbols_of(&module, &DebugInfo::read_to(Depth::Declarations, section)));
        }
        declarations
    }

    fn defined_symbols(&self, bytes: &Bytes) -> Vec<String> {
        Binary::decode(bytes).modules.iter().flat_map(super::names::linkable_symbols).collect()
    }
}

impl<B: Send> Reading<B> {
    fn of(objects: &[Object], symbols: Symbols, keep: fn(MeasuredBody) -> B) -> Self {
        let info = BinaryInfo { kind: CodeKind::Wasm, ..BinaryInfo::default() };
        let binary = MeasuredBinary { functions: Vec::new(), symbols: Vec::new(), info };
        let mut reading = Self { keep, symbols, binary, modules: Vec::new() };
        for object in objects {
            reading.add_object(object);
        }
        reading
    }

    fn add_object(&mut self, object: &Object) {
        let earlier_problems = self.binary.info.problems.len();
        let Binary { modules, errors, warnings } = Binary::decode_with(&object.bytes, object.debug_file.as_ref());
        for module in modules {
            self.add_module(module);
        }
        let problems = &mut self.binary.info.problems;
        for error in errors {
            problems.push(Problem::error(Location::Byte(error.offset), error.message));
        }
        for warning in warnings {
            problems.push(Problem::warning(Location::Byte(warning.offset), warning.message));
        }
        object.name_in(&mut problems[earlier_problems..]);
    }

    fn add_module(&mut self, module: Module) {
        let MeasuredBinary { functions, symbols, info } = &mut self.binary;
        let debug = module.debug_info();
        let earlier_functions = functions.len();
        let measure_function = |counter: &mut Counter, function: &DefinedFunction| BinaryFunction {
            name: module.names.function(function.index).into(),
            module: info.modules,
            index: function.index,
            origin: subprogram_of(function, &module, &debug).and_then(Subprogram::origin),
            body: measure(function.body.as_ref(), counter).map(self.keep),
        };
        let jobs = module.functions.par_iter().with_max_len(FUNCTIONS_PER_JOB);
        functions.par_extend(jobs.map_init(Counter::default, measure_function));

        if self.symbols == Symbols::Keep {
            symbols.extend(symbols_of(&module, &debug));
        }
        info.problems.extend(functions[earlier_functions..].iter().filter_map(BinaryFunction::problem));
        if let Some(error) = debug.errors.first() {
            info.problems.push(Problem::warning(Location::File, error.to_string()));
        }
        info.modules += 1;
        info.tools.extend(module.tools());
        info.producers.extend(debug.producers);
        self.modules.push(module);
    }
}

/// `functions` are those of all the modules, in order.
fn program_of(modules: Vec<Module>, functions: &[BinaryFunction<Arc<MeasuredBody>>]) -> Arc<Program> {
    let mut bodies = functions.iter().map(|function| function.body.as_ref().ok().cloned());
    let mut with_bodies = Vec::new();
    for module in modules {
        let bodies = bodies.by_ref().take(module.functions.len()).collect();
        with_bodies.push(ModuleBodies { module: Arc::new(module), bodies });
    }
    Program::new(with_bodies)
}

fn measure(body: Option<&EncodedBody>, counter: &mut Counter) -> Result<MeasuredBody, BodyError> {
    let Some(body) = body else {
        return Err(BodyError { message: "the file is damaged before this function's end".into(), offset: None });
    };
    let error_at = |offset, message: String| BodyError { message: message.into(), offset: Some(offset) };
    let start = body.reader().range().start as usize;
    let outcome = contain(|| match counter.validate_and_count(body.clone()) {
        Ok((valid, Ok(counts))) => Ok(MeasuredBody::new(valid, counts)),
        Ok((_, Err(too_large))) => Err(error_at(start, too_large.to_string())),
        Err(invalid) => Err(error_at(invalid.offset, invalid.message)),
    });
    outcome.unwrap_or_else(|panic| Err(error_at(start, panic.to_string())))
}

fn symbols_of(module: &Module, debug: &DebugInfo) -> Vec<BodySymbols> {
    let symbols = module.functions.iter().map(|function| BodySymbols {
        symbols: module.names.symbols_and_aliases(function.index),
        debug: subprogram_of(function, module, debug).cloned(),
        is_hidden: false,
    });
    symbols.collect()
}

fn subprogram_of<'d>(function: &DefinedFunction, module: &Module, debug: &'d DebugInfo) -> Option<&'d Subprogram> {
    debug.subprogram_at(module.address_of(function.body.as_ref()?))
}
