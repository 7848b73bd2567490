//! What a mirror should hold, given the user's tree and buffers.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::toolchain::inputs::Digest;
use crate::toolchain::overlay::{Overlay, folder_of, repository_of};

/// By the path in the user's tree, so that a folder comes before its content.
pub type Layout = BTreeMap<PathBuf, Entry>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    Folder,
    Copy(Digest),
    /// A link to the same path in the user's tree.
    Original,
    /// A link of the user's, to the mirror's copy of this path.
    Alias(PathBuf),
}

/// Larger files are data that a build may read but is unlikely to write.
const LARGEST_COPY: u64 = 1 << 20;

/// Copies `roots`, which are files or folders, and the buffers near them. The rest of their
/// repositories is linked, for the likes of `include_str!("../../README.md")`.
pub fn of(roots: &[PathBuf], overlay: &Overlay) -> Layout {
    let mut planner = Planner { layout: Layout::new(), roots, overlay };
    let tops: Vec<&Path> = roots.iter().map(|root| repository_of(root).unwrap_or(folder_of(root))).collect();
    for root in roots {
        planner.copy(root, root.is_dir());
    }
    for (root, top) in roots.iter().zip(&tops) {
        planner.surround(root, top);
    }
    for (buffer, _) in overlay.iter() {
        if let Some(top) = tops.iter().find(|top| buffer.starts_with(top)) {
            planner.copy(buffer, false);
            planner.surround(buffer, top);
        }
    }
    planner.layout
}

/// Cargo's own files count only as saved, since `cargo metadata` read them so.
pub fn buffer_for<'a>(path: &Path, overlay: &'a Overlay) -> Option<&'a str> {
    overlay.get(path).filter(|_| !is_cargos(path))
}

struct Planner<'a> {
    layout: Layout,
    roots: &'a [PathBuf],
    overlay: &'a Overlay,
}

impl Planner<'_> {
    fn copy(&mut self, path: &Path, is_folder: bool) {
        if !is_folder {
            let buffer = buffer_for(path, self.overlay).map(|text| Digest::of(text.as_bytes()));
            self.layout.insert(path.to_owned(), Entry::Copy(buffer.unwrap_or_else(|| Digest::of_file(path))));
            return;
        }
        if self.layout.insert(path.to_owned(), Entry::Folder) == Some(Entry::Folder) {
            return;
        }
        for child in children(path) {
            let (path, name) = (child.path(), child.file_name());
            let Ok(metadata) = fs::metadata(&path) else { continue };
            let is_link = child.file_type().is_ok_and(|kind| kind.is_symlink());
            let target = is_link.then(|| fs::canonicalize(&path).ok()).flatten();
            let entry = if let Some(target) = target.filter(|t| self.roots.iter().any(|root| t.starts_with(root))) {
                Entry::Alias(target)
            } else if metadata.is_dir() {
                if !is_link && name != "node_modules" && !name.as_encoded_bytes().starts_with(b".") {
                    self.copy(&path, true);
                    continue;
                }
                Entry::Original
            } else if metadata.len() > LARGEST_COPY && !is_cargos(&path) && path.extension().is_none_or(|e| e != "rs") {
                Entry::Original
            } else if is_link {
                self.copy(&path, false);
                continue;
            } else if metadata.is_file() {
                Entry::Copy(Digest::of_file(&path))
            } else {
                continue;
            };
            self.layout.insert(path, entry);
        }
    }

    /// Makes real folders down to a path, and from `top` down links what else they hold.
    fn surround(&mut self, path: &Path, top: &Path) {
        for folder in path.ancestors().skip(1) {
            let was_folder = self.layout.insert(folder.to_owned(), Entry::Folder) == Some(Entry::Folder);
            if !was_folder && folder.starts_with(top) {
                for child in children(folder) {
                    self.layout.entry(child.path()).or_insert(Entry::Original);
                }
            }
        }
    }
}

/// Leaves out build output, irlens's own cache among it.
fn children(folder: &Path) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter(|child| {
        let is_file = child.file_type().is_ok_and(|kind| kind.is_file());
        child.file_name().to_str().is_some() && (is_file || !child.path().join("CACHEDIR.TAG").exists())
    })
}

fn is_cargos(path: &Path) -> bool {
    path.ends_with("Cargo.toml") || path.ends_with("Cargo.lock")
}
