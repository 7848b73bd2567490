//! The targets of a workspace that use one of its libraries, and so may make instances of its generics.

use cargo_metadata::{DependencyKind, Package, Target, TargetKind};

use super::targets::{CargoTarget, Kind};
use super::workspace::Workspace;
use super::{Crate, Driver};
use crate::toolchain::error::BuildError;
use crate::toolchain::{Job, Unit, UnitKind};

impl Driver {
    /// Starts no process, if the library's unit has just been found.
    pub(in crate::toolchain) fn has_users(&self, library: &CargoTarget, job: &Job) -> Result<bool, BuildError> {
        Ok(!self.workspace(&library.manifest, job)?.users_of(library, job).is_empty())
    }

    pub(in crate::toolchain) fn users_of(&self, library: &CargoTarget, job: &Job) -> Result<Vec<Unit>, BuildError> {
        let mut manifests = Vec::new();
        for unit in self.workspace(&library.manifest, job)?.users_of(library, job) {
            manifests.extend(unit.cargo_target().map(|target| target.manifest.clone()));
        }
        manifests.dedup();
        let mut users = Vec::new();
        for manifest in manifests {
            // Only what cargo says for a package itself follows the files that come and go in its `examples`.
            let mut of_package = self.workspace(&manifest, job)?.users_of(library, job);
            of_package.retain(|unit| unit.cargo_target().is_some_and(|target| target.manifest == manifest));
            users.append(&mut of_package);
        }
        Ok(users)
    }
}

impl Workspace {
    /// In the order of the packages. What `irlens.toml` excludes is not among them.
    fn users_of(&self, library: &CargoTarget, job: &Job) -> Vec<Unit> {
        let own = self.packages.iter().find(|package| package.manifest_path == library.manifest);
        let Some(own) = own.filter(|own| library.is_library() && own.targets.iter().any(is_importable)) else {
            return Vec::new();
        };
        let carriers = self.carriers_of(own);
        let mut users = Vec::new();
        for member in self.members() {
            let is_own = member.package.id == own.id;
            let in_product = depends_on(member.package, &carriers, DependencyKind::Normal);
            let in_development = depends_on(member.package, &carriers, DependencyKind::Development);
            let is_user = match member.kind() {
                Kind::Library => !is_own && in_product,
                Kind::Binary => is_own || in_product,
                Kind::Example => is_own || in_product || in_development,
                Kind::Test => job.config.cargo.tests && (is_own || in_product || in_development),
                Kind::ProcMacro | Kind::BuildScript => false,
            };
            if is_user && !job.config.excludes(&member.root()) {
                users.push(Unit::new(member.root(), UnitKind::Rust(Crate::Cargo(member.name())), job));
            }
        }
        users
    }

    /// The package, and those whose libraries can hand its generics on.
    fn carriers_of<'a>(&'a self, package: &'a Package) -> Vec<&'a Package> {
        let mut carriers = vec![package];
        let mut others = Vec::from_iter(self.packages.iter().filter(|other| other.targets.iter().any(is_importable)));
        while let Some(next) = others.iter().position(|other| depends_on(other, &carriers, DependencyKind::Normal)) {
            carriers.push(others.swap_remove(next));
        }
        carriers
    }
}

/// By name, since a `[patch]` can lead to a member without a path.
fn depends_on(package: &Package, others: &[&Package], kind: DependencyKind) -> bool {
    let mut of_kind = package.dependencies.iter().filter(|dependency| dependency.kind == kind);
    of_kind.any(|dependency| others.iter().any(|other| dependency.name == other.name.as_str()))
}

fn is_importable(target: &Target) -> bool {
    target.kind.iter().any(|kind| matches!(kind, TargetKind::Lib | TargetKind::RLib | TargetKind::DyLib))
}
