//! Whether an artifact was built from its source files as they are now.
//!
//! An artifact does not say what it was compiled from, so this goes by the times of change. Besides a file itself,
//! it takes in all whose text may have been compiled into that file's functions.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::paths::folder_of;
use crate::inputs::{Aspect, Checker, Names, Recorded, Recorder, modified};
use crate::language::{Directive, Driver, Role};

/// For each source file, whether the artifact is newer, with the files that this was judged by.
pub type Freshness = HashMap<PathBuf, Recorded<bool>>;

pub struct Project<'a> {
    pub root: &'a Path,
    /// The real paths of all its source files.
    pub sources: &'a [PathBuf],
}

impl Project<'_> {
    /// `covered` are the files that the artifact has code of, and `built` is when it was written.
    pub fn freshness<'a>(&self, covered: impl Iterator<Item = &'a PathBuf>, built: Option<SystemTime>) -> Freshness {
        let checker = Checker::of_saved_files();
        let mut shared: HashMap<Driver, Recorded<bool>> = HashMap::new();
        let mut freshness = Freshness::new();
        for file in covered {
            let Some(driver) = Driver::of_file(file) else { continue };
            let shared = shared.entry(driver).or_insert_with(|| {
                Recorder::record(&checker, |recorder| are_older(&self.shared_files(driver), built, recorder))
            });
            let judged = Recorder::record(&checker, |recorder| {
                recorder.add(&shared.inputs);
                are_older(&with_fragments(vec![file.clone()]), built, recorder) && shared.value
            });
            freshness.insert(file.clone(), judged);
        }
        freshness
    }

    /// The headers or the Rust modules near the sources. Debug information does not name those without code.
    fn shared_files(&self, driver: Driver) -> Vec<PathBuf> {
        let folders: BTreeSet<&Path> = self.sources.iter().map(|source| folder_of(source)).collect();
        let mut shared = Vec::new();
        for folder in folders.into_iter().filter(|folder| self.ships(folder)) {
            for child in Recorder::unrecorded(|recorder| recorder.children(folder, Names::Sources)).iter() {
                let is_shared = driver == Driver::Cargo || Role::of_file(&child.path) != Some(Role::Source);
                if child.kind.is_file() && Driver::of_file(&child.path) == Some(driver) && is_shared {
                    shared.push(child.path.clone());
                }
            }
        }
        with_fragments(shared)
    }

    fn ships(&self, folder: &Path) -> bool {
        let relative = folder.strip_prefix(self.root).unwrap_or(folder);
        !relative.iter().any(|part| part == "tests" || part == "benches" || part == "examples")
    }
}

/// Adds what the files include from beside themselves, if that is no header: it may have any name.
fn with_fragments(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen: HashSet<PathBuf> = files.iter().cloned().collect();
    let mut next = 0;
    Recorder::unrecorded(|recorder| {
        while let Some(file) = files.get(next).cloned() {
            next += 1;
            for directive in recorder.directives(&file, Driver::Clang).iter() {
                let Directive::Include(name) = directive else { continue };
                let included = recorder.real_path(&folder_of(&file).join(name));
                let is_fragment = Role::of_file(&included) != Some(Role::Header) && included.is_file();
                if is_fragment && seen.insert(included.clone()) {
                    files.push(included);
                }
            }
        }
    });
    files
}

fn are_older(files: &[PathBuf], built: Option<SystemTime>, recorder: &Recorder) -> bool {
    let mut are_older = built.is_some();
    for file in files {
        recorder.stamp(file);
        recorder.observe(&recorder.real_path(file), Aspect::Source);
        are_older &= modified(file).is_some_and(|written| Some(written) <= built);
    }
    are_older
}
