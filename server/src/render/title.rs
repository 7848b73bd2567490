//! The text of a lens.

mod mir;

use std::fmt::{Display, Write};
use std::ops::Range;

use smallvec::SmallVec;

use super::finding_change::lens_changes;
use super::instances::requested_note;
use super::line_hint::lens_notes;
use super::run::Ran;
use crate::base::escape::{printable, shorten};
use crate::base::wording::quantity;
use crate::code::Metric;
use crate::compare::{Caveat, Pair};
use crate::language::SourceCounts;
use crate::model::{Cause, Function, Outcome, Provenance, State};

pub const DEFAULT_LENS_COUNTS: [Metric; 4] = [Metric::Blocks, Metric::Insts, Metric::Calls, Metric::AddressOps];
pub(super) const FALLBACK_LABEL: &str = "native fallback";
const MAX_NOTE_WIDTH: usize = 80;

/// Where VS Code cuts an inlay hint.
const MAX_HINT_CHARACTERS: usize = 43;

/// Enough for the four counts with their deltas.
const USUAL_TITLE_BYTES: usize = 80;
const SEPARATOR: &str = " · ";

/// What a lens says. Each keystroke makes one for every function, so its parts are written into one string.
pub struct Title {
    text: String,
    parts: SmallVec<[Part; 6]>,
}

/// What the settings choose of a lens.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub counts: &'a [Metric],
    /// Notes such as `2 bounds checks`.
    pub findings: bool,
}

impl Shown<'_> {
    pub const DEFAULT: Self = Self { counts: &DEFAULT_LENS_COUNTS, findings: true };
}

struct Part {
    range: Range<usize>,
    /// It says that the numbers are missing, or cannot be taken at their word.
    is_warning: bool,
}

impl Title {
    /// `provenance` is that of the function's file, and `pair` joins the function with its baseline.
    pub fn new(
        function: &Function,
        provenance: Option<&Provenance>,
        shown: Shown,
        pair: Option<&Pair>,
        ran: Option<Ran>,
    ) -> Self {
        let mut title = Title { text: String::with_capacity(USUAL_TITLE_BYTES), parts: SmallVec::new() };
        if let Some(counts) = function.counts() {
            let compared = pair.filter(|pair| pair.old.is_some());
            for &metric in shown.counts {
                let (number, noun) = (metric.of(&counts), metric.noun_for(&counts));
                match compared.and_then(|pair| pair.delta(metric)) {
                    None | Some(0) => title.say([format_args!("{number} {noun}")]),
                    Some(delta) => title.say([format_args!("{number} {noun} ({delta:+})")]),
                }
            }
            title.say(ran.into_iter().flat_map(Ran::counts));
            if shown.findings {
                title.say(lens_notes(function));
                title.say(compared.into_iter().flat_map(|pair| lens_changes(function, pair)));
            }
            title.say(notes_on_counts(function));
            title.warn((!function.outcome().stubbed.is_empty()).then(|| "std stubbed".to_owned()));
            title.warn(provenance.into_iter().flat_map(doubts));
        } else {
            title.say([function
                .source()
                .map_or_else(|| "no counts".to_owned(), |source| source_counts(&source.counts))]);
            title.say(ran.into_iter().flat_map(Ran::counts));
            title.warn(state_note(function.outcome()));
        }
        title.warn((!function.outcome().gaps.is_empty()).then(|| "incomplete".to_owned()));
        title.say(pair.and_then(note_on_change));
        title.warn(ran.into_iter().flat_map(Ran::notes));
        title.say(function.code().filter(|code| !code.is_wasm()));
        title.warn(function.is_stale().then(|| "stale".to_owned()));
        title.warn(function.is_preview().then(|| "preview".to_owned()));
        title
    }

    pub fn for_lens(self) -> String {
        self.text
    }

    /// An editor may cut off the end of a hint, so the warnings come first, and the gravest, which a lens ends with, leads.
    pub fn for_hint(&self) -> String {
        let warnings = self.parts.iter().rev().filter(|part| part.is_warning);
        let in_order = warnings.chain(self.parts.iter().filter(|part| !part.is_warning));
        Vec::from_iter(in_order.map(|part| &self.text[part.range.clone()])).join(SEPARATOR)
    }

    /// The whole text, for a hint that may not show all of it.
    pub fn for_tooltip(&self) -> Option<String> {
        Some(self.for_hint()).filter(|text| text.chars().count() > MAX_HINT_CHARACTERS)
    }

    fn say(&mut self, texts: impl IntoIterator<Item = impl Display>) {
        for text in texts {
            let range = self.append(text);
            self.parts.push(Part { range, is_warning: false });
        }
    }

    fn warn(&mut self, texts: impl IntoIterator<Item = String>) {
        for text in texts {
            let range = self.append(text);
            self.parts.push(Part { range, is_warning: true });
        }
    }

    fn append(&mut self, text: impl Display) -> Range<usize> {
        if !self.parts.is_empty() {
            self.text.push_str(SEPARATOR);
        }
        let start = self.text.len();
        write!(self.text, "{text}").expect("a string can be written to");
        start..self.text.len()
    }
}

pub(super) fn source_counts(counts: &SourceCounts) -> String {
    let branches = if counts.branches == 1 { "1 branch".to_owned() } else { format!("{} branches", counts.branches) };
    let [ops, calls, addresses] =
        [(counts.ops, "op"), (counts.call_exprs, "call expr"), (counts.address_exprs, "address expr")]
            .map(|(count, noun)| quantity(count.into(), noun));
    format!("source: {ops} · {calls} · {branches} · {addresses}")
}

fn notes_on_counts(function: &Function) -> Vec<String> {
    let mut notes = Vec::new();
    if function.instances().len() > 1 {
        notes.push(quantity(function.instances().len() as u64, "instance"));
    }
    if function.outcome().has_only_closures() {
        notes.push("closures only".to_owned());
    }
    let outcome = function.outcome();
    notes.extend((!outcome.requested.is_empty()).then(|| requested_note(outcome.requested.len())));
    match &outcome.state {
        _ if outcome.cause == Some(Cause::NoInstance) => notes.push("standalone".to_owned()),
        state if state.is_bodiless() => notes.extend(state_note(outcome).map(|note| format!("standalone, {note}"))),
        State::Merged { .. } => notes.extend(state_note(outcome)),
        _ => {}
    }
    notes
}

fn doubts(provenance: &Provenance) -> Vec<String> {
    let mut doubts = Vec::new();
    if provenance.note.is_some() {
        doubts.push("approximate".to_owned());
    }
    if provenance.is_by_name {
        doubts.push("matched by name".to_owned());
    }
    if provenance.fallback().is_some() {
        doubts.push(FALLBACK_LABEL.to_owned());
    }
    doubts
}

/// What [`FALLBACK_LABEL`] means.
pub(super) fn explain_fallback(reason: &str) -> String {
    format!("no target is named, and WebAssembly gave no numbers: {reason}")
}

/// What the label `std stubbed` means, for a list of callees.
pub(super) fn explain_stubs(callees: &str) -> String {
    format!(
        "this target has only stubs for {callees}, so code that depends on them can be optimised away. \
         The `cargo.target` wasm32-wasip1 has real arguments, variables, files and clocks."
    )
}

fn note_on_change(pair: &Pair) -> Option<String> {
    match &pair.caveat {
        Some(Caveat::Unmeasured(_) | Caveat::NowIncomplete) => None,
        Some(Caveat::WasIncomplete) => Some("was incomplete".to_owned()),
        // The lens has said what it is now.
        Some(Caveat::State { old, .. }) => Some(format!("was {}", old.words())),
        Some(Caveat::Code(codes)) => Some(format!("was {}", codes.old)),
        Some(caveat) => Some(plain(&caveat.to_string())),
        None => pair.old.is_none().then(|| "new".to_owned()),
    }
}

fn state_note(outcome: &Outcome) -> Option<String> {
    let note = match &outcome.state {
        State::Measured => return None,
        State::Merged { same_as } => format!("merged with {same_as}"),
        State::Inlined { into } => format!("inlined into {}", into.len()),
        State::NotEmitted => outcome.cause.as_ref().map_or_else(|| "not emitted".to_owned(), Cause::words),
        State::Unbuilt { reason } | State::Failed { reason } => reason.to_string(),
    };
    Some(plain(&note))
}

/// A note may quote the user's text, and VS Code would draw `$(name)` as an icon.
pub(super) fn plain(note: &str) -> String {
    shorten(&printable(note), MAX_NOTE_WIDTH).replace("$(", "$ (")
}
