//! Names for the operands that a change elsewhere in a module renumbers: globals, and what an object's relocations
//! stand for.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wasmparser::{Operator, Payload, RelocationEntry, RelocationType, SymbolInfo, TypeRef};

use crate::code::listing::{ADDRESS, stable_symbol};
use crate::code::wasm::{Module, Opcode, operator_text};
use crate::debuginfo::demangle;

#[derive(Default)]
pub struct OperandNames {
    globals: FxHashMap<u32, String>,
    /// An object's symbol table. Only the functions and the data that the user has named are there.
    symbols: Vec<Option<String>>,
    /// Of the code, by ascending offset.
    relocations: Vec<RelocationEntry>,
    /// Where the code section's payload starts in the file, from which relocations count.
    code_start: u64,
}

impl OperandNames {
    /// Damage only ends the section that it is in.
    pub fn read(module: &Module) -> Self {
        let mut names = Self { code_start: module.code_start, ..Self::default() };
        for payload in module.payloads() {
            let Payload::ImportSection(imports) = payload else { continue };
            for import in imports.into_imports().map_while(Result::ok) {
                if matches!(import.ty, TypeRef::Global(_)) {
                    names.globals.insert(names.globals.len() as u32, demangle(import.name));
                }
            }
        }
        for naming in module.global_names() {
            names.globals.insert(naming.index, naming.name.to_owned());
        }
        for symbol in module.symbols() {
            names.symbols.push(match symbol {
                SymbolInfo::Func { index, .. } => Some(module.names.function(index)),
                SymbolInfo::Data { name, .. } => stable_symbol(name).map(demangle),
                _ => None,
            });
        }
        // Most relocations are of calls, which have their names already.
        let is_of_call = |entry: &RelocationEntry| entry.ty == RelocationType::FunctionIndexLeb;
        names.relocations.extend(module.relocations("reloc.CODE").filter(|entry| !is_of_call(entry)));
        names.relocations.sort_by_key(|relocation| relocation.offset);
        names
    }

    /// The operator's text with a name for its number, if it has such an operand. `bytes` is its place in the file.
    pub fn stable_text(&self, operator: &Operator, bytes: Range<u64>) -> Option<String> {
        let opcode = Opcode::of(operator).name();
        match *operator {
            Operator::GlobalGet { global_index } | Operator::GlobalSet { global_index } => {
                Some(format!("{opcode} ${}", self.globals.get(&global_index)?))
            }
            // The types of its values say what the type's index does.
            Operator::CallIndirect { table_index, .. } | Operator::ReturnCallIndirect { table_index, .. } => {
                Some(if table_index == 0 { opcode.to_owned() } else { format!("{opcode} {table_index}") })
            }
            Operator::I32Const { .. } | Operator::I64Const { .. } => Some(format!("{opcode} {}", self.address(bytes)?)),
            _ if Opcode::memarg_of(operator).is_some() => {
                // What follows the offset, such as a lane, stays.
                let text = operator_text(operator, &Default::default());
                let others = text.split(' ').skip(1).filter(|word| !word.starts_with("offset="));
                let offset = format!("offset={}", self.address(bytes)?);
                Some(Vec::from_iter([opcode, offset.as_str()].into_iter().chain(others)).join(" "))
            }
            _ => None,
        }
    }

    fn address(&self, bytes: Range<u64>) -> Option<String> {
        let place = |relocation: &RelocationEntry| self.code_start + u64::from(relocation.offset);
        let next = self.relocations.partition_point(|relocation| place(relocation) < bytes.start);
        let relocation = self.relocations.get(next).filter(|relocation| bytes.contains(&place(relocation)))?;
        Some(match (self.symbols.get(relocation.index as usize), relocation.addend) {
            (Some(Some(name)), 0) => format!("${name}"),
            (Some(Some(name)), addend) => format!("${name}{addend:+}"),
            _ => ADDRESS.to_owned(),
        })
    }
}
