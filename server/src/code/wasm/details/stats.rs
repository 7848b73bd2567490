//! The tables summed over many functions.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::function::{Addresses, Calls, Details, Tables};
use super::program::{Intrinsics, ModuleTable, Specialized, Subject};
use crate::code::details::{Flag, Omission, STATS_BATCH};
use crate::code::wasm::count::{Ops, kinds};
use crate::code::wasm::ssa::Unavailable;
use crate::code::wasm::{Program, ProgramBody};
use crate::code::{Code, Counts, Totals};

#[derive(Serialize)]
pub struct Stats {
    pub totals: Totals,
    /// Summed over the modules that hold the functions.
    pub module: ModuleTable,
    #[serde(flatten)]
    pub tables: Tables,
    pub calls: Calls,
    /// How many functions have each.
    pub flags: BTreeMap<Flag, u64>,
    pub address: Addresses,
    pub ops: Ops,
    pub net_ops: Ops,
    /// Absent unless a module imports from `weval`.
    pub weval: Option<Intrinsics>,
    /// By the generic function's name.
    pub specialized: BTreeMap<String, Specialized>,
    /// The functions past a limit. They count in `totals` and `opcodes` only.
    pub without_details: Vec<Omission>,
}

impl Stats {
    /// `programs` brings in the modules that have no function.
    pub fn of(bodies: &[&ProgramBody], programs: &[&Arc<Program>]) -> Self {
        let mut stats = Self::new();
        for batch in bodies.chunks(STATS_BATCH) {
            let details: Vec<_> = batch.par_iter().map(|body| Details::of(body.subject())).collect();
            for (body, details) in batch.iter().zip(details) {
                stats.add_function(body.subject(), body.counts(), details);
            }
        }
        let mut seen = HashSet::new();
        for program in programs.iter().copied().chain(bodies.iter().map(|body| &body.program)) {
            if seen.insert(Arc::as_ptr(program)) {
                stats.module += program.analysis().module_table();
            }
        }
        stats
    }

    pub(super) fn new() -> Self {
        Self {
            totals: Totals::default(),
            module: ModuleTable::default(),
            tables: Tables::default(),
            calls: Calls::default(),
            flags: Flag::zeros(),
            address: Addresses::default(),
            ops: Ops::default(),
            net_ops: Ops::default(),
            weval: None,
            specialized: BTreeMap::new(),
            without_details: Vec::new(),
        }
    }

    pub(super) fn add_function(&mut self, subject: Subject, counts: Counts, details: Result<Details, Unavailable>) {
        self.totals.add_body(counts);
        if let Some(generic) = Specialized::generic_name(subject.name()) {
            self.specialized.entry(generic).or_default().add(&counts);
        }
        match details {
            Ok(details) => self.add_details(&details),
            Err(reason) => {
                self.tables.opcodes.add(&kinds(subject.body()));
                self.without_details.push(Omission { name: subject.name().to_string(), reason: reason.to_string() });
            }
        }
    }

    fn add_details(&mut self, details: &Details) {
        self.tables.add(&details.tables);
        self.calls += details.calls;
        details.flags.iter().for_each(|&flag| *self.flags.entry(flag).or_default() += 1);
        self.address += details.address;
        self.ops += details.arithmetic.ops;
        self.net_ops += details.arithmetic.net_ops;
        if let Some(intrinsics) = details.weval {
            *self.weval.get_or_insert_default() += intrinsics;
        }
    }
}
