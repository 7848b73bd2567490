//! The notes that findings add to a lens, such as `2 bounds checks (-1)` and `vectorized`.

use crate::analysis::finding_totals;
use crate::code::findings::{FindingKind, FindingTotals};
use crate::compare::{FindingChange, Pair};
use crate::model::Function;
use crate::render::finding_change::change_phrase;

/// WebAssembly text shows its calls itself, and gets no notes.
pub(super) fn totals_of(function: &Function) -> Option<FindingTotals> {
    if function.index().is_some() { None } else { finding_totals(function) }
}

pub(super) fn changes_of(function: &Function, pair: Option<&Pair>) -> Vec<FindingChange> {
    // WebAssembly text keeps no findings, and would search its whole module for them at each keystroke.
    let is_compiled = function.instances().iter().all(|instance| instance.source.is_some());
    pair.filter(|pair| is_compiled && pair.old.is_some()).map(Pair::finding_changes).unwrap_or_default()
}

pub(super) fn notes(totals: FindingTotals, changes: &[FindingChange]) -> Vec<String> {
    let mut notes = Vec::new();
    for kind in FindingKind::OF_CALLS {
        match (totals.of(kind), delta_of(kind, changes)) {
            (0, 0..) => {}
            (0, fall) => notes.push(change_phrase(FindingChange::Fewer(kind, fall.unsigned_abs()))),
            (count, 0) => notes.push(kind.phrase(count)),
            (count, delta) => notes.push(format!("{} ({delta:+})", kind.phrase(count))),
        }
    }
    let is_news = changes.iter().any(|change| matches!(change, FindingChange::NowVectorized(_)));
    if totals.of(FindingKind::Vectorized) > 0 && !is_news {
        notes.push("vectorized".to_owned());
    }
    // The frame changes with most edits, so only the hover tells of it.
    for &change in changes {
        if matches!(change, FindingChange::NowVectorized(_) | FindingChange::NoLongerVectorized(_)) {
            notes.push(change_phrase(change));
        }
    }
    notes
}

fn delta_of(wanted: FindingKind, changes: &[FindingChange]) -> i64 {
    let mut delta = 0;
    for &change in changes {
        match change {
            FindingChange::More(kind, count) if kind == wanted => delta += count as i64,
            FindingChange::Fewer(kind, count) if kind == wanted => delta -= count as i64,
            _ => {}
        }
    }
    delta
}
