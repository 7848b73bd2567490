//! Paths as a report shows them: relative to a base folder where they lie below one, else absolute.

use std::ffi::OsString;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;

pub struct Paths {
    /// The working directory, or the workspace folders, each as given and without links.
    bases: Vec<PathBuf>,
    /// Debug information names a few files thousands of times.
    shown: RwLock<FxHashMap<OsString, Arc<str>>>,
}

impl Paths {
    pub fn new(bases: &[PathBuf]) -> Self {
        let real = bases.iter().filter_map(|base| dunce::canonicalize(base).ok());
        Self { bases: bases.iter().cloned().chain(real).collect(), shown: RwLock::default() }
    }

    pub fn show(&self, path: &Path) -> String {
        self.shared(path).to_string()
    }

    /// The same without a copy, for the rows of a large binary, which are made on all cores.
    pub(super) fn shared(&self, path: &Path) -> Arc<str> {
        const UNPOISONED: &str = "nothing panics while it is held";
        if let Some(known) = self.shown.read().expect(UNPOISONED).get(path.as_os_str()) {
            return Arc::clone(known);
        }
        let shown: Arc<str> = self.shortest(path).to_string_lossy().replace(MAIN_SEPARATOR, "/").into();
        self.shown.write().expect(UNPOISONED).insert(path.into(), Arc::clone(&shown));
        shown
    }

    fn shortest(&self, path: &Path) -> PathBuf {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        // The same folder may be spelled with `..`, or through a link.
        let is_plain = !absolute.components().any(|part| part == Component::ParentDir);
        let plain = is_plain.then(|| absolute.clone());
        let real = in_existing_folder(&absolute);
        for spelling in plain.iter().chain(&real) {
            if let Some(relative) = self.bases.iter().find_map(|base| spelling.strip_prefix(base).ok()) {
                return relative.to_owned();
            }
        }
        plain.or(real).unwrap_or(absolute)
    }
}

/// With the links in its folder resolved. `None` if that folder is missing.
fn in_existing_folder(path: &Path) -> Option<PathBuf> {
    Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
}
