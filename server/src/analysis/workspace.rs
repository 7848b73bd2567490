//! Measures many files, side by side.

#[cfg(test)]
mod panic_tests;
mod revision;
mod sources;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::binary::{FunctionSummary, analyse_binary, summarize_binary};
use super::debug_file;
use super::input_files::{InputFile, InputKind, cannot_read};
use super::reading::read_file;
use super::source::{Builder, Measurements, StandalonePolicy};
use super::wat_file::WatFile;
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::base::panics::contain;
use crate::base::text::Text;
use crate::code::{self, BinaryFile};
use crate::inputs::Inputs;
use crate::model::{FileAnalysis, Function, Instance};
use crate::toolchain::Unit;

pub struct Workspace<'a> {
    pub builder: &'a Builder,
    /// Unsaved source buffers.
    pub overlay: &'a Overlay,
    /// If no compiler may be started, why not, in a few words.
    pub no_build: Option<&'static str>,
    pub standalone: StandalonePolicy,
    /// Whether Rust functions get their MIR too.
    pub with_mir: bool,
    /// Whether each unit is compiled once more, for the reasons why a loop is not vectorized or a call not inlined.
    pub with_remarks: bool,
    /// The last good builds of open documents, which stand in for a failed one as they do in the lenses.
    pub last_good: &'a HashMap<Unit, Measurements>,
    pub monitor: &'a dyn Monitor,
}

/// Watches over long work.
pub trait Monitor: Sync {
    fn started(&self, path: &Path);
    fn finished(&self, files: usize);
    fn cancel(&self) -> &Cancel;
}

pub struct AnalysedFile {
    pub path: PathBuf,
    /// What the places in `analysis` refer to. Empty for a binary.
    pub text: Arc<Text>,
    pub analysis: Arc<FileAnalysis>,
}

pub struct Analysed<T> {
    /// In the order of the inputs. An artifact that stands for source files is not among them.
    pub files: Vec<T>,
    /// The bodies that builds drew from outside the inputs.
    pub external: Vec<Instance>,
    /// What the builds rest on.
    pub inputs: Vec<Arc<Inputs>>,
}

impl AnalysedFile {
    pub fn is_stale(&self) -> bool {
        self.analysis.functions.iter().any(Function::is_stale)
    }
}

impl Workspace<'_> {
    /// Hands each file to `keep` as soon as it is measured, so that its bytes need not stay in memory.
    /// `None` if the work was cancelled.
    pub fn analyse<T: Send>(
        &self,
        inputs: &[InputFile],
        keep: impl Fn(AnalysedFile) -> T + Sync,
    ) -> Option<Analysed<T>> {
        self.for_each_file(inputs, |path, content| {
            let (text, analysis) = content.analyse();
            keep(AnalysedFile { path, text, analysis })
        })
    }

    /// Likewise, for a reader that needs no details. A binary's functions come as summaries, and not in its analysis.
    pub fn summarize<T: Send>(
        &self,
        inputs: &[InputFile],
        keep: impl Fn(AnalysedFile, Vec<FunctionSummary>) -> T + Sync,
    ) -> Option<Analysed<T>> {
        self.for_each_file(inputs, |path, content| {
            let (text, analysis, summaries) = match content {
                Content::Binary(file) => {
                    let (analysis, summaries) = contain(|| summarize_binary(file))
                        .unwrap_or_else(|panic| (FileAnalysis::unreadable(panic.to_string()), Vec::new()));
                    (Arc::default(), Arc::new(analysis), summaries)
                }
                Content::Analysed(text, analysis) => (text, analysis, Vec::new()),
            };
            keep(AnalysedFile { path, text, analysis }, summaries)
        })
    }

    fn for_each_file<T: Send>(
        &self,
        inputs: &[InputFile],
        work: impl Fn(PathBuf, Content) -> T + Sync,
    ) -> Option<Analysed<T>> {
        let sources = sources::Sources::measure(self, inputs);
        // Threads of its own, so that a keystroke does not queue behind a large binary.
        let pool = rayon::ThreadPoolBuilder::new().build().expect("threads can be started");
        pool.install(|| {
            let files = inputs.par_iter().filter(|input| !sources.is_artifact(&input.path)).map(|input| {
                if self.monitor.cancel().is_cancelled() {
                    return None;
                }
                if let Some((text, analysis)) = sources.analyse(input) {
                    return Some(work(input.path.clone(), Content::Analysed(text, analysis)));
                }
                self.monitor.started(&input.path);
                let kept = work(input.path.clone(), Content::read(input));
                self.monitor.finished(1);
                Some(kept)
            });
            Some(Analysed {
                files: files.collect::<Option<_>>()?,
                external: sources.external(),
                inputs: sources.inputs.clone(),
            })
        })
    }
}

/// A text or a binary as it is on disk, or why it cannot be read.
pub fn analyse_webassembly(input: &InputFile) -> (Arc<Text>, Arc<FileAnalysis>) {
    Content::read(input).analyse()
}

/// A binary is left unmeasured until it is known what is wanted of it.
enum Content {
    Binary(BinaryFile),
    Analysed(Arc<Text>, Arc<FileAnalysis>),
}

impl Content {
    fn read(input: &InputFile) -> Self {
        match input.kind.clone().and_then(|_| read_file(&input.path).map_err(|error| cannot_read(&error))) {
            Err(message) => Self::Analysed(Arc::default(), Arc::new(FileAnalysis::unreadable(message))),
            Ok(bytes) if input.kind == Ok(InputKind::Binary) || code::is_object(&bytes) => {
                Self::Binary(debug_file::find_unrecorded(&input.path, Arc::new(bytes)))
            }
            Ok(bytes) => {
                let text = Text::decode(&bytes);
                drop(bytes);
                let analysis = contained(|| Arc::clone(WatFile::new(text.as_str()).analysis()));
                Self::Analysed(Arc::new(text), analysis)
            }
        }
    }

    fn analyse(self) -> (Arc<Text>, Arc<FileAnalysis>) {
        match self {
            Self::Binary(file) => (Arc::default(), contained(|| Arc::new(analyse_binary(file)))),
            Self::Analysed(text, analysis) => (text, analysis),
        }
    }
}

fn contained(analyse: impl FnOnce() -> Arc<FileAnalysis>) -> Arc<FileAnalysis> {
    contain(analyse).unwrap_or_else(|panic| Arc::new(FileAnalysis::unreadable(panic.to_string())))
}
