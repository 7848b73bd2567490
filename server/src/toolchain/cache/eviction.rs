//! Keeping the cache within its bound, least recently used first.
//!
//! Listing the cache on every edit would be slow. Writers add what they wrote to a shared counter,
//! and the one that takes it past a sixteenth of the bound trims the cache to leave that much room.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use super::{Cache, LockedFolder};
use crate::base::paths::entries_of;

/// Holds the size of the folder that it is in, and was modified when that was last used.
pub const SIZE_FILE: &str = "size";

/// Scratch files this old were left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(6 * 60 * 60);

struct Entry {
    used: SystemTime,
    size: u64,
    path: PathBuf,
}

impl Cache {
    /// Counts a folder against the bound, after its content has changed.
    pub fn measure(&self, folder: &LockedFolder) -> io::Result<()> {
        let size_file = folder.path.join(SIZE_FILE);
        let (before, now) = (read_number(&size_file).unwrap_or(0), size_of_tree(&folder.path));
        fs::write(size_file, now.to_string())?;
        self.note_growth(now.saturating_sub(before))
    }

    pub fn used_bytes(&self) -> u64 {
        self.entries().iter().map(|entry| entry.size).sum()
    }

    pub(super) fn note_growth(&self, bytes: u64) -> io::Result<()> {
        let counter = self.root.join("growth");
        let room = self.max_bytes / 16;
        let mut growth = read_number(&counter).unwrap_or(0).saturating_add(bytes);
        if growth > room {
            self.trim(self.max_bytes - room);
            growth = 0;
        }
        // Overwritten in place at a fixed width, since truncating makes some file systems flush.
        let mut file = fs::File::options().write(true).create(true).truncate(false).open(counter)?;
        io::Write::write_all(&mut file, format!("{growth:020}").as_bytes())
    }

    /// Another process may be removing the same entries, so failures are expected.
    fn trim(&self, goal: u64) {
        for path in self.list("scratch") {
            if modified(&path).elapsed().is_ok_and(|age| age > ABANDONED) {
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
            }
        }
        let mut entries = self.entries();
        entries.sort_by_key(|entry| entry.used);
        let mut total: u64 = entries.iter().map(|entry| entry.size).sum();
        for entry in entries {
            if total > goal && self.evict(&entry.path).unwrap_or(false) {
                total -= entry.size;
            }
        }
    }

    /// False for a folder that is in use.
    fn evict(&self, path: &Path) -> io::Result<bool> {
        if !path.is_dir() {
            return fs::remove_file(path).map(|()| true);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(_lock) = self.try_lock(&name)? else { return Ok(false) };
        // Moved away first, so that a half-removed folder is never found under its name.
        let bin = tempfile::tempdir_in(self.area("scratch")?)?;
        fs::rename(path, bin.path().join("evicted"))?;
        Ok(true)
    }

    fn entries(&self) -> Vec<Entry> {
        let records = self.list("records").filter_map(|path| {
            let metadata = fs::metadata(&path).ok()?;
            Some(Entry { used: metadata.modified().ok()?, size: metadata.len(), path })
        });
        let folders = self.list("folders").map(|path| {
            let size_file = path.join(SIZE_FILE);
            let size = read_number(&size_file).unwrap_or_else(|| size_of_tree(&path));
            Entry { used: modified(&size_file), size, path }
        });
        records.chain(folders).collect()
    }

    fn list(&self, area: &str) -> impl Iterator<Item = PathBuf> {
        entries_of(&self.root.join(area)).into_iter().map(|entry| entry.path())
    }
}

fn read_number(path: &Path) -> Option<u64> {
    fs::read_to_string(path).ok()?.parse().ok()
}

fn modified(path: &Path) -> SystemTime {
    fs::metadata(path).and_then(|metadata| metadata.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
}

fn size_of_tree(folder: &Path) -> u64 {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = entries.filter_map(|entry| entry.metadata().ok()).filter(|data| !data.is_dir());
    files.map(|metadata| metadata.len()).sum()
}
