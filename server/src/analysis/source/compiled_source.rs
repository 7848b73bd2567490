//! Tells each instance of a measured file which text it was compiled from.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::measurement::MeasuredFile;
use super::text::SourceText;
use crate::language::SourceFunction;
use crate::model::{CompiledSource, Outcome};

impl MeasuredFile {
    pub(super) fn add_compiled_sources(&mut self, spellings: &Arc<[PathBuf]>) {
        let SourceText { text, outline, functions, .. } = &*self.source;
        let lines_of = |range: &Range<usize>| outline.line_of(range.start)..=outline.line_of(range.end);
        let add = |outcome: &mut Outcome, range: Range<usize>, name: usize, written: Option<&SourceFunction>| {
            for instance in &mut outcome.instances {
                instance.source = Some(Arc::new(CompiledSource {
                    text: Arc::clone(text),
                    range: range.clone(),
                    lines: lines_of(&range),
                    loops: written.iter().flat_map(|function| &function.loops).map(lines_of).collect(),
                    self_calls: written.map_or(0, |function| function.self_calls),
                    name_line: outline.line_of(name),
                    spellings: Arc::clone(spellings),
                    findings: OnceLock::new(),
                    explanations: OnceLock::new(),
                }));
            }
        };
        for (outcome, function) in self.outlined.iter_mut().zip(functions) {
            add(outcome, function.range.clone(), function.name_range.start, Some(function));
        }
        for function in &mut self.generated {
            let start = outline.line_start(function.line).unwrap_or(0);
            add(&mut function.outcome, start..start, start, None);
        }
    }
}
