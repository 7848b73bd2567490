//! The kinds table, after rustc's: how often each opcode is reached, and the bytes that it takes.
//!
//! Two more rows hold the declarations of locals and the unreachable code, so the bytes sum to the body's.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::class::{Class, Family};
use super::walk::{Step, walk};
use crate::code::wasm::{Opcode, Role, ValidBody};

/// By the name of the row.
#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Kinds(BTreeMap<&'static str, Kind>);

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Kind {
    #[cfg_attr(test, schemars(with = "String"))]
    pub family: Family,
    pub count: u64,
    pub bytes: u64,
    #[serde(skip)]
    is_inst: bool,
}

impl Kinds {
    pub fn of(body: &ValidBody) -> Self {
        let mut slots = [u16::MAX; Opcode::ALL.len()];
        let mut rows: Vec<(Opcode, u64, u64)> = Vec::with_capacity(32);
        let walked = walk(body, |Step { opcode, bytes: encoded, .. }| {
            let slot = &mut slots[opcode as usize];
            if *slot == u16::MAX {
                *slot = rows.len() as u16;
                rows.push((opcode, 0, 0));
            }
            let (_, count, bytes) = &mut rows[usize::from(*slot)];
            *count += 1;
            *bytes += encoded.end - encoded.start;
        });

        let mut kinds = Self::default();
        for (opcode, count, bytes) in rows {
            kinds.add_row(
                opcode.name(),
                Kind { family: Class::of(opcode).family, count, bytes, is_inst: opcode.role() != Role::Free },
            );
        }
        let mut groups = body.reader().get_locals_reader().expect("the body was validated");
        let count = (0..groups.get_count()).filter_map(|_| groups.read().ok()).map(|(count, _)| u64::from(count)).sum();
        let bytes = groups.original_position() - body.reader().range().start;
        kinds.add_row("(local declarations)", Kind { family: Family::Overhead, count, bytes, is_inst: false });
        if walked.skipped > 0 {
            let bytes = body.size() as u64 - kinds.bytes();
            kinds.add_row(
                "(unreachable code)",
                Kind { family: Family::Overhead, count: walked.skipped, bytes, is_inst: false },
            );
        }
        kinds
    }

    pub fn bytes(&self) -> u64 {
        self.0.values().map(|kind| kind.bytes).sum()
    }

    pub fn add(&mut self, other: &Self) {
        for (name, &kind) in &other.0 {
            self.add_row(name, kind);
        }
    }

    /// Moves one inst from its opcode's row to the row `name`.
    pub fn set_apart(&mut self, opcode: Opcode, bytes: u64, name: &'static str) {
        let Some(kind) = self.0.get_mut(opcode.name()) else { return };
        let one = Kind { count: 1, bytes, ..*kind };
        kind.count -= 1;
        kind.bytes -= bytes;
        if kind.count == 0 {
            self.0.remove(opcode.name());
        }
        self.add_row(name, one);
    }

    /// The rows that are insts with their counts, most first.
    pub fn commonest_insts(&self) -> Vec<(&'static str, u64)> {
        let insts = self.0.iter().filter(|(_, kind)| kind.is_inst);
        let mut rows: Vec<_> = insts.map(|(&name, kind)| (name, kind.count)).collect();
        rows.sort_by_key(|&(_, count)| Reverse(count));
        rows
    }

    /// Each family's total with its rows. Those with the most bytes come first.
    pub fn families(&self) -> Vec<(Kind, Vec<(&'static str, Kind)>)> {
        let mut rows: Vec<_> = self.0.iter().map(|(&name, &kind)| (name, kind)).collect();
        rows.sort_by_key(|(_, kind)| (kind.family, Reverse(kind.bytes)));
        let with_total = |rows: &[(&'static str, Kind)]| {
            let (count, bytes) = rows.iter().fold((0, 0), |sum, (_, kind)| (sum.0 + kind.count, sum.1 + kind.bytes));
            (Kind { count, bytes, ..rows[0].1 }, rows.to_vec())
        };
        let mut families: Vec<_> = rows.chunk_by(|a, b| a.1.family == b.1.family).map(with_total).collect();
        families.sort_by_key(|(total, _)| Reverse(total.bytes));
        families
    }

    fn add_row(&mut self, name: &'static str, kind: Kind) {
        let row = self.0.entry(name).or_insert(Kind { count: 0, bytes: 0, ..kind });
        row.count += kind.count;
        row.bytes += kind.bytes;
    }
}

impl Kind {
    pub fn share_of(&self, bytes: u64) -> f64 {
        self.bytes as f64 / bytes as f64
    }

    pub fn mean_bytes(&self) -> Option<f64> {
        (self.count > 0).then(|| self.bytes as f64 / self.count as f64)
    }
}
