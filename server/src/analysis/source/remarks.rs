//! Gets the compiler's remarks for a measurement, on demand.
//!
//! They are kept with its instances, and only if they come from the very same inputs. So they are exactly as current
//! as its numbers, and whatever reads findings has them from then on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builder::Builder;
use super::builds::{Measurements, UnitBuilds};
use super::measurement::{MeasuredFile, Measurement};
use crate::analysis::findings::keep_explanations;
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::code::ScratchProgram;
use crate::code::findings::remarks::Remarks;
use crate::inputs::{Checker, Recorder};
use crate::model::Instance;
use crate::toolchain::{Unit, Variant};

/// What a measurement was compiled as.
pub(super) struct BuiltAs {
    pub unit: Unit,
    pub variant: Variant,
}

impl Builder {
    /// For the builds that give bodies to some files, which are named by their real paths.
    pub fn add_remarks_for(&self, builds: &UnitBuilds, files: &[PathBuf], overlay: &Overlay, cancel: &Cancel) {
        let Some(built) = builds.succeeded() else { return };
        let mut tried: Vec<&Arc<Measurement>> = Vec::new();
        for measurement in files.iter().flat_map(|file| built.lacking_remarks(file)) {
            if !tried.iter().any(|other| Arc::ptr_eq(other, measurement)) {
                self.add_remarks(measurement, overlay, cancel);
                tried.push(measurement);
            }
        }
    }

    /// Compiles once more, unless the cache has the remarks. `overlay` has the buffers that were measured.
    pub fn add_remarks(&self, measurement: &Measurement, overlay: &Overlay, cancel: &Cancel) {
        let (Some(BuiltAs { unit, variant }), Ok(toolchains)) = (&measurement.built_as, self.toolchains()) else {
            return;
        };
        let before = Checker::new(overlay.clone());
        if !before.is_current(&measurement.inputs) {
            return;
        }
        let made = Recorder::record(&before, |recorder| toolchains.remarks(unit, *variant, recorder, cancel));
        // A checker remembers what it has seen, so only a new one notices a file that has changed meanwhile.
        let after = Checker::new(overlay.clone());
        if cancel.is_cancelled() || !after.is_current(&measurement.inputs) || !after.is_current(&made.inputs) {
            return;
        }
        let remarks = made.value.unwrap_or_else(|error| {
            tracing::warn!("the compiler gave no remarks on {}: {error}", unit.root().display());
            Remarks::default()
        });
        let mut scratch = ScratchProgram::default();
        for instance in measurement.files.values().flat_map(MeasuredFile::instances) {
            keep_explanations(instance, &remarks, &mut scratch);
        }
    }
}

impl Measurements {
    /// Those that give a file bodies, and have not had their remarks yet.
    pub fn lacking_remarks(&self, path: &Path) -> Vec<&Arc<Measurement>> {
        let standalone = self.standalone.as_ref().filter(|_| self.real.needs_standalone(path));
        [&self.real].into_iter().chain(standalone).filter(|measurement| measurement.lacks_remarks(path)).collect()
    }
}

impl Measurement {
    /// `None` for an artifact or a linked program.
    pub fn unit(&self) -> Option<&Unit> {
        self.built_as.as_ref().map(|built_as| &built_as.unit)
    }

    fn lacks_remarks(&self, path: &Path) -> bool {
        self.built_as.is_some()
            && self.files.get(path).is_some_and(|file| file.instances().any(Instance::lacks_remarks))
    }
}

impl MeasuredFile {
    fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.outcomes().flat_map(|outcome| &outcome.instances)
    }
}
