//! A copy of the user's project in the cache, with unsaved buffers in place of their files.
//!
//! Everything is copied, and no link leads out of the mirror. Cargo and build scripts then cannot write through to
//! the user's tree, a save cannot change a file under the compiler, and going back from a buffer to the saved text
//! moves the modification time forward, as cargo needs.
//!
//! A repository can be far too large to copy, so the mirror starts with the sources and grows as builds need more:
//! see [`Reach`] and [`Mirror::build`].
//!
//! A ledger says what was put where. Only changes on the user's side are brought over, so the lock
//! file and the sources that a build generates stay. The ledger is off the disk while the mirror
//! changes, and a mirror without one is thrown away.

mod git_folder;
mod layout;
mod recording;
mod requests;
#[cfg(all(test, unix))]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::{fs, mem};

use serde::{Deserialize, Serialize};

pub use layout::{Content, Reach, plan as plan_copy};
pub use requests::without_dots;

use super::detour::Detour;
use crate::base::digest::Digest;
use crate::base::paths::{folder_of, repository_of};
use crate::inputs::{Aspect, Recorder, digest_of_file};
use crate::toolchain::Job;
use crate::toolchain::cache::LockedFolder;
use crate::toolchain::error::BuildError;
use crate::toolchain::links::{below, remove, symlink};
use layout::Planned;

pub struct Mirror {
    folder: LockedFolder,
    /// Stands for `file_system_root`.
    tree: PathBuf,
    file_system_root: PathBuf,
    /// The files and folders to mirror.
    roots: Vec<PathBuf>,
    ledger: Ledger,
    is_saved: bool,
    /// What the files that now hold other text held after the sync.
    disguised: HashMap<PathBuf, Digest>,
    has_new_requests: bool,
    /// The user's paths for the missing files that a failed build has named.
    sought: BTreeSet<PathBuf>,
    /// How far to go for what a failed build may have missed.
    pub reach_after_failure: Reach,
}

/// All paths are the user's.
#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    entries: BTreeMap<PathBuf, Entry>,
    /// The files and folders that builds have asked for.
    requests: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    kind: Kind,
    /// A sync of less reach leaves the entry alone.
    reach: Reach,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Kind {
    Folder,
    Copy(Digest),
    Alias(PathBuf),
}

/// Each file that arrives can name the next.
const MAX_ATTEMPTS: usize = 16;

/// The stand-in for the root of the file system, in the folder that holds a mirror.
pub fn tree_in(folder: &Path) -> PathBuf {
    folder.join("tree")
}

impl Mirror {
    /// Brings the sources of the mirror in a folder up to date with `roots`, which are files or folders.
    pub fn open(folder: LockedFolder, roots: &[PathBuf], job: &Job) -> Result<Mirror, BuildError> {
        let saved = fs::read(folder.path.join("ledger")).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let file_system_root = roots.iter().flat_map(|root| root.ancestors()).last().unwrap_or(Path::new("/"));
        let mut mirror = Mirror {
            tree: tree_in(&folder.path),
            folder,
            file_system_root: file_system_root.to_owned(),
            roots: roots.to_vec(),
            is_saved: saved.is_some(),
            ledger: saved.unwrap_or_default(),
            disguised: HashMap::new(),
            has_new_requests: false,
            sought: BTreeSet::new(),
            reach_after_failure: Reach::Sources,
        };
        if !mirror.is_saved {
            let emptied = remove(&mirror.tree).and_then(|()| fs::create_dir(&mirror.tree));
            emptied.map_err(|error| job.cache.unusable(error))?;
        }
        mirror.sync(Reach::Sources, job)?;
        Ok(mirror)
    }

    /// Runs a build, and runs it again for as long as it turns out to have lacked files.
    pub fn build<T>(
        &mut self,
        job: &Job,
        mut attempt: impl FnMut(&mut Mirror, &Job) -> Result<T, BuildError>,
    ) -> Result<T, BuildError> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            // Only the last attempt's inputs count, since the earlier ones saw a mirror that lacked files.
            let made = Recorder::record(job.inputs.checker(), |inputs| attempt(self, &Job { inputs, ..*job }));
            let reach = match &made.value {
                _ if attempts == MAX_ATTEMPTS => None,
                Err(BuildError::Failed(_)) => Some(self.reach_after_failure),
                Ok(_) if self.has_new_requests => Some(Reach::Sources),
                _ => None,
            };
            if let Some(reach) = reach
                && self.sync(reach, job)?
            {
                continue;
            }
            job.inputs.add(&made.inputs);
            for file in self.sought.iter().filter(|_| made.value.is_err()) {
                job.inputs.note(file, Aspect::Presence);
            }
            return made.value;
        }
    }

    /// True if that brought over any change.
    pub fn sync(&mut self, reach: Reach, job: &Job) -> Result<bool, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        if mem::take(&mut self.has_new_requests) {
            self.withdraw_ledger().map_err(unusable)?;
        }
        self.ledger.requests.retain(|request| request.exists());
        let known = self.ledger.entries.len();
        let layout = layout::plan(&self.roots, &self.ledger.requests, reach, job.inputs.overlay());
        let has_changed = self.update(layout, reach).map_err(unusable)?;
        self.save(job)?;
        if self.ledger.entries.len() > known {
            job.cache.measure(&self.folder).map_err(unusable)?;
        }
        Ok(has_changed)
    }

    /// The folder that holds the mirror, and has room for what builds write.
    pub fn folder(&self) -> &LockedFolder {
        &self.folder
    }

    pub fn path_of(&self, original: &Path) -> PathBuf {
        below(&self.tree, original)
    }

    /// A path outside the mirror stays as it is.
    pub fn original_of(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.tree).map_or_else(|_| path.to_owned(), |rest| self.file_system_root.join(rest))
    }

    pub fn with_original_paths(&self, text: &str) -> String {
        text.replace(&format!("{}{MAIN_SEPARATOR_STR}", self.tree.display()), &self.file_system_root.to_string_lossy())
    }

    /// Makes rustc write the user's paths into debug information and messages.
    pub fn remapping_flag(&self) -> String {
        format!("--remap-path-prefix={}={}", self.tree.display(), self.file_system_root.display())
    }

    /// Leads the paths among rustc's flags from the user's projects into the mirror.
    pub fn detour(&self, job: &Job) -> Detour {
        let projects = self.roots.iter().map(|root| repository_of(root).unwrap_or(root).to_owned());
        Detour { projects: projects.collect(), cache: job.cache.root().to_owned(), tree: self.tree.clone() }
    }

    /// Stands for all the files but Rust's sources and git's.
    pub fn digest_of_other_files(&self) -> Digest {
        let mut files = Vec::new();
        for (path, entry) in &self.ledger.entries {
            let is_rust = path.extension().is_some_and(|extension| extension == "rs");
            if let Kind::Copy(digest) = entry.kind
                && !is_rust
                && !path.iter().any(|part| part == ".git")
            {
                files.push((path, digest));
            }
        }
        Digest::of_value(&files)
    }

    /// Puts other text in a copied file until the next sync. `save` must follow.
    pub fn disguise(&mut self, original: &Path, text: &str) -> io::Result<()> {
        if let Some(&Entry { kind: Kind::Copy(digest), reach }) = self.ledger.entries.get(original)
            && digest != Digest::of(text.as_bytes())
        {
            self.disguised.entry(original.to_owned()).or_insert(digest);
            self.write(original, text.as_bytes(), reach)?;
        }
        Ok(())
    }

    /// Stops cargo's search for a workspace root, if the cache lies inside some other project.
    pub fn fence_workspace(&self, root: &Path) -> io::Result<()> {
        if !self.tree.ancestors().skip(1).any(|folder| folder.join("Cargo.toml").exists()) {
            return Ok(());
        }
        let manifest = self.writable_path(&root.join("Cargo.toml"))?;
        let text = fs::read_to_string(&manifest)?;
        if text.parse::<toml::Table>().is_ok_and(|table| !table.contains_key("workspace")) {
            let mut fenced = tempfile::NamedTempFile::new_in(&self.tree)?;
            writeln!(fenced, "{text}\n[workspace]")?;
            fenced.persist(manifest)?;
        }
        Ok(())
    }

    pub fn save(&mut self, job: &Job) -> Result<(), BuildError> {
        if !mem::replace(&mut self.is_saved, true) {
            let json = serde_json::to_vec(&self.ledger).map_err(io::Error::from);
            json.and_then(|json| job.cache.write(&self.folder.path.join("ledger"), &json))
                .map_err(|error| job.cache.unusable(error))?;
        }
        Ok(())
    }

    fn update(&mut self, layout: layout::Layout, reach: Reach) -> io::Result<bool> {
        let mut has_changed = false;
        let entries = self.ledger.entries.iter();
        let gone = entries.filter(|(original, entry)| entry.reach <= reach && !layout.contains_key(*original));
        for original in Vec::from_iter(gone.map(|(original, _)| original.clone())) {
            self.clear(&original)?;
            has_changed = true;
        }
        for (original, planned) in layout {
            if original != self.file_system_root {
                has_changed |= self.place(original, planned)?;
            }
        }
        self.disguised.clear();
        Ok(has_changed)
    }

    /// True if the entry is new or has changed, other than by losing its disguise.
    fn place(&mut self, original: PathBuf, Planned { content, reach }: Planned) -> io::Result<bool> {
        let kind = match &content {
            Content::Folder => Kind::Folder,
            Content::File(source) => Kind::Copy(digest_of_file(source)),
            Content::Text(text) => Kind::Copy(Digest::of(text.as_bytes())),
            Content::Alias(target) => Kind::Alias(target.clone()),
        };
        if let Some(entry) = self.ledger.entries.get_mut(&original).filter(|entry| entry.kind == kind) {
            if mem::replace(&mut entry.reach, reach) != reach {
                self.withdraw_ledger()?;
            }
            return Ok(false);
        }
        let was_disguised = self.disguised.get(&original).is_some_and(|digest| Kind::Copy(*digest) == kind);
        match content {
            // A build script may have made the folder already.
            Content::Folder if !self.ledger.entries.contains_key(&original) && self.is_folder(&original) => {
                self.withdraw_ledger()?;
            }
            Content::Folder => fs::create_dir(self.clear(&original)?)?,
            Content::Alias(target) => symlink(self.path_of(&target), self.clear(&original)?)?,
            Content::Text(text) => {
                self.write(&original, text.as_bytes(), reach)?;
                return Ok(!was_disguised);
            }
            Content::File(source) => {
                // If the build needs a file that cannot be read, it will say so.
                let Ok(content) = fs::read(source) else { return self.clear(&original).map(|_| false) };
                self.write(&original, &content, reach)?;
                return Ok(!was_disguised);
            }
        }
        self.ledger.entries.insert(original, Entry { kind, reach });
        Ok(true)
    }

    fn is_folder(&self, original: &Path) -> bool {
        fs::symlink_metadata(self.path_of(original)).is_ok_and(|metadata| metadata.is_dir())
    }

    fn write(&mut self, original: &Path, content: &[u8], reach: Reach) -> io::Result<()> {
        let mut options = fs::File::options();
        // Build scripts run helpers from their package.
        #[cfg(unix)]
        if let Ok(metadata) = fs::metadata(original) {
            use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
            options.mode(metadata.mode() & 0o777 | 0o600);
        }
        options.write(true).create_new(true).open(self.clear(original)?)?.write_all(content)?;
        self.ledger.entries.insert(original.to_owned(), Entry { kind: Kind::Copy(Digest::of(content)), reach });
        Ok(())
    }

    /// Removes whatever stands for a path, and returns the free place. Every change starts here.
    fn clear(&mut self, original: &Path) -> io::Result<PathBuf> {
        self.withdraw_ledger()?;
        let from_here = self.ledger.entries.range(original.to_owned()..).map(|(path, _)| path);
        for path in Vec::from_iter(from_here.take_while(|path| path.starts_with(original)).cloned()) {
            self.ledger.entries.remove(&path);
        }
        let path = self.writable_path(original)?;
        remove(&path)?;
        Ok(path)
    }

    /// Until the next `save`.
    fn withdraw_ledger(&mut self) -> io::Result<()> {
        if mem::take(&mut self.is_saved) {
            fs::remove_file(self.folder.path.join("ledger"))?;
        }
        Ok(())
    }

    /// Refuses a path whose folder is a link, which could lead into the user's tree.
    fn writable_path(&self, original: &Path) -> io::Result<PathBuf> {
        let path = self.path_of(original);
        if dunce::canonicalize(folder_of(&path)).is_ok_and(|folder| folder != folder_of(&path)) {
            return Err(io::Error::other(format!("{} leads out of the mirror", path.display())));
        }
        Ok(path)
    }
}
