//! Writes a module again with its counters. All that is added goes to the end of its index space, so no index moves.

mod code;
mod reader;

use std::convert::Infallible;

use anyhow::{Context, ensure};
use wasm_encoder::reencode::{self, Reencode, utils};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, ExportKind, ExportSection, Function, FunctionSection, GlobalSection, GlobalType,
    Module, SectionId, TypeSection, ValType,
};
use wasmparser::{CompositeInnerType, FuncType, Parser, Payload, TypeRef, Validator};

use self::code::{Probes, Wrapper};
use super::blocks::{Blocks, Numbering};
use super::profile;
use crate::code::wasm::FEATURES;

/// Takes the position of a word of the profile, and returns that word.
pub(super) const PROFILE_EXPORT: &str = "irlens_profile";
pub(super) const START_EXPORT: &str = "irlens_start";
pub(super) const ENTRY_EXPORT: &str = "irlens_entry";
pub(super) const FLUSH_EXPORT: &str = "irlens_flush";
/// The limit of the JavaScript API, which other engines follow.
const MAX_GLOBALS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    /// The start function is exported rather than run, so that the counters outlive a trap in it. So are `entry`,
    /// and the function that flushes its output.
    Embedded {
        entry: Option<u32>,
    },
    Other,
}

/// With `within`, a block counts only while a call of that function is under way.
pub fn instrument(blocks: &Blocks, within: Option<u32>, host: Host) -> anyhow::Result<Vec<u8>> {
    let (declared, numbering) = (Declared::read(blocks)?, blocks.numbering(within));
    ensure!(
        declared.globals as usize + numbering.total < MAX_GLOBALS,
        "it has {} blocks to count, and engines allow only {MAX_GLOBALS} globals to count them in",
        numbering.total
    );
    let mut instrumenter = Instrumenter {
        blocks,
        within,
        deferred_start: declared.start.filter(|_| host != Host::Other),
        host,
        declared,
        numbering,
        types: Vec::new(),
        bodies: Vec::new(),
        added: Vec::new(),
        has_globals: false,
        has_exports: false,
    };
    instrumenter.write_code()?;
    let (mut module, mut parser) = (Module::new(), Parser::new(0));
    parser.set_features(FEATURES);
    instrumenter.parse_core_module(&mut module, parser, &blocks.bytes)?;
    let bytes = module.finish();
    // A function or a module that was near one of the engines' limits may now be past it.
    Validator::new_with_features(FEATURES)
        .validate_all(&bytes)
        .context("it is too large to take its counters; split its largest function")?;
    Ok(bytes)
}

/// What the module declares, with its own type indices.
#[derive(Default)]
struct Declared {
    /// Those of structs and arrays are `None`.
    types: Vec<Option<FuncType>>,
    /// For each defined function.
    type_indices: Vec<u32>,
    globals: u32,
    start: Option<u32>,
}

struct Instrumenter<'a> {
    blocks: &'a Blocks,
    within: Option<u32>,
    host: Host,
    deferred_start: Option<u32>,
    declared: Declared,
    numbering: Numbering,
    /// The added types, as parameters and results.
    types: Vec<(Vec<ValType>, Vec<ValType>)>,
    /// The new bodies of the module's own functions.
    bodies: Vec<Function>,
    /// The added functions, each with its type. The reader of the profile is the last.
    added: Vec<(u32, Function)>,
    has_globals: bool,
    has_exports: bool,
}

type Written = Result<(), reencode::Error<Infallible>>;

impl Declared {
    fn read(blocks: &Blocks) -> anyhow::Result<Self> {
        let mut declared = Self::default();
        for payload in blocks.module.payloads() {
            match payload {
                Payload::TypeSection(groups) => {
                    for group in groups {
                        declared.types.extend(group?.into_types().map(|ty| match ty.composite_type.inner {
                            CompositeInnerType::Func(ty) => Some(ty),
                            _ => None,
                        }));
                    }
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        declared.globals += u32::from(matches!(import?.ty, TypeRef::Global(_)));
                    }
                }
                Payload::FunctionSection(types) => {
                    declared.type_indices = types.into_iter().collect::<Result<_, _>>()?
                }
                Payload::GlobalSection(globals) => declared.globals += globals.count(),
                Payload::ExportSection(exports) => {
                    for export in exports {
                        ensure!(
                            ![PROFILE_EXPORT, START_EXPORT, ENTRY_EXPORT, FLUSH_EXPORT].contains(&export?.name),
                            "it is instrumented already; name the module that it was made from"
                        );
                    }
                }
                Payload::StartSection { func, .. } => declared.start = Some(func),
                _ => {}
            }
        }
        Ok(declared)
    }

    fn type_of(&self, position: usize) -> &FuncType {
        self.types[self.type_indices[position] as usize].as_ref().expect("the module was validated")
    }
}

impl Instrumenter<'_> {
    fn write_code(&mut self) -> Written {
        let blocks = self.blocks;
        if self.deferred_start.is_some() {
            // The start section stays, and names this in place of the real one.
            let mut idle = Function::new([]);
            idle.instructions().end();
            let ty = self.add_type(Vec::new(), Vec::new());
            self.added.push((ty, idle));
        }
        // It is 1 while the function that the counts are restricted to runs.
        let gate = self.within.map(|_| self.declared.globals + self.numbering.total as u32);
        for (position, function) in blocks.functions.iter().enumerate() {
            let (counters, exit_type) = (self.numbering.counters[position].clone(), self.exit_type(position)?);
            let probes = Probes { first_counter: self.declared.globals + counters.start as u32, gate, exit_type };
            let mut code = self.new_function_with_parsed_locals(&function.body.reader())?;
            probes.write(&mut code, &function.body, &function.blocks[..counters.len()])?;
            if let Some(gate) = gate.filter(|_| self.within == Some(function.index)) {
                self.added.push((self.declared.type_indices[position], code));
                let parameters = self.declared.type_of(position).params().len() as u32;
                code = Wrapper { inner: self.last_function(), parameters, gate, exit_type }.write(blocks);
            }
            self.bodies.push(code);
        }
        let ty = self.add_type(vec![ValType::I32], vec![ValType::I64]);
        let header = profile::header(blocks, self.within, self.numbering.total);
        let readers = reader::functions(&header, self.declared.globals, self.numbering.total, self.last_function() + 1);
        self.added.extend(readers.into_iter().map(|reader| (ty, reader)));
        Ok(())
    }

    /// The type of a block that has a function's results.
    fn exit_type(&mut self, position: usize) -> Result<BlockType, reencode::Error> {
        let results = self.val_types(self.declared.type_of(position).results().to_vec())?;
        Ok(match results[..] {
            [] => BlockType::Empty,
            [only] => BlockType::Result(only),
            _ => BlockType::FunctionType(self.add_type(Vec::new(), results)),
        })
    }

    fn add_type(&mut self, parameters: Vec<ValType>, results: Vec<ValType>) -> u32 {
        let ty = (parameters, results);
        let position = self.types.iter().position(|known| *known == ty).unwrap_or(self.types.len());
        if position == self.types.len() {
            self.types.push(ty);
        }
        (self.declared.types.len() + position) as u32
    }

    fn first_added_function(&self) -> u32 {
        self.blocks.functions[0].index + self.blocks.functions.len() as u32
    }

    fn last_function(&self) -> u32 {
        self.first_added_function() + self.added.len() as u32 - 1
    }

    fn add_globals(&mut self, globals: &mut GlobalSection) {
        self.has_globals = true;
        for _ in 0..self.numbering.total + usize::from(self.within.is_some()) {
            globals
                .global(GlobalType { val_type: ValType::I64, mutable: true, shared: false }, &ConstExpr::i64_const(0));
        }
    }

    fn add_exports(&mut self, exports: &mut ExportSection) {
        self.has_exports = true;
        exports.export(PROFILE_EXPORT, ExportKind::Func, self.last_function());
        if let Some(start) = self.deferred_start {
            exports.export(START_EXPORT, ExportKind::Func, start);
        }
        if let Host::Embedded { entry: Some(entry) } = self.host {
            exports.export(ENTRY_EXPORT, ExportKind::Func, entry);
            if let Some(flusher) = self.blocks.flusher() {
                exports.export(FLUSH_EXPORT, ExportKind::Func, flusher);
            }
        }
    }
}

impl Reencode for Instrumenter<'_> {
    type Error = Infallible;

    fn parse_type_section(&mut self, types: &mut TypeSection, section: wasmparser::TypeSectionReader) -> Written {
        utils::parse_type_section(self, types, section)?;
        for (parameters, results) in self.types.drain(..) {
            types.ty().function(parameters, results);
        }
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: wasmparser::FunctionSectionReader,
    ) -> Written {
        utils::parse_function_section(self, functions, section)?;
        for &(ty, _) in &self.added {
            functions.function(ty);
        }
        Ok(())
    }

    fn parse_global_section(
        &mut self,
        globals: &mut GlobalSection,
        section: wasmparser::GlobalSectionReader,
    ) -> Written {
        utils::parse_global_section(self, globals, section)?;
        self.add_globals(globals);
        Ok(())
    }

    fn parse_export_section(
        &mut self,
        exports: &mut ExportSection,
        section: wasmparser::ExportSectionReader,
    ) -> Written {
        utils::parse_export_section(self, exports, section)?;
        self.add_exports(exports);
        Ok(())
    }

    fn start_section(&mut self, start: u32) -> Result<u32, reencode::Error> {
        Ok(if self.deferred_start.is_some() { self.first_added_function() } else { start })
    }

    fn parse_code_section(&mut self, code: &mut CodeSection, _: wasmparser::CodeSectionReader) -> Written {
        for body in self.bodies.iter().chain(self.added.iter().map(|(_, body)| body)) {
            code.function(body);
        }
        Ok(())
    }

    /// Those that point into the code would now point at the wrong places.
    fn parse_custom_section(&mut self, module: &mut Module, section: wasmparser::CustomSectionReader) -> Written {
        const OF_CODE: [&str; 4] = [".debug_", "external_debug_info", "sourceMappingURL", "metadata.code."];
        if !OF_CODE.iter().any(|prefix| section.name().starts_with(prefix)) {
            module.section(&self.custom_section(section)?);
        }
        Ok(())
    }

    /// Makes the two sections that the module may lack.
    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        _: Option<SectionId>,
        next: Option<SectionId>,
    ) -> Written {
        use SectionId::{Code, DataCount, Element, Export, Start};
        if !self.has_globals && matches!(next, Some(Export | Start | Element | DataCount | Code)) {
            let mut globals = GlobalSection::new();
            self.add_globals(&mut globals);
            module.section(&globals);
        }
        if !self.has_exports && matches!(next, Some(Start | Element | DataCount | Code)) {
            let mut exports = ExportSection::new();
            self.add_exports(&mut exports);
            module.section(&exports);
        }
        Ok(())
    }
}
