//! The data of objects, and the addresses that their relocations put into code and data.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wasmparser::{Linking, Payload, RelocationEntry, RelocationType, SymbolFlags, SymbolInfo};

use super::{Gathering, Part};
use crate::code::Owner;
use crate::code::references::{Link, Place, Site, StoredPointer};
use crate::code::wasm::addresses::content_of;

/// Its offsets count from the start of the first object.
struct Object<'p> {
    part: &'p Part,
    symbols: Vec<SymbolInfo<'p>>,
    /// Zeroed data takes no room in a linked file, so its segments are empty here.
    segments: Vec<Range<u64>>,
    /// Where the payload of its data section starts.
    data_start: u64,
}

/// The data that objects define for each other, by symbol.
type Definitions<'p> = FxHashMap<&'p str, u64>;

impl Gathering<'_> {
    pub(super) fn add_objects(&mut self) {
        let (mut objects, mut base) = (Vec::new(), 0);
        for part in self.program.parts.iter().filter(|part| part.layout.is_object) {
            objects.push(Object::read(part, base));
            base += part.unit.module.bytes.len() as u64;
        }
        let mut definitions = Definitions::default();
        for object in &objects {
            self.add_data(object, &mut definitions);
        }
        for object in &objects {
            self.add_sites(object, &definitions);
            for entry in object.part.unit.module.relocations("reloc.DATA") {
                let place = object.data_start + u64::from(entry.offset);
                let target = self.follow(object, &entry, &definitions);
                self.contents.pointers.extend(target.map(|target| StoredPointer { place, target }));
            }
        }
    }

    fn add_data<'p>(&mut self, object: &Object<'p>, definitions: &mut Definitions<'p>) {
        self.contents.extents.extend(object.segments.iter().cloned());
        for symbol in &object.symbols {
            let SymbolInfo::Data { flags, name, .. } = *symbol else { continue };
            let Some(range) = object.range_of(symbol) else { continue };
            if !flags.contains(SymbolFlags::BINDING_LOCAL) {
                definitions.entry(name).or_insert(range.start);
            }
            self.contents.variables.push(Owner::data(name, range, None));
        }
    }

    fn add_sites(&mut self, object: &Object, definitions: &Definitions) {
        let module = &object.part.unit.module;
        let mut entries = Vec::from_iter(module.relocations("reloc.CODE"));
        entries.sort_by_key(|entry| entry.offset);
        let mut entries = entries.iter().peekable();
        let place_of = |entry: &RelocationEntry| module.code_start + u64::from(entry.offset);
        for (position, body) in object.part.unit.bodies.iter().enumerate() {
            let Some(range) = body.as_ref().map(|body| body.reader().range()) else { continue };
            while let Some(entry) = entries.next_if(|entry| place_of(entry) < range.end) {
                if let Some(offset) = place_of(entry).checked_sub(range.start)
                    && let Some(target) = self.follow(object, entry, definitions)
                {
                    let function = &mut self.contents.functions[object.part.first_body_node() + position];
                    function.sites.push(Site { offset: offset as u32, link: Link::Reference, target });
                }
            }
        }
    }

    /// What a relocation is the address of. The calls are known already.
    fn follow(&mut self, object: &Object, entry: &RelocationEntry, definitions: &Definitions) -> Option<Place> {
        use RelocationType::{FunctionIndexLeb, TypeIndexLeb};
        if matches!(entry.ty, FunctionIndexLeb | TypeIndexLeb) {
            return None;
        }
        match object.symbols.get(entry.index as usize)? {
            SymbolInfo::Func { index, .. } => {
                let node = self.node_of(object.part, *index)?;
                self.held.insert(node);
                Some(Place::Function(node))
            }
            SymbolInfo::Data { name, symbol: None, .. } => definitions.get(name).copied().map(Place::Data),
            symbol => object.range_of(symbol).map(|range| Place::Data(range.start)),
        }
    }
}

impl<'p> Object<'p> {
    /// `base` is where the object starts. Damage was reported earlier, and here only ends its section.
    fn read(part: &'p Part, base: u64) -> Self {
        let module = &*part.unit.module;
        let mut object = Self { part, symbols: module.symbols().collect(), segments: Vec::new(), data_start: base };
        for payload in module.payloads() {
            let Payload::DataSection(segments) = payload else { continue };
            object.data_start = base + segments.range().start;
            for segment in segments.into_iter().map_while(Result::ok) {
                let content = content_of(&segment);
                object.segments.push(base + content.start..base + content.end);
            }
        }
        for subsection in module.linking() {
            let Linking::SegmentInfo(segments) = subsection else { continue };
            for (info, range) in segments.into_iter().map_while(Result::ok).zip(&mut object.segments) {
                if info.name.starts_with(".bss") {
                    range.end = range.start;
                }
            }
        }
        object
    }

    /// Nothing unless the symbol is of data that this object defines, and that takes room.
    fn range_of(&self, symbol: &SymbolInfo) -> Option<Range<u64>> {
        let SymbolInfo::Data { symbol: Some(defined), .. } = symbol else { return None };
        let segment = self.segments.get(defined.index as usize)?;
        let start = segment.start + u64::from(defined.offset);
        segment.contains(&start).then(|| start..start + u64::from(defined.size))
    }
}
