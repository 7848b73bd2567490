//! The walk over a validated body: it follows reachability, counts, and records the data flow.

use std::ops::Range;

use wasmparser::{BlockType, BrTable, Catch, ModuleArity, Operator};

use super::TooLarge;
use super::flow::{AddressOps, Edges, Flow, Span, Value};
use crate::code::Counts;
use crate::code::wasm::{Listener, Opcode, Role, ValidBody, Validator};

const VALID: &str = "the body was validated";

/// A reachable operator, once the walk has passed it.
pub struct Step<'s> {
    pub opcode: Opcode,
    pub operator: &'s Operator<'s>,
    /// Its encoding, as offsets of the body's reader.
    pub bytes: Range<u64>,
    /// Whether the code after it is reachable.
    pub goes_on: bool,
    /// What it left on top of the stack.
    pub result: Value,
}

/// Walks a body that is known to be valid, for those who want to see its steps.
pub fn walk(body: &ValidBody, mut visit: impl FnMut(Step)) -> Walk {
    let mut types = body.validator();
    let mut reader = body.reader().get_binary_reader();
    types.read_locals(&mut reader).expect(VALID);
    let mut walk = Walk::with_room_for(body.size());
    walk.begin(&types);

    let mut operators = wasmparser::OperatorsReader::new(reader);
    while !operators.eof() {
        let start = operators.original_position();
        let operator = operators.read().expect(VALID);
        let opcode = Opcode::of(&operator);
        if walk.step(opcode, &operator, &types) {
            let (bytes, result) = (start..operators.original_position(), walk.stack.last().copied());
            let result = result.unwrap_or(Value::OPAQUE);
            visit(Step { opcode, operator: &operator, bytes, goes_on: walk.reachable, result });
        }
    }
    walk
}

/// One can serve for many bodies in turn. It asks their validators only for the arities of types, functions and tags.
#[derive(Default)]
pub struct Walk {
    counts: Counts,
    flow: Flow,
    stack: Vec<Value>,
    /// The open constructs that were reachable as they began.
    frames: Vec<Frame>,
    /// For each frame, the joins of its label's values; after those, an `if`'s parameters.
    held: Vec<Value>,
    reachable: bool,
    /// How many open constructs began in unreachable code.
    dead_depth: u32,
    /// How many operators were unreachable.
    pub skipped: u64,
    /// Where an exception thrown here goes: an empty span that leads to every enclosing handler.
    handler: Option<Span>,
}

struct Frame {
    kind: Kind,
    /// The branches to its end.
    incoming: Edges,
    stack_height: usize,
    first_held: usize,
    label_arity: usize,
    outer_handler: Option<Span>,
}

#[derive(Clone, Copy)]
enum Kind {
    Block,
    Loop {
        header: Span,
    },
    /// Until its `else`.
    If {
        head: Span,
    },
    Try {
        handler: Span,
    },
}

impl Listener for Walk {
    fn begin(&mut self, types: &Validator) {
        self.flow.begin(types.len_locals() as usize);
        self.counts = Counts { blocks: 1, ..Counts::default() };
        self.stack.clear();
        self.frames.clear();
        self.held.clear();
        (self.reachable, self.dead_depth, self.skipped, self.handler) = (true, 0, 0, None);
        let own_type = types.get_control_frame(0).expect("a body begins in its function's frame").block_type;
        self.open(Kind::Block, (0, arity(own_type, types).1));
    }

    #[inline(always)]
    fn operator(&mut self, opcode: Opcode, operator: &Operator, types: &Validator) {
        self.step(opcode, operator, types);
    }
}

impl Walk {
    fn with_room_for(body_size: usize) -> Self {
        Self { flow: Flow::with_room_for(body_size), ..Self::default() }
    }

    /// `body` is the one that was walked.
    pub fn finish(&mut self, body: &ValidBody) -> Result<Counts, TooLarge> {
        Ok(Counts { address_ops: self.flow.flood()?.count, bytes: body.size() as u64, ..self.counts })
    }

    pub fn address_ops(&mut self) -> Result<AddressOps<'_>, TooLarge> {
        self.flow.flood()
    }

    /// Whether control falls or branches to the function's own `end`.
    pub fn reaches_end(&self) -> bool {
        self.reachable
    }

    /// False if the operator is unreachable.
    #[inline(always)]
    fn step(&mut self, opcode: Opcode, operator: &Operator, types: &Validator) -> bool {
        if !self.reachable && opcode.skip_unreachable(&mut self.dead_depth) {
            self.skipped += 1;
            return false;
        }
        if opcode.role() == Role::Free {
            self.structure(operator, types);
        } else {
            self.inst(opcode, operator, types);
        }
        true
    }

    #[inline(always)]
    fn inst(&mut self, opcode: Opcode, operator: &Operator, types: &Validator) {
        self.counts.insts += 1;
        let (pops, pushes) = match (opcode.fixed_arity(), operator) {
            (Some((pops, pushes)), _) => (pops.into(), pushes.into()),
            (None, &Operator::BrOnNull { relative_depth }) => {
                self.pop();
                self.branch_if(relative_depth);
                return self.stack.push(Value::OPAQUE);
            }
            (None, &Operator::BrOnNonNull { relative_depth }) => {
                self.branch_if(relative_depth);
                self.pop();
                return;
            }
            (None, &(Operator::BrOnCast { relative_depth, .. } | Operator::BrOnCastFail { relative_depth, .. })) => {
                return self.branch_if(relative_depth);
            }
            (None, _) => operator.operator_arity(types).expect(VALID),
        };

        let first = self.stack.len() - pops as usize;
        let mut result = Value::OPAQUE;
        match opcode.role() {
            Role::Carrier { operands } => {
                result = self.flow.carrier(self.stack[first], self.stack[first + usize::from(operands) - 1]);
            }
            Role::Access { addresses } => {
                for &address in &self.stack[first..][..addresses.into()] {
                    self.flow.use_as_address(address);
                }
            }
            Role::Call => {
                self.counts.calls += 1;
                self.may_throw();
                self.reachable = !opcode.is_tail_call();
            }
            Role::Throw => {
                self.may_throw();
                self.reachable = false;
            }
            Role::Free | Role::Other => {}
        }
        self.stack.truncate(first);
        for _ in 0..pushes {
            self.stack.push(result);
        }
    }

    #[inline(always)]
    fn structure(&mut self, operator: &Operator, types: &Validator) {
        match *operator {
            Operator::LocalGet { local_index } => self.stack.push(self.flow.get_local(local_index)),
            Operator::LocalSet { local_index } => {
                let value = self.pop();
                self.flow.set_local(local_index, value);
            }
            Operator::LocalTee { local_index } => self.flow.set_local(local_index, *self.stack.last().expect(VALID)),
            Operator::Drop => {
                self.pop();
            }
            Operator::Block { blockty } => self.open(Kind::Block, arity(blockty, types)),
            Operator::Loop { blockty } => self.open_loop(arity(blockty, types).0),
            Operator::If { blockty } => self.open_if(arity(blockty, types)),
            Operator::Else => self.start_else(),
            Operator::Try { blockty } => self.open_try(arity(blockty, types), &[]),
            Operator::TryTable { ref try_table } => self.open_try(arity(try_table.ty, types), &try_table.catches),
            Operator::Catch { tag_index } => self.start_catch(types.tag_type_arity(tag_index).expect(VALID).0),
            Operator::CatchAll => self.start_catch(0),
            Operator::End | Operator::Delegate { .. } => self.close(),
            Operator::Br { relative_depth } => {
                self.branch(relative_depth);
                self.reachable = false;
            }
            Operator::BrIf { relative_depth } => {
                self.pop();
                self.branch_if(relative_depth);
            }
            Operator::BrTable { ref targets } => self.branch_by_table(targets),
            Operator::Return | Operator::Unreachable => self.reachable = false,
            _ => {}
        }
    }

    fn open(&mut self, kind: Kind, (params, label_arity): (u32, u32)) {
        self.frames.push(Frame {
            kind,
            incoming: Edges::default(),
            stack_height: self.stack.len() - params as usize,
            first_held: self.held.len(),
            label_arity: label_arity as usize,
            outer_handler: self.handler,
        });
        self.held.extend((0..label_arity).map(|_| self.flow.join()));
    }

    fn open_loop(&mut self, params: u32) {
        self.counts.blocks += 1;
        let header = self.flow.split();
        self.open(Kind::Loop { header }, (params, params));
        let joins = &self.held[self.held.len() - params as usize..];
        for (value, &join) in self.stack.iter_mut().rev().zip(joins.iter().rev()) {
            self.flow.add_to_join(join, std::mem::replace(value, join));
        }
    }

    fn open_if(&mut self, arity: (u32, u32)) {
        self.counts.blocks += 2;
        self.pop();
        self.open(Kind::If { head: self.flow.span() }, arity);
        self.held.extend(&self.stack[self.stack.len() - arity.0 as usize..]);
        self.flow.split();
    }

    fn start_else(&mut self) {
        let Kind::If { head } = self.innermost().kind else { unreachable!("{VALID}") };
        self.start_arm(head);
        let frame = self.innermost();
        frame.kind = Kind::Block;
        let first_param = frame.first_held + frame.label_arity;
        self.stack.extend(self.held.drain(first_param..));
    }

    fn open_try(&mut self, arity: (u32, u32), catches: &[Catch]) {
        self.counts.blocks += 1;
        let before = self.flow.span();
        let handler = self.flow.split();
        if let Some(outer) = self.handler {
            self.flow.add_edge(handler, outer);
        }
        for catch in catches {
            let (Catch::One { label, .. }
            | Catch::OneRef { label, .. }
            | Catch::All { label }
            | Catch::AllRef { label }) = *catch;
            self.add_edge_to_label(label);
        }
        self.open(Kind::Try { handler }, arity);
        self.handler = Some(handler);
        let body = self.flow.start_span(Edges::default());
        self.flow.add_edge(before, body);
    }

    fn start_catch(&mut self, values: u32) {
        self.counts.blocks += 1;
        let Kind::Try { handler } = self.innermost().kind else { unreachable!("{VALID}") };
        self.start_arm(handler);
        self.handler = self.innermost().outer_handler;
        self.stack.extend((0..values).map(|_| Value::OPAQUE));
    }

    /// Leaves the innermost construct's current arm for its end, and starts the next one.
    fn start_arm(&mut self, from: Span) {
        if self.reachable {
            self.branch(0);
        }
        let height = self.innermost().stack_height;
        self.stack.truncate(height);
        let arm = self.flow.start_span(Edges::default());
        self.flow.add_edge(from, arm);
        self.reachable = true;
    }

    fn close(&mut self) {
        if matches!(self.innermost().kind, Kind::If { .. }) {
            self.start_else();
        }
        // With no branch to the end, control can only fall to it, and the span goes on.
        let joins = !self.innermost().incoming.is_empty();
        if joins && self.reachable {
            self.branch(0);
        }
        let frame = self.frames.pop().expect(VALID);
        if joins {
            self.flow.start_span(frame.incoming);
            self.stack.truncate(frame.stack_height);
            self.stack.extend(&self.held[frame.first_held..]);
            self.reachable = true;
        }
        self.held.truncate(frame.first_held);
        self.handler = frame.outer_handler;
        self.counts.blocks += u64::from(self.reachable);
    }

    fn branch_if(&mut self, depth: u32) {
        self.counts.blocks += 1;
        self.branch(depth);
        self.flow.split();
    }

    fn branch_by_table(&mut self, targets: &BrTable) {
        self.pop();
        let mut depths: Vec<u32> = targets.targets().map(|depth| depth.expect(VALID)).collect();
        depths.push(targets.default());
        depths.sort_unstable();
        depths.dedup();
        depths.into_iter().for_each(|depth| self.branch(depth));
        self.reachable = false;
    }

    fn branch(&mut self, depth: u32) {
        self.add_edge_to_label(depth);
        let frame = &self.frames[self.frames.len() - 1 - depth as usize];
        let joins = &self.held[frame.first_held..][..frame.label_arity];
        for (&join, &value) in joins.iter().rev().zip(self.stack.iter().rev()) {
            self.flow.add_to_join(join, value);
        }
    }

    fn add_edge_to_label(&mut self, depth: u32) {
        let from = self.flow.span();
        let position = self.frames.len() - 1 - depth as usize;
        let frame = &mut self.frames[position];
        match frame.kind {
            Kind::Loop { header } => self.flow.add_edge(from, header),
            _ => frame.incoming = self.flow.with_edge(frame.incoming, from),
        }
    }

    fn may_throw(&mut self) {
        if let Some(handler) = self.handler {
            self.flow.add_edge(self.flow.span(), handler);
            self.flow.split();
        }
    }

    fn innermost(&mut self) -> &mut Frame {
        self.frames.last_mut().expect(VALID)
    }

    #[inline]
    fn pop(&mut self) -> Value {
        self.stack.pop().expect(VALID)
    }
}

#[inline]
fn arity(ty: BlockType, types: &Validator) -> (u32, u32) {
    types.block_type_arity(ty).expect(VALID)
}
