//! Paths as a report shows them: relative to a base folder where they lie below one, else absolute.

use std::collections::HashMap;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Mutex;

pub struct Paths {
    /// The working directory, or the workspace folders, each as given and without links.
    bases: Vec<PathBuf>,
    /// Debug information names a few files thousands of times.
    shown: Mutex<HashMap<PathBuf, String>>,
}

impl Paths {
    pub fn new(bases: &[PathBuf]) -> Self {
        let real = bases.iter().filter_map(|base| dunce::canonicalize(base).ok());
        Self { bases: bases.iter().cloned().chain(real).collect(), shown: Mutex::default() }
    }

    pub fn show(&self, path: &Path) -> String {
        let mut shown = self.shown.lock().expect("nothing panics while it is held");
        let spell = || self.shortest(path).to_string_lossy().replace(MAIN_SEPARATOR, "/");
        shown.entry(path.to_owned()).or_insert_with(spell).clone()
    }

    fn shortest(&self, path: &Path) -> PathBuf {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        // The same folder may be spelled with `..`, or through a link.
        let plain = Some(absolute.clone()).filter(|path| !path.components().any(|part| part == Component::ParentDir));
        let real =
            absolute.parent().and_then(|folder| Some(dunce::canonicalize(folder).ok()?.join(absolute.file_name()?)));
        let below =
            |path: &PathBuf| self.bases.iter().find_map(|base| path.strip_prefix(base).ok()).map(Path::to_owned);
        plain.iter().chain(&real).find_map(below).or(plain).or(real).unwrap_or(absolute)
    }
}
