//! The state of files and folders. What was read is remembered until its stamp changes, so that asking again
//! costs one `stat`.

use std::collections::HashMap;
use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::input::Names;
use crate::base::digest::Digest;
use crate::base::paths::entries_of;
use crate::language::{Directive, Driver, scan_directives};

/// What the file system says of a file or folder without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    changed: SystemTime,
    /// Tells apart two files that a link has led to, though they were written in the same instant.
    inode: u64,
}

/// Links are followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    Absent,
    File,
    Folder,
    /// A file that exists only in the editor.
    Unsaved,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Child {
    pub path: PathBuf,
    pub kind: FileKind,
}

/// A value that was derived from the disk, with its digest.
#[derive(Clone)]
pub struct Seen<T> {
    pub value: T,
    pub digest: Digest,
}

/// The last value for each key, with the version that it was derived from.
struct Remembered<K, Version, T>(LazyLock<Mutex<HashMap<K, (Version, T)>>>);

/// Past this, it starts afresh rather than grow with every file that a long session has seen.
const MAX_REMEMBERED: usize = 200_000;

impl Stamp {
    /// `None` unless a regular file is there.
    pub fn of(path: &Path) -> Option<Stamp> {
        Stamp::of_metadata(&fs::metadata(path).ok().filter(fs::Metadata::is_file)?)
    }

    pub(super) fn of_file_or_folder(path: &Path) -> Option<Stamp> {
        Stamp::of_metadata(&fs::metadata(path).ok()?)
    }

    /// Whether the last change surely came before a moment, however coarse the stamps are.
    pub(super) fn is_before(&self, moment: SystemTime) -> bool {
        let since_epoch = self.changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let tick = if since_epoch.subsec_nanos() == 0 { 2000 } else { 20 };
        self.changed + Duration::from_millis(tick) < moment
    }

    /// Unlike the modification time, the status time cannot be set back by `cp -p` or `mv`.
    #[cfg(unix)]
    fn of_metadata(metadata: &fs::Metadata) -> Option<Stamp> {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = Duration::new(u64::try_from(metadata.ctime()).unwrap_or(0), metadata.ctime_nsec() as u32);
        Some(Stamp { size: metadata.len(), changed: SystemTime::UNIX_EPOCH + since_epoch, inode: metadata.ino() })
    }

    #[cfg(not(unix))]
    fn of_metadata(metadata: &fs::Metadata) -> Option<Stamp> {
        Some(Stamp { size: metadata.len(), changed: metadata.modified().ok()?, inode: 0 })
    }
}

impl FileKind {
    pub(super) fn on_disk(path: &Path) -> FileKind {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => FileKind::Folder,
            Ok(metadata) if metadata.is_file() => FileKind::File,
            // Reading a pipe would wait for ever.
            _ => FileKind::Absent,
        }
    }

    pub fn is_file(self) -> bool {
        matches!(self, FileKind::File | FileKind::Unsaved)
    }

    pub(super) fn digest(self) -> Digest {
        if self == FileKind::Absent { Digest::ABSENT } else { Digest::of_value(&self) }
    }
}

impl<T: std::fmt::Debug> Seen<T> {
    pub fn new(value: T) -> Seen<T> {
        Seen { digest: Digest::of_value(&value), value }
    }
}

/// For telling which of two files is newer. Whether one has changed is for its [`Stamp`] to say.
pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// Whether a folder holds installed packages or build output, and so nothing of the user's own.
pub fn is_foreign(folder: &Path) -> bool {
    folder.ends_with("node_modules") || is_build_output(folder)
}

/// Such as cargo's target folder, and irlens's own cache.
pub fn is_build_output(folder: &Path) -> bool {
    // Cargo writes no tag into a target folder that something else has made.
    let is_cargos = folder.ends_with("target") && folder.with_file_name("Cargo.toml").is_file();
    is_cargos || folder.join("CACHEDIR.TAG").exists()
}

pub fn digest_of_file(path: &Path) -> Digest {
    static DIGESTS: Remembered<PathBuf, Stamp, Digest> = Remembered::new();
    let Some(stamp) = Stamp::of(path) else { return Digest::ABSENT };
    DIGESTS.by_stamp(path.to_owned(), stamp, || fs::read(path).map_or(Digest::ABSENT, |content| Digest::of(&content)))
}

/// In the order of their names. A folder that cannot be read is empty.
pub(super) fn children(folder: &Path, names: Names) -> Seen<Arc<[Child]>> {
    static LISTINGS: Remembered<(PathBuf, Names), Stamp, Seen<Arc<[Child]>>> = Remembered::new();
    let list = || {
        let mut children = Vec::new();
        for entry in entries_of(folder) {
            let path = entry.path();
            let kind = match entry.file_type() {
                Ok(kind) if kind.is_dir() => FileKind::Folder,
                Ok(kind) if kind.is_file() => FileKind::File,
                _ => FileKind::on_disk(&path),
            };
            if names.take(&path, kind) {
                children.push(Child { path, kind });
            }
        }
        children.sort();
        Seen::new(children.into())
    };
    match Stamp::of_file_or_folder(folder) {
        Some(stamp) => LISTINGS.by_stamp((folder.to_owned(), names), stamp, list),
        None => list(),
    }
}

/// Of a file's text, which has the digest `content` and is read only if that is new.
pub(super) fn directives(
    path: &Path,
    driver: Driver,
    content: Digest,
    read: impl FnOnce() -> Vec<u8>,
) -> Seen<Arc<[Directive]>> {
    static SCANS: Remembered<(PathBuf, Driver), Digest, Seen<Arc<[Directive]>>> = Remembered::new();
    let key = (path.to_owned(), driver);
    if let Some(known) = SCANS.get(&key, &content) {
        return known;
    }
    let bytes = read();
    let seen = Seen::new(scan_directives(&String::from_utf8_lossy(&bytes), driver).into());
    SCANS.insert(key, Digest::of(&bytes), seen.clone());
    seen
}

impl<K: Eq + Hash, Version: PartialEq, T: Clone> Remembered<K, Version, T> {
    const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    fn get(&self, key: &K, version: &Version) -> Option<T> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (known_version, value) = known.get(key)?;
        (known_version == version).then(|| value.clone())
    }

    fn insert(&self, key: K, version: Version, value: T) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.insert(key, (version, value));
    }
}

impl<K: Eq + Hash, T: Clone> Remembered<K, Stamp, T> {
    fn by_stamp(&self, key: K, stamp: Stamp, read: impl FnOnce() -> T) -> T {
        if let Some(known) = self.get(&key, &stamp) {
            return known;
        }
        let now = SystemTime::now();
        let value = read();
        // A second write within one tick of the file system's clock would leave the same stamp.
        if stamp.is_before(now) {
            self.insert(key, stamp, value.clone());
        }
        value
    }
}
