//! The jump tables that compilers for x86 Windows put at the end of a function, where nothing marks them as data.

use std::ops::Range;

use super::Image;
use crate::code::machine::arch::Run;
use crate::code::machine::inst::{Flow, FormulaKind, Inst};

/// Where the first table in a function's range starts. `image_base` is what MSVC counts its tables from.
pub fn first_within(image: &Image, range: Range<u64>, image_base: u64) -> Option<u64> {
    let bytes = image.bytes_at(range.start, range.end - range.start)?;
    let mut insts = Vec::new();
    // The tables need not decode, and the code that uses them comes first.
    _ = image.arch.decode(Run { bytes, address: range.start, offset: 0 }, &mut insts);
    let mut first = range.end;
    for inst in &insts {
        let address = range.start + u64::from(inst.offset);
        if address >= first {
            break;
        }
        if let Some(table) = table_of(inst, image, image_base, address..first, range.start) {
            first = table;
        }
    }
    (first < range.end).then_some(first)
}

/// The table in `rest` that an instruction refers to, if its first entry leads back into the function at `start`.
fn table_of(inst: &Inst, image: &Image, image_base: u64, rest: Range<u64>, start: u64) -> Option<u64> {
    let formula = inst.formula;
    let (table, base) = match formula.kind {
        FormulaKind::Load { bytes: 4 } if formula.index.is_some() => {
            let base = if formula.base.is_some() { image_base } else { 0 };
            (base.wrapping_add(formula.constant), base)
        }
        // LLVM takes the table's address, and counts the entries from there.
        FormulaKind::Sum if inst.flow == Flow::Next => (formula.as_constant()?, formula.constant),
        _ => return None,
    };
    let entry = image.entry_at(Some(table).filter(|table| rest.contains(table))?, 4, true)?;
    (start..table).contains(&image.arch.wrap(base.wrapping_add(entry))).then_some(table)
}
