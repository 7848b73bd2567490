//! Live values, after weval, and pressure, after libFirm.
//!
//! A value is *live* where it is defined and some path leads on to a use of it. At a block's start the
//! block's own parameters are left aside. *Pressure* is the most values of one type that are live at once,
//! parameters included. It is not a count of machine registers.

use serde::Serialize;

use super::flow::Flow;
use super::lists::Lists;
use crate::code::wasm::ssa::{Edge, Step, Type, Unavailable, Value};

#[derive(Clone, Copy, Default)]
pub struct Liveness {
    pub at_start: u32,
    pub pressure: Pressure,
}

/// Indexed by [`Type`].
#[derive(Clone, Copy, Default)]
pub struct Pressure([u32; Type::ALL.len()]);

impl Liveness {
    /// One for each block.
    pub fn of(flow: &Flow) -> Result<Vec<Self>, Unavailable> {
        let at_starts = live_at_starts(flow)?;
        let mut live = LiveSet {
            types: &flow.function.types,
            stamps: vec![0; flow.value_count()],
            stamp: 0,
            counts: Pressure::default(),
        };
        let mut blocks = Vec::with_capacity(flow.function.blocks.len());
        // The last block that took in each block's live values: a `br_table` has many edges to one.
        let mut taken_by = vec![usize::MAX; flow.function.blocks.len()];
        for (id, block) in flow.function.blocks.iter().enumerate() {
            live.clear();
            let mut follow = |edge: &Edge, live: &mut LiveSet| {
                if std::mem::replace(&mut taken_by[edge.block.index()], id) != id {
                    live.insert_all(&at_starts[edge.block.index()]);
                }
            };
            for edge in block.terminator.edges() {
                follow(edge, &mut live);
            }
            block.terminator.visit_uses(|value| live.insert(value));
            let mut pressure = live.counts;
            for step in block.steps.iter().rev() {
                if let Step::Unwind { payload, target, .. } = step {
                    follow(target, &mut live);
                    live.insert_all(&target.args);
                    live.remove_all(payload);
                } else {
                    live.remove_all(step.results());
                    live.insert_all(step.uses());
                }
                pressure = pressure.max(live.counts);
            }
            blocks.push(Self { at_start: at_starts[id].len() as u32, pressure });
        }
        Ok(blocks)
    }
}

impl Pressure {
    pub fn of(&self, ty: Type) -> u32 {
        self.0[ty as usize]
    }

    pub fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|ty| self.0[ty].max(other.0[ty])))
    }
}

impl Serialize for Pressure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Type::ALL.map(|ty| (ty.name(), self.of(ty))))
    }
}

/// Walks back from each use of a value to its definition, so the cost is that of the answer.
fn live_at_starts(flow: &Flow) -> Result<Lists<Value>, Unavailable> {
    let blocks = &flow.function.blocks;
    let mut uses = Vec::with_capacity(flow.insts.len());
    for (id, block) in blocks.iter().enumerate() {
        block.visit_uses(|value| uses.extend((flow.block_of(value) != id).then_some((value.0, id as u32))));
    }
    let users = Lists::new(flow.value_count(), &uses);
    let mut live = Vec::with_capacity(uses.len() * 2);
    let mut last_live = vec![u32::MAX; blocks.len()];
    let mut pending: Vec<u32> = Vec::new();
    for value in (0..flow.value_count() as u32).map(Value).filter(|value| !users[value.index()].is_empty()) {
        last_live[flow.block_of(value)] = value.0;
        pending.extend(&users[value.index()]);
        let mut steps = 0;
        while let Some(block) = pending.pop() {
            steps += 1;
            if std::mem::replace(&mut last_live[block as usize], value.0) != value.0 {
                live.push((block, value));
                pending.extend(&flow.predecessors[block as usize]);
            }
        }
        flow.spend(steps)?;
    }
    Ok(Lists::new(blocks.len(), &live))
}

struct LiveSet<'f> {
    types: &'f [Type],
    /// A value is in the set if it bears the current stamp.
    stamps: Vec<u32>,
    stamp: u32,
    counts: Pressure,
}

impl LiveSet<'_> {
    fn clear(&mut self) {
        self.stamp += 1;
        self.counts = Pressure::default();
    }

    fn insert(&mut self, value: Value) {
        if std::mem::replace(&mut self.stamps[value.index()], self.stamp) != self.stamp {
            self.counts.0[self.types[value.index()] as usize] += 1;
        }
    }

    fn insert_all(&mut self, values: &[Value]) {
        for &value in values {
            self.insert(value);
        }
    }

    fn remove_all(&mut self, values: &[Value]) {
        for value in values {
            if std::mem::take(&mut self.stamps[value.index()]) == self.stamp {
                self.counts.0[self.types[value.index()] as usize] -= 1;
            }
        }
    }
}
