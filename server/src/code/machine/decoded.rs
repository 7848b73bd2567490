//! One body, decoded: its insts, its calls and its blocks.

use super::arch::{Arch, Run, Undecodable};
use super::flood;
use super::graph::{Branch, Graph, TableEntry};
use super::image::{FunctionSymbol, Image};
use super::inst::{Flow, Formula, FormulaKind, Inst, Registers, Role};
use super::tables::{self, Case, Tables};
use super::values::{Budget, Doubt, Value, Values};
use crate::code::Counts;

pub struct Decoded {
    /// Without the no-ops.
    pub insts: Vec<Inst>,
    /// The positions of the calls and the tail calls, ascending.
    pub calls: Vec<u32>,
    pub graph: Graph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error(
        "the bytes at offset {offset:#x} of the function are no instruction that irlens knows; they may be data, or of a newer processor"
    )]
    Undecodable { offset: u32 },
    #[error("it is A32 code; compile it for Thumb, as with `-mthumb`")]
    A32,
    #[error("it reaches beyond the end of its section, so the file is damaged; build it again")]
    CutShort,
    #[error("the file is stripped, and does not say where this function ends; name the file as it was before `strip`")]
    NoExtent,
    #[error("it has too many computed jumps to follow; split it into smaller functions")]
    TooComplex,
}

/// Sorts the jumps of one body into branches and tail calls.
struct Jumps<'a> {
    image: &'a Image,
    function: &'a FunctionSymbol,
    insts: &'a [Inst],
    branches: Vec<Branch>,
    calls: Vec<u32>,
    /// Those whose targets are not known yet.
    computed: Vec<usize>,
    table_entries: Vec<TableEntry>,
}

impl Decoded {
    pub fn new(image: &Image, function: &FunctionSymbol) -> Result<Self, DecodeError> {
        let mut insts = decode(image, function)?;
        if image.arch == Arch::Thumb {
            find_jumps_among_calls(image, function, &mut insts);
        }
        let caller_saved = image.caller_saved();
        let stack_pointer = image.arch.stack_pointer();
        let mut transfers = Vec::with_capacity(insts.len() / 3);
        for (position, inst) in insts.iter_mut().enumerate() {
            if inst.flow == Flow::Call {
                inst.outputs |= caller_saved;
            }
            if inst.role == Role::Carrier && inst.outputs.contains(stack_pointer) {
                inst.role = Role::Other;
            }
            if matches!(inst.flow, Flow::Call | Flow::Jump) {
                transfers.push(position);
            }
        }
        let mut jumps = Jumps {
            image,
            function,
            insts: &insts,
            branches: Vec::with_capacity(transfers.len()),
            calls: Vec::with_capacity(transfers.len()),
            computed: Vec::new(),
            table_entries: Vec::new(),
        };
        for position in transfers {
            jumps.add(position);
        }
        let mut graph = jumps.follow_computed()?;
        graph.table_entries = jumps.table_entries;
        let mut calls = jumps.calls;
        calls.sort_unstable();
        Ok(Self { insts, calls, graph })
    }

    /// For each inst, whether it is an address op.
    pub fn address_ops(&self) -> Vec<bool> {
        flood::address_ops(&self.insts, &self.graph)
    }

    pub fn counts(&self, function: &FunctionSymbol) -> Counts {
        Counts {
            blocks: self.graph.block_count() as u64,
            insts: self.insts.len() as u64,
            calls: self.calls.len() as u64,
            address_ops: self.address_ops().into_iter().filter(|&is_address_op| is_address_op).count() as u64,
            bytes: function.size,
        }
    }
}

/// The runs of instructions in a function, between its literal pools and inline tables.
pub fn runs<'a>(image: &'a Image, function: &FunctionSymbol) -> Result<Vec<Run<'a>>, DecodeError> {
    if function.size == 0 {
        return Err(DecodeError::NoExtent);
    }
    if image.is_a32(function.address) {
        return Err(DecodeError::A32);
    }
    let bytes = image.bytes_at(function.address, function.size).ok_or(DecodeError::CutShort)?;
    let mut runs = Vec::new();
    for range in image.code_within(function.address..function.end()) {
        let offsets = (range.start - function.address) as usize..(range.end - function.address) as usize;
        runs.push(Run { address: range.start, offset: offsets.start as u32, bytes: &bytes[offsets] });
    }
    Ok(runs)
}

/// The insts of a function, with the targets that an object's relocations give them.
pub fn decode(image: &Image, function: &FunctionSymbol) -> Result<Vec<Inst>, DecodeError> {
    let runs = runs(image, function)?;
    let mut insts = Vec::with_capacity(function.size as usize / 3);
    for run in runs {
        let outcome = image.arch.decode(run, &mut insts);
        outcome.map_err(|Undecodable { offset }| DecodeError::Undecodable { offset })?;
    }
    insts.retain(|inst| inst.role != Role::Nop);
    for reference in image.references_within(function.address..function.end()) {
        let offset = (reference.place - function.address) as u32;
        let Ok(position) = insts.binary_search_by_key(&offset, |inst| inst.offset) else { continue };
        let inst = &mut insts[position];
        if inst.formula.base.is_none() && inst.formula.index.is_none() {
            inst.formula.constant = reference.target;
        } else if inst.role == Role::Move {
            // RISC-V's `addi` reads as `mv` for as long as the low part of its address is a placeholder.
            inst.role = Role::Carrier;
        }
    }
    Ok(insts)
}

/// Thumb-1 has no long jump and no table branch, so gcc makes both from `bl`.
fn find_jumps_among_calls(image: &Image, function: &FunctionSymbol, insts: &mut [Inst]) {
    for inst in insts.iter_mut().filter(|inst| inst.flow == Flow::Call) {
        let Some(target) = inst.formula.as_constant() else { continue };
        let is_inside = function.offset_of(image.arch.code_address(target)).is_some_and(|offset| offset != 0);
        if is_inside || table_after_helper(image, function, inst).is_some() {
            (inst.flow, inst.outputs) = (Flow::Jump, Registers::NONE);
        }
    }
}

fn table_after_helper(image: &Image, function: &FunctionSymbol, inst: &Inst) -> Option<Value> {
    let return_address = function.address + u64::from(inst.end());
    if image.arch != Arch::Thumb || !image.is_data(return_address.next_multiple_of(4)) && !image.is_data(return_address)
    {
        return None;
    }
    let callee = image.symbol_at(image.arch.code_address(inst.formula.as_constant()?))?;
    tables::after_helper(callee, return_address).map(Value::Entry)
}

impl Jumps<'_> {
    fn add(&mut self, position: usize) {
        let inst = &self.insts[position];
        if inst.flow == Flow::Call {
            self.calls.push(position as u32);
            return;
        }
        match inst.formula {
            _ if table_after_helper(self.image, self.function, inst).is_some() => self.computed.push(position),
            Formula { kind: FormulaKind::Sum, base: None, index: None, constant, .. } => {
                self.add_direct(position, constant)
            }
            Formula { base: None, index: None, .. } => self.calls.push(position as u32),
            _ => self.computed.push(position),
        }
    }

    fn add_direct(&mut self, position: usize, target: u64) {
        let target = self.image.arch.code_address(target);
        if let Some(offset) = self.function.offset_of(target) {
            // Old glibc jumps over the `lock` prefix of an instruction.
            let to = position_near(self.insts, position, offset);
            if to < self.insts.len() {
                self.branches.push(Branch { from: position as u32, to: to as u32, is_case: false });
            }
            return;
        }
        // Code that cannot be reached may be left out, so that its label stands at the function's end.
        let is_unreachable = target == self.function.end() && self.image.function_at(target).is_none();
        if !is_unreachable && !self.image.is_in_other_part(self.function, target) {
            self.calls.push(position as u32);
        }
    }

    /// A table's address may be set in a block that only another table leads to, so this takes rounds.
    fn follow_computed(&mut self) -> Result<Graph, DecodeError> {
        let budget = Budget::for_insts(self.insts.len());
        let mut starts = Vec::new();
        loop {
            let graph = Graph::new(self.insts, &self.branches);
            if self.computed.is_empty() {
                return Ok(graph);
            }
            let values = Values::new(self.image, self.insts, &graph, Doubt::TakeNearest, &budget);
            let mut targets = Vec::new();
            for position in std::mem::take(&mut self.computed) {
                let after_helper = table_after_helper(self.image, self.function, &self.insts[position]);
                let target = after_helper.unwrap_or_else(|| tables::located(self.image, values.of_inst(position)));
                if let Value::Entry(entry) = target {
                    starts.push(entry.table);
                }
                targets.push((position, target));
            }
            starts.sort_unstable();
            let (image, function, insts) = (self.image, self.function, self.insts);
            let tables =
                Tables { image, function, insts, graph: &graph, values: &values, budget: &budget, starts: &starts };
            let earlier_branches = self.branches.len();
            for (position, target) in targets {
                match (target, tables.cases(position, target)) {
                    (_, Some(cases)) => self.add_table(position, &cases),
                    (Value::Exact(address), _) => self.add_direct(position, address),
                    _ => self.computed.push(position),
                }
            }
            if self.branches.len() == earlier_branches {
                self.add_unclaimed(&tables);
            }
            if !budget.spend(self.insts.len()) {
                return Err(DecodeError::TooComplex);
            }
            if self.branches.len() == earlier_branches {
                self.calls.extend(self.computed.iter().map(|&position| position as u32));
                return Ok(graph);
            }
        }
    }

    fn add_unclaimed(&mut self, tables: &Tables) {
        // A jump through a field is a call of a virtual function or the like.
        let may_dispatch = |position: &mut usize| {
            let formula = self.insts[*position].formula;
            formula.kind == FormulaKind::Sum || formula.index.is_some() || formula.constant == 0
        };
        let mut dispatching: Vec<usize> = self.computed.extract_if(.., may_dispatch).collect();
        let cases = if dispatching.is_empty() { Vec::new() } else { tables.unclaimed_cases() };
        if cases.is_empty() || !tables.budget.spend(cases.len() * dispatching.len()) {
            self.computed.append(&mut dispatching);
        }
        for position in dispatching {
            self.add_cases(position, &cases);
        }
    }

    fn add_table(&mut self, position: usize, cases: &[Case]) {
        self.add_cases(position, cases);
        for (index, case) in cases.iter().enumerate() {
            if let Case::Inst(to) = *case {
                self.table_entries.push(TableEntry { from: position as u32, to: to as u32, index: index as u32 });
            }
        }
    }

    fn add_cases(&mut self, position: usize, cases: &[Case]) {
        // Only a call of one of libgcc's helpers has both a fixed target and a table.
        if self.insts[position].formula.as_constant().is_some() {
            self.calls.push(position as u32);
        }
        for case in cases {
            if let Case::Inst(to) = *case {
                self.branches.push(Branch { from: position as u32, to: to as u32, is_case: true });
            }
        }
    }
}

/// The position of the first inst that ends after `offset`. Most jumps are short, so only so many insts are searched
/// as there are bytes between the jump at `from` and its target.
fn position_near(insts: &[Inst], from: usize, offset: u32) -> usize {
    let distance = offset.abs_diff(insts[from].offset) as usize;
    let range = if offset > insts[from].offset {
        from..insts.len().min(from + distance + 1)
    } else {
        from.saturating_sub(distance)..from + 1
    };
    range.start + insts[range].partition_point(|inst| inst.end() <= offset)
}
