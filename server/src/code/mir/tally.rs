//! What is counted in MIR.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::kind::Kind;
use super::node::Node;
use crate::code::Metric;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "MirCounts"))]
pub struct Counts {
    pub blocks: u64,
    pub insts: u64,
    pub calls: u64,
    pub address_ops: u64,
}

/// All that is counted in some bodies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    pub counts: Counts,
    /// Those of the blocks that run only while a panic unwinds.
    pub cleanup_blocks: u64,
    /// By the number of the kind.
    nodes: [u32; Kind::ALL.len()],
}

/// The kinds of one family that occur, the commonest first, and their sum.
pub struct FamilyRows {
    pub name: &'static str,
    pub count: u64,
    /// Empty for a family without variants.
    pub rows: Vec<(&'static str, u64)>,
}

impl Counts {
    /// MIR has no encoding, and so no bytes.
    pub const METRICS: [Metric; 4] = [Metric::Blocks, Metric::Insts, Metric::Calls, Metric::AddressOps];

    pub fn of(&self, metric: Metric) -> Option<u64> {
        match metric {
            Metric::Blocks => Some(self.blocks),
            Metric::Insts => Some(self.insts),
            Metric::Calls => Some(self.calls),
            Metric::AddressOps => Some(self.address_ops),
            Metric::Bytes => None,
        }
    }

    /// The four in the order of [`Self::METRICS`].
    pub fn numbers(&self) -> [u64; 4] {
        [self.blocks, self.insts, self.calls, self.address_ops]
    }
}

impl Default for Tally {
    fn default() -> Self {
        Self { counts: Counts::default(), cleanup_blocks: 0, nodes: [0; Kind::ALL.len()] }
    }
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.counts.blocks += other.counts.blocks;
        self.counts.insts += other.counts.insts;
        self.counts.calls += other.counts.calls;
        self.counts.address_ops += other.counts.address_ops;
        self.cleanup_blocks += other.cleanup_blocks;
        for (count, more) in self.nodes.iter_mut().zip(other.nodes) {
            *count = count.saturating_add(more);
        }
    }

    /// The kinds that occur, by name.
    pub fn kinds(&self) -> BTreeMap<&'static str, u64> {
        self.occurring().map(|(kind, count)| (kind.name(), count)).collect()
    }

    /// How many nodes were not recognised.
    pub fn unknown(&self) -> u64 {
        self.occurring().filter(|(kind, _)| kind.is_unknown()).map(|(_, count)| count).sum()
    }

    /// From blocks down to projections, as each holds the next.
    pub fn families(&self) -> Vec<FamilyRows> {
        let mut families: Vec<FamilyRows> = Vec::new();
        for (kind, count) in self.occurring() {
            let row = (kind.name() != kind.family()).then_some((kind.name(), count));
            match families.last_mut().filter(|family| family.name == kind.family()) {
                Some(family) => {
                    family.count += count;
                    family.rows.extend(row);
                }
                None => families.push(FamilyRows { name: kind.family(), count, rows: Vec::from_iter(row) }),
            }
        }
        for family in &mut families {
            family.rows.sort_by_key(|&(_, count)| Reverse(count));
        }
        families
    }

    pub(super) fn add_local(&mut self) {
        self.count(Kind::Local);
    }

    pub(super) fn add_block(&mut self, is_cleanup: bool) {
        self.counts.blocks += 1;
        self.cleanup_blocks += u64::from(is_cleanup);
        self.count(Kind::Block);
    }

    pub(super) fn add_node(&mut self, node: &Node) {
        self.counts.insts += node.cost.insts;
        self.counts.calls += node.cost.calls;
        self.counts.address_ops += node.cost.address_ops;
        self.count(node.kind);
        for &part in node.parts {
            self.count(part);
        }
    }

    fn count(&mut self, kind: Kind) {
        let count = &mut self.nodes[kind as usize];
        *count = count.saturating_add(1);
    }

    fn occurring(&self) -> impl Iterator<Item = (Kind, u64)> {
        Kind::ALL.iter().zip(self.nodes).filter(|&(_, count)| count > 0).map(|(&kind, count)| (kind, count.into()))
    }
}
