//! The tables summed over many functions of one kind of machine code.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::{Accesses, Details, MachineCalls, SSA_REASON};
use crate::base::panics::contain;
use crate::code::details::{Flag, Omission, STATS_BATCH};
use crate::code::machine::ProgramBody;
use crate::code::{Code, Kinds, Totals};

#[derive(Default, Serialize)]
pub struct Stats {
    pub totals: Totals,
    pub opcodes: Kinds,
    pub calls: MachineCalls,
    /// How many functions have each.
    pub flags: BTreeMap<Flag, u64>,
    pub memory: Accesses,
    pub frame: Frames,
    /// How many loops there are of each depth.
    pub loops_by_depth: BTreeMap<u32, u64>,
    pub irreducible_loops: u64,
    /// They count in `totals` only.
    pub without_details: Vec<Omission>,
    pub ssa_reason: &'static str,
}

#[derive(Default, Serialize)]
pub struct Frames {
    #[serde(flatten)]
    pub accesses: Accesses,
    pub largest_bytes: u64,
    /// How many functions have a frame that grows at run time, and how many have one whose size is not known.
    pub dynamic: u64,
    pub unknown: u64,
}

impl Stats {
    pub fn of(bodies: &[&ProgramBody]) -> Self {
        let mut stats = Self { flags: Flag::zeros(), ssa_reason: SSA_REASON, ..Self::default() };
        for batch in bodies.chunks(STATS_BATCH) {
            let details: Vec<_> = batch.par_iter().map(|body| contain(|| Details::of(body))).collect();
            for (body, details) in batch.iter().zip(details) {
                stats.totals.add_body(body.counts());
                match details {
                    Ok(details) => stats.add(&details),
                    Err(panic) => {
                        let name = body.member().name().to_string();
                        stats.without_details.push(Omission { name, reason: panic.to_string() });
                    }
                }
            }
        }
        stats
    }

    fn add(&mut self, details: &Details) {
        self.opcodes.add(&details.opcodes);
        self.calls += details.calls;
        details.flags.iter().for_each(|&flag| *self.flags.entry(flag).or_default() += 1);
        self.memory += details.memory;
        self.frame.accesses += details.frame.accesses;
        self.frame.largest_bytes = self.frame.largest_bytes.max(details.frame.bytes.unwrap_or(0));
        self.frame.dynamic += u64::from(details.frame.dynamic);
        self.frame.unknown += u64::from(details.frame.bytes.is_none() && !details.frame.shared);
        for found in &details.loops {
            *self.loops_by_depth.entry(found.depth).or_default() += 1;
            self.irreducible_loops += u64::from(found.irreducible);
        }
    }
}
