//! Jump tables: where a computed jump can lead.
//!
//! `values` finds a table's start. Nothing marks its end, so the entries are read for as long as they lead into the
//! function. That may be too far where they are small or relative, and then the code before the jump has to tell.

use super::arch::Arch;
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

    fn cases_of_entry(&self, position: usize, entry: Entry) -> Vec<Case> {
        let mut cases = self.read(entry);
        // In position-independent x86, the table and its entries are relative to the global offset table.
        if cases.is_empty() && self.image.arch == Arch::X86 {
            let base = self.image.global_offset_table;
            return self.read(Entry { table: self.image.arch.wrap(entry.table.wrapping_add(base)), base, ..entry });
        }
        // An absolute entry that leads into the function is one of its own.
        if entry.base != 0 {
            let checked = self.last_index(position).map(|last| last.saturating_add(1));
            let length = checked.filter(|&length| length <= cases.len());
            cases.truncate(length.unwrap_or_else(|| self.unchecked_length(entry, &cases)));
        }
        cases
    }

    fn read(&self, entry: Entry) -> Vec<Case> {
        let mut cases = Vec::new();
        let mut place = entry.table;
        while let Some(offset) = self.image.entry_at(place, entry.bytes, entry.is_signed) {
            let target = entry.base.wrapping_add(offset.wrapping_shl(entry.shift.into()));
            let Some(case) = self.case_at(self.image.arch.code_address(target)) else { break };
            cases.push(case);
            place = place.wrapping_add(entry.bytes.into());
            if self.starts.binary_search(&place).is_ok() || !self.budget.spend(1) {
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
        let register = (0..32).find(|&register| registers.contains(register))?;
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
        let place_of = |index: usize| entry.table + index as u64 * u64::from(entry.bytes);
        let is_unreached = |case: &Case| match *case {
            Case::Inst(inst) => {
                self.graph.starts_block(inst) && self.graph.edges_to(self.graph.block_of(inst)).is_empty()
            }
            Case::Outside => false,
        };
        for (index, case) in cases.iter().enumerate().skip(1) {
            // An object's relocations say where the next item of data starts, and a table inside code is marked.
            if !self.image.is_linked || self.image.is_data(entry.table) {
                if self.image.is_referred_to(place_of(index)) {
                    return index;
                }
                continue;
            }
            // In a linked file, only an entry that would split a block can make a count wrong.
            let Case::Inst(inst) = *case else { continue };
            let as_start_of_next_table = self.insts[inst].offset as u64 + (place_of(index) - entry.table);
            let is_doubtful = entry.bytes < 4 || as_start_of_next_table >= self.function.size;
            if is_doubtful
                && !self.graph.starts_block(inst)
                && !cases[index..].iter().take(1 + LOOKAHEAD).any(is_unreached)
            {
                return index;
            }
        }
        cases.len()
    }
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
