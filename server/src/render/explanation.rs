//! A function's details as lines of a table and as cells of CSV.

use indexmap::IndexMap;

use super::digest::{NameStyle, digest};
use crate::base::escape::shorten;
use crate::code::details::{Details, FullDetails};
use crate::code::wasm;
use crate::report::FunctionRow;

const NAMES: NameStyle = NameStyle { write: |name| shorten(name, 60).into_owned(), limit: 4 };
const FRAME_BYTES: &str = "frame.bytes";

/// The columns that `--details` adds to CSV.
pub(super) struct DetailColumns {
    /// As the JSON spells them.
    pub headings: Vec<String>,
}

/// By heading.
type Numbers = IndexMap<String, u64>;

impl FunctionRow {
    /// For the table and Markdown. The names in them are not escaped yet.
    pub(super) fn detail_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, explanation) in self.explanations() {
            let indent = if name.is_some() { "  " } else { "" };
            lines.extend(name.map(|name| name.to_string()));
            let said = explanation.details.iter().flat_map(|details| digest(&details.own(), NAMES));
            lines.extend(said.map(|(label, text)| format!("{indent}{label}: {text}")));
            lines
                .extend(explanation.details_reason.iter().map(|reason| format!("{indent}No details, since {reason}.")));
        }
        lines
    }

    /// For CSV, under `columns`: sums over the instances, which are empty if one has no details.
    pub(super) fn detail_cells(&self, columns: &DetailColumns) -> Vec<String> {
        let all: Option<Vec<Details>> =
            self.explanations().map(|(_, explanation)| explanation.details.as_ref().map(FullDetails::own)).collect();
        let Some(all) = all.filter(|all| !all.is_empty()) else {
            let reason = self.explanations().find_map(|(_, explanation)| explanation.details_reason.clone());
            let cell = |heading: &String| reason.clone().filter(|_| heading == "details_reason").unwrap_or_default();
            return columns.headings.iter().map(cell).collect();
        };
        let numbers: Vec<Numbers> = all.iter().map(numbers_of).collect();
        let shared = all[0].flags().iter().filter(|flag| all.iter().all(|details| details.flags().contains(flag)));
        let flags = shared.map(|flag| flag.name()).collect::<Vec<_>>().join(" ");
        let cell = |heading: &String| {
            let counts: Option<Vec<u64>> = numbers.iter().map(|numbers| numbers.get(heading).copied()).collect();
            match (heading.as_str(), counts) {
                ("flags", _) => flags.clone(),
                (_, None) => String::new(),
                // Instances do not run at the same time.
                (FRAME_BYTES, Some(counts)) => counts.iter().max().unwrap_or(&0).to_string(),
                (_, Some(counts)) => counts.iter().sum::<u64>().to_string(),
            }
        };
        columns.headings.iter().map(cell).collect()
    }
}

impl DetailColumns {
    /// Those that only machine code has come last, since scripts rely on the places of WebAssembly's.
    pub fn new(with_machine_code: bool) -> Self {
        let mut headings = Vec::from_iter(wasm_numbers(None).into_keys());
        headings.extend(["flags", "details_reason"].map(str::to_owned));
        if with_machine_code {
            let more =
                ["calls.tail", FRAME_BYTES, "frame.loads", "frame.stores", "memory.loads", "memory.stores", "loops"];
            headings.extend(more.map(str::to_owned));
        }
        Self { headings }
    }
}

fn numbers_of(details: &Details) -> Numbers {
    let own = match details {
        Details::Wasm(own) => return wasm_numbers(Some(own)),
        Details::Machine(own) => own,
    };
    let mut numbers = Numbers::from([("loops".to_owned(), own.loops.len() as u64)]);
    numbers.extend(group("calls", own.calls.rows()));
    numbers.extend(group("frame", own.frame.accesses.rows()));
    numbers.extend(group("memory", own.memory.rows()));
    // A cold part is in the size of its function's frame already.
    numbers.extend(own.frame.bytes.or(own.frame.shared.then_some(0)).map(|bytes| (FRAME_BYTES.to_owned(), bytes)));
    numbers
}

/// Without details, they are all zero.
fn wasm_numbers(details: Option<&wasm::details::Details>) -> Numbers {
    let (address, calls, ops) = details.map(|own| (own.address, own.calls, own.arithmetic.ops)).unwrap_or_default();
    let ssa = details.map(|own| [own.ssa.blocks, own.ssa.insts, own.ssa.live_at_block_starts]).unwrap_or_default();
    let mut numbers = Numbers::from_iter(group("address", address.rows()));
    numbers.extend(group("calls", calls.rows()));
    numbers.extend(group("ops", ops.rows()));
    numbers.extend(group("ssa", ["blocks", "insts", "live_at_block_starts"].into_iter().zip(ssa)));
    numbers
}

fn group(group: &str, rows: impl Iterator<Item = (&'static str, u64)>) -> impl Iterator<Item = (String, u64)> {
    rows.map(move |(key, count)| (format!("{group}.{key}"), count))
}
