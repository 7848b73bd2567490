//! What a register holds at one instruction, as far as the formulas of the instructions before it tell.
//!
//! Only computed jumps and calls ask, so the search goes backward from them and looks at little else.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::arch::Arch;
use super::graph::Graph;
use super::image::Image;
use super::inst::{Flow, Formula, FormulaKind, Inst, Register, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Unknown,
    Exact(u64),
    /// This address, plus something unknown.
    Indexed(u64),
    /// What lies at this address, such as an entry of the global offset table.
    Loaded(u64),
    Entry(Entry),
}

/// `base + (entry << shift)`, for some entry of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub table: u64,
    pub bytes: u8,
    pub is_signed: bool,
    pub shift: u8,
    pub base: u64,
}

/// What to make of a register that several definitions reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// They must all agree.
    Refuse,
    /// The nearest one that gives an address wins. The graph has edges that are never taken, such as the one after a
    /// call that does not return. This is for callers who can check the answer.
    TakeNearest,
}

pub struct Values<'a> {
    image: &'a Image,
    insts: &'a [Inst],
    graph: &'a Graph,
    doubt: Doubt,
    /// For each block, what its insts overwrite.
    outputs: Vec<Registers>,
    budget: &'a Budget,
    /// The results so far, by position and depth. Without them, a value that a loop carries would take exponential time.
    known: RefCell<FxHashMap<(usize, u32), Value>>,
}

/// Keeps the searches in one body linear in its size, whatever the body.
pub struct Budget(Cell<usize>);

/// The longest path from a table's address to its jump has seven steps, and copies add a few.
const DEEPEST: u32 = 12;
/// More definitions than this do not agree, and none of the farther ones is the nearest.
const MOST_DEFINITIONS: usize = 16;

struct Definitions {
    /// The nearest come first.
    positions: Vec<usize>,
    /// No other definition reaches the place, and the register's value at the entry does not either.
    is_complete: bool,
}

impl Budget {
    pub fn for_insts(insts: usize) -> Self {
        Self(Cell::new(1_000_000 + 1000 * insts))
    }

    /// Whether that much was left.
    pub fn spend(&self, steps: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(steps));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

impl<'a> Values<'a> {
    pub fn new(image: &'a Image, insts: &'a [Inst], graph: &'a Graph, doubt: Doubt, budget: &'a Budget) -> Self {
        let mut outputs = vec![Registers::NONE; graph.block_count()];
        for (position, inst) in insts.iter().enumerate() {
            outputs[graph.block_of(position)] |= inst.outputs;
        }
        Self { image, insts, graph, doubt, outputs, budget, known: RefCell::default() }
    }

    /// The result of an inst, or its target.
    pub fn of_inst(&self, position: usize) -> Value {
        self.evaluate(position, 0)
    }

    /// What a register holds before an inst.
    pub fn of_register(&self, register: Register, position: usize) -> Value {
        self.read(Some(register), position, 0)
    }

    fn evaluate(&self, position: usize, depth: u32) -> Value {
        if let Some(&known) = self.known.borrow().get(&(position, depth)) {
            return known;
        }
        let value = self.apply_formula(position, depth);
        self.known.borrow_mut().insert((position, depth), value);
        value
    }

    fn apply_formula(&self, position: usize, depth: u32) -> Value {
        let formula = self.insts[position].formula;
        if depth > DEEPEST || matches!(formula.kind, FormulaKind::None | FormulaKind::Access | FormulaKind::Limit) {
            return Value::Unknown;
        }
        let base = self.read(formula.base, position, depth);
        let index = match (formula.kind, formula.index) {
            (_, None) => Value::Exact(0),
            (FormulaKind::Sum, _) => scale(self.read(formula.index, position, depth), &formula),
            (FormulaKind::Load { .. }, _) if formula.shift == 0 => self.read(formula.index, position, depth),
            _ => Value::Unknown,
        };
        let constant = self.image.arch.wrap(formula.constant);
        let sum = match (formula.kind, self.add(base, index)) {
            (_, Value::Unknown) if self.may_be_table(&formula, constant) => Value::Indexed(constant),
            (_, Value::Unknown) => Value::Unknown,
            // The entry of one table is the index into another.
            (FormulaKind::Load { .. }, Value::Entry(first)) => Value::Indexed(first.base.wrapping_add(constant)),
            (_, registers) => self.add(registers, Value::Exact(constant)),
        };
        match (formula.kind, sum) {
            (FormulaKind::Sum, _) => sum,
            (FormulaKind::Load { bytes }, Value::Exact(address)) => match self.image.literal_at(address, bytes) {
                Some(literal) => Value::Exact(literal),
                None => Value::Loaded(address),
            },
            (FormulaKind::Load { bytes }, Value::Indexed(table)) => {
                Value::Entry(Entry { table, bytes, is_signed: formula.is_signed || bytes == 4, shift: 0, base: 0 })
            }
            (FormulaKind::TableBranch { bytes }, Value::Indexed(table)) => {
                Value::Entry(Entry { table, bytes, is_signed: false, shift: 1, base: table })
            }
            _ => Value::Unknown,
        }
    }

    /// Whether a constant that is added to something unknown is an address. More often it is a field's offset.
    fn may_be_table(&self, formula: &Formula, constant: u64) -> bool {
        match (self.image.arch, formula.kind) {
            // Position-independent x86 adds the distance to the global offset table, and then addresses from there.
            (Arch::X86, FormulaKind::Sum) => false,
            (Arch::X86, _) => constant != 0,
            _ => self.image.is_address(constant),
        }
    }

    fn add(&self, left: Value, right: Value) -> Value {
        use Value::{Exact, Indexed};
        let add = |one: u64, other: u64| self.image.arch.wrap(one.wrapping_add(other));
        match (left, right) {
            (value, Exact(0)) | (Exact(0), value) => value,
            (Exact(one), Exact(other)) => Exact(add(one, other)),
            (Value::Entry(entry), Exact(base)) | (Exact(base), Value::Entry(entry)) => {
                Value::Entry(Entry { base: add(entry.base, base), ..entry })
            }
            (Indexed(one), Exact(other)) | (Exact(one), Indexed(other)) => Indexed(add(one, other)),
            (Value::Entry(entry), _) | (_, Value::Entry(entry)) => Value::Entry(entry),
            (Exact(address) | Indexed(address), _) | (_, Exact(address) | Indexed(address)) => Indexed(address),
            _ => Value::Unknown,
        }
    }

    fn read(&self, register: Option<Register>, position: usize, depth: u32) -> Value {
        let Some(register) = register else { return Value::Exact(0) };
        let Definitions { positions, is_complete } = self.definitions(register, position);
        let mut values = positions.iter().map(|&definition| match self.insts[definition].flow {
            Flow::Next => self.evaluate(definition, depth + 1),
            // A call's formula is its target, and not its result.
            _ => Value::Unknown,
        });
        if is_complete && positions.len() == 1 {
            return values.next().unwrap_or(Value::Unknown);
        }
        let found = match self.doubt {
            Doubt::Refuse => values.next().filter(|&first| is_complete && values.all(|other| other == first)),
            Doubt::TakeNearest => values.find(|value| match *value {
                Value::Exact(address) => self.image.is_address(address),
                Value::Entry(_) => true,
                _ => false,
            }),
        };
        found.unwrap_or(Value::Unknown)
    }

    /// The insts whose value of a register may reach `position`.
    fn definitions(&self, register: Register, position: usize) -> Definitions {
        let own_block = self.graph.block_of(position);
        let last_in = |positions: std::ops::Range<usize>| {
            self.budget.spend(1 + positions.len() / 8);
            positions.rev().find(|&earlier| self.insts[earlier].outputs.contains(register))
        };
        let mut found = Definitions { positions: Vec::new(), is_complete: false };
        if self.budget.is_spent() {
            return found;
        }
        if let Some(definition) = last_in(self.graph.insts_of(own_block).start..position) {
            return Definitions { positions: vec![definition], is_complete: !self.insts[definition].is_conditional };
        }
        found.is_complete = true;
        let mut is_seen = vec![false; self.graph.block_count()];
        let mut queue = std::collections::VecDeque::from([own_block]);
        while let Some(block) = queue.pop_front() {
            let edges = self.graph.edges_to(block);
            if found.positions.len() > MOST_DEFINITIONS || !self.budget.spend(1 + edges.len()) {
                found.is_complete = false;
                break;
            }
            found.is_complete &= block != 0;
            for predecessor in edges.iter().map(|edge| edge.from as usize) {
                if std::mem::replace(&mut is_seen[predecessor], true) {
                    continue;
                }
                if !self.outputs[predecessor].contains(register) {
                    queue.push_back(predecessor);
                } else if let Some(definition) = last_in(self.graph.insts_of(predecessor)) {
                    found.positions.push(definition);
                    found.is_complete &= !self.insts[definition].is_conditional;
                }
            }
        }
        found
    }
}

/// What is shifted is an index or an entry, and no address.
fn scale(index: Value, formula: &Formula) -> Value {
    match index {
        Value::Entry(entry) if entry.base == 0 => {
            let shift = entry.shift.saturating_add(formula.shift);
            Value::Entry(Entry { shift, is_signed: entry.is_signed || formula.is_signed, ..entry })
        }
        _ if formula.shift == 0 => index,
        _ => Value::Unknown,
    }
}
