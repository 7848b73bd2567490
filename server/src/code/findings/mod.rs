//! Findings: bounds checks, panics, allocations and loops, each on a line of its function. `docs/findings.md` is
//! their manual.
//!
//! A kind of code describes a body in a [`Survey`], and nothing else here knows a kind. `runtime` knows the
//! libraries' functions by name, `calls` says what one call does, and `chain` through which names. `loops` judges the
//! loops, and `step_lines` finds the lines. `closures` finds the function's code inside the library's. `trails` and
//! `stack` follow the calls through the whole program, and so are only made on demand. `explanations` joins a
//! compiler's `remarks` to the loops and the calls.

mod calls;
mod chain;
mod closures;
mod explanations;
mod kind;
mod loops;
mod names;
pub mod remarks;
mod runtime;
mod stack;
mod step_lines;
mod survey;
mod trails;

pub use calls::Memo;
pub use closures::Searched;
pub use explanations::explain;
pub use kind::{FindingKind, FindingTotals};
pub use loops::{Lane, LoopWork, Width, Work};
pub use stack::DeepestChain;
pub use step_lines::OwnLines;
pub use survey::{Call, FrameSize, InnerLoop, Step, Survey, Target, Way};
pub use trails::{Gaps, Search, Trails};

use std::sync::Arc;

use serde::Serialize;

use self::loops::source_loops;
use self::runtime::Effect;
use self::step_lines::StepLines;
use super::{Body, FunctionName};
use crate::base::panics::contain;

/// What a body shows, or the sum of what the bodies of a function show.
#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Findings {
    /// By line. There is one for each kind on a line.
    #[serde(rename = "findings")]
    pub items: Vec<Finding>,
    /// Ascending. Empty for a binary without debug information.
    pub lines: Vec<LineCost>,
    /// The size of the frame, and of several instances the largest. Null if that is not known.
    pub stack_bytes: Option<u64>,
    /// The frame grows beyond `stack_bytes` by an amount that only a run knows, as with `alloca`.
    #[serde(rename = "stack_dynamic", skip_serializing_if = "std::ops::Not::not")]
    pub stack_is_dynamic: bool,
    /// It calls functions that have no names, so bounds checks count as panics, and allocations are missed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unnamed_callees: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Finding {
    pub kind: FindingKind,
    /// In the function's own file, counted from 1. Null without debug information.
    pub line: Option<u32>,
    /// Of call sites or of loops. Several checks can share one call, so that is a lower bound for the checks.
    pub count: u32,
    /// One line, in which names are Markdown code spans.
    pub message: Arc<str>,
    /// Nobody would have expected otherwise, so it is not worth a hint on its line.
    #[serde(skip)]
    pub is_routine: bool,
}

/// What one line was compiled to, with all that was inlined there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "CostOfLine"))]
pub struct LineCost {
    pub line: u32,
    pub insts: u64,
    pub bytes: u64,
}

/// Between the messages of findings that share a kind and a line.
const SEPARATOR: &str = "; ";
const MAX_MESSAGES_OF_LINE: usize = 3;

impl Findings {
    /// The first call for a program walks its call graph and its line table. Nothing only if irlens has a bug.
    pub fn of(body: &Body, own: &OwnLines) -> Option<Self> {
        contain(|| Self::find(body, own)).ok().flatten()
    }

    /// Like [`Self::of`], with the findings of the function's closures that the library has inlined.
    pub fn with_closures<'p>(body: &'p Body, own: &OwnLines, searched: &mut Searched<'p>) -> Option<Self> {
        let mut findings = Self::of(body, own)?;
        findings.items.extend(contain(|| searched.findings_below(body, own)).ok()?);
        findings.merge_lines();
        // The server keeps them.
        findings.items.shrink_to_fit();
        Some(findings)
    }

    fn find(body: &Body, own: &OwnLines) -> Option<Self> {
        let member = body.member();
        let survey = body.survey(member.node)?;
        let step_lines = StepLines::new(body, &survey, own);
        let mut findings = Self {
            items: source_loops(member, &survey, &step_lines).iter().map(|found| found.finding(&step_lines)).collect(),
            lines: step_lines.costs(body.counts().bytes),
            // A cold part is in the size of its function's frame already.
            stack_bytes: if survey.frame.is_shared { Some(0) } else { survey.frame.bytes },
            stack_is_dynamic: survey.frame.is_dynamic && !survey.frame.is_shared,
            unnamed_callees: false,
        };
        for call in &survey.calls {
            if let Target::Function(node) = call.target {
                findings.unnamed_callees |= FunctionName::index_in(member.other(node).name()).is_some();
            }
            let site = calls::Site { caller: member, offset: survey.steps[call.step].offset, target: call.target };
            if let Some(finding) = site.finding() {
                findings.items.push(Finding { line: step_lines.line_of_call(call.step), ..finding });
            }
        }
        findings.merge_lines();
        Some(findings)
    }

    pub fn totals(&self) -> FindingTotals {
        let mut totals = FindingTotals::of_frame(self.stack_bytes, self.stack_is_dynamic);
        totals.has_unnamed_callees = self.unnamed_callees;
        for finding in &self.items {
            totals.count(finding.kind, finding.count.into());
        }
        totals
    }

    /// Adds those of another instance. [`Self::merge_lines`] must follow.
    pub fn add(&mut self, mut other: Self) {
        self.items.append(&mut other.items);
        self.lines.append(&mut other.lines);
        self.stack_bytes = self.stack_bytes.zip(other.stack_bytes).map(|(own, other)| own.max(other));
        self.stack_is_dynamic |= other.stack_is_dynamic;
        self.unnamed_callees |= other.unnamed_callees;
    }

    /// Sorts both lists, and joins the entries that share a line.
    pub fn merge_lines(&mut self) {
        self.items.sort_by_key(|finding| (finding.line, finding.kind));
        self.items.dedup_by(|next, kept| {
            let is_same = (next.line, next.kind) == (kept.line, kept.kind);
            if is_same {
                kept.absorb(next);
            }
            is_same
        });
        self.lines.sort_by_key(|cost| cost.line);
        self.lines.dedup_by(|next, kept| {
            if next.line == kept.line {
                kept.insts += next.insts;
                kept.bytes += next.bytes;
            }
            next.line == kept.line
        });
    }
}

impl Finding {
    /// Without its line. `names` are those of the functions that lead to the effect.
    fn of_call(effect: Effect, names: &str) -> Self {
        let (before, after) = effect.words();
        let is_routine = matches!(effect, Effect::OutOfMemory | Effect::SmashedStack);
        let message = format!("{before} through {names}{after}").into();
        Self { kind: effect.kind(), line: None, count: 1, message, is_routine }
    }

    fn absorb(&mut self, other: &Self) {
        self.count += other.count;
        self.is_routine &= other.is_routine;
        if self.message.contains(&*other.message) {
            return;
        }
        if self.message.matches(SEPARATOR).count() + 1 < MAX_MESSAGES_OF_LINE {
            self.message = format!("{}{SEPARATOR}{}", self.message, other.message).into();
        } else if !self.message.ends_with('…') {
            self.message = format!("{}{SEPARATOR}…", self.message).into();
        }
    }
}
