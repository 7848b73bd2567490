//! A stand-in for `.git`, so that a build script can ask git for the version and can change nothing.
//!
//! It has copies of the references and the index. It borrows the objects as an alternate store, which git only reads.

use std::fs;
use std::path::{Path, PathBuf};

use super::layout::Content;
use crate::base::paths::{folder_of, real_path};

/// The entries for the `.git` at a path, which is a file in a submodule and in a linked working tree.
pub fn stand_in(dot_git: &Path) -> Vec<(PathBuf, Content)> {
    let mut entries = vec![(dot_git.to_owned(), Content::Folder)];
    let own = referred_folder(dot_git, "gitdir: ").unwrap_or_else(|| dot_git.to_owned());
    let shared = referred_folder(&own.join("commondir"), "").unwrap_or_else(|| own.clone());
    if !own.join("HEAD").is_file() {
        return entries;
    }
    entries.push((dot_git.join("refs"), Content::Folder));
    for (store, names) in [(&own, &["HEAD", "index"][..]), (&shared, &["packed-refs", "shallow", "refs", "reftable"])] {
        for name in names {
            for entry in ignore::WalkBuilder::new(store.join(name)).standard_filters(false).build().flatten() {
                if let Ok(relative) = entry.path().strip_prefix(store)
                    && entry.path().is_file()
                {
                    entries.push((dot_git.join(relative), Content::File(entry.path().to_owned())));
                }
            }
        }
    }
    // The last value of a setting wins, and the user's may name their own working tree.
    let config = fs::read_to_string(shared.join("config")).unwrap_or_default();
    entries.push((dot_git.join("config"), Content::Text(format!("{config}\n[core]\nbare = false\nworktree = ..\n"))));
    let alternates = format!("{}\n", shared.join("objects").display());
    entries.push((dot_git.join("objects/info/alternates"), Content::Text(alternates)));
    entries
}

/// The folder that a file names after a label.
fn referred_folder(file: &Path, label: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    Some(real_path(&folder_of(file).join(text.strip_prefix(label)?.trim_end())))
}
