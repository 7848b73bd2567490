//! What a result rests on, by content, and how to tell cheaply that it still holds.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Debug};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::base::overlay::Overlay;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Input {
    /// A file of the user's, for which a buffer may stand in.
    Source(PathBuf),
    /// A file as it is on disk, or its absence.
    File(PathBuf),
    /// Whether a file exists.
    Presence(PathBuf),
    /// The names of the files below a folder.
    Listing(PathBuf),
    /// An environment variable.
    Variable(String),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Input, Digest)>", into = "Vec<(Input, Digest)>")]
pub struct Inputs(BTreeMap<Input, Digest>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(u128);

/// Where on disk a change could alter a result. They need not exist.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Places {
    pub files: HashSet<PathBuf>,
    /// Anything directly in them matters.
    pub folders: HashSet<PathBuf>,
}

/// What the file system says of a file without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    changed: SystemTime,
}

/// Tells what a program read, though the files are only named once it has ended.
pub struct Watch {
    start: SystemTime,
    before: HashMap<PathBuf, (Option<Stamp>, Digest)>,
}

impl Input {
    fn digest(&self, overlay: &Overlay) -> Digest {
        match self {
            Input::Source(path) => match overlay.get(path) {
                Some(text) => Digest::of(text.as_bytes()),
                None => Digest::of_file(path),
            },
            Input::File(path) => Digest::of_file(path),
            Input::Presence(path) => Digest::of_value(&path.exists()),
            Input::Listing(folder) => Digest::of_value(&files_below(folder)),
            Input::Variable(name) => Digest::of_value(&env::var_os(name)),
        }
    }

    fn file(&self) -> Option<&Path> {
        match self {
            Input::Source(path) | Input::File(path) => Some(path),
            Input::Presence(_) | Input::Listing(_) | Input::Variable(_) => None,
        }
    }
}

impl Inputs {
    /// Records the present state of an input.
    pub fn observe(&mut self, input: Input, overlay: &Overlay) {
        let digest = input.digest(overlay);
        self.insert(input, digest);
    }

    pub fn insert(&mut self, input: Input, digest: Digest) {
        let known = self.0.entry(input).or_insert(digest);
        if *known != digest {
            *known = Digest::UNKNOWN;
        }
    }

    /// Makes these inputs never current.
    pub fn invalidate(&mut self, input: Input) {
        self.0.insert(input, Digest::UNKNOWN);
    }

    pub fn extend(&mut self, other: Inputs) {
        for (input, digest) in other.0 {
            self.insert(input, digest);
        }
    }

    pub fn are_current(&self, overlay: &Overlay) -> bool {
        self.0.iter().all(|(input, digest)| input.digest(overlay) == *digest)
    }

    pub fn names(&self) -> impl Iterator<Item = &Input> {
        self.0.keys()
    }

    pub fn add_places(&self, places: &mut Places) {
        for input in self.names() {
            match input {
                Input::Source(path) | Input::File(path) | Input::Presence(path) => {
                    _ = places.files.insert(path.clone())
                }
                Input::Listing(folder) => places.add_tree(folder),
                Input::Variable(_) => {}
            }
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = (&Path, Digest)> {
        self.0.iter().filter_map(|(input, digest)| match input {
            Input::Source(path) => Some((path.as_path(), *digest)),
            _ => None,
        })
    }

    /// False if a file changed under the program that read it.
    pub fn are_known(&self) -> bool {
        self.0.values().all(|digest| *digest != Digest::UNKNOWN)
    }
}

impl Places {
    pub(super) fn add_tree(&mut self, folder: &Path) {
        let folders = entries_below(folder).filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
        self.folders.extend(folders.map(ignore::DirEntry::into_path).chain([folder.to_owned()]));
    }
}

impl From<Vec<(Input, Digest)>> for Inputs {
    fn from(pairs: Vec<(Input, Digest)>) -> Inputs {
        Inputs(pairs.into_iter().collect())
    }
}

impl From<Inputs> for Vec<(Input, Digest)> {
    fn from(inputs: Inputs) -> Vec<(Input, Digest)> {
        inputs.0.into_iter().collect()
    }
}

impl Digest {
    pub const ABSENT: Digest = Digest(0);
    /// Equals no observation, so whatever rests on it is never current.
    const UNKNOWN: Digest = Digest(1);

    /// Editors keep a byte-order mark out of the buffer, so it does not count.
    pub fn of(content: &[u8]) -> Digest {
        let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&blake3::hash(content).as_bytes()[..16]);
        Digest(u128::from_le_bytes(bytes))
    }

    pub fn of_value(value: &impl Debug) -> Digest {
        Digest::of(format!("{value:?}").as_bytes())
    }

    pub fn of_file(path: &Path) -> Digest {
        static KNOWN: LazyLock<Mutex<HashMap<PathBuf, (Stamp, Digest)>>> = LazyLock::new(Mutex::default);
        let Some(stamp) = Stamp::of(path) else { return Digest::ABSENT };
        if let Some(&(known, digest)) = KNOWN.lock().unwrap().get(path)
            && known == stamp
        {
            return digest;
        }
        let now = SystemTime::now();
        let digest = fs::read(path).map_or(Digest::ABSENT, |content| Digest::of(&content));
        // A second write within one tick of the file system's clock would leave the same stamp.
        if stamp.is_before(now) {
            KNOWN.lock().unwrap().insert(path.to_owned(), (stamp, digest));
        }
        digest
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        // Unlike the modification time, the status time cannot be set back by `cp -p` or `mv`.
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
        };
        #[cfg(not(unix))]
        let changed = metadata.modified().ok()?;
        Some(Stamp { size: metadata.len(), changed })
    }

    /// Whether the last change surely came before a moment, however coarse the stamps are.
    fn is_before(&self, moment: SystemTime) -> bool {
        let since_epoch = self.changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let tick = if since_epoch.subsec_nanos() == 0 { 2000 } else { 20 };
        self.changed + Duration::from_millis(tick) < moment
    }
}

impl Watch {
    /// Starts now. The files of `expected` are read first, which vouches for them even if they
    /// were saved a moment ago.
    pub fn start<'a>(expected: impl IntoIterator<Item = &'a Input>) -> Watch {
        let files = expected.into_iter().filter_map(Input::file);
        let before = files.map(|path| (path.to_owned(), (Stamp::of(path), Digest::of_file(path))));
        Watch { before: before.collect(), start: SystemTime::now() }
    }

    /// Records an input that a program read from disk since the start.
    pub fn record(&self, inputs: &mut Inputs, input: Input) {
        let Some(path) = input.file() else {
            return inputs.observe(input, &Overlay::default());
        };
        let digest = Digest::of_file(path);
        let stamp = Stamp::of(path);
        let is_steady = match self.before.get(path) {
            Some(before) => *before == (stamp, digest),
            None => stamp.is_none_or(|stamp| stamp.is_before(self.start)),
        };
        inputs.insert(input, if is_steady { digest } else { Digest::UNKNOWN });
    }

    /// Records a file that was surely read, so that its absence means it was deleted since.
    pub fn record_read(&self, inputs: &mut Inputs, input: Input) {
        if input.file().is_some_and(Path::exists) {
            self.record(inputs, input);
        } else {
            inputs.invalidate(input);
        }
    }
}

/// For telling which of two files is newer. Whether one has changed is for its [`Stamp`] to say.
pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// The files below a folder in order, without hidden ones and build output.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let files = entries_below(folder).filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    files.map(ignore::DirEntry::into_path).collect()
}

fn entries_below(folder: &Path) -> impl Iterator<Item = ignore::DirEntry> {
    ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .hidden(true)
        .filter_entry(|entry| !is_foreign(entry))
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten()
}

/// Whether an entry is a folder of installed packages or of build output.
pub fn is_foreign(entry: &ignore::DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
        && (entry.file_name() == "node_modules" || entry.path().join("CACHEDIR.TAG").exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_content_and_nothing_else_makes_inputs_stale() {
        let check = |saved: Option<&str>, buffer: Option<&str>, expected: bool| {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("a.c");
            fs::write(&path, "one").unwrap();
            let (mut inputs, mut overlay) = (Inputs::default(), Overlay::default());
            inputs.observe(Input::Source(path.clone()), &overlay);
            saved.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
            if let Some(text) = buffer {
                overlay.insert(&path, text.into());
            }
            assert_eq!(inputs.are_current(&overlay), expected, "{saved:?} {buffer:?}");
        };
        check(Some("one"), None, true);
        check(Some("\u{feff}one"), None, true);
        check(Some("two"), None, false);
        check(None, None, false);
        check(Some("one"), Some("two"), false);
        check(Some("two"), Some("one"), true);
        check(None, Some("one"), true);
    }

    #[test]
    fn a_file_saved_under_the_compiler_is_never_current() {
        let check = |is_expected: bool, is_saved: bool| {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("a.c");
            let input = Input::Source(path.clone());
            fs::write(&path, "one").unwrap();
            let watch = Watch::start(is_expected.then_some(&input));
            if is_saved {
                fs::write(&path, "two").unwrap();
            }
            let mut inputs = Inputs::default();
            watch.record_read(&mut inputs, input);
            assert_eq!(inputs.are_current(&Overlay::default()), !is_saved);
        };
        check(true, false);
        check(true, true);
        check(false, true);
    }
}
