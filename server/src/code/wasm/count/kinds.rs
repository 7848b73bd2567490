//! The kinds table of a WebAssembly body. Two more rows hold its declarations of locals and its unreachable code.

use super::class::Class;
use super::walk::{Step, walk};
use crate::code::wasm::{Opcode, Role, ValidBody};
use crate::code::{Family, Kind, Kinds};

struct Row {
    opcode: Opcode,
    count: u64,
    bytes: u64,
}

pub fn kinds(body: &ValidBody) -> Kinds {
    // An array finds the row of an opcode much faster than the table's map of names does.
    const NO_ROW: u16 = u16::MAX;
    let mut row_of = [NO_ROW; Opcode::ALL.len()];
    let mut rows: Vec<Row> = Vec::with_capacity(32);
    let walked = walk(body, |Step { opcode, bytes, .. }| {
        let position = &mut row_of[opcode as usize];
        if *position == NO_ROW {
            *position = rows.len() as u16;
            rows.push(Row { opcode, count: 0, bytes: 0 });
        }
        let row = &mut rows[usize::from(*position)];
        row.count += 1;
        row.bytes += bytes.end - bytes.start;
    });

    let mut kinds = Kinds::default();
    for Row { opcode, count, bytes } in rows {
        let is_inst = opcode.role() != Role::Free;
        kinds.add_row(opcode.name(), Kind { family: Class::of(opcode).family, count, bytes, is_inst });
    }
    kinds.add_row("(local declarations)", local_declarations(body));
    if walked.skipped > 0 {
        kinds.add_row("(unreachable code)", overhead(walked.skipped, body.size() as u64 - kinds.bytes()));
    }
    kinds
}

fn local_declarations(body: &ValidBody) -> Kind {
    let mut groups = body.reader().get_locals_reader().expect("the body was validated");
    let mut locals = 0;
    for _ in 0..groups.get_count() {
        let (count, _) = groups.read().expect("the body was validated");
        locals += u64::from(count);
    }
    overhead(locals, groups.original_position() - body.reader().range().start)
}

fn overhead(count: u64, bytes: u64) -> Kind {
    Kind { family: Family::Overhead, count, bytes, is_inst: false }
}
