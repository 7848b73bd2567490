//! Arithmetic that does the function's own work, after Clava, in all and for each loop.
//!
//! *Net* ops leave out address ops and loop control. *Loop control* is an induction update that feeds its
//! loop's exit test. An *induction update* adds something that the loop does not change to a parameter of
//! the loop's header, or subtracts it, and passes the result back to that parameter.

use serde::Serialize;

use super::addresses::AddressOps;
use super::flow::{Definition, Flow};
use super::lists::Lists;
use super::loops::Loops;
use crate::code::Family;
use crate::code::wasm::count::{Class, Ops};
use crate::code::wasm::ssa::{self, Inst, Unavailable, Value};
use crate::code::wasm::{Opcode, ValidBody};

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Arithmetic {
    pub ops: Ops,
    pub net_ops: Ops,
    /// In program order.
    pub loops: Vec<LoopOps>,
}

/// The loops inside it count too.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LoopOps {
    pub header: usize,
    pub depth: u32,
    pub blocks: u64,
    pub ops: Ops,
    pub net_ops: Ops,
}

impl Arithmetic {
    pub fn of(flow: &Flow, loops: &Loops, address_ops: &AddressOps) -> Result<Self, Unavailable> {
        let is_control = loop_control(flow, loops)?;
        let rows =
            loops.all.iter().map(|found| LoopOps { header: found.header, depth: found.depth, ..LoopOps::default() });
        let mut arithmetic = Self { loops: rows.collect(), ..Self::default() };
        for &(block, inst) in flow.insts.iter().filter(|(_, inst)| Class::of(inst.opcode).op.is_some()) {
            let is_net = address_ops.purity(inst).is_none() && is_control.get(inst.results[0].index()) != Some(&true);
            let count = |ops: &mut Ops, net_ops: &mut Ops| {
                ops.count(inst.opcode);
                if is_net {
                    net_ops.count(inst.opcode);
                }
            };
            count(&mut arithmetic.ops, &mut arithmetic.net_ops);
            if let Some(row) = loops.innermost(block as usize).map(|id| &mut arithmetic.loops[id]) {
                count(&mut row.ops, &mut row.net_ops);
            }
        }
        for id in (0..flow.function.blocks.len()).filter_map(|block| loops.innermost(block)) {
            arithmetic.loops[id].blocks += 1;
        }
        for (id, found) in loops.all.iter().enumerate().rev() {
            let inner = arithmetic.loops[id];
            if let Some(outer) = found.parent.map(|parent| &mut arithmetic.loops[parent]) {
                outer.blocks += inner.blocks;
                outer.ops += inner.ops;
                outer.net_ops += inner.net_ops;
            }
        }
        Ok(arithmetic)
    }
}

/// The offsets in a body of the insts that are loop control, ascending.
pub fn loop_control_offsets(body: &ValidBody) -> Result<Vec<u32>, Unavailable> {
    let function = ssa::build(body)?;
    let flow = Flow::new(&function)?;
    let is_control = loop_control(&flow, &Loops::find(&flow))?;
    let controls =
        |inst: &&Inst| inst.results.first().is_some_and(|result| is_control.get(result.index()) == Some(&true));
    Ok(flow.insts.iter().map(|&(_, inst)| inst).filter(controls).map(|inst| inst.bytes.start).collect())
}

/// For each value, whether it is loop control. Empty if there is no loop.
fn loop_control(flow: &Flow, loops: &Loops) -> Result<Vec<bool>, Unavailable> {
    if loops.all.is_empty() {
        return Ok(Vec::new());
    }
    let tests = exit_tests(flow, loops)?;
    let mut is_control = vec![false; flow.value_count()];
    let mut search = Search { flow, loops, stamps: vec![0; flow.value_count()], stamp: 0, pending: Vec::new() };
    let (mut tested, mut updates) = (Vec::new(), Vec::new());
    for (id, found) in loops.all.iter().enumerate() {
        search.run(id, &tests[id], |value| match flow.definition(value) {
            Definition::Phi if flow.block_of(value) == found.header => {
                tested.push(value);
                &[]
            }
            Definition::Inst(inst) if computes(inst.opcode) => &inst.args,
            _ => flow.inputs(value),
        })?;
        for variable in tested.drain(..) {
            search.run(id, &[variable], |value| {
                if let Definition::Inst(inst) = flow.definition(value) {
                    updates.push(inst);
                }
                flow.inputs(value)
            })?;
            let is_variable =
                |value: Value| search.has_seen(value) && matches!(flow.definition(value), Definition::Phi);
            let is_invariant = |value: Value| flow.is_constant(value) || !loops.contains(id, flow.block_of(value));
            for update in updates.drain(..) {
                let operand = |position: usize| flow.source(update.args[position]);
                let steps = |from: usize| is_variable(operand(from)) && is_invariant(operand(1 - from));
                is_control[update.results[0].index()] |= match update.opcode {
                    Opcode::I32Add | Opcode::I64Add | Opcode::F32Add | Opcode::F64Add => steps(0) || steps(1),
                    Opcode::I32Sub | Opcode::I64Sub | Opcode::F32Sub | Opcode::F64Sub => steps(0),
                    _ => false,
                };
            }
        }
    }
    Ok(is_control)
}

/// For each loop, the conditions of the branches that can leave it.
fn exit_tests(flow: &Flow, loops: &Loops) -> Result<Lists<Value>, Unavailable> {
    let mut tests = Vec::new();
    for (id, block) in flow.function.blocks.iter().enumerate() {
        let &[condition] = block.terminator.operands() else { continue };
        let mut around = loops.innermost(id);
        for edge in block.terminator.edges() {
            while let Some(left) = around.filter(|&around| !loops.contains(around, edge.block.index())) {
                flow.spend(1)?;
                tests.push((left as u32, condition));
                around = loops.all[left].parent;
            }
        }
    }
    Ok(Lists::new(loops.all.len(), &tests))
}

fn computes(opcode: Opcode) -> bool {
    matches!(Class::of(opcode).family, Family::Arithmetic | Family::Comparison | Family::Conversion | Family::Select)
}

/// A backward search over the values that one loop defines.
struct Search<'s, 'f> {
    flow: &'s Flow<'f>,
    loops: &'s Loops,
    stamps: Vec<u32>,
    stamp: u32,
    pending: Vec<Value>,
}

impl<'s> Search<'s, '_> {
    fn run(
        &mut self,
        id: usize,
        from: &[Value],
        mut next: impl FnMut(Value) -> &'s [Value],
    ) -> Result<(), Unavailable> {
        self.stamp += 1;
        self.pending.extend(from);
        while let Some(value) = self.pending.pop().map(|value| self.flow.source(value)) {
            self.flow.spend(1)?;
            if !self.has_seen(value) && self.loops.contains(id, self.flow.block_of(value)) {
                self.stamps[value.index()] = self.stamp;
                self.pending.extend(next(value));
            }
        }
        Ok(())
    }

    fn has_seen(&self, value: Value) -> bool {
        self.stamps[value.index()] == self.stamp
    }
}
