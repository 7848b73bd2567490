//! The document that a click on a lens opens, and that `irlens show` prints.
//!
//! Each instance has a summary, its costliest lines, its listing and its tables. Every line that is not
//! part of a listing's code starts with `;;`.

mod brief;
mod changes;
mod code;
mod dot;
mod findings;
mod heat;
mod mir;
mod numbering;
mod side_by_side;
mod tables;
mod wasm_tables;

pub use changes::ListingChanges;
pub use code::{CostlyLine, Graph};
pub use dot::dot;
pub use mir::why_no_mir;
pub use side_by_side::TargetView;

use std::cmp::Reverse;
use std::path::Path;

use super::glossary::glossary;
use super::run::Ran;
use super::title::{Shown, Title, source_phrases};
use super::weval::weval_lines;
use crate::analysis::{ConfiguredLog, SourceLines, SourcePlace, SourceTexts};
use crate::base::escape::printable;
use crate::base::text::Text;
use crate::base::wording::quantity;
use crate::code::Metric;
use crate::language::SourceFunction;
use crate::model::{FileAnalysis, Function, Instance, State};

/// The tables come before a listing of more lines, since nobody would find them below it.
const MAX_LINES_ABOVE_TABLES: usize = 100;

#[derive(Default)]
pub struct FunctionView {
    pub lines: Vec<ViewLine>,
    /// One for each instance that has a listing.
    pub graphs: Vec<Graph>,
}

pub struct ViewLine {
    pub text: String,
    pub place: Option<SourcePlace>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Everything,
    /// What answers the first questions, and the listing if that is short.
    Brief,
    ListingOnly,
}

impl FunctionView {
    /// Blocks are marked only if `function` is the very one that `ran`.
    pub fn new(
        function: &Function,
        file: &FileAnalysis,
        texts: &mut SourceTexts,
        extent: Extent,
        ran: Option<Ran>,
    ) -> Self {
        let mut view = Self::default();
        view.comment(format!("{} {}", function.name, function.signature().unwrap_or_default()));
        view.comment(Title::new(function, file.provenance.as_deref(), Shown::DEFAULT, None, ran).for_lens());
        match function.state() {
            State::Failed { reason } if function.is_stale() => {
                view.comment(format!("This listing is from before this error: {reason}"));
            }
            _ if function.is_stale() => view.comment("This listing is from an older text."),
            _ if function.is_preview() => view.comment(super::PREVIEW_NOTE),
            State::Inlined { into } => view.comment(format!("Inlined into: {}", into.join(", "))),
            _ => {}
        }
        file.obstacle.iter().flat_map(|obstacle| obstacle.lines()).for_each(|line| view.comment(line));
        ran.into_iter().for_each(|ran| view.add_run(ran, texts));
        if let [only] = function.instances()
            && only.name != function.name
        {
            view.comment(format!("Compiled as {}", only.name));
        }
        if extent != Extent::ListingOnly {
            view.add_findings(function, texts.own());
        }
        if extent == Extent::Brief {
            view.add_brief_instances(function, texts);
            return view;
        }
        let run = ran.filter(|ran| std::ptr::eq(ran.analysed_function(), function)).map(|ran| ran.run);
        for instance in largest_first(function.instances()) {
            view.add_instance_heading(function, instance);
            view.add_instance(function, instance, texts, extent, run.map(|run| run.entered(instance)));
        }
        if extent == Extent::Everything {
            view.section(function.source().map(source_line));
        }
        view
    }

    /// Ends the view with what the log that `irlens.toml` names has on the function. `text` is that of `path`.
    pub fn add_weval_log(&mut self, path: &Path, text: &Text, file: &FileAnalysis, function: &Function) {
        let log = ConfiguredLog::find(path, text, file, function);
        log.iter().flat_map(|log| log.notes(file, function)).for_each(|note| self.section(weval_lines(&note)));
    }

    /// Explains the terms that its lines have so far.
    pub fn add_glossary(&mut self) {
        self.section(glossary(&self.text()));
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [&line.text, "\n"]).collect()
    }

    fn add_instance_heading(&mut self, function: &Function, instance: &Instance) {
        if function.instances().len() > 1 {
            let counts = Metric::ALL.map(|metric| metric.phrase(&instance.body.counts()));
            self.section([format!("==== {}", instance.name), counts.join(" · ")]);
        }
    }

    fn add_instance(
        &mut self,
        function: &Function,
        instance: &Instance,
        texts: &mut SourceTexts,
        extent: Extent,
        entered: Option<&[u64]>,
    ) {
        let details = (extent == Extent::Everything).then(|| instance.body.full_details());
        match &details {
            Some(Ok(details)) => self.section(tables::summary(details)),
            Some(Err(reason)) => self.section([format!("No details, since {reason}.")]),
            None => {}
        }
        let mut tables = match &details {
            Some(Ok(details)) => tables::all(details),
            Some(Err(_)) => vec![super::grid::kinds_grid(&instance.body.opcodes())],
            None => Vec::new(),
        };
        match instance.body.listing() {
            Ok(listing) => {
                let lines = SourceLines::new(function, instance, texts);
                let mut code = code::ListingWriter::new(&listing, lines.as_ref(), texts, function.is_stale(), entered);
                if extent == Extent::Everything {
                    code.add_costliest_lines(self);
                }
                if listing.blocks.iter().map(|block| block.lines.len()).sum::<usize>() > MAX_LINES_ABOVE_TABLES {
                    tables.drain(..).for_each(|table| self.section(table));
                }
                let graph = code.add_listing(self, &instance.name);
                self.graphs.push(graph);
            }
            Err(reason) => self.section([format!("No listing, since {reason}.")]),
        }
        tables.into_iter().for_each(|table| self.section(table));
    }

    /// Comments after an empty line, if there are any.
    fn section(&mut self, lines: impl IntoIterator<Item = String>) {
        for (position, line) in lines.into_iter().enumerate() {
            if position == 0 {
                self.push("", None);
            }
            self.comment(line);
        }
    }

    fn comment(&mut self, text: impl AsRef<str>) {
        self.push(&format!(";; {}", text.as_ref()), None);
    }

    fn push(&mut self, text: &str, place: Option<SourcePlace>) {
        self.lines.push(ViewLine { text: printable(text.trim_end()).into_owned(), place });
    }
}

fn source_line(source: &SourceFunction) -> String {
    let mut phrases = Vec::from(source_phrases(&source.counts));
    let in_headers = source.counts.loop_header_ops;
    phrases
        .extend((in_headers > 0).then(|| format!("{} in loop headers", quantity(in_headers.into(), "more operator"))));
    format!("Source text: {}", phrases.join(" · "))
}

/// A cold part says little about its function, so those come last.
pub(super) fn largest_first(instances: &[Instance]) -> Vec<&Instance> {
    let mut instances: Vec<&Instance> = instances.iter().collect();
    instances.sort_by_key(|instance| (instance.is_cold_part(), Reverse(instance.body.counts().insts)));
    instances
}
