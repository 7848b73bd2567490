//! Finding a program, in such a way that its arrival, removal or replacement is an input.

use std::env;
use std::path::{Path, PathBuf};

use crate::inputs::Recorder;

/// `name` is a path, or a bare name to look for on PATH.
pub fn find(name: &Path, recorder: &Recorder) -> Option<PathBuf> {
    let found = which::which(name).ok();
    match &found {
        Some(program) => _ = recorder.stamp(program),
        None if name.components().count() > 1 => _ = recorder.stamp(name),
        None => {
            for folder in folders_on_path() {
                recorder.stamp(&folder.join(format!("{}{}", name.display(), env::consts::EXE_SUFFIX)));
            }
        }
    }
    found
}

/// Without relative ones, which would lead into the user's project.
pub fn folders_on_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
}
