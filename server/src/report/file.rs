//! What a report says of one file.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use super::mir::MirKey;
use super::{FunctionRow, Paths};
use crate::analysis::{Analysed, AnalysedFile, InputFile, Workspace};
use crate::base::text::Text;
use crate::code::CodeKind;
use crate::model::{FileAnalysis, Message, MirStatus, Provenance, Severity, TargetOrigin};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct File {
    pub path: String,
    /// Only in the server, where a path alone does not say which workspace folder it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    /// Null if nothing of it was compiled or could be read.
    pub code: Option<CodeKind>,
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
    pub functions: Vec<FunctionRow>,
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
    /// Why native code was measured although no target was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
    #[serde(skip)]
    pub is_default_target: bool,
    #[serde(skip)]
    pub(super) crate_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    artifact: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched_by: Option<&'static str>,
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
        let mut functions = Vec::with_capacity(analysis.functions.len());
        for function in &analysis.functions {
            let mut row = FunctionRow::new(function, text, paths);
            row.mir = (analysis.mir != MirStatus::NotAsked).then(|| Box::new(MirKey::new(function.mir.as_ref())));
            functions.push(row);
        }
        Self {
            path,
            uri: None,
            code: analysis.code,
            build: analysis.provenance.as_deref().map(|provenance| Build::new(provenance, paths)),
            left_out: analysis.is_left_out(),
            tools: analysis.tools.clone(),
            errors: messages(Severity::Error),
            warnings: messages(Severity::Warning),
            functions,
        }
    }

    /// The files of the inputs, made from summaries, which cost less than whole analyses.
    pub fn list<T: Send>(
        workspace: &Workspace,
        inputs: &[InputFile],
        paths: &Paths,
        keep: impl Fn(&Path, Self) -> T + Sync,
    ) -> Option<Analysed<T>> {
        workspace.summarize(inputs, |AnalysedFile { path, text, analysis }, summaries| {
            let mut file = Self::new(paths.show(&path), &analysis, &text, paths);
            let code = analysis.code.unwrap_or_default();
            file.functions
                .par_extend(summaries.into_par_iter().map(|summary| FunctionRow::of_summary(summary, code, paths)));
            keep(&path, file)
        })
    }
}

impl Build {
    /// What is known of it, such as `clang 19.1.7, wasm32-wasi, O2`.
    pub fn description(&self) -> String {
        let artifact = self.artifact.as_ref().map(|artifact| format!("from {artifact}"));
        let by_name = (self.matched_by == Some("name")).then(|| "matched by name".to_owned());
        let parts = [&self.compiler, &self.target, &self.optimization, &artifact, &by_name];
        Vec::from_iter(parts.into_iter().filter_map(Option::as_deref)).join(", ")
    }

    pub fn is_unoptimised(&self) -> bool {
        self.optimization.as_deref() == Some("O0")
    }

    fn new(provenance: &Provenance, paths: &Paths) -> Self {
        let Provenance { compiler, target, optimization, command, rustc_flags, note, artifact, is_by_name, .. } =
            provenance.clone();
        let matched_by = if is_by_name { Some("name") } else { artifact.as_ref().map(|_| "dwarf") };
        let artifact = artifact.as_deref().map(|path| paths.show(path));
        let is_default_target = provenance.target_origin == TargetOrigin::Default;
        let fallback = provenance.fallback().map(str::to_owned);
        Self {
            compiler,
            target,
            optimization,
            command,
            rustc_flags,
            note,
            fallback,
            is_default_target,
            crate_name: provenance.crate_name.clone(),
            artifact,
            matched_by,
        }
    }
}
