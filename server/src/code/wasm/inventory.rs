//! The sections, the functions and the data of a linked module, and the addresses in them.

use std::ops::Range;

use rayon::prelude::*;
use wasmparser::{DataKind, FunctionBody, Operator, Payload};

use super::{Binary, Module};
use crate::code::Bytes;
use crate::code::inventory::{ByteKind, Found, NOT_LINKED, Owner, Pointer, Section};
use crate::debuginfo::demangle;
use crate::debuginfo::dwarf::{DebugInfo, Depth, Variable};

/// The data that a module copies into its memory as it starts, sorted by address.
struct Segments(Vec<Segment>);

struct Segment {
    address: u64,
    in_file: Range<u64>,
}

pub fn find(bytes: &Bytes) -> Result<Found, String> {
    let binary = Binary::decode(bytes);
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
fn is_object(module: &Module) -> bool {
    module.payloads().any(|payload| match payload {
        Payload::ImportSection(imports) => {
            imports.into_imports().flatten().any(|import| import.name == "__linear_memory")
        }
        _ => false,
    })
}

fn add_module(module: &Module, found: &mut Found) {
    let (mut bodies, mut segments) = (Vec::new(), Vec::new());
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
            Payload::DataSection(data) => segments.extend(data.into_iter().flatten().filter_map(segment)),
            _ => {}
        }
    }
    segments.sort_by_key(|segment| segment.address);
    let segments = Segments(segments);

    let section = |name: &str| module.custom_section(name).map(|(content, _)| content);
    let debug = DebugInfo::read_to(Depth::Declarations, section);
    let functions = module.functions.par_iter().zip(&bodies).map(|(function, body)| {
        let subprogram = function.body.as_ref().and_then(|body| debug.subprogram_at(module.address_of(body)));
        let file = subprogram.and_then(|subprogram| subprogram.declaration.file.clone());
        Owner { name: module.names.function(function.index), kind: ByteKind::Code, range: body.range(), file }
    });
    found.owners.par_extend(functions);
    for Variable { name, address, size, file } in Variable::read_all(section) {
        if let Some(start) = segments.offset_of(address).filter(|_| size > 0) {
            let range = start..start.saturating_add(size);
            found.owners.push(Owner { name: demangle(&name), kind: ByteKind::Data, range, file });
        }
    }
    found.pointers.par_extend(bodies.par_iter().flat_map_iter(|body| pointers_in_code(body, &segments)));
    segments.add_pointers(&module.bytes, &mut found.pointers);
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

/// Nothing for a segment whose address is chosen as the module runs.
fn segment(data: wasmparser::Data) -> Option<Segment> {
    let DataKind::Active { offset_expr, .. } = data.kind else { return None };
    let address = match offset_expr.get_operators_reader().read().ok()? {
        Operator::I32Const { value } => u64::from(value as u32),
        Operator::I64Const { value } => value as u64,
        _ => return None,
    };
    Some(Segment { address, in_file: data.range.end - data.data.len() as u64..data.range.end })
}

/// Nothing tells an address from a number, so each constant and each offset that lies in the data is taken for one.
fn pointers_in_code(body: &FunctionBody, segments: &Segments) -> Vec<Pointer> {
    use Operator::*;
    let mut pointers = Vec::new();
    let Ok(mut operators) = body.get_operators_reader() else { return pointers };
    let mut previous_constant = None;
    while let Ok((operator, place)) = operators.read_with_offset() {
        let address = match operator {
            I32Const { value } => Some(u64::from(value as u32)),
            I64Const { value } => Some(value as u64),
            I32Load { memarg }
            | I64Load { memarg }
            | F32Load { memarg }
            | F64Load { memarg }
            | V128Load { memarg }
            | I32Load8S { memarg }
            | I32Load8U { memarg }
            | I32Load16S { memarg }
            | I32Load16U { memarg } => Some(memarg.offset.wrapping_add(previous_constant.unwrap_or(0))),
            _ => None,
        };
        previous_constant = address.filter(|_| matches!(operator, I32Const { .. } | I64Const { .. }));
        pointers
            .extend(address.and_then(|address| segments.offset_of(address)).map(|target| Pointer { place, target }));
    }
    pointers
}

impl Segments {
    fn offset_of(&self, address: u64) -> Option<u64> {
        let segment = self.0[..self.0.partition_point(|segment| segment.address <= address)].last()?;
        segment.in_file.start.checked_add(address - segment.address).filter(|&offset| offset < segment.in_file.end)
    }

    /// Likewise, each aligned word whose value lies in the data.
    fn add_pointers(&self, bytes: &[u8], pointers: &mut Vec<Pointer>) {
        for segment in &self.0 {
            let first = segment.in_file.start + segment.address.wrapping_neg() % 4;
            let content = bytes.get(first as usize..segment.in_file.end as usize).unwrap_or_default();
            for (place, &word) in (first..).step_by(4).zip(content.as_chunks().0) {
                pointers
                    .extend(self.offset_of(u32::from_le_bytes(word).into()).map(|target| Pointer { place, target }));
            }
        }
    }
}
