//! One side's version of a function, which is either measured or saved.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::analysis::{finding_totals, findings_of};
use crate::base::text::Text;
use crate::code::findings::{FindingKind, FindingTotals};
use crate::code::{CodeKind, Counts, FunctionName, Kinds};
use crate::model::{FileAnalysis, Function, State};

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

/// What is costly to work out for every function, and so is asked for only where it decides something.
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
pub(super) enum FactsRef<'a> {
    Measured(&'a Function),
    Saved(&'a SavedFacts),
}

pub type Opcodes = BTreeMap<String, Usage>;

/// How often an opcode stands in reachable code, and the bytes that it takes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Usage {
    pub count: u64,
    pub bytes: u64,
}

impl FunctionVersion {
    pub(super) fn new(analysis: &Arc<FileAnalysis>, position: usize, text: &Text) -> Self {
        let function = &analysis.functions[position];
        Self {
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
        }
    }

    /// Its counts in the standalone build, if they are known.
    pub(super) fn standalone_counts(&self) -> Option<Counts> {
        if self.standalone { self.counts } else { self.measured()?.outcome().standalone_counts.as_deref().copied() }
    }

    /// Why the function could not be measured. Having no body is no obstacle.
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
        self.measured()?.place.range().cloned()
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

    pub(super) fn facts(&self) -> FactsRef<'_> {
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
