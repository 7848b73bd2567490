//! The top of a hover: the function's name, its counts, and all that a reader must know to take them rightly.

use super::{Hover, LINE_BREAK, NAMES, name};
use crate::base::escape::{code_span, shorten};
use crate::base::wording::quantity;
use crate::code::Counts;
use crate::model::{Cause, Provenance, State};
use crate::render::PREVIEW_NOTE;
use crate::render::title::{FALLBACK_LABEL, explain_fallback, explain_stubs, source_phrases};

const MAX_HEADING_WIDTH: usize = 100;
const MAX_ERROR_LINES: usize = 6;

impl Hover<'_> {
    pub(super) fn summary(&self) -> String {
        let function = self.function;
        let mut heading = format!("**{}**", code_span(&shorten(&function.name, MAX_HEADING_WIDTH)));
        if let Some(signature) = function.signature() {
            heading += &format!(" {}", code_span(&shorten(&signature, MAX_HEADING_WIDTH)));
        }
        let mut lines = vec![heading];
        lines.extend(self.counts_line());
        lines.extend(self.warnings());
        lines.extend(self.state_line());
        lines.join(LINE_BREAK)
    }

    fn counts_line(&self) -> Option<String> {
        if let Some(counts) = self.function.counts() {
            return Some(spelled_out(&counts));
        }
        let is_left_out = self.function.outcome().cause.as_ref().is_some_and(Cause::is_left_out);
        let source = self.function.source().filter(|_| self.function.mir.is_none() && !is_left_out)?;
        Some(format!("In the source text: {}", source_phrases(&source.counts).join(" · ")))
    }

    /// One for each warning of the lens.
    fn warnings(&self) -> Vec<String> {
        let outcome = self.function.outcome();
        let mut lines = Vec::from_iter(self.why_stale_or_missing());
        lines.extend(self.function.is_preview().then(|| PREVIEW_NOTE.to_owned()));
        for gap in outcome.gaps.iter().take(NAMES.limit) {
            lines.push(format!("**Incomplete:** {}", code_span(gap.lines().next().unwrap_or_default())));
        }
        if outcome.instances.is_empty() {
            return lines;
        }
        if !outcome.stubbed.is_empty() {
            let callees = NAMES.list(&outcome.stubbed, |callee, name| name(callee)).join(", ");
            lines.push(format!("**std stubbed:** {}", explain_stubs(&callees)));
        }
        lines.extend(self.file.provenance.as_deref().into_iter().flat_map(doubts));
        lines
    }

    fn why_stale_or_missing(&self) -> Option<String> {
        let function = self.function;
        let is_waiting = self.awaited.is_some() && matches!(function.state(), State::Unbuilt { .. });
        let own_error = function.state().obstacle().filter(|_| !is_waiting).map(|reason| &**reason);
        let error = self.file.obstacle.as_deref().or(own_error).map(quoted_lines);
        let awaited = self.awaited.unwrap_or_default();
        match error {
            Some(error) if function.is_stale() => {
                Some(format!("**Stale:** these numbers are from before this error: {error}"))
            }
            None if function.is_stale() => {
                Some(format!("**Stale:** the source has changed since it was compiled. {awaited}").trim_end().into())
            }
            Some(error) if function.instances().is_empty() => Some(format!("**No compiled counts:** {error}")),
            None if is_waiting => Some(format!("**No compiled counts yet.** {awaited}")),
            _ => None,
        }
    }

    /// Why it has no code of its own, and what its counts are of then.
    fn state_line(&self) -> Option<String> {
        let outcome = self.function.outcome();
        let sentence = match &outcome.state {
            State::Merged { same_as } => {
                format!("It compiles to the same code as {}, so the compiler kept one copy for both.", name(same_as))
            }
            State::Inlined { into } => {
                format!("Inlined into {}.", NAMES.list(into, |host, name| name(host)).join(", "))
            }
            State::NotEmitted => self.explain_cause(),
            _ if outcome.has_only_closures() => {
                "Its own code was inlined or optimised away, so the counts are only of the closures in it.".to_owned()
            }
            _ => return None,
        };
        if outcome.standalone {
            return Some(format!("{sentence} irlens compiled it on its own for these counts."));
        }
        Some(sentence)
    }

    fn explain_cause(&self) -> String {
        let sentence = match &self.function.outcome().cause {
            Some(cause @ Cause::ConfiguredOut { condition: Some(condition) }) if !cause.is_test_code() => {
                return format!("Not compiled, because {} is false. {}", code_span(condition), self.advice(condition));
            }
            Some(Cause::ConfiguredOut { condition: None }) => {
                "Not compiled, because a `#[cfg]` leaves its module out of this build."
            }
            Some(Cause::ConfiguredOut { .. } | Cause::Test) => {
                "Test code. To measure it, set `cargo.tests = true` in `irlens.toml`."
            }
            Some(Cause::NoInstance) if !self.function.instances().is_empty() => "Your own build has no instance of it.",
            Some(Cause::NoInstance) => {
                "It gets code only when it is used with concrete types, and this build has no such instance. \
                 To get counts, use the code action *Measure an instance*."
            }
            Some(Cause::LeftToCallers) => {
                "It is small or `#[inline]`, so rustc compiles it into each crate that calls it, and not into this library."
            }
            Some(Cause::NoCalls) => "Nothing in this build calls it, or the optimiser has removed every call.",
            None => "This build has no code for it.",
        };
        sentence.to_owned()
    }

    /// How to make a condition true.
    fn advice(&self, condition: &str) -> &'static str {
        if !self.is_rust {
            "To measure it, change `target` or `clang.flags` in `irlens.toml`."
        } else if condition.contains("feature = ") {
            "To measure it, change `cargo.features` or `cargo.default_features` in `irlens.toml`."
        } else {
            "To measure it, change `target` or `cargo.profile` in `irlens.toml`."
        }
    }
}

/// In the order of a lens, whose short words it thereby explains.
fn spelled_out(counts: &Counts) -> String {
    let phrases = [
        quantity(counts.blocks, "basic block"),
        quantity(counts.insts, "instruction"),
        quantity(counts.calls, "call"),
        quantity(counts.address_ops, "address operation"),
        quantity(counts.bytes, "byte"),
    ];
    phrases.join(" · ")
}

/// What the lens's `approximate`, `matched by name` and `native fallback` mean.
pub(super) fn doubts(provenance: &Provenance) -> Vec<String> {
    let mut lines = Vec::from_iter(provenance.note.clone());
    if provenance.is_by_name {
        lines.push(
            "**matched by name:** without DWARF debug information, another function of this name may be taken for it."
                .into(),
        );
    }
    if let Some(reason) = provenance.fallback() {
        lines.push(format!("**{FALLBACK_LABEL}:** {}", explain_fallback(&quoted_lines(reason))));
    }
    lines
}

fn quoted_lines(text: &str) -> String {
    let mut lines = Vec::from_iter(text.lines().take(MAX_ERROR_LINES).map(code_span));
    if text.lines().count() > MAX_ERROR_LINES {
        lines.push("Click the lens for the rest of the message.".to_owned());
    }
    lines.join(LINE_BREAK)
}
