//! Unsaved buffers, and the one spelling of a path under which they are kept.

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// The editor's text for files, which stands in for what is on disk.
#[derive(Debug, Clone, Default)]
pub struct Overlay {
    buffers: HashMap<PathBuf, Arc<str>>,
}

/// The absolute path without links, also of a file that does not exist.
pub fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| in_real_folder(path))
}

impl Overlay {
    pub fn insert(&mut self, path: &Path, text: Arc<str>) {
        self.buffers.insert(real_path(path), text);
    }

    pub fn get(&self, path: &Path) -> Option<&str> {
        if self.buffers.is_empty() {
            return None;
        }
        self.get_real(path).or_else(|| self.get_real(&real_path(path)))
    }

    /// Spares the file system where the path is known to have no links.
    pub(super) fn get_real(&self, path: &Path) -> Option<&str> {
        self.buffers.get(path).map(|text| &**text)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.buffers.iter().map(|(path, text)| (path.as_path(), &**text))
    }

    pub(super) fn has_file(&self, path: &Path) -> bool {
        path.is_file() || self.get(path).is_some()
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.get(path).map_or_else(|| fs::read(path), |text| Ok(text.into()))
    }

    /// For scanning: a file that cannot be read is empty.
    pub(super) fn text(&self, path: &Path) -> String {
        encoding_rs::UTF_8.decode_without_bom_handling(&self.read(path).unwrap_or_default()).0.into_owned()
    }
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

/// The root of the git repository around a path.
pub(super) fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}
