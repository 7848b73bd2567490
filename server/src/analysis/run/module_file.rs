//! A module's file, read once for all that a run needs of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{anyhow, bail};

use crate::analysis::input_files::{InputKind, cannot_read};
use crate::analysis::wat_file::WatFile;
use crate::analysis::workspace::AnalysedFile;
use crate::base::text::Text;
use crate::code::wasm::Binary;
use crate::code::wasm::execute::Blocks;
use crate::code::wasm::wat::assemble_module;
use crate::code::{self, Bytes};
use crate::model::{Location, Severity};

pub(super) struct ModuleFile {
    pub path: PathBuf,
    /// The binary, which for a text is what it assembles to.
    pub bytes: Bytes,
    /// Set if the file is a text.
    pub text: Option<AnalysedFile>,
}

impl ModuleFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| anyhow!("{}: {}", path.display(), cannot_read(&error)))?;
        let is_wasm = bytes.starts_with(Binary::MAGIC);
        if !is_wasm && code::is_object(&bytes) {
            bail!(
                "{}: it is machine code, and a run is for WebAssembly only; name its source, which irlens then compiles to WebAssembly",
                path.display()
            );
        }
        if is_wasm || InputKind::from_extension(path) != Some(InputKind::Wat) {
            return Ok(Self { path: path.to_owned(), bytes: Arc::new(bytes), text: None });
        }
        let text = Arc::new(Text::decode(&bytes));
        let analysis = Arc::clone(WatFile::new(text.as_str()).analysis());
        Self::of_text(AnalysedFile { path: path.to_owned(), text, analysis })
    }

    pub fn of_text(file: AnalysedFile) -> anyhow::Result<Self> {
        let AnalysedFile { path, text, analysis } = &file;
        // The analysis words an error better than the assembler does.
        if let Some(problem) = analysis.problems.iter().find(|problem| problem.severity == Severity::Error) {
            match &problem.location {
                Location::Text(at) => bail!("{}:{}: {}", path.display(), text.line_of(at.start) + 1, problem.message),
                _ => bail!("{}: {}", path.display(), problem.message),
            }
        }
        let bytes = assemble_module(text.as_str()).map_err(|fault| anyhow!("{}: {}", path.display(), fault.message))?;
        Ok(Self { path: path.clone(), bytes: Arc::new(bytes), text: Some(file) })
    }

    /// Of the files that hold the module with this fingerprint, the largest. A stripped copy lacks the names.
    pub fn with_fingerprint(paths: &[PathBuf], fingerprint: [u64; 2]) -> Option<Self> {
        let mut by_size: Vec<&PathBuf> = paths.iter().collect();
        by_size.sort_by_cached_key(|path| path.metadata().map(|file| file.len()).ok());
        let mut modules = by_size.into_iter().rev().filter_map(|path| Self::read(path).ok());
        modules.find(|module| module.fingerprint() == fingerprint)
    }

    pub fn fingerprint(&self) -> [u64; 2] {
        Blocks::fingerprint_of(&self.bytes)
    }
}
