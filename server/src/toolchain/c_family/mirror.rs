//! Showing unsaved buffers to gcc, which cannot be told to read one file in place of another.
//!
//! The mirror is a folder that stands for the root of the file system. Only the folders on the way to a buffer are
//! **open**: such a folder exists in the mirror, and holds a copy of each buffer and a link for everything else. So
//! its cost does not grow with the project. The compiler is given the mirror only in the flags that read headers.
//!
//! A path can leave the mirror: by `..` from a linked folder, by a link of the user's, or because an `#include` is
//! absolute. The list of dependencies shows when gcc has reached a saved file that way. The mirror is then
//! **widened** to all the user's files that were read, and gcc runs again.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::stage::Unsaved;
use crate::base::paths::{entries_of, folder_of, real_path};
use crate::base::slots::Slots;
use crate::toolchain::links::{below, symlink};

pub struct Mirror {
    root: PathBuf,
    /// The file that is compiled.
    unit: PathBuf,
    content: RefCell<Content>,
}

#[derive(Default)]
struct Content {
    /// Real paths.
    open_folders: HashSet<PathBuf>,
    /// Real paths.
    copied_files: HashSet<PathBuf>,
    /// As the compiler spelled them.
    widened_to: BTreeSet<PathBuf>,
}

/// For each unit, the files that its mirror was last widened to, so that the next edit takes one run again.
static WIDENED_TO: LazyLock<Slots<PathBuf, BTreeSet<PathBuf>>> = LazyLock::new(Slots::default);

static ABSOLUTE_INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(#[ \t]*include(?:_next)?[ \t]*["<])/"#).unwrap());

impl Mirror {
    /// `root` must not exist yet.
    pub fn new(root: PathBuf, unit: &Path, buffers: &[Unsaved]) -> io::Result<Mirror> {
        let mirror = Mirror { root, unit: unit.to_owned(), content: RefCell::default() };
        for buffer in buffers {
            mirror.copy(buffer.path, buffer.text.as_bytes())?;
        }
        mirror.open(folder_of(unit))?;
        mirror.widen(&WIDENED_TO.with(&mirror.unit, |files| files.clone()))?;
        Ok(mirror)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `None` for a path outside the mirror.
    pub fn original(&self, path: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(path.strip_prefix(&self.root).ok()?))
    }

    /// Makes the ways to these files, and on from them, stay in the mirror. False if none of them is new.
    pub fn widen<'a>(&self, files: impl IntoIterator<Item = &'a PathBuf>) -> io::Result<bool> {
        let mut is_wider = false;
        for file in files {
            if !self.content.borrow_mut().widened_to.insert(file.clone()) {
                continue;
            }
            is_wider = true;
            for folder in folder_of(file).ancestors().filter(|folder| folder.is_dir()) {
                self.open(&real_path(folder))?;
            }
            let real = real_path(file);
            let is_copied = self.content.borrow().copied_files.contains(&real);
            if !is_copied && let Some(text) = fs::read(&real).ok().filter(|text| ABSOLUTE_INCLUDE.is_match(text)) {
                self.copy(&real, &text)?;
            }
        }
        WIDENED_TO.with(&self.unit, |files| files.clone_from(&self.content.borrow().widened_to));
        Ok(is_wider)
    }

    fn copy(&self, file: &Path, text: &[u8]) -> io::Result<()> {
        self.open(folder_of(file))?;
        let into_mirror = |found: &Captures| [&found[1], self.root.as_os_str().as_encoded_bytes(), b"/"].concat();
        // This refuses to write through a link.
        let mut copy = fs::File::create_new(self.vacate(file)?)?;
        copy.write_all(&ABSOLUTE_INCLUDE.replace_all(text, into_mirror))?;
        self.content.borrow_mut().copied_files.insert(file.to_owned());
        Ok(())
    }

    /// Takes a real path. Opens the folders above it first, so that nothing is ever made through a link.
    pub fn open(&self, folder: &Path) -> io::Result<()> {
        if !self.content.borrow_mut().open_folders.insert(folder.to_owned()) {
            return Ok(());
        }
        if let Some(parent) = folder.parent() {
            self.open(parent)?;
        }
        let place = self.vacate(folder)?;
        fs::create_dir(&place)?;
        for entry in entries_of(folder) {
            let mut target = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) && target.exists() {
                target = below(&self.root, &real_path(&target));
            }
            symlink(target, place.join(entry.file_name()))?;
        }
        Ok(())
    }

    /// Gives a path's place in the mirror, without the link that stood there. Its folder must be open.
    fn vacate(&self, path: &Path) -> io::Result<PathBuf> {
        let place = below(&self.root, path);
        if place.is_symlink() {
            fs::remove_file(&place)?;
        }
        Ok(place)
    }
}
