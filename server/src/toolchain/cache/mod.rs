//! The cache folder, which several processes share.
//!
//! - `records/` holds results, named by a key and the content of their inputs. The inputs are only
//!   known after the work, so each key also has an index of the input lists seen with it.
//!   Files appear by rename and carry a checksum, so a torn one is never believed.
//! - `folders/` holds mirrors and cargo's output. Each is used under an exclusive lock.
//! - `scratch/` holds the files of running compiles.

mod eviction;
#[cfg(test)]
mod tests;

use std::fmt::Debug;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{env, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempDir};

use super::error::{BuildError, Unavailable};
use crate::base::cancel::Cancel;
use crate::base::digest::Digest;
use crate::base::paths::real_path;
use crate::inputs::{Input, Inputs, Recorder};

#[derive(Debug, Clone)]
pub struct CacheSettings {
    pub folder: PathBuf,
    pub max_bytes: u64,
}

pub struct Cache {
    root: PathBuf,
    max_bytes: u64,
}

/// A result, as the cache keeps it.
pub struct Record<T> {
    pub value: T,
    pub bytes: Vec<u8>,
}

/// A folder that is ours alone, and safe from eviction, until this is dropped.
pub struct LockedFolder {
    pub path: PathBuf,
    _lock: File,
}

const INPUT_LISTS_PER_KEY: usize = 8;

impl CacheSettings {
    /// From `IRLENS_CACHE_DIR` and `IRLENS_CACHE_MAX_MB`, else 4 GB in the user's cache folder.
    pub fn from_environment() -> Result<CacheSettings, Unavailable> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let unusable = |message| Unavailable::new("no cache", message);
        let folder = variable("IRLENS_CACHE_DIR")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("irlens")))
            .ok_or_else(|| unusable("this user has no cache folder; set IRLENS_CACHE_DIR"))?;
        let megabytes = variable("IRLENS_CACHE_MAX_MB")
            .map_or(Ok(4000), |value| value.to_string_lossy().parse::<u32>())
            .map_err(|_| unusable("IRLENS_CACHE_MAX_MB must be a whole number of megabytes"))?;
        Ok(CacheSettings { folder, max_bytes: u64::from(megabytes) * 1_000_000 })
    }
}

impl Cache {
    pub fn new(settings: CacheSettings) -> Cache {
        // A folder of our own within the given one, so that eviction meets nobody else's files.
        Cache { root: real_path(&settings.folder).join("builds"), max_bytes: settings.max_bytes }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    /// The recorded result for a key if its inputs hold, or else that of `work`. Either way `caller` comes to rest
    /// on those inputs. A failure is not stored, since its cause may be one that no input shows.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Debug,
        expected: &[Input],
        caller: &Recorder,
        work: impl FnMut(&Recorder) -> Result<Record<T>, BuildError>,
    ) -> Result<Record<T>, BuildError> {
        let key = Digest::of_value(&(env!("CARGO_PKG_VERSION"), key));
        let index = self.index(key);
        for names in &index {
            let present: Inputs = names.iter().map(|name| (name.clone(), caller.checker().digest(name))).collect();
            if let Some((value, bytes)) = self.read_record(record_name(key, &present)) {
                caller.add(&Arc::new(present));
                return Ok(Record { value, bytes });
            }
        }
        let made = Recorder::record_steadily(caller.checker(), expected, work);
        caller.add(&made.inputs);
        let record = made.value?;
        if made.inputs.are_known() && made.inputs.are_complete() {
            self.store(key, index, &record, &made.inputs).map_err(|error| self.unusable(error))?;
        }
        Ok(record)
    }

    /// A folder for one compile, which is removed when dropped.
    pub fn scratch(&self) -> Result<TempDir, Unavailable> {
        self.area("scratch").and_then(TempDir::new_in).map_err(|error| self.unusable(error))
    }

    /// Waits for the folder of a key.
    pub fn lock(&self, key: &impl Debug, cancel: &Cancel) -> Result<LockedFolder, BuildError> {
        let name = folder_name(key);
        loop {
            cancel.check()?;
            match self.try_lock(&name).map_err(|error| self.unusable(error))? {
                Some(folder) => {
                    fs::create_dir_all(&folder.path).map_err(|error| self.unusable(error))?;
                    touch(&folder.path.join(eviction::SIZE_FILE));
                    return Ok(folder);
                }
                // A blocking lock could not be cancelled.
                None => thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    /// Where the folder of a key is, for a reader that can do without its lock.
    pub fn unlocked_folder(&self, key: &impl Debug) -> PathBuf {
        self.root.join("folders").join(folder_name(key))
    }

    /// Replaces a file in the cache all at once.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.area("scratch")?)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    }

    pub fn unusable(&self, error: io::Error) -> Unavailable {
        let reason = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Unavailable::DISK_FULL,
            _ => Unavailable::CACHE_NOT_WRITABLE,
        };
        // With a temporary file's random name in it, the message would be new each time, and be shown again.
        let (folder, error) = (self.root.display(), error.to_string());
        let error = error.split(" at path ").next().unwrap_or_default();
        Unavailable::new(
            reason,
            format!(
                "cannot write to the cache in {folder}: {error}. Set IRLENS_CACHE_DIR to a writable folder with free space."
            ),
        )
    }

    fn area(&self, name: &str) -> io::Result<PathBuf> {
        let area = self.root.join(name);
        if !area.is_dir() {
            fs::create_dir_all(&area)?;
            fs::write(self.root.join("CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55\n")?;
        }
        Ok(area)
    }

    /// Lock files are never removed, since two processes could then lock different files.
    fn try_lock(&self, name: &str) -> io::Result<Option<LockedFolder>> {
        let lock = File::create(self.area("locks")?.join(name))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(LockedFolder { path: self.area("folders")?.join(name), _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn record_path(&self, name: Digest) -> PathBuf {
        self.root.join("records").join(name.to_string())
    }

    fn index(&self, key: Digest) -> Vec<Vec<Input>> {
        self.read_record(key).map(|(index, _)| index).unwrap_or_default()
    }

    fn store<T: Serialize>(
        &self,
        key: Digest,
        mut index: Vec<Vec<Input>>,
        record: &Record<T>,
        inputs: &Inputs,
    ) -> io::Result<()> {
        self.area("records")?;
        let mut written = self.write_record(record_name(key, inputs), &record.value, &record.bytes)?;
        let names: Vec<Input> = inputs.all().into_keys().cloned().collect();
        if index.first() != Some(&names) {
            index.retain(|other| *other != names);
            index.insert(0, names);
            index.truncate(INPUT_LISTS_PER_KEY);
            written += self.write_record(key, &index, &[])?;
        }
        self.note_growth(written)
    }

    /// A record is a line of JSON, the bytes, and the checksum of both.
    fn write_record(&self, name: Digest, value: &impl Serialize, bytes: &[u8]) -> io::Result<u64> {
        let mut content = serde_json::to_vec(value)?;
        content.push(b'\n');
        content.extend_from_slice(bytes);
        content.extend(*blake3::hash(&content).as_bytes());
        self.write(&self.record_path(name), &content)?;
        Ok(content.len() as u64)
    }

    fn read_record<T: DeserializeOwned>(&self, name: Digest) -> Option<(T, Vec<u8>)> {
        let path = self.record_path(name);
        let file = fs::read(&path).ok()?;
        let (content, checksum) = file.split_last_chunk::<32>()?;
        if blake3::hash(content) != *checksum {
            return None;
        }
        touch(&path);
        let (value, bytes) = content.split_at(content.iter().position(|&byte| byte == b'\n')? + 1);
        Some((serde_json::from_slice(value).ok()?, bytes.to_vec()))
    }
}

fn folder_name(key: &impl Debug) -> String {
    Digest::of_value(&(env!("CARGO_PKG_VERSION"), key)).to_string()
}

impl<T> Record<T> {
    pub fn new(value: T) -> Record<T> {
        Record { value, bytes: Vec::new() }
    }
}

fn record_name(key: Digest, inputs: &Inputs) -> Digest {
    Digest::of_value(&(key, inputs.digest()))
}

/// Marks a file as used. Failing to only makes its eviction come sooner.
fn touch(path: &Path) {
    let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
}
