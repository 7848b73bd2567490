//! A copy of the user's project in the cache, with unsaved buffers in place of their files.
//!
//! Files are copied rather than linked. Cargo and build scripts then cannot write through to the
//! user's tree, a save cannot change a file under the compiler, and going back from a buffer to the
//! saved text moves the modification time forward, as cargo needs.
//!
//! A ledger says what was put where. Only changes on the user's side are brought over, so the lock
//! file and the sources that a build generates stay. The ledger is off the disk while the mirror
//! changes, and a mirror without one is thrown away.

mod layout;
#[cfg(all(test, unix))]
mod tests;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::{fs, mem};

use crate::toolchain::cache::LockedFolder;
use crate::toolchain::error::BuildError;
use crate::toolchain::inputs::{Digest, Input, Inputs, Watch};
use crate::toolchain::links::{below, remove, symlink};
use crate::toolchain::overlay::{Overlay, folder_of};
use crate::toolchain::{Job, depfile};
use layout::{Entry, Layout};

pub struct Mirror {
    /// Stands for `file_system_root`.
    tree: PathBuf,
    file_system_root: PathBuf,
    ledger: Layout,
    ledger_file: PathBuf,
    is_saved: bool,
    /// What the files that now hold other text held after the sync.
    disguised: HashMap<PathBuf, Digest>,
}

impl Mirror {
    /// Brings the mirror in a folder up to date with `roots`, which are files or folders.
    pub fn sync(folder: &LockedFolder, roots: &[PathBuf], job: &Job) -> Result<Mirror, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        let ledger_file = folder.path.join("ledger");
        let saved: Option<Layout> = fs::read(&ledger_file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let mut mirror = Mirror {
            tree: folder.path.join("tree"),
            file_system_root: roots
                .iter()
                .flat_map(|root| root.ancestors())
                .last()
                .unwrap_or(Path::new("/"))
                .to_owned(),
            is_saved: saved.is_some(),
            ledger: saved.unwrap_or_default(),
            ledger_file,
            disguised: HashMap::new(),
        };
        if !mirror.is_saved {
            remove(&mirror.tree).and_then(|()| fs::create_dir(&mirror.tree)).map_err(unusable)?;
        }
        let known = mirror.ledger.len();
        mirror.update(layout::of(roots, job.overlay), job.overlay).map_err(unusable)?;
        mirror.save(job)?;
        if mirror.ledger.len() > known {
            job.cache.measure(folder).map_err(unusable)?;
        }
        Ok(mirror)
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

    /// Puts other text in a copied file until the next sync. `save` must follow.
    pub fn disguise(&mut self, original: &Path, text: &str) -> io::Result<()> {
        if let Some(&Entry::Copy(digest)) = self.ledger.get(original)
            && digest != Digest::of(text.as_bytes())
        {
            self.disguised.entry(original.to_owned()).or_insert(digest);
            self.write(original, text.as_bytes())?;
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
            json.and_then(|json| job.cache.write(&self.ledger_file, &json))
                .map_err(|error| job.cache.unusable(error))?;
        }
        Ok(())
    }

    /// Records all that is named in the dependency list of a rustc that ran in `folder`.
    pub fn record_list(&self, inputs: &mut Inputs, list: &str, folder: &Path, watch: &Watch, job: &Job) {
        for file in depfile::files(list) {
            self.record(inputs, &folder.join(file), watch);
        }
        for name in depfile::variables(list) {
            inputs.observe(Input::Variable(name.to_owned()), job.overlay);
        }
    }

    /// Records the user's file behind a path that the build read, unless the build made that file.
    pub fn record(&self, inputs: &mut Inputs, path: &Path, watch: &Watch) {
        let input = Input::Source(self.original_of(path));
        let target = fs::canonicalize(path).unwrap_or_else(|_| self.original_of(path));
        if target.starts_with(&self.tree) {
            let original = self.original_of(&target);
            if let Some(Entry::Copy(digest)) = self.ledger.get(&original) {
                inputs.insert(input, *self.disguised.get(&original).unwrap_or(digest));
            }
        } else if !target.starts_with(folder_of(&self.tree)) {
            watch.record(inputs, input);
        }
    }

    fn update(&mut self, wanted: Layout, overlay: &Overlay) -> io::Result<()> {
        // Backwards, so that a folder is emptied before it is removed or becomes a link.
        let outdated = self.ledger.iter().rev().filter(|(path, entry)| wanted.get(*path) != Some(entry));
        for original in outdated.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            self.clear(&original)?;
        }
        for (original, entry) in wanted {
            if self.ledger.contains_key(&original) || original == self.file_system_root {
                continue;
            }
            match &entry {
                Entry::Folder => fs::create_dir(self.clear(&original)?)?,
                Entry::Original => symlink(&original, self.clear(&original)?)?,
                Entry::Alias(target) => symlink(self.path_of(target), self.clear(&original)?)?,
                Entry::Copy(_) => {
                    let buffer = layout::buffer_for(&original, overlay).map(Vec::from);
                    // If the build needs a file that cannot be read, it will say so.
                    if let Some(content) = buffer.or_else(|| fs::read(&original).ok()) {
                        self.write(&original, &content)?;
                    }
                    continue;
                }
            }
            self.ledger.insert(original, entry);
        }
        Ok(())
    }

    fn write(&mut self, original: &Path, content: &[u8]) -> io::Result<()> {
        let mut options = fs::File::options();
        // Build scripts run helpers from their package.
        #[cfg(unix)]
        if let Ok(metadata) = fs::metadata(original) {
            use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
            options.mode(metadata.mode() & 0o777 | 0o600);
        }
        options.write(true).create_new(true).open(self.clear(original)?)?.write_all(content)?;
        self.ledger.insert(original.to_owned(), Entry::Copy(Digest::of(content)));
        Ok(())
    }

    /// Removes whatever stands for a path, and returns the free place. Every change starts here.
    fn clear(&mut self, original: &Path) -> io::Result<PathBuf> {
        if mem::take(&mut self.is_saved) {
            fs::remove_file(&self.ledger_file)?;
        }
        self.ledger.remove(original);
        let path = self.writable_path(original)?;
        remove(&path)?;
        Ok(path)
    }

    /// Refuses a path whose folder is a link, which could lead into the user's tree.
    fn writable_path(&self, original: &Path) -> io::Result<PathBuf> {
        let path = self.path_of(original);
        if fs::canonicalize(folder_of(&path)).is_ok_and(|folder| folder != folder_of(&path)) {
            return Err(io::Error::other(format!("{} leads out of the mirror", path.display())));
        }
        Ok(path)
    }
}
