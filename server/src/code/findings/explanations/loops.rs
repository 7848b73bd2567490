//! Finds the remark that belongs to each loop of a body. Where two with different reasons fit equally, it takes neither.

use super::Explainer;
use crate::code::findings::Finding;
use crate::code::findings::loops::SourceLoop;
use crate::code::findings::remarks::{LoopRemark, Reason, RemarkPlace};
use crate::code::findings::step_lines::holds_for_most;

/// `do {` and `loop {` have no instruction. The first line that has one follows within so many.
const MAX_LINES_WITHOUT_CODE: u32 = 2;

/// A remark, and for each loop of the body whether it has code from the remark's places.
struct Candidate<'a> {
    remark: &'a LoopRemark,
    has_place: Vec<bool>,
    has_cause: Vec<bool>,
}

/// How well a remark fits a loop, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    JustAbove,
    Cause,
    Place,
    PlaceAndCause,
    OwnLine,
}

impl Explainer<'_> {
    pub(super) fn explain_loops(&self) -> Vec<Finding> {
        let candidates = self.candidates();
        let mut is_used = vec![false; candidates.len()];
        let (mut explained, mut unmatched) = (Vec::new(), Vec::new());
        for (position, found) in self.loops.iter().enumerate() {
            let line = found.finding(&self.step_lines).line;
            let fits = Vec::from_iter(candidates.iter().map(|remark| self.fit(remark, position, line)));
            let best = fits.iter().flatten().max().copied();
            let fitting =
                Vec::from_iter((0..candidates.len()).filter(|&number| best.is_some() && fits[number] == best));
            for &number in &fitting {
                is_used[number] = true;
            }
            if found.width.is_some() || found.is_recursion {
                continue;
            }
            if fitting.is_empty() {
                unmatched.push(found);
            } else if let Some(reason) = common_reason(fitting.iter().map(|&number| candidates[number].remark)) {
                explained.push(self.with_reason(found, reason));
            }
        }
        // LLVM may place a loop at an instruction that is gone by the end. If as many remarks as loops are left, and
        // they agree, it does not matter which is whose.
        let unused =
            candidates.iter().zip(is_used).filter(|(_, is_used)| !is_used).map(|(candidate, _)| candidate.remark);
        let left = Vec::from_iter(unused.filter(|remark| remark.host.is(self.declaration)));
        if left.len() == unmatched.len()
            && let Some(reason) = common_reason(left.into_iter())
        {
            explained.extend(unmatched.into_iter().map(|found| self.with_reason(found, reason)));
        }
        explained
    }

    fn with_reason(&self, found: &SourceLoop, reason: &Reason) -> Finding {
        let finding = found.finding(&self.step_lines);
        let message = format!("{}: {}", finding.message, reason.words).into();
        let is_written_here = finding.line.is_some_and(|line| self.step_lines.starts_loop(line));
        let is_inlined = !is_written_here && holds_for_most(&found.steps, |step| self.is_written_elsewhere(step));
        Finding { message, is_routine: reason.is_routine || is_inlined, ..finding }
    }

    fn candidates(&self) -> Vec<Candidate<'_>> {
        if self.loops.is_empty() {
            return Vec::new();
        }
        let all = &self.remarks.loops;
        let mut remarks = Vec::from_iter(all.iter().filter(|remark| remark.host.is(self.declaration)));
        // rustc's compile for remarks may have inlined the function everywhere. Its own lines still tell its loops.
        if remarks.is_empty() {
            let lines = || self.loops.iter().flat_map(|found| &found.lines);
            let is_own = |place: &RemarkPlace| self.is_in_own_file(place) && lines().any(|&line| line == place.line);
            remarks
                .extend(all.iter().filter(|remark| is_own(&remark.place) || remark.cause.as_ref().is_some_and(is_own)));
        }
        let mut candidates = Vec::new();
        for remark in remarks {
            let cause = remark.cause.as_ref().filter(|cause| **cause != remark.place);
            let has_place = self.loops_with(Some(&remark.place));
            candidates.push(Candidate { remark, has_place, has_cause: self.loops_with(cause) });
        }
        candidates
    }

    /// For each loop, whether it has code that was written at a place, or inlined there.
    fn loops_with(&self, place: Option<&RemarkPlace>) -> Vec<bool> {
        let steps = self.map.innermost(&self.offsets, |line| place.is_some_and(|place| place.is(line)));
        self.loops.iter().map(|found| found.steps.iter().any(|&step| steps[step].is_some())).collect()
    }

    /// `line` is that of the loop at `position`.
    fn fit(&self, candidate: &Candidate, position: usize, line: Option<u32>) -> Option<Fit> {
        let place = &candidate.remark.place;
        if Some(place.line) == line && self.is_in_own_file(place) {
            return Some(Fit::OwnLine);
        }
        let (has_place, has_cause) = (candidate.has_place[position], candidate.has_cause[position]);
        if has_place && has_cause {
            return Some(Fit::PlaceAndCause);
        }
        if has_place {
            let is_of_another_loop = candidate.has_cause.contains(&true);
            return (!is_of_another_loop).then_some(Fit::Place);
        }
        if candidate.has_place.contains(&true) {
            return None;
        }
        if has_cause {
            return Some(Fit::Cause);
        }
        let first_line = self.loops[position].lines.first()?;
        let is_just_above = (place.line..=place.line + MAX_LINES_WITHOUT_CODE).contains(first_line);
        (is_just_above && self.is_in_own_file(place)).then_some(Fit::JustAbove)
    }

    fn is_in_own_file(&self, place: &RemarkPlace) -> bool {
        self.declaration.file.as_ref().is_some_and(|file| file.ends_with(&place.file))
    }
}

/// `None` if there is no remark, or if they disagree.
fn common_reason<'a>(mut remarks: impl Iterator<Item = &'a LoopRemark>) -> Option<&'a Reason> {
    let first = &remarks.next()?.reason;
    remarks.all(|remark| remark.reason == *first).then_some(first)
}
