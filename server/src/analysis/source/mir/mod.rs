//! The MIR of a Rust unit, by source function. It is a build of its own, which compiled counts never wait for.
//!
//! `placement` finds the function of each body in the text that was compiled, `names` names those that a macro wrote,
//! and `carry` lays the result over the text as it is now.

mod carry;
mod names;
mod need;
mod placement;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::builder::{Builder, contained};
use super::builds::Measurements;
use super::text::SourceText;
use crate::base::cancel::Cancel;
use crate::base::text::Text;
use crate::code::{FunctionName, mir};
use crate::inputs::{Inputs, Recorder};
use crate::language::Language;
use crate::model::{MeasuredMir, TargetOrigin};
use crate::toolchain::{BuildError, ChosenTarget, Failure, Unit};

/// What came of asking for a unit's MIR.
#[derive(Clone, Default)]
pub struct MirBuild {
    /// The last good one.
    pub measurement: Option<Arc<MirMeasurement>>,
    pub error: Option<BuildError>,
    /// A report lists every function that only the MIR knows. An editor leaves out those whose lenses would crowd
    /// one line, such as those of a `derive`.
    pub is_for_report: bool,
}

pub struct MirMeasurement {
    /// By real path.
    files: HashMap<PathBuf, MirFile>,
    target_origin: TargetOrigin,
    /// While these hold, making it again would give the same.
    pub(super) inputs: Arc<Inputs>,
}

struct MirFile {
    /// As it was compiled.
    source: Arc<SourceText>,
    /// One for each function of its outline.
    outlined: Vec<Option<Arc<MeasuredMir>>>,
    generated: Vec<GeneratedMir>,
}

/// A function that the outline lacks, because a macro wrote it.
struct GeneratedMir {
    name: FunctionName,
    /// As the compiler numbers lines.
    line: u32,
    /// Its `fn` stands on that line.
    is_spelled_out: bool,
    mir: Arc<MeasuredMir>,
}

impl Builder {
    /// `built` are the unit's compiled counts, which say whether native code stands in for WebAssembly.
    pub fn build_mir(
        &self,
        unit: &Unit,
        built: Option<&Measurements>,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> MirBuild {
        let unit = match built.map(|built| &built.real.target_origin) {
            Some(TargetOrigin::Fallback { reason }) => unit.for_target(&ChosenTarget::fallback(reason.clone())),
            _ => unit.clone(),
        };
        let find_or_build = |known: &mut Vec<Weak<MirMeasurement>>| {
            known.retain(|measurement| measurement.strong_count() > 0);
            let mut alive = known.iter().filter_map(Weak::upgrade);
            if let Some(current) = alive.find(|measurement| recorder.checker().is_current(&measurement.inputs)) {
                recorder.add(&current.inputs);
                return Ok(current);
            }
            let made = recorder.part(|recorder| self.measure_mir(&unit, recorder, cancel));
            let target_origin = unit.target_origin().clone();
            let measurement = Arc::new(MirMeasurement { files: made.value?, target_origin, inputs: made.inputs });
            known.push(Arc::downgrade(&measurement));
            Ok(measurement)
        };
        match contained(unit.root(), || self.mirs.with(&unit, find_or_build)) {
            Ok(measurement) => MirBuild { measurement: Some(measurement), ..MirBuild::default() },
            Err(error) => MirBuild::failed(error),
        }
    }

    fn measure_mir(
        &self,
        unit: &Unit,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<HashMap<PathBuf, MirFile>, BuildError> {
        let mut build = self.toolchains()?.mir(unit, recorder, cancel)?;
        let mut sources = HashMap::new();
        for path in build.sources().filter(|path| Language::of_file(path, "") == Some(Language::Rust)) {
            let content = recorder.overlay().read(path).ok();
            // A file that has been saved since would put the bodies on the wrong lines.
            if !build.has_compiled(path, content.as_deref()) {
                recorder.invalidate(path);
            } else if let Some(source) = content.and_then(|content| self.outline(path, &content)) {
                sources.insert(path.to_owned(), source);
            }
        }

        let start = Instant::now();
        let text = Arc::new(String::from_utf8(std::mem::take(&mut build.output)).map_err(Failure::new)?);
        let functions = mir::read(&text);
        if !functions.is_empty() && functions.iter().all(|function| function.spans().next().is_none()) {
            let message = format!("{} prints MIR without source lines that irlens can read", build.info.compiler);
            return Err(Failure::new(message).into());
        }
        let files = placement::place(functions, sources, unit.compiler_folder());
        tracing::info!("read {} bytes of MIR in {:.1} ms", text.len(), start.elapsed().as_secs_f64() * 1e3);
        Ok(files)
    }
}

impl MirBuild {
    pub fn failed(error: BuildError) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    /// The text of a file that its MIR was made from.
    pub fn compiled_text(&self, path: &Path) -> Option<&Text> {
        Some(&self.file(path)?.1.source.text)
    }

    fn file(&self, path: &Path) -> Option<(&MirMeasurement, &MirFile)> {
        let measurement = self.measurement.as_deref()?;
        Some((measurement, measurement.files.get(path)?))
    }
}
