//! The report. Its JSON form is public: see `docs/report.md`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::explanation::Explanation;
use super::paths::Paths;
use super::run::RunSummary;
use super::sort::among_first;
use super::{Group, Sort};
use crate::analysis::{Analysed, AnalysedFile, FunctionSummary, Input, Workspace};
use crate::base::text::Text;
use crate::code::wasm::execute::Executed;
use crate::code::{Body, BodyId, Counts, FunctionName, Totals};
use crate::debuginfo::dwarf::SourceLine;
use crate::language::SourceCounts;
use crate::model;
use crate::model::{FileAnalysis, JSON_VERSION, Message, Provenance, Severity, State, StateKind};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    #[cfg_attr(test, schemars(extend("const" = JSON_VERSION)))]
    version: u32,
    pub files: Vec<File>,
    /// Bodies that builds drew from outside the inputs.
    pub external: Vec<Instance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<Group>>,
    /// Of the bodies that are listed, each once, and none of the standalone build.
    pub totals: Totals,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunSummary>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct File {
    pub path: String,
    /// Only in the server, where a path alone does not say which workspace folder it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    pub build: Option<Build>,
    /// It is no part of what ships, such as a test or a build script.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub left_out: bool,
    /// The tools that a binary says made it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub tools: BTreeSet<String>,
    pub errors: Vec<Message>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Message>,
    pub functions: Vec<Function>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Build {
    compiler: Option<String>,
    target: Option<String>,
    optimization: Option<String>,
    command: Vec<String>,
    /// The code generation options that cargo gave rustc.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rustc_flags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    artifact: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched_by: Option<&'static str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Function {
    pub name: FunctionName,
    signature: Option<String>,
    /// The Rust `impl` that it stands in, such as `Display for List<T>`.
    #[serde(rename = "impl", skip_serializing_if = "Option::is_none")]
    implementation: Option<String>,
    pub module: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<u32>,
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Box<Origin>>,
    #[cfg_attr(test, schemars(with = "String", extend("enum" = StateKind::ALL)))]
    pub state: StateKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inlined_into: Option<Arc<[String]>>,
    pub standalone: bool,
    pub stale: bool,
    pub counts: Option<Counts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retained_bytes: Option<u64>,
    /// The sum over its instances.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<Box<Executed>>,
    /// The insts that ran on its lines inside functions that it was inlined into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed_inline: Option<NonZeroU64>,
    source: Option<SourceCounts>,
    pub instances: Vec<Instance>,
    #[serde(flatten)]
    pub explanation: Option<Box<Explanation>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Origin {
    pub path: String,
    pub line: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Instance {
    pub name: FunctionName,
    pub counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<Box<Executed>>,
    #[serde(flatten)]
    pub explanation: Option<Box<Explanation>>,
    #[serde(skip)]
    body_id: BodyId,
    #[serde(skip)]
    pub(super) body: Option<Box<Body>>,
}

impl Report {
    pub fn new(files: Vec<File>, external: &[model::Instance]) -> Self {
        let external = external.iter().map(Instance::new).collect();
        Self { version: JSON_VERSION, files, external, groups: None, totals: Totals::default(), run: None }
            .with_totals()
    }

    pub fn filter(mut self, keep: impl Fn(&str) -> bool) -> Self {
        self.files.iter_mut().for_each(|file| file.functions.retain(|function| keep(&function.name)));
        self.external.retain(|instance| keep(&instance.name));
        self.with_totals()
    }

    /// Keeps the largest functions of all files. Of equals, the earlier stay.
    pub fn top(mut self, count: usize, sort: Sort) -> Self {
        let mut is_kept = among_first(count, self.functions().map(|(_, function)| function.rank(sort)).collect());
        self.files.iter_mut().for_each(|file| file.functions.retain(|_| is_kept()));
        self.external.sort_by_key(|instance| Reverse(sort.metric().of(&instance.counts)));
        self.external.truncate(count);
        self.with_totals()
    }

    /// Within each file, largest first.
    pub fn sort(&mut self, sort: Sort) {
        self.files.iter_mut().for_each(|file| file.functions.sort_by_key(|function| function.rank(sort)));
    }

    pub fn functions(&self) -> impl Iterator<Item = (&File, &Function)> + Clone {
        self.files.iter().flat_map(|file| file.functions.iter().map(move |function| (file, function)))
    }

    /// The bodies that the totals count, each with the function that it was compiled from if that is listed.
    pub fn bodies(&self) -> impl Iterator<Item = (&File, &Function, &Instance)> {
        let real = self.functions().filter(|(_, function)| !function.standalone);
        let merged = real.clone().filter(|(_, function)| function.same_as.is_some());
        let owners_first = real.filter(|(_, function)| function.same_as.is_none()).chain(merged);
        let bodies =
            owners_first.flat_map(|(file, function)| function.instances.iter().map(move |body| (file, function, body)));
        let mut seen = FxHashSet::default();
        bodies.filter(move |(_, _, instance)| seen.insert(instance.body_id))
    }

    pub(super) fn with_totals(self) -> Self {
        let totals = self.bodies().map(|(_, _, instance)| instance).collect();
        Self { totals, ..self }
    }
}

impl File {
    pub fn is_stale(&self) -> bool {
        self.functions.iter().any(|function| function.stale)
    }

    /// `text` is what the analysis was made from.
    pub fn new(path: String, analysis: &FileAnalysis, text: &Text, paths: &Paths) -> Self {
        let messages = |severity| {
            let problems = analysis.problems.iter().filter(|problem| problem.severity == severity);
            problems.map(|problem| Message::new(problem, text)).collect()
        };
        Self {
            path,
            uri: None,
            build: analysis.provenance.as_deref().map(|provenance| Build::new(provenance, paths)),
            left_out: analysis.is_left_out(),
            tools: analysis.tools.clone(),
            errors: messages(Severity::Error),
            warnings: messages(Severity::Warning),
            functions: analysis.functions.iter().map(|function| Function::new(function, text, paths)).collect(),
        }
    }

    /// Those of the inputs, at less cost than through their whole analyses.
    pub fn list<T: Send>(
        workspace: &Workspace,
        inputs: &[Input],
        paths: &Paths,
        keep: impl Fn(&Path, Self) -> T + Sync,
    ) -> Option<Analysed<T>> {
        workspace.summarize(inputs, |AnalysedFile { path, text, analysis }, summaries| {
            let mut file = Self::new(paths.show(&path), &analysis, &text, paths);
            file.functions.par_extend(summaries.into_par_iter().map(|summary| Function::of_summary(summary, paths)));
            keep(&path, file)
        })
    }
}

impl Build {
    fn new(provenance: &Provenance, paths: &Paths) -> Self {
        let Provenance { compiler, target, optimization, command, rustc_flags, note, artifact, is_by_name } =
            provenance.clone();
        let matched_by = artifact.as_ref().map(|_| if is_by_name { "name" } else { "dwarf" });
        let artifact = artifact.as_deref().map(|path| paths.show(path));
        Self { compiler, target, optimization, command, rustc_flags, note, artifact, matched_by }
    }
}

impl Function {
    fn new(function: &model::Function, text: &Text, paths: &Paths) -> Self {
        let outcome = function.outcome();
        let mut row = Self {
            implementation: function.implementation(),
            module: function.module(),
            index: function.index(),
            line: function.line(text),
            origin: function.origin().map(|origin| Origin::new(origin, paths)),
            standalone: outcome.standalone,
            source: function.source().map(|source| source.counts),
            ..Self::without_counts(function.name.clone(), &outcome.state)
        };
        // The last numbers of a broken function are for its lens alone.
        if outcome.state.obstacle().is_some() {
            row.signature = function.source().map(|source| source.signature.clone());
            return row;
        }
        row.signature = function.signature();
        row.stale = outcome.stale;
        row.counts = outcome.counts();
        row.instances = outcome.instances.iter().map(Instance::new).collect();
        row
    }

    fn of_summary(summary: FunctionSummary, paths: &Paths) -> Self {
        let FunctionSummary { name, module, index, origin, body } = summary;
        let row = match body {
            Ok(body) => Self {
                signature: Some(body.signature),
                counts: Some(body.counts),
                instances: vec![Instance::of_body(name.clone(), body.counts, body.id)],
                ..Self::without_counts(name, &State::Measured)
            },
            Err(error) => Self::without_counts(name, &State::Failed { reason: error.message }),
        };
        Self { module, index: Some(index), origin: origin.map(|origin| Origin::new(&origin, paths)), ..row }
    }

    fn without_counts(name: FunctionName, state: &State) -> Self {
        Self {
            name,
            signature: None,
            implementation: None,
            module: 0,
            index: None,
            line: None,
            origin: None,
            state: state.kind(),
            reason: state.obstacle().cloned(),
            same_as: if let State::Merged { same_as } = state { Some(Arc::clone(same_as)) } else { None },
            inlined_into: if let State::Inlined { into } = state { Some(Arc::clone(into)) } else { None },
            standalone: false,
            stale: false,
            counts: None,
            retained_bytes: None,
            executed: None,
            executed_inline: None,
            source: None,
            instances: Vec::new(),
            explanation: None,
        }
    }

    /// Its counts stay the sum over those that are kept.
    pub fn keep_instances(&mut self, keep: impl Fn(&str) -> bool) {
        self.instances.retain(|instance| keep(&instance.name));
        self.counts = self.counts.map(|_| self.instances.iter().map(|instance| instance.counts).sum());
    }

    pub fn rank(&self, sort: Sort) -> Reverse<Option<u64>> {
        sort.rank(self.counts, self.retained_bytes)
    }
}

impl Origin {
    fn new(origin: &SourceLine, paths: &Paths) -> Box<Self> {
        Box::new(Self { path: paths.show(&origin.file), line: origin.line })
    }
}

impl Instance {
    fn new(instance: &model::Instance) -> Self {
        Self::of_body(instance.name.clone(), instance.body.counts(), instance.body.id())
    }

    fn of_body(name: FunctionName, counts: Counts, body_id: BodyId) -> Self {
        Self { name, counts, executed: None, body_id, explanation: None, body: None }
    }
}

impl<'a> FromIterator<&'a Instance> for Totals {
    fn from_iter<I: IntoIterator<Item = &'a Instance>>(bodies: I) -> Self {
        let mut totals = Self::default();
        for body in bodies {
            totals.add_body(body.counts);
        }
        totals
    }
}
