//! What a document's deltas are measured against: its pin, a git revision, or the files on disk.
//!
//! Asking for a baseline starts no process and waits for none. What needs one is a task of `builds`.

mod pins;

use std::path::Path;
use std::slice;
use std::sync::Arc;

pub use pins::{PIN_COMMAND, Pin, UNPIN_COMMAND, pin, unpin};

use super::analyser::DocumentView;
use super::document::Document;
use super::snapshot::Snapshot;
use crate::analysis::{FileBuilds, SourceText, WatFile};
use crate::base::text::Text;
use crate::compare::{Comparison, FileVersion};
use crate::inputs::{Checker, Stamp};
use crate::model::FileAnalysis;

pub struct Baseline {
    file: FileVersion,
    /// Such as `the last save`.
    pub name: String,
}

/// What the session knows of a document's baseline.
pub enum BaselineSource {
    None,
    Pinned(Arc<Pin>),
    Revision(Arc<Baseline>),
    /// The builds of the saved files, which WebAssembly text does without. The file itself has yet to be read.
    LastSave(FileBuilds),
    SavedSource {
        source: Arc<SourceText>,
        builds: FileBuilds,
    },
    Ready(Arc<Baseline>),
}

/// A document's file, as it was last read.
#[derive(Default)]
pub struct SavedFile(Option<(Stamp, SavedContent)>);

#[derive(Clone)]
enum SavedContent {
    Wat(Arc<Baseline>),
    Source(Arc<SourceText>),
}

const LAST_SAVE: &str = "the last save";

impl Baseline {
    pub fn new(analysis: &Arc<FileAnalysis>, text: &Text, name: &str) -> Arc<Self> {
        Arc::new(Self { file: FileVersion::new(String::new(), analysis, text), name: name.to_owned() })
    }

    pub fn of_wat(text: &Text, name: &str) -> Arc<Self> {
        Self::new(WatFile::new(text.as_str()).analysis(), text, name)
    }

    pub fn has_standalone_functions(&self) -> bool {
        self.file.functions.iter().any(|function| function.standalone)
    }

    /// Its pairs start with one for each function of `current`.
    pub fn compare<'a>(&'a self, current: &'a FileVersion) -> Comparison<'a> {
        Comparison::new(slice::from_ref(&self.file), slice::from_ref(current))
    }
}

impl BaselineSource {
    /// Completes a baseline of the last save. `text` is the buffer, and the next two are what was made of it.
    pub fn read_saved_file(
        &mut self,
        saved: &mut SavedFile,
        document: &Document,
        text: &Text,
        analysis: &Arc<FileAnalysis>,
        source: Option<&Arc<SourceText>>,
        session: &Snapshot,
    ) {
        let Self::LastSave(builds) = self else { return };
        let content = saved.read(document, |path, bytes| {
            let saved_text = Text::decode(bytes);
            let is_buffer = saved_text.as_str() == Text::without_mark(text.as_str());
            Some(match source {
                Some(source) if is_buffer => SavedContent::Source(Arc::clone(source)),
                Some(_) => SavedContent::Source(session.builder.outline(path, bytes)?),
                None if is_buffer => SavedContent::Wat(Baseline::new(analysis, text, LAST_SAVE)),
                None => SavedContent::Wat(Baseline::of_wat(&saved_text, LAST_SAVE)),
            })
        });
        *self = match content {
            Some(SavedContent::Wat(baseline)) => Self::Ready(baseline),
            Some(SavedContent::Source(source)) => Self::SavedSource { source, builds: std::mem::take(builds) },
            None => Self::None,
        };
    }

    pub fn baseline(&self, document: &Document) -> Option<Arc<Baseline>> {
        match self {
            Self::None | Self::LastSave(_) => None,
            Self::Pinned(pin) => Some(Arc::clone(&pin.baseline)),
            Self::Revision(baseline) => document.path()?.exists().then(|| Arc::clone(baseline)),
            Self::Ready(baseline) => Some(Arc::clone(baseline)),
            Self::SavedSource { builds, .. } if builds.measurements.is_empty() => None,
            // The builds are laid over the saved text as over any other, so they turn stale when a file is saved.
            Self::SavedSource { source, builds } => {
                let analysis = builds.analyse(document.real_path()?, source, &Checker::of_saved_files());
                Some(Baseline::new(&Arc::new(analysis), &source.text, LAST_SAVE))
            }
        }
    }
}

impl SavedFile {
    /// `analyse` is asked only if the file has changed.
    fn read(
        &mut self,
        document: &Document,
        analyse: impl FnOnce(&Path, &[u8]) -> Option<SavedContent>,
    ) -> Option<SavedContent> {
        let path = document.path()?;
        let stamp = Stamp::of(path)?;
        if let Some((known, content)) = &self.0
            && *known == stamp
        {
            return Some(content.clone());
        }
        let content = analyse(path, &std::fs::read(path).ok()?)?;
        self.0 = Some((stamp, content.clone()));
        Some(content)
    }
}

/// The other side of a comparison with a baseline.
pub fn current_version(view: &DocumentView) -> FileVersion {
    FileVersion::new(String::new(), view.analysis, view.text)
}
