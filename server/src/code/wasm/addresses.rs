//! The numbers in a linked module that may be addresses of data, or places in its table.
//!
//! Nothing in the format tells them from other numbers. But `wasm-ld` leaves every number that it has filled in at
//! its full width, and no compiler writes a small number so. Where a tool such as `wasm-opt` has written the code
//! again, each number that lies in the data is taken for an address.

use std::ops::Range;

use wasmparser::{DataKind, FunctionBody, Payload};

use super::Module;
use super::numbers::{Number, Numbers, constant_of};
use crate::code::Owner;
use crate::debuginfo::dwarf::Variable;

/// Where linkers start the data. A smaller number is hardly ever an address.
pub const USUAL_DATA_START: u64 = 1024;
/// An opcode, and a 32-bit number at its full width.
const PADDED_OPERATOR_BYTES: u64 = 6;

/// The data that a module copies into its memory as it starts, sorted by address.
pub struct Segments(Vec<Segment>);

struct Segment {
    address: u64,
    in_file: Range<u64>,
}

/// A constant in code, or the offset of a load or a store.
#[derive(Clone, Copy)]
pub struct Operand {
    /// Of its operator, as the body's reader counts.
    pub place: u64,
    pub value: u64,
    pub is_padded: bool,
}

/// The variables that the debug information names, and the words of data that may be pointers.
pub struct Data {
    pub variables: Vec<Owner>,
    /// Sorted, in the file. These hold only numbers, as their types say.
    plain: Vec<Range<u64>>,
}

impl Segments {
    pub fn of(module: &Module) -> Self {
        let mut segments = Vec::new();
        for payload in module.payloads() {
            if let Payload::DataSection(data) = payload {
                segments.extend(data.into_iter().map_while(Result::ok).filter_map(Segment::new));
            }
        }
        segments.sort_by_key(|segment| segment.address);
        Self(segments)
    }

    pub fn in_file(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|segment| segment.in_file.clone())
    }

    /// Where the data at an address stands in the file.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        let segment = self.0[..self.0.partition_point(|segment| segment.address <= address)].last()?;
        segment.in_file.start.checked_add(address - segment.address).filter(|&offset| offset < segment.in_file.end)
    }

    /// Likewise, for a number that may be no address at all.
    pub fn target_of(&self, number: u64) -> Option<u64> {
        if number < USUAL_DATA_START { None } else { self.offset_of(number) }
    }

    /// The operands of a body that are padded or lie in the data.
    pub fn operands_in(&self, body: &FunctionBody) -> Vec<Operand> {
        let mut operands = Vec::new();
        let Ok(mut operators) = body.get_operators_reader() else { return operands };
        let mut previous_constant = 0;
        loop {
            let place = operators.original_position();
            let Ok(number) = operators.visit_operator(&mut Numbers) else { return operands };
            let base = std::mem::take(&mut previous_constant);
            let value = match number {
                None => continue,
                Some(Number::Constant(value)) => {
                    previous_constant = value;
                    value
                }
                Some(Number::LoadOffset(offset)) => offset.wrapping_add(base),
                // The constant before a store is its value, and no address.
                Some(Number::StoreOffset(offset)) => offset,
            };
            // An access has a byte for its alignment too. A number that needs its full width is not padded.
            let width = operators.original_position() - place - u64::from(!matches!(number, Some(Number::Constant(_))));
            let is_padded = width >= PADDED_OPERATOR_BYTES && value < 1 << 27;
            if is_padded || self.target_of(value).is_some() {
                operands.push(Operand { place, value, is_padded });
            }
        }
    }

    /// Gives each aligned word that may be a pointer, after its place in the file.
    pub fn visit_words(&self, module: &Module, data: &Data, mut visit: impl FnMut(u64, u64)) {
        for segment in &self.0 {
            let first = segment.in_file.start + segment.address.wrapping_neg() % 4;
            let content = module.bytes.get(first as usize..segment.in_file.end as usize).unwrap_or_default();
            for (place, &word) in (first..).step_by(4).zip(content.as_chunks().0) {
                if word != [0; 4] && !data.is_plain(place) {
                    visit(place, u32::from_le_bytes(word).into());
                }
            }
        }
    }
}

/// `bodies` has the operands of all the bodies of a module. Says whether it has the linker's padding.
pub fn drop_plain_numbers(bodies: &mut [Vec<Operand>]) -> bool {
    let has_padding = bodies.iter().flatten().any(|operand| operand.is_padded);
    if has_padding {
        for operands in bodies {
            operands.retain(|operand| operand.is_padded);
        }
    }
    has_padding
}

impl Segment {
    /// Nothing for a segment whose address is chosen as the module runs.
    fn new(data: wasmparser::Data) -> Option<Self> {
        let DataKind::Active { offset_expr, .. } = &data.kind else { return None };
        let address = constant_of(&offset_expr.get_operators_reader().read().ok()?)?;
        Some(Self { address, in_file: content_of(&data) })
    }
}

impl Data {
    pub fn of(variables: &[Variable], segments: &Segments) -> Self {
        let mut data = Self { variables: Vec::new(), plain: Vec::new() };
        for variable in variables {
            let Some(start) = segments.offset_of(variable.address).filter(|_| variable.size > 0) else { continue };
            let range = start..start.saturating_add(variable.size);
            if variable.holds_only_numbers {
                data.plain.push(range.clone());
            }
            data.variables.push(Owner::data(&variable.name, range, Some(variable)));
        }
        data.plain.sort_by_key(|range| range.start);
        data
    }

    fn is_plain(&self, place: u64) -> bool {
        let earlier = &self.plain[..self.plain.partition_point(|range| range.start <= place)];
        earlier.last().is_some_and(|range| range.contains(&place))
    }
}

/// Where the bytes of a segment stand in the file.
pub fn content_of(segment: &wasmparser::Data) -> Range<u64> {
    segment.range.end - segment.data.len() as u64..segment.range.end
}
