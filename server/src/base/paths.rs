//! The one spelling of a path under which a file is known.

use std::borrow::Cow;
use std::fs;
use std::path::{self, Path, PathBuf};

/// The absolute path without links, also of a file that does not exist.
pub fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| in_real_folder(path))
}

/// Leaves a linked file where it is: compilers look for its includes and modules beside the link.
pub fn in_real_folder(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => real_path(folder).join(name),
        _ => path,
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// In no order. A folder that is missing or cannot be read has none.
pub fn entries_of(folder: &Path) -> Vec<fs::DirEntry> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.filter_map(Result::ok).collect(),
        Err(_) => Vec::new(),
    }
}

/// The root of the git repository around a path.
pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// The name that a Rust file has as a module, unless a `#[path]` gives it another.
pub fn module_of(file: &Path) -> Cow<'_, str> {
    let name = if file.ends_with("mod.rs") { folder_of(file).file_name() } else { file.file_stem() };
    name.unwrap_or_default().to_string_lossy()
}
