//! The sides of a comparison: inputs as they are, as a revision has them, or as a saved report does.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::inputs::{Inputs, Messages, analyse_with, with_workspace, working_paths};
use crate::analysis::{AnalysedFile, StandalonePolicy, cannot_read};
use crate::base::cancel::Cancel;
use crate::base::escape::{printable, printable_path};
use crate::base::paths::{in_real_folder, real_path};
use crate::compare::{Entry, FileVersion, SavedReport, Version};
use crate::inputs::Recorder;
use crate::report::File;
use crate::toolchain::Revision;

pub struct Side {
    pub version: Version,
    pub messages: Messages,
}

/// The same revision in each repository that the inputs lie in, with the inputs there.
pub struct Revisions<'a> {
    name: &'a str,
    inputs: Vec<(Revision, Vec<PathBuf>)>,
}

impl Side {
    pub fn measure(inputs: &Inputs, standalone: StandalonePolicy) -> anyhow::Result<Self> {
        Ok(Self::of(analyse_with(standalone, inputs, |file, listed| (version_of(&file, &listed), listed))?.files))
    }

    /// Its paths are taken to start at the working directory.
    pub fn read(path: &Path, content: &[u8]) -> anyhow::Result<Self> {
        let name = printable_path(path);
        let SavedReport { mut version, errors } = SavedReport::parse(content).with_context(|| name.clone())?;
        version.files.iter_mut().for_each(|file| file.key = key_of(Path::new(&file.path)));
        Ok(Self { version, messages: Messages { errors, ..Messages::default() }.about(&name) })
    }

    /// A saved report has only counts.
    pub fn has_instructions(&self) -> bool {
        Entry::all(&self.version.files).all(|entry| entry.function.measured().is_some())
    }

    pub fn of(files: Vec<(FileVersion, File)>) -> Self {
        let (versions, listed): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        Self { version: Version::new(versions), messages: Messages::of(&listed) }
    }
}

impl<'a> Revisions<'a> {
    pub fn find(name: &'a str, paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut inputs: Vec<(Revision, Vec<PathBuf>)> = Vec::new();
        for path in paths.iter().map(|path| if path.is_dir() { real_path(path) } else { in_real_folder(path) }) {
            let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
            let revision = Revision::find(folder, name, &Cancel::default())?;
            match inputs.iter_mut().find(|(known, _)| *known == revision) {
                Some((_, paths)) => paths.push(path),
                None => inputs.push((revision, vec![path])),
            }
        }
        Ok(Self { name, inputs })
    }

    /// The old side and the new.
    pub fn measure(&self, inputs: &Inputs) -> anyhow::Result<(Side, Side)> {
        let paths = working_paths()?;
        let mut files = Vec::new();
        for (revision, named) in &self.inputs {
            files.extend(with_workspace(None, inputs, |workspace| {
                Recorder::unrecorded(|recorder| workspace.analyse_revision(revision, named, recorder))
            })?);
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.path.clone()));
        // What is named may have been deleted since.
        let was_there = |path: &Path| files.iter().any(|file| file.path.starts_with(in_real_folder(path)));
        let left = Vec::from_iter(inputs.paths.iter().filter(|path| path.exists() || !was_there(path)).cloned());
        let new = if left.is_empty() {
            Side::of(Vec::new())
        } else {
            Side::measure(&Inputs { paths: left, ..inputs.clone() }, StandalonePolicy::Always)?
        };
        let with_version = |file: &AnalysedFile| {
            let listed = File::new(paths.show(&file.path), &file.analysis, &file.text, &paths);
            (version_of(file, &listed), listed)
        };
        let Side { version, messages } = Side::of(files.iter().map(with_version).collect());
        Ok((Side { version, messages: messages.about(&printable(self.name)) }, new))
    }
}

pub fn read_file(path: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| anyhow!("{}: {}", printable_path(path), cannot_read(&error)))
}

/// The absolute path, however it was spelled.
pub fn key_of(path: &Path) -> String {
    in_real_folder(path).to_string_lossy().into_owned()
}

fn version_of(file: &AnalysedFile, listed: &File) -> FileVersion {
    let mut version = FileVersion::new(listed.path.clone(), &file.analysis, &file.text);
    version.key = key_of(&file.path);
    version
}
