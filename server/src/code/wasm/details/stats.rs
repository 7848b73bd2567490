//! The tables summed over many functions.

use std::collections::BTreeMap;

use serde::Serialize;

use super::function::{Addresses, Calls, Details, Flag, Tables};
use super::program::{Intrinsics, ModuleTable, Specialized, Subject};
use crate::code::wasm::count::{Kinds, Ops};
use crate::code::wasm::ssa::Unavailable;
use crate::code::{Counts, Totals};

#[derive(Serialize)]
pub struct Stats {
    pub totals: Totals,
    /// Some of the bodies are from an older text.
    pub stale: bool,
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

#[derive(Serialize)]
pub struct Omission {
    pub name: String,
    pub reason: String,
}

impl Stats {
    pub fn new() -> Self {
        Self {
            totals: Totals::default(),
            stale: false,
            module: ModuleTable::default(),
            tables: Tables::default(),
            calls: Calls::default(),
            flags: Flag::ALL.into_iter().map(|flag| (flag, 0)).collect(),
            address: Addresses::default(),
            ops: Ops::default(),
            net_ops: Ops::default(),
            weval: None,
            specialized: BTreeMap::new(),
            without_details: Vec::new(),
        }
    }

    pub fn add_function(&mut self, subject: Subject, counts: Counts, details: Result<Details, Unavailable>) {
        self.totals.functions += 1;
        self.totals.counts = self.totals.counts + counts;
        if let Some(generic) = Specialized::generic_name(subject.name()) {
            self.specialized.entry(generic).or_default().add(&counts);
        }
        match details {
            Ok(details) => self.add_details(&details),
            Err(reason) => {
                self.tables.opcodes.add(&Kinds::of(subject.body()));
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
