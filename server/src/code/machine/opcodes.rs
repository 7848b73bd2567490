//! The kinds table of machine code, whose rows are mnemonics.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::arch::Arch;
use super::inst::{Access, Flow, Inst, Role};
use super::listing;
use super::program::ProgramBody;
use crate::code::{Family, Kind, Kinds};

/// x86 prints these before the mnemonic.
const PREFIXES: [&str; 9] = ["lock", "rep", "repe", "repne", "notrack", "bnd", "addr32", "xacquire", "xrelease"];

pub fn of(body: &ProgramBody) -> Kinds {
    let decoded = body.decode();
    let mut kinds = Kinds::default();
    for (position, (inst, text)) in decoded.insts.iter().zip(listing::texts(body)).enumerate() {
        let is_call = decoded.calls.binary_search(&(position as u32)).is_ok();
        let family = if is_call { Family::Call } else { family(inst, body.image().arch) };
        let mnemonic = text.split_whitespace().find(|word| !PREFIXES.contains(word)).unwrap_or_default();
        let name = match note(inst, family, body.image().arch) {
            Some(note) => interned(&format!("{mnemonic} ({note})")),
            None => interned(mnemonic),
        };
        kinds.add_row(name, Kind { family, count: 1, bytes: inst.size.into(), is_inst: true });
    }
    let rest = body.symbol().size - kinds.bytes();
    if rest > 0 {
        kinds.add_row("no-ops and data", Kind { family: Family::Overhead, count: 0, bytes: rest, is_inst: false });
    }
    kinds
}

fn family(inst: &Inst, arch: Arch) -> Family {
    match (inst.flow, inst.role, inst.access) {
        (Flow::Call, ..) => Family::Call,
        (Flow::Jump | Flow::Return | Flow::Trap, ..) => Family::Branch,
        (_, Role::Carrier, _) => Family::Arithmetic,
        (_, Role::Comparison, _) => Family::Comparison,
        (_, Role::Vector, _) => Family::Vector,
        (_, Role::Constant, _) => Family::Constant,
        (_, Role::Move, _) => Family::Move,
        (.., Access::Load) => Family::Load,
        (.., Access::Store | Access::Update) => Family::Store,
        _ if inst.outputs.contains(arch.stack_pointer()) && !inst.inputs.is_empty() => Family::Arithmetic,
        _ => Family::Other,
    }
}

/// A row has one family, so a mnemonic that serves several gets a row for each.
fn note(inst: &Inst, family: Family, arch: Arch) -> Option<&'static str> {
    match family {
        Family::Call if inst.flow != Flow::Call => Some("tail call"),
        Family::Branch if !arch.is_x86() && inst.flow == Flow::Return && inst.access != Access::None => Some("return"),
        Family::Load | Family::Store if arch.is_x86() && inst.pushes == 0 => Some(family.name()),
        Family::Vector if arch == Arch::Aarch64 => Some(family.name()),
        Family::Constant => Some(family.name()),
        _ => None,
    }
}

/// The rows of all kinds of code are named by static text. There are a few thousand mnemonics at most.
fn interned(name: &str) -> &'static str {
    static NAMES: LazyLock<Mutex<FxHashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&known) = names.get(name) {
        return known;
    }
    let new: &'static str = Box::leak(name.into());
    names.insert(new);
    new
}
