//! What a module declares outside its bodies, as far as the details need it.
//!
//! Damage was reported when the module was decoded. Here it only ends the section that it is in.

use std::ops::Range;

use wasmparser::{
    ConstExpr, DataKind, Element, ElementItems, ElementKind, ExternalKind, Operator, Payload, RelocationType,
    SymbolFlags, SymbolInfo, TableInit, TypeRef,
};

use crate::code::counters::counters;
use crate::code::wasm::Module;
use crate::code::wasm::addresses::USUAL_DATA_START;
use crate::code::wasm::numbers::constant_of;

#[derive(Default)]
pub struct Layout {
    pub table: ModuleTable,
    pub is_object: bool,
    /// Only the functions.
    pub imports: Vec<Import>,
    pub imports_weval: bool,
    pub exports: Vec<u32>,
    pub start: Option<u32>,
    /// The functions that a table or a global holds, which any indirect call might reach.
    pub stored: Vec<u32>,
    /// The functions that an object defines for other objects.
    pub symbols: Vec<Symbol>,
    /// The global that is named so.
    pub stack_pointer: Option<u32>,
    data_bases: Vec<u32>,
    lowest_data_address: Option<u64>,
    /// Offsets in the file, ascending.
    data_relocations: Vec<u64>,
}

pub struct Import {
    pub module: String,
    pub name: String,
}

pub struct Symbol {
    pub index: u32,
    pub name: String,
    pub is_weak: bool,
}

counters! {
    /// What a module defines. All that it imports counts as `imports` alone.
    pub struct ModuleTable {
        pub functions: u64,
        pub imports: u64,
        pub exports: u64,
        pub globals: u64,
        pub memories: u64,
        pub tables: u64,
        pub tags: u64,
        pub data_bytes: u64,
    }
}

impl Layout {
    pub fn read(module: &Module) -> Self {
        let mut layout = Self { is_object: module.custom_section("linking").is_some(), ..Self::default() };
        for payload in module.payloads() {
            _ = layout.read_section(payload);
        }
        layout.read_symbols(module);
        layout.read_relocations(module);
        for naming in module.global_names() {
            layout.name_global(naming.index, naming.name);
        }
        // Nothing validates what a custom section says, and a faulty export leaves the bodies valid.
        let defined = layout.imports.len()..layout.imports.len() + module.functions.len();
        let is_defined = |index: &u32| defined.contains(&(*index as usize));
        layout.exports.retain(is_defined);
        layout.stored.retain(|&index| (index as usize) < defined.end);
        layout.start = layout.start.filter(is_defined);
        layout.symbols.retain(|symbol| is_defined(&symbol.index));
        layout.data_relocations.sort_unstable();
        layout
    }

    pub fn lowest_data_address(&self) -> u64 {
        self.lowest_data_address.unwrap_or(USUAL_DATA_START)
    }

    /// Whether a global holds the address of data, by its name.
    pub fn is_data_base(&self, global: u32) -> bool {
        self.data_bases.binary_search(&global).is_ok()
    }

    pub fn has_data_relocation(&self, bytes: Range<u64>) -> bool {
        let next = self.data_relocations.partition_point(|&offset| offset < bytes.start);
        self.data_relocations.get(next).is_some_and(|offset| bytes.contains(offset))
    }

    fn read_section(&mut self, payload: Payload) -> wasmparser::Result<()> {
        match payload {
            Payload::ImportSection(imports) => {
                let mut globals = 0;
                for import in imports.into_imports() {
                    let import = import?;
                    self.table.imports += 1;
                    self.imports_weval |= import.module == "weval";
                    match import.ty {
                        TypeRef::Func(_) | TypeRef::FuncExact(_) => {
                            self.imports
                                .push(Import { module: import.module.to_owned(), name: import.name.to_owned() });
                        }
                        TypeRef::Global(_) => {
                            self.name_global(globals, if import.module == "GOT.mem" { "GOT.mem" } else { import.name });
                            globals += 1;
                        }
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(functions) => self.table.functions = functions.count().into(),
            Payload::MemorySection(memories) => self.table.memories = memories.count().into(),
            Payload::TagSection(tags) => self.table.tags = tags.count().into(),
            Payload::TableSection(tables) => {
                self.table.tables = tables.count().into();
                for table in tables {
                    if let TableInit::Expr(initial) = table?.init {
                        self.store_functions(&initial)?;
                    }
                }
            }
            Payload::GlobalSection(globals) => {
                self.table.globals = globals.count().into();
                for global in globals {
                    self.store_functions(&global?.init_expr)?;
                }
            }
            Payload::ExportSection(exports) => {
                self.table.exports = exports.count().into();
                for export in exports {
                    let export = export?;
                    match export.kind {
                        ExternalKind::Func => self.exports.push(export.index),
                        ExternalKind::Global => self.name_global(export.index, export.name),
                        _ => {}
                    }
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(elements) => {
                for element in elements {
                    self.read_element(element?)?;
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    self.table.data_bytes += segment.data.len() as u64;
                    if let DataKind::Active { offset_expr, .. } = segment.kind {
                        self.lowest_data_address =
                            self.lowest_data_address.into_iter().chain(address(&offset_expr)).min();
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_element(&mut self, element: Element) -> wasmparser::Result<()> {
        match element.items {
            // It only permits a `ref.func`, which then counts where it stands.
            _ if matches!(element.kind, ElementKind::Declared) => Ok(()),
            ElementItems::Functions(indices) => {
                indices.into_iter().try_for_each(|index| index.map(|index| self.stored.push(index)))
            }
            ElementItems::Expressions(_, items) => items.into_iter().try_for_each(|item| self.store_functions(&item?)),
        }
    }

    fn store_functions(&mut self, expression: &ConstExpr) -> wasmparser::Result<()> {
        for operator in expression.get_operators_reader() {
            if let Operator::RefFunc { function_index } = operator? {
                self.stored.push(function_index);
            }
        }
        Ok(())
    }

    fn read_symbols(&mut self, module: &Module) {
        for symbol in module.symbols() {
            match symbol {
                SymbolInfo::Func { flags, index, name: Some(name) } if !flags.contains(SymbolFlags::BINDING_LOCAL) => {
                    let is_weak = flags.contains(SymbolFlags::BINDING_WEAK);
                    self.symbols.push(Symbol { index, name: name.to_owned(), is_weak });
                }
                SymbolInfo::Global { index, name: Some(name), .. } => self.name_global(index, name),
                _ => {}
            }
        }
    }

    fn read_relocations(&mut self, module: &Module) {
        use RelocationType::*;
        for entry in module.relocations("reloc.CODE") {
            let is_absolute = matches!(entry.ty, MemoryAddrLeb | MemoryAddrSleb | MemoryAddrLeb64 | MemoryAddrSleb64);
            let is_relative =
                matches!(entry.ty, MemoryAddrRelSleb | MemoryAddrRelSleb64 | MemoryAddrTlsSleb | MemoryAddrTlsSleb64);
            if is_absolute || is_relative {
                self.data_relocations.push(module.code_start + u64::from(entry.offset));
            }
        }
    }

    fn name_global(&mut self, index: u32, name: &str) {
        if name == "__stack_pointer" {
            self.stack_pointer = Some(index);
        } else if (matches!(name, "__memory_base" | "__tls_base" | "GOT.mem") || name.starts_with("GOT.data."))
            && let Err(position) = self.data_bases.binary_search(&index)
        {
            self.data_bases.insert(position, index);
        }
    }
}

/// The address of a data segment that stands at a plain constant.
fn address(offset: &ConstExpr) -> Option<u64> {
    let mut operators = offset.get_operators_reader();
    let address = constant_of(&operators.read().ok()?)?;
    matches!(operators.read(), Ok(Operator::End)).then_some(address)
}
