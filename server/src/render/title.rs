//! The text of a lens.

use super::run::Ran;
use crate::base::escape::{printable, shorten};
use crate::base::wording::quantity;
use crate::code::Metric;
use crate::compare::{Caveat, Pair};
use crate::language::SourceCounts;
use crate::model::{Function, Provenance, State};

pub const DEFAULT_LENS_COUNTS: [Metric; 4] = [Metric::Blocks, Metric::Insts, Metric::Calls, Metric::AddressOps];
const MAX_NOTE_WIDTH: usize = 80;

/// `provenance` is that of the function's file, and `pair` joins the function with its baseline.
pub fn lens_title(
    function: &Function,
    provenance: Option<&Provenance>,
    shown: &[Metric],
    pair: Option<&Pair>,
    ran: Option<Ran>,
) -> String {
    let mut parts: Vec<String> = Vec::new();
    if let Some(counts) = function.counts() {
        let phrase = |&metric: &Metric| match pair.filter(|pair| pair.old.is_some()).and_then(|pair| pair.delta(metric))
        {
            None | Some(0) => metric.phrase(&counts),
            Some(delta) => format!("{} ({delta:+})", metric.phrase(&counts)),
        };
        parts.extend(shown.iter().map(phrase));
        parts.extend(ran.into_iter().flat_map(Ran::counts));
        parts.extend(notes_on_counts(function, provenance));
    } else {
        parts.push(function.source().map_or_else(|| "no counts".to_owned(), |source| source_counts(&source.counts)));
        parts.extend(ran.into_iter().flat_map(Ran::counts));
        parts.extend(state_note(function.state()));
    }
    parts.extend(pair.and_then(note_on_change));
    parts.extend(ran.into_iter().flat_map(Ran::notes));
    if function.is_stale() {
        parts.push("stale".to_owned());
    }
    parts.join(" · ")
}

pub(super) fn source_counts(counts: &SourceCounts) -> String {
    let branches = if counts.branches == 1 { "1 branch".to_owned() } else { format!("{} branches", counts.branches) };
    let [ops, calls, addresses] =
        [(counts.ops, "op"), (counts.call_exprs, "call expr"), (counts.address_exprs, "address expr")]
            .map(|(count, noun)| quantity(count.into(), noun));
    format!("source: {ops} · {calls} · {branches} · {addresses}")
}

fn notes_on_counts(function: &Function, provenance: Option<&Provenance>) -> impl Iterator<Item = String> {
    let label = |applies: bool, label: &str| applies.then(|| label.to_owned());
    let notes = [
        (function.instances().len() > 1).then(|| quantity(function.instances().len() as u64, "instance")),
        label(function.outcome().has_only_closures(), "closures only"),
        match function.state() {
            State::Inlined { .. } | State::NotEmitted => {
                state_note(function.state()).map(|note| format!("standalone, {note}"))
            }
            State::Merged { .. } => state_note(function.state()),
            _ => None,
        },
        label(provenance.is_some_and(|provenance| provenance.note.is_some()), "approximate"),
        label(provenance.is_some_and(|provenance| provenance.is_by_name), "matched by name"),
    ];
    notes.into_iter().flatten()
}

fn note_on_change(pair: &Pair) -> Option<String> {
    match &pair.caveat {
        Some(Caveat::Unmeasured(_)) => None,
        // The lens has said what it is now.
        Some(Caveat::State { old, .. }) => Some(format!("was {}", old.words())),
        Some(caveat) => Some(plain(&caveat.to_string())),
        None => pair.old.is_none().then(|| "new".to_owned()),
    }
}

fn state_note(state: &State) -> Option<String> {
    let note = match state {
        State::Measured => return None,
        State::Merged { same_as } => format!("merged with {same_as}"),
        State::Inlined { into } => format!("inlined into {}", into.len()),
        State::NotEmitted => "not emitted".to_owned(),
        State::Unbuilt { reason } | State::Failed { reason } => reason.to_string(),
    };
    Some(plain(&note))
}

/// A note may quote the user's text, and VS Code would draw `$(name)` as an icon.
pub(super) fn plain(note: &str) -> String {
    shorten(&printable(note), MAX_NOTE_WIDTH).replace("$(", "$ (")
}
