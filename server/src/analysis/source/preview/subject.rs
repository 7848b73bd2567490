//! What a language is given for a partial build, and how it has its cut texts compiled.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::PreviewRequest;
use super::edit::positions_in;
use crate::analysis::source::builder::Builder;
use crate::analysis::source::builds::Measurements;
use crate::analysis::source::measurement::Measurement;
use crate::analysis::source::text::SourceText;
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::base::text::Text;
use crate::inputs::{Checker, Recorder};
use crate::model::{Outcome, Provenance};
use crate::toolchain::{Build, BuildError, PartialCrate, Toolchains, Unit, Variant};

/// Texts by the real paths of their files.
pub type Texts = HashMap<PathBuf, Arc<SourceText>>;

/// One version of a unit's text, and the functions whose code is wanted.
pub struct Subject<'a> {
    pub unit: &'a Unit,
    pub variant: Variant,
    pub width: Width,
    /// All the user's files that the last real build read, in the order of their paths.
    pub files: Vec<SubjectFile<'a>>,
    pub wanted: Vec<FunctionId>,
    pub last: &'a Measurements,
    builder: &'a Builder,
    pub buffers: &'a Overlay,
    pub cancel: &'a Cancel,
}

pub struct SubjectFile<'a> {
    /// A real path.
    pub path: &'a Path,
    pub source: Arc<SourceText>,
    /// For each function of `source`, what the last real build made of it. `None` if it is newer than that build.
    pub real: Vec<Option<&'a Outcome>>,
    /// Likewise for the last standalone build.
    pub standalone: Vec<Option<&'a Outcome>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId {
    /// A real path.
    pub path: PathBuf,
    /// Among the functions of that file's outline.
    pub position: usize,
}

/// How much of the code around the wanted functions is kept. A wider build is slower, and reproduces more of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    Narrow,
    Wide,
}

/// The text of a file with bodies cut out. Every line that is left has the number that it had.
pub struct CutText {
    pub path: PathBuf,
    pub text: String,
}

impl<'a> Subject<'a> {
    /// The text of the last real build, with `changed` in the place of some files. No function is wanted yet.
    pub fn new(builder: &'a Builder, request: PreviewRequest<'a>, variant: Variant, changed: &Texts) -> Self {
        let Measurements { real, standalone } = request.last;
        let mut files = Vec::new();
        for (path, measured) in &real.files {
            let source = Arc::clone(changed.get(path).unwrap_or(&measured.source));
            files.push(SubjectFile {
                path,
                real: outcomes_in(Some(real), path, &source),
                standalone: outcomes_in(standalone.as_deref(), path, &source),
                source,
            });
        }
        files.sort_by_key(|file| file.path);
        Self {
            unit: request.unit,
            variant,
            width: Width::Narrow,
            files,
            wanted: Vec::new(),
            last: request.last,
            builder,
            buffers: request.checker.overlay(),
            cancel: request.cancel,
        }
    }

    pub fn file(&self, path: &Path) -> Option<&SubjectFile<'a>> {
        self.files.iter().find(|file| file.path == path)
    }

    /// What the last build of this variant made of a function.
    pub fn last_outcome(&self, id: &FunctionId) -> Option<&'a Outcome> {
        let file = self.file(&id.path)?;
        match self.variant {
            Variant::Real => file.real[id.position],
            Variant::Standalone => file.standalone[id.position],
        }
    }

    /// Whether a function's lens has counts, and has them from a build of this variant.
    pub fn shows_this_variant(&self, id: &FunctionId) -> bool {
        let Some(real) = self.file(&id.path).and_then(|file| file.real[id.position]) else { return false };
        let has_counts = self.last_outcome(id).is_some_and(|outcome| !outcome.instances.is_empty());
        has_counts && real.state.is_bodiless() == (self.variant == Variant::Standalone)
    }

    /// Compiles the subject with some of its files cut. The bodies are given to the functions of the whole texts,
    /// so a [`FunctionId`] means the same in the result. `None` if that fails, which only the log is told.
    /// `compile` makes the build from the recorder's buffers.
    pub fn compile_by(
        &self,
        cuts: Vec<CutText>,
        compile: impl FnOnce(&Toolchains, &Recorder) -> Result<Build, BuildError>,
    ) -> Option<Measurement> {
        let mut overlay = self.buffers.clone();
        for file in &self.files {
            // A file without a buffer is read from the disk, where it may have bytes that are not UTF-8.
            if overlay.buffer(file.path).is_some() || self.differs_from_disk(file) {
                overlay.insert(file.path.to_owned(), Arc::clone(&file.source.text));
            }
        }
        for CutText { path, text } in cuts {
            overlay.insert(path, Arc::new(Text::new(text)));
        }
        self.measure(overlay, compile)
    }

    fn measure(
        &self,
        overlay: Overlay,
        compile: impl FnOnce(&Toolchains, &Recorder) -> Result<Build, BuildError>,
    ) -> Option<Measurement> {
        let compiled = Recorder::record(&Checker::new(overlay), |recorder| {
            let build = compile(self.builder.toolchains()?, recorder)?;
            Measurement::of_texts(&build, Some(self.unit), |path| Some(Arc::clone(&self.file(path)?.source)))
        });
        compiled.value.inspect_err(|error| tracing::debug!("a partial build has failed: {error}")).ok()
    }

    /// Likewise for a Rust crate, whose files are all given.
    pub fn compile_crate(&self, partial: &PartialCrate) -> Option<Measurement> {
        self.measure(self.buffers.clone(), |toolchains, recorder| {
            toolchains.build_partial_crate(self.unit, partial, recorder, self.cancel)
        })
    }

    /// The buffer or the saved content of a file that is no source, such as one that `include_str!` names.
    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.buffers.read(path).ok()
    }

    /// How the last real build was made.
    pub fn provenance(&self) -> Option<&'a Provenance> {
        Some(&self.last.real.files.values().next()?.provenance)
    }

    pub fn toolchains(&self) -> Option<&'a Toolchains> {
        self.builder.toolchains().ok()
    }

    pub fn differs_from_disk(&self, file: &SubjectFile) -> bool {
        let saved = std::fs::read(file.path).unwrap_or_default();
        Text::decode(&saved).as_str() != file.source.text.as_str()
    }
}

impl FunctionId {
    /// `measurement` must be of the text that this is a function of.
    pub fn outcome_in<'a>(&self, measurement: &'a Measurement) -> Option<&'a Outcome> {
        measurement.files.get(&self.path)?.outlined.get(self.position)
    }
}

/// For each function of `source`, what a build of this or an older text made of it.
fn outcomes_in<'a>(build: Option<&'a Measurement>, path: &Path, source: &SourceText) -> Vec<Option<&'a Outcome>> {
    let Some(file) = build.and_then(|build| build.files.get(path)) else { return vec![None; source.functions.len()] };
    let mut outcomes = Vec::new();
    for position in positions_in(&file.source, source) {
        outcomes.push(position.map(|position| &file.outlined[position]));
    }
    outcomes
}
