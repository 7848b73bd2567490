//! Measures many files, side by side.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::binary::analyse_binary;
use super::inputs::{Input, InputKind, cannot_read};
use super::model::FileAnalysis;
use super::wat_file::WatFile;
use crate::text::Text;
use crate::wasm::Binary;

pub struct AnalysedFile {
    pub path: PathBuf,
    /// What the places in `analysis` refer to. Empty for a binary.
    pub text: Text,
    pub analysis: Arc<FileAnalysis>,
}

/// Watches over long work.
pub trait Monitor: Sync {
    fn started(&self, path: &Path);
    fn finished(&self);
    fn is_cancelled(&self) -> bool;
}

/// Hands each file to `keep` as soon as it is measured, so that its bytes need not stay in memory.
/// `None` if the work was cancelled.
pub fn analyse_all<T: Send>(
    inputs: Vec<Input>,
    monitor: &dyn Monitor,
    keep: impl Fn(AnalysedFile) -> T + Sync,
) -> Option<Vec<T>> {
    let analyse = |input: Input| {
        if monitor.is_cancelled() {
            return None;
        }
        monitor.started(&input.path);
        let (text, analysis) = read_and_analyse(&input)
            .unwrap_or_else(|message| (Text::default(), Arc::new(FileAnalysis::unreadable(message))));
        monitor.finished();
        Some(keep(AnalysedFile { path: input.path, text, analysis }))
    };
    inputs.into_par_iter().map(analyse).collect()
}

fn read_and_analyse(input: &Input) -> Result<(Text, Arc<FileAnalysis>), String> {
    let kind = input.kind.clone()?;
    let bytes = std::fs::read(&input.path).map_err(|error| cannot_read(&error))?;
    if kind == InputKind::Binary || bytes.starts_with(Binary::MAGIC) {
        return Ok((Text::default(), Arc::new(analyse_binary(&Arc::new(bytes)))));
    }
    let text = Text::decode(&bytes);
    drop(bytes);
    let analysis = Arc::clone(WatFile::new(text.as_str()).analysis());
    Ok((text, analysis))
}
