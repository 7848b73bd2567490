//! The calls that a function's closures make where they are inlined into a library function that it calls.
//!
//! With `sort_by_key(|i| keys[i])`, the bounds check is in the bodies that sort, and the closure has no body of its
//! own. The check is still the function's: its author wrote it, on one of its lines.

use rustc_hash::FxHashSet;

use super::calls::Site;
use super::chain::quoted;
use super::names::Name;
use super::step_lines::StepLines;
use super::{Finding, OwnLines};
use crate::code::Body;
use crate::code::details::Member;
use crate::debuginfo::dwarf::Declaration;

/// The library functions that have been searched for one function. Its instances share this, so that a body which
/// several of them reach counts once.
pub struct Searched<'p>(FxHashSet<Member<'p>>);

impl<'p> Searched<'p> {
    /// The function's own bodies need no search, whatever their names.
    pub fn new(own: &'p [Body]) -> Self {
        Self(own.iter().map(|body| body.member()).collect())
    }

    /// The findings on `own` lines in the library functions that `body` reaches without leaving the library.
    pub(super) fn findings_below(&mut self, body: &'p Body, own: &OwnLines) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut pending = vec![body.member()];
        while let Some(caller) = pending.pop() {
            let Some(calls) = caller.body_in_graph() else { continue };
            // The references are its cold part, and the functions that it passes on by their addresses.
            for node in calls.callees.iter().map(|callee| callee.node).chain(calls.references.iter().copied()) {
                let callee = caller.other(node);
                if callee.body_in_graph().is_some() && callee.is_library() && self.0.insert(callee) {
                    pending.push(callee);
                    findings.extend(findings_in(callee, body, own).unwrap_or_default());
                }
            }
        }
        findings
    }
}

/// `host` is a library function in the program of `body`.
fn findings_in(host: Member, body: &Body, own: &OwnLines) -> Option<Vec<Finding>> {
    let inlined = &host.program.subprogram(host.node)?.inlined;
    if !inlined.iter().any(|call| is_users_closure(&call.declaration)) {
        return None;
    }
    let survey = body.survey(host.node)?;
    let step_lines = StepLines::in_library(&host.program.source_map(host.node)?, &survey, own);
    let mut findings = Vec::new();
    for call in &survey.calls {
        let Some(line) = step_lines.own_line_of_call(call.step) else { continue };
        let site = Site { caller: host, offset: survey.steps[call.step].offset, target: call.target };
        if let Some(effect) = site.effect() {
            // The functions that were inlined around the call are the library's, and would tell the reader nothing.
            let finding = Finding::of_call(effect, &quoted(site.callee_name()));
            let message = format!("{}, where the closure is inlined into the library", finding.message).into();
            findings.push(Finding { line: Some(line), message, ..finding });
        }
    }
    Some(findings)
}

fn is_users_closure(declaration: &Declaration) -> bool {
    // Making a `Name` is too slow for each of thousands of inlined calls.
    let is_closure = |name: &String| name.starts_with('{') || name.starts_with("operator()");
    declaration.name.as_ref().is_some_and(is_closure) && !Name::of_inlined(declaration).is_library
}
