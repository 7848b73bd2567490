//! One core module: its declarations validated, its bodies located.

use std::ops::Range;
use std::sync::Arc;

use wasmparser::{ExternalKind, Parser, Payload, TypeRef, ValidPayload, Validator};

use super::debug_file::DebugFile;
use super::{BinaryError, EncodedBody, FEATURES, Names};
use crate::code::Bytes;
use crate::debuginfo::dwarf::{DebugInfo, LineTable, Signature};

pub struct Module {
    /// The defined functions, in the order of the code section.
    pub functions: Vec<DefinedFunction>,
    pub names: Arc<Names>,
    /// Whether the file has a fault outside the function bodies.
    pub(super) is_in_faulty_file: bool,
    /// The whole file.
    pub(super) bytes: Bytes,
    /// Where it stands in the file, which may be a component, as far as it could be read.
    range: Range<usize>,
    /// The offset of the code section's payload, from which DWARF and relocations count.
    pub(super) code_start: u64,
    custom_sections: Vec<(String, Range<usize>)>,
    debug_file: Option<DebugFile>,
}

pub struct DefinedFunction {
    /// In the function index space, where imports come first.
    pub index: u32,
    /// `None` if the file breaks off before it, or the declarations that it rests on are invalid.
    pub body: Option<EncodedBody>,
}

impl Module {
    pub fn debug_info(&self) -> DebugInfo {
        DebugInfo::read(|name| self.content_of(name))
    }

    pub fn line_table(&self) -> LineTable {
        LineTable::read(|name| self.content_of(name))
    }

    /// The types that the source gives one of its bodies.
    pub fn source_signature(&self, body: &EncodedBody) -> Option<Signature> {
        Signature::read(|name| self.content_of(name), self.address_of(body))
    }

    /// The tools that its `producers` section names, such as `rustc 1.91.0`, as far as it can be read.
    pub fn tools(&self) -> Vec<String> {
        let Some(reader) = self.reader_of("producers") else { return Vec::new() };
        let fields = wasmparser::ProducersSectionReader::new(reader);
        let fields = fields.into_iter().flatten().map_while(Result::ok).filter(|field| field.name == "processed-by");
        // What follows the number, such as a commit, differs between distributions of one release.
        let tool = |tool: wasmparser::ProducersFieldValue| {
            format!("{} {}", tool.name, tool.version.split(' ').next().unwrap_or_default()).trim_end().to_owned()
        };
        fields.flat_map(|field| field.values.into_iter().map_while(Result::ok)).map(tool).collect()
    }

    /// Where DWARF says that one of its bodies starts: at its locals, past its size field, counted from the start
    /// of the code section's payload. That holds in objects too, so they need no relocating.
    pub fn address_of(&self, body: &EncodedBody) -> u64 {
        body.reader().range().start - self.code_start
    }

    /// Parses the module again, for what is seldom asked.
    pub fn payloads(&self) -> impl Iterator<Item = Payload<'_>> {
        let mut parser = Parser::new(self.range.start as u64);
        parser.set_features(FEATURES);
        parser.parse_all(&self.bytes[self.range.clone()]).map_while(Result::ok)
    }

    /// A custom section, for the readers of DWARF.
    pub fn content_of(&self, section: &str) -> Option<&[u8]> {
        self.custom_section(section).map(|(content, _)| content)
    }

    /// The content of the first custom section of this name, and its offset in the file or in the debug file.
    pub fn custom_section(&self, name: &str) -> Option<(&[u8], usize)> {
        match self.custom_sections.iter().find(|(found, _)| found == name) {
            Some((_, range)) => Some((&self.bytes[range.clone()], range.start)),
            None => self.debug_file.as_ref()?.section(name),
        }
    }
}

/// Takes the payloads of one module in order.
pub(super) struct ModuleDecoder {
    module: Module,
    names: Names,
    /// Gone once an error has left the index spaces in doubt.
    validator: Option<Validator>,
    reported: bool,
    imported_functions: u32,
    /// How many bodies the code section has yielded, once it has begun.
    bodies_read: Option<usize>,
}

impl ModuleDecoder {
    pub fn new(bytes: &Bytes, debug_file: Option<&Bytes>) -> Self {
        Self {
            module: Module {
                functions: Vec::new(),
                names: Arc::default(),
                bytes: Arc::clone(bytes),
                range: 0..0,
                code_start: 0,
                is_in_faulty_file: false,
                custom_sections: Vec::new(),
                debug_file: debug_file.cloned().map(DebugFile),
            },
            names: Names::default(),
            validator: Some(Validator::new_with_features(FEATURES)),
            reported: false,
            imported_functions: 0,
            bodies_read: None,
        }
    }

    /// Fails at most once, since later faults tend to follow from the first.
    pub fn read(&mut self, payload: &Payload) -> wasmparser::Result<()> {
        let recorded = self.record(payload);
        let result = self.validate(payload).and(recorded);
        if result.is_ok() {
            return Ok(());
        }
        let spares_bodies = matches!(
            payload,
            Payload::ExportSection(_) | Payload::StartSection { .. } | Payload::UnknownSection { .. }
        );
        if !spares_bodies {
            self.validator = None;
        }
        if std::mem::replace(&mut self.reported, true) { Ok(()) } else { result }
    }

    /// The function whose body comes next, while inside the code section.
    pub fn next_body(&self) -> Option<u32> {
        self.module.functions.get(self.bodies_read?).map(|function| function.index)
    }

    pub fn finish(mut self, warnings: &mut Vec<BinaryError>) -> Module {
        self.names.read_custom_sections(&self.module, warnings);
        self.module.names = Arc::new(self.names);
        self.module
    }

    fn validate(&mut self, payload: &Payload) -> wasmparser::Result<()> {
        let Some(validator) = &mut self.validator else { return Ok(()) };
        if let ValidPayload::Func(declared, code) = validator.payload(payload)? {
            let position = declared.index.wrapping_sub(self.imported_functions) as usize;
            if let Some(function) = self.module.functions.get_mut(position) {
                function.body = Some(EncodedBody::new(declared, &self.module.bytes, to_usize(code.range())));
            }
        }
        Ok(())
    }

    fn record(&mut self, payload: &Payload) -> wasmparser::Result<()> {
        if let Some((_, section)) = payload.as_section() {
            self.module.range.end = self.module.bytes.len().min(section.end as usize);
        }
        match payload {
            Payload::Version { range, .. } => self.module.range = to_usize(range.clone()),
            Payload::ImportSection(imports) => {
                for import in imports.clone().into_imports() {
                    let import = import?;
                    if matches!(import.ty, TypeRef::Func(_) | TypeRef::FuncExact(_)) {
                        self.names.add_import(self.imported_functions, import.module, import.name);
                        self.imported_functions += 1;
                    }
                }
            }
            Payload::FunctionSection(types) => {
                for (index, type_index) in (self.imported_functions..).zip(types.clone()) {
                    type_index?;
                    self.module.functions.push(DefinedFunction { index, body: None });
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports.clone() {
                    let export = export?;
                    if export.kind == ExternalKind::Func {
                        self.names.add_export(export.index, export.name);
                    }
                }
            }
            Payload::CodeSectionStart { unchecked_range, .. } => {
                self.module.code_start = unchecked_range.start;
                self.bodies_read = Some(0);
            }
            Payload::CodeSectionEntry(_) => self.bodies_read = self.bodies_read.map(|read| read + 1),
            Payload::CustomSection(section) => {
                self.module.custom_sections.push((section.name().to_owned(), to_usize(section.data_range())));
            }
            _ => {}
        }
        Ok(())
    }
}

fn to_usize(range: Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}
