//! Links a whole project as its own build would, to get the files that it ships.
//!
//! No result is kept. A linker and a build command do not say what they read, so cargo is asked each time, and a
//! command runs each time in a new copy of the project.

mod command;
mod copy;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::error::{BuildError, Unavailable};
use super::{Job, Toolchains, rust};
use crate::base::cancel::Cancel;
use crate::config::Target;
use crate::inputs::Recorder;
use command::CommandRunner;

/// What links a project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Project {
    /// `cargo build` in this folder.
    Cargo(PathBuf),
    /// The `link.command` of the `irlens.toml` in this folder.
    Command(PathBuf),
}

/// Only cargo can make the last two. They have the code of the first, and no steps follow their link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkVariant {
    /// With the project's own settings.
    AsShipped,
    Unstripped,
    /// Debug information can change the code a little.
    WithDebugInformation,
}

pub struct ProjectRequest<'a, T> {
    pub project: &'a Project,
    /// The folder whose `irlens.toml` applies.
    pub folder: &'a Path,
    pub target: &'a Target,
    pub variant: LinkVariant,
    /// Called for each file while it lies where it was made, beside its debug file.
    pub read: &'a dyn Fn(&Path) -> T,
}

pub struct LinkedProject<T> {
    pub outputs: Vec<LinkOutput<T>>,
    /// Cargo's target. A command chooses its own.
    pub triple: Option<String>,
    /// The folder that stood for the root of the file system while a command ran.
    pub copy_root: Option<PathBuf>,
    pub warnings: Vec<String>,
}

/// One file, from the linker to the end of the last step.
pub struct LinkOutput<T> {
    /// The first is what the linker made.
    pub stages: Vec<Stage<T>>,
    /// Cargo's profile compiled it without debug information.
    pub lacks_debug_information: bool,
}

pub struct Stage<T> {
    /// Where the user's own build puts it.
    pub path: PathBuf,
    /// The program that made it, unless that is the linker.
    pub step: Option<String>,
    pub file: T,
}

impl Project {
    pub fn folder(&self) -> &Path {
        match self {
            Self::Cargo(folder) | Self::Command(folder) => folder,
        }
    }
}

impl Toolchains {
    /// The project at or above a folder.
    pub fn project_at(&self, folder: &Path, recorder: &Recorder, cancel: &Cancel) -> Result<Project, BuildError> {
        self.with_job(folder, &Target::Wasm, recorder, cancel, |job| {
            if let Some(root) = job.config.folder().filter(|_| job.config.link.command.is_some()) {
                return Ok(Project::Command(root.to_owned()));
            }
            match folder.ancestors().find(|above| above.join("Cargo.toml").is_file()) {
                Some(root) => Ok(Project::Cargo(root.to_owned())),
                None => Err(nothing_to_link(
                    "irlens does not know how to link it: there is no Cargo.toml, and a compile database has no link \
                     line. Add to irlens.toml\n  [link]\n  command = \"make\"\n  outputs = [\"build/app.elf\"]\n\
                     or build the project, and name the module or the program that you ship",
                )),
            }
        })
    }

    /// Builds the saved files, and runs the steps that `irlens.toml` names.
    pub fn link_project<T>(
        &self,
        request: &ProjectRequest<T>,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<LinkedProject<T>, BuildError> {
        let linked = self.with_job(request.folder, request.target, recorder, cancel, |job| match request.project {
            Project::Cargo(folder) => self.link_with_cargo(folder, request, job),
            Project::Command(_) => self.link_with_command(request, job),
        })?;
        require_distinct_results(&linked.outputs)?;
        Ok(linked)
    }

    fn link_with_cargo<T>(
        &self,
        folder: &Path,
        request: &ProjectRequest<T>,
        job: &Job,
    ) -> Result<LinkedProject<T>, BuildError> {
        let relocation = self.settings.relocation.as_ref();
        let built: rust::LinkedPackages = self.rust.link_packages(folder, request.variant, relocation, job)?;
        let has_steps = request.variant == LinkVariant::AsShipped && !job.config.link.steps.is_empty();
        let runner = if has_steps { Some(CommandRunner::new(relocation, job)?) } else { None };
        let mut linked =
            LinkedProject { outputs: Vec::new(), triple: Some(built.triple), copy_root: None, warnings: Vec::new() };
        for artifact in &built.artifacts {
            let mut stages =
                vec![Stage { path: artifact.path.clone(), step: None, file: (request.read)(&artifact.file) }];
            let mut last = artifact.file.clone();
            if let Some(runner) = &runner {
                runner.bring_in(&artifact.file, &artifact.path)?;
                last = runner.run_steps(&mut stages, request.read, &mut linked.warnings)?;
            }
            linked.warnings.extend(warn_of_cache_paths(&last, job));
            linked.outputs.push(LinkOutput { stages, lacks_debug_information: artifact.lacks_debug_information });
        }
        Ok(linked)
    }

    fn link_with_command<T>(&self, request: &ProjectRequest<T>, job: &Job) -> Result<LinkedProject<T>, BuildError> {
        let runner = CommandRunner::new(self.settings.relocation.as_ref(), job)?;
        let copy_root = Some(runner.copy_root().to_owned());
        let mut linked = LinkedProject { outputs: Vec::new(), triple: None, copy_root, warnings: Vec::new() };
        for mut stages in runner.build(request.read)?.into_iter().map(|stage| vec![stage]) {
            let last = runner.run_steps(&mut stages, request.read, &mut linked.warnings)?;
            linked.warnings.extend(warn_of_cache_paths(&last, job));
            linked.outputs.push(LinkOutput { stages, lacks_debug_information: false });
        }
        Ok(linked)
    }
}

pub(super) fn nothing_to_link(message: impl ToString) -> BuildError {
    BuildError::LeftOut(Unavailable::new("nothing to link", message))
}

/// If steps lead two files to one path, only one of them would be shown and held to the budgets.
fn require_distinct_results<T>(outputs: &[LinkOutput<T>]) -> Result<(), BuildError> {
    let mut sources: HashMap<&Path, &Path> = HashMap::new();
    for LinkOutput { stages, .. } in outputs {
        let (source, result) = (&stages[0].path, &stages[stages.len() - 1].path);
        if let Some(other) = sources.insert(result, source).filter(|other| other != source) {
            let (other, source, result) = (other.display(), source.display(), result.display());
            let message =
                format!("the steps turn both {other} and {source} into {result}; put `{{name}}` into their `output`");
            return Err(Unavailable::new("error in irlens.toml", message).into());
        }
    }
    Ok(())
}

/// A path in the copy is longer than the user's own.
fn warn_of_cache_paths(file: &Path, job: &Job) -> Option<String> {
    memchr::memmem::find(&fs::read(file).ok()?, job.cache.root().as_os_str().as_encoded_bytes())?;
    Some(format!(
        "{} holds the path of the folder that it was built in, so it is a little larger than in your own build",
        file.file_name()?.display()
    ))
}
