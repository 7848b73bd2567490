//! What a run adds to one function's lens, hover and view.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::caveats;
use crate::analysis::{AnalysedFile, Run, SourcePlace};
use crate::base::escape::code_span;
use crate::base::wording::grouped;
use crate::code::wasm::execute::{Executed, Work};
use crate::model::Function;
use crate::render::title::plain;

/// A function as it ran.
#[derive(Clone, Copy)]
pub struct Ran<'a> {
    pub run: &'a Run,
    /// Positions in the run's subject.
    pub file: usize,
    pub function: usize,
    /// Its file, or something else that went into the program, has changed since.
    pub is_stale: bool,
}

pub struct HotLine {
    pub place: SourcePlace,
    pub work: Work,
}

impl<'a> Ran<'a> {
    pub fn analysed_file(self) -> &'a AnalysedFile {
        self.run.file(self.file)
    }

    pub fn analysed_function(self) -> &'a Function {
        &self.analysed_file().analysis.functions[self.function]
    }

    /// Nothing if the program has no trace of it.
    pub fn counts(self) -> Vec<String> {
        let own = self.executed().into_iter().flat_map(|executed| {
            let work = (executed.entries > 0).then(|| format!("{} executed", executed.work.insts));
            [format!("ran {}×", executed.entries)].into_iter().chain(work)
        });
        own.chain(self.inline_insts().map(|insts| format!("{insts} executed inline"))).collect()
    }

    /// How many insts its own bodies executed.
    pub fn insts(self) -> u64 {
        self.executed().map_or(0, |executed| executed.work.insts)
    }

    pub fn notes(self) -> impl Iterator<Item = String> {
        let label = |applies: bool, label: &str| applies.then(|| label.to_owned());
        let within = self.run.within.as_ref().map(|name| plain(&format!("during {name}")));
        let notes = [within, label(self.run.partial().is_some(), "partial run"), label(self.is_stale, "stale run")];
        notes.into_iter().flatten().filter(move |_| !self.counts().is_empty())
    }

    pub fn paragraph(self) -> Option<String> {
        let own = self.executed().map(|Executed { entries, work }| {
            let ran = work.rows().filter(|&(_, count)| count > 0);
            let counts: Vec<String> =
                ran.map(|(key, count)| format!("{} {}", grouped(count), work_noun(key))).collect();
            let counts = if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) };
            format!("**Ran {}×**{counts}", grouped(entries))
        });
        let inline = self
            .inline_insts()
            .map(|insts| format!("**{} insts** ran on its lines where it was inlined", grouped(insts)));
        let mut lines: Vec<String> = own.into_iter().chain(inline).collect();
        if lines.is_empty() {
            return None;
        }
        lines.extend(self.is_stale.then(|| "**Stale:** that run was of an older text.".to_owned()));
        lines.extend(caveats(self.run).iter().map(|note| code_span(note)));
        Some(lines.join("  \n"))
    }

    /// Those that its bodies ran, and its own wherever they ran. The hottest come first.
    pub fn lines(self) -> Vec<HotLine> {
        let (file, function) = (self.analysed_file(), self.analysed_function());
        let written = function.source().filter(|source| !source.shares_line);
        let written = written.map(|source| file.text.line_of(source.range.start)..=file.text.line_of(source.range.end));
        let mut works: BTreeMap<SourcePlace, Work> = BTreeMap::new();
        for line in &self.run.lines {
            let is_here = *line.path == *file.path;
            if function.instances().iter().any(|instance| instance.wasm_index() == line.body)
                || is_here && written.as_ref().is_some_and(|written| written.contains(&line.line))
            {
                let place = SourcePlace { file: (!is_here).then(|| Arc::clone(&line.path)), line: line.line };
                *works.entry(place).or_default() += line.work;
            }
        }
        let mut lines: Vec<HotLine> = works.into_iter().map(|(place, work)| HotLine { place, work }).collect();
        lines.sort_by_key(|line| Reverse(line.work.insts));
        lines
    }

    pub fn caveats(self) -> Vec<String> {
        caveats(self.run)
    }

    /// Those of its bodies that debug information gives no line.
    pub fn insts_without_line(self) -> u64 {
        let instances = self.analysed_function().instances();
        let own =
            self.run.lines.iter().filter(|line| instances.iter().any(|instance| instance.wasm_index() == line.body));
        self.insts() - own.map(|line| line.work.insts).sum::<u64>()
    }

    fn executed(self) -> Option<Executed> {
        self.run.executed_by(self.analysed_function())
    }

    fn inline_insts(self) -> Option<u64> {
        self.run.inline_insts(self.file, self.function)
    }
}

/// `key` is as JSON spells it.
fn work_noun(key: &str) -> &str {
    match key {
        "address_ops" => "addr ops",
        "iops_32" => "i32 ops",
        "iops_64" => "i64 ops",
        "flops_32" => "f32 ops",
        "flops_64" => "f64 ops",
        "simd_128" => "SIMD ops",
        _ => key,
    }
}
