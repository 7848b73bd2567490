//! The calls of a native program, its data, and the addresses in both.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::call_graph::Target;
use crate::base::panics::contain;
use crate::code::machine::addresses::references_in;
use crate::code::machine::callees;
use crate::code::machine::decoded::Decoded;
use crate::code::machine::image::Pointee;
use crate::code::machine::program::Program;
use crate::code::references::{Contents, FunctionContents, Link, Place, Site, StoredPointer};
use crate::debuginfo::dwarf::Variable;

/// Says what an address in one of the program's objects stands for.
struct Resolver<'p> {
    program: &'p Program,
    /// Where each object starts, if they stand one after another.
    bases: Vec<u64>,
    /// The data that objects define for each other, by symbol.
    definitions: FxHashMap<String, u64>,
}

pub fn of(program: &Program, nodes: usize) -> Contents {
    let resolver = Resolver::new(program);
    let function = |node| contain(|| resolver.function_contents(node)).ok().flatten().unwrap_or_default();
    let functions = (0..nodes).into_par_iter().map(function).collect();
    let mut contents = Contents { functions, ..Contents::default() };
    for object in 0..program.objects.len() {
        resolver.add_data(object, &mut contents);
    }
    contents
}

impl<'p> Resolver<'p> {
    fn new(program: &'p Program) -> Self {
        let mut resolver = Self { program, bases: Vec::new(), definitions: FxHashMap::default() };
        let mut base = 0;
        for object in program.objects.iter() {
            for (symbol, offset) in object.image.shared_data() {
                resolver.definitions.entry(symbol).or_insert(base + offset);
            }
            resolver.bases.push(base);
            base += object.image.file_bytes();
        }
        resolver
    }

    fn function_contents(&self, node: usize) -> Option<FunctionContents> {
        let (object, function) = self.program.function_of(node)?;
        let image = &self.program.objects[object].image;
        let decoded = Decoded::new(image, function).ok()?;
        let mut sites = Vec::new();
        for (callee, &position) in callees::of_calls(image, &decoded).into_iter().zip(&decoded.calls) {
            if let Some(Target::Node(callee)) = self.program.target(object, callee) {
                let offset = decoded.insts[position as usize].offset;
                sites.push(Site { offset, link: Link::Call, target: Place::Function(callee) });
            }
        }
        sites.extend(self.program.references_to_functions(object, node, &decoded));
        for made in references_in(image, function, &decoded.insts) {
            if let Some(target @ Place::Data(_)) = self.place_of(object, made.address) {
                sites.push(Site { offset: made.offset, link: Link::Reference, target });
            }
        }
        let start = image.file_offset_of(function.address).map(|offset| self.bases[object] + offset as u64);
        Some(FunctionContents { start, sites, indirect_calls: Vec::new() })
    }

    fn add_data(&self, object: usize, contents: &mut Contents) {
        let (image, base) = (&self.program.objects[object].image, self.bases[object]);
        for extent in image.data_extents() {
            let Some(start) = image.file_offset_of(extent.addresses.start) else { continue };
            let place_of = |address: u64| base + start as u64 + (address - extent.addresses.start);
            contents.extents.push(place_of(extent.addresses.start)..place_of(extent.addresses.end));
            image.visit_pointers(&extent, |address, pointer| {
                let target = self.place_of(object, pointer);
                contents.pointers.extend(target.map(|target| StoredPointer { place: place_of(address), target }));
            });
        }
        let sections = image.debug_sections();
        let variables = if image.is_linked { Variable::read_all(|name| sections.get(name)) } else { Vec::new() };
        for mut variable in image.data_owners(&variables) {
            variable.range = base + variable.range.start..variable.range.end.saturating_add(base);
            contents.variables.push(variable);
        }
    }

    fn place_of(&self, object: usize, address: u64) -> Option<Place> {
        let image = &self.program.objects[object].image;
        let defined = |symbol: &str| self.definitions.get(symbol).copied().map(Place::Data);
        let address = match image.slot(address) {
            Some(Pointee::Import(symbol)) => return defined(symbol),
            Some(Pointee::Address(pointee)) => pointee,
            None => address,
        };
        if let Some(node) = image.code_pointer(address).and_then(|code| self.program.node_starting_at(object, code)) {
            return Some(Place::Function(node));
        }
        match image.file_offset_of(address) {
            Some(offset) if image.is_address(address) => Some(Place::Data(self.bases[object] + offset as u64)),
            _ => defined(image.symbol_at(address)?),
        }
    }
}
