//! The files of one compile: copies of the unsaved buffers, and what the compiler writes.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::compiler::Family;
use super::confine::Confiner;
use super::invocation::Invocation;
use super::mirror::Mirror;
use super::source_paths::SourcePaths;
use crate::base::paths::folder_of;
use crate::inputs::digest_of_file;
use crate::toolchain::Job;
use crate::toolchain::error::{BuildError, Failure};

pub struct Stage {
    scratch: TempDir,
    /// The user's flags, for a compiler that runs in the scratch folder.
    pub flags: Vec<String>,
    /// Name the input, and put the copies in place of the saved files.
    pub arguments: Vec<String>,
    /// Only gcc needs one, and only while a buffer is unsaved.
    pub mirror: Option<Mirror>,
    /// The real paths of the files that a copy replaces.
    replaced: HashSet<PathBuf>,
    root_folder: PathBuf,
    listed_folder: Option<PathBuf>,
}

/// A buffer that differs from its file.
pub struct Unsaved<'a> {
    /// A real path.
    pub path: &'a Path,
    pub text: &'a str,
}

/// The folder that holds the root's copy if the root has never been saved.
const NEW_ROOT: &str = "unsaved";

impl Stage {
    pub fn new(invocation: &Invocation, job: &Job) -> Result<Stage, BuildError> {
        let mut stage = Stage {
            scratch: job.cache.scratch()?,
            flags: Vec::new(),
            arguments: Vec::new(),
            mirror: None,
            replaced: HashSet::new(),
            root_folder: folder_of(&invocation.root).to_owned(),
            listed_folder: invocation.listed.as_ref().map(|listed| listed.folder.clone()),
        };
        let mut unsaved = Vec::new();
        for (path, buffer) in job.inputs.overlay().iter() {
            if buffer.digest() != digest_of_file(path) {
                unsaved.push(Unsaved { path, text: buffer.text() });
            }
        }
        let unusable = |error| job.cache.unusable(error);
        let mut stand_in = None;
        match invocation.compiler.family {
            Family::Clang => stand_in = stage.prepare_for_clang(invocation, &unsaved).map_err(unusable)?,
            Family::Gcc => stage.prepare_for_gcc(invocation, &unsaved).map_err(unusable)?,
        }
        let input = stage.add_users_flags(invocation, job).map_err(|error| {
            Failure::new(format!(
                "cannot follow the compiler's flags: {error}; correct them in compile_commands.json or irlens.toml"
            ))
        })?;
        stage.arguments.extend(["-x".to_owned(), invocation.language.name().to_owned(), stand_in.unwrap_or(input)]);
        Ok(stage)
    }

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn replaces(&self, real_path: &Path) -> bool {
        self.replaced.contains(real_path)
    }

    /// The user's path for one that the compiler has named.
    pub fn original(&self, file: PathBuf) -> PathBuf {
        if let Ok(name) = file.strip_prefix(self.folder().join(NEW_ROOT)) {
            return self.root_folder.join(name);
        }
        let file = self.mirror.as_ref().and_then(|mirror| mirror.original(&file)).unwrap_or(file);
        match &self.listed_folder {
            Some(folder) => without_detour(file, folder),
            None => file,
        }
    }

    pub fn with_original_paths(&self, message: &str) -> String {
        match &self.mirror {
            Some(mirror) => message.replace(&*mirror.root().to_string_lossy(), ""),
            None => message.to_owned(),
        }
    }

    /// Gives the file to compile in the root's place, if there is one.
    fn prepare_for_clang(&mut self, invocation: &Invocation, unsaved: &[Unsaved]) -> io::Result<Option<String>> {
        self.flags.push(format!("-fdebug-compilation-dir={}", invocation.working_folder().display()));
        for (index, buffer) in unsaved.iter().enumerate() {
            // Clang splits the pair at the first semicolon. Such a file is compiled as saved.
            if !buffer.path.to_string_lossy().contains(';') {
                let copy = self.folder().join(format!("buffer-{index}"));
                write(&copy, buffer.text)?;
                let pair = format!("{};{}", buffer.path.display(), copy.display());
                self.arguments.extend(["-Xclang", "-remap-file", "-Xclang", &pair].map(String::from));
                self.replaced.insert(buffer.path.to_owned());
            }
        }
        // The driver refuses an input that is not on disk, whatever is remapped.
        let root = &invocation.root;
        let Some(buffer) = unsaved.iter().find(|buffer| buffer.path == root && !root.exists()) else { return Ok(None) };
        let folder = self.folder().join(NEW_ROOT);
        let stand_in = folder.join(root.file_name().unwrap_or_default());
        write(&stand_in, buffer.text)?;
        self.arguments.push(format!("-iquote{}", self.root_folder.display()));
        self.arguments.push(format!("-ffile-prefix-map={}={}", folder.display(), self.root_folder.display()));
        Ok(Some(stand_in.display().to_string()))
    }

    fn prepare_for_gcc(&mut self, invocation: &Invocation, unsaved: &[Unsaved]) -> io::Result<()> {
        // A precompiled header holds an older text, and gcc takes one only for the first file that it includes.
        let first = self.folder().join("first.h");
        write(&first, "")?;
        self.flags.push(format!("-include{}", first.display()));
        let (scratch, project) = (self.scratch.path().display(), invocation.working_folder().display());
        self.flags.push(format!("-fdebug-prefix-map={scratch}={project}"));
        // Windows has no one root to mirror.
        if cfg!(unix) && !unsaved.is_empty() {
            let mirror = Mirror::new(self.folder().join("mirror"), &invocation.root, unsaved)?;
            // Relative paths often start with `..`.
            for group in invocation.flag_groups() {
                mirror.open(group.folder)?;
            }
            self.flags.push(format!("-fdebug-prefix-map={}=", mirror.root().display()));
            // Otherwise gcc follows the links of a folder that `-isystem` names.
            self.flags.push("-fno-canonical-system-headers".to_owned());
            self.replaced.extend(unsaved.iter().map(|buffer| buffer.path.to_owned()));
            self.mirror = Some(mirror);
        }
        Ok(())
    }

    /// Gives the root's path for the compiler.
    fn add_users_flags(&mut self, invocation: &Invocation, job: &Job) -> io::Result<String> {
        let sources = SourcePaths::new(self.mirror.as_ref().map(Mirror::root), invocation.relocation.as_ref());
        let mut confiner = Confiner::new(self.scratch.path(), sources, job.inputs);
        for group in invocation.flag_groups() {
            self.flags.extend(confiner.confine(group.flags, group.folder)?);
        }
        let spelled = invocation.listed.as_ref().and_then(|listed| listed.input.as_deref());
        let input = confiner.sources.root(invocation.working_folder(), spelled, &invocation.root);
        if invocation.compiler.can_map_file_macro() {
            self.flags.extend(confiner.sources.macro_flags());
        }
        Ok(input)
    }
}

/// Turns `build/../src/a.c` into `src/a.c`, which is the same file since `build` is a real path.
fn without_detour(file: PathBuf, build: &Path) -> PathBuf {
    let Ok(rest) = file.strip_prefix(build) else { return file };
    let ups = rest.components().take_while(|part| *part == Component::ParentDir).count();
    let Some(above) = build.ancestors().nth(ups) else { return file };
    above.components().chain(rest.components().skip(ups)).collect()
}

pub fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    fs::write(path, text)
}
