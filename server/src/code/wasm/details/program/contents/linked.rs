//! The data of a linked module, and the code and the data that hold the places of functions in its table.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wasmparser::{ElementItems, ElementKind, Payload};

use super::{Gathering, Part};
use crate::code::references::{Link, Place, Site, StoredPointer};
use crate::code::wasm::ValidBody;
use crate::code::wasm::addresses::{Data, Operand, Segments, drop_plain_numbers};
use crate::code::wasm::numbers::constant_of;
use crate::debuginfo::dwarf::Variable;

/// A place in the table. Its number is the address of its function.
struct Slot {
    node: usize,
    is_in_code: bool,
    /// Where data has its number.
    words: Vec<u64>,
}

impl Gathering<'_> {
    pub(super) fn add_linked(&mut self, part: &Part) {
        let module = &*part.unit.module;
        let segments = Segments::of(module);
        let variables = Variable::read_all(|name| module.content_of(name));
        let data = Data::of(&variables, &segments);
        let operands_of = |body: &Option<ValidBody>| match body {
            Some(body) => segments.operands_in(&body.reader()),
            None => Vec::new(),
        };
        let mut bodies: Vec<Vec<Operand>> = part.unit.bodies.par_iter().map(operands_of).collect();
        // Without the linker's padding, the number of a slot looks like any small number.
        let mut slots = if drop_plain_numbers(&mut bodies) { self.slots_of(part) } else { FxHashMap::default() };

        for (function, operands) in self.contents.functions[part.first_body_node()..].iter_mut().zip(bodies) {
            for Operand { place, value, .. } in operands {
                let target = if let Some(slot) = slots.get_mut(&value) {
                    slot.is_in_code = true;
                    Place::Function(slot.node)
                } else if let Some(offset) = segments.offset_of(value) {
                    Place::Data(offset)
                } else {
                    continue;
                };
                let offset = (place - function.start.unwrap_or(0)) as u32;
                function.sites.push(Site { offset, link: Link::Reference, target });
            }
        }
        segments.visit_words(module, &data, |place, word| {
            if let Some(slot) = slots.get_mut(&word) {
                slot.words.push(place);
            } else if let Some(offset) = segments.target_of(word) {
                self.contents.pointers.push(StoredPointer { place, target: Place::Data(offset) });
            }
        });
        for slot in slots.values() {
            self.add_holders(slot);
        }
        self.contents.extents.extend(segments.in_file());
        self.contents.variables.extend(data.variables);
    }

    /// A linker gives a function a slot only if something holds its address. So where just one word of data has the
    /// number, and no code does, that word is the holder. Among several words it cannot be told from a length.
    fn add_holders(&mut self, slot: &Slot) {
        match slot.words[..] {
            [] if slot.is_in_code => {}
            [place] if !slot.is_in_code => {
                self.contents.pointers.push(StoredPointer { place, target: Place::Function(slot.node) });
            }
            _ => return,
        }
        self.held.insert(slot.node);
    }

    /// By their numbers. It leaves out those that could be addresses of data too.
    fn slots_of(&self, part: &Part) -> FxHashMap<u64, Slot> {
        let mut slots = FxHashMap::default();
        for payload in part.unit.module.payloads() {
            let Payload::ElementSection(elements) = payload else { continue };
            for element in elements.into_iter().map_while(Result::ok) {
                let ElementKind::Active { offset_expr, .. } = element.kind else { continue };
                let ElementItems::Functions(indices) = element.items else { continue };
                let first = offset_expr.get_operators_reader().read().ok().and_then(|operator| constant_of(&operator));
                let numbers = first.unwrap_or(u64::MAX)..part.layout.lowest_data_address();
                for (number, index) in numbers.zip(indices.into_iter().map_while(Result::ok)) {
                    if let Some(node) = self.node_of(part, index) {
                        slots.insert(number, Slot { node, is_in_code: false, words: Vec::new() });
                    }
                }
            }
        }
        slots
    }
}
