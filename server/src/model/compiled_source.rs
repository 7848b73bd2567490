//! The text that an instance was compiled from.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::base::text::Text;
use crate::code::findings::{Finding, Findings, OwnLines};

/// One for each instance of a source function. It lives as long as its build, whatever is typed meanwhile.
pub struct CompiledSource {
    /// The whole file.
    pub text: Arc<Text>,
    /// The function's definition in `text`. Of a function that a macro wrote, its line.
    pub range: Range<usize>,
    /// Those of `range`, counted from 1 as the compiler does.
    pub lines: RangeInclusive<u32>,
    pub name_line: u32,
    /// The lines of each of its loops, which comes before those inside it.
    pub loops: Vec<RangeInclusive<u32>>,
    pub self_calls: u32,
    /// How the debug information spells the file. Empty if its lines are not those of `text`, as after `#line`.
    pub spellings: Arc<[PathBuf]>,
    /// With the compiler's lines. `analysis` fills it when it is first asked.
    pub findings: OnceLock<Option<Findings>>,
    /// The loops and calls that the compiler's remarks explain, likewise. Those are fetched on demand.
    pub explanations: OnceLock<Vec<Finding>>,
}

impl CompiledSource {
    pub fn own_lines(&self) -> OwnLines<'_> {
        OwnLines::Within {
            files: &self.spellings,
            lines: self.lines.clone(),
            name_line: self.name_line,
            loops: &self.loops,
            self_calls: self.self_calls,
        }
    }
}
