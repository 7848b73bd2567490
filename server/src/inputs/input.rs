//! The things outside that a result can rest on.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::disk::FileKind;
use crate::language::Driver;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Input {
    Path(PathBuf, Aspect),
    /// An environment variable.
    Variable(String),
    /// Whatever else a program read, where it has left no list. No change to it can be seen.
    Unlisted,
}

/// What of a path matters. The narrower it is, the less is done again after a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Aspect {
    /// The text at a real path, for which a buffer stands in.
    Source,
    /// The `#include` lines of that text.
    Includes,
    /// The `mod` declarations of that text.
    Modules,
    /// The file as it is on disk, or its absence.
    Content,
    /// Whether there is a file, a folder, or a buffer that has never been saved.
    Presence,
    /// The names in a folder.
    Listing(Names),
    /// Where its links lead.
    RealPath,
    /// Its size and its time of change, for a program or an artifact that is too large to read each time.
    Stamp,
}

/// Which entries of a folder are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Names {
    /// All that are not hidden.
    Visible,
    /// Folders, and files of Rust, C and C++.
    Sources,
    /// Files of Rust.
    RustFiles,
    /// Those that may be a clang.
    Clangs,
}

impl Input {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Input::Path(path, _) => Some(path),
            Input::Variable(_) | Input::Unlisted => None,
        }
    }

    /// What tells one input from another. Paths go by their bytes, since comparing their components is many times as slow.
    pub(super) fn key(&self) -> (&[u8], Option<Aspect>) {
        match self {
            Input::Path(path, aspect) => (path.as_os_str().as_encoded_bytes(), Some(*aspect)),
            Input::Variable(name) => (name.as_bytes(), None),
            // No variable has this in its name.
            Input::Unlisted => (b"=", None),
        }
    }
}

impl PartialEq for Input {
    fn eq(&self, other: &Input) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Input {}

impl PartialOrd for Input {
    fn partial_cmp(&self, other: &Input) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Input {
    fn cmp(&self, other: &Input) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Input {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::Path(path, Aspect::Listing(_)) => write!(formatter, "the folder {}", path.display()),
            Input::Path(path, _) => write!(formatter, "{}", path.display()),
            Input::Variable(name) => write!(formatter, "the variable {name}"),
            Input::Unlisted => formatter.write_str("what a program read without listing it"),
        }
    }
}

impl Aspect {
    pub fn of_directives(driver: Driver) -> Aspect {
        match driver {
            Driver::Cargo => Aspect::Modules,
            Driver::Clang => Aspect::Includes,
        }
    }
}

impl Names {
    pub const ALL: [Names; 4] = [Names::Visible, Names::Sources, Names::RustFiles, Names::Clangs];

    pub fn take(self, path: &Path, kind: FileKind) -> bool {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        match self {
            _ if name.starts_with(b".") => false,
            Names::Visible => true,
            Names::Sources => kind == FileKind::Folder || Driver::of_file(path).is_some(),
            Names::RustFiles => kind != FileKind::Folder && Driver::of_file(path) == Some(Driver::Cargo),
            Names::Clangs => name.starts_with(b"clang"),
        }
    }
}
