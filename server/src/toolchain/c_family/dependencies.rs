//! Recording what a compiler has read.

use std::collections::HashSet;
use std::path::PathBuf;

use super::compile::Compile;
use crate::base::paths::real_path;
use crate::inputs::Aspect;
use crate::toolchain::depfile;
use crate::toolchain::error::Failure;

/// What a run of a compiler opened, or tried to.
#[derive(Default)]
pub struct Dependencies {
    /// In the order in which they were read.
    pub read: Vec<PathBuf>,
    /// The names of the headers that were not found.
    missing: Vec<PathBuf>,
    /// The real paths of the files that were read as saved, though the mirror holds their unsaved text.
    pub missed_buffers: HashSet<PathBuf>,
}

impl Compile<'_> {
    pub fn dependencies_in(&self, list: &[u8]) -> Dependencies {
        let (stage, folder) = (self.stage, self.invocation.working_folder());
        let mut dependencies = Dependencies::default();
        for name in depfile::files(&String::from_utf8_lossy(list)) {
            // Every path that the compiler was given is absolute, so a relative one is spelled as an `#include` has it.
            if name.is_relative() && !folder.join(&name).exists() {
                dependencies.missing.push(name);
                continue;
            }
            let opened = folder.join(name);
            let file = stage.original(opened.clone());
            if file.starts_with(stage.folder()) {
                continue;
            }
            if stage.mirror.is_some() && self.is_users(&file) {
                dependencies.missed_buffers.extend(Some(real_path(&opened)).filter(|real| stage.replaces(real)));
            }
            dependencies.read.push(file);
        }
        dependencies
    }

    /// An absolute `#include`, such as CMake writes into a precompiled header, leads out of a revision's checkout.
    pub fn check_version_of(&self, dependencies: &Dependencies) -> Result<(), Failure> {
        let Some(relocation) = &self.invocation.relocation else { return Ok(()) };
        for file in dependencies.read.iter().filter(|file| self.is_users(file)) {
            let real = real_path(file);
            let older = relocation.to_copy(&real);
            if older != real
                && older.exists()
                && self.job.inputs.content(&older).ok() != self.job.inputs.content(&real).ok()
            {
                let message = format!(
                    "the revision cannot be built: an absolute `#include` leads to {}, which has changed since",
                    real.display()
                );
                return Err(Failure { file: None, line: None, message });
            }
        }
        Ok(())
    }

    pub fn record(&self, dependencies: &Dependencies) {
        let (root, recorder) = (&self.invocation.root, self.job.inputs);
        let mut users_files = vec![root.as_path()];
        for file in dependencies.read.iter().filter(|file| *file != root) {
            if self.platform.owns(file) {
                recorder.note_read(file, Aspect::Content);
            } else {
                users_files.push(file);
            }
        }
        for file in &users_files {
            let real = recorder.real_path(file);
            if self.stage.replaces(&real) && !dependencies.missed_buffers.contains(&real) {
                recorder.observe(&real, Aspect::Source);
            } else {
                recorder.note_read(&real, Aspect::Source);
            }
        }
        let mut rivals = self.invocation.rivals_of(&users_files, &dependencies.missing, recorder);
        // A library that is installed later brings its header to a folder of the system.
        for folder in self.platform.system_folders.iter().filter(|folder| !folder.starts_with(self.stage.folder())) {
            rivals.extend(dependencies.missing.iter().map(|name| folder.join(name)));
        }
        let read: HashSet<&PathBuf> = dependencies.read.iter().collect();
        for rival in rivals.iter().filter(|rival| !read.contains(rival)) {
            recorder.note(rival, Aspect::Presence);
        }
    }
}
