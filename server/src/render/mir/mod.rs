//! MIR as users see it, apart from its lens and its listing: in a hover, beside a report, and as rustc's table.

mod report;
mod stats;

pub use report::MirTable;
pub use stats::MirStats;

use super::grid::{grid, row};
use crate::base::escape::code_span;
use crate::base::wording::quantity;
use crate::code::mir::{self, FamilyRows};
use crate::compare::Pair;
use crate::model::{FileAnalysis, Function, MirStatus};

/// The title of the code action that opens a function's MIR.
pub const SHOW_MIR: &str = "Show MIR";

/// Markdown for the hover of a Rust function that has no compiled counts, or none that speak for it. `change` is
/// its pair with a baseline, and that baseline's name.
pub fn mir_paragraph(function: &Function, file: &FileAnalysis, change: Option<(&Pair, &str)>) -> Option<String> {
    let Some(mir) = function.mir_for_lens() else {
        let MirStatus::Failed { message } = &file.mir else { return None };
        let error = code_span(message.lines().next().unwrap_or_default());
        return function.instances().is_empty().then(|| format!("**No MIR** (rustc's intermediate code): {error}"));
    };
    let mut lines = vec![format!("**MIR:** {}{}", counts_phrase(mir.tally()), if mir.stale { " · stale" } else { "" })];
    if let Some((pair, since)) = change {
        let mut changes = Vec::new();
        for metric in mir::Counts::METRICS {
            changes.extend(pair.mir_delta(metric).filter(|&by| by != 0).map(|by| metric.change_phrase(by)));
        }
        lines.extend(
            (!changes.is_empty()).then(|| format!("Since {}: {}", super::delta::escaped(since), changes.join(", "))),
        );
    }
    lines.extend(notes(mir.tally()));
    if mir.replaces_stub {
        lines.push("Its compiled code only makes the future. The body is compiled where that is awaited.".to_owned());
    }
    lines.push(
        "MIR is rustc's intermediate code. Its counts cannot be compared with those of compiled code.".to_owned(),
    );
    Some(lines.join("  \n"))
}

/// Such as `5 blocks · 9 insts · 1 call · 0 addr ops`.
pub(super) fn counts_phrase(tally: &mir::Tally) -> String {
    let numbers = mir::Counts::METRICS.into_iter().zip(tally.counts.numbers());
    Vec::from_iter(numbers.map(|(metric, number)| quantity(number, metric.singular()))).join(" · ")
}

/// Sentences on what the counts hold.
pub(super) fn notes(tally: &mir::Tally) -> Vec<String> {
    let mut notes = Vec::new();
    if tally.cleanup_blocks > 0 {
        notes.push(format!(
            "Cleanup, which runs only while a panic unwinds: {}.",
            quantity(tally.cleanup_blocks, "block")
        ));
    }
    if tally.unknown() > 0 {
        notes.push(format!("Not recognised, and counted as `Other`: {}.", quantity(tally.unknown(), "node")));
    }
    notes
}

/// Each kind under its family, with its share of that family.
pub(super) fn kinds_grid(tally: &mir::Tally) -> Vec<String> {
    let mut lines = Vec::new();
    for FamilyRows { name, count: whole, rows } in tally.families() {
        lines.push(row(name, [whole.to_string(), String::new()]));
        for (name, count) in rows {
            let share = format!("{:.1}%", 100.0 * count as f64 / whole as f64);
            lines.push(row(format!("  {name}"), [count.to_string(), share]));
        }
    }
    grid(&["Kinds", "count", "share"], lines)
}
