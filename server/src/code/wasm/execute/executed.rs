//! Static counts times how often their blocks were entered.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::Serialize;

use crate::code::wasm::Role;
use crate::code::wasm::count::{Inst, Ops};
use crate::code::{Counts, Metric};

/// What a function did.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Executed {
    /// How often it was called.
    pub entries: u64,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Work {
    pub blocks: u64,
    pub insts: u64,
    pub calls: u64,
    pub address_ops: u64,
    #[serde(flatten)]
    pub ops: Ops,
}

impl Work {
    pub fn add_inst(&mut self, inst: &Inst, times: u64, counts_as_op: bool) {
        self.insts += times;
        self.calls += times * u64::from(inst.opcode.role() == Role::Call);
        self.address_ops += times * u64::from(inst.is_address_op);
        self.ops.count_times(inst.opcode, times * u64::from(counts_as_op));
    }

    /// A run has no bytes, so that metric is 0.
    pub fn count(&self, metric: Metric) -> u64 {
        let Self { blocks, insts, calls, address_ops, .. } = *self;
        metric.of(&Counts { blocks, insts, calls, address_ops, bytes: 0 })
    }

    /// Each count under its JSON key.
    pub fn rows(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        let own =
            [("blocks", self.blocks), ("insts", self.insts), ("calls", self.calls), ("address_ops", self.address_ops)];
        own.into_iter().chain(self.ops.rows())
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, more: Self) {
        self.blocks += more.blocks;
        self.insts += more.insts;
        self.calls += more.calls;
        self.address_ops += more.address_ops;
        self.ops += more.ops;
    }
}

impl Sum for Executed {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |mut sum, executed| {
            sum.entries += executed.entries;
            sum.work += executed.work;
            sum
        })
    }
}
