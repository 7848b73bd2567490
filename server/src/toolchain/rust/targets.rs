//! Which of a workspace's targets holds a file.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use cargo_metadata::{Package, Target, TargetKind};

use super::workspace::Workspace;
use super::{Crate, Driver, Product, not_measured};
use crate::base::paths::{folder_of, in_real_folder, real_path};
use crate::inputs::Aspect;
use crate::toolchain::error::BuildError;
use crate::toolchain::{Job, Variant};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CargoTarget {
    pub workspace_root: PathBuf,
    pub manifest: PathBuf,
    /// Such as `--lib` or `--bin=NAME`.
    pub selector: String,
    pub name: String,
    /// It is compiled as `cargo test` would, with `cfg(test)`.
    pub has_unit_tests: bool,
}

/// A target, with what it belongs to.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    workspace: &'a Workspace,
    pub package: &'a Package,
    pub target: &'a Target,
}

/// In the order in which targets claim a file that several of them share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Library,
    Binary,
    Example,
    ProcMacro,
    BuildScript,
    Test,
}

impl CargoTarget {
    /// Such as `lib`, `bin` or `example`.
    pub fn kind(&self) -> &str {
        self.selector.trim_start_matches('-').split('=').next().unwrap_or_default()
    }

    pub fn is_library(&self) -> bool {
        self.kind() == "lib" && !self.has_unit_tests
    }
}

impl Workspace {
    pub fn members(&self) -> Vec<Member<'_>> {
        let mut members = Vec::new();
        for package in &self.packages {
            members.extend(package.targets.iter().map(|target| Member { workspace: self, package, target }));
        }
        members
    }
}

impl Driver {
    /// The target that holds a file, if that is one that ships.
    pub(super) fn target_for<'a>(
        &self,
        source: &Path,
        workspace: &'a Workspace,
        job: &Job,
    ) -> Result<Member<'a>, BuildError> {
        let mut members = workspace.members();
        members.sort_by_cached_key(|member| {
            let folder = member.package_folder();
            let depth = source.starts_with(folder).then(|| folder.components().count());
            (member.target.src_path != source, Reverse(depth), member.kind())
        });
        let declaring =
            members.iter().find(|member| self.modules.files_of(&member.root(), job.inputs).contains(source));
        let member = match declaring {
            Some(member) => *member,
            None => self.target_that_reads(source, &members, job)?,
        };
        let (reason, why) = match member.kind() {
            Kind::Library | Kind::Binary | Kind::Example => return Ok(member),
            Kind::Test if job.config.cargo.tests => return Ok(member),
            Kind::ProcMacro => ("proc macro", "is part of a proc macro, which runs in the compiler"),
            Kind::BuildScript => ("build script", "is part of a build script, which runs on the host"),
            Kind::Test => (
                "test or bench",
                "is part of a test or a benchmark, which is measured only if irlens.toml sets `cargo.tests`",
            ),
        };
        Err(not_measured(reason, source, why))
    }

    /// The target to run for a source file or for `manifest` itself, which is the nearest one above it.
    pub(super) fn program_for<'a>(
        &self,
        source: &Path,
        manifest: &Path,
        calls_export: bool,
        workspace: &'a Workspace,
        job: &Job,
    ) -> Result<Member<'a>, BuildError> {
        if source != manifest {
            let own = self.target_for(source, workspace, job)?;
            if calls_export || own.kind() != Kind::Library {
                return Ok(own);
            }
        }
        let mut members = workspace.members();
        let is_virtual = members.iter().all(|member| member.package.manifest_path != manifest);
        members.retain(|member| is_virtual || member.package.manifest_path == manifest);
        let has_library = members.iter().any(|member| member.kind() == Kind::Library);
        let wanted = if calls_export && has_library { Kind::Library } else { Kind::Binary };
        members.retain(|member| member.kind() == wanted);
        let why = match &members[..] {
            [only] => return Ok(*only),
            [] => "has no binary; `irlens run --invoke` calls a function of a library".to_owned(),
            several => {
                let roots: Vec<String> = several.iter().map(|member| member.root().display().to_string()).collect();
                format!("has several targets to run; name one of {}", roots.join(", "))
            }
        };
        Err(not_measured("nothing to run", manifest, &why))
    }

    /// Asks rustc, for a module that no scan can find, such as one that a macro declares.
    fn target_that_reads<'a>(
        &self,
        source: &Path,
        members: &[Member<'a>],
        job: &Job,
    ) -> Result<Member<'a>, BuildError> {
        let real = real_path(source);
        let mut broken = None;
        for member in members {
            let is_beside_root = source.starts_with(folder_of(&member.root()));
            let is_likely = match member.kind() {
                Kind::Library => source.starts_with(member.package_folder()),
                Kind::Binary => is_beside_root,
                _ => false,
            };
            if !is_likely {
                continue;
            }
            let product = Product::Objects(Variant::Real);
            let build =
                |job: &Job| self.build(&member.root(), &Crate::Cargo(member.name()), product, None, job).map(drop);
            let built = job.part(|job| job.memoized(&self.probed_targets, &(member.name(), job.target.clone()), build));
            match built.value {
                Ok(_) if built.inputs.has(&real, Aspect::Source) => return Ok(*member),
                Err(BuildError::Cancelled) => return Err(BuildError::Cancelled),
                // Until it builds, it is not known what this target reads.
                Err(_) if is_beside_root => broken = broken.or(Some(*member)),
                Ok(_) | Err(_) => {}
            }
        }
        let why = "is in no cargo target: no `mod` declaration leads to it. Add one, or list the file under `exclude` in irlens.toml";
        broken.ok_or_else(|| not_measured("in no cargo target", source, why))
    }
}

impl Member<'_> {
    pub fn root(&self) -> PathBuf {
        in_real_folder(self.target.src_path.as_std_path())
    }

    pub fn name(&self) -> CargoTarget {
        let selector = match self.target.kind.first().filter(|_| self.kind() != Kind::Library) {
            Some(kind) => format!("--{kind}={}", self.target.name),
            None => "--lib".to_owned(),
        };
        let manifest = self.package.manifest_path.clone().into();
        CargoTarget {
            workspace_root: self.workspace.root.clone(),
            manifest,
            selector,
            name: self.target.name.clone(),
            has_unit_tests: false,
        }
    }

    fn package_folder(&self) -> &Path {
        folder_of(self.package.manifest_path.as_std_path())
    }

    pub(super) fn kind(&self) -> Kind {
        match self.target.kind.first() {
            Some(TargetKind::Bin) => Kind::Binary,
            Some(TargetKind::Example) => Kind::Example,
            Some(TargetKind::ProcMacro) => Kind::ProcMacro,
            Some(TargetKind::CustomBuild) => Kind::BuildScript,
            Some(TargetKind::Test | TargetKind::Bench) => Kind::Test,
            _ => Kind::Library,
        }
    }
}
