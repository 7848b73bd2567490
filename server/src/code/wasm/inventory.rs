//! The sections, the functions and the data of a linked module, and the addresses in them.

use rayon::prelude::*;
use wasmparser::Payload;

use super::addresses::{Data, Operand, Segments, drop_plain_numbers};
use super::{Binary, Module};
use crate::code::BinaryFile;
use crate::code::inventory::{ByteKind, Found, NOT_LINKED, Owner, Pointer, Section};
use crate::debuginfo::dwarf::{DebugInfo, Depth};

pub fn find(file: &BinaryFile) -> Result<Found, String> {
    let binary = Binary::decode_with(&file.bytes, file.debug_file.as_ref());
    if let Some(error) = binary.errors.first() {
        return Err(error.message.clone());
    }
    let mut found = Found::default();
    for module in &binary.modules {
        if is_object(module) {
            return Err(NOT_LINKED.to_owned());
        }
        add_module(module, &mut found);
    }
    Ok(found)
}

/// A linked module may keep its relocations, but only an object imports its memory under this name.
pub(super) fn is_object(module: &Module) -> bool {
    module.payloads().any(|payload| match payload {
        Payload::ImportSection(imports) => {
            imports.into_imports().flatten().any(|import| import.name == "__linear_memory")
        }
        _ => false,
    })
}

fn add_module(module: &Module, found: &mut Found) {
    let mut bodies = Vec::new();
    // A section's id and length stand before its range, and count with it.
    let mut end = 0;
    for payload in module.payloads() {
        if let Some((id, range)) = payload.as_section() {
            let (name, kind) = describe(id, &payload);
            found.sections.push(Section { name, kind, range: end..range.end });
            end = range.end;
        }
        match payload {
            Payload::Version { range, .. } => end = range.end,
            Payload::CodeSectionEntry(body) => bodies.push(body),
            _ => {}
        }
    }

    let section = |name: &str| module.custom_section(name).map(|(content, _)| content);
    let debug = DebugInfo::read_to(Depth::Declarations, section);
    let functions = module.functions.par_iter().zip(&bodies).map(|(function, body)| {
        let subprogram = function.body.as_ref().and_then(|body| debug.subprogram_at(module.address_of(body)));
        Owner::function(module.names.function(function.index), body.range(), subprogram)
    });
    found.owners.par_extend(functions);

    let segments = Segments::of(module);
    let mut operands: Vec<Vec<Operand>> = bodies.par_iter().map(|body| segments.operands_in(body)).collect();
    drop_plain_numbers(&mut operands);
    for Operand { place, value, .. } in operands.into_iter().flatten() {
        found.pointers.extend(segments.offset_of(value).map(|target| Pointer { place, target }));
    }
    let data = Data::of(module, &segments);
    segments.visit_words(module, &data, |place, word| {
        found.pointers.extend(segments.target_of(word).map(|target| Pointer { place, target }));
    });
    found.owners.extend(data.variables);
}

fn describe(id: u8, payload: &Payload) -> (String, ByteKind) {
    const NAMES: [&str; 14] = [
        "custom",
        "type",
        "import",
        "function",
        "table",
        "memory",
        "global",
        "export",
        "start",
        "element",
        "code",
        "data",
        "data count",
        "tag",
    ];
    match payload {
        Payload::CustomSection(section) => {
            let is_debug = section.name().starts_with(".debug_") || section.name() == "name";
            (format!("custom \"{}\"", section.name()), if is_debug { ByteKind::Debug } else { ByteKind::Other })
        }
        Payload::CodeSectionStart { .. } => ("code".to_owned(), ByteKind::Code),
        Payload::DataSection(_) => ("data".to_owned(), ByteKind::Data),
        _ => (NAMES.get(usize::from(id)).unwrap_or(&"unknown").to_string(), ByteKind::Other),
    }
}
