//! What one build made of the functions of one source file.

use std::path::PathBuf;
use std::sync::Arc;

use crate::analysis::attribution::{Emission, FileAttribution, SourceFile};
use crate::analysis::source::text::SourceText;
use crate::code::{Body, FunctionName, MeasuredBinary};
use crate::debuginfo::dwarf::Receiver;
use crate::language::Method;
use crate::model::{Instance, InstanceKind, Outcome, Provenance, State};
use crate::toolchain::StubCall;

pub struct MeasuredFile {
    /// As it was compiled.
    pub source: Arc<SourceText>,
    /// One for each function of its outline.
    pub outlined: Vec<Outcome>,
    pub generated: Vec<GeneratedFunction>,
    pub provenance: Arc<Provenance>,
}

/// A function that only the debug information knows, usually because a macro wrote it.
pub struct GeneratedFunction {
    pub name: FunctionName,
    /// As the compiler numbers lines.
    pub line: u32,
    pub outcome: Outcome,
}

/// A file to be joined with a build's bodies.
pub struct Candidate {
    pub path: PathBuf,
    /// How else the debug information spells it.
    pub other_paths: Vec<PathBuf>,
    pub source: Arc<SourceText>,
    pub crate_name: Option<String>,
    /// It has been saved since the build.
    pub is_newer: bool,
}

impl MeasuredFile {
    pub(super) fn new(
        source: Arc<SourceText>,
        attribution: FileAttribution,
        binary: &MeasuredBinary<Body>,
        provenance: &Provenance,
    ) -> Self {
        let mut outlined = Vec::new();
        for (function, emission) in source.functions.iter().zip(attribution.emissions) {
            outlined.push(to_outcome(emission, function.method, binary));
        }
        let mut generated = Vec::new();
        for found in attribution.generated {
            let outcome = to_outcome(found.emission, None, binary);
            generated.push(GeneratedFunction { name: found.name.into(), line: found.line, outcome });
        }
        // Where our own builds have DWARF, a file that it does not know has no code.
        let is_by_name = provenance.is_by_name || (attribution.is_by_name && provenance.artifact.is_some());
        Self { source, outlined, generated, provenance: Arc::new(Provenance { is_by_name, ..provenance.clone() }) }
    }

    pub(super) fn add_stub_call(&mut self, call: &StubCall) {
        let SourceText { functions, outline, .. } = &*self.source;
        let line_of = |position: usize| outline.line_of(functions[position].name_range.start);
        let first = functions.partition_point(|function| outline.line_of(function.name_range.start) < call.line);
        for position in (first..functions.len()).take_while(|&position| line_of(position) == call.line) {
            if functions[position].name.rsplit("::").next() == Some(&call.caller) {
                self.outlined[position].stubbed.push(call.callee.clone());
            }
        }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.outlined.iter().chain(self.generated.iter().map(|function| &function.outcome))
    }
}

impl Candidate {
    /// How the debug information may spell the file. None if its lines are not those of this text.
    pub(super) fn spellings(&self) -> Arc<[PathBuf]> {
        if self.has_other_lines() {
            return Arc::default();
        }
        std::iter::once(&self.path).chain(&self.other_paths).cloned().collect()
    }

    pub(super) fn as_source_file(&self) -> SourceFile<'_> {
        SourceFile {
            path: &self.path,
            other_paths: &self.other_paths,
            outline: &self.source.outline,
            crate_name: self.crate_name.as_deref(),
            has_other_lines: self.has_other_lines(),
        }
    }

    fn has_other_lines(&self) -> bool {
        self.is_newer || self.source.line_directives().next().is_some()
    }
}

/// `method` is set if the function is a Rust method.
fn to_outcome(emission: Emission, method: Option<Method>, binary: &MeasuredBinary<Body>) -> Outcome {
    let mut instances = Vec::new();
    for matched in emission.instances() {
        let mut body = match &binary.functions[matched.body.0].body {
            Ok(body) => body.clone(),
            // A sum that lacks a body would be wrong.
            Err(error) => return Outcome::failed(binary.info.kind, Arc::clone(&error.message)),
        };
        // Rust's limited debug information does not say that a body takes `self`.
        if let Some(Method { parameters, has_result }) = method
            && matched.kind == InstanceKind::Function
        {
            body.set_receiver(Receiver::First { has_result, parameters });
        }
        instances.push(Instance { kind: matched.kind, ..Instance::new(matched.name.as_str().into(), body) });
    }
    let state = match emission {
        Emission::Measured { .. } => State::Measured,
        Emission::Merged { same_as, .. } => State::Merged { same_as: same_as.into() },
        Emission::Inlined { into } => State::Inlined { into: into.into() },
        Emission::NotEmitted => State::NotEmitted,
        Emission::Ambiguous => State::Unbuilt { reason: "its name is ambiguous in the build".into() },
    };
    Outcome::new(binary.info.kind, state, instances)
}
