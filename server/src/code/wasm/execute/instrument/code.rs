//! The code that counts.

use wasm_encoder::{BlockType, Catch, Function, InstructionSink, ValType};

use crate::code::wasm::count::{Block, Start};
use crate::code::wasm::execute::Blocks;
use crate::code::wasm::{Opcode, ValidBody};

/// How the blocks of one function are counted.
pub struct Probes {
    /// The global of its entry. Those of its other blocks follow.
    pub first_counter: u32,
    /// The global that holds what an entry adds, if that is not always 1.
    pub gate: Option<u32>,
    pub exit_type: BlockType,
}

/// Takes a function's place, and opens the gate for the length of each outermost call of it.
pub struct Wrapper {
    pub inner: u32,
    pub parameters: u32,
    pub gate: u32,
    pub exit_type: BlockType,
}

impl Probes {
    /// Copies the body's operators as they are encoded, with a probe for each of `blocks`.
    pub fn write(&self, code: &mut Function, body: &ValidBody, blocks: &[Block]) -> wasmparser::Result<()> {
        let reader = body.reader();
        let bytes = reader.as_bytes();
        let mut copied = (reader.get_operators_reader()?.original_position() - reader.range().start) as usize;
        let mut copy_to = |code: &mut Function, end: usize| {
            code.raw(bytes[std::mem::replace(&mut copied, end)..end].iter().copied());
        };
        // A block around the whole body takes the function's label at the same depth, so no branch changes.
        let has_exit = blocks.last().is_some_and(|block| block.start == Start::Exit);
        if has_exit {
            code.instructions().block(self.exit_type);
        }
        for (counter, block) in (self.first_counter..).zip(blocks) {
            match block.start {
                Start::At(offset) => copy_to(code, offset as usize),
                Start::MissingElse(end) => {
                    copy_to(code, end as usize);
                    code.instructions().else_();
                }
                Start::Exit => copy_to(code, bytes.len()),
            }
            let mut probe = code.instructions();
            probe.global_get(counter);
            match self.gate {
                Some(gate) => probe.global_get(gate),
                None => probe.i64_const(1),
            };
            probe.i64_add().global_set(counter);
        }
        copy_to(code, bytes.len());
        if has_exit {
            code.instructions().end();
        }
        Ok(())
    }
}

impl Wrapper {
    /// It needs no feature that the module does not use already.
    pub fn write(&self, module: &Blocks) -> Function {
        let blocks = || module.functions.iter().flat_map(|function| &function.blocks);
        let makes_tail_calls = blocks().flat_map(|block| &block.insts).any(|inst| inst.opcode.is_tail_call());
        let uses = |opcode| blocks().any(|block| block.opened_by == Some(opcode));
        let mut function = Function::new([]);
        let code = &mut function.instructions();

        code.global_get(self.gate).i32_wrap_i64().if_(BlockType::Empty);
        if makes_tail_calls {
            self.arguments(code).return_call(self.inner);
        } else {
            self.arguments(code).call(self.inner).return_();
        }
        code.end().i64_const(1).global_set(self.gate);

        if uses(Opcode::TryTable) {
            code.block(BlockType::Result(ValType::EXNREF)).try_table(BlockType::Empty, [Catch::AllRef { label: 0 }]);
            self.close_gate(self.arguments(code).call(self.inner)).return_().end().unreachable().end();
            self.close_gate(code).throw_ref();
        } else if uses(Opcode::Try) {
            self.arguments(code.try_(self.exit_type)).call(self.inner).catch_all();
            self.close_gate(code).rethrow(0).end();
        } else {
            self.arguments(code).call(self.inner);
        }
        self.close_gate(code).end();
        function
    }

    fn arguments<'c, 's>(&self, code: &'c mut InstructionSink<'s>) -> &'c mut InstructionSink<'s> {
        (0..self.parameters).fold(code, InstructionSink::local_get)
    }

    fn close_gate<'c, 's>(&self, code: &'c mut InstructionSink<'s>) -> &'c mut InstructionSink<'s> {
        code.i64_const(0).global_set(self.gate)
    }
}
