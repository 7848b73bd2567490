//! What each document's deltas are measured against: its pin, a git revision, or the files on disk.
//!
//! Asking for a baseline starts no process and waits for none. What needs one is done by the document's
//! [`Watcher`], and a refresh follows.

mod pins;
mod watcher;

use std::path::Path;
use std::slice;
use std::sync::{Arc, Mutex};

pub use pins::{PIN_COMMAND, Pins, UNPIN_COMMAND};
pub use watcher::{Revisions, Watcher};

use super::document::{Content, Document, Snapshot};
use super::lock;
use super::session::Session;
use super::settings::DeltaBase;
use super::source_document::SourceDocument;
use crate::analysis::{SourceText, WatFile, analyse_source};
use crate::base::overlay::Overlay;
use crate::base::text::Text;
use crate::compare::{Comparison, FileVersion};
use crate::model::FileAnalysis;
use crate::toolchain::Stamp;

pub struct Baseline {
    file: FileVersion,
    /// Such as `the last save`.
    pub name: String,
}

/// What is remembered for one document.
#[derive(Default)]
pub struct Baselines {
    saved: Mutex<Option<(Stamp, Saved)>>,
    /// With the setting that it was made for.
    revision: Mutex<Option<(String, Arc<Baseline>)>>,
}

/// A document's file, as it was last read.
#[derive(Clone)]
enum Saved {
    Wat(Arc<Baseline>),
    Source(Arc<SourceText>),
}

const LAST_SAVE: &str = "the last save";

impl Baseline {
    pub fn of(session: &Session, document: &Document, snapshot: &Snapshot) -> Option<Arc<Self>> {
        if let Some(pinned) = session.pins.get(session, document, snapshot) {
            return Some(pinned);
        }
        let path = document.path.as_deref()?;
        match &session.settings().delta_base {
            DeltaBase::Off => None,
            DeltaBase::Save => {
                match (document.baselines.saved(path, session, document, snapshot)?, &document.content) {
                    (Saved::Wat(baseline), _) => Some(baseline),
                    (Saved::Source(text), Content::Source(source)) => Self::of_saved_source(source, &text),
                    (Saved::Source(_), Content::Wat(_)) => None,
                }
            }
            DeltaBase::Revision(name) => {
                let known = lock(&document.baselines.revision).clone();
                known.filter(|(made_for, _)| made_for == name && path.exists()).map(|(_, baseline)| baseline)
            }
        }
    }

    /// Its pairs start with one for each function of the snapshot.
    pub fn compare<'a>(&'a self, current: &'a FileVersion) -> Comparison<'a> {
        Comparison::new(slice::from_ref(&self.file), slice::from_ref(current))
    }

    fn new(analysis: &Arc<FileAnalysis>, text: &Text, name: &str) -> Arc<Self> {
        Arc::new(Self { file: FileVersion::new(String::new(), analysis, text), name: name.to_owned() })
    }

    fn of_wat(text: &Text, name: &str) -> Arc<Self> {
        Self::new(WatFile::new(text.as_str()).analysis(), text, name)
    }

    /// The build is laid over the saved text as over any other, so it turns stale when a file is saved.
    fn of_saved_source(source: &SourceDocument, saved: &SourceText) -> Option<Arc<Self>> {
        let evidence = Some(lock(&source.saved_evidence).clone()).filter(|evidence| !evidence.is_empty())?;
        let analysis = analyse_source(source.real_path()?, saved, &evidence, None, &Overlay::default());
        Some(Self::new(&Arc::new(analysis), &saved.text, LAST_SAVE))
    }
}

impl Baselines {
    /// Two saves may leave the same stamp.
    pub fn forget_saved(&self) {
        *lock(&self.saved) = None;
    }

    fn saved(&self, path: &Path, session: &Session, document: &Document, snapshot: &Snapshot) -> Option<Saved> {
        let now = Stamp::of(path)?;
        if let Some((_, saved)) = lock(&self.saved).clone().filter(|(then, _)| *then == now) {
            return Some(saved);
        }
        let content = std::fs::read(path).ok()?;
        let saved = match document.content {
            Content::Source(_) => Saved::Source(session.builder().outline(path, &content)?),
            Content::Wat(_) => {
                let text = Text::decode(&content);
                // On opening and on saving, the buffer's own analysis serves.
                Saved::Wat(match text.as_str() == Text::without_mark(snapshot.text.as_str()) {
                    true => Baseline::new(snapshot.analysis, snapshot.text, LAST_SAVE),
                    false => Baseline::of_wat(&text, LAST_SAVE),
                })
            }
        };
        *lock(&self.saved) = Some((now, saved.clone()));
        Some(saved)
    }
}

/// The other side of a comparison with a baseline.
pub fn current_version(snapshot: &Snapshot) -> FileVersion {
    FileVersion::new(String::new(), snapshot.analysis, snapshot.text)
}
