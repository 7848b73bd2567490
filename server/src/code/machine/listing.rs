//! The listing of machine code: the decoder's text, with names and labels in place of addresses.

use std::collections::HashMap;

use super::arch::Arch;
use super::callees::{self, Callee};
use super::decoded::{self, Decoded};
use super::image::{Image, Naming};
use super::inst::{Access, Flow, Formula, FormulaKind, Inst, Role};
use super::program::ProgramBody;
use crate::code::EdgeKind;
use crate::code::listing::{ADDRESS, Cost, Listing, ListingBlock, ListingEdge, ListingLine, table_label};

pub fn of(body: &ProgramBody) -> Listing {
    let decoded = body.decode();
    let Decoded { insts, calls, graph } = &decoded;
    let callees = callees::of_calls(body.image(), &decoded);
    let is_address_op = decoded.address_ops();
    let mut texts = texts(body).into_iter();
    let mut edges = Vec::new();
    let mut successors = vec![Vec::new(); graph.block_count()];
    let mut table_indices: HashMap<(usize, usize), Vec<u32>> = HashMap::new();
    for entry in &graph.table_entries {
        let blocks = (graph.block_of(entry.from as usize), graph.block_of(entry.to as usize));
        table_indices.entry(blocks).or_default().push(entry.index);
    }
    for edge in graph.edges() {
        let (from, to) = (edge.from as usize, edge.to as usize);
        let indices = table_indices.get(&(from, to)).filter(|_| edge.kind == EdgeKind::Case);
        let label = indices.and_then(|indices| table_label(indices));
        edges.push(ListingEdge { from, to, kind: edge.kind, back: false, label });
        successors[from].push(*edge);
    }
    edges.sort_by_key(|edge| (edge.from, edge.kind, edge.to));

    let mut blocks = Vec::new();
    for (block, successors) in successors.iter().enumerate() {
        let mut lines = Vec::new();
        for position in graph.insts_of(block) {
            let inst = &insts[position];
            let callee = calls.binary_search(&(position as u32)).ok().map(|call| callees[call]);
            let printed = texts.next().unwrap_or_default();
            let taken = successors.iter().filter(|edge| inst.flow == Flow::Jump && edge.kind != EdgeKind::False);
            let labels: Vec<String> = taken.map(|edge| format!("block{}", edge.to)).collect();
            let [text, stable_text] = [Naming::Exact, Naming::Stable].map(|naming| {
                let mut text = printed.clone();
                match callee.and_then(|callee| callee_name(callee, body, naming)) {
                    Some(name) => name_target(&mut text, inst, &name),
                    None if !labels.is_empty() => name_target(&mut text, inst, &labels.join(", ")),
                    None => name_address(&mut text, inst, body, naming),
                }
                if naming == Naming::Stable {
                    hide_position(&mut text, inst);
                }
                text
            });
            let stable_text = (stable_text != text).then_some(stable_text);
            let cost = Cost { insts: 1, calls: callee.is_some().into(), address_ops: is_address_op[position].into() };
            let marks = marks(inst, callee, is_address_op[position]);
            lines.push(ListingLine { text, stable_text, marks, offset: Some(inst.offset), cost });
        }
        blocks.push(ListingBlock { header: format!("block{block}:"), phis: 0, loop_depth: 0, lines });
    }
    Listing { blocks, edges }
}

/// The text of each inst, as the decoder prints it.
pub fn texts(body: &ProgramBody) -> Vec<String> {
    let arch = body.image().arch;
    let mut texts = Vec::new();
    for run in decoded::runs(body.image(), body.symbol()).unwrap_or_default() {
        let mut insts = Vec::new();
        _ = arch.decode(run, &mut insts);
        let mut printed = arch.print(run).into_iter();
        for inst in insts {
            let text = printed.next().unwrap_or_default();
            if inst.role != Role::Nop {
                texts.push(text);
            }
        }
    }
    texts
}

fn marks(inst: &Inst, callee: Option<Callee>, is_address_op: bool) -> String {
    let mut words = Vec::new();
    if is_address_op {
        words.push("addr op");
    }
    if let Some(callee) = callee {
        words.push(if inst.flow == Flow::Call { "call" } else { "tail call" });
        match callee {
            Callee::Unknown => words.push("indirect"),
            Callee::Import(_) => words.push("import"),
            Callee::Function(_) | Callee::Address(_) => {}
        }
    } else if inst.access != Access::None {
        words.push("access");
    }
    words.join(", ")
}

fn callee_name(callee: Callee, body: &ProgramBody, naming: Naming) -> Option<String> {
    match (callee, naming) {
        (Callee::Address(address), Naming::Stable) => {
            Some(body.image().describe_as(naming, address).unwrap_or_else(|| ADDRESS.to_owned()))
        }
        _ => body.name_of(callee),
    }
}

/// Takes out an operand that counts from the instruction's own address, and that has been given no name.
fn hide_position(text: &mut String, inst: &Inst) {
    if let Some(start) = text.find("[pc, #")
        && let Some(length) = text[start..].find(']')
    {
        text.replace_range(start + 1..start + length, ADDRESS);
    }
    let is_fixed_jump = inst.flow == Flow::Jump && inst.formula.as_constant().is_some();
    let is_relative = is_fixed_jump || text.starts_with("adr") || text.starts_with("auipc");
    let last_operand = text.rsplit([' ', '\t']).next().unwrap_or_default();
    if is_relative && last_operand.trim_start_matches(['#', '-']).starts_with(|first: char| first.is_ascii_digit()) {
        replace_last_operand(text, ADDRESS);
    }
}

/// The name replaces a fixed target, and follows a computed one.
fn name_target(text: &mut String, inst: &Inst, name: &str) {
    let is_fixed = inst.formula.base.is_none() && inst.formula.index.is_none();
    if is_fixed && inst.access == Access::None {
        replace_last_operand(text, name);
    } else if !is_fixed || !replace_bracketed_address(text, |_| Some(format!("{name}@GOT"))) {
        text.push_str(&format!(" -> {name}"));
    }
}

/// Names the data that an instruction addresses, or the other part of the function that it jumps to.
fn name_address(text: &mut String, inst: &Inst, body: &ProgramBody, naming: Naming) {
    let image = body.image();
    if replace_bracketed_address(text, |address| image.describe_as(naming, address)) {
        return;
    }
    // Thumb code loads most constants and addresses from a pool, which is no part of the listing.
    if let Formula { kind: FormulaKind::Load { bytes }, base: None, index: None, constant, .. } = inst.formula
        && let Some(literal) = image.literal_at(constant, bytes)
    {
        let name = image.symbol_at(image.arch.code_address(literal)).map(|symbol| naming.name(symbol));
        let name = name.or_else(|| image.describe_as(naming, literal)).unwrap_or_else(|| format!("{literal:#x}"));
        text.push_str(&format!(" = {name}"));
        return;
    }
    if let Some(target) = inst.formula.as_constant().filter(|_| inst.flow == Flow::Jump) {
        if let Some(name) = image.describe_as(naming, target) {
            replace_last_operand(text, &name);
        }
        return;
    }
    let start = body.symbol().address;
    for reference in image.references_within(start + u64::from(inst.offset)..start + u64::from(inst.end())) {
        name_reference(text, inst, reference.target, image, naming);
    }
}

/// In an object, the number that an instruction shows is a placeholder or an address that irlens has made up.
fn name_reference(text: &mut String, inst: &Inst, target: u64, image: &Image, naming: Naming) {
    // On RISC-V, the low part of an address refers to the instruction that makes its high part.
    let high_part = image.references_within(target..target.saturating_add(1)).first();
    let target = match high_part {
        Some(high) if inst.role != Role::Constant && matches!(image.arch, Arch::Riscv(_)) => high.target,
        _ => target,
    };
    let Some(name) = image.describe_as(naming, image.arch.wrap(target)) else { return };
    let number = format!("{:#x}", image.arch.wrap(target));
    if image.arch.is_x86() {
        *text = text.replacen(&number, &name, 1);
    } else if inst.formula.as_constant().is_some() {
        replace_last_operand(text, &name);
    } else if let Some(registers) = text.strip_prefix("mv ") {
        *text = format!("addi {registers}, 0 <{name}>");
    } else {
        text.push_str(&format!(" <{name}>"));
    }
}

fn replace_last_operand(text: &mut String, name: &str) {
    if let Some(space) = text.rfind([' ', '\t']) {
        text.replace_range(space + 1.., name);
    }
}

/// x86 prints a fixed address as `[0x1234]`. Returns whether there was one that has a name.
fn replace_bracketed_address(text: &mut String, name_of: impl FnOnce(u64) -> Option<String>) -> bool {
    let Some(start) = text.find("[0x").map(|bracket| bracket + 1) else { return false };
    let Some(end) = text[start..].find(']').map(|length| start + length) else { return false };
    let is_thread_local = text[..start].ends_with("s:[");
    let address = u64::from_str_radix(&text[start + 2..end], 16).ok().filter(|_| !is_thread_local);
    let Some(name) = address.and_then(name_of) else { return false };
    text.replace_range(start..end, &name);
    true
}
