//! Unsaved buffers, kept under their real paths.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use super::digest::Digest;
use super::paths::real_path;
use super::text::Text;

/// The editor's text for files, which stands in for what is on disk. A clone is cheap, and never changes.
#[derive(Clone, Default)]
pub struct Overlay {
    buffers: Arc<HashMap<PathBuf, Arc<Buffer>>>,
}

pub struct Buffer {
    text: Arc<Text>,
    digest: OnceLock<Digest>,
}

impl Overlay {
    pub fn insert(&mut self, real_path: PathBuf, text: Arc<Text>) {
        Arc::make_mut(&mut self.buffers).insert(real_path, Arc::new(Buffer { text, digest: OnceLock::new() }));
    }

    pub fn remove(&mut self, real_path: &Path) {
        Arc::make_mut(&mut self.buffers).remove(real_path);
    }

    /// Whether one is a clone of the other, and neither has changed since.
    pub fn is_same(&self, other: &Overlay) -> bool {
        Arc::ptr_eq(&self.buffers, &other.buffers)
    }

    pub fn is_empty(&self) -> bool {
        self.buffers.is_empty()
    }

    pub fn get(&self, path: &Path) -> Option<&str> {
        if self.buffers.is_empty() {
            return None;
        }
        self.buffer(path).or_else(|| self.buffer(&real_path(path))).map(Buffer::text)
    }

    /// Spares the file system, where the path is known to have no links.
    pub fn buffer(&self, real_path: &Path) -> Option<&Buffer> {
        self.buffers.get(real_path).map(Arc::as_ref)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Path, &Buffer)> {
        self.buffers.iter().map(|(path, buffer)| (path.as_path(), buffer.as_ref()))
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.get(path) {
            Some(text) => Ok(text.into()),
            None => fs::read(path),
        }
    }
}

impl Buffer {
    pub fn text(&self) -> &str {
        self.text.as_str()
    }

    pub fn digest(&self) -> Digest {
        *self.digest.get_or_init(|| Digest::of(self.text().as_bytes()))
    }
}
