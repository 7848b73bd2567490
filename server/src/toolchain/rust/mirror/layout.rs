//! What a mirror should hold, given the user's tree and buffers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git_folder;
use crate::base::overlay::Overlay;
use crate::base::paths::{entries_of, repository_of};
use crate::inputs::{is_build_output, is_foreign};

/// By the path in the user's tree, so that a folder comes before its content.
pub type Layout = BTreeMap<PathBuf, Planned>;

pub struct Planned {
    pub content: Content,
    /// The narrowest that takes it in.
    pub reach: Reach,
}

pub enum Content {
    Folder,
    /// A copy of the file at this path.
    File(PathBuf),
    Text(String),
    /// A link of the user's, to the mirror's copy of this path.
    Alias(PathBuf),
}

/// How much of the user's tree is copied. Each takes in those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reach {
    /// What every edit needs: the files that a build has asked for, the buffers, and what the roots hold apart
    /// from ignored files, large files, hidden folders, `node_modules` and links to other folders.
    Sources,
    /// All that the roots hold.
    Workspace,
    /// All that their repositories hold.
    Repository,
}

/// How many files and bytes may still be copied.
#[derive(Clone, Copy)]
struct Allowance {
    files: u64,
    bytes: u64,
}

/// Larger files are data, and not worth a look on each edit.
const LARGEST_SOURCE: u64 = 1 << 20;
/// A folder or file that no build has asked for is left out if it is larger than this.
const FOR_EACH_EXTRA: Allowance = Allowance { files: 10_000, bytes: 100_000_000 };
const FOR_ALL_EXTRAS: Allowance = Allowance { files: 50_000, bytes: 500_000_000 };
const FOR_EACH_REQUEST: Allowance = Allowance { files: 200_000, bytes: 2_000_000_000 };

/// `roots` and `requests` are files or folders.
pub fn plan(roots: &[PathBuf], requests: &BTreeSet<PathBuf>, reach: Reach, overlay: &Overlay) -> Layout {
    let mut planner = Planner { layout: Layout::new(), roots, overlay, reach: Reach::Sources };
    for root in roots {
        planner.add_sources(root);
    }
    for request in requests {
        if request.is_dir() || !planner.layout.contains_key(request) {
            planner.add_whole(request, FOR_EACH_REQUEST);
        }
    }
    let repositories: Vec<&Path> = roots.iter().map(|root| repository_of(root).unwrap_or(root)).collect();
    for (buffer, _) in overlay.iter() {
        if repositories.iter().any(|repository| buffer.starts_with(repository)) {
            planner.add(buffer, planner.file(buffer));
        }
    }
    if reach >= Reach::Workspace {
        planner.add_extras(Reach::Workspace, &Vec::from_iter(roots.iter().map(PathBuf::as_path)));
    }
    if reach >= Reach::Repository {
        planner.add_extras(Reach::Repository, &repositories);
    }
    planner.layout
}

struct Planner<'a> {
    layout: Layout,
    roots: &'a [PathBuf],
    overlay: &'a Overlay,
    /// Of what is being added.
    reach: Reach,
}

/// A file or folder with all that is below it, while it is being listed.
struct Tree {
    entries: Vec<(PathBuf, Content)>,
    allowance: Allowance,
    /// The real paths of the folders that are being listed, since a link may lead back to one.
    open_folders: Vec<PathBuf>,
}

impl Planner<'_> {
    fn add_sources(&mut self, root: &Path) {
        if !root.is_dir() {
            return self.add(root, self.file(root));
        }
        let mut walk = ignore::WalkBuilder::new(root);
        walk.hidden(false).ignore(false).git_global(false).filter_entry(|entry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_hidden_folder = is_hidden && entry.path().is_dir();
            let is_foreign_folder = entry.file_type().is_some_and(|kind| kind.is_dir()) && is_foreign(entry.path());
            !is_hidden_folder && entry.file_name() != ".git" && !is_foreign_folder
        });
        self.add(root, Content::Folder);
        for entry in walk.build().flatten() {
            let path = entry.path();
            let Ok(metadata) = fs::metadata(path) else { continue };
            if entry.depth() == 0 || path.to_str().is_none() {
                continue;
            }
            if entry.path_is_symlink()
                && let Some(alias) = self.alias(path)
            {
                self.add(path, alias);
            } else if metadata.is_dir() && !entry.path_is_symlink() {
                self.add(path, Content::Folder);
            } else if metadata.is_file() && (metadata.len() <= LARGEST_SOURCE || is_rust_or_cargos(path)) {
                self.add(path, self.file(path));
            }
        }
    }

    /// Adds what the planned folders within `scopes` hold besides, as far as the allowance goes.
    fn add_extras(&mut self, reach: Reach, scopes: &[&Path]) {
        self.reach = reach;
        let mut extras = Vec::new();
        for (folder, planned) in &self.layout {
            if matches!(planned.content, Content::Folder) && scopes.iter().any(|scope| folder.starts_with(scope)) {
                extras.extend(children(folder).into_iter().filter(|child| !self.layout.contains_key(child)));
            }
        }
        let mut left = FOR_ALL_EXTRAS;
        for extra in extras {
            let allowed =
                Allowance { files: left.files.min(FOR_EACH_EXTRA.files), bytes: left.bytes.min(FOR_EACH_EXTRA.bytes) };
            let unused = self.add_whole(&extra, allowed);
            left.files -= allowed.files - unused.files;
            left.bytes -= allowed.bytes - unused.bytes;
        }
    }

    /// Adds a file or a folder, or nothing if it is too large. Returns what is left of the allowance.
    fn add_whole(&mut self, path: &Path, allowance: Allowance) -> Allowance {
        let mut tree = Tree { entries: Vec::new(), allowance, open_folders: Vec::new() };
        if !self.list(path, &mut tree) {
            return allowance;
        }
        for (path, content) in tree.entries {
            self.add(&path, content);
        }
        tree.allowance
    }

    /// False if the allowance does not suffice.
    fn list(&self, path: &Path, tree: &mut Tree) -> bool {
        let Ok(metadata) = fs::metadata(path) else { return true };
        if let Some(git_folder) = path.ancestors().find(|ancestor| ancestor.ends_with(".git")) {
            tree.entries.extend(git_folder::stand_in(git_folder));
            return true;
        }
        let bytes = if metadata.is_file() { metadata.len() } else { 0 };
        if tree.allowance.files == 0 || tree.allowance.bytes < bytes {
            return false;
        }
        tree.allowance.files -= 1;
        tree.allowance.bytes -= bytes;
        if path.is_symlink()
            && let Some(alias) = self.alias(path)
        {
            tree.entries.push((path.to_owned(), alias));
        } else if metadata.is_file() {
            tree.entries.push((path.to_owned(), self.file(path)));
        } else if metadata.is_dir() && !is_build_output(path) {
            let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
            if tree.open_folders.contains(&real) {
                return true;
            }
            tree.entries.push((path.to_owned(), Content::Folder));
            tree.open_folders.push(real);
            for child in children(path) {
                if !self.list(&child, tree) {
                    return false;
                }
            }
            tree.open_folders.pop();
        }
        true
    }

    /// Adds the folders above it too. What is planned already stays.
    fn add(&mut self, path: &Path, content: Content) {
        let mut missing_folders = Vec::new();
        for folder in path.ancestors().skip(1) {
            match self.layout.get(folder) {
                Some(Planned { content: Content::Folder, .. }) => break,
                // Nothing is put below a link.
                Some(_) => return,
                None => missing_folders.push(folder),
            }
        }
        for folder in missing_folders {
            self.layout.insert(folder.to_owned(), Planned { content: Content::Folder, reach: self.reach });
        }
        self.layout.entry(path.to_owned()).or_insert(Planned { content, reach: self.reach });
    }

    /// Cargo's own files count only as saved, since `cargo metadata` read them so.
    fn file(&self, path: &Path) -> Content {
        match self.overlay.get(path) {
            Some(text) if !is_cargos(path) => Content::Text(text.to_owned()),
            _ => Content::File(path.to_owned()),
        }
    }

    /// A link stays a link only if it leads to something that is mirrored too.
    fn alias(&self, link: &Path) -> Option<Content> {
        let target = dunce::canonicalize(link).ok()?;
        self.roots.iter().any(|root| target.starts_with(root)).then_some(Content::Alias(target))
    }
}

/// In order, so that the same tree always gives the same mirror.
fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children = Vec::new();
    for entry in entries_of(folder) {
        if entry.file_name().to_str().is_some() {
            children.push(entry.path());
        }
    }
    children.sort();
    children
}

fn is_cargos(path: &Path) -> bool {
    path.ends_with("Cargo.toml") || path.ends_with("Cargo.lock")
}

fn is_rust_or_cargos(path: &Path) -> bool {
    is_cargos(path) || path.extension().is_some_and(|extension| extension == "rs")
}
