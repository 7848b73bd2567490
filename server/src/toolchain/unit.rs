//! The names of what is compiled.

use std::path::{Path, PathBuf};

use super::{ChosenTarget, Job, rust};
use crate::base::paths::folder_of;
use crate::language::Driver;
use crate::model::TargetOrigin;

/// What is compiled at once: a translation unit, a cargo target or a lone Rust file, for one target.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unit {
    pub(super) root: PathBuf,
    pub(super) kind: UnitKind,
    pub(super) chosen: ChosenTarget,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum UnitKind {
    Clang,
    Rust(rust::Crate),
}

/// The units in which the functions of one file have their code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Units {
    /// The file is known to be part of this one.
    pub own: Unit,
    /// The others that seem to include it. A template in a header has its instances wherever it is used.
    pub others: Vec<Unit>,
    /// The others, if they are too many to be built for every edit.
    pub others_left_out: Vec<Unit>,
    /// Other targets of the workspace use the library that `own` is.
    pub has_users: bool,
    /// `irlens.toml` asks for instances in this language.
    pub has_requests: bool,
    /// `irlens.toml` asks for tests and benchmarks.
    pub measures_tests: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variant {
    /// What a plain optimised compile gives.
    Real,
    /// Also keeps the functions that the real build inlines or drops.
    Standalone,
}

impl Unit {
    pub(super) fn new(root: PathBuf, kind: UnitKind, job: &Job) -> Unit {
        Unit { root, kind, chosen: ChosenTarget { target: job.target.clone(), origin: TargetOrigin::Named } }
    }

    /// The same sources for another target.
    pub fn for_target(&self, chosen: &ChosenTarget) -> Unit {
        Unit { root: self.root.clone(), kind: self.kind.clone(), chosen: chosen.clone() }
    }

    pub fn target_origin(&self) -> &TargetOrigin {
        &self.chosen.origin
    }

    /// The file that the compiler is given.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the relative paths start that rustc prints for a Rust unit.
    pub fn compiler_folder(&self) -> &Path {
        match &self.kind {
            UnitKind::Rust(rust::Crate::Cargo(target)) => &target.workspace_root,
            UnitKind::Rust(rust::Crate::Lone) | UnitKind::Clang => folder_of(&self.root),
        }
    }

    /// As the symbols of a Rust unit spell it.
    pub fn crate_name(&self) -> Option<String> {
        match &self.kind {
            UnitKind::Clang => None,
            UnitKind::Rust(krate) => Some(krate.name(&self.root)),
        }
    }

    /// What instances call the unit that made them: `app (bin)`, or the path of a C++ file from where it parts with
    /// that of the generic's `file`.
    pub fn name_as_seen_from(&self, file: &Path) -> String {
        if let Some(target) = self.cargo_target() {
            return format!("{} ({})", target.name, if target.has_unit_tests { "unit tests" } else { target.kind() });
        }
        let relative = file.ancestors().skip(1).find_map(|folder| self.root.strip_prefix(folder).ok());
        relative.unwrap_or(&self.root).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// Whether other crates may call its public functions. A lone Rust file is taken for a library.
    pub fn is_library(&self) -> bool {
        self.driver() == Driver::Cargo && self.cargo_target().is_none_or(rust::CargoTarget::is_library)
    }

    /// The same cargo target with its unit tests, unless it is a test or a benchmark itself.
    pub fn with_unit_tests(&self) -> Option<Unit> {
        let target = self.cargo_target().filter(|target| !["test", "bench"].contains(&target.kind()))?;
        let target = rust::CargoTarget { has_unit_tests: true, ..target.clone() };
        Some(Unit { kind: UnitKind::Rust(rust::Crate::Cargo(target)), ..self.clone() })
    }

    pub(super) fn cargo_target(&self) -> Option<&rust::CargoTarget> {
        match &self.kind {
            UnitKind::Rust(rust::Crate::Cargo(target)) => Some(target),
            UnitKind::Rust(rust::Crate::Lone) | UnitKind::Clang => None,
        }
    }

    pub fn driver(&self) -> Driver {
        match self.kind {
            UnitKind::Clang => Driver::Clang,
            UnitKind::Rust(_) => Driver::Cargo,
        }
    }

    /// Units with the same lane are built one after another, as the targets of a workspace share one mirror.
    pub fn lane(&self) -> &Path {
        match &self.kind {
            UnitKind::Rust(rust::Crate::Cargo(target)) => &target.workspace_root,
            UnitKind::Rust(rust::Crate::Lone) | UnitKind::Clang => &self.root,
        }
    }
}

impl Units {
    pub(super) fn only(own: Unit) -> Units {
        Units {
            own,
            others: Vec::new(),
            others_left_out: Vec::new(),
            has_users: false,
            has_requests: false,
            measures_tests: false,
        }
    }

    pub(super) fn for_target(&self, chosen: &ChosenTarget) -> Units {
        let all = |units: &[Unit]| units.iter().map(|unit| unit.for_target(chosen)).collect();
        Units {
            own: self.own.for_target(chosen),
            others: all(&self.others),
            others_left_out: all(&self.others_left_out),
            ..*self
        }
    }
}
