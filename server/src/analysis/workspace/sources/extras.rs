//! The extra builds of a report's files. They follow the files' own builds, which show what is needed.

use std::path::Path;

use super::{SourceFile, Sources};
use crate::analysis::source::{Choice, Extra, FailedUnit, FileBuilds, FileExtra, StandalonePolicy};
use crate::base::threads::map_in_parallel;
use crate::inputs::{Checker, Recorded, Recorder};
use crate::model::{Location, Problem};
use crate::toolchain::Units;

impl Sources<'_> {
    pub(super) fn build_extras(&mut self, checker: &Checker) {
        for (real, file) in &self.files {
            let Some(units) = file.units() else { continue };
            for extra in self.needed_extras(real, units) {
                self.extras.insert((units.own.clone(), extra), None);
            }
        }
        let (builder, monitor) = (self.workspace.builder, self.workspace.monitor);
        let built = map_in_parallel(&Vec::from_iter(self.extras.keys()), |(unit, extra)| {
            monitor.started(unit.root());
            tracing::info!("building {} of {}, because a report needs that", extra.words(), unit.root().display());
            let own = self.units[unit].builds.measurements.as_ref();
            Recorder::record(checker, |recorder| builder.build_extra(unit, extra, own, recorder, monitor.cancel()))
        });
        for (builds, Recorded { value, inputs }) in self.extras.values_mut().zip(built) {
            *builds = value;
            self.inputs.push(inputs);
        }
    }

    pub(super) fn with_extras(&self, mut builds: FileBuilds, real: &Path, file: &SourceFile) -> FileBuilds {
        let Some(units) = file.units() else { return builds };
        builds.measures_tests = units.measures_tests;
        for extra in self.needed_extras(real, units) {
            let built = self.extras.get(&(units.own.clone(), extra.clone())).cloned().flatten();
            builds.extras.push(FileExtra { extra, builds: built });
        }
        builds
    }

    /// A warning for each file that was built only for the instances of a header's templates, and failed.
    pub(super) fn failed_includers(&self, file: &SourceFile) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for unit in file.units().filter(|_| file.has_generic()).iter().flat_map(|units| &units.others) {
            let work = &self.units[unit];
            if let Some(error) = work.builds.error.as_ref().filter(|_| work.own_files == 0) {
                warnings.push(Problem::warning(Location::Elsewhere, FailedUnit::new(unit, error.clone()).message()));
            }
        }
        warnings
    }

    fn needed_extras(&self, real: &Path, units: &Units) -> Vec<Extra> {
        // Whoever wants no standalone build wants no compiled counts that take more builds either.
        let own =
            self.units[&units.own].builds.succeeded().filter(|_| self.workspace.standalone != StandalonePolicy::Never);
        own.map(|own| Extra::needed_by(real, units, own)).unwrap_or_default()
    }
}

impl SourceFile {
    fn units(&self) -> Option<&Units> {
        match &self.choice {
            Some(Ok(Choice::Units(units))) => Some(units),
            _ => None,
        }
    }
}
