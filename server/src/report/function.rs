//! A report's rows for a function and for each of its bodies.

use std::cmp::Reverse;
use std::num::NonZeroU64;
use std::sync::Arc;

use serde::Serialize;

use super::explanation::Explanation;
use super::mir::MirKey;
use super::{Figures, Paths, Sort};
use crate::analysis::FunctionSummary;
use crate::base::text::Text;
use crate::code::findings::Findings;
use crate::code::wasm::execute::Executed;
use crate::code::{Body, BodyId, CodeKind, Counts, FunctionName, TotalsByCode};
use crate::debuginfo::dwarf;
use crate::language::SourceCounts;
use crate::model::{Function, Instance, State, StateKind};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Function"))]
pub struct FunctionRow {
    pub name: FunctionName,
    pub signature: Option<String>,
    /// The Rust `impl` that it stands in, such as `Display for List<T>`.
    #[serde(rename = "impl", skip_serializing_if = "Option::is_none")]
    pub implementation: Option<String>,
    pub module: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    #[cfg_attr(test, schemars(with = "String", extend("enum" = StateKind::ALL)))]
    pub state: StateKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Arc<str>>,
    /// Why it is not emitted: `configured_out`, `test`, `no_instance`, `left_to_callers` or `no_calls`.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'static str>,
    /// What configures it out, such as `cfg(windows)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    condition: Option<Arc<str>>,
    /// A build that may have instances of it has failed. The file's warnings say which.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inlined_into: Option<Arc<[String]>>,
    pub standalone: bool,
    pub stale: bool,
    /// The functions of the standard library that its source calls, and that are only stubs on the target.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stubbed: Vec<String>,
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
    /// Only if they were asked for, and it has counts.
    #[serde(flatten)]
    pub findings: Option<Box<Findings>>,
    pub instances: Vec<InstanceRow>,
    /// The standalone instances of a generic that has real ones too. They are in no sum.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub standalone_instances: Vec<InstanceRow>,
    #[serde(flatten)]
    pub(super) mir: Option<Box<MirKey>>,
    #[serde(flatten)]
    pub explanation: Option<Box<Explanation>>,
    /// Why it has no code of its own, as a lens says it.
    #[serde(skip)]
    pub state_words: Option<Box<str>>,
    /// What its counts are the sum of, as a lens says it.
    #[serde(skip)]
    pub bodies_words: Option<Box<str>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Origin {
    pub path: Arc<str>,
    pub line: u32,
    #[serde(skip)]
    pub(super) scope: Arc<str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Instance"))]
pub struct InstanceRow {
    pub name: FunctionName,
    /// Left out for WebAssembly.
    #[serde(skip_serializing_if = "CodeKind::is_wasm")]
    pub code: CodeKind,
    pub counts: Counts,
    /// The crates or files that compiled this instance of a generic.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub(super) made_by: Arc<[String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed: Option<Box<Executed>>,
    #[serde(flatten)]
    pub explanation: Option<Box<Explanation>>,
    #[serde(skip)]
    pub(super) body_id: BodyId,
    /// Kept only for a report with details.
    #[serde(skip)]
    pub(super) body: Option<Box<Body>>,
}

impl FunctionRow {
    pub(super) fn new(function: &Function, text: &Text, paths: &Paths) -> Self {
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
        row.reason = function.note_on_macro().map(Arc::from);
        if let Some(cause) = &outcome.cause {
            (row.cause, row.condition) = (Some(cause.key()), cause.condition().cloned());
            row.reason = row.counts.is_none().then(|| cause.reason().into());
        }
        row.state_words = function.state_words().map(Box::from);
        row.bodies_words = function.bodies_words().map(Box::from);
        row.incomplete = !outcome.gaps.is_empty();
        row.standalone_instances = outcome.requested.iter().map(InstanceRow::new).collect();
        if row.counts.is_some() {
            row.stubbed.clone_from(&outcome.stubbed);
        }
        row.instances = outcome.instances.iter().map(InstanceRow::new).collect();
        row
    }

    pub(super) fn of_summary(summary: FunctionSummary, code: CodeKind, paths: &Paths) -> Self {
        let FunctionSummary { name, module, index, origin, body } = summary;
        let row = match body {
            Ok(body) => Self {
                signature: body.signature,
                counts: Some(body.counts),
                instances: vec![InstanceRow::of_body(name.clone(), code, body.counts, body.id)],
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
            cause: None,
            condition: None,
            incomplete: false,
            same_as: if let State::Merged { same_as } = state { Some(Arc::clone(same_as)) } else { None },
            inlined_into: if let State::Inlined { into } = state { Some(Arc::clone(into)) } else { None },
            standalone: false,
            stale: false,
            stubbed: Vec::new(),
            counts: None,
            retained_bytes: None,
            executed: None,
            executed_inline: None,
            source: None,
            findings: None,
            instances: Vec::new(),
            mir: None,
            standalone_instances: Vec::new(),
            state_words: None,
            bodies_words: None,
            explanation: None,
        }
    }

    /// Its counts stay the sum over those that are kept.
    pub fn keep_instances(&mut self, keep: impl Fn(&str) -> bool) {
        self.instances.retain(|instance| keep(&instance.name));
        if self.instances.is_empty() && !self.standalone_instances.is_empty() {
            self.instances = std::mem::take(&mut self.standalone_instances);
            self.instances.retain(|instance| keep(&instance.name));
            self.standalone = true;
        }
        self.counts = self.counts.map(|_| self.instances.iter().map(|instance| instance.counts).sum());
    }

    /// The kind of code that its counts are of.
    pub fn code(&self) -> Option<CodeKind> {
        Some(self.instances.first()?.code)
    }

    pub fn rank(&self, sort: Sort) -> Reverse<Option<u64>> {
        sort.rank(&self.figures())
    }

    pub fn figures(&self) -> Figures {
        Figures { counts: self.counts, retained_bytes: self.retained_bytes, findings: self.finding_totals() }
    }
}

impl Origin {
    fn new(origin: &dwarf::Origin, paths: &Paths) -> Self {
        Self { path: paths.shared(&origin.place.file), line: origin.place.line, scope: Arc::clone(&origin.scope) }
    }
}

impl InstanceRow {
    pub(super) fn new(instance: &Instance) -> Self {
        let row =
            Self::of_body(instance.name.clone(), instance.body.kind(), instance.body.counts(), instance.body.id());
        Self { made_by: Arc::clone(&instance.made_by), ..row }
    }

    fn of_body(name: FunctionName, code: CodeKind, counts: Counts, body_id: BodyId) -> Self {
        Self { name, code, counts, made_by: Arc::default(), executed: None, body_id, explanation: None, body: None }
    }
}

impl<'a> FromIterator<&'a InstanceRow> for TotalsByCode {
    fn from_iter<I: IntoIterator<Item = &'a InstanceRow>>(bodies: I) -> Self {
        let mut totals = Self::default();
        for body in bodies {
            totals.add_body(body.code, body.counts);
        }
        totals
    }
}
