//! Measures many files, side by side.

mod revision;
mod sources;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::binary::BinaryAnalysis;
use super::inputs::{Input, InputKind, cannot_read};
use super::model::{FileAnalysis, Instance};
use super::source::Builder;
use super::wat_file::WatFile;
use crate::panics::contain;
use crate::text::Text;
use crate::toolchain::{Cancel, Overlay};
use crate::wasm::Binary;

pub struct Workspace<'a> {
    pub builder: &'a Builder,
    /// Unsaved source buffers.
    pub overlay: &'a Overlay,
    /// If no compiler may be started, why not, in a few words.
    pub no_build: Option<&'static str>,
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
}

impl Workspace<'_> {
    /// Hands each file to `keep` as soon as it is measured, so that its bytes need not stay in memory.
    /// `None` if the work was cancelled.
    pub fn analyse<T: Send>(&self, inputs: &[Input], keep: impl Fn(AnalysedFile) -> T + Sync) -> Option<Analysed<T>> {
        // Threads of its own, since they wait for compilers, and a keystroke must not wait for them.
        let pool = rayon::ThreadPoolBuilder::new().build().expect("threads can be started");
        pool.install(|| {
            let sources = sources::Sources::measure(self, inputs);
            let files = inputs.par_iter().filter(|input| !sources.is_artifact(&input.path)).map(|input| {
                if self.monitor.cancel().is_cancelled() {
                    return None;
                }
                let (text, analysis) = sources.describe(input).unwrap_or_else(|| {
                    self.monitor.started(&input.path);
                    let analysed = contain(|| analyse_webassembly(input)).unwrap_or_else(|panic| {
                        (Arc::default(), Arc::new(FileAnalysis::unreadable(panic.to_string())))
                    });
                    self.monitor.finished(1);
                    analysed
                });
                Some(keep(AnalysedFile { path: input.path.clone(), text, analysis }))
            });
            Some(Analysed { files: files.collect::<Option<_>>()?, external: sources.external() })
        })
    }
}

/// A text or a binary as it is on disk, or why it cannot be read.
pub fn analyse_webassembly(input: &Input) -> (Arc<Text>, Arc<FileAnalysis>) {
    match input.kind.clone().and_then(|_| std::fs::read(&input.path).map_err(|error| cannot_read(&error))) {
        Err(message) => (Arc::default(), Arc::new(FileAnalysis::unreadable(message))),
        Ok(bytes) if input.kind == Ok(InputKind::Binary) || bytes.starts_with(Binary::MAGIC) => {
            (Arc::default(), Arc::new(BinaryAnalysis::new(&Arc::new(bytes)).file))
        }
        Ok(bytes) => {
            let text = Text::decode(&bytes);
            drop(bytes);
            let analysis = Arc::clone(WatFile::new(text.as_str()).analysis());
            (Arc::new(text), analysis)
        }
    }
}
