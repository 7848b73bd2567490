//! The files of one compile: copies of the unsaved buffers, and what clang writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::compile::Invocation;
use super::confine::confine;
use crate::base::paths::folder_of;
use crate::inputs::{Aspect, Recorder, digest_of_file};
use crate::toolchain::Job;
use crate::toolchain::error::{BuildError, Failure};

pub struct Stage {
    scratch: TempDir,
    /// The user's flags, for a clang that runs in the scratch folder.
    pub flags: Vec<String>,
    /// Name the input, and put the copies in place of the saved files.
    pub arguments: Vec<String>,
    /// The real paths of the files that a copy replaces.
    replaced: HashSet<PathBuf>,
    root_folder: PathBuf,
}

/// The folder that holds the root's copy if the root has never been saved.
const UNSAVED: &str = "unsaved";

impl Stage {
    pub fn new(invocation: &Invocation, job: &Job) -> Result<Stage, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        let scratch = job.cache.scratch()?;
        let flags = confine(&invocation.flags, &invocation.folder, scratch.path(), job.inputs)
            .map_err(|error| Failure::new(format!("cannot follow clang's flags: {error}")))?;
        let (mut arguments, mut replaced) = (Vec::new(), HashSet::new());
        for (index, (path, buffer)) in job.inputs.overlay().iter().enumerate() {
            // Clang splits the pair at the first semicolon. Such a file is compiled as saved.
            if buffer.digest() != digest_of_file(path) && !path.to_string_lossy().contains(';') {
                let copy = scratch.path().join(format!("buffer-{index}"));
                write(&copy, buffer.text()).map_err(unusable)?;
                let pair = format!("{};{}", path.display(), copy.display());
                arguments.extend(["-Xclang", "-remap-file", "-Xclang", &pair].map(String::from));
                replaced.insert(path.to_owned());
            }
        }
        let mut input = invocation.root.clone();
        let root_folder = folder_of(&input).to_owned();
        // The driver refuses an input that is not on disk, whatever is remapped.
        if let Some(text) = job.inputs.overlay().get(&input).filter(|_| !input.exists()) {
            let stand_in = scratch.path().join(UNSAVED);
            input = stand_in.join(input.file_name().unwrap_or_default());
            write(&input, text).map_err(unusable)?;
            arguments.push(format!("-iquote{}", root_folder.display()));
            arguments.push(format!("-ffile-prefix-map={}={}", stand_in.display(), root_folder.display()));
        }
        arguments.extend(["-x", invocation.language.name(), &input.to_string_lossy()].map(String::from));
        Ok(Stage { scratch, flags, arguments, replaced, root_folder })
    }

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// The user's path for one that clang has named.
    pub fn original(&self, file: PathBuf) -> PathBuf {
        match file.strip_prefix(self.folder().join(UNSAVED)) {
            Ok(name) => self.root_folder.join(name),
            Err(_) => file,
        }
    }

    /// Records one of the user's files that clang has read, from its copy or from the disk.
    pub fn record_source(&self, file: &Path, recorder: &Recorder) {
        let real = recorder.real_path(file);
        if self.replaced.contains(&real) {
            recorder.observe(&real, Aspect::Source);
        } else {
            recorder.note_read(&real, Aspect::Source);
        }
    }
}

pub fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    fs::write(path, text)
}
