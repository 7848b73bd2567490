//! A body cut into the blocks that [`Counts::blocks`](super::Counts) counts, each with its insts.

use super::TooLarge;
use super::walk::walk;
use crate::code::wasm::{Opcode, Role, ValidBody};

/// Offsets count from the start of the body's locals.
pub struct Block {
    /// The operator that opens it. The entry has none.
    pub opened_by: Option<Opcode>,
    /// Where code that is to run on each entry belongs.
    pub start: Start,
    pub insts: Vec<Inst>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// Before the operator at this offset.
    At(u32),
    /// The empty arm of an `if` without `else`, before the `end` at this offset.
    MissingElse(u32),
    /// After the function's own `end`, where no code can stand.
    Exit,
}

#[derive(Clone, Copy)]
pub struct Inst {
    pub offset: u32,
    pub opcode: Opcode,
    pub is_address_op: bool,
}

/// In program order, the entry first.
pub fn blocks(body: &ValidBody) -> Result<Vec<Block>, TooLarge> {
    let body_start = body.reader().range().start;
    let mut blocks: Vec<Block> = Vec::new();
    let mut results = Vec::new();
    // For each open construct, whether it is an `if` that has had no `else`.
    let mut lacks_else = Vec::new();
    let mut walked = walk(body, |step| {
        let (offset, next) = ((step.bytes.start - body_start) as u32, (step.bytes.end - body_start) as u32);
        let open = |start| Block { opened_by: Some(step.opcode), start, insts: Vec::new() };
        if blocks.is_empty() {
            blocks.push(Block { opened_by: None, ..open(Start::At(offset)) });
        }
        if step.opcode.role() != Role::Free {
            let current = blocks.last_mut().expect("the entry is there");
            current.insts.push(Inst { offset, opcode: step.opcode, is_address_op: false });
            results.push(matches!(step.opcode.role(), Role::Carrier { .. }).then_some(step.result));
        }
        if step.opcode.opens_construct() {
            lacks_else.push(step.opcode == Opcode::If);
        }
        use Opcode::{
            BrIf, BrOnCast, BrOnCastFail, BrOnNonNull, BrOnNull, Catch, CatchAll, Delegate, Else, End, If, Loop, Try,
            TryTable,
        };
        match step.opcode {
            Loop | If | Try | TryTable | Catch | CatchAll | BrIf | BrOnNull | BrOnNonNull | BrOnCast | BrOnCastFail => {
                blocks.push(open(Start::At(next)));
            }
            Else => {
                *lacks_else.last_mut().expect("an `else` stands in an `if`") = false;
                blocks.push(open(Start::At(next)));
            }
            End | Delegate => {
                // The function's own `end` closes no construct.
                let start = if lacks_else.is_empty() { Start::Exit } else { Start::At(next) };
                if lacks_else.pop() == Some(true) {
                    blocks.push(open(Start::MissingElse(offset)));
                }
                if step.goes_on {
                    blocks.push(open(start));
                }
            }
            _ => {}
        }
    });
    let address_ops = walked.address_ops()?;
    for (inst, result) in blocks.iter_mut().flat_map(|block| &mut block.insts).zip(results) {
        inst.is_address_op = result.is_some_and(|value| address_ops.contains(value));
    }
    Ok(blocks)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use crate::base::seeded::seeded;
    use crate::code::wasm::{Binary, Role, generated};

    fn check(module: Vec<u8>) {
        for function in &Binary::decode(&Arc::new(module)).modules[0].functions {
            let body = function.body.clone().unwrap().validate().unwrap();
            let (counts, blocks) = (crate::code::wasm::count::count(&body).unwrap(), super::blocks(&body).unwrap());
            let insts = || blocks.iter().flat_map(|block| &block.insts);
            assert_eq!(blocks.len() as u64, counts.blocks);
            assert_eq!(insts().count() as u64, counts.insts);
            assert_eq!(insts().filter(|inst| inst.opcode.role() == Role::Call).count() as u64, counts.calls);
            assert_eq!(insts().filter(|inst| inst.is_address_op).count() as u64, counts.address_ops);
        }
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn blocks_add_up_to_the_counts(module in generated::any_module(), text in generated::address_heavy_text()) {
            check(module);
            check(wast::parser::parse::<wast::Wat>(&wast::parser::ParseBuffer::new(&text).unwrap()).unwrap().encode().unwrap());
        }
    }
}
