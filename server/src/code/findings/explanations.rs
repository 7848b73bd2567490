//! Joins a compiler's remarks to the loops and calls of a real body.
//!
//! A remark names the place where a loop or a call was written, which may be deep in the library, and not the calls
//! through which it was inlined. The body knows those. So the body leads: each of its loops and calls looks for the
//! remark with its place, and keeps its own line. A remark on code that is not in the body explains nothing.

mod loops;

use super::calls::Site;
use super::chain::quoted;
use super::loops::{SourceLoop, source_loops};
use super::names::Name;
use super::remarks::{CallRemark, Remarks};
use super::step_lines::StepLines;
use super::{Finding, FindingKind, OwnLines, Survey, Target};
use crate::code::Body;
use crate::code::details::Member;
use crate::debuginfo::dwarf::{Declaration, SourceLine, SourceMap};

struct Explainer<'a> {
    member: Member<'a>,
    declaration: &'a Declaration,
    survey: &'a Survey,
    step_lines: StepLines<'a>,
    loops: Vec<SourceLoop>,
    map: SourceMap<'a>,
    /// Of all steps.
    offsets: Vec<u32>,
    remarks: &'a Remarks,
}

/// The loops that are not vectorized and the calls that are not inlined, as far as the remarks give their reasons.
/// Nothing without debug information.
pub fn explain(body: &Body, own: &OwnLines, remarks: &Remarks) -> Option<Vec<Finding>> {
    let member = body.member();
    let survey = body.survey(member.node)?;
    let step_lines = StepLines::new(body, &survey, own);
    let explainer = Explainer {
        member,
        declaration: &member.program.subprogram(member.node)?.declaration,
        loops: source_loops(member, &survey, &step_lines),
        step_lines,
        map: body.source_map()?,
        offsets: survey.steps.iter().map(|step| step.offset).collect(),
        survey: &survey,
        remarks,
    };
    let mut explanations = explainer.explain_loops();
    explanations.extend(explainer.explain_calls());
    Some(explanations)
}

impl Explainer<'_> {
    fn explain_calls(&self) -> Vec<Finding> {
        let written_at = self.map.innermost(&self.offsets, |_| true);
        let mut explanations = Vec::new();
        for call in &self.survey.calls {
            let Target::Function(node) = call.target else { continue };
            let site = Site { caller: self.member, offset: self.offsets[call.step], target: call.target };
            let (callee, inlined) = (self.member.other(node), self.member.inlined_at(site.offset));
            let name = Name::of_symbol(callee.name());
            // What the library calls inside itself is its own affair, and so is the cleaning up that nobody wrote.
            let is_from_library = inlined.last().is_some_and(|caller| caller.is_library);
            let is_cleanup = inlined.iter().chain([&name]).any(|name| name.is_library && name.is_destructor());
            if name.is_library && is_from_library || is_cleanup || site.effect().is_some() {
                continue;
            }
            let Some(remark) = self.remark_on_call(callee, &name, written_at[call.step]) else { continue };
            let subject = if name.is_anonymous() { "a closure".to_owned() } else { quoted(name.short()) };
            explanations.push(Finding {
                kind: FindingKind::NotInlined,
                line: self.step_lines.line_of_call(call.step),
                count: 1,
                message: format!("{subject} is not inlined: {}", remark.reason.words).into(),
                is_routine: remark.reason.is_routine || name.is_library || self.is_written_elsewhere(call.step),
            });
        }
        explanations
    }

    /// Whether a step is of another function of the user's. It has its hint there, and not in each of its callers.
    fn is_written_elsewhere(&self, step: usize) -> bool {
        let own = Name::of_inlined(self.declaration);
        let is_other = |name: &Name| !name.is_library && !name.is_anonymous() && name.path != own.path;
        self.member.inlined_at(self.offsets[step]).iter().any(is_other)
    }

    fn remark_on_call(&self, callee: Member, name: &Name, line: Option<&SourceLine>) -> Option<&CallRemark> {
        let all = &self.remarks.calls;
        let has_body = callee.body_in_graph().is_some();
        let is_of_callee = |remark: &&CallRemark| {
            let named = Name::of_symbol(&remark.callee);
            (named.last() == name.last() || named.is_anonymous() && name.is_anonymous())
                && (has_body || !remark.was_inlined)
        };
        let is_made_here = |remark: &CallRemark| remark.host.as_ref().is_some_and(|host| host.is(self.declaration));
        if let Some(line) = line {
            let from_line = all[all.partition_point(|remark| remark.place.line < line.line)..].iter();
            let on_line = from_line.take_while(|remark| remark.place.line == line.line);
            let fitting = on_line.filter(|remark| remark.place.is(line)).filter(is_of_callee);
            // Of equals this takes the last, which is the compiler's final word.
            let best = fitting.max_by_key(|remark| (is_made_here(remark), !remark.was_inlined));
            if best.is_some() {
                return best;
            }
        }
        // Two calls that the compiler has merged have lost their lines.
        if !has_body {
            return None;
        }
        all.iter().filter(|remark| is_made_here(remark) && !remark.was_inlined).rfind(is_of_callee)
    }
}
