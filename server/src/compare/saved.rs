//! Reads a JSON report back. It asks only for the keys that a comparison needs, and skips those that it does
//! not know, so that later releases can add some.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::build::BuildSettings;
use super::function::{Facts, FunctionVersion, Opcodes, SavedBody, SavedFacts};
use super::version::{FileVersion, Version};
use crate::base::text::Text;
use crate::code::findings::{FindingKind, FindingTotals};
use crate::code::{CodeKind, Counts, FunctionName, Metric, Totals, TotalsByCode};
use crate::model::{JSON_VERSION, Message, Provenance, State, StateKind};

pub struct SavedReport {
    pub version: Version,
    /// Of the inputs that could not be measured when it was made.
    pub errors: Vec<String>,
}

#[derive(Deserialize)]
struct Header {
    version: Option<Value>,
}

#[derive(Deserialize)]
struct Content {
    files: Vec<SavedFile>,
    totals: Totals,
    /// The first release had only WebAssembly, and lacks this.
    totals_by_code: Option<TotalsByCode>,
}

#[derive(Deserialize)]
struct SavedFile {
    path: String,
    #[serde(default = "only_code_of_first_release")]
    code: Option<CodeKind>,
    build: Option<SavedBuild>,
    #[serde(default)]
    left_out: bool,
    #[serde(default)]
    tools: BTreeSet<String>,
    #[serde(default)]
    errors: Vec<Message>,
    functions: Vec<SavedFunction>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SavedBuild {
    compiler: Option<String>,
    target: Option<String>,
    optimization: Option<String>,
    command: Vec<String>,
    rustc_flags: Vec<String>,
    fallback: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct SavedFunction {
    name: FunctionName,
    signature: Option<String>,
    #[serde(rename = "impl")]
    implementation: Option<String>,
    #[serde(default)]
    module: usize,
    line: Option<usize>,
    origin: Option<SavedOrigin>,
    state: String,
    reason: Option<Arc<str>>,
    same_as: Option<Arc<str>>,
    inlined_into: Option<Arc<[String]>>,
    #[serde(default)]
    standalone: bool,
    #[serde(default)]
    stale: bool,
    #[serde(default)]
    incomplete: bool,
    mir: Option<IgnoredAny>,
    counts: Option<Counts>,
    source: Option<IgnoredAny>,
    #[serde(default)]
    instances: Vec<SavedInstance>,
    details: Option<Details>,
    findings: Option<Vec<SavedFinding>>,
    stack_bytes: Option<u64>,
    #[serde(default)]
    stack_dynamic: bool,
    #[serde(default)]
    unnamed_callees: bool,
}

#[derive(Deserialize)]
struct SavedFinding {
    /// A later release may know more kinds.
    kind: String,
    count: u32,
}

#[derive(Deserialize)]
struct SavedOrigin {
    path: String,
}

#[derive(Deserialize)]
struct SavedInstance {
    name: FunctionName,
    #[serde(default)]
    code: CodeKind,
    counts: Counts,
    details: Option<Details>,
}

#[derive(Deserialize)]
struct Details {
    opcodes: Opcodes,
    callees: Option<Vec<Callee>>,
    inlining: Option<Inlining>,
}

#[derive(Deserialize)]
struct Inlining {
    callees: Vec<Callee>,
}

#[derive(Deserialize)]
struct Callee {
    name: String,
    sites: u32,
}

/// No real count comes near it, and sums of those below it cannot overflow.
const MAX_COUNT: u64 = 1 << 40;

impl SavedReport {
    pub fn parse(content: &[u8]) -> anyhow::Result<Self> {
        const REFUSAL: &str = "not a report of `irlens report --format json`";
        let text = Text::decode(content);
        let json = Text::without_mark(text.as_str());
        // serde would read a list as the fields in order.
        if !json.trim_start().starts_with('{') {
            bail!("{REFUSAL}: it is no JSON object. Name a file that this command has saved");
        }
        let header: Header = serde_json::from_str(json).context(REFUSAL)?;
        match header.version.as_ref().and_then(Value::as_u64) {
            None | Some(0) => {
                bail!("{REFUSAL}: it has no `version` that is a whole number from 1. Save the report again")
            }
            Some(version) if version > JSON_VERSION.into() => {
                bail!(
                    "the report has version {version}, and this irlens reads up to version {JSON_VERSION}: use a newer irlens"
                )
            }
            Some(_) => {}
        }
        let Content { files, totals, totals_by_code } = serde_json::from_str(json).context(REFUSAL)?;
        let totals = totals_by_code.unwrap_or_else(|| TotalsByCode::only(CodeKind::Wasm, totals));
        let functions = files.iter().flat_map(|file| &file.functions);
        let mut counts =
            functions.flat_map(|function| function.instances.iter().map(|body| body.counts).chain(function.counts));
        if counts.any(|counts| Metric::ALL.iter().any(|metric| metric.of(&counts) > MAX_COUNT)) {
            bail!("{REFUSAL}: it has a count that no function can have. Save the report again");
        }
        let errors = files.iter().flat_map(|file| file.errors.iter().map(|error| error.text(&file.path))).collect();
        let is_stale = files.iter().flat_map(|file| &file.functions).any(|function| function.stale);
        let files = files.into_iter().map(SavedFile::into_version).collect();
        // A report's totals take in stale bodies, and a comparison's do not.
        Ok(Self { errors, version: if is_stale { Version::new(files) } else { Version { files, totals } } })
    }
}

impl SavedFile {
    fn into_version(self) -> FileVersion {
        let settings = |SavedBuild { compiler, target, optimization, command, rustc_flags, .. }| {
            BuildSettings::of(&Provenance {
                compiler,
                target,
                optimization,
                command,
                rustc_flags,
                ..Provenance::default()
            })
        };
        FileVersion {
            key: self.path.clone(),
            path: self.path,
            code: self.code,
            is_damaged: self.errors.iter().any(|error| !error.has_line()),
            is_left_out: self.left_out,
            is_fallback: self.build.as_ref().is_some_and(|build| build.fallback.is_some()),
            build: self.build.map(settings),
            tools: self.tools,
            functions: self
                .functions
                .into_iter()
                .filter(|row| !row.is_only_in_mir())
                .map(SavedFunction::into_version)
                .collect(),
        }
    }
}

impl SavedFunction {
    /// `--mir` adds rows for what macros write and no build emits. The other side of a comparison may lack them.
    fn is_only_in_mir(&self) -> bool {
        let is_not_emitted = StateKind::from_key(&self.state) == Some(StateKind::NotEmitted);
        self.mir.is_some() && is_not_emitted && self.source.is_none() && self.counts.is_none()
    }

    fn finding_totals(&self) -> Option<FindingTotals> {
        let mut totals = FindingTotals::of_frame(self.stack_bytes, self.stack_dynamic);
        totals.has_unnamed_callees = self.unnamed_callees;
        for finding in self.findings.as_ref()? {
            if let Some(kind) = FindingKind::ALL.into_iter().find(|kind| kind.key() == finding.kind) {
                totals.count(kind, finding.count.into());
            }
        }
        Some(totals)
    }

    fn into_version(self) -> FunctionVersion {
        let findings = self.finding_totals();
        let reason = self.reason.unwrap_or_else(|| self.state.as_str().into());
        let state = match StateKind::from_key(&self.state) {
            Some(StateKind::Measured) => State::Measured,
            Some(StateKind::Merged) => State::Merged { same_as: self.same_as.unwrap_or_default() },
            Some(StateKind::Inlined) => State::Inlined { into: self.inlined_into.unwrap_or_default() },
            Some(StateKind::NotEmitted) => State::NotEmitted,
            Some(StateKind::Failed) => State::Failed { reason },
            // A later release may know more states.
            Some(StateKind::Unbuilt) | None => State::Unbuilt { reason },
        };
        // A sum that lacks an instance would be wrong.
        let details: Option<Vec<&Details>> = match &self.details {
            Some(own) => Some(vec![own]),
            None if self.instances.is_empty() => None,
            None => self.instances.iter().map(|instance| instance.details.as_ref()).collect(),
        };
        let inlined = details.iter().flatten().flat_map(|details| &details.inlining).flat_map(|own| &own.callees);
        let facts = SavedFacts {
            is_source: self.source.is_some(),
            signature: self.signature,
            implementation: self.implementation,
            origin: self.origin.map(|origin| origin.path),
            instances: self
                .instances
                .iter()
                .map(|instance| SavedBody { name: instance.name.clone(), counts: instance.counts })
                .collect(),
            opcodes: details.as_deref().map(opcodes),
            callees: details.as_deref().and_then(callees),
            findings,
            inlined: inlined.map(|callee| callee.name.clone()).collect(),
        };
        FunctionVersion {
            name: self.name,
            module: self.module,
            line: self.line,
            state,
            standalone: self.standalone,
            stale: self.stale,
            is_incomplete: self.incomplete,
            code: self.instances.first().map(|instance| instance.code),
            counts: self.counts.filter(|_| !self.stale),
            facts: Facts::Saved(Box::new(facts)),
        }
    }
}

fn only_code_of_first_release() -> Option<CodeKind> {
    Some(CodeKind::Wasm)
}

/// The rows of operations by a constant go back to their opcodes, since only the SSA form sets them apart.
fn opcodes(details: &[&Details]) -> Opcodes {
    let mut sums = Opcodes::new();
    for (row, &usage) in details.iter().flat_map(|details| &details.opcodes) {
        let opcode = row.split_once(" by ").map_or(row.as_str(), |(opcode, _)| opcode);
        *sums.entry(opcode.to_owned()).or_default() += usage;
    }
    sums
}

fn callees(details: &[&Details]) -> Option<BTreeMap<String, u64>> {
    let mut sums = BTreeMap::new();
    for details in details {
        for callee in details.callees.as_ref()? {
            *sums.entry(callee.name.clone()).or_default() += u64::from(callee.sites);
        }
    }
    Some(sums)
}
