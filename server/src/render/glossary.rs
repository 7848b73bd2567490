//! What the terms mean, for the end of a function's view and of `irlens stats`.

struct Term {
    /// The term is explained if a line above the glossary has this text.
    sign: &'static str,
    lines: &'static [&'static str],
}

#[rustfmt::skip]
const TERMS: &[Term] = &[
    Term { sign: " block", lines: &["block: a basic block, which is a run of instructions that is entered only at its top."] },
    Term { sign: " inst", lines: &[
        "inst: an instruction. No-ops do not count, nor do WebAssembly's local.*, drop and plain branches.",
    ] },
    Term { sign: " addr op", lines: &["addr op: integer arithmetic whose result becomes part of a memory address."] },
    Term { sign: "addr op, ", lines: &[
        "pure, mixed: a pure addr op serves only addresses, and the result of a mixed one has other uses too.",
    ] },
    Term { sign: "access, ", lines: &[
        "access: a load or store. The next word says what its address is based on, which is a guess:",
        "  local is the stack, global is static data, this is `this` or `self`, param is another parameter,",
        "  and other is a loaded value or a call's result.",
    ] },
    Term { sign: "folded offsets", lines: &["folded offset: a constant that a load or store adds to its address for free."] },
    Term { sign: "relocated", lines: &["relocated: a number that the linker will replace with the address of data."] },
    Term { sign: "Frame: ", lines: &["frame: the function's own part of the stack."] },
    Term { sign: "irreducible", lines: &["irreducible: a loop that can be entered at several blocks."] },
    Term { sign: " panic", lines: &["panic: a panic in Rust, and an abort, a failed assert or a throw in C and C++."] },
    Term { sign: "the trail ends", lines: &["trail: the calls that irlens follows from this function to its callees, and on to theirs."] },
    Term { sign: "MIR: ", lines: &[
        "MIR: rustc's intermediate code, before generics get their types. Its insts are statements and",
        "  terminators, and its addr ops are indexing and field accesses through a pointer.",
    ] },
    Term { sign: "Source text: ", lines: &[
        "source text: counted in the text, with no compiler. Address expressions are a[i], *p, p->f and &x.",
    ] },
    Term { sign: "mean bytes", lines: &["Kinds: the bytes of the code, by instruction and by family of instructions."] },
    Term { sign: "const_arg", lines: &[
        "Calls: const_arg has a constant argument, all_const_args has no other kind, local_address_arg passes",
        "  a pointer into the stack, effect_free goes to a function with no side effects, and self_tail is",
        "  a recursive call whose result is returned at once.",
    ] },
    Term { sign: "leaf_caller", lines: &[
        "flags: a leaf makes no calls, and a leaf_caller calls only leaves. A recursive function calls itself,",
        "  one in_cycle is called back by what it calls, and a chain_call cannot return without making all its calls.",
    ] },
    Term { sign: "folded_offsets", lines: &[
        "pure, mixed: a pure addr op serves only addresses, and the result of a mixed one has other uses too.",
        "folded offset: a constant that a load or store adds to its address for free.",
    ] },
    Term { sign: "Accesses by class", lines: &[
        "class: what the address of a load or store is based on. global is static data, local is the stack,",
        "  this is `this` or `self`, param is another parameter, and other is a loaded value or a call's result.",
    ] },
    Term { sign: "largest_bytes", lines: &[
        "frame: a function's own part of the stack. A dynamic one grows by an amount that is known only at run time.",
    ] },
    Term { sign: "iops_32", lines: &[
        "iops, flops, simd: arithmetic on integers, floats and vectors, with the width in bits.",
        "net: without addr ops, and without the steps of loop counters.",
    ] },
    Term { sign: "SSA", lines: &[
        "SSA: static single assignment. irlens lists WebAssembly in this form, in which each value has",
        "  one name, such as v3, and a block takes parameters in the place of variables.",
    ] },
    Term { sign: "phis: ", lines: &[
        "phi: a parameter of a block. A move passes a value to one, and is real unless the value is there already.",
        "chain: blocks that always follow each other, or moves that do. Moves in a cycle exchange values.",
        "live: computed already and still needed. Pressure is the most values that are live at once.",
        "ready: an inst that has all its operands, and so could run next.",
    ] },
    Term { sign: "inner_edges", lines: &[
        "nodes, edges: a block's insts, and the uses of values inside it, into it and out of it (data flow).",
        "extended block: a path of blocks that is entered only at its first.",
    ] },
    Term { sign: "Optimised once more", lines: &[
        "optimised once more: what the optimiser of waffle, the library that makes the SSA form, would change.",
    ] },
    Term { sign: "weval", lines: &["weval: a tool that specialises a WebAssembly interpreter to the program that it runs."] },
];

/// Explains the terms that a text has, and no others. It has no lines if there are none.
pub(super) fn glossary(text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for term in TERMS.iter().filter(|term| text.contains(term.sign)) {
        lines.extend(term.lines.iter().map(|line| format!("  {line}")));
    }
    if !lines.is_empty() {
        lines.insert(0, "Glossary".to_owned());
    }
    lines
}
