//! Has waffle lift a lowered body, and reads the result back in terms of the original operators.

use waffle::entity::{EntityRef, PerEntity};
use waffle::{BlockTarget, FunctionBody, ValueDef};

use super::Unavailable;
use super::emit::{Lowered, Origin};
use super::ir::{Block, BlockId, Edge, Inst, SsaFunction, Step, Terminator, Type, Value, Values};
use crate::code::wasm::Opcode;

pub fn lift<'a>(lowered: &Lowered<'a>) -> Result<SsaFunction<'a>, Unavailable> {
    let body = &lowered.parse()?;

    // Unreachable code was left out, so an unreachable block has no edges at all.
    let reachable = |block: &waffle::Block| *block == body.entry || !body.blocks[*block].preds.is_empty();
    let order: Vec<_> = lowered.block_order.iter().filter(|(block, _)| reachable(block)).collect();
    let mut reader = Reader {
        body,
        origins: &lowered.origins,
        blocks: PerEntity::default(),
        values: vec![None; body.values.len()],
        types: Vec::with_capacity(body.values.len()),
        defaults: Vec::new(),
    };
    for (id, &&(block, _)) in (0..).zip(&order) {
        reader.blocks[block] = id;
    }
    let mut blocks: Vec<Block> = order.into_iter().map(|&(block, offset)| reader.block(block, offset)).collect();
    blocks[0].steps.splice(0..0, reader.defaults.into_iter().map(Step::Default));
    Ok(SsaFunction { blocks, types: reader.types })
}

struct Reader<'w, 'a> {
    body: &'w FunctionBody,
    origins: &'w [Origin<'a>],
    blocks: PerEntity<waffle::Block, u32>,
    /// Values are numbered anew as they are met, which leaves no gaps for aliases and stand-ins.
    values: Vec<Option<Value>>,
    types: Vec<Type>,
    /// The defaults of unset locals that something reads.
    defaults: Vec<Value>,
}

impl<'w, 'a> Reader<'w, 'a> {
    /// Takes in the blocks that follow unwind edges as well.
    fn block(&mut self, first: waffle::Block, terminator_offset: Option<u32>) -> Block<'a> {
        let params = self.body.blocks[first].params.iter().map(|&(_, param)| self.value(param)).collect();
        let mut current = &self.body.blocks[first];
        let mut steps = Vec::with_capacity(current.insts.len());
        while let Some((payload, on_entry)) = self.read_steps(&current.insts, &mut steps) {
            let waffle::Terminator::CondBr { if_true, if_false, .. } = &current.terminator else {
                unreachable!("a branch follows each unwind stub")
            };
            steps.push(Step::Unwind { payload, target: self.edge(if_true), on_entry });
            current = &self.body.blocks[if_false.block];
        }
        let mut block = Block { params, steps, terminator: self.terminator(&current.terminator), terminator_offset };
        if block.insts().next_back().is_some_and(Inst::leaves_block) {
            block.terminator = Terminator::Left;
        }
        block
    }

    /// If the block ends in an unwind edge, returns its payload and whether it is that of entering a `try`.
    fn read_steps(&mut self, insts: &[waffle::Value], steps: &mut Vec<Step<'a>>) -> Option<(Values, bool)> {
        let mut payload = None;
        for (position, &inst) in insts.iter().enumerate() {
            let ValueDef::Operator(_, args, types) = self.body.values[inst] else { continue };
            let results = match types.len() {
                1 => &insts[position..=position],
                count => &insts[position + 1..][..count],
            };
            match self.origin(inst) {
                Some(Origin::Operator(operator, bytes)) => {
                    let args = self.all(&self.body.arg_pool[args]);
                    let (opcode, results) = (Opcode::of(operator), self.all(results));
                    steps.push(Step::Inst(Inst {
                        operator: operator.clone(),
                        opcode,
                        bytes: bytes.clone(),
                        args,
                        results,
                    }));
                }
                Some(&Origin::Unwind { on_entry }) => {
                    payload = Some((self.all(&results[..results.len() - 1]), on_entry))
                }
                Some(Origin::Null) => {}
                // waffle makes a zero for each read that needs one, also if the value is then dropped.
                None => _ = self.value(inst),
            }
        }
        payload
    }

    fn terminator(&mut self, terminator: &waffle::Terminator) -> Terminator {
        match terminator {
            waffle::Terminator::Br { target } => Terminator::Br(self.edge(target)),
            waffle::Terminator::CondBr { cond, if_true, if_false } => Terminator::If {
                condition: self.value(*cond),
                then: self.edge(if_true),
                otherwise: self.edge(if_false),
            },
            waffle::Terminator::Select { value, targets, default } => Terminator::Table {
                index: self.value(*value),
                targets: targets.iter().chain([default]).map(|target| self.edge(target)).collect(),
            },
            waffle::Terminator::Return { values } => Terminator::Return(self.all(values)),
            waffle::Terminator::Unreachable | waffle::Terminator::None => Terminator::Unreachable,
        }
    }

    fn edge(&mut self, target: &BlockTarget) -> Edge {
        Edge { block: BlockId(self.blocks[target.block]), args: self.all(&target.args) }
    }

    fn all(&mut self, values: &[waffle::Value]) -> Values {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn value(&mut self, value: waffle::Value) -> Value {
        let value = self.body.resolve_alias(value);
        if let Some(known) = self.values[value.index()] {
            return known;
        }
        let new = Value(self.types.len() as u32);
        self.values[value.index()] = Some(new);
        let definition = &self.body.values[value];
        self.types.push(match definition.ty(&self.body.type_pool) {
            Some(waffle::Type::I32) => Type::I32,
            Some(waffle::Type::I64) => Type::I64,
            Some(waffle::Type::F32) => Type::F32,
            Some(waffle::Type::F64) => Type::F64,
            Some(waffle::Type::V128) => Type::V128,
            _ => Type::Ref,
        });
        if matches!(definition, ValueDef::Operator(..)) && matches!(self.origin(value), None | Some(Origin::Null)) {
            self.defaults.push(new);
        }
        new
    }

    fn origin(&self, inst: waffle::Value) -> Option<&'w Origin<'a>> {
        self.body.source_locs[inst].maybe_index().map(|index| &self.origins[index])
    }
}
