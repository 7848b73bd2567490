//! A change of a function's findings, in the words of a lens, a hover and a diff.

use crate::base::wording::grouped;
use crate::compare::{FindingChange, Pair};
use crate::model::Function;

pub(super) fn change_phrase(change: FindingChange) -> String {
    match change {
        FindingChange::More(kind, count) => format!("{} added", kind.phrase(count)),
        FindingChange::Fewer(kind, count) => format!("{} gone", kind.phrase(count)),
        FindingChange::NowVectorized(1) => "a loop is now vectorized".to_owned(),
        FindingChange::NowVectorized(count) => format!("{count} loops are now vectorized"),
        FindingChange::NoLongerVectorized(1) => "a loop is no longer vectorized".to_owned(),
        FindingChange::NoLongerVectorized(count) => format!("{count} loops are no longer vectorized"),
        FindingChange::Frame(bytes) => format!("stack frame {} → {} bytes", grouped(bytes.old), grouped(bytes.new)),
    }
}

/// The frame changes with most edits, so only the hover tells of it.
pub(super) fn lens_changes(function: &Function, pair: &Pair) -> Vec<String> {
    // WebAssembly text keeps no findings, and would search its whole module for them at each keystroke.
    if function.instances().iter().any(|instance| instance.source.is_none()) {
        return Vec::new();
    }
    let changes = pair.finding_changes().into_iter();
    changes.filter(|change| !matches!(change, FindingChange::Frame(_))).map(change_phrase).collect()
}
