//! The source line and the inlined call that each offset in a body came from.

use std::ops::Range;
use std::path::Path;

use super::{Declaration, InlinedCall, LineTable, SourceLine, Subprogram};

/// The calls that were inlined into one body, by their offsets in that body.
pub struct InlinedCalls<'a> {
    /// The calls that the function makes itself.
    pub outermost: Vec<&'a InlinedCall>,
    pub at_any_depth: usize,
    /// Offsets in the body, ascending, each with a position in `outermost`.
    ranges: Vec<(Range<u64>, usize)>,
}

pub struct SourceMap<'a> {
    subprogram: &'a Subprogram,
    lines: &'a LineTable,
    inlined: InlinedCalls<'a>,
}

/// Where one instruction came from.
pub struct InstructionSource<'a> {
    pub line: Option<&'a SourceLine>,
    pub inlined_from: Option<&'a Declaration>,
}

impl<'a> InlinedCalls<'a> {
    pub fn new(subprogram: &'a Subprogram) -> Self {
        let outermost: Vec<_> = subprogram.inlined.iter().filter(|call| call.depth == 0).collect();
        let body_start = subprogram.address;
        let mut ranges = Vec::new();
        for (position, call) in outermost.iter().enumerate() {
            for range in &call.ranges {
                if range.start >= body_start && range.end >= body_start {
                    ranges.push((range.start - body_start..range.end - body_start, position));
                }
            }
        }
        ranges.sort_by_key(|(range, _)| range.start);
        Self { outermost, at_any_depth: subprogram.inlined.len(), ranges }
    }

    /// The position in `outermost` of the call that holds an offset in the body.
    pub fn position_at(&self, offset: u32) -> Option<usize> {
        let offset = u64::from(offset);
        let following = self.ranges.partition_point(|(range, _)| range.start <= offset);
        let (range, position) = self.ranges[..following].last()?;
        range.contains(&offset).then_some(*position)
    }
}

impl<'a> SourceMap<'a> {
    pub fn new(subprogram: &'a Subprogram, lines: &'a LineTable) -> Self {
        Self { subprogram, lines, inlined: InlinedCalls::new(subprogram) }
    }

    /// The file in which the function is declared.
    pub fn file(&self) -> Option<&'a Path> {
        self.subprogram.declaration.file.as_deref()
    }

    /// Inlined code goes to the line of its call, since that is the line that the function's author can change.
    pub fn at(&self, offset: u32) -> InstructionSource<'a> {
        match self.inlined.position_at(offset) {
            Some(position) => {
                let call = self.inlined.outermost[position];
                InstructionSource { line: call.site.as_ref(), inlined_from: Some(&call.declaration) }
            }
            None => InstructionSource { line: self.lines.at(self.address_of(offset)), inlined_from: None },
        }
    }

    /// For each of some ascending offsets, the innermost line that led to it and for which `is_wanted` holds.
    pub fn innermost(
        &self,
        offsets: &[u32],
        mut is_wanted: impl FnMut(&SourceLine) -> bool,
    ) -> Vec<Option<&'a SourceLine>> {
        let mut found = vec![None; offsets.len()];
        let position = |address: u64| offsets.partition_point(|&offset| self.address_of(offset) < address);
        // A call comes before the calls inside it, so the inner ones overwrite the outer.
        for call in self.subprogram.inlined.iter() {
            let Some(site) = call.site.as_ref().filter(|site| is_wanted(site)) else { continue };
            for range in &call.ranges {
                found[position(range.start)..position(range.end.max(range.start))].fill(Some(site));
            }
        }
        for (found, &offset) in found.iter_mut().zip(offsets) {
            if let Some(line) = self.lines.at(self.address_of(offset))
                && is_wanted(line)
            {
                *found = Some(line);
            }
        }
        found
    }

    fn address_of(&self, offset: u32) -> u64 {
        self.subprogram.address + u64::from(offset)
    }
}
