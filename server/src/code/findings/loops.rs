//! Whether a loop is vectorized, from its own instructions, and which loops of a body are one loop of the source.
//!
//! A compiler makes several loops of one: a vector loop, a scalar one for the remainder, and copies for special
//! cases. They share their lines, and are reported once.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::step_lines::StepLines;
use super::{Finding, FindingKind, InnerLoop, Survey, Target};
use crate::code::details::Member;
use crate::debuginfo::dwarf::InlinedCalls;

/// A long scalar loop may use a vector for two fields that lie side by side. A vectorized one has at least one
/// vector instruction among so many.
const MAX_INSTS_FOR_EACH_ON_VECTORS: u32 = 6;

/// What an instruction does, as far as vectors go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// It computes in every lane.
    Arithmetic(Width),
    /// It loads, stores, shuffles or masks a whole vector. Scalar code does that too, for a struct or a sign bit.
    Movement(Width),
    /// It computes one floating-point number, in a vector register or not.
    ScalarFloat,
    /// It copies or clears a vector register, or loads or stores one number in it.
    Neutral,
    /// It moves a number from a vector to a general register.
    Extraction,
    Call,
    General,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Width {
    /// Absent where the processor decides, as with SVE.
    pub bits: Option<u16>,
    pub lane: Option<Lane>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    pub bits: u16,
    pub is_float: bool,
}

/// The instructions of a loop, counted by what they do.
#[derive(Default)]
pub struct LoopWork {
    insts: u32,
    arithmetic: IndexMap<Width, u32>,
    movements: u32,
    /// The widest vector that it loads or stores.
    accessed: Option<Width>,
    scalar_floats: u32,
    has_general_access: bool,
    has_extraction: bool,
    has_call: bool,
}

/// The loops of a body that come from one loop of the source.
pub struct SourceLoop {
    line: Option<u32>,
    pub lines: BTreeSet<u32>,
    /// Of the widest. Absent if none is vectorized.
    pub width: Option<Width>,
    /// Those of all of them.
    pub steps: Vec<usize>,
    /// The compiler has made it from the function's call of itself.
    pub is_recursion: bool,
}

impl LoopWork {
    /// `accesses_data` says that it reads or writes memory, other than a constant or a spilled register.
    pub fn add(&mut self, work: Work, accesses_data: bool) {
        self.insts += 1;
        match work {
            Work::Arithmetic(width) => *self.arithmetic.entry(width).or_default() += 1,
            Work::Movement(_) => self.movements += 1,
            Work::ScalarFloat => self.scalar_floats += 1,
            Work::Neutral => {}
            Work::Extraction => self.has_extraction = true,
            Work::Call => self.has_call = true,
            Work::General => self.has_general_access |= accesses_data,
        }
        if accesses_data && let Work::Arithmetic(width) | Work::Movement(width) = work {
            self.accessed = wider(self.accessed, Some(Width { lane: None, ..width }));
        }
    }

    /// Nothing if the loop is not vectorized.
    fn width(&self) -> Option<Width> {
        let arithmetic: u32 = self.arithmetic.values().sum();
        if (arithmetic + self.movements) * MAX_INSTS_FOR_EACH_ON_VECTORS < self.insts {
            return None;
        }
        // x86 counts the bits of one number, or converts it to a float, with packed arithmetic. It then goes on with scalars.
        let stays_in_vectors = arithmetic > self.scalar_floats && !self.has_extraction;
        if stays_in_vectors || arithmetic > 0 && self.accessed.is_some() {
            let commonest = self.arithmetic.iter().rev().max_by_key(|&(width, count)| (width.bits, count));
            return commonest.map(|(&width, _)| width);
        }
        // A loop that copies, fills or masks an array has no arithmetic. Beside scalar work, the same instructions
        // only move a struct.
        self.accessed.filter(|_| !self.has_general_access && self.scalar_floats == 0 && !self.has_call)
    }
}

impl Width {
    fn message(self) -> String {
        let lane = self.lane.map(|lane| format!("{}{}", if lane.is_float { 'f' } else { 'i' }, lane.bits));
        match (self.bits, self.lane.zip(lane)) {
            (Some(bits), Some((lane, name))) => format!("vectorized, {bits} bits wide ({} × {name})", bits / lane.bits),
            // Only arithmetic tells the type of the lanes.
            (Some(bits), None) => format!("vectorized, {bits} bits wide, without arithmetic"),
            (None, Some((_, name))) => format!("vectorized, with a scalable width ({name})"),
            (None, None) => "vectorized, with a scalable width".to_owned(),
        }
    }
}

fn wider(one: Option<Width>, other: Option<Width>) -> Option<Width> {
    let rank = |width: &Width| (width.bits.unwrap_or(u16::MAX), width.lane.is_some());
    other.into_iter().chain(one).max_by_key(rank)
}

/// In the order of their lines.
pub fn source_loops(member: Member, survey: &Survey, step_lines: &StepLines) -> Vec<SourceLoop> {
    let inlined = member.program.subprogram(member.node).map(InlinedCalls::new);
    let has_lost_self_call = step_lines.self_calls > 0 && self_calls(member, survey) < step_lines.self_calls as usize;
    let mut compiled = Vec::new();
    for found in survey.loops.iter().filter(|found| !is_housekeeping(member, survey, found)) {
        let lines: BTreeSet<u32> = found.steps.iter().filter_map(|&step| step_lines.stated(step)).collect();
        let line = step_lines.line_of_loop(found, inlined.as_ref());
        let is_recursion = has_lost_self_call && is_unwritten(member, survey, step_lines, found);
        let (width, steps) = (found.work.width(), found.steps.clone());
        compiled.push(SourceLoop { line, lines, width, steps, is_recursion });
    }
    // Without lines, nothing tells a remainder from another loop.
    if compiled.iter().any(|found| found.width.is_some()) {
        compiled.retain(|found| found.width.is_some() || found.line.is_some());
    }
    compiled.sort_by_key(|found| found.line);

    let mut written: Vec<SourceLoop> = Vec::new();
    for found in compiled {
        match written.iter_mut().rev().find(|known| known.is_same_as(&found)) {
            Some(known) => {
                known.width = wider(known.width, found.width);
                known.is_recursion &= found.is_recursion;
                known.steps.extend(found.steps);
            }
            None => written.push(found),
        }
    }
    written
}

impl SourceLoop {
    pub fn finding(&self, step_lines: &StepLines) -> Finding {
        let (kind, message) = match self.width {
            Some(width) => (FindingKind::Vectorized, width.message()),
            None => (FindingKind::NotVectorized, "not vectorized".to_owned()),
        };
        let message =
            if self.is_recursion { format!("{message} (the compiler made it from recursion)") } else { message };
        Finding {
            kind,
            line: self.line.or(step_lines.fallback),
            count: 1,
            message: message.into(),
            is_routine: self.width.is_none(),
        }
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let starts_in = |one: &Self, other: &Self| one.line.is_some_and(|line| other.lines.contains(&line));
        self.line.is_some() && self.line == other.line || starts_in(self, other) || starts_in(other, self)
    }
}

/// The calls of itself that a body still has.
fn self_calls(member: Member, survey: &Survey) -> usize {
    let is_self = |target| matches!(target, Target::Function(node) if member.other(node).path() == member.path());
    survey.calls.iter().filter(|call| is_self(call.target)).count()
}

/// Whether the function's own code ends a loop, although its source has no loop there.
fn is_unwritten(member: Member, survey: &Survey, step_lines: &StepLines, found: &InnerLoop) -> bool {
    let is_own = |step: usize| {
        // gcc inlines a recursive function into itself.
        member.inlined_at(survey.steps[step].offset).iter().all(|name| name.path == member.path())
            && step_lines.stated(step).is_some()
    };
    let is_in_written_loop = |step: usize| step_lines.stated(step).is_some_and(|line| step_lines.is_in_loop(line));
    found.branches.iter().any(|&step| is_own(step)) && !found.branches.iter().any(|&step| is_in_written_loop(step))
}

/// Nobody asks whether dropping a container or probing a hash table is vectorized.
fn is_housekeeping(member: Member, survey: &Survey, found: &InnerLoop) -> bool {
    found.branches.iter().all(|&step| {
        member
            .inlined_at(survey.steps[step].offset)
            .iter()
            .any(|name| name.is_library && (name.is_destructor() || name.path.starts_with("hashbrown::")))
    })
}
