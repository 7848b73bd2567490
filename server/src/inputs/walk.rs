//! Lists a tree through a recorder.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::disk::{Child, FileKind, is_foreign};
use super::{Aspect, Names, Recorder};

/// What a walk takes. It never takes hidden files, build output, or what lies behind a link to a folder.
pub struct Walk {
    pub names: Names,
    pub ignored: Ignored,
    /// No further folder is entered once so many entries have been seen.
    pub max_entries: usize,
}

/// What becomes of the files that git ignores.
#[derive(PartialEq)]
pub enum Ignored {
    Taken,
    LeftOut,
}

#[derive(Default)]
pub struct Tree {
    pub files: Vec<PathBuf>,
    /// Those that were entered.
    pub folders: Vec<PathBuf>,
}

impl Walk {
    /// Breadth first, so that the bound cuts off what is furthest away.
    pub fn below(&self, root: &Path, recorder: &Recorder) -> Tree {
        let mut builder = ignore::WalkBuilder::new(root);
        let mut rules = builder.ignore(false).require_git(false).build_matchers().remove(0);
        let (mut tree, mut pending) = (Tree::default(), VecDeque::from([root.to_owned()]));
        while tree.files.len() + tree.folders.len() < self.max_entries
            && let Some(folder) = pending.pop_front()
        {
            if self.ignored == Ignored::LeftOut {
                recorder.observe(&folder.join(".gitignore"), Aspect::Content);
            }
            for Child { path, kind } in recorder.children(&folder, self.names).iter() {
                let is_folder = *kind == FileKind::Folder;
                let relative = path.strip_prefix(root).unwrap_or(path);
                if self.ignored == Ignored::LeftOut && rules.matched(relative, is_folder).is_ignore() {
                    continue;
                }
                if !is_folder {
                    tree.files.push(path.clone());
                } else if !path.is_symlink() && !is_foreign(path) {
                    pending.push_back(path.clone());
                }
            }
            tree.folders.push(folder);
        }
        tree
    }
}
