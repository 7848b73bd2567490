//! One pass over `.debug_info` that keeps the entries about functions and skips the rest unread.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use gimli::{Abbreviation, AttributeValue, EndianSlice, EntriesRaw, LittleEndian, UnitHeader};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lazy_string::LazyString;
use super::variables::VariableSearch;
use super::{Depth, DwarfError, SourceLine, Variable, paths};

pub(super) type Bytes<'a> = EndianSlice<'a, LittleEndian>;
pub(super) type Dwarf<'a> = gimli::Dwarf<Bytes<'a>>;
pub(super) type Unit<'a> = gimli::Unit<Bytes<'a>>;

/// An entry's offset in `.debug_info`.
pub(super) type Offset = usize;

#[derive(Default)]
pub(super) struct Entries<'a> {
    /// Every `DW_TAG_subprogram`, sorted by offset. They are many, so each unit that has any keeps its own list.
    pub functions: Vec<Vec<FunctionEntry<'a>>>,
    pub scopes: Vec<Scope<'a>>,
    pub bodies: Vec<Body>,
    /// Every first parameter named `this` or `self`, sorted.
    pub receivers: Vec<Offset>,
    pub variables: Vec<Variable>,
    pub producers: Vec<String>,
    pub errors: Vec<DwarfError>,
}

/// The attributes that one entry has itself.
#[derive(Default)]
pub(super) struct FunctionEntry<'a> {
    pub offset: Offset,
    /// Its `DW_AT_abstract_origin` or `DW_AT_specification`.
    pub origin: Option<Offset>,
    pub scope: Option<usize>,
    pub name: Option<LazyString<'a>>,
    pub linkage_name: Option<LazyString<'a>>,
    pub file: Option<Arc<Path>>,
    pub line: Option<u32>,
    pub is_artificial: bool,
    pub has_type: bool,
    /// The optimiser has removed some of its parameters, or its result.
    pub has_changed_signature: bool,
}

pub(super) struct Scope<'a> {
    pub parent: Option<usize>,
    pub name: Option<LazyString<'a>>,
}

pub(super) struct Body {
    /// There is at least one.
    pub parts: Vec<Range<u64>>,
    pub function: Offset,
    pub calls: Vec<Call>,
    pub first_parameter: Option<Parameter>,
    pub parameters: usize,
}

pub(super) struct Parameter {
    /// Its own entry, or the abstract one that it refers to.
    pub named_at: Offset,
    /// The local that first holds it, if its location names one. A register or a place in the frame is none.
    pub local: Option<u32>,
}

pub(super) struct Call {
    pub function: Offset,
    pub depth: u32,
    pub ranges: Vec<Range<u64>>,
    pub site: Option<SourceLine>,
}

#[derive(Clone, Copy)]
pub(super) enum Cores {
    All,
    One,
}

pub(super) fn scan<'a>(dwarf: &Dwarf<'a>, depth: Depth, cores: Cores) -> Entries<'a> {
    let mut entries = Entries::default();
    let (mut headers, mut units) = (dwarf.units(), Vec::new());
    while let Some(header) = entries.note(".debug_info", headers.next()).flatten() {
        units.push(header);
    }
    let scan_unit = |header| {
        let mut entries = Entries::default();
        if let Some(unit) = open_unit(dwarf, header, &mut entries) {
            let (files, functions) = (FxHashMap::default(), Vec::new());
            let mut scan = UnitScan { dwarf, unit: &unit, depth, files, functions, entries: &mut entries };
            let result = scan.run();
            if !scan.functions.is_empty() {
                scan.entries.functions.push(scan.functions);
            }
            entries.note(".debug_info", result);
        }
        entries
    };
    let scanned: Vec<Entries> = match cores {
        Cores::All => map_largest_first(units, scan_unit),
        Cores::One => units.into_iter().map(scan_unit).collect(),
    };
    for unit in scanned {
        entries.append(unit);
    }
    entries
}

/// Rust's standard library is one unit of nearly a megabyte. If that came last, the other cores would wait for it.
fn map_largest_first<'a>(
    mut units: Vec<UnitHeader<Bytes<'a>>>,
    scan_unit: impl Fn(UnitHeader<Bytes<'a>>) -> Entries<'a> + Sync,
) -> Vec<Entries<'a>> {
    units.sort_by_key(|header| Reverse(header.unit_length()));
    let scanned = units.into_par_iter().with_max_len(1).map(|header| (header.offset().0, scan_unit(header)));
    let mut scanned: Vec<(Offset, Entries)> = scanned.collect();
    scanned.sort_by_key(|(offset, _)| *offset);
    scanned.into_iter().map(|(_, entries)| entries).collect()
}

impl<'a> Entries<'a> {
    /// Adds the entries of the next unit.
    fn append(&mut self, mut unit: Entries<'a>) {
        let earlier_scopes = self.scopes.len();
        let parents = unit.scopes.iter_mut().map(|scope| &mut scope.parent);
        let of_functions = unit.functions.iter_mut().flatten().map(|function| &mut function.scope);
        for scope in parents.chain(of_functions).flatten() {
            *scope += earlier_scopes;
        }
        self.functions.append(&mut unit.functions);
        self.scopes.append(&mut unit.scopes);
        self.bodies.append(&mut unit.bodies);
        self.receivers.append(&mut unit.receivers);
        self.variables.append(&mut unit.variables);
        for producer in unit.producers {
            if !self.producers.contains(&producer) {
                self.producers.push(producer);
            }
        }
        for error in unit.errors {
            self.note::<()>(error.part, Err(error.cause));
        }
    }

    /// Keeps the first error of each part, since one damaged section makes thousands.
    fn note<T>(&mut self, part: &'static str, result: gimli::Result<T>) -> Option<T> {
        if let Err(cause) = result
            && self.errors.iter().all(|error| error.part != part)
        {
            self.errors.push(DwarfError { part, cause });
        }
        result.ok()
    }
}

/// Like `Dwarf::unit`, which gives up the whole unit over a damaged line table.
pub(super) fn open_unit<'a>(
    dwarf: &Dwarf<'a>,
    header: UnitHeader<Bytes<'a>>,
    entries: &mut Entries,
) -> Option<Unit<'a>> {
    let abbreviations = entries.note(".debug_abbrev", dwarf.abbreviations(&header))?;
    let root = entries.note(".debug_info", header.entry(&abbreviations, header.root_offset()))?;
    let mut unit = Unit {
        header,
        abbreviations,
        name: None,
        comp_dir: None,
        low_pc: 0,
        str_offsets_base: gimli::DebugStrOffsetsBase(0),
        addr_base: gimli::DebugAddrBase(0),
        loclists_base: gimli::DebugLocListsBase(0),
        rnglists_base: gimli::DebugRngListsBase(0),
        line_program: None,
        dwo_id: None,
    };
    for attribute in root.attrs() {
        match attribute.value() {
            AttributeValue::DebugStrOffsetsBase(base) => unit.str_offsets_base = base,
            AttributeValue::DebugAddrBase(base) => unit.addr_base = base,
            AttributeValue::DebugRngListsBase(base) => unit.rnglists_base = base,
            AttributeValue::DebugLocListsBase(base) => unit.loclists_base = base,
            _ => {}
        }
    }
    let mut string = |name| entries.note("strings", dwarf.attr_string(&unit, root.attr_value(name)?));
    let [name, directory, producer] =
        [gimli::DW_AT_name, gimli::DW_AT_comp_dir, gimli::DW_AT_producer].map(&mut string);
    (unit.name, unit.comp_dir) = (name, directory);
    if let Some(producer) = producer.map(|text| text.to_string_lossy().into_owned())
        && !entries.producers.contains(&producer)
    {
        entries.producers.push(producer);
    }
    if let Some(value) = root.attr_value(gimli::DW_AT_low_pc) {
        let address = entries.note(".debug_addr", dwarf.attr_address(&unit, value));
        unit.low_pc = address.flatten().unwrap_or(0);
    }
    if let Some(AttributeValue::DebugLineRef(offset)) = root.attr_value(gimli::DW_AT_stmt_list) {
        let program = dwarf.debug_line.program(offset, unit.address_size(), directory, name);
        unit.line_program = entries.note(".debug_line", program);
    }
    Some(unit)
}

struct UnitScan<'a, 's> {
    dwarf: &'s Dwarf<'a>,
    unit: &'s Unit<'a>,
    depth: Depth,
    files: FxHashMap<u64, Option<Arc<Path>>>,
    functions: Vec<FunctionEntry<'a>>,
    entries: &'s mut Entries<'a>,
}

/// What an entry's children inherit.
#[derive(Clone, Copy, Default)]
struct Context {
    scope: Option<usize>,
    body: Option<usize>,
    depth: u32,
    /// If the parent is a function, how many parameters it has had.
    parameters: Option<usize>,
}

/// Where an entry's code or value is.
#[derive(Default)]
struct Code<'a> {
    low: Option<AttributeValue<Bytes<'a>>>,
    high: Option<AttributeValue<Bytes<'a>>>,
    ranges: Option<AttributeValue<Bytes<'a>>>,
    location: Option<AttributeValue<Bytes<'a>>>,
}

impl<'a> UnitScan<'a, '_> {
    fn run(&mut self) -> gimli::Result<()> {
        let mut raw = self.unit.entries_raw(None)?;
        let mut parents: Vec<Context> = Vec::new();
        let mut variables = VariableSearch::new(self.dwarf, self.unit);
        while !raw.is_empty() {
            let (in_unit, depth) = (raw.next_offset(), raw.next_depth());
            let offset = self.unit.offset().0 + in_unit.0;
            let Some(abbreviation) = raw.read_abbreviation()? else {
                parents.pop();
                continue;
            };
            if self.depth == Depth::DeclarationsAndVariables {
                self.entries.variables.extend(variables.visit(abbreviation, in_unit, depth));
            }
            let mut context = parents.last().copied().unwrap_or_default();
            let earlier_parameters = context.parameters.take();
            match abbreviation.tag() {
                gimli::DW_TAG_formal_parameter | gimli::DW_TAG_inlined_subroutine
                    if self.depth != Depth::Everything =>
                {
                    raw.skip_attributes(abbreviation.attributes())?;
                }
                gimli::DW_TAG_formal_parameter if let Some(earlier) = earlier_parameters => {
                    parents.last_mut().into_iter().for_each(|function| function.parameters = Some(earlier + 1));
                    context.body.into_iter().for_each(|body| self.entries.bodies[body].parameters += 1);
                    let (parameter, code) = self.attributes(&mut raw, abbreviation)?;
                    if earlier == 0 {
                        self.add_first_parameter(FunctionEntry { offset, ..parameter }, code.location, context.body);
                    }
                }
                gimli::DW_TAG_subprogram => {
                    let (function, code) = self.attributes(&mut raw, abbreviation)?;
                    self.add_function(FunctionEntry { offset, ..function }, &code, &mut context);
                }
                gimli::DW_TAG_inlined_subroutine if context.body.is_some() => {
                    let (call, code) = self.attributes(&mut raw, abbreviation)?;
                    if let (Some(body), Some(function)) = (context.body, call.origin) {
                        let ranges = self.ranges(&code);
                        let ranges = self.entries.note("address ranges", ranges).unwrap_or_default();
                        let line = call.line.filter(|&line| line != 0);
                        let site = call.file.zip(line).map(|(file, line)| SourceLine { file, line });
                        let call = Call { function, depth: context.depth, ranges, site };
                        self.entries.bodies[body].calls.push(call);
                    }
                    context.depth += 1;
                }
                gimli::DW_TAG_namespace
                | gimli::DW_TAG_structure_type
                | gimli::DW_TAG_class_type
                | gimli::DW_TAG_union_type
                | gimli::DW_TAG_enumeration_type
                    if abbreviation.has_children() =>
                {
                    let name = self.attributes(&mut raw, abbreviation)?.0.name;
                    if name.is_some() || abbreviation.tag() != gimli::DW_TAG_namespace {
                        self.enter_scope(name, &mut context);
                    }
                }
                _ => raw.skip_attributes(abbreviation.attributes())?,
            }
            if abbreviation.has_children() {
                parents.push(context);
            }
        }
        Ok(())
    }

    fn add_function(&mut self, function: FunctionEntry<'a>, code: &Code<'a>, context: &mut Context) {
        let parts = self.parts(code);
        *context = Context { scope: context.scope, body: None, depth: 0, parameters: Some(0) };
        if let Some(parts) = self.entries.note("address ranges", parts).filter(|parts| !parts.is_empty()) {
            context.body = Some(self.entries.bodies.len());
            self.entries.bodies.push(Body {
                parts,
                function: function.offset,
                calls: Vec::new(),
                first_parameter: None,
                parameters: 0,
            });
        }
        let name = function.name;
        self.functions.push(FunctionEntry { scope: context.scope, ..function });
        if name.is_some() {
            self.enter_scope(name, context);
        }
    }

    fn add_first_parameter(
        &mut self,
        entry: FunctionEntry,
        location: Option<AttributeValue<Bytes<'a>>>,
        body: Option<usize>,
    ) {
        let name = entry.name.map(LazyString::bytes);
        let is_receiver = name == Some(b"self") || name == Some(b"this") && entry.is_artificial;
        self.entries.receivers.extend(is_receiver.then_some(entry.offset));
        if let Some(body) = body.filter(|_| is_receiver || entry.origin.is_some()) {
            let local = location.and_then(|location| self.local(location));
            let parameter = Parameter { named_at: entry.origin.unwrap_or(entry.offset), local };
            self.entries.bodies[body].first_parameter = Some(parameter);
        }
    }

    fn local(&self, location: AttributeValue<Bytes<'a>>) -> Option<u32> {
        let first_of_list = || Some(self.dwarf.attr_locations(self.unit, location).ok()??.next().ok()??.data);
        let expression = location.exprloc_value().or_else(first_of_list)?;
        let operation = expression.operations(self.unit.encoding()).next().ok()??;
        if let gimli::Operation::WasmLocal { index } = operation { Some(index) } else { None }
    }

    fn enter_scope(&mut self, name: Option<LazyString<'a>>, context: &mut Context) {
        let parent = context.scope.replace(self.entries.scopes.len());
        self.entries.scopes.push(Scope { parent, name });
    }

    fn attributes(
        &mut self,
        raw: &mut EntriesRaw<'_, Bytes<'a>>,
        abbreviation: &Abbreviation,
    ) -> gimli::Result<(FunctionEntry<'a>, Code<'a>)> {
        let (mut function, mut code) = (FunctionEntry::default(), Code::default());
        for &specification in abbreviation.attributes() {
            let attribute = raw.read_attribute(specification)?;
            match attribute.name() {
                gimli::DW_AT_name => function.name = self.string(attribute.value()),
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    function.linkage_name = self.string(attribute.value());
                }
                gimli::DW_AT_decl_file | gimli::DW_AT_call_file => {
                    function.file = attribute.udata_value().and_then(|index| self.file(index));
                }
                gimli::DW_AT_decl_line | gimli::DW_AT_call_line => {
                    function.line = attribute.udata_value().and_then(|line| line.try_into().ok());
                }
                gimli::DW_AT_artificial => {
                    function.is_artificial = attribute.value() == AttributeValue::Flag(true);
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                    function.origin = match attribute.value() {
                        AttributeValue::UnitRef(entry) => entry.0.checked_add(self.unit.offset().0),
                        AttributeValue::DebugInfoRef(entry) => Some(entry.0),
                        _ => None,
                    };
                }
                gimli::DW_AT_type => function.has_type = true,
                gimli::DW_AT_calling_convention => {
                    function.has_changed_signature =
                        attribute.value() == AttributeValue::CallingConvention(gimli::DW_CC_nocall);
                }
                gimli::DW_AT_location => code.location = Some(attribute.value()),
                gimli::DW_AT_low_pc => code.low = Some(attribute.value()),
                gimli::DW_AT_high_pc => code.high = Some(attribute.value()),
                gimli::DW_AT_ranges => code.ranges = Some(attribute.value()),
                _ => {}
            }
        }
        Ok((function, code))
    }

    fn string(&mut self, value: AttributeValue<Bytes<'a>>) -> Option<LazyString<'a>> {
        self.entries.note("strings", LazyString::new(self.dwarf, self.unit, value))
    }

    /// Nothing for code that was removed, which linkers put at -1 or -2 and `wasm-opt` at 0.
    fn address(&self, value: Option<AttributeValue<Bytes<'a>>>) -> gimli::Result<Option<u64>> {
        let Some(value) = value else { return Ok(None) };
        let address = self.dwarf.attr_address(self.unit, value)?;
        let highest = if self.unit.encoding().address_size == 8 { u64::MAX } else { u32::MAX.into() };
        Ok(address.filter(|&address| address != 0 && address < highest - 1))
    }

    /// A function whose end is unknown has one empty part.
    fn parts(&self, code: &Code<'a>) -> gimli::Result<Vec<Range<u64>>> {
        let mut parts = self.ranges(code)?;
        // GNU ld puts the ranges of removed code at 0 or 1.
        parts.retain(|part| code.ranges.is_none() || part.start > 1);
        if parts.is_empty() {
            parts.extend(self.address(code.low)?.map(|address| address..address));
        }
        Ok(parts)
    }

    fn ranges(&self, code: &Code<'a>) -> gimli::Result<Vec<Range<u64>>> {
        let mut ranges = Vec::new();
        if let Some(value) = code.ranges
            && let Some(mut list) = self.dwarf.attr_ranges(self.unit, value)?
        {
            while let Some(range) = list.next()? {
                ranges.push(range.begin..range.end);
            }
        } else if let Some(start) = self.address(code.low)? {
            let end = match code.high {
                Some(AttributeValue::Udata(size)) => start.checked_add(size),
                high => self.address(high)?,
            };
            ranges.extend(end.filter(|&end| end > start).map(|end| start..end));
        }
        Ok(ranges)
    }

    fn file(&mut self, index: u64) -> Option<Arc<Path>> {
        if let Some(known) = self.files.get(&index) {
            return known.clone();
        }
        let path = self.entries.note("strings", paths::of_file(self.dwarf, self.unit, index)).flatten();
        self.files.insert(index, path.clone());
        path
    }
}
