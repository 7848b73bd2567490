//! The files that a project ships, linked as its own build would link them.
//!
//! The size is always that of the project's own settings and steps. Those often leave no names, so the names come
//! from an earlier stage of the file, or from another build that keeps them: see `file` and `names`.

mod file;
mod names;

use std::path::{Path, PathBuf};

pub use file::ShippedFile;

use super::input_files::{InputKind, find_inputs};
use super::size::{LinkedFile, Wanted};
use super::source::Builder;
use crate::base::cancel::Cancel;
use crate::base::paths::{folder_of, real_path};
use crate::config::{Config, FILE_NAME, Target};
use crate::inputs::Recorder;
use crate::model::TargetOrigin;
use crate::toolchain::{
    BuildError, ChosenTarget, Failure, Fallback, LinkVariant, LinkedProject, Project, ProjectRequest, Revision,
};

#[derive(Default)]
pub struct Shipment {
    pub files: Vec<ShippedFile>,
    /// Why cargo linked for the target that it did. A command chooses its own.
    pub origin: Option<TargetOrigin>,
    pub warnings: Vec<String>,
}

/// How much is wanted of each file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Its size and its sections.
    Size,
    /// Its functions and data too. This may take a second build, with debug information.
    Owners,
}

/// One project's links.
struct Linking<'a> {
    builder: &'a Builder,
    project: Project,
    /// The folder that was asked about.
    folder: &'a Path,
    recorder: &'a Recorder<'a>,
    cancel: &'a Cancel,
}

type Linked = LinkedProject<Result<LinkedFile, String>>;

const HOW_TO_SWITCH: &str = "no target is named, so it is WebAssembly; `--target native` links your own build";

impl Builder {
    /// `path` is a linked file, or a folder, a manifest or a source file of a project. Only saved files count.
    pub fn ship(&self, path: &Path, detail: Detail, cancel: &Cancel) -> Result<Shipment, BuildError> {
        let Some(folder) = project_folder(path) else { return Shipment::of_files(&[path.to_owned()], Wanted::Reasons) };
        let shipment = Recorder::unrecorded(|recorder| {
            let project = self.toolchains()?.project_at(&folder, recorder, cancel)?;
            Linking { builder: self, project, folder: &folder, recorder, cancel }.ship(detail)
        });
        match shipment {
            Err(BuildError::LeftOut(_)) if let Some(modules) = only_modules_in(path) => {
                Shipment::of_files(&modules, Wanted::Reasons)
            }
            other => other,
        }
    }

    /// Likewise for a revision, which has no files if it lacks the path or has nothing to link there.
    pub fn ship_revision(
        &self,
        revision: &Revision,
        path: &Path,
        detail: Detail,
        cancel: &Cancel,
    ) -> Result<Shipment, BuildError> {
        let checkout = self.toolchains()?.check_out(revision, cancel)?;
        let relocation = &checkout.relocation;
        let path = project_folder(path).unwrap_or_else(|| real_path(path));
        let copy = relocation.to_copy(&path);
        if !copy.exists() {
            return Ok(Shipment::default());
        }
        let not_committed = || {
            Failure::new("git ignores it, so the revision has no version of it; name the project, so that irlens links both sides").into()
        };
        if !checkout.holds(&copy) {
            return Err(not_committed());
        }
        let mut shipment = match self.relocated(relocation.clone()).ship(&copy, detail, cancel) {
            Ok(shipment) => shipment,
            Err(BuildError::LeftOut(_)) => Shipment::default(),
            Err(BuildError::Failed(failure)) => {
                return Err(Failure::new(relocation.with_original_paths(&failure.to_string())).into());
            }
            Err(error) => return Err(error),
        };
        for file in &mut shipment.files {
            if file.path.starts_with(&copy) && !checkout.holds(&file.path) {
                return Err(not_committed());
            }
            file.path = relocation.to_original(&file.path);
        }
        Ok(shipment)
    }

    /// The folder of the project that a path stands for, if irlens knows a way to link one there.
    pub fn project_of(&self, path: &Path) -> Option<PathBuf> {
        let folder = project_folder(path)?;
        let project =
            Recorder::unrecorded(|recorder| self.toolchains()?.project_at(&folder, recorder, &Cancel::default()));
        Some(project.ok()?.folder().to_owned())
    }
}

impl Shipment {
    /// Of files that were linked elsewhere.
    pub fn of_files(paths: &[PathBuf], wanted: Wanted) -> Result<Self, BuildError> {
        let files = paths.iter().map(|path| ShippedFile::read(path, wanted).map_err(Failure::new));
        Ok(Self { files: files.collect::<Result<_, _>>()?, ..Self::default() })
    }
}

impl Linking<'_> {
    fn ship(&self, detail: Detail) -> Result<Shipment, BuildError> {
        let (linked, chosen) = match self.project {
            Project::Command(_) => (self.link(&Target::Native, LinkVariant::AsShipped)?, None),
            Project::Cargo(_) => self.link_for_chosen_target().map(|(linked, chosen)| (linked, Some(chosen)))?,
        };
        let mut shipment = Shipment { warnings: linked.warnings, ..Shipment::default() };
        if chosen.is_none() && self.builder.settings.target.is_some() {
            shipment.warnings.push(format!("the target is not used, since `link.command` in {FILE_NAME} chooses it"));
        }
        let mut histories = Vec::new();
        for output in linked.outputs {
            histories.push(file::History::new(output, linked.copy_root.as_deref())?);
        }
        if let Some(chosen) = chosen.as_ref().filter(|_| detail == Detail::Owners) {
            for variant in [LinkVariant::WithDebugInformation, LinkVariant::Unstripped] {
                if !histories.iter().any(|history| history.needs(variant)) {
                    continue;
                }
                match self.link(&chosen.target, variant) {
                    Ok(other) => file::add_other_build(&mut histories, other.outputs, variant),
                    Err(BuildError::Cancelled) => return Err(BuildError::Cancelled),
                    Err(error) => {
                        shipment.warnings.push(format!("names may be missing, since a build with them failed: {error}"))
                    }
                }
            }
        }
        shipment.files = histories.into_iter().map(|history| history.finish(linked.triple.clone())).collect();
        shipment.origin = chosen.map(|chosen| chosen.origin);
        Ok(shipment)
    }

    /// Native code stands in as it does for functions: only where no target is named and WebAssembly gives nothing.
    fn link_for_chosen_target(&self) -> Result<(Linked, ChosenTarget), BuildError> {
        let any_source = self.project.folder().join("lib.rs");
        let toolchains = self.builder.toolchains()?;
        let chosen = match self.builder.settings.named_target(self.folder, self.recorder)? {
            Some(target) => ChosenTarget { target, origin: TargetOrigin::Named },
            None => toolchains.target_for(&any_source, self.recorder, self.cancel)?,
        };
        let on_wasm = match self.link(&chosen.target, LinkVariant::AsShipped) {
            Err(error) if chosen.origin == TargetOrigin::Default => error,
            result => return Ok((result?, chosen)),
        };
        let reason = match &on_wasm {
            BuildError::Failed(failure) => format!("the build for WebAssembly failed: {failure}"),
            BuildError::Unavailable(missing) if !missing.is_of_cache() => missing.message.clone(),
            _ => return Err(on_wasm),
        };
        // Steps are written for one kind of file, and one of them may be what failed.
        if !Config::of_folder(self.folder, self.recorder)?.link.steps.is_empty() {
            return Err(on_wasm);
        }
        if self.builder.settings.fallback == Fallback::Allowed {
            let native = ChosenTarget::fallback(reason.lines().next().unwrap_or_default().to_owned());
            match self.link(&native.target, LinkVariant::AsShipped) {
                Ok(linked) => return Ok((linked, native)),
                Err(BuildError::Cancelled) => return Err(BuildError::Cancelled),
                // In a project that never builds for WebAssembly, this is the error that its user has to mend.
                Err(on_native @ BuildError::Failed(_)) if on_native != on_wasm => {
                    return Err(Failure::new(format!(
                        "{on_wasm}\nThat is for WebAssembly. The native build fails too: {on_native}"
                    ))
                    .into());
                }
                Err(_) => return Err(on_wasm),
            }
        }
        Err(Failure::new(format!("{on_wasm}\n({HOW_TO_SWITCH})")).into())
    }

    fn link(&self, target: &Target, variant: LinkVariant) -> Result<Linked, BuildError> {
        let read = &LinkedFile::read_any;
        let request = ProjectRequest { project: &self.project, folder: self.folder, target, variant, read };
        self.builder.toolchains()?.link_project(&request, self.recorder, self.cancel)
    }
}

/// `None` for what can only be a linked file.
fn project_folder(path: &Path) -> Option<PathBuf> {
    if path.is_dir() {
        return Some(real_path(path));
    }
    let is_source = InputKind::from_extension(path) == Some(InputKind::Source);
    let is_of_project = is_source || path.ends_with("Cargo.toml") || path.ends_with(FILE_NAME);
    (is_of_project && path.is_file()).then(|| folder_of(&real_path(path)).to_owned())
}

/// The modules in a folder that has no source. Beside source, a module may be older than that.
fn only_modules_in(folder: &Path) -> Option<Vec<PathBuf>> {
    let mut inputs = find_inputs(&[folder.to_owned()]);
    inputs.retain(|input| input.kind != Ok(InputKind::Wat));
    let are_modules = !inputs.is_empty() && inputs.iter().all(|input| input.kind == Ok(InputKind::Binary));
    are_modules.then(|| inputs.into_iter().map(|input| input.path).collect())
}
