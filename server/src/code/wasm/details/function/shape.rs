//! The SSA form's size, as weval prints it, and the tables of its blocks.
//!
//! `insts` is the raw length of waffle's instruction lists. Beyond the counted insts, those hold the
//! zeros of unset locals and one pick for each result of an inst that has several.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::flow::Flow;
use super::liveness::{Liveness, Pressure};
use super::loops::Loops;
use super::regions::{Region, merged_blocks, regions};
use crate::code::wasm::ssa::{Type, Unavailable};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Shape {
    pub blocks: u64,
    pub insts: u64,
    pub merged_blocks: u64,
    pub extended_blocks: u64,
    pub dataflow_edges: u64,
    pub phis: u64,
    pub loop_depth: u32,
    pub live_at_block_starts: u64,
    pub mean_live_at_block_starts: f64,
    /// The highest of any block.
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, u32>"))]
    pub pressure: Pressure,
    #[serde(serialize_with = "block_columns")]
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, Vec<u32>>"))]
    pub per_block: Vec<(Region, Liveness)>,
    #[serde(serialize_with = "extended_columns")]
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, Vec<u32>>"))]
    pub per_extended_block: Vec<Region>,
}

impl Shape {
    pub fn of(flow: &Flow, loops: &Loops) -> Result<Self, Unavailable> {
        let (single, extended) = regions(flow, loops);
        let per_block: Vec<_> = single.into_iter().zip(Liveness::of(flow)?).collect();
        let sum = |cell: fn(&(Region, Liveness)) -> u32| per_block.iter().map(|row| u64::from(cell(row))).sum();
        let live_at_block_starts: u64 = sum(|(_, live)| live.at_start);
        Ok(Self {
            blocks: per_block.len() as u64,
            insts: flow.function.raw_inst_count() as u64,
            merged_blocks: merged_blocks(flow),
            extended_blocks: extended.len() as u64,
            dataflow_edges: sum(|(block, _)| block.inner_edges + block.edges_in),
            phis: sum(|(block, _)| block.phis),
            loop_depth: loops.all.iter().map(|found| found.depth).max().unwrap_or(0),
            live_at_block_starts,
            mean_live_at_block_starts: live_at_block_starts as f64 / per_block.len() as f64,
            pressure: per_block.iter().fold(Pressure::default(), |most, (_, live)| most.max(live.pressure)),
            per_block,
            per_extended_block: extended,
        })
    }
}

fn block_columns<S: Serializer>(rows: &[(Region, Liveness)], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    for (position, name) in Region::COLUMNS.into_iter().enumerate() {
        column(&mut map, name, rows.iter().map(|(block, _)| block.cells()[position]))?;
    }
    column(&mut map, "live_at_start", rows.iter().map(|(_, live)| live.at_start))?;
    for ty in Type::ALL.into_iter().filter(|&ty| rows.iter().any(|(_, live)| live.pressure.of(ty) > 0)) {
        column(&mut map, &format!("pressure_{}", ty.name()), rows.iter().map(|(_, live)| live.pressure.of(ty)))?;
    }
    map.end()
}

fn extended_columns<S: Serializer>(rows: &[Region], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    column(&mut map, "first_block", rows.iter().map(|path| path.first_block))?;
    column(&mut map, "blocks", rows.iter().map(|path| path.blocks))?;
    for (position, name) in Region::COLUMNS.into_iter().enumerate() {
        column(&mut map, name, rows.iter().map(|path| path.cells()[position]))?;
    }
    map.end()
}

/// Tables go by columns, since a large module has a million blocks and each row would repeat the keys.
fn column<M: SerializeMap>(map: &mut M, name: &str, cells: impl Iterator<Item = u32>) -> Result<(), M::Error> {
    map.serialize_entry(name, &cells.collect::<Vec<_>>())
}
