//! The text of a lens.

mod findings;
mod mir;
mod shared;

pub use shared::Sharer;

use std::fmt::{Display, Write};
use std::ops::Range;

use smallvec::SmallVec;

use super::run::Ran;
use crate::base::escape::{printable, shorten};
use crate::base::wording::quantity;
use crate::code::Metric;
use crate::compare::{Caveat, Pair};
use crate::language::SourceCounts;
use crate::model::{Cause, Function, Provenance};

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
        let mut title = Title::empty();
        let outcome = function.outcome();
        if let Some(counts) = function.counts() {
            let compared = pair.filter(|pair| pair.old.is_some());
            for &metric in shown.counts {
                let delta = compared.and_then(|pair| pair.delta(metric));
                title.say_count(metric.of(&counts), metric.noun_for(&counts), delta);
            }
            title.say(ran.into_iter().flat_map(Ran::counts));
            if shown.findings
                && let Some(totals) = findings::totals_of(function)
            {
                title.say(findings::notes(totals, &findings::changes_of(function, pair)));
            }
            title.say(function.bodies_words());
            title.say((!outcome.requested.is_empty()).then(|| requested_note(outcome.requested.len())));
            title.say(function.state_words().map(|words| plain(&words)));
            title.warn((!outcome.stubbed.is_empty()).then(|| "std stubbed".to_owned()));
            title.warn(provenance.into_iter().flat_map(doubts));
        } else {
            // Numbers on code that the compiler never sees would only look like a measurement.
            if !outcome.cause.as_ref().is_some_and(Cause::is_left_out) {
                title.say([function.source().map_or("no counts".to_owned(), |source| source_counts(&source.counts))]);
            }
            title.say(ran.into_iter().flat_map(Ran::counts));
            title.warn(why_no_counts(function));
        }
        title.warn_of_gaps(!outcome.gaps.is_empty());
        title.say(pair.and_then(note_on_change));
        title.warn(ran.into_iter().flat_map(Ran::notes));
        title.end(&[function], function.is_stale());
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

    fn empty() -> Self {
        Self { text: String::with_capacity(USUAL_TITLE_BYTES), parts: SmallVec::new() }
    }

    fn say_count(&mut self, number: u64, noun: &str, delta: Option<i64>) {
        match delta {
            None | Some(0) => self.say([format_args!("{number} {noun}")]),
            Some(delta) => self.say([format_args!("{number} {noun} ({delta:+})")]),
        }
    }

    fn warn_of_gaps(&mut self, has_gaps: bool) {
        self.warn(has_gaps.then(|| "incomplete".to_owned()));
    }

    /// The last notes of a lens, whose numbers are of these functions.
    fn end(&mut self, functions: &[&Function], is_stale: bool) {
        self.say(functions.first().and_then(|function| function.code()).filter(|code| !code.is_wasm()));
        self.warn(is_stale.then(|| "stale".to_owned()));
        self.warn(functions.iter().any(|function| function.is_preview()).then(|| "preview".to_owned()));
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

fn source_counts(counts: &SourceCounts) -> String {
    let [ops, calls, addresses] =
        [(counts.ops, "op"), (counts.call_exprs, "call expr"), (counts.address_exprs, "address expr")]
            .map(|(count, noun)| quantity(count.into(), noun));
    format!("source: {ops} · {calls} · {} · {addresses}", branches(counts))
}

/// The source counts of a lens, without its short words.
pub(super) fn source_phrases(counts: &SourceCounts) -> [String; 4] {
    let addresses = quantity(counts.address_exprs.into(), "address expression");
    [quantity(counts.ops.into(), "operator"), quantity(counts.call_exprs.into(), "call"), branches(counts), addresses]
}

fn branches(counts: &SourceCounts) -> String {
    if counts.branches == 1 { "1 branch".to_owned() } else { format!("{} branches", counts.branches) }
}

/// For a generic whose counts leave out some instances that the user has asked for.
pub(super) fn requested_note(count: usize) -> String {
    format!("{} not counted", quantity(count as u64, "standalone instance"))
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
        Some(Caveat::State { old, .. }) => Some(old.past_words().to_owned()),
        Some(Caveat::Code(codes)) => Some(format!("was {}", codes.old)),
        Some(caveat) => Some(plain(&caveat.to_string())),
        None => pair.old.is_none().then(|| "new".to_owned()),
    }
}

fn why_no_counts(function: &Function) -> Option<String> {
    match function.state().obstacle() {
        Some(reason) => Some(plain(reason)),
        None => function.state_words().map(|words| plain(&words)),
    }
}

/// A note may quote the user's text, and VS Code would draw `$(name)` as an icon.
pub(super) fn plain(note: &str) -> String {
    shorten(&printable(note), MAX_NOTE_WIDTH).replace("$(", "$ (")
}
