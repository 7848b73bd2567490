//! The tables that only WebAssembly has, as lines of text.

use std::collections::BTreeMap;

use crate::base::wording::quantity;
use crate::code::wasm::count::Ops;
use crate::code::wasm::details::{Details, FullDetails, Region};
use crate::code::wasm::ssa::Type;
use crate::render::grid::{Tally, grid, row};

/// A table that would be empty has no lines.
pub fn all(full: &FullDetails) -> Vec<Vec<String>> {
    let details = &*full.own;
    let address = &details.address;
    let ops = [("pure ops", address.pure), ("mixed ops", address.mixed), ("folded offsets", address.folded_offsets)];
    let mut tables = vec![
        Tally::new("calls", "Calls", details.calls.rows()).grid(),
        Tally::new("address", "Addresses (the classes are a heuristic)", ops.into_iter().chain(address.classes()))
            .grid(),
        arithmetic(full),
    ];
    tables.extend(Tally::of_tables(&details.tables).iter().map(Tally::grid));
    tables.extend([shape(details), optimized(full), blocks(details), extended_blocks(details)]);
    tables
}

/// Nothing unless weval has specialised the function.
pub fn specializations(full: &FullDetails) -> Option<String> {
    let made = full.specialized?;
    let [times, blocks, insts] = [(made.functions, "time"), (made.blocks, "block"), (made.insts, "inst")]
        .map(|(count, noun)| quantity(count, noun));
    Some(format!("Specialised by weval {times}: {blocks}, {insts}. Measure the generic function on weval's input."))
}

fn arithmetic(full: &FullDetails) -> Vec<String> {
    let own = &full.own.arithmetic;
    let numbers = |ops: &Ops| ops.rows().map(|(_, count)| count);
    let incomplete = if full.ops_with_callees.complete { "" } else { " (incomplete)" };
    let mut rows = vec![
        row("  all", numbers(&own.ops)),
        row("  net of addresses and loop control", numbers(&own.net_ops)),
        row(format!("  with direct callees{incomplete}"), numbers(&full.ops_with_callees.ops)),
    ];
    for found in &own.loops {
        let name =
            format!("  loop at block{}, depth {}, {}", found.header, found.depth, quantity(found.blocks, "block"));
        rows.extend([row(name, numbers(&found.ops)), row("    net", numbers(&found.net_ops))]);
    }
    grid(&["Arithmetic"].into_iter().chain(own.ops.rows().map(|(name, _)| name)).collect::<Vec<_>>(), rows)
}

fn shape(details: &Details) -> Vec<String> {
    let (ssa, moves, ready) = (&details.ssa, &details.moves, &details.ready);
    let by_length = |lengths: &BTreeMap<u64, u64>| {
        listed(lengths.iter().map(|(length, count)| format!("{count} of length {length}")))
    };
    let steps = ready
        .histogram
        .iter()
        .filter(|(_, steps)| **steps > 0)
        .map(|(ready, steps)| format!("{ready} at {}", quantity(*steps, "step")));
    let pressure = types_in_use(details).into_iter().map(|ty| format!("{} {}", ssa.pressure.of(ty), ty.name()));
    vec![
        format!("SSA form: {}, {}", quantity(ssa.blocks, "block"), quantity(ssa.insts, "inst")),
        format!("  blocks once chains are merged: {}; extended blocks: {}", ssa.merged_blocks, ssa.extended_blocks),
        format!("  data-flow edges: {}; phis: {}; selects: {}", ssa.dataflow_edges, ssa.phis, details.tables.selects),
        format!(
            "  live values at block starts: {} ({:.2} per block)",
            ssa.live_at_block_starts, ssa.mean_live_at_block_starts
        ),
        format!("  most values live at once, which are not machine registers: {}", listed(pressure)),
        format!(
            "  ready insts, capped at 5: {}{}",
            listed(steps),
            ready.mean.map(|mean| format!("; mean {mean:.2}")).unwrap_or_default()
        ),
        format!("  moves: {} on {}, {} real", moves.size, quantity(moves.edges, "edge"), moves.real_size),
        format!("  chains of moves: {}; cycles: {}", by_length(&moves.chains), by_length(&moves.cycles)),
    ]
}

fn optimized(full: &FullDetails) -> Vec<String> {
    let Some(optimized) = &full.optimize else {
        return full
            .optimize_reason
            .iter()
            .map(|reason| format!("It was not optimised once more, since {reason}."))
            .collect();
    };
    let changes = optimized.opcodes.iter().chain([(&"all insts", &optimized.total)]);
    let rows = changes.map(|(name, change)| row(format!("  {name}"), [change.before, change.after]));
    grid(&["Optimised once more", "before", "after"], rows)
}

fn blocks(details: &Details) -> Vec<String> {
    let types = types_in_use(details);
    let pressures: Vec<String> = types.iter().map(|ty| format!("pressure_{}", ty.name())).collect();
    let headings = ["Blocks"]
        .into_iter()
        .chain(Region::COLUMNS)
        .chain(["live_at_start"])
        .chain(pressures.iter().map(String::as_str));
    let rows = details.ssa.per_block.iter().map(|(block, live)| {
        let pressure = types.iter().map(|&ty| live.pressure.of(ty));
        row(format!("  {}", block.first_block), block.cells().into_iter().chain([live.at_start]).chain(pressure))
    });
    grid(&headings.collect::<Vec<_>>(), rows)
}

fn extended_blocks(details: &Details) -> Vec<String> {
    let cells =
        |path: &Region| row(format!("  from {}", path.first_block), [path.blocks].into_iter().chain(path.cells()));
    grid(
        &[&["Extended blocks", "blocks"], &Region::COLUMNS[..]].concat(),
        details.ssa.per_extended_block.iter().map(cells),
    )
}

fn types_in_use(details: &Details) -> Vec<Type> {
    Type::ALL.into_iter().filter(|&ty| details.ssa.pressure.of(ty) > 0).collect()
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.reduce(|list, item| format!("{list}, {item}")).unwrap_or_else(|| "none".to_owned())
}
