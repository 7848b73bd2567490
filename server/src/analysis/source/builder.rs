//! Gets measurements: from the artifacts that `irlens.toml` names, or by compiling.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::artifact::measure_artifact;
use super::measurement::Measurement;
use super::text::{Outlines, SourceText};
use crate::analysis::inputs::{InputKind, find_inputs};
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::config::Config;
use crate::toolchain::{BuildError, CacheSettings, Relocation, Settings, Toolchains, Unavailable, Unit, Variant};

/// Shared by everything that builds in one process, so that no unit is built twice at a time.
pub struct Builder {
    toolchains: Result<Toolchains, Unavailable>,
    settings: Settings,
    outlines: Outlines,
    units: Slots<Unit, UnitSlot>,
    artifacts: Slots<PathBuf, Weak<Measurement>>,
}

/// Why a file has no measurement, or none that is current.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    /// No build was tried, for the reason in these few words.
    NotBuilt(&'static str),
    Build(BuildError),
}

/// A lock for each key, which is held for the length of its work.
type Slots<K, V> = Mutex<HashMap<K, Arc<Mutex<V>>>>;

/// Measurements live as long as a document or a report uses them.
#[derive(Default)]
struct UnitSlot {
    real: Weak<Measurement>,
    standalone: Weak<Measurement>,
}

impl Builder {
    /// Starts no process until it is asked for a unit.
    pub fn new(settings: Settings) -> Self {
        Self {
            toolchains: CacheSettings::from_environment().map(|cache| Toolchains::new(cache, settings.clone())),
            settings,
            outlines: Outlines::default(),
            units: Slots::default(),
            artifacts: Slots::default(),
        }
    }

    /// One with the same settings, for the files of a checkout.
    pub fn relocated(&self, relocation: Relocation) -> Self {
        Self::new(Settings { relocation: Some(relocation), ..self.settings.clone() })
    }

    /// `None` if the file is in none of our languages.
    pub fn outline(&self, path: &Path, content: &[u8]) -> Option<Arc<SourceText>> {
        self.outlines.of(path, content)
    }

    /// Spares the next build an outline that an editor's buffer has already.
    pub fn remember_outline(&self, path: &Path, source: &Arc<SourceText>) {
        self.outlines.remember(path, source);
    }

    pub fn unit_for(&self, path: &Path, overlay: &Overlay, cancel: &Cancel) -> Result<Unit, BuildError> {
        self.toolchains()?.unit_for(path, overlay, cancel)
    }

    pub fn measure(
        &self,
        unit: &Unit,
        variant: Variant,
        overlay: &Overlay,
        cancel: &Cancel,
    ) -> Result<Arc<Measurement>, BuildError> {
        with_slot(&self.units, unit, |slot| {
            let last = slot.of(variant);
            if let Some(current) = last.upgrade().filter(|last| !last.is_outdated(overlay)) {
                return Ok(current);
            }
            let build = self.toolchains()?.build(unit, variant, overlay, cancel)?;
            let measurement = Arc::new(Measurement::of_build(build, overlay, &self.outlines));
            *last = Arc::downgrade(&measurement);
            Ok(measurement)
        })
    }

    /// See [`Toolchains::link`]. Gives the module with what it holds of each function.
    pub fn link(
        &self,
        source: &Path,
        others: &[PathBuf],
        export: Option<&str>,
        overlay: &Overlay,
        cancel: &Cancel,
    ) -> Result<(Vec<u8>, Arc<Measurement>), BuildError> {
        let build = self.toolchains()?.link(source, others, export, overlay, cancel)?;
        Ok((build.output.clone(), Arc::new(Measurement::of_build(build, overlay, &self.outlines))))
    }

    /// The last good measurement of a unit, if something still uses it.
    pub fn last_good(&self, unit: &Unit, variant: Variant) -> Option<Arc<Measurement>> {
        with_slot(&self.units, unit, |slot| slot.of(variant).upgrade())
    }

    /// Those that the `irlens.toml` above a file names. Reading them starts no process.
    pub fn configured_artifacts(&self, source: &Path) -> Result<Vec<Arc<Measurement>>, BuildError> {
        let unavailable = |reason, message| BuildError::Unavailable(Unavailable { reason, message });
        let config = Config::find(source).map_err(|error| unavailable("error in irlens.toml", error.to_string()))?;
        let Some(root) = config.folder() else { return Ok(Vec::new()) };
        let read = |path: &PathBuf| {
            with_slot(&self.artifacts, path, |last| {
                if let Some(current) = last.upgrade().filter(|last| !last.is_outdated(&Overlay::default())) {
                    return Ok(current);
                }
                let inputs =
                    find_inputs(&[root.to_owned()]).into_iter().filter(|input| input.kind == Ok(InputKind::Source));
                let sources: Vec<PathBuf> = inputs.map(|input| real_path(&input.path)).collect();
                let measurement = self.artifact(path, root, &sources);
                let measurement = measurement
                    .map_err(|cause| unavailable("cannot read the artifact", format!("{}: {cause}", path.display())))?;
                *last = Arc::downgrade(&measurement);
                Ok(measurement)
            })
        };
        config.artifacts.iter().map(read).collect()
    }

    /// `sources` are real paths.
    pub fn artifact(&self, path: &Path, root: &Path, sources: &[PathBuf]) -> Result<Arc<Measurement>, String> {
        measure_artifact(path, &real_path(root), sources, &self.outlines).map(Arc::new)
    }

    pub fn toolchains(&self) -> Result<&Toolchains, BuildError> {
        self.toolchains.as_ref().map_err(|error| error.clone().into())
    }
}

impl UnitSlot {
    fn of(&mut self, variant: Variant) -> &mut Weak<Measurement> {
        match variant {
            Variant::Real => &mut self.real,
            Variant::Standalone => &mut self.standalone,
        }
    }
}

impl Absence {
    /// A few words, fit for a lens.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::NotBuilt(reason) => reason,
            Self::Build(BuildError::Cancelled) => "cancelled",
            Self::Build(BuildError::TimedOut(_)) => "build timed out",
            Self::Build(BuildError::Failed(_)) => "build failed",
            Self::Build(BuildError::Unavailable(error) | BuildError::LeftOut(error)) => error.reason,
        }
    }
}

fn with_slot<K: Clone + Eq + std::hash::Hash, V: Default, T>(
    slots: &Slots<K, V>,
    key: &K,
    work: impl FnOnce(&mut V) -> T,
) -> T {
    let slot = Arc::clone(slots.lock().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default());
    work(&mut slot.lock().unwrap_or_else(PoisonError::into_inner))
}
