//! One side of a comparison, in one form whether it was just measured or read from a saved report.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::build::BuildSettings;
use super::function::{FactsRef, FunctionVersion};
use crate::base::text::Text;
use crate::code::{CodeKind, TotalsByCode};
use crate::model::{FileAnalysis, Identity, Location, Overload, Severity, State};

pub struct Version {
    pub files: Vec<FileVersion>,
    pub totals: TotalsByCode,
}

pub struct FileVersion {
    /// As a report shows it.
    pub path: String,
    /// Files of two versions with equal keys are the same file. It starts as the path.
    pub key: String,
    /// Absent if nothing of it was compiled or could be read.
    pub code: Option<CodeKind>,
    pub functions: Vec<FunctionVersion>,
    /// It may have functions that could not even be listed.
    pub is_damaged: bool,
    /// It is no part of what ships, such as a test or a build script.
    pub is_left_out: bool,
    /// Native code stands in for WebAssembly in it.
    pub is_fallback: bool,
    pub(super) build: Option<BuildSettings>,
    pub(super) tools: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub file: &'a FileVersion,
    pub function: &'a FunctionVersion,
}

/// As in a report: each body once, and none of the standalone build.
pub fn totals_of<'a>(entries: impl Iterator<Item = Entry<'a>>) -> TotalsByCode {
    let mut totals = TotalsByCode::default();
    let mut seen_bodies = FxHashSet::default();
    // A saved report has no identity of a body, only the name of the function that a merged one shares it with.
    let mut saved_owners: FxHashSet<(CodeKind, &str)> = FxHashSet::default();
    let mut saved_merged = Vec::new();
    for Entry { function, .. } in entries {
        let Some(code) = function.code.filter(|_| !function.standalone && function.counts.is_some()) else { continue };
        match (function.facts(), &function.state) {
            (FactsRef::Measured(measured), _) => {
                for instance in measured.instances() {
                    if seen_bodies.insert(instance.body.id()) {
                        totals.add_body(code, instance.body.counts());
                    }
                }
            }
            (FactsRef::Saved(saved), State::Merged { same_as }) => saved_merged.push((code, same_as, saved)),
            (FactsRef::Saved(saved), _) => {
                saved_owners.insert((code, &function.name));
                for body in &saved.instances {
                    saved_owners.insert((code, &body.name));
                    totals.add_body(code, body.counts);
                }
            }
        }
    }
    for (code, owner, saved) in saved_merged {
        if saved_owners.insert((code, owner)) {
            for body in &saved.instances {
                totals.add_body(code, body.counts);
            }
        }
    }
    totals
}

impl Version {
    pub fn new(files: Vec<FileVersion>) -> Self {
        Self { totals: totals_of(Entry::all(&files)), files }
    }
}

impl FileVersion {
    /// `text` is what the analysis was made from.
    pub fn new(path: String, analysis: &Arc<FileAnalysis>, text: &Text) -> Self {
        let mut errors = analysis.problems.iter().filter(|problem| problem.severity == Severity::Error);
        Self {
            key: path.clone(),
            path,
            code: analysis.code,
            functions: (0..analysis.functions.len())
                .map(|position| FunctionVersion::new(analysis, position, text))
                .collect(),
            is_left_out: analysis.is_left_out(),
            is_damaged: errors.any(|error| matches!(error.location, Location::Byte(_) | Location::File)),
            is_fallback: analysis.provenance.as_ref().is_some_and(|provenance| provenance.fallback().is_some()),
            build: analysis.provenance.as_deref().map(BuildSettings::of),
            tools: analysis.tools.clone(),
        }
    }

    /// Makes it comparable with any other of its kind of code that has forgotten its own.
    pub fn forget_how_it_was_built(&mut self) {
        self.build = None;
        self.tools.clear();
    }
}

impl<'a> Entry<'a> {
    pub fn all(files: &'a [FileVersion]) -> impl Iterator<Item = Self> + Clone {
        files.iter().flat_map(|file| file.functions.iter().map(move |function| Self { file, function }))
    }

    pub(super) fn module(self) -> (&'a str, usize) {
        (&self.file.key, self.function.module)
    }
}

impl Identity for Entry<'_> {
    fn name(&self) -> &str {
        &self.function.name
    }

    fn overload(&self) -> Overload {
        Overload { signature: self.function.signature(), implementation: self.function.implementation() }
    }
}
