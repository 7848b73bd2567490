//! Makes a measurement from the output of one of our own builds.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Candidate, Measurement};
use crate::analysis::attribution;
use crate::analysis::source::preview::CrateFacts;
use crate::analysis::source::text::{Outlines, SourceText};
use crate::base::paths::real_path;
use crate::code::{self, Body, CodeKind, MeasuredBinary, Symbols};
use crate::inputs::Recorder;
use crate::language::Language;
use crate::model::{Provenance, Severity};
use crate::toolchain::{Build, BuildError, Unavailable, Unit};

impl Measurement {
    /// A linked program has no `unit`.
    pub(in crate::analysis::source) fn of_build(
        build: &Build,
        unit: Option<&Unit>,
        caller: &Recorder,
        outlines: &Outlines,
    ) -> Result<Self, BuildError> {
        let made = caller.part(|recorder| {
            recorder.add(&build.inputs);
            Self::of_texts(build, unit, |path| {
                Language::of_file(path, "")?;
                let content = recorder.overlay().read(path).ok();
                // A file that has been saved since would put the bodies on the wrong lines. Without that file the
                // measurement is not whole, even if the file is changed back.
                if !build.has_compiled(path, content.as_deref()) {
                    recorder.invalidate(path);
                    return None;
                }
                outlines.of(path, &content?)
            })
        });
        Ok(Self { inputs: made.inputs, ..made.value? })
    }

    /// `text_of` gives the text of a source whose functions are to get their bodies. The result has no inputs.
    pub(in crate::analysis::source) fn of_texts(
        build: &Build,
        unit: Option<&Unit>,
        text_of: impl Fn(&Path) -> Option<Arc<SourceText>>,
    ) -> Result<Self, BuildError> {
        let mut binary = code::read(&Arc::new(build.output.clone()), Symbols::Keep);
        check_readable(&binary, &build.info.target)?;
        let crate_facts = CrateFacts::new(build.info.cfg.as_ref(), &binary.symbols);
        let bodies = attribution::Build::new(std::mem::take(&mut binary.symbols));
        let mut spellings: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
        let recorded = bodies.source_paths();
        for &path in &recorded {
            spellings.entry(real_path(path)).or_default().push(path.to_owned());
        }
        // Compilers for Microsoft's targets write CodeView in the place of DWARF.
        let is_by_name = recorded.is_empty() && build.info.target.contains("-msvc");
        let crate_name = unit.and_then(Unit::crate_name).filter(|_| is_by_name);
        let mut candidates = Vec::new();
        for path in build.sources() {
            let Some(source) = text_of(path) else { continue };
            let mut other_paths = spellings.remove(path).unwrap_or_default();
            other_paths.extend(aliases_of(&source, &recorded, build));
            let (path, crate_name) = (path.to_owned(), crate_name.clone());
            candidates.push(Candidate { path, other_paths, source, crate_name, is_newer: false });
        }
        let info = build.info.clone();
        let provenance = Provenance {
            compiler: Some(info.compiler),
            target: Some(info.target),
            optimization: Some(info.optimization),
            command: info.command,
            rustc_flags: info.rustc_flags,
            target_origin: unit.map(|unit| unit.target_origin().clone()).unwrap_or_default(),
            is_by_name,
            note: info.note,
            crate_name: unit.and_then(Unit::crate_name),
            ..Provenance::default()
        };
        let mut measurement = Self::new(&binary, &bodies, candidates, provenance);
        measurement.compile_time = info.compile_time;
        measurement.crate_facts = crate_facts;
        if let Some(unit) = unit {
            measurement.explain(unit, info.cfg.as_ref());
        }
        for call in &info.stub_calls {
            if let Some(file) = measurement.files.get_mut(&call.file) {
                file.add_stub_call(call);
            }
        }
        Ok(measurement)
    }
}

/// The names among `recorded` under which a generator's output passes itself off as the generator's input.
fn aliases_of(source: &SourceText, recorded: &[&Path], build: &Build) -> Vec<PathBuf> {
    let claimed: Vec<&Path> = source.line_directives().flatten().collect();
    let mut aliases = Vec::new();
    for &path in recorded {
        if claimed.iter().any(|name| name.file_name() == path.file_name()) && !build.has_read(path) {
            aliases.push(path.to_owned());
        }
    }
    aliases
}

/// Compilers know more architectures than irlens does. Code that cannot be read must not pass for code that was not
/// emitted.
fn check_readable(binary: &MeasuredBinary<Body>, target: &str) -> Result<(), Unavailable> {
    let may_lack_bodies = binary.functions.is_empty() || binary.info.kind != CodeKind::Wasm;
    let mut errors = binary.info.problems.iter().filter(|problem| problem.severity == Severity::Error);
    match errors.find(|error| error.function.is_none()) {
        Some(error) if may_lack_bodies => Err(Unavailable::new(
            "cannot read the code",
            format!("the code for {target} cannot be measured: {}", error.message),
        )),
        _ => Ok(()),
    }
}
