//! The source line and the inlined call that each offset in a body came from.

use std::ops::Range;
use std::path::Path;

use super::{Declaration, InlinedCall, LineTable, SourceLine, Subprogram};

/// wasm-bindgen starts the name of each function that it exports with this.
pub const SHIM_PREFIX: &str = "__wasm_bindgen_generated_";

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
    wrapped: Option<Wrapped<'a>>,
}

/// The user's function, where it is inlined into a shim. The shim's own line is only that of an attribute.
struct Wrapped<'a> {
    itself: InlinedCalls<'a>,
    /// The calls that it makes.
    inlined: InlinedCalls<'a>,
}

/// Where one instruction came from.
pub struct InstructionSource<'a> {
    pub line: Option<&'a SourceLine>,
    pub inlined_from: Option<&'a Declaration>,
}

impl<'a> InlinedCalls<'a> {
    pub fn new(subprogram: &'a Subprogram) -> Self {
        Self::of(subprogram, subprogram.inlined.iter().filter(|call| call.depth == 0).collect())
    }

    fn of(subprogram: &'a Subprogram, outermost: Vec<&'a InlinedCall>) -> Self {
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

impl<'a> Wrapped<'a> {
    fn find(shim: &'a Subprogram) -> Option<Self> {
        if !shim.declaration.name.as_ref()?.starts_with(SHIM_PREFIX) {
            return None;
        }
        // The closures and the conversions such as `from_abi` that the macro writes are in the user's file too.
        let is_users = |declaration: &Declaration| {
            let name = declaration.name.as_deref().unwrap_or_default();
            declaration.file == shim.declaration.file && !name.starts_with('{') && !name.ends_with("_abi")
        };
        let (mut itself, mut inlined) = (Vec::new(), Vec::new());
        let mut wrapped_depth = None;
        for call in shim.inlined.iter() {
            match wrapped_depth {
                Some(depth) if call.depth == depth + 1 => inlined.push(call),
                Some(depth) if call.depth > depth => {}
                _ if is_users(&call.declaration) => {
                    wrapped_depth = Some(call.depth);
                    itself.push(call);
                }
                _ => wrapped_depth = None,
            }
        }
        Some(Self { itself: InlinedCalls::of(shim, itself), inlined: InlinedCalls::of(shim, inlined) })
    }
}

impl<'a> SourceMap<'a> {
    pub fn new(subprogram: &'a Subprogram, lines: &'a LineTable) -> Self {
        Self { subprogram, lines, inlined: InlinedCalls::new(subprogram), wrapped: Wrapped::find(subprogram) }
    }

    /// Whether wasm-bindgen wrote the body around a function of the same file.
    pub fn is_of_shim(&self) -> bool {
        self.wrapped.is_some()
    }

    /// The file in which the function is declared.
    pub fn file(&self) -> Option<&'a Path> {
        self.subprogram.declaration.file.as_deref()
    }

    /// Inlined code goes to the line of its call, since that is the line that the function's author can change.
    pub fn at(&self, offset: u32) -> InstructionSource<'a> {
        let inlined = match &self.wrapped {
            Some(wrapped) if wrapped.itself.position_at(offset).is_some() => &wrapped.inlined,
            _ => &self.inlined,
        };
        match inlined.position_at(offset) {
            Some(position) => {
                let call = inlined.outermost[position];
                InstructionSource { line: call.site.as_ref(), inlined_from: Some(&call.declaration) }
            }
            None => InstructionSource { line: self.written_at(offset), inlined_from: None },
        }
    }

    /// The line on which the code at an offset was written, which may be in a function that was inlined.
    pub fn written_at(&self, offset: u32) -> Option<&'a SourceLine> {
        self.lines.at(self.address_of(offset))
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
            if let Some(line) = self.written_at(offset)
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
