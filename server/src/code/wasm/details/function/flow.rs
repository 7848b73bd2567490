//! The indexes over a function's SSA form that the statistics share.

use std::cell::Cell;

use wasmparser::Operator;

use super::lists::Lists;
use crate::code::Family;
use crate::code::wasm::count::Class;
use crate::code::wasm::ssa::{Inst, SsaFunction, Step, Unavailable, Value};

/// Some statistics are quadratic at worst. The largest real functions take about a million steps.
const MAX_STEPS: usize = 20_000_000;

pub struct Flow<'f> {
    pub function: &'f SsaFunction<'f>,
    /// For each block, the distinct blocks with an edge to it, unwind edges included.
    pub predecessors: Lists<u32>,
    /// The insts of all blocks in program order, each with its block.
    pub insts: Vec<(u32, &'f Inst<'f>)>,
    definitions: Vec<Definition<'f>>,
    blocks: Vec<u32>,
    inputs: Lists<Value>,
    /// For a block parameter that always holds one other value, that value. For any other, itself.
    copies: Vec<Value>,
    steps_left: Cell<usize>,
}

#[derive(Clone, Copy)]
pub enum Definition<'f> {
    /// The function's parameter of this index.
    Parameter(u32),
    /// A parameter of any block but the entry.
    Phi,
    Inst(&'f Inst<'f>),
    /// The zero or null of an unset local.
    Default,
    /// What an exception brings.
    Payload,
}

impl<'f> Flow<'f> {
    pub fn new(function: &'f SsaFunction<'f>) -> Result<Self, Unavailable> {
        let values = function.types.len();
        let (mut definitions, mut blocks) = (vec![Definition::Phi; values], vec![0; values]);
        let (mut edges, mut inputs) = (Vec::with_capacity(function.blocks.len() * 2), Vec::new());
        let mut insts = Vec::with_capacity(function.blocks.iter().map(|block| block.steps.len()).sum());
        let mut last_predecessor = vec![u32::MAX; function.blocks.len()];
        for (index, parameter) in (0..).zip(&function.blocks[0].params) {
            definitions[parameter.index()] = Definition::Parameter(index);
        }
        for (id, block) in (0..).zip(&function.blocks) {
            block.params.iter().for_each(|param| blocks[param.index()] = id);
            for step in &block.steps {
                let definition = match step {
                    Step::Inst(inst) => {
                        insts.push((id, inst));
                        Definition::Inst(inst)
                    }
                    Step::Default(_) => Definition::Default,
                    Step::Unwind { .. } => Definition::Payload,
                };
                for result in step.results() {
                    (definitions[result.index()], blocks[result.index()]) = (definition, id);
                }
            }
            for edge in block.edges() {
                if std::mem::replace(&mut last_predecessor[edge.block.index()], id) != id {
                    edges.push((edge.block.0, id));
                }
                let params = &function.blocks[edge.block.index()].params;
                inputs.extend(params.iter().zip(&edge.args).map(|(param, &arg)| (param.0, arg)));
            }
        }
        let mut flow = Self {
            function,
            predecessors: Lists::new(function.blocks.len(), &edges),
            insts,
            definitions,
            blocks,
            inputs: Lists::new(values, &inputs),
            copies: (0..values as u32).map(Value).collect(),
            steps_left: Cell::new(MAX_STEPS),
        };
        flow.find_copies()?;
        Ok(flow)
    }

    pub fn value_count(&self) -> usize {
        self.definitions.len()
    }

    /// The blocks stand in program order, so only an edge to a loop's header leads back.
    pub fn is_loop_header(&self, block: usize) -> bool {
        self.predecessors[block].last().is_some_and(|&from| from as usize >= block)
    }

    pub fn definition(&self, value: Value) -> Definition<'f> {
        self.definitions[value.index()]
    }

    /// The block that defines it.
    pub fn block_of(&self, value: Value) -> usize {
        self.blocks[value.index()] as usize
    }

    /// What the edges pass for a block's parameter.
    pub fn inputs(&self, phi: Value) -> &[Value] {
        &self.inputs[phi.index()]
    }

    /// Looks through the parameters that waffle gives a join even where all its edges pass the same value.
    pub fn source(&self, mut value: Value) -> Value {
        while self.copies[value.index()] != value {
            value = self.copies[value.index()];
        }
        value
    }

    pub fn is_constant(&self, value: Value) -> bool {
        match self.definition(self.source(value)) {
            Definition::Inst(inst) => Class::of(inst.opcode).family == Family::Constant,
            Definition::Default => true,
            _ => false,
        }
    }

    /// The value of an integer constant, with its sign.
    pub fn integer(&self, value: Value) -> Option<i64> {
        match self.definition(self.source(value)) {
            Definition::Inst(Inst { operator: Operator::I32Const { value }, .. }) => Some((*value).into()),
            Definition::Inst(Inst { operator: Operator::I64Const { value }, .. }) => Some(*value),
            _ => None,
        }
    }

    /// Charges work that is not linear in the function's size against one allowance.
    pub fn spend(&self, steps: usize) -> Result<(), Unavailable> {
        self.steps_left.set(self.steps_left.get().checked_sub(steps).ok_or(Unavailable::TooDense)?);
        Ok(())
    }

    /// Joins settle from first to last and nested loops from last to first, so the rounds take turns.
    fn find_copies(&mut self) -> Result<(), Unavailable> {
        let mut phis: Vec<Value> = self.function.blocks[1..].iter().flat_map(|block| &block.params).copied().collect();
        let mut settled = Vec::new();
        loop {
            let before = settled.len();
            for &phi in &phis {
                self.spend(self.inputs(phi).len())?;
                let mut sources =
                    self.inputs(phi).iter().map(|&input| self.source(input)).filter(|&source| source != phi);
                if let Some(only) = sources.next().filter(|&first| sources.all(|source| source == first)) {
                    self.copies[phi.index()] = only;
                    settled.push(phi);
                }
            }
            if settled.len() == before {
                return Ok(());
            }
            // Last to first, each finds its source in two steps.
            self.spend(settled.len())?;
            for &phi in settled.iter().rev() {
                self.copies[phi.index()] = self.source(phi);
            }
            phis.retain(|&phi| self.copies[phi.index()] == phi);
            phis.reverse();
        }
    }
}
