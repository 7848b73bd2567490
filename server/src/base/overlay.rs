//! Unsaved buffers, kept under their real paths.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::paths::real_path;

/// The editor's text for files, which stands in for what is on disk.
#[derive(Debug, Clone, Default)]
pub struct Overlay {
    buffers: HashMap<PathBuf, Arc<str>>,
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
    pub fn get_real(&self, path: &Path) -> Option<&str> {
        self.buffers.get(path).map(|text| &**text)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.buffers.iter().map(|(path, text)| (path.as_path(), &**text))
    }

    pub fn has_file(&self, path: &Path) -> bool {
        path.is_file() || self.get(path).is_some()
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.get(path).map_or_else(|| fs::read(path), |text| Ok(text.into()))
    }

    /// For scanning: a file that cannot be read is empty.
    pub fn text(&self, path: &Path) -> String {
        encoding_rs::UTF_8.decode_without_bom_handling(&self.read(path).unwrap_or_default()).0.into_owned()
    }
}
