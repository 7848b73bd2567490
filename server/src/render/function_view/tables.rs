//! An instance's summary and tables as lines of text.

use super::wasm_tables;
use crate::base::wording::quantity;
use crate::code::details::{Details, FullDetails, Relations};
use crate::code::machine;
use crate::render::digest::{NameStyle, digest, sentence};
use crate::render::grid::{Tally, grid, kinds_grid, row};

const NAMES: NameStyle = NameStyle { write: str::to_owned, limit: 8 };

pub fn summary(full: &FullDetails) -> Vec<String> {
    let mut lines: Vec<String> =
        digest(&full.own(), NAMES).iter().map(|(label, text)| format!("{label}: {text}")).collect();
    lines.extend(relation_lines(full.relations()));
    if let FullDetails::Wasm(full) = full {
        lines.extend(wasm_tables::specializations(full));
    }
    lines
}

/// Whom it calls, and who calls it.
pub fn calls(full: &FullDetails) -> Vec<String> {
    let relations = full.relations();
    let callers = relations.callers.iter().map(|caller| (caller.sites.into(), caller.name.to_string()));
    let title = if relations.call_graph_limit.is_some() { "Callers, as far as known" } else { "Callers" };
    let mut lines = Vec::new();
    for table in [callees(&full.own()), names_grid(title, callers)] {
        // The first line is the title.
        let more = table.len().saturating_sub(1 + NAMES.limit);
        lines.extend(table.into_iter().take(1 + NAMES.limit));
        lines.extend((more > 0).then(|| format!("        and {more} more")));
    }
    let indirect = full.own().indirect_calls();
    if indirect > 0 {
        lines.push(format!("It makes {} through a pointer.", quantity(indirect, "call")));
    }
    lines
}

/// A table that would be empty has no lines.
pub fn all(full: &FullDetails) -> Vec<Vec<String>> {
    let details = full.own();
    let callers = full.relations().callers.iter().map(|caller| (caller.sites.into(), caller.name.to_string()));
    let mut tables =
        vec![kinds_grid(details.opcodes()), callees(&details), names_grid("Callers", callers), inlined_calls(&details)];
    match full {
        FullDetails::Wasm(full) => tables.extend(wasm_tables::all(full)),
        FullDetails::Machine(full) => tables.extend(machine_tables(&full.own)),
    }
    tables
}

fn machine_tables(details: &machine::details::Details) -> [Vec<String>; 3] {
    let loops = details.loops.iter().map(|found| {
        let irreducible = if found.irreducible { ", irreducible" } else { "" };
        let name = format!("  at block{}, depth {}{irreducible}", found.header, found.depth);
        row(name, [found.blocks, found.cost.insts, found.cost.calls, found.cost.address_ops])
    });
    [
        Tally::new("calls", "Calls", details.calls.rows()).grid(),
        if details.loops.is_empty() {
            Vec::new()
        } else {
            grid(&["Loops", "blocks", "insts", "calls", "addr ops"], loops)
        },
        vec![sentence(details.ssa_reason)],
    ]
}

fn relation_lines(relations: &Relations) -> Vec<String> {
    let callers = NAMES.list(&relations.callers, |caller, _| format!("{} ×{}", caller.name, caller.sites));
    let mut lines =
        vec![format!("Callers: {}", if callers.is_empty() { "none direct".to_owned() } else { callers.join(", ") })];
    lines.push(match &relations.path {
        Some(path) => {
            let mut names: Vec<&str> = path.functions.iter().map(|name| &**name).collect();
            if names.len() < path.length {
                names.insert(1, "…");
            }
            format!("Shortest path from {}: {}", path.root.phrase(), names.join(" → "))
        }
        None if relations.call_graph_limit.is_some() => "No path to it is known.".to_owned(),
        None => "No export, table or start function leads to it.".to_owned(),
    });
    let retained =
        |bytes| format!("Retains {}: its body, and the code and data that only it needs.", quantity(bytes, "byte"));
    lines.extend(relations.retained_bytes.map(retained));
    lines.extend(relations.call_graph_limit.map(|limit| format!("The call graph is partial: {limit}.")));
    if let Some(hosts) = relations.inlined_into.as_ref().filter(|hosts| !hosts.is_empty()) {
        lines.push(format!("Also inlined into: {}", NAMES.list(hosts, |host, name| name(host)).join(", ")));
    }
    lines
}

fn callees(details: &Details) -> Vec<String> {
    let rows = details.callees().iter().map(|callee| {
        let mut notes = Vec::from_iter(callee.imported.then_some("import"));
        notes.extend(callee.mark.map(|mark| mark.name()));
        let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
        (callee.sites.into(), format!("{}{notes}", callee.name))
    });
    names_grid("Callees", rows)
}

fn inlined_calls(details: &Details) -> Vec<String> {
    let callees = details.inlining().into_iter().flat_map(|inlining| &inlining.callees);
    let rows = callees.map(|callee| (callee.sites, format!("{} ({})", callee.name, quantity(callee.insts, "inst"))));
    names_grid("Inlined calls, a lower bound", rows)
}

/// Names come last, since they can be of any length.
fn names_grid(title: &str, rows: impl Iterator<Item = (u64, String)>) -> Vec<String> {
    let rows: Vec<String> = rows.map(|(sites, name)| format!("{sites:>5} × {name}")).collect();
    (!rows.is_empty()).then(|| title.to_owned()).into_iter().chain(rows).collect()
}
