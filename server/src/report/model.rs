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
use super::{Group, Message, Sort};
use crate::analysis::{Analysed, AnalysedFile, Input, Workspace};
use crate::base::text::Text;
use crate::code::Counts;
use crate::code::Totals;
use crate::code::wasm::execute::Executed;
use crate::language::SourceCounts;
use crate::model;
use crate::model::{Brief, FileAnalysis, Place, Provenance, Severity, State};

/// Of the JSON forms. Adding a key does not raise it.
pub const VERSION: u32 = 1;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    #[cfg_attr(test, schemars(extend("const" = VERSION)))]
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
    pub name: Arc<str>,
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
    #[cfg_attr(test, schemars(extend("enum" = ["measured", "merged", "inlined", "not_emitted", "unbuilt", "failed"])))]
    pub state: &'static str,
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
    pub name: Arc<str>,
    pub counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<Box<Executed>>,
    #[serde(flatten)]
    pub explanation: Option<Box<Explanation>>,
    #[serde(skip)]
    body: u64,
    #[serde(skip)]
    pub(super) analysed: Option<Box<model::Instance>>,
}

impl Report {
    pub fn new(files: Vec<File>, external: &[model::Instance]) -> Self {
        let external = external.iter().map(Instance::new).collect();
        Self { version: VERSION, files, external, groups: None, totals: Totals::default(), run: None }.with_totals()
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
        bodies.filter(move |(_, _, instance)| seen.insert(instance.body))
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
        workspace.analyse_in_brief(inputs, |AnalysedFile { path, text, analysis }, briefs| {
            let mut file = Self::new(paths.show(&path), &analysis, &text, paths);
            file.functions.par_extend(briefs.into_par_iter().map(|brief| Function::of_brief(brief, &text, paths)));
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
        let (state, reason, same_as, inlined_into) = match function.state.clone() {
            State::Measured => ("measured", None, None, None),
            State::Merged { same_as } => ("merged", None, Some(same_as), None),
            State::Inlined { into } => ("inlined", None, None, Some(into)),
            State::NotEmitted => ("not_emitted", None, None, None),
            State::Unbuilt { reason } => ("unbuilt", Some(reason), None, None),
            State::Failed { reason } => ("failed", Some(reason), None, None),
        };
        // The last numbers of a broken function are for its lens alone.
        let has_counts = reason.is_none();
        Self {
            name: Arc::clone(&function.name),
            signature: function.signature().filter(|_| has_counts || function.source.is_some()),
            implementation: function.implementation(),
            module: function.module,
            index: function.index,
            line: if let Place::Name(range) = &function.place { Some(text.line_of(range.start) + 1) } else { None },
            origin: function
                .origin
                .as_ref()
                .map(|origin| Box::new(Origin { path: paths.show(&origin.path), line: origin.line })),
            state,
            reason,
            same_as,
            inlined_into,
            standalone: function.standalone,
            stale: function.stale && has_counts,
            counts: function.counts().filter(|_| has_counts),
            source: function.source.as_ref().map(|source| source.counts),
            instances: if has_counts { function.instances.iter().map(Instance::new).collect() } else { Vec::new() },
            retained_bytes: None,
            executed: None,
            executed_inline: None,
            explanation: None,
        }
    }

    fn of_brief(brief: Brief, text: &Text, paths: &Paths) -> Self {
        let (function, body) = brief.into_parts();
        let bare = Self::new(&function, text, paths);
        let Some(body) = body else { return bare };
        let instances = vec![Instance::of_body(function.name, body.counts, body.id)];
        Self { signature: Some(body.signature), counts: Some(body.counts), instances, ..bare }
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

impl Instance {
    fn new(instance: &model::Instance) -> Self {
        Self::of_body(Arc::clone(&instance.name), instance.compiled.counts, instance.compiled.id)
    }

    fn of_body(name: Arc<str>, counts: Counts, body: u64) -> Self {
        Self { name, counts, executed: None, body, explanation: None, analysed: None }
    }
}

impl<'a> FromIterator<&'a Instance> for Totals {
    fn from_iter<I: IntoIterator<Item = &'a Instance>>(bodies: I) -> Self {
        let add = |totals: Self, body: &Instance| Self {
            functions: totals.functions + 1,
            counts: totals.counts + body.counts,
        };
        bodies.into_iter().fold(Self::default(), add)
    }
}
