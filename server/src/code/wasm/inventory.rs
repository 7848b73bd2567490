//! The sections, the functions and the data of a linked module, and the addresses in them.

use std::io;
use std::ops::Range;

use rayon::prelude::*;
use wasmparser::{BinaryReader, FunctionBody, Payload};

use super::addresses::{Data, Operand, Segments, drop_plain_numbers};
use super::without_bodies::{CodeLayout, WithoutBodies};
use super::{Binary, FEATURES, Module, debug_file};
use crate::base::parts::{OpenFile, Parts};
use crate::code::BinaryFile;
use crate::code::inventory::{ByteKind, Found, NOT_LINKED, Owner, Pointer, Section};
use crate::debuginfo::dwarf::{DebugInfo, Depth};

/// How much code one thread reads at a time.
const BYTES_PER_JOB: u64 = 1 << 16;

/// The addresses of data in some bodies.
struct CodePointers {
    pointers: Vec<Pointer>,
    /// Whether the bodies have the linker's padding.
    is_padded: bool,
}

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
        add_module(module, &layout_of(module), &*file.bytes, &mut found).map_err(|error| error.to_string())?;
    }
    Ok(found)
}

/// The same, without ever holding all the code in memory. Nothing for a file that needs [`find`]: a component, a
/// module with a separate debug file, or one with a fault to report.
pub fn find_on_disk(file: &OpenFile) -> Option<Found> {
    let WithoutBodies { bytes, code } = WithoutBodies::read(file)?;
    let binary = Binary::decode(&bytes);
    let module = binary.modules.first()?;
    if !binary.errors.is_empty() || is_object(module) || debug_file::url_of(&bytes).is_some() {
        return None;
    }
    let mut found = Found::default();
    add_module(module, &code, file, &mut found).ok()?;
    Some(found)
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

fn layout_of(module: &Module) -> CodeLayout {
    let mut code = CodeLayout::default();
    for payload in module.payloads() {
        match payload {
            Payload::CodeSectionStart { unchecked_range, .. } => code.section = unchecked_range,
            Payload::CodeSectionEntry(body) => code.bodies.push(body.range()),
            _ => {}
        }
    }
    code
}

/// The bodies come from `file`, since `module` may lack them.
fn add_module(module: &Module, code: &CodeLayout, file: &dyn Parts, found: &mut Found) -> io::Result<()> {
    add_sections(module, code, found);
    let segments = Segments::of(module);
    let section = |name: &str| module.content_of(name);
    let debug = DebugInfo::read_to(Depth::DeclarationsAndVariables, section);
    let functions = module.functions.par_iter().zip(&code.bodies).map(|(function, body)| {
        let subprogram = debug.subprogram_at(body.start - code.section.start);
        Owner::function(module.names.function(function.index), body.clone(), subprogram)
    });
    found.owners.par_extend(functions);

    for mut pointers in pointers_in_code(code, file, &segments)? {
        found.pointers.append(&mut pointers);
    }
    let data = Data::of(&debug.variables, &segments);
    segments.visit_words(module, &data, |place, word| {
        if let Some(target) = segments.target_of(word) {
            found.pointers.push(Pointer { place: code.offset_in_file(place), target: code.offset_in_file(target) });
        }
    });
    for variable in data.variables {
        let range = code.offset_in_file(variable.range.start)..variable.range.end.saturating_add(code.left_out);
        found.owners.push(Owner { range, ..variable });
    }
    Ok(())
}

fn add_sections(module: &Module, code: &CodeLayout, found: &mut Found) {
    // A section's id and length stand before its range, and count with it.
    let mut start = 0;
    for payload in module.payloads() {
        if let Payload::Version { range, .. } = &payload {
            start = range.end;
        }
        if let Some((id, range)) = payload.as_section() {
            let (name, kind) = name_and_kind(id, &payload);
            let end = code.offset_in_file(range.end);
            found.sections.push(Section { name, kind, range: start..end });
            start = end;
        }
    }
}

fn pointers_in_code(code: &CodeLayout, file: &dyn Parts, segments: &Segments) -> io::Result<Vec<Vec<Pointer>>> {
    let jobs = Vec::from_iter(code.bodies.chunk_by(|a, b| a.start / BYTES_PER_JOB == b.start / BYTES_PER_JOB));
    let found = jobs.into_par_iter().with_max_len(1).map(|bodies| pointers_in(bodies, code, file, segments));
    let mut found = found.collect::<io::Result<Vec<CodePointers>>>()?;
    // With the linker's padding anywhere, the numbers without it are no addresses.
    if found.iter().any(|job| job.is_padded) {
        found.retain(|job| job.is_padded);
    }
    Ok(found.into_iter().map(|job| job.pointers).collect())
}

/// The bodies follow each other in the file, and there is at least one.
fn pointers_in(
    bodies: &[Range<u64>],
    code: &CodeLayout,
    file: &dyn Parts,
    segments: &Segments,
) -> io::Result<CodePointers> {
    let start = bodies[0].start;
    let bytes = file.part(start..bodies[bodies.len() - 1].end)?;
    let mut operands = Vec::new();
    for body in bodies {
        let content = &bytes[(body.start - start) as usize..(body.end - start) as usize];
        let reader = BinaryReader::new_features(content, body.start, FEATURES);
        operands.push(segments.operands_in(&FunctionBody::new(reader)));
    }
    let is_padded = drop_plain_numbers(&mut operands);
    let mut pointers = Vec::with_capacity(operands.iter().map(Vec::len).sum());
    for Operand { place, value, .. } in operands.into_iter().flatten() {
        if let Some(target) = segments.offset_of(value) {
            pointers.push(Pointer { place, target: code.offset_in_file(target) });
        }
    }
    Ok(CodePointers { pointers, is_padded })
}

fn name_and_kind(id: u8, payload: &Payload) -> (String, ByteKind) {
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
