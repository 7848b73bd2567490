//! A function's details as lines of a table and as cells of CSV.

use super::digest::{NameStyle, digest};
use crate::base::escape::shorten;
use crate::code::details::{Details, FullDetails};
use crate::report::FunctionRow;

const NAMES: NameStyle = NameStyle { write: |name| shorten(name, 60).into_owned(), limit: 4 };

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

    /// For CSV, under [`detail_headings`]: sums over the instances, which are empty if one has no details.
    pub(super) fn detail_cells(&self) -> Vec<String> {
        let all: Option<Vec<Details>> =
            self.explanations().map(|(_, explanation)| explanation.details.as_ref().map(FullDetails::own)).collect();
        let Some(all) = all.filter(|all| !all.is_empty()) else {
            let reason = self.explanations().find_map(|(_, explanation)| explanation.details_reason.clone());
            let mut cells = vec![String::new(); detail_headings().len() - 1];
            cells.push(reason.unwrap_or_default());
            return cells;
        };
        let rows: Vec<Vec<u64>> =
            all.iter().map(|details| numbers(Some(details)).map(|(.., count)| count).collect()).collect();
        let sums = (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).sum::<u64>().to_string());
        let shared = all[0].flags().iter().filter(|flag| all.iter().all(|details| details.flags().contains(flag)));
        sums.chain([shared.map(|flag| flag.name()).collect::<Vec<_>>().join(" "), String::new()]).collect()
    }
}

/// As the JSON spells them.
pub(super) fn detail_headings() -> Vec<String> {
    let numbers = numbers(None).map(|(group, key, _)| format!("{group}.{key}"));
    numbers.chain(["flags", "details_reason"].map(str::to_owned)).collect()
}

/// Each with its group and key. Without details, they are all zero.
fn numbers(details: Option<&Details>) -> impl Iterator<Item = (&'static str, &'static str, u64)> {
    let details = details.map(|Details::Wasm(own)| own);
    let (address, calls, ops) = details.map(|own| (own.address, own.calls, own.arithmetic.ops)).unwrap_or_default();
    let ssa = details.map(|own| [own.ssa.blocks, own.ssa.insts, own.ssa.live_at_block_starts]).unwrap_or_default();
    let ssa = ["blocks", "insts", "live_at_block_starts"].into_iter().zip(ssa);
    let group = |group: &'static str| move |(key, count)| (group, key, count);
    let own = address.rows().map(group("address")).chain(calls.rows().map(group("calls")));
    own.chain(ops.rows().map(group("ops"))).chain(ssa.map(group("ssa")))
}
