//! The line in the function's own file that each step of a body comes from.
//!
//! Compilers give no line to code that they have merged from several, or made up. Such a step takes the line of its
//! neighbours in its block.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::{InnerLoop, LineCost, Survey};
use crate::code::Body;
use crate::debuginfo::dwarf::{InlinedCalls, SourceLine, SourceMap, Subprogram};

/// What tells the line of a call or a loop is found within a few blocks, or not at all.
const MAX_BLOCKS_SEARCHED: usize = 16;

/// Stands for any line that is not the function's own. Real ones count from 1.
const OTHER_LINE: u32 = 0;

/// Which lines are the function's own. All count from 1.
pub enum OwnLines<'a> {
    /// Its source is known. Inlined code goes to the innermost of these lines that led to it, as in a closure.
    Within {
        /// How the debug information may spell its file.
        files: &'a [PathBuf],
        lines: RangeInclusive<u32>,
        name_line: u32,
        /// The lines of each of its loops, which comes before those inside it.
        loops: &'a [RangeInclusive<u32>],
        /// How many calls of itself its source has.
        self_calls: u32,
    },
    /// Any line of the file in which the debug information declares it. Inlined code goes to the line of its call.
    Declared,
    /// The line of each offset, for a body that was assembled from text.
    Given(&'a dyn Fn(u32) -> Option<u32>),
}

/// The source line of each step of one body.
pub struct StepLines<'a> {
    survey: &'a Survey,
    /// By step, as the compiler has it.
    stated: Vec<Option<u32>>,
    /// By step, with the gaps inside each block filled.
    filled: Vec<Option<u32>>,
    /// The line of the function's name, which takes what has no other.
    pub fallback: Option<u32>,
    /// As the source has them, where that is known.
    loops: Vec<RangeInclusive<u32>>,
    /// How many calls of itself the source has, where that is known.
    pub self_calls: u32,
}

/// What a step was compiled from, as its function's author sees it.
#[derive(PartialEq)]
enum Origin {
    InlinedCall(usize),
    Line(Option<u32>),
}

impl OwnLines<'_> {
    /// False unless its source is known.
    fn contains(&self, place: &SourceLine) -> bool {
        let Self::Within { files, lines, .. } = self else { return false };
        lines.contains(&place.line) && files.iter().any(|file| file.as_os_str() == place.file.as_os_str())
    }
}

impl<'a> StepLines<'a> {
    pub fn new(body: &Body, survey: &'a Survey, own: &OwnLines) -> Self {
        let offsets: Vec<u32> = survey.steps.iter().map(|step| step.offset).collect();
        let mut stated = vec![None; offsets.len()];
        let (mut loops, mut self_calls) = (Vec::new(), 0);
        let fallback = match own {
            OwnLines::Within { name_line, loops: written, self_calls: calls, .. } => {
                (loops, self_calls) = (written.to_vec(), *calls);
                if let Some(map) = body.source_map() {
                    let innermost = map.innermost(&offsets, |place| own.contains(place));
                    stated = innermost.into_iter().map(|place| Some(place?.line)).collect();
                }
                Some(*name_line)
            }
            OwnLines::Declared => {
                if let Some(map) = body.source_map() {
                    let is_own = |place: &&SourceLine| Some(&*place.file) == map.file();
                    stated = offsets.iter().map(|&offset| Some(map.at(offset).line.filter(is_own)?.line)).collect();
                }
                let member = body.member();
                member.program.subprogram(member.node).and_then(Subprogram::declared_at).map(|place| place.line)
            }
            OwnLines::Given(line_at) => {
                stated = offsets.into_iter().map(line_at).collect();
                None
            }
        };
        Self { survey, filled: fill_blocks(survey, &stated), stated, fallback, loops, self_calls }
    }

    /// For a library function into which some of the `own` lines were inlined. It answers [`Self::own_line_of_call`].
    pub fn in_library(map: &SourceMap, survey: &'a Survey, own: &OwnLines) -> Self {
        let offsets: Vec<u32> = survey.steps.iter().map(|step| step.offset).collect();
        let own_lines = map.innermost(&offsets, |place| own.contains(place));
        let mut stated = Vec::new();
        for (&offset, own_line) in offsets.iter().zip(own_lines) {
            stated.push(own_line.map(|place| place.line).or(map.written_at(offset).map(|_| OTHER_LINE)));
        }
        Self { survey, filled: fill_blocks(survey, &stated), stated, fallback: None, loops: Vec::new(), self_calls: 0 }
    }

    pub fn stated(&self, step: usize) -> Option<u32> {
        self.stated[step]
    }

    /// A call that serves several lines has none of its own, and goes to the first of them.
    pub fn line_of_call(&self, step: usize) -> Option<u32> {
        self.lines_leading_to(step).into_iter().min().or(self.fallback)
    }

    /// Nothing for a call that serves only the library's lines.
    pub fn own_line_of_call(&self, step: usize) -> Option<u32> {
        self.lines_leading_to(step).into_iter().filter(|&line| line != OTHER_LINE).min()
    }

    /// The line of a step, or else those of the blocks before it.
    fn lines_leading_to(&self, step: usize) -> Vec<u32> {
        let (steps, ways) = (&self.survey.steps, &self.survey.ways);
        let mut lines = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = VecDeque::from([step]);
        while let Some(step) = pending.pop_front() {
            if let Some(line) = self.filled[step] {
                lines.push(line);
                continue;
            }
            let start = steps[..=step].iter().rposition(|step| step.starts_block).unwrap_or(0);
            if seen.len() < MAX_BLOCKS_SEARCHED && seen.insert(start) {
                let ways_in = ways[ways.partition_point(|way| way.to < start)..].iter();
                pending.extend(ways_in.take_while(|way| way.to == start).map(|way| way.from));
            }
        }
        lines
    }

    /// Whether a line is a part of a loop in the source.
    pub fn is_in_loop(&self, line: u32) -> bool {
        self.loops.iter().any(|written| written.contains(&line))
    }

    /// Whether the source has a loop that starts on a line.
    pub fn starts_loop(&self, line: u32) -> bool {
        self.loops.iter().any(|written| *written.start() == line)
    }

    /// The line on which a loop starts. `inlined` has the calls that were inlined into its body.
    pub fn line_of_loop(&self, found: &InnerLoop, inlined: Option<&InlinedCalls>) -> Option<u32> {
        let first_line = |steps: &[usize]| steps.iter().filter_map(|&step| self.stated[step]).min();
        // The test that ends a `for` or a `while` stands on its first line. Other branches that leave it stand below.
        let line = first_line(&found.branches).or_else(|| first_line(&found.steps))?;
        if self.starts_loop(line) {
            return Some(line);
        }

        // A loop that an inlined call or a macro brings along stays with that.
        let origin = |step: usize| match inlined.and_then(|calls| calls.position_at(self.survey.steps[step].offset)) {
            Some(position) => Origin::InlinedCall(position),
            None => Origin::Line(self.filled[step]),
        };
        for &branch in found.branches.iter().take(MAX_BLOCKS_SEARCHED) {
            let is_alike = |step: usize| origin(step) == origin(branch);
            if holds_for_most(&found.branches, is_alike) && holds_for_most(&found.steps, is_alike) {
                let alike = Vec::from_iter(found.branches.iter().copied().filter(|&step| is_alike(step)));
                return first_line(&alike).or(Some(line));
            }
        }

        // `loop`, `do` and `for (;;)` have no test on their first line.
        let holds_it = |written: &&RangeInclusive<u32>| {
            let is_inside = |step: usize| self.filled[step].is_some_and(|line| written.contains(&line));
            holds_for_most(&found.steps, is_inside) && written.contains(&line)
        };
        Some(self.loops.iter().rfind(holds_it).map_or(line, |written| *written.start()))
    }

    /// They add up to the body's insts and to its `bytes`, if it has any line.
    pub fn costs(&self, bytes: u64) -> Vec<LineCost> {
        let steps = &self.survey.steps;
        let mut costs: BTreeMap<u32, LineCost> = BTreeMap::new();
        for (position, step) in steps.iter().enumerate() {
            let Some(line) = self.filled[position].or(self.fallback) else { continue };
            // Padding and data go with the step before them, and what precedes the first step goes with that.
            let start = if position == 0 { 0 } else { u64::from(step.offset) };
            let end = steps.get(position + 1).map_or(bytes, |next| next.offset.into());
            let cost = costs.entry(line).or_insert(LineCost { line, insts: 0, bytes: 0 });
            cost.insts += u64::from(step.is_inst);
            cost.bytes += end - start;
        }
        costs.into_values().collect()
    }
}

pub fn holds_for_most(steps: &[usize], holds: impl Fn(usize) -> bool) -> bool {
    2 * steps.iter().filter(|&&step| holds(step)).count() > steps.len()
}

/// A step takes the line of the one before it in its block, or else of the one after it.
fn fill_blocks(survey: &Survey, stated: &[Option<u32>]) -> Vec<Option<u32>> {
    let mut lines = stated.to_vec();
    let continues_block = |step: &usize| !survey.steps[*step].starts_block;
    for step in (1..lines.len()).filter(continues_block) {
        lines[step] = lines[step].or(lines[step - 1]);
    }
    for step in (1..lines.len()).rev().filter(continues_block) {
        lines[step - 1] = lines[step - 1].or(lines[step]);
    }
    lines
}
