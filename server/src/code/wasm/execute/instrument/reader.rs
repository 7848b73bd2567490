//! The functions through which a host reads the words of the profile.
//!
//! Globals cannot be indexed, and engines limit both exports and the size of a function. So each page of
//! words has a function that picks one with a `br_table`, and one more function picks the page.

use wasm_encoder::{BlockType, Function, InstructionSink};

const PAGE_BITS: u32 = 10;
const PAGE: usize = 1 << PAGE_BITS;

/// The first of them will have the index `first_function`. The last is the one to export.
pub fn functions(header: &[u64], first_counter: u32, counters: usize, first_function: u32) -> Vec<Function> {
    let words = header.len() + counters;
    let page = |first: usize| {
        let pick = |code: &mut InstructionSink| _ = code.i32_const(PAGE as i32 - 1).i32_and();
        switch(PAGE.min(words - first), pick, |code, arm| match header.get(first + arm) {
            Some(word) => _ = code.i64_const(word.cast_signed()),
            None => _ = code.global_get(first_counter + (first + arm - header.len()) as u32),
        })
    };
    let mut functions: Vec<Function> = (0..words).step_by(PAGE).map(page).collect();
    let pick = |code: &mut InstructionSink| _ = code.i32_const(PAGE_BITS as i32).i32_shr_u();
    functions.push(switch(functions.len(), pick, |code, arm| _ = code.local_get(0).call(first_function + arm as u32)));
    functions
}

/// Returns what the arm gives that `pick` makes of the parameter, and traps past the last arm.
fn switch(arms: usize, pick: impl Fn(&mut InstructionSink), arm: impl Fn(&mut InstructionSink, usize)) -> Function {
    let mut function = Function::new([]);
    let code = &mut function.instructions();
    for _ in 0..=arms {
        code.block(BlockType::Empty);
    }
    pick(code.local_get(0));
    code.br_table(0..arms as u32, arms as u32);
    for position in 0..arms {
        arm(code.end(), position);
        code.return_();
    }
    code.end().unreachable().end();
    function
}
