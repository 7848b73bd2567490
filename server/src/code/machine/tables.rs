//! Jump tables: where a computed jump can lead.
//!
//! `values` finds a table's start. Nothing marks its end, so the entries are read for as long as they lead into the
//! function. That may be too far where they are small or relative, and then the code before the jump has to tell.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::addresses::addresses_in;
use super::arch::{Arch, may_jump_to_register};
use super::decoded::decode;
use super::graph::Graph;
use super::image::{FunctionSymbol, Image};
use super::inst::{Access, Flow, FormulaKind, Inst, Registers, Role};
use super::values::{Budget, Entry, Value, Values};

pub struct Tables<'a> {
    pub image: &'a Image,
    pub function: &'a FunctionSymbol,
    pub insts: &'a [Inst],
    pub graph: &'a Graph,
    pub values: &'a Values<'a>,
    pub budget: &'a Budget,
    /// The starts of all the tables that the function is known to have.
    pub starts: &'a [u64],
}

/// Where one entry leads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    /// To this position among the insts.
    Inst(usize),
    /// To the function's cold part, or to its very end, where compilers put the cases that cannot happen.
    Outside,
}

/// How far before a jump its range check is looked for.
const FARTHEST_CHECK: usize = 24;
/// How many entries after a doubtful one may show that the table goes on.
const LOOKAHEAD: usize = 4;

impl Tables<'_> {
    /// The cases of the jump at `position`, whose target is `value`. Nothing if it has no table.
    pub fn cases(&self, position: usize, value: Value) -> Option<Vec<Case>> {
        let cases = match value {
            Value::Entry(entry) => self.cases_of_entry(position, entry),
            Value::Indexed(address) => self.row_of_jumps(address),
            _ => return None,
        };
        // A table of function pointers may hold this function too.
        cases.iter().any(|&case| case != Case::Inst(0)).then_some(cases)
    }

    /// The cases of the tables that the function refers to, and that no jump is known to use. Their addresses or
    /// their entries have passed through memory, as they do in unoptimised code and for a computed `goto`.
    pub fn unclaimed_cases(&self) -> Vec<Case> {
        let mut all = Vec::new();
        for table in addresses_in(self.image, self.insts) {
            let absolute = Entry { table, bytes: self.image.arch.pointer_bytes(), is_signed: false, shift: 0, base: 0 };
            let relative = Entry { bytes: 4, is_signed: true, base: table, ..absolute };
            for entry in [absolute, relative] {
                let mut cases = self.read(entry);
                cases.truncate(self.unchecked_length(entry, &cases));
                let inside = cases.iter().filter(|case| matches!(case, Case::Inst(position) if *position > 0));
                if inside.count() >= 2 && self.starts.binary_search(&table).is_err() {
                    all.append(&mut cases);
                }
            }
        }
        all
    }

    fn cases_of_entry(&self, position: usize, entry: Entry) -> Vec<Case> {
        let mut cases = self.read(entry);
        let checked = self.last_index(position).map(|last| last.saturating_add(1));
        let length = checked.filter(|&length| length <= cases.len());
        cases.truncate(length.unwrap_or_else(|| self.unchecked_length(entry, &cases)));
        cases
    }

    fn read(&self, entry: Entry) -> Vec<Case> {
        let mut cases = Vec::new();
        let mut place = entry.table;
        let is_inside_code = self.image.is_data(place);
        while let Some(offset) = self.image.entry_at(place, entry.bytes, entry.is_signed) {
            let target = entry.base.wrapping_add(offset.wrapping_shl(entry.shift.into()));
            let Some(case) = self.case_at(self.image.arch.code_address(target)) else { break };
            cases.push(case);
            place = place.wrapping_add(entry.bytes.into());
            let is_at_end = is_inside_code && !self.image.is_data(place) || self.image.starts_section(place);
            if is_at_end || self.starts.binary_search(&place).is_ok() || !self.budget.spend(1) {
                break;
            }
        }
        // The next function may start at this one's end, and a table of function pointers may hold it.
        let is_own = entry.base != 0 || cases.iter().any(|case| matches!(case, Case::Inst(_)));
        if is_own { cases } else { Vec::new() }
    }

    fn case_at(&self, address: u64) -> Option<Case> {
        let Some(offset) = self.function.offset_of(address) else {
            let is_own = address == self.function.end() || self.image.is_in_other_part(self.function, address);
            return is_own.then_some(Case::Outside);
        };
        let position = self.insts.partition_point(|inst| inst.offset < offset);
        let is_inside_inst = position > 0 && self.insts[position - 1].end() > offset;
        if is_inside_inst || self.image.is_data(address) {
            return None;
        }
        Some(if position < self.insts.len() { Case::Inst(position) } else { Case::Outside })
    }

    /// For Thumb, LLVM may jump into a row of jumps instead of reading a table.
    fn row_of_jumps(&self, address: u64) -> Vec<Case> {
        let Some(Case::Inst(first)) = self.case_at(self.image.arch.code_address(address)) else { return Vec::new() };
        let is_jump = |inst: &&Inst| inst.flow == Flow::Jump && !inst.is_conditional && inst.size == 4;
        let length = self.insts[first..].iter().take_while(is_jump).count();
        (first..first + length).map(Case::Inst).collect()
    }

    /// The highest index that a range check or a mask lets through to the jump at `position`.
    fn last_index(&self, position: usize) -> Option<usize> {
        // The registers that the jump's target is made from.
        let jump = &self.insts[position];
        let mut wanted = Registers::from(jump.formula.base) | jump.formula.index.into();
        let mut has_passed_range_check = false;
        let mut current = position;
        for _ in 0..FARTHEST_CHECK {
            current = self.only_predecessor(current)?;
            let inst = &self.insts[current];
            let limit = (inst.formula.kind == FormulaKind::Limit).then_some(inst.formula.constant as usize);
            if inst.flow == Flow::Jump && inst.is_conditional {
                has_passed_range_check = inst.is_range_check;
                // RISC-V compares in the jump itself, with a constant in a register.
                if inst.is_range_check && inst.inputs.overlaps(wanted) {
                    return self.constant_in(inst.inputs.without(wanted), current);
                }
            } else if inst.role == Role::Comparison && has_passed_range_check {
                return limit.filter(|_| inst.inputs.overlaps(wanted));
            } else if inst.outputs.overlaps(wanted) {
                // A mask of a whole byte only extends the index.
                if limit.is_some_and(|mask| mask < 0xff) {
                    return limit;
                }
                let sources = if inst.access == Access::Load { inst.addresses } else { inst.inputs };
                wanted = wanted.without(inst.outputs) | sources;
            }
        }
        None
    }

    fn constant_in(&self, registers: Registers, position: usize) -> Option<usize> {
        let register = registers.members().next()?;
        match self.values.of_register(register, position) {
            Value::Exact(value) => Some(value as usize),
            _ => None,
        }
    }

    fn only_predecessor(&self, position: usize) -> Option<usize> {
        if !self.graph.starts_block(position) {
            return Some(position - 1);
        }
        match self.graph.edges_to(self.graph.block_of(position)) {
            [edge] => Some(self.graph.insts_of(edge.from as usize).end - 1),
            _ => None,
        }
    }

    /// A table needs no check where the compiler knows every case, as it does for a Rust `match`.
    fn unchecked_length(&self, entry: Entry, cases: &[Case]) -> usize {
        // An absolute entry that leads into the function is its own, and a table inside code ends where its mark does.
        if entry.base == 0 || self.image.is_data(entry.table) {
            return cases.len();
        }
        let place_of = |index: usize| entry.table + index as u64 * u64::from(entry.bytes);
        // The next item of data starts where some code refers to it.
        let next_item = (1..=cases.len()).find(|&index| self.image.is_referred_to(place_of(index)));
        let length = next_item.unwrap_or(cases.len());
        if !self.image.is_linked {
            return length;
        }
        let mut neighbours = FxHashMap::default();
        for index in 1..length {
            let is_past_end = if entry.base == entry.table {
                self.starts_other_table(place_of(index), &mut neighbours)
            } else {
                // Data that no function with a table refers to may lie between two tables.
                let is_near_next_item = next_item.is_some_and(|next| next - index <= LOOKAHEAD);
                entry.bytes < 4 && !is_near_next_item && self.is_stray(&cases[index..])
            };
            if is_past_end {
                return index;
            }
        }
        length
    }

    /// Whether the entry at `place` is the first of a table of the function that it would then lead into.
    /// `neighbours` keeps the addresses that the functions make which were already asked.
    fn starts_other_table(&self, place: u64, neighbours: &mut FxHashMap<usize, Vec<u64>>) -> bool {
        let target = self.image.entry_at(place, 4, true).map(|entry| self.image.arch.wrap(place.wrapping_add(entry)));
        let other = target.filter(|&target| self.function.offset_of(target).is_none());
        let Some(other) = other.and_then(|target| self.image.function_at(target)) else { return false };
        let addresses = neighbours.entry(other).or_insert_with(|| {
            let insts = decode(self.image, &self.image.functions[other]).unwrap_or_default();
            self.budget.spend(insts.len() / 16);
            addresses_in(self.image, &insts)
        });
        addresses.binary_search(&place).is_ok()
    }

    /// Any byte can pass for an entry. The first of these is taken for other data if it would split a block, and
    /// none of the next few leads to a block that needs it.
    fn is_stray(&self, cases: &[Case]) -> bool {
        let is_unreached = |case: &Case| match *case {
            Case::Inst(inst) => {
                self.graph.starts_block(inst) && self.graph.edges_to(self.graph.block_of(inst)).is_empty()
            }
            Case::Outside => false,
        };
        let splits_block = matches!(cases[0], Case::Inst(inst) if !self.graph.starts_block(inst));
        splits_block && !cases.iter().take(1 + LOOKAHEAD).any(is_unreached)
    }
}

/// The entries of an AArch64 table count from a label, so those of the next table would pass for more of its own.
/// A linked file has no relocations that tell them apart, and the functions that may have a table are asked instead.
pub fn find_starts(image: &mut Image) {
    if image.arch != Arch::Aarch64 || !image.is_linked {
        return;
    }
    let addresses_of = |function: &FunctionSymbol| {
        let may_have_table = image.bytes_at(function.address, function.size).is_some_and(may_jump_to_register);
        let insts = may_have_table.then(|| decode(image, function).ok()).flatten();
        addresses_in(image, &insts.unwrap_or_default())
    };
    let addresses = image.functions.par_iter().flat_map_iter(addresses_of).collect();
    image.set_referred_to(addresses);
}

/// In position-independent x86, a table's address is relative to the global offset table, and its entries may be.
pub fn located(image: &Image, value: Value) -> Value {
    let Value::Entry(entry @ Entry { base: 0, .. }) = value else { return value };
    let leads_to_code = |table: u64, base: u64| {
        let first = image.entry_at(table, entry.bytes, entry.is_signed);
        first.is_some_and(|first| image.function_at(image.arch.wrap(base.wrapping_add(first))).is_some())
    };
    if image.arch != Arch::X86 || leads_to_code(entry.table, 0) {
        return value;
    }
    let table = image.arch.wrap(entry.table.wrapping_add(image.global_offset_table));
    let base = if leads_to_code(table, 0) { 0 } else { image.global_offset_table };
    Value::Entry(Entry { table, base, ..entry })
}

/// The table that follows a call of one of libgcc's helpers for Thumb-1, which jump through it.
pub fn after_helper(callee: &str, return_address: u64) -> Option<Entry> {
    let after = |bytes, is_signed| Entry { table: return_address, bytes, is_signed, shift: 1, base: return_address };
    match callee.strip_prefix("__gnu_thumb1_case_")? {
        "uqi" => Some(after(1, false)),
        "sqi" => Some(after(1, true)),
        "uhi" => Some(after(2, false)),
        "shi" => Some(after(2, true)),
        "si" => {
            let table = return_address.next_multiple_of(4);
            Some(Entry { table, bytes: 4, is_signed: true, shift: 0, base: table })
        }
        _ => None,
    }
}
