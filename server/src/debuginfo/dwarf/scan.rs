//! One pass over `.debug_info` that keeps the entries about functions and skips the rest unread.

mod attributes;

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use gimli::UnitHeader;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::attributes::Code;
use super::entries::{Body, Call, Entries, FunctionEntry, Offset, Parameter, Scope};
use super::lazy_string::LazyString;
use super::unit::{Bytes, Dwarf, Unit, headers, open_unit};
use super::variables::VariableSearch;
use super::{Depth, SourceLine};

#[derive(Clone, Copy)]
pub(super) enum Cores {
    All,
    One,
}

pub(super) fn scan<'a>(dwarf: &Dwarf<'a>, depth: Depth, cores: Cores) -> Entries<'a> {
    let mut entries = Entries::default();
    let units = headers(dwarf, &mut entries.notes);
    let scan_unit = |header| scan_unit(dwarf, header, depth);
    let scanned: Vec<Entries> = match cores {
        Cores::All => map_largest_first(units, scan_unit),
        Cores::One => units.into_iter().map(scan_unit).collect(),
    };
    for unit in scanned {
        entries.append(unit);
    }
    entries
}

fn scan_unit<'a>(dwarf: &Dwarf<'a>, header: UnitHeader<Bytes<'a>>, depth: Depth) -> Entries<'a> {
    let mut entries = Entries::default();
    let Some(unit) = open_unit(dwarf, header, &mut entries.notes) else { return entries };
    let mut scan = UnitScan { dwarf, unit: &unit, depth, files: FxHashMap::default(), functions: Vec::new(), entries };
    let result = scan.run();
    scan.entries.notes.check(".debug_info", result);
    if !scan.functions.is_empty() {
        scan.entries.functions.push(scan.functions);
    }
    scan.entries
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

struct UnitScan<'a, 's> {
    dwarf: &'s Dwarf<'a>,
    unit: &'s Unit<'a>,
    depth: Depth,
    files: FxHashMap<u64, Option<Arc<Path>>>,
    functions: Vec<FunctionEntry<'a>>,
    entries: Entries<'a>,
}

/// What an entry's children inherit.
#[derive(Clone, Copy, Default)]
struct Context {
    scope: Option<usize>,
    body: Option<usize>,
    /// How many inlined calls lie around them.
    depth: u32,
    /// If the parent is a function, how many parameters it has had.
    parameters: Option<usize>,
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
                    if let Some(function) = parents.last_mut() {
                        function.parameters = Some(earlier + 1);
                    }
                    if let Some(body) = context.body {
                        self.entries.bodies[body].parameters += 1;
                    }
                    let (parameter, code) = self.attributes(&mut raw, abbreviation)?;
                    if earlier == 0 {
                        self.add_first_parameter(FunctionEntry { offset, ..parameter }, &code, context.body);
                    }
                }
                gimli::DW_TAG_subprogram => {
                    let (function, code) = self.attributes(&mut raw, abbreviation)?;
                    self.add_function(FunctionEntry { offset, ..function }, &code, &mut context);
                }
                gimli::DW_TAG_inlined_subroutine if let Some(body) = context.body => {
                    let (call, code) = self.attributes(&mut raw, abbreviation)?;
                    self.add_call(call, &code, body, context.depth);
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
        if let Some(parts) = self.entries.notes.check("address ranges", parts).filter(|parts| !parts.is_empty()) {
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

    fn add_call(&mut self, call: FunctionEntry, code: &Code<'a>, body: usize, depth: u32) {
        let Some(function) = call.origin else { return };
        let ranges = self.ranges(code);
        let ranges = self.entries.notes.check("address ranges", ranges).unwrap_or_default();
        let line = call.line.filter(|&line| line != 0);
        let site = call.file.zip(line).map(|(file, line)| SourceLine { file, line });
        self.entries.bodies[body].calls.push(Call { function, depth, ranges, site });
    }

    fn add_first_parameter(&mut self, entry: FunctionEntry, code: &Code<'a>, body: Option<usize>) {
        let name = entry.name.map(LazyString::bytes);
        let is_receiver = name == Some(b"self") || name == Some(b"this") && entry.is_artificial;
        self.entries.receivers.extend(is_receiver.then_some(entry.offset));
        if let Some(body) = body.filter(|_| is_receiver || entry.origin.is_some()) {
            let local = code.location.and_then(|location| self.local(location));
            let parameter = Parameter { named_at: entry.origin.unwrap_or(entry.offset), local };
            self.entries.bodies[body].first_parameter = Some(parameter);
        }
    }

    fn enter_scope(&mut self, name: Option<LazyString<'a>>, context: &mut Context) {
        let parent = context.scope.replace(self.entries.scopes.len());
        self.entries.scopes.push(Scope { parent, name });
    }
}
