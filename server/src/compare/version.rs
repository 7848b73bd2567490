//! One side of a comparison, in one form whether it was just measured or read from a saved report.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Range};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::build::BuildSettings;
use crate::base::text::Text;
use crate::code::wasm::count::{Kinds, Summary};
use crate::code::{Counts, Totals};
use crate::model::{self, FileAnalysis, Location, Place, Severity, State};

pub struct Version {
    pub files: Vec<FileVersion>,
    pub totals: Totals,
}

pub struct FileVersion {
    /// As a report shows it.
    pub path: String,
    /// Files of two versions with equal keys are the same file. It starts as the path.
    pub key: String,
    pub functions: Vec<FunctionVersion>,
    /// It may have functions that could not even be listed.
    pub is_damaged: bool,
    /// It is no part of what ships, such as a test or a build script.
    pub is_left_out: bool,
    pub(super) build: Option<BuildSettings>,
    pub(super) tools: BTreeSet<String>,
}

pub struct FunctionVersion {
    pub name: Arc<str>,
    pub module: usize,
    pub line: Option<usize>,
    pub state: State,
    pub standalone: bool,
    pub stale: bool,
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
    pub instances: Vec<(Arc<str>, Counts)>,
    pub opcodes: Option<Opcodes>,
    pub callees: Option<BTreeMap<String, u64>>,
    pub inlined: Vec<String>,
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
pub fn totals_of<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Totals {
    let (mut totals, mut seen) = (Totals::default(), FxHashSet::default());
    // A saved report has no identity of a body, only the name of the function that a merged one shares it with.
    let (mut owners, mut merged) = (FxHashSet::default(), Vec::new());
    let mut add = |counts| totals = Totals { functions: totals.functions + 1, counts: totals.counts + counts };
    for function in entries.map(|entry| entry.function).filter(|function| !function.standalone) {
        match function.facts() {
            _ if function.stale || function.counts.is_none() => {}
            Ok(measured) => {
                let bodies = measured.instances.iter().map(|instance| &instance.compiled);
                bodies.filter(|body| seen.insert(body.id)).for_each(|body| add(body.counts));
            }
            Err(saved) => match &function.state {
                State::Merged { same_as } => merged.push((same_as, saved)),
                _ => {
                    owners.insert(&function.name);
                    owners.extend(saved.instances.iter().map(|(name, _)| name));
                    saved.instances.iter().for_each(|body| add(body.1));
                }
            },
        }
    }
    for (_, saved) in merged.into_iter().filter(|&(owner, _)| owners.insert(owner)) {
        saved.instances.iter().for_each(|body| add(body.1));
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
        let function = |(position, function): (usize, &model::Function)| FunctionVersion {
            name: Arc::clone(&function.name),
            module: function.module,
            line: if let Place::Name(range) = &function.place { Some(text.line_of(range.start) + 1) } else { None },
            state: function.state.clone(),
            standalone: function.standalone,
            stale: function.stale,
            counts: function.counts().filter(|_| !function.stale),
            facts: Facts::Measured { analysis: Arc::clone(analysis), position },
        };
        let mut errors = analysis.problems.iter().filter(|problem| problem.severity == Severity::Error);
        Self {
            key: path.clone(),
            path,
            functions: analysis.functions.iter().enumerate().map(function).collect(),
            is_left_out: analysis.is_left_out(),
            is_damaged: errors.any(|error| matches!(error.location, Location::Byte(_) | Location::File)),
            build: analysis.provenance.as_deref().map(BuildSettings::of),
            tools: analysis.tools.clone(),
        }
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

impl FunctionVersion {
    /// Why nothing can be said of it, as opposed to having no body.
    pub fn obstacle(&self) -> Option<&str> {
        match &self.state {
            State::Unbuilt { reason } | State::Failed { reason } => Some(reason),
            _ => self.stale.then_some("its numbers are stale"),
        }
    }

    pub fn is_unnamed(&self) -> bool {
        let index = self.name.strip_prefix("func[").and_then(|rest| rest.strip_suffix(']'));
        index.is_some_and(|index| index.bytes().all(|digit| digit.is_ascii_digit()))
    }

    /// In the text that it was measured from.
    pub fn name_range(&self) -> Option<Range<usize>> {
        self.facts().ok()?.place.range().cloned()
    }

    pub fn signature(&self) -> Option<String> {
        self.facts().map_or_else(|saved| saved.signature.clone(), model::Function::signature)
    }

    /// The Rust `impl` that it stands in.
    pub fn implementation(&self) -> Option<String> {
        self.facts().map_or_else(|saved| saved.implementation.clone(), model::Function::implementation)
    }

    /// Whether it is written out in Rust, C or C++.
    pub fn is_source(&self) -> bool {
        self.facts().map_or_else(|saved| saved.is_source, |measured| measured.source.is_some())
    }

    /// The name of the file that a binary's debug information gives. Its folder differs between machines.
    pub(super) fn origin(&self) -> Option<&std::ffi::OsStr> {
        match self.facts() {
            Ok(measured) => measured.origin.as_ref()?.path.file_name(),
            Err(saved) => std::path::Path::new(saved.origin.as_ref()?).file_name(),
        }
    }

    /// As calls name them.
    pub(super) fn body_names(&self) -> Vec<&str> {
        match self.facts() {
            Ok(measured) => measured.instances.iter().map(|instance| &*instance.name).collect(),
            Err(saved) => saved.instances.iter().map(|(name, _)| &**name).collect(),
        }
    }

    pub(super) fn opcodes(&self) -> Option<Opcodes> {
        self.counts?;
        let of_bodies = |measured: &model::Function| {
            let mut kinds = Kinds::default();
            measured.instances.iter().for_each(|instance| kinds.add(&Kinds::of(&instance.compiled.body)));
            let rows = kinds.families().into_iter().flat_map(|(_, rows)| rows);
            Some(rows.map(|(name, kind)| (name.to_owned(), Usage { count: kind.count, bytes: kind.bytes })).collect())
        };
        self.facts().map_or_else(|saved| saved.opcodes.clone(), of_bodies)
    }

    /// Its direct call sites by callee. This walks its own bodies only, as it may be on a keystroke's path.
    pub(super) fn callees(&self) -> Option<BTreeMap<String, u64>> {
        self.counts?;
        let of_bodies = |measured: &model::Function| {
            let mut callees = BTreeMap::new();
            for instance in &measured.instances {
                for (index, sites) in Summary::of(&instance.compiled.body).callees {
                    *callees.entry(instance.subject().module().names.function(index)).or_default() += u64::from(sites);
                }
            }
            Some(callees)
        };
        self.facts().map_or_else(|saved| saved.callees.clone(), of_bodies)
    }

    /// The functions that its debug information shows inlined into it.
    pub(super) fn inlined(&self) -> Vec<String> {
        match self.facts() {
            Ok(measured) => measured.instances.iter().flat_map(|instance| instance.subject().inlined_names()).collect(),
            Err(saved) => saved.inlined.clone(),
        }
    }

    /// False if that is not known.
    pub(super) fn has_same_code(&self, other: &Self) -> bool {
        fn code(function: &model::Function) -> impl Iterator<Item = &[u8]> {
            function.instances.iter().map(|instance| instance.compiled.body.reader().as_bytes())
        }
        matches!((self.facts(), other.facts()), (Ok(one), Ok(other)) if code(one).eq(code(other)))
    }

    fn facts(&self) -> Result<&model::Function, &SavedFacts> {
        match &self.facts {
            Facts::Measured { analysis, position } => Ok(&analysis.functions[*position]),
            Facts::Saved(saved) => Err(saved),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        *self = Self { count: self.count.saturating_add(more.count), bytes: self.bytes.saturating_add(more.bytes) };
    }
}
