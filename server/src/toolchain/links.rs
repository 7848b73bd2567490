//! Making and removing the links of mirrors and checkouts.

#[cfg(unix)]
pub use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Removes a link itself, never what it leads to.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

#[cfg(windows)]
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.as_ref().is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}

/// Where a path stands in a folder that stands for the root of the file system.
pub fn below(tree: &Path, original: &Path) -> PathBuf {
    use std::path::Component::{Prefix, RootDir};
    let mut path = tree.to_owned();
    path.extend(original.components().skip_while(|part| matches!(part, Prefix(_) | RootDir)));
    path
}

/// The root of the file system that an absolute path lies in.
pub fn root_of(path: &Path) -> &Path {
    path.ancestors().last().unwrap_or(path)
}
