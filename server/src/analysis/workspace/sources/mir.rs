//! The MIR of a report's Rust files, which is built once all their compiled counts are there.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::{SourceFile, Sources};
use crate::analysis::source::{Choice, Measurements, MirBuild};
use crate::base::threads::map_in_parallel;
use crate::inputs::{Checker, Recorded, Recorder};
use crate::language::Language;
use crate::toolchain::{BuildError, Unit};

/// The files that need one unit's MIR.
struct MirWork {
    built: Option<Measurements>,
    /// Their real paths.
    files: Vec<PathBuf>,
}

impl Sources<'_> {
    pub(super) fn build_mir(&mut self, checker: &Checker) {
        let mut units: IndexMap<Unit, MirWork> = IndexMap::new();
        for (real, file) in self.files.iter().filter(|(_, file)| file.source.outline.language == Language::Rust) {
            let mut build = MirBuild::default();
            match self.unit_for_mir(file) {
                Ok(Some(unit)) => {
                    let built = self.own_builds(file).and_then(|own| own.measurements.clone());
                    units.entry(unit).or_insert(MirWork { built, files: Vec::new() }).files.push(real.clone());
                }
                Ok(None) | Err(BuildError::LeftOut(_)) => {}
                Err(error) => build = MirBuild::failed(error),
            }
            self.mir.insert(real.clone(), build);
        }
        let (builder, monitor) = (self.workspace.builder, self.workspace.monitor);
        let units = Vec::from_iter(units);
        let built = map_in_parallel(&units, |(unit, work)| {
            monitor.started(unit.root());
            tracing::info!("building the MIR of {}, because a report needs it", unit.root().display());
            Recorder::record(checker, |recorder| {
                builder.build_mir(unit, work.built.as_ref(), recorder, monitor.cancel())
            })
        });
        for ((_, work), Recorded { value, inputs }) in units.into_iter().zip(built) {
            for path in work.files {
                self.mir.insert(path, MirBuild { is_for_report: true, ..value.clone() });
            }
            self.inputs.push(inputs);
        }
    }

    /// `None` if the file has no build, which is said already.
    fn unit_for_mir(&self, file: &SourceFile) -> Result<Option<Unit>, BuildError> {
        match &file.choice {
            Some(Ok(Choice::Units(units))) => Ok(self.units[&units.own].builds.succeeded().map(|_| units.own.clone())),
            // An artifact holds no MIR.
            Some(Ok(Choice::Artifact(_))) if self.workspace.no_build.is_none() => self.own_unit(&file.path).map(Some),
            _ => Ok(None),
        }
    }

    fn own_unit(&self, path: &Path) -> Result<Unit, BuildError> {
        let cancel = self.workspace.monitor.cancel();
        let units = Recorder::unrecorded(|recorder| {
            self.workspace.builder.with_target(path, recorder, cancel, |toolchains, target, recorder| {
                toolchains.units_for(path, target, recorder, cancel)
            })
        });
        Ok(units?.own)
    }
}
