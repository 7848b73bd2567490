//! One side of a comparison, in one form whether it was just measured or read from a saved report.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Range};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::build::BuildSettings;
use crate::analysis::{finding_totals, findings_of};
use crate::base::text::Text;
use crate::code::findings::{FindingKind, FindingTotals};
use crate::code::{CodeKind, Counts, FunctionName, Kinds, TotalsByCode};
use crate::model::{FileAnalysis, Function, Identity, Location, Overload, Severity, State};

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

pub struct FunctionVersion {
    pub name: FunctionName,
    pub module: usize,
    pub line: Option<usize>,
    pub state: State,
    pub standalone: bool,
    pub stale: bool,
    /// A build that may have instances of it has failed.
    pub is_incomplete: bool,
    /// The kind of code of its bodies, if it has any.
    pub code: Option<CodeKind>,
    /// Never stale ones.
    pub counts: Option<Counts>,
    pub(super) facts: Facts,
}

/// What is dear to work out for every function, and so is asked for only where it decides something.
pub(super) enum Facts {
    Measured { analysis: Arc<FileAnalysis>, position: usize },
    Saved(Box<SavedFacts>),
}

pub(super) struct SavedFacts {
    pub is_source: bool,
    pub signature: Option<String>,
    pub implementation: Option<String>,
    pub origin: Option<String>,
    pub instances: Vec<SavedBody>,
    pub opcodes: Option<Opcodes>,
    pub callees: Option<BTreeMap<String, u64>>,
    pub inlined: Vec<String>,
    pub findings: Option<FindingTotals>,
}

pub(super) struct SavedBody {
    pub name: FunctionName,
    pub counts: Counts,
}

/// [`Facts`], with a measured function looked up in its analysis.
enum FactsRef<'a> {
    Measured(&'a Function),
    Saved(&'a SavedFacts),
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub file: &'a FileVersion,
    pub function: &'a FunctionVersion,
}

pub type Opcodes = BTreeMap<String, Usage>;

/// How often an opcode stands in reachable code, and the bytes that it takes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Usage {
    pub count: u64,
    pub bytes: u64,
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
        let function = |(position, function): (usize, &Function)| FunctionVersion {
            name: function.name.clone(),
            module: function.module(),
            line: function.line(text),
            state: function.state().clone(),
            standalone: function.outcome().standalone,
            stale: function.is_stale(),
            is_incomplete: !function.outcome().gaps.is_empty(),
            code: function.code(),
            counts: function.counts().filter(|_| !function.is_stale()),
            facts: Facts::Measured { analysis: Arc::clone(analysis), position },
        };
        let mut errors = analysis.problems.iter().filter(|problem| problem.severity == Severity::Error);
        Self {
            key: path.clone(),
            path,
            code: analysis.code,
            functions: analysis.functions.iter().enumerate().map(function).collect(),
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

impl FunctionVersion {
    /// Its counts in the standalone build, if they are known.
    pub(super) fn standalone_counts(&self) -> Option<Counts> {
        match self.facts() {
            _ if self.standalone => self.counts,
            FactsRef::Measured(function) => function.outcome().standalone_counts.as_deref().copied(),
            FactsRef::Saved(_) => None,
        }
    }

    /// Why nothing can be said of it, as opposed to having no body.
    pub fn obstacle(&self) -> Option<&str> {
        match self.state.obstacle() {
            Some(reason) => Some(reason),
            None => self.stale.then_some("its numbers are stale"),
        }
    }

    /// With its bodies, which a saved report does not have.
    pub fn measured(&self) -> Option<&Function> {
        match self.facts() {
            FactsRef::Measured(function) => Some(function),
            FactsRef::Saved(_) => None,
        }
    }

    /// In the text that it was measured from.
    pub fn name_range(&self) -> Option<Range<usize>> {
        match self.facts() {
            FactsRef::Measured(function) => function.place.range().cloned(),
            FactsRef::Saved(_) => None,
        }
    }

    pub fn signature(&self) -> Option<String> {
        match self.facts() {
            FactsRef::Measured(function) => function.signature(),
            FactsRef::Saved(saved) => saved.signature.clone(),
        }
    }

    /// The Rust `impl` that it stands in.
    pub fn implementation(&self) -> Option<String> {
        match self.facts() {
            FactsRef::Measured(function) => function.implementation(),
            FactsRef::Saved(saved) => saved.implementation.clone(),
        }
    }

    /// Whether it is written out in Rust, C or C++.
    pub fn is_source(&self) -> bool {
        match self.facts() {
            FactsRef::Measured(function) => function.source().is_some(),
            FactsRef::Saved(saved) => saved.is_source,
        }
    }

    /// The name of the file that a binary's debug information gives. Its folder differs between machines.
    pub(super) fn origin(&self) -> Option<&std::ffi::OsStr> {
        match self.facts() {
            FactsRef::Measured(function) => function.origin()?.place.file.file_name(),
            FactsRef::Saved(saved) => std::path::Path::new(saved.origin.as_ref()?).file_name(),
        }
    }

    /// As calls name them.
    pub(super) fn body_names(&self) -> Vec<&str> {
        match self.facts() {
            FactsRef::Measured(function) => function.instances().iter().map(|instance| &*instance.name).collect(),
            FactsRef::Saved(saved) => saved.instances.iter().map(|body| &*body.name).collect(),
        }
    }

    pub(super) fn opcodes(&self) -> Option<Opcodes> {
        self.counts?;
        match self.facts() {
            FactsRef::Measured(function) => Some(opcodes_of(function)),
            FactsRef::Saved(saved) => saved.opcodes.clone(),
        }
    }

    /// Its direct call sites by callee.
    pub(super) fn callees(&self) -> Option<BTreeMap<String, u64>> {
        self.counts?;
        match self.facts() {
            FactsRef::Measured(function) => Some(callees_of(function)),
            FactsRef::Saved(saved) => saved.callees.clone(),
        }
    }

    /// The functions that its debug information shows inlined into it.
    pub(super) fn inlined(&self) -> Vec<String> {
        match self.facts() {
            FactsRef::Measured(function) => {
                function.instances().iter().flat_map(|instance| instance.body.member().inlined_names()).collect()
            }
            FactsRef::Saved(saved) => saved.inlined.clone(),
        }
    }

    /// Nothing without current counts, or from a report that was saved without them.
    pub(super) fn findings(&self) -> Option<FindingTotals> {
        self.counts?;
        match self.facts() {
            FactsRef::Measured(function) => finding_totals(function),
            FactsRef::Saved(saved) => saved.findings,
        }
    }

    /// Ascending. Only a source function has any. Its counts are current, so its file is as it was compiled.
    pub(super) fn lines_with(&self, kind: FindingKind) -> Vec<usize> {
        let FactsRef::Measured(function) = self.facts() else { return Vec::new() };
        let source = function.instances().first().and_then(|instance| instance.source.as_ref());
        let findings = source.and_then(|source| findings_of(function, &source.text)).unwrap_or_default();
        let of_kind = findings.items.iter().filter(|finding| finding.kind == kind);
        of_kind.filter_map(|finding| Some(finding.line? as usize)).collect()
    }

    /// False if that is not known.
    pub(super) fn has_same_code(&self, other: &Self) -> bool {
        let (FactsRef::Measured(one), FactsRef::Measured(other)) = (self.facts(), other.facts()) else { return false };
        let own_code = one.instances().iter().map(|instance| instance.body.bytes());
        own_code.eq(other.instances().iter().map(|instance| instance.body.bytes()))
    }

    fn facts(&self) -> FactsRef<'_> {
        match &self.facts {
            Facts::Measured { analysis, position } => FactsRef::Measured(&analysis.functions[*position]),
            Facts::Saved(saved) => FactsRef::Saved(saved),
        }
    }
}

fn opcodes_of(function: &Function) -> Opcodes {
    let mut kinds = Kinds::default();
    for instance in function.instances() {
        kinds.add(&instance.body.opcodes());
    }
    kinds.rows().map(|(name, kind)| (name.to_owned(), Usage { count: kind.count, bytes: kind.bytes })).collect()
}

fn callees_of(function: &Function) -> BTreeMap<String, u64> {
    let mut callees = BTreeMap::new();
    for instance in function.instances() {
        for sites in instance.body.callees() {
            *callees.entry(sites.callee).or_default() += u64::from(sites.count);
        }
    }
    callees
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        *self = Self { count: self.count.saturating_add(more.count), bytes: self.bytes.saturating_add(more.bytes) };
    }
}
